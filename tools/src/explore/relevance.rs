//! The part of memory that can matter to play. Two states that agree in it count as one.

use std::collections::BTreeMap;
use std::ops::Range;

use zlisp_compiler::debug_map::Flag;
use zlisp_zcode::object::Link;
use zlisp_zcode::{Opcode, header, put_word, word_at};

use super::counters::{self, Counter};
use crate::model::{GameModel, Object};
use crate::play::bytes_of;

pub struct Relevance<'a> {
    model: &'a GameModel<'a>,
    /// For each byte of dynamic memory, the bits that count.
    mask: Vec<u8>,
    /// By address.
    counters: BTreeMap<usize, Counter>,
    /// The slots of the scripts.
    pub scripts: Range<usize>,
}

impl<'a> Relevance<'a> {
    pub fn new(model: &'a GameModel, keeps_score: bool) -> Relevance<'a> {
        let world = &model.world;
        let mut read_here = world.standing();
        read_here.extend(world.score.filter(|_| keeps_score));

        let mut mask = mask_of(model);
        let mut counters = counters::find(world);
        counters.retain(|&address, _| world.map.globals.iter().any(|global| global.address == address));
        for variable in read_here {
            mask[variable.0..][..2].fill(0xff);
            counters.remove(&variable.0);
        }
        Relevance { model, mask, counters, scripts: model.state.scripts.map_or(0..0, bytes_of) }
    }

    /// The bits of a byte that count.
    pub fn mask(&self, address: usize) -> u8 {
        self.mask.get(address).copied().unwrap_or(0)
    }

    pub fn counter(&self, address: usize) -> Option<Counter> {
        self.counters.get(&address).copied()
    }

    /// Fills `relevant` with dynamic memory, less all that does not count.
    pub fn extract(&self, memory: &[u8], relevant: &mut Vec<u8>) {
        let GameModel { world, state, .. } = self.model;
        relevant.clear();
        relevant.extend(memory.iter().zip(&self.mask).map(|(byte, mask)| byte & mask));
        for (&address, counter) in &self.counters {
            let value = word_at(relevant, address).unwrap_or(0);
            put_word(relevant, address, counter.representative(value as i16) as u16);
        }
        for &fixture in &state.fixtures {
            let is_in_play = world.parent(memory, fixture) != 0;
            put_word(relevant, world.link_address(fixture, Link::Parent), is_in_play.into());
        }
        for &holder in &state.ordered {
            let mut previous = 0;
            for thing in world.children(memory, holder) {
                if self.mask[world.link_address(thing, Link::Parent)] != 0 && !state.fixtures.contains(&thing)
                {
                    put_word(relevant, world.link_address(thing, Link::Sibling), previous);
                    previous = thing;
                }
            }
        }
        forget_ended_scripts(&mut relevant[self.scripts.clone()]);
    }
}

fn mask_of(model: &GameModel) -> Vec<u8> {
    let GameModel { world, state, .. } = model;
    let mut hidden = Vec::new();
    hidden.extend(state.scratch_globals.iter().map(|global| global.address..global.address + 2));
    hidden.extend(state.scratch_tables.iter().map(|table| bytes_of(table)));
    for object in world.objects() {
        let first = if state.scratch_objects.contains(&object) { Link::Parent } else { Link::Sibling };
        hidden.push(world.link_address(object, first)..world.link_address(object, Link::Child) + 2);
    }
    let mut mask = vec![0xff; world.story.dynamic_size()];
    for range in hidden {
        // A table that never changes is not in dynamic memory.
        if let Some(bytes) = mask.get_mut(range) {
            bytes.fill(0);
        }
    }

    for flag in &state.scratch_flags {
        for object in world.objects() {
            _ = flag.set(&mut mask, object, false);
        }
    }
    for flag in &state.bookkeeping {
        let Some(kept) = asked_about(model, flag) else { continue };
        for object in world.objects().filter(|object| !kept.contains(object)) {
            _ = flag.set(&mut mask, object, false);
        }
    }
    // Last, since a flag is set only where the header says that memory is dynamic.
    mask[..header::SIZE].fill(0);
    mask
}

/// The objects whose flag the author's code tests, unless some test is of a variable.
fn asked_about(model: &GameModel, flag: &Flag) -> Option<Vec<Object>> {
    let attribute = flag.attribute(model.world.story.bytes())?;
    let mut objects = Vec::new();
    for test in model.world.instructions().filter(|it| it.opcode == Opcode::TestAttr) {
        let may_be_of_flag = test.operands()[1].constant().is_none_or(|tested| tested == attribute);
        if may_be_of_flag && !model.code.is_librarys_own(test.address) {
            objects.push(test.operands()[0].constant()?);
        }
    }
    Some(objects)
}

/// A slot begins with its script, its size in bytes, and a word that is 0 while the slot is free.
fn forget_ended_scripts(mut slots: &mut [u8]) {
    while let Some(size @ 8..) = word_at(slots, 2)
        && let Some((slot, rest)) = slots.split_at_mut_checked(size.into())
    {
        if word_at(slot, 4) == Some(0) {
            slot[4..].fill(0);
        }
        slots = rest;
    }
}

/// The script of each slot that is in use.
pub fn running_scripts(mut slots: &[u8]) -> Vec<u16> {
    let mut scripts = Vec::new();
    while let Some(size @ 8..) = word_at(slots, 2)
        && let Some(rest) = slots.get(size.into()..)
    {
        scripts.extend(word_at(slots, 0).filter(|_| word_at(slots, 4) != Some(0)));
        slots = rest;
    }
    scripts
}
