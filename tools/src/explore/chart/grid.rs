//! Rows of slots, in which every line joins one row to the next.

use std::collections::BTreeMap;

use super::rows::Arrows;

pub struct Grid {
    /// The boxes come first, under their own indexes. The rest are where long arrows pass through rows.
    pub slots: Vec<Slot>,
    /// Each from left to right.
    pub rows: Vec<Vec<usize>>,
}

#[derive(Default)]
pub struct Slot {
    pub row: usize,
    pub is_box: bool,
    pub above: Vec<usize>,
    pub below: Vec<usize>,
}

/// Long arrows share a line if they have one source, or one target. A line that both joined and
/// forked would show needs that are not there.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Bundle {
    From(usize),
    To(usize),
}

impl Grid {
    pub fn new(arrows: &Arrows, rows: &[usize]) -> Grid {
        let row_count = rows.iter().max().map_or(0, |last| last + 1);
        let mut grid = Grid { slots: Vec::new(), rows: vec![Vec::new(); row_count] };
        for &row in rows {
            grid.add(row, true);
        }
        let mut passages = BTreeMap::new();
        for (from, targets) in arrows.out_of.iter().enumerate() {
            let long_arrows = targets.iter().filter(|&&to| rows[to] > rows[from] + 1).count();
            for &to in targets {
                let bundle = if long_arrows > 1 { Bundle::From(from) } else { Bundle::To(to) };
                let mut upper = from;
                for row in rows[from] + 1..rows[to] {
                    let lower = *passages.entry((bundle, row)).or_insert_with(|| grid.add(row, false));
                    grid.join(upper, lower);
                    upper = lower;
                }
                grid.join(upper, to);
            }
        }
        grid
    }

    /// For each slot, how many lie to its left.
    pub fn columns(&self) -> Vec<usize> {
        let mut columns = vec![0; self.slots.len()];
        for row in &self.rows {
            for (column, &slot) in row.iter().enumerate() {
                columns[slot] = column;
            }
        }
        columns
    }

    fn add(&mut self, row: usize, is_box: bool) -> usize {
        self.rows[row].push(self.slots.len());
        self.slots.push(Slot { row, is_box, ..Slot::default() });
        self.slots.len() - 1
    }

    fn join(&mut self, upper: usize, lower: usize) {
        if !self.slots[upper].below.contains(&lower) {
            self.slots[upper].below.push(lower);
            self.slots[lower].above.push(upper);
        }
    }
}
