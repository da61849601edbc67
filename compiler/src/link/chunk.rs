//! Bytes that mention addresses which are not known yet.

use std::ops::Range;

use crate::debug_map::{Name, PartKind};
use crate::graph::OriginId;
use crate::plan::symbol::{Address, Symbol, Value};
use crate::select::Needs;

/// Bytes that stay together in the story.
#[derive(Clone)]
pub(super) struct Chunk {
    pub bytes: Vec<u8>,
    /// The words that wait for an address, by offset.
    pub fixups: Vec<(usize, Address)>,
    /// By offset, which may lie before the first byte.
    pub labels: Vec<(Symbol, isize)>,
    pub kind: PartKind,
    pub name: Option<Name>,
    /// For a routine.
    pub listing: Listing,
}

/// What the debug map needs to know of a routine's bytes.
#[derive(Clone, Default)]
pub(super) struct Listing {
    /// The offset of each instruction.
    pub origins: Vec<(usize, Option<OriginId>)>,
    pub text_size: usize,
    pub needs: Needs,
}

impl Chunk {
    pub fn new(kind: PartKind, name: Option<Name>) -> Self {
        let (bytes, fixups, labels) = Default::default();
        Self { bytes, fixups, labels, kind, name, listing: Listing::default() }
    }

    /// A chunk that starts at `symbol`.
    pub fn labelled(kind: PartKind, symbol: Symbol, bytes: Vec<u8>) -> Self {
        Self { bytes, labels: vec![(symbol, 0)], ..Self::new(kind, None) }
    }

    pub fn padding(size: usize) -> Self {
        Self { bytes: vec![0; size], ..Self::new(PartKind::Padding, None) }
    }

    /// Names the address that lies `back` bytes before the next byte.
    pub fn label(&mut self, symbol: Symbol, back: usize) {
        self.labels.push((symbol, self.bytes.len() as isize - back as isize));
    }

    pub fn push_word(&mut self, value: Value) {
        match value {
            Value::Number(number) => self.bytes.extend(number.to_be_bytes()),
            Value::Address(address) => {
                self.fixups.push((self.bytes.len(), address));
                self.bytes.extend([0, 0]);
            }
            _ => unreachable!("data is constant"),
        }
    }

    pub fn push_byte(&mut self, value: Value) {
        let Value::Number(number) = value else { unreachable!("a byte is a number") };
        self.bytes.push(number as u8);
    }

    /// Adds part of another chunk's bytes, with their fixups.
    pub fn extend(&mut self, other: &Self, range: Range<usize>) {
        let first = other.fixups.partition_point(|fixup| fixup.0 < range.start);
        let within = other.fixups[first..].iter().take_while(|fixup| fixup.0 < range.end);
        let start = self.bytes.len();
        self.fixups.extend(within.map(|&(offset, address)| (start + offset - range.start, address)));
        self.bytes.extend(&other.bytes[range]);
    }

    /// What its address must be a multiple of.
    pub fn alignment(&self, packing: usize) -> usize {
        self.labels.iter().map(|label| label.0.unit(packing)).max().unwrap_or(1)
    }
}

pub(super) fn total_size<'a>(chunks: impl IntoIterator<Item = &'a Chunk>) -> usize {
    chunks.into_iter().map(|chunk| chunk.bytes.len()).sum()
}
