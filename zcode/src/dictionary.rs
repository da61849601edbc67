//! The layout of a dictionary (section 13).

use std::cmp::Ordering;

use crate::word_at;

/// A dictionary within a story's memory.
#[derive(Clone, Copy, Debug)]
pub struct Dictionary<'a> {
    separators: &'a [u8],
    entries: &'a [u8],
    start: usize,
    entry_size: usize,
    sorted: bool,
}

/// How many bytes of encoded text open each entry.
pub fn key_size(version: u8) -> usize {
    if version <= 3 { 4 } else { 6 }
}

/// Writes what comes before the entries, which must follow in order of their bytes.
pub fn write_header(separators: &[u8], entry_size: u8, count: u16, out: &mut Vec<u8>) {
    out.push(separators.len() as u8);
    out.extend(separators);
    out.push(entry_size);
    out.extend(count.to_be_bytes());
}

impl<'a> Dictionary<'a> {
    /// The dictionary at `address`, unless it runs off the end of memory.
    pub fn at(memory: &'a [u8], address: usize) -> Option<Self> {
        let sizes = address + 1 + usize::from(*memory.get(address)?);
        let entry_size = usize::from(*memory.get(sizes)?);
        let count = word_at(memory, sizes + 1)? as i16;
        let start = sizes + 3;
        Some(Dictionary {
            separators: &memory[address + 1..sizes],
            entries: memory.get(start..start + entry_size * usize::from(count.unsigned_abs()))?,
            start,
            entry_size: entry_size.max(1),
            sorted: count >= 0,
        })
    }

    /// The ZSCII characters that are words by themselves.
    pub fn separators(&self) -> &'a [u8] {
        self.separators
    }

    /// The address and the bytes of each entry.
    pub fn entries(&self) -> impl Iterator<Item = (usize, &'a [u8])> + use<'a> {
        let addresses = (self.start..).step_by(self.entry_size);
        addresses.zip(self.entries.chunks(self.entry_size))
    }

    /// The address of the entry that begins with `key`.
    pub fn find(&self, key: &[u8]) -> Option<usize> {
        if !self.sorted {
            let (address, _) = self.entries().find(|(_, entry)| entry.starts_with(key))?;
            return Some(address);
        }
        let (mut low, mut high) = (0, self.entries.len() / self.entry_size);
        while low < high {
            let middle = (low + high) / 2;
            let offset = middle * self.entry_size;
            match self.entries.get(offset..offset + key.len())?.cmp(key) {
                Ordering::Less => low = middle + 1,
                Ordering::Greater => high = middle,
                Ordering::Equal => return Some(self.start + offset),
            }
        }
        None
    }
}
