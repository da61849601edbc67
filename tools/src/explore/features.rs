//! Describes a state by how it differs from the opening, for the novelty search.
//!
//! It learns as it goes which variables are switches, and which are clocks: neither is progress.

use std::hash::{BuildHasher, Hash};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;
use zlisp_zcode::object::Link;

use super::game::Game;
use crate::model::{Object, ObjectKind};

pub struct Features<'a> {
    game: &'a Game<'a>,
    /// The relevant memory of the opening.
    opening: Vec<u8>,
    /// For each word of that.
    roles: Vec<Role>,
    /// The bits of each word that have been seen to go back to their first value.
    reversible: Vec<u16>,
    /// The values that waiting has given to each word.
    waited: FxHashMap<usize, FxHashSet<u16>>,
    /// The address of the first word: it is odd if the objects' links are.
    offset: usize,
    rooms: Vec<Object>,
    first_possessions: Vec<Object>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Value,
    Flags,
    /// Where a thing is.
    Parent(Object),
    /// Where someone is.
    Whereabouts(Object),
    /// Who or where the player is, or the order of things.
    Position,
    Clock,
}

/// A word of relevant memory, and its value.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Fact {
    index: usize,
    value: u16,
}

#[derive(Default)]
pub struct Description {
    pub room: Object,
    /// How many lasting changes there have been, and a hash of which they are.
    pub progress: u32,
    pub achievements: u64,
    pub facts: Vec<Fact>,
    /// The things that were brought into play and then used up, on the way here.
    pub used_up: UsedUp,
    /// Where the things and people are that are in this room, and where those are that are elsewhere.
    pub near: Vec<Fact>,
    pub far: Vec<Fact>,
    pub clocks: Vec<Fact>,
    /// What the last move did to flags, globals and scripts.
    pub news: Vec<Fact>,
}

#[derive(Hash)]
enum Achievement {
    /// The word with this index, and for flags the bits of it.
    Change(usize, u16),
    Visit(Object),
    Score(i16),
    UsingUp,
}

/// A set of objects, of which a few may share a bit. A state alone does not show what has come and gone.
pub type UsedUp = u64;

/// In place of a parent: whichever character the player is.
const IN_HAND: u16 = u16::MAX;

/// A variable to which waiting gives more values than this is a clock.
const CLOCK_VALUES: usize = 8;

/// Most of memory is as it was, and is quicker compared in stretches of this many words.
const STRETCH: usize = 16;

impl<'a> Features<'a> {
    pub fn new(game: &'a Game, opening: &[u8]) -> Features<'a> {
        let world = game.world;
        let offset = world.link_address(1, Link::Parent) % 2;
        let mut roles = vec![Role::Value; world.story.dynamic_size() / 2 + 1];
        let mut assign = |addresses: std::ops::Range<usize>, role| {
            for address in addresses {
                roles[address.saturating_sub(offset) / 2] = role;
            }
        };
        for object in world.objects() {
            let parent = world.link_address(object, Link::Parent);
            let is_someone = matches!(world.kind(object), None | Some(ObjectKind::Person));
            assign(world.entry(object)..parent, Role::Flags);
            assign(
                parent..parent + 2,
                if is_someone { Role::Whereabouts(object) } else { Role::Parent(object) },
            );
            assign(parent + 2..parent + 4, Role::Position);
        }
        assign(game.relevance.scripts.clone(), Role::Clock);
        for variable in [world.room, world.player].into_iter().chain(world.cutscene) {
            assign(variable.0..variable.0 + 2, Role::Position);
        }
        let mut relevant = Vec::new();
        game.relevance.extract(opening, &mut relevant);
        let player = world.player.get(opening);
        Features {
            game,
            opening: relevant,
            reversible: vec![0; roles.len()],
            roles,
            waited: FxHashMap::default(),
            offset,
            rooms: world.objects_of_kind(ObjectKind::Room),
            first_possessions: world.objects().filter(|&it| world.is_within(opening, it, player)).collect(),
        }
    }

    /// The words in which a state differs from the opening, in order.
    pub fn changes(&self, memory: &[u8]) -> Vec<Fact> {
        let mut relevant = Vec::new();
        self.game.relevance.extract(memory, &mut relevant);
        let stretches = relevant[self.offset..].chunks(2 * STRETCH);
        let old_stretches = self.opening[self.offset..].chunks(2 * STRETCH);
        let mut changes = Vec::new();
        for (stretch, (new, old)) in stretches.zip(old_stretches).enumerate() {
            if new == old {
                continue;
            }
            for (index, (new, old)) in new.chunks(2).zip(old.chunks(2)).enumerate() {
                if new != old {
                    changes.push(Fact { index: STRETCH * stretch + index, value: word(new) });
                }
            }
        }
        changes
    }

    /// Learns from one move. True if progress must now be counted in another way.
    pub fn learn(&mut self, before: &[Fact], after: &[Fact], is_wait: bool) -> bool {
        let mut has_learnt = false;
        for &Fact { index, value: old } in before {
            let first = self.first(index);
            let new = value_in(after, index).unwrap_or(first);
            let undone = match self.roles[index] {
                Role::Flags => (old ^ first) & !(new ^ first),
                Role::Value if new == first => u16::MAX,
                _ => 0,
            };
            has_learnt |= undone & !self.reversible[index] != 0;
            self.reversible[index] |= undone;
            if is_wait && new != old && self.roles[index] == Role::Value {
                let values = self.waited.entry(index).or_default();
                if values.insert(new) && values.len() > CLOCK_VALUES {
                    self.roles[index] = Role::Clock;
                    has_learnt = true;
                }
            }
        }
        has_learnt
    }

    /// `before` and `used_up` are of the state that led to this one.
    pub fn describe(&self, before: &[Fact], used_up: UsedUp, changes: &[Fact], memory: &[u8]) -> Description {
        let world = self.game.world;
        let mut state = Description {
            room: world.room.get(memory),
            progress: self.first_possessions.len() as u32,
            used_up,
            ..Description::default()
        };
        for &fact in changes {
            self.add_change(&mut state, fact, memory);
        }

        // A return to the first value is a fact too, though only for the move that makes it.
        let mut undone = Vec::new();
        for &Fact { index, .. } in before.iter().filter(|fact| value_in(changes, fact.index).is_none()) {
            let fact = Fact { index, value: self.first(index) };
            undone.push(fact);
            match self.roles[index] {
                Role::Clock => continue,
                Role::Parent(thing) if fact.value == 0 => state.used_up |= bit(thing),
                _ => {}
            }
            state.facts.push(fact);
        }
        state.achieve(Achievement::UsingUp, state.used_up.count_ones());

        for &fact in changes.iter().chain(&undone) {
            let is_of_script = self.game.relevance.scripts.contains(&(self.offset + 2 * fact.index + 1));
            let is_event = is_of_script || matches!(self.roles[fact.index], Role::Value | Role::Flags);
            if is_event && before.binary_search(&fact).is_err() {
                state.news.push(fact);
            }
        }

        // These count whether or not the story can see them.
        for &room in self.rooms.iter().filter(|&&room| world.is_visited(memory, room)) {
            state.achieve(Achievement::Visit(room), 1);
        }
        let score = world.score(memory);
        state.achieve(Achievement::Score(score), score.max(0) as u32);
        state
    }

    fn add_change(&self, state: &mut Description, fact: Fact, memory: &[u8]) {
        let lasting = (fact.value ^ self.first(fact.index)) & !self.reversible[fact.index];
        match self.roles[fact.index] {
            Role::Clock => return state.clocks.push(fact),
            Role::Parent(thing) => return self.add_place(state, fact, thing, memory),
            Role::Whereabouts(someone) if !self.game.world.is_within(memory, someone, state.room) => {
                return state.far.push(fact);
            }
            Role::Whereabouts(_) | Role::Position => {}
            Role::Flags => state.achieve(Achievement::Change(fact.index, lasting), lasting.count_ones()),
            Role::Value => state.achieve(Achievement::Change(fact.index, 0), (lasting != 0).into()),
        }
        state.facts.push(fact);
    }

    fn add_place(&self, state: &mut Description, fact: Fact, thing: Object, memory: &[u8]) {
        let world = self.game.world;
        let holder = fact.value;
        let is_held = holder == world.player.get(memory);
        let is_near = holder == 0 || world.is_within(memory, thing, state.room);
        let is_given = holder == 0 || world.kind(holder) == Some(ObjectKind::Person) && !is_held;
        // To put down what one began with is no feat, and to leave a thing behind is a loss.
        if is_given || !self.first_possessions.contains(&thing) {
            state.achieve(Achievement::Change(fact.index, 0), 1);
        }
        if !is_near && !is_given && !world.is_fixed(memory, thing) {
            state.progress -= 1;
        }
        state.used_up &= !bit(thing);
        if is_held {
            state.near.push(Fact { value: IN_HAND, ..fact });
        } else if is_near {
            state.near.push(fact);
        } else {
            state.far.push(fact);
        }
    }

    fn first(&self, index: usize) -> u16 {
        self.opening[self.offset + 2 * index..].chunks(2).next().map_or(0, word)
    }
}

impl Description {
    fn achieve(&mut self, achievement: Achievement, worth: u32) {
        if worth > 0 {
            self.progress += worth;
            self.achievements ^= hash(achievement);
        }
    }
}

pub fn hash(value: impl Hash) -> u64 {
    // The hasher alone mixes too little for its results to be told apart by a second one.
    xxh3_64(&FxBuildHasher.hash_one(value).to_le_bytes())
}

fn value_in(facts: &[Fact], index: usize) -> Option<u16> {
    facts.binary_search_by_key(&index, |fact| fact.index).ok().map(|found| facts[found].value)
}

fn bit(object: Object) -> UsedUp {
    1 << (u32::from(object) % UsedUp::BITS)
}

fn word(bytes: &[u8]) -> u16 {
    bytes.iter().fold(0, |word, &byte| word << 8 | u16::from(byte))
}
