//! Lets read-only tables share the bytes that they have in common.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::chunk::Chunk;
use crate::plan::Plan;
use crate::plan::symbol::{Address, Symbol};

/// How many places are tried for each table.
const TRIES: usize = 64;

/// A table lies within an earlier one if it can, or else starts in the end of one. Two that
/// may be compared never get the same address.
pub(super) fn pack(plan: &Plan, mut tables: Vec<Chunk>) -> Vec<Chunk> {
    tables.sort_by_key(|table| Reverse(table.bytes.len()));
    let mut packer = Packer::default();
    for table in tables {
        let is_value = |symbol| matches!(symbol, Symbol::Table(id) if plan.survey.is_value[id]);
        let identity = table.labels.iter().find(|label| is_value(label.0)).map(|label| label.1 as usize);
        packer.add(table, identity);
    }
    packer.packed.into_iter().map(|packed| packed.0).collect()
}

#[derive(Default)]
struct Packer {
    /// With its atoms: one for each byte, and equal only where the bytes will be.
    packed: Vec<(Chunk, Vec<u32>)>,
    addresses: FxHashMap<Address, u32>,
    /// Each chunk and offset where a pair of atoms stands.
    places: FxHashMap<[u32; 2], Vec<(usize, usize)>>,
    /// Each chunk and offset that is the value of a table.
    taken: FxHashSet<(usize, usize)>,
}

impl Packer {
    /// `identity` is the offset in the table that is its value, if it has one.
    fn add(&mut self, table: Chunk, identity: Option<usize>) {
        let atoms = self.atoms(&table);
        let (index, start) = self.best_place(&atoms, identity).unwrap_or_else(|| {
            self.packed.push((Chunk::new(table.kind, table.name.clone()), Vec::new()));
            (self.packed.len() - 1, 0)
        });
        self.taken.extend(identity.map(|offset| (index, start + offset)));
        let (host, host_atoms) = &mut self.packed[index];
        host.labels.extend(table.labels.iter().map(|&(symbol, offset)| (symbol, offset + start as isize)));
        let (old_length, shared) = (host_atoms.len(), atoms.len().min(host_atoms.len() - start));
        host.extend(&table, shared..atoms.len());
        host_atoms.extend(&atoms[shared..]);
        for offset in old_length.saturating_sub(1)..host_atoms.len().saturating_sub(1) {
            self.places
                .entry([host_atoms[offset], host_atoms[offset + 1]])
                .or_default()
                .push((index, offset));
        }
    }

    fn best_place(&self, atoms: &[u32], identity: Option<usize>) -> Option<(usize, usize)> {
        let places = self.places.get(atoms.first_chunk::<2>()?)?;
        let shared = |&(index, start): &(usize, usize)| {
            let there = &self.packed[index].1[start..];
            let length = there.len().min(atoms.len());
            let is_free = identity.is_none_or(|offset| !self.taken.contains(&(index, start + offset)));
            (is_free && there[..length] == atoms[..length]).then_some((length, (index, start)))
        };
        places.iter().rev().take(TRIES).filter_map(shared).max().map(|best| best.1)
    }

    fn atoms(&mut self, table: &Chunk) -> Vec<u32> {
        let mut atoms: Vec<u32> = table.bytes.iter().map(|&byte| byte.into()).collect();
        for &(offset, address) in &table.fixups {
            let unused = 256 + 2 * self.addresses.len() as u32;
            atoms[offset] = *self.addresses.entry(address).or_insert(unused);
            atoms[offset + 1] = atoms[offset] + 1;
        }
        atoms
    }
}
