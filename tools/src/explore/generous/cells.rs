//! The parts of a state that a generous proof lets have several values at once.

use std::ops::Range;

use rustc_hash::FxHashMap;
use zlisp_vm::Machine;
use zlisp_zcode::object::{Layout, Link};
use zlisp_zcode::{Variable, header, put_word, word_at};

use super::Generosity;
use crate::explore::Game;
use crate::explore::counters::Counter;
use crate::explore::player::State;
use crate::explore::view::View;
use crate::explore::world::Object;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Cell {
    Global(Variable),
    Attribute(Object, u16),
    Parent(Object),
    /// No value, but what a walk depends on: which things can be in a holder.
    Contents(Object),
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

/// The library's globals that must agree with each other, or with the scripts.
const ANCHORED: &str =
    "here player pushed talking-to ending won? unwinnable? cutscenes slot-count running-slot claimed-slot";

impl<'a> Cells<'a> {
    pub fn new(game: &'a Game, base: Vec<u8>, generosity: Generosity) -> Cells<'a> {
        let (world, mut floats) = (game.world, [false; 256]);
        for global in &world.map.globals {
            let own = crate::explore::world::Variable(Some(global.address));
            let is_anchored = world.library_file(global.name.span).is_some()
                && ANCHORED.split(' ').any(|it| *it == *global.name.text);
            let is_state =
                game.essence.mask(global.address) != 0 && !is_anchored && generosity == Generosity::Full;
            if let Some(variable) = world.variable(own) {
                floats[usize::from(variable.0)] =
                    is_state || world.action_variables.iter().any(|it| it.0 == own.0);
            }
        }
        Cells { game, base, floats }
    }

    pub fn floats(&self, cell: Cell) -> bool {
        let (world, essence) = (self.game.world, &self.game.essence);
        match cell {
            Cell::Global(variable) => self.floats[usize::from(variable.0)],
            Cell::Attribute(object, _) | Cell::Parent(object)
                if !(1..=world.map.objects.len()).contains(&usize::from(object)) =>
            {
                false
            }
            Cell::Attribute(object, attribute) => {
                let (offset, bit) = Layout::attribute_bit(attribute);
                essence.mask(world.entry(object) + offset) & bit != 0
            }
            Cell::Parent(object) => essence.mask(world.link_address(object, Link::Parent)) != 0,
            Cell::Contents(_) => false,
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
            Cell::Contents(_) => 0,
        }
    }

    pub fn set(&self, machine: &mut Machine, cell: Cell, value: u16) {
        // Only a cell that floats is set, and it lies in dynamic memory.
        _ = match cell {
            Cell::Global(variable) => machine.set_global(variable.0 - 16, value),
            Cell::Attribute(object, attribute) => machine.set_attribute(object, attribute, value != 0),
            Cell::Parent(object) => machine.move_object(object, value),
            Cell::Contents(_) => Ok(()),
        };
    }

    pub fn counter(&self, cell: Cell) -> Option<Counter> {
        let Cell::Global(variable) = cell else { return None };
        let address = self.address(variable);
        let is_for_actions = self.game.world.action_variables.iter().any(|it| it.0 == Some(address));
        self.game.essence.counter(address).filter(|_| !is_for_actions)
    }

    /// Gives every floating cell its first value, so that what is left can be compared.
    pub fn reset(&self, memory: &mut [u8]) {
        memory[self.objects()].copy_from_slice(&self.base[self.objects()]);
        for address in
            (16..=255).filter(|&it| self.floats[usize::from(it)]).map(|it| self.address(Variable(it)))
        {
            put_word(memory, address, word_at(&self.base, address).unwrap_or(0));
        }
    }

    /// The whole story as it is in a moment. Only the links to parents are kept up.
    pub fn with_pins(&self, state: &State, pins: &[(Cell, u16)]) -> Vec<u8> {
        let mut memory = state.memory();
        memory.extend(&self.base[memory.len()..self.base.len().min(0x10000)]);
        for &(cell, value) in pins {
            if let Cell::Parent(object) = cell {
                put_word(&mut memory, self.game.world.link_address(object, Link::Parent), value);
            }
        }
        memory
    }

    /// Whether an object, or something that may be in it, may have a flag.
    pub fn may_bring(&self, domains: &Domains, object: Object, flag: &str) -> bool {
        let view = View { world: self.game.world, memory: &self.base, domains: Some(domains) };
        let mut bringers: Vec<_> = self.game.world.objects().filter(|&it| view.may_be(it, flag)).collect();
        let mut next = 0;
        while let Some(&inner) = bringers.get(next).filter(|_| !bringers.contains(&object)) {
            bringers.extend(
                view.places(inner).filter(|it| *it != 0 && !bringers.contains(it)).collect::<Vec<_>>(),
            );
            next += 1;
        }
        bringers.contains(&object)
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
