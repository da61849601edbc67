//! The parts of a state that a relaxed proof lets have several values at once. Such a part floats.

use std::ops::Range;

use rustc_hash::FxHashMap;
use zlisp_compiler::debug_map::Flag;
use zlisp_vm::Machine;
use zlisp_zcode::object::{Layout, Link};
use zlisp_zcode::{Variable, header, put_word, word_at};

use crate::explore::counters::Counter;
use crate::explore::game::Game;
use crate::model::{self, Object};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Relaxation {
    Full,
    /// Globals keep to one value at a time. This takes longer, but a score or a count cannot run away.
    ObjectsOnly,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Cell {
    Global(Variable),
    Attribute(Object, u16),
    Parent(Object),
    /// No value, but what a walk depends on: which things can be in a holder.
    Contents(Object),
    /// Likewise, for a walk that depends on the flags and places of all things.
    AnyObject,
}

/// Every value of each cell that has more than one.
pub type Domains = FxHashMap<Cell, Vec<u16>>;

/// Says which cells float, and reads and writes them.
pub struct Cells<'a> {
    pub game: &'a Game<'a>,
    /// The state that the proof is about.
    base: Vec<u8>,
    /// By the number of the variable.
    floats: [bool; 256],
}

impl<'a> Cells<'a> {
    pub fn new(game: &'a Game, base: Vec<u8>, relaxation: Relaxation) -> Cells<'a> {
        let mut floats = [false; 256];
        for global in &game.world.map.globals {
            let variable = model::Variable(global.address);
            let is_free = relaxation == Relaxation::Full
                && game.relevance.mask(global.address) != 0
                && !game.model.state.anchored.contains(&variable);
            if let Some(Variable(number)) = game.world.in_instructions(variable) {
                floats[usize::from(number)] = is_free || game.world.action.contains(&variable);
            }
        }
        Cells { game, base, floats }
    }

    pub fn floats(&self, cell: Cell) -> bool {
        let Game { world, relevance, .. } = self.game;
        let exists = |object: Object| (1..=world.map.objects.len()).contains(&usize::from(object));
        match cell {
            Cell::Global(variable) => self.floats[usize::from(variable.0)],
            Cell::Attribute(object, attribute) if exists(object) => {
                let (offset, bit) = Layout::attribute_bit(attribute);
                relevance.mask(world.entry(object) + offset) & bit != 0
            }
            Cell::Parent(object) if exists(object) => {
                relevance.mask(world.link_address(object, Link::Parent)) != 0
            }
            _ => false,
        }
    }

    /// The value that it has in the state that the proof is about.
    pub fn first(&self, cell: Cell) -> u16 {
        self.get(&self.base, cell)
    }

    pub fn get(&self, memory: &[u8], cell: Cell) -> u16 {
        match cell {
            Cell::Global(variable) => {
                let value = word_at(memory, self.address(variable)).unwrap_or(0);
                self.counter(cell).map_or(value, |counter| counter.representative(value as i16) as u16)
            }
            Cell::Attribute(object, attribute) => {
                let (offset, bit) = Layout::attribute_bit(attribute);
                u16::from(memory[self.game.world.entry(object) + offset] & bit != 0)
            }
            Cell::Parent(object) => self.game.world.parent(memory, object),
            Cell::Contents(_) | Cell::AnyObject => 0,
        }
    }

    pub fn set(&self, machine: &mut Machine, cell: Cell, value: u16) {
        // Only a cell that floats is set, and it lies in dynamic memory.
        _ = match cell {
            Cell::Global(variable) => machine.set_global(variable.0 - 16, value),
            Cell::Attribute(object, attribute) => machine.set_attribute(object, attribute, value != 0),
            Cell::Parent(object) => machine.move_object(object, value),
            Cell::Contents(_) | Cell::AnyObject => Ok(()),
        };
    }

    pub fn counter(&self, cell: Cell) -> Option<Counter> {
        let Cell::Global(variable) = cell else { return None };
        let address = self.address(variable);
        let is_for_actions = self.game.world.action.contains(&model::Variable(address));
        self.game.relevance.counter(address).filter(|_| !is_for_actions)
    }

    /// Gives every floating cell its first value, so that what is left can be compared.
    pub fn reset(&self, memory: &mut [u8]) {
        memory[self.objects()].copy_from_slice(&self.base[self.objects()]);
        for number in (16..=255).filter(|&it| self.floats[usize::from(it)]) {
            let address = self.address(Variable(number));
            put_word(memory, address, word_at(&self.base, address).unwrap_or(0));
        }
    }

    /// The objects that may have a flag, and all that may hold one of them.
    pub fn bringers(&self, domains: &Domains, memory: &[u8], flag: &Flag) -> Vec<Object> {
        let world = self.game.world;
        let attribute = flag.attribute(memory);
        let may_have = |&object: &Object| {
            flag.get(memory, object) == Some(true)
                || attribute.is_some_and(|it| domains.contains_key(&Cell::Attribute(object, it)))
        };
        let mut bringers: Vec<_> = world.objects().filter(may_have).collect();
        let mut next = 0;
        while let Some(&inner) = bringers.get(next) {
            let places = domains.get(&Cell::Parent(inner)).into_iter().flatten().copied();
            for holder in places.chain([world.parent(memory, inner)]) {
                if holder != 0 && !bringers.contains(&holder) {
                    bringers.push(holder);
                }
            }
            next += 1;
        }
        bringers
    }

    /// The entries of all objects: their attributes and their links.
    pub fn objects(&self) -> Range<usize> {
        let world = self.game.world;
        world.entry(1)..world.entry(world.map.objects.len() as Object + 1)
    }

    fn address(&self, variable: Variable) -> usize {
        self.game.world.story.address_in_header(header::GLOBALS) + 2 * usize::from(variable.0 - 16)
    }
}
