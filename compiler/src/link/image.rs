//! Gives each chunk its address, and writes the story's bytes.

use rustc_hash::FxHashMap;
use zlisp_zcode::{header, put_word};

use super::chunk::{Chunk, total_size};
use crate::debug_map::{Memory, PartKind};
use crate::plan::symbol::{Address, Symbol};

/// The end of what `loadb` and `loadw` can reach.
pub(super) const ADDRESSABLE: usize = 0xfffe;

/// A story's chunks, by where they may go.
#[derive(Default)]
pub(super) struct Sections {
    /// In order, from address 0.
    pub dynamic: Vec<Chunk>,
    /// Anywhere above dynamic memory and within the first 64 KB.
    pub read_only: Vec<Chunk>,
    /// In order.
    pub high: Vec<Chunk>,
}

/// Chunks with addresses.
pub(super) struct Image<'a> {
    pub version: u8,
    pub placed: Vec<Placed<'a>>,
    pub end: usize,
    pub addresses: FxHashMap<Symbol, usize>,
}

pub(super) struct Placed<'a> {
    pub chunk: &'a Chunk,
    pub address: usize,
    pub memory: Memory,
}

impl<'a> Image<'a> {
    pub fn starting_at(end: usize, version: u8) -> Self {
        Self { version, placed: Vec::new(), end, addresses: FxHashMap::default() }
    }

    /// With `fill_gaps`, and if the whole story is within 64 KB, read-only chunks go between
    /// routines wherever that wastes fewer bytes on alignment.
    pub fn of(sections: &'a Sections, version: u8, fill_gaps: bool) -> Self {
        let packing = header::packing(version);
        let all = || sections.dynamic.iter().chain(&sections.read_only).chain(&sections.high);
        let fill_gaps = fill_gaps && total_size(all()) + all().count() * packing < ADDRESSABLE;
        let (resident, movable): (Vec<_>, Vec<_>) = sections.read_only.iter().partition(|it| is_resident(it));
        let mut fillers = Fillers::new(movable, packing);
        let mut high = Vec::new();
        let mut offset = 0;
        for chunk in &sections.high {
            while let Some(filler) = fill_gaps.then(|| fillers.take(offset)).flatten() {
                offset = offset.next_multiple_of(filler.alignment(packing)) + filler.bytes.len();
                high.push((filler, Memory::Static));
            }
            offset = offset.next_multiple_of(packing) + chunk.bytes.len();
            high.push((chunk, Memory::High));
        }

        let mut image = Self::starting_at(0, version);
        sections.dynamic.iter().for_each(|chunk| image.place(chunk, Memory::Dynamic));
        resident.into_iter().chain(fillers.rest()).for_each(|chunk| image.place(chunk, Memory::Static));
        high.into_iter().for_each(|(chunk, memory)| image.place(chunk, memory));
        image
    }

    pub fn place(&mut self, chunk: &'a Chunk, memory: Memory) {
        let address = self.end.next_multiple_of(chunk.alignment(header::packing(self.version)));
        self.place_at(address, chunk, memory);
        self.end = address + chunk.bytes.len();
    }

    pub fn place_at(&mut self, address: usize, chunk: &'a Chunk, memory: Memory) {
        let labels =
            chunk.labels.iter().map(|&(symbol, offset)| (symbol, address.wrapping_add_signed(offset)));
        self.addresses.extend(labels);
        self.placed.push(Placed { chunk, address, memory });
    }

    /// Where a kind of memory ends.
    pub fn end_of(&self, memory: Memory) -> usize {
        let within = self.placed.iter().filter(|placed| placed.memory == memory);
        within.map(|placed| placed.address + placed.chunk.bytes.len()).max().unwrap_or(0)
    }

    /// The word that stands for a symbol.
    pub fn value(&self, symbol: Symbol) -> u16 {
        (self.addresses[&symbol] / symbol.unit(header::packing(self.version))) as u16
    }

    /// Lengthens `story` to hold the chunks, and writes them.
    pub fn write(&self, story: &mut Vec<u8>) {
        story.resize(self.end, 0);
        for Placed { chunk, address, .. } in &self.placed {
            let bytes = &mut story[*address..][..chunk.bytes.len()];
            bytes.copy_from_slice(&chunk.bytes);
            for &(at, Address { symbol, offset }) in &chunk.fixups {
                put_word(bytes, at, self.value(symbol).wrapping_add(offset));
            }
        }
    }
}

/// A small computer pages high memory in from disk, so what it reads for every word stays below that.
fn is_resident(chunk: &Chunk) -> bool {
    matches!(chunk.kind, PartKind::Dictionary | PartKind::Alphabets)
        || chunk.labels.iter().any(|label| label.0 == Symbol::Abbreviations)
}

/// The read-only chunks that have no place yet.
struct Fillers<'a> {
    packing: usize,
    /// By alignment less one, and by size modulo `packing`.
    bins: [Vec<Vec<&'a Chunk>>; 2],
}

impl<'a> Fillers<'a> {
    fn new(chunks: Vec<&'a Chunk>, packing: usize) -> Self {
        let mut bins = [vec![Vec::new(); packing], vec![Vec::new(); packing]];
        for chunk in chunks {
            bins[chunk.alignment(packing) - 1][chunk.bytes.len() % packing].push(chunk);
        }
        Self { packing, bins }
    }

    /// The chunk that, placed at `offset`, leaves the least padding after it, if any helps.
    fn take(&mut self, offset: usize) -> Option<&'a Chunk> {
        let gap = offset.next_multiple_of(self.packing) - offset;
        (1..=gap).rev().find_map(|size| {
            let aligned = (size + offset % 2 <= gap).then(|| self.bins[1][size].pop()).flatten();
            aligned.or_else(|| self.bins[0][size].pop())
        })
    }

    /// Those that need alignment come last and together.
    fn rest(self) -> impl Iterator<Item = &'a Chunk> {
        self.bins.into_iter().flatten().flatten()
    }
}
