//! What a table made by `defpairs` stands for: a yes or a no for each pair of objects.

use serde::{Deserialize, Serialize};

/// As many as an index can number.
const MOST_PAIRS: usize = u16::MAX as usize;

/// Pairs are numbered row by row. In a triangle, a row ends at its own object's column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Pairs {
    pub layout: Layout,
    /// The numbers of objects, rising.
    pub rows: Vec<u16>,
    pub columns: Vec<u16>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Layout {
    /// A bit for each pair, the lowest first.
    Grid,
    /// The same, where the order within a pair does not count.
    Triangle,
    /// A byte for each row, which holds its one column, counted from 1.
    ByRow,
    ByColumn,
}

/// How a byte shows that a pair holds.
#[derive(Clone, Copy)]
pub(crate) enum Mark {
    Bit(u8),
    Value(u8),
}

impl Layout {
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "grid" => Some(Self::Grid),
            "triangle" => Some(Self::Triangle),
            "by-row" => Some(Self::ByRow),
            "by-column" => Some(Self::ByColumn),
            _ => None,
        }
    }
}

impl Pairs {
    pub fn count(&self) -> usize {
        match self.layout {
            Layout::Triangle => triangle(self.rows.len()),
            _ => self.rows.len() * self.columns.len(),
        }
    }

    /// What is wrong with it, if anything.
    pub fn flaw(&self) -> Option<&'static str> {
        let rises = |objects: &[u16]| objects.is_sorted_by(|a, b| a < b);
        match self.layout {
            _ if !rises(&self.rows) || !rises(&self.columns) => {
                Some("its objects must be in the order of their numbers")
            }
            _ if self.count() > MOST_PAIRS => Some("it has more than 65,535 pairs"),
            Layout::Triangle if self.rows != self.columns => {
                Some("a triangle's rows and columns must be the same")
            }
            Layout::ByRow if self.columns.len() > 255 => Some("a byte cannot number so many columns"),
            Layout::ByColumn if self.rows.len() > 255 => Some("a byte cannot number so many rows"),
            _ => None,
        }
    }

    /// The table's bytes when just these pairs hold.
    pub fn bytes(&self, held: &[u16]) -> Vec<u8> {
        let size = match self.layout {
            Layout::Grid | Layout::Triangle => self.count().div_ceil(8),
            Layout::ByRow => self.rows.len(),
            Layout::ByColumn => self.columns.len(),
        };
        let mut bytes = vec![0; size];
        for (offset, mark) in held.iter().filter_map(|&index| self.locate(index)) {
            match mark {
                Mark::Bit(mask) => bytes[offset] |= mask,
                Mark::Value(value) => bytes[offset] = value,
            }
        }
        bytes
    }

    pub fn index_of(&self, first: u16, second: u16) -> Option<u16> {
        let (row, column) =
            (self.rows.binary_search(&first).ok()?, self.columns.binary_search(&second).ok()?);
        let index = match self.layout {
            Layout::Triangle => triangle(row.max(column)) + row.min(column),
            _ => row * self.columns.len() + column,
        };
        index.try_into().ok()
    }

    pub fn objects_at(&self, index: u16) -> Option<(u16, u16)> {
        let (row, column) = self.position(index)?;
        Some((*self.rows.get(row)?, *self.columns.get(column)?))
    }

    fn position(&self, index: u16) -> Option<(usize, usize)> {
        let index = usize::from(index);
        if self.layout == Layout::Triangle {
            let row = ((8 * index + 1).isqrt() - 1) / 2;
            return Some((row, index - triangle(row)));
        }
        Some((index.checked_div(self.columns.len())?, index % self.columns.len()))
    }

    /// The offset of the byte that has a pair.
    pub fn locate(&self, index: u16) -> Option<(usize, Mark)> {
        let (row, column) = self.position(index)?;
        Some(match self.layout {
            Layout::Grid | Layout::Triangle => (usize::from(index / 8), Mark::Bit(1 << (index % 8))),
            Layout::ByRow => (row, Mark::Value((column + 1).try_into().ok()?)),
            Layout::ByColumn => (column, Mark::Value((row + 1).try_into().ok()?)),
        })
    }
}

fn triangle(rows: usize) -> usize {
    rows * (rows + 1) / 2
}
