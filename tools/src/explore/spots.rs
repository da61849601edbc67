//! The parts of a state that an author would tell apart, and how two states differ in them.

use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;
use zlisp_compiler::debug_map::Support;
use zlisp_vm::Machine;
use zlisp_zcode::object::Link;
use zlisp_zcode::word_at;

use super::game::Game;
use super::relevance::running_scripts;
use crate::model::{GameModel, Object, World};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Spot {
    /// What holds an object.
    Place(Object),
    /// An object's attribute, by the address of its byte and its bit there.
    Flag(Object, u16, u8),
    Global(u16),
    /// Of a field or a table.
    Byte(u16),
    /// All that are running, taken as one.
    Scripts,
}

/// A state's relevant memory.
pub struct Image(Vec<u8>);

/// Which spot each byte of memory belongs to.
pub struct Spots {
    owners: Vec<Owner>,
    scripts: Vec<Range<usize>>,
}

#[derive(Clone, Copy)]
enum Owner {
    Nobody,
    Flags(Object),
    Whole(Spot),
}

/// Most of memory is the same, and is quicker compared in stretches of this many bytes.
const STRETCH: usize = 64;

impl Spots {
    pub fn new(model: &GameModel, slots: Range<usize>) -> Spots {
        let world = &model.world;
        let size = world.story.dynamic_size();
        let mut owners: Vec<_> = (0..size).map(|address| Owner::Whole(Spot::Byte(address as u16))).collect();
        for object in world.objects() {
            let parent = world.link_address(object, Link::Parent);
            owners[world.entry(object)..parent].fill(Owner::Flags(object));
            owners[parent..parent + 2].fill(Owner::Whole(Spot::Place(object)));
            owners[parent + 2..parent + 6].fill(Owner::Nobody);
        }
        let mut scripts = vec![slots];
        for global in &world.map.globals {
            let bytes = global.address..global.address + 2;
            owners[bytes.clone()].fill(Owner::Whole(Spot::Global(global.address as u16)));
            scripts.extend((global.support == Some(Support::Scheduler)).then_some(bytes));
        }
        for bytes in &scripts {
            owners[bytes.clone()].fill(Owner::Whole(Spot::Scripts));
        }
        Spots { owners, scripts }
    }

    /// In order.
    pub fn differences(&self, one: &Image, other: &Image) -> Vec<Spot> {
        let mut spots = Vec::new();
        for (index, (one, other)) in one.0.chunks(STRETCH).zip(other.0.chunks(STRETCH)).enumerate() {
            if one == other {
                continue;
            }
            for (offset, changed) in one.iter().zip(other).map(|(a, b)| a ^ b).enumerate() {
                let address = index * STRETCH + offset;
                match self.owners[address] {
                    Owner::Whole(spot) if changed != 0 => spots.push(spot),
                    Owner::Flags(object) => {
                        let bits = (0..8).map(|shift| 1 << shift).filter(|bit| changed & bit != 0);
                        spots.extend(bits.map(|bit| Spot::Flag(object, address as u16, bit)));
                    }
                    _ => {}
                }
            }
        }
        spots.sort_unstable();
        spots.dedup();
        spots
    }

    /// Gives a spot of the machine the value that it has in `memory`.
    pub fn copy(&self, world: &World, spot: Spot, memory: &[u8], machine: &mut Machine) {
        match spot {
            Spot::Place(thing) => {
                let holder = world.parent(memory, thing);
                if holder != thing && !world.is_within(machine.memory(), holder, thing) {
                    _ = machine.move_object(thing, holder);
                }
            }
            Spot::Flag(_, address, bit) => {
                let byte = &mut machine.memory_mut()[usize::from(address)];
                *byte = *byte & !bit | memory[usize::from(address)] & bit;
            }
            Spot::Global(address) => copy_bytes(address.into()..usize::from(address) + 2, memory, machine),
            Spot::Byte(address) => copy_bytes(address.into()..usize::from(address) + 1, memory, machine),
            Spot::Scripts => self.scripts.iter().for_each(|bytes| copy_bytes(bytes.clone(), memory, machine)),
        }
    }
}

fn copy_bytes(bytes: Range<usize>, memory: &[u8], machine: &mut Machine) {
    machine.memory_mut()[bytes.clone()].copy_from_slice(&memory[bytes]);
}

impl Image {
    pub fn new(game: &Game, memory: &[u8]) -> Image {
        let mut relevant = Vec::new();
        game.relevance.extract(memory, &mut relevant);
        Image(relevant)
    }

    /// The scripts give a hash, and a fixture's place is 1 while it is in play.
    pub fn value(&self, game: &Game, spot: Spot) -> u16 {
        match spot {
            Spot::Place(thing) => game.world.parent(&self.0, thing),
            Spot::Flag(_, address, bit) => (self.0[usize::from(address)] & bit != 0).into(),
            Spot::Global(address) => word_at(&self.0, address.into()).unwrap_or(0),
            Spot::Byte(address) => self.0[usize::from(address)].into(),
            Spot::Scripts => xxh3_64(&self.0[game.relevance.scripts.clone()]) as u16,
        }
    }

    /// A script that is running here, and not in `other`.
    pub fn script_beyond(&self, game: &Game, other: &Image) -> Option<u16> {
        let others = other.running_scripts(game);
        self.running_scripts(game).into_iter().find(|script| !others.contains(script))
    }

    pub fn running_scripts(&self, game: &Game) -> Vec<u16> {
        running_scripts(&self.0[game.relevance.scripts.clone()])
    }

    pub fn player(&self, game: &Game) -> Object {
        game.world.player.get(&self.0)
    }

    pub fn is_carried(&self, game: &Game, thing: Object) -> bool {
        self.is_within(game, thing, self.player(game))
    }

    pub fn is_within(&self, game: &Game, thing: Object, holder: Object) -> bool {
        !game.model.state.fixtures.contains(&thing) && game.world.is_within(&self.0, thing, holder)
    }

    /// The outermost holder of a thing that stays in one place, or 0.
    pub fn room_of(&self, game: &Game, thing: Object) -> Object {
        if game.model.state.fixtures.contains(&thing) {
            return 0;
        }
        game.world.ancestors(&self.0, thing).last().unwrap_or(0)
    }
}

impl Spot {
    /// Whether it holds a number, which a move may step up or down.
    pub fn can_count(self) -> bool {
        matches!(self, Spot::Global(_) | Spot::Byte(_))
    }

    /// The object that it is about, if that is known.
    pub fn subject(self) -> Option<Object> {
        match self {
            Spot::Place(object) | Spot::Flag(object, ..) => Some(object),
            _ => None,
        }
    }
}
