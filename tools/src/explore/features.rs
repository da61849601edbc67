//! Describes a state by how it differs from the opening, for the guided search.
//!
//! It learns as it goes which variables are switches, and which are clocks: neither is progress.

use rustc_hash::{FxHashMap, FxHashSet};
use zlisp_zcode::object::Link;

use super::Game;
use super::graph::Node;
use super::world::Object;

pub struct Features<'a> {
    game: &'a Game<'a>,
    /// The essence of the opening.
    opening: Vec<u8>,
    /// For each word of the essence.
    roles: Vec<Role>,
    /// The bits of each word that have been seen to go back to their first value.
    fickle: Vec<u16>,
    /// The values that waiting has given to each word.
    waited: FxHashMap<usize, FxHashSet<u16>>,
    /// The address of the first word: it is odd if the objects' links are.
    offset: usize,
    rooms: Vec<Object>,
    people: Vec<Object>,
    first_possessions: Vec<Object>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Value,
    Flags,
    Parent(Object),
    /// Where someone is.
    Whereabouts(Object),
    /// Who or where the player is, or the order of things.
    Position,
    Clock,
}

/// A word of the essence, by its index, and its value.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Fact(usize, u16);

#[derive(Default)]
pub struct Description {
    pub here: Object,
    /// How many lasting changes there have been, and a hash of which they are.
    pub progress: u32,
    pub achievements: u64,
    pub facts: Vec<Fact>,
    /// The things that were brought into play and then used up, on the way here.
    pub spent: Spent,
    /// Where the things and people are that are in this room, and where those are that are elsewhere.
    pub near: Vec<Fact>,
    pub far: Vec<Fact>,
    pub clocks: Vec<Fact>,
    /// What the last move did to flags, globals and scripts.
    pub news: Vec<Fact>,
}

/// A set of objects, of which a few may share a bit. A state alone does not show what has come and gone.
pub type Spent = u64;

/// In place of a parent: whichever character the player is.
const IN_HAND: u16 = u16::MAX;

/// A variable to which waiting gives more values than this is a clock.
const CLOCK_VALUES: usize = 8;

impl<'a> Features<'a> {
    pub fn new(game: &'a Game, opening: &[u8]) -> Features<'a> {
        let world = game.world;
        let offset = world.link_address(1, Link::Parent) % 2;
        let mut roles = vec![Role::Value; world.story.dynamic_size() / 2 + 1];
        let mut assign = |address: usize, role| roles[address.saturating_sub(offset) / 2] = role;
        for object in world.objects() {
            let parent = world.link_address(object, Link::Parent);
            (world.entry(object)..parent).for_each(|address| assign(address, Role::Flags));
            let is_someone = world.is_a(object, "person") || !world.records.contains_key(&object);
            assign(parent, if is_someone { Role::Whereabouts(object) } else { Role::Parent(object) });
            assign(world.link_address(object, Link::Sibling), Role::Position);
        }
        game.essence.scripts.clone().for_each(|address| assign(address, Role::Clock));
        for address in [world.here.0, world.player.0, world.cutscenes.0].into_iter().flatten() {
            [address, address + 1].into_iter().for_each(|address| assign(address, Role::Position));
        }
        let of_kind = |kind| world.objects().filter(|&it| world.is_a(it, kind)).collect();
        let mut essence = Vec::new();
        game.essence.extract(opening, &mut essence);
        Features {
            game,
            opening: essence,
            fickle: vec![0; roles.len()],
            roles,
            waited: FxHashMap::default(),
            rooms: of_kind("room"),
            people: of_kind("person"),
            first_possessions: world
                .objects()
                .filter(|&it| world.ancestors(opening, it).any(|holder| holder == world.player.get(opening)))
                .collect(),
            offset,
        }
    }

    /// The words in which a state differs from the opening, and its memory.
    pub fn changes(&self, node: &Node) -> Option<(Vec<Fact>, Vec<u8>)> {
        let (memory, mut essence) = (node.state()?.memory(), Vec::new());
        self.game.essence.extract(&memory, &mut essence);
        let mut changes = Vec::new();
        // Most of memory is as it was, and is quicker compared in stretches.
        let stretches = essence[self.offset..].chunks(32).zip(self.opening[self.offset..].chunks(32));
        for (stretch, (new, old)) in stretches.enumerate().filter(|(_, (new, old))| new != old) {
            let words = new.chunks(2).zip(old.chunks(2)).enumerate().filter(|(_, (new, old))| new != old);
            changes.extend(words.map(|(index, (new, _))| Fact(16 * stretch + index, word(new))));
        }
        Some((changes, memory))
    }

    /// Learns from one move. True if progress must now be counted in another way.
    pub fn learn(&mut self, before: &[Fact], after: &[Fact], is_wait: bool) -> bool {
        let mut has_learnt = false;
        for &Fact(index, old) in before {
            let first = self.first(index);
            let new = after.binary_search_by_key(&index, |fact| fact.0).map_or(first, |found| after[found].1);
            let undone = match self.roles[index] {
                Role::Flags => (old ^ first) & !(new ^ first),
                Role::Value if new == first => u16::MAX,
                _ => 0,
            };
            has_learnt |= undone & !self.fickle[index] != 0;
            self.fickle[index] |= undone;
            if is_wait && new != old && self.roles[index] == Role::Value {
                let values = self.waited.entry(index).or_default();
                if values.insert(new) && values.len() > CLOCK_VALUES {
                    (self.roles[index], has_learnt) = (Role::Clock, true);
                }
            }
        }
        has_learnt
    }

    /// `before` and `spent` are of the state that led to this one.
    pub fn describe(
        &self,
        before: &[Fact],
        mut spent: Spent,
        changes: &[Fact],
        memory: &[u8],
    ) -> Description {
        let world = self.game.world;
        let (here, player) = (world.here.get(memory), world.player.get(memory));
        let mut description = Description { here, ..Description::default() };
        let (mut progress, mut left, mut achievements) = (self.first_possessions.len() as u32, 0, 0);
        let mut achieve = |what: (usize, u16), count: u32| {
            progress += count;
            achievements ^= if count > 0 { hash(what) } else { 0 };
        };
        for &fact @ Fact(index, value) in changes {
            let lasting = (value ^ self.first(index)) & !self.fickle[index];
            let list = match self.roles[index] {
                Role::Clock => &mut description.clocks,
                Role::Position => &mut description.facts,
                Role::Whereabouts(someone) if world.ancestors(memory, someone).any(|it| it == here) => {
                    &mut description.facts
                }
                Role::Whereabouts(_) => &mut description.far,
                Role::Parent(object) => {
                    let mut holders = world.ancestors(memory, object);
                    let is_near = value == 0 || holders.any(|it| it == here);
                    // To put down what one began with is no feat, and to leave a thing behind is a loss.
                    let is_given = value == 0 || self.people.contains(&value) && value != player;
                    let is_left = !is_near && !is_given && !world.is(memory, object, "fixed?");
                    achieve((index, 0), u32::from(is_given || !self.first_possessions.contains(&object)));
                    left += u32::from(is_left);
                    spent &= !bit(object);
                    if value == player {
                        description.near.push(Fact(index, IN_HAND));
                        continue;
                    }
                    if is_near { &mut description.near } else { &mut description.far }
                }
                role => {
                    let is_flags = role == Role::Flags;
                    achieve(
                        (index, if is_flags { lasting } else { 0 }),
                        if is_flags { lasting.count_ones() } else { lasting.min(1).into() },
                    );
                    &mut description.facts
                }
            };
            list.push(fact);
        }
        // A return to the first value is a fact too, though only for the move that makes it.
        let is_undone = |fact: &&Fact| changes.binary_search_by_key(&fact.0, |it| it.0).is_err();
        let undone: Vec<_> =
            before.iter().filter(is_undone).map(|fact| Fact(fact.0, self.first(fact.0))).collect();
        for &Fact(index, value) in &undone {
            if let (Role::Parent(object), 0) = (self.roles[index], value) {
                spent |= bit(object);
            }
        }
        achieve((2, 0), spent.count_ones());
        description.facts.extend(undone.iter().filter(|fact| self.roles[fact.0] != Role::Clock));
        let is_news = |fact: &&Fact| {
            let is_scripts = self.game.essence.scripts.contains(&(self.offset + 2 * fact.0 + 1));
            (is_scripts || matches!(self.roles[fact.0], Role::Value | Role::Flags))
                && before.binary_search(fact).is_err()
        };
        description.news.extend(changes.iter().chain(&undone).filter(is_news));
        // These count whether or not the story can see them.
        for room in self.rooms.iter().copied().filter(|&it| world.is(memory, it, "visited?")) {
            achieve((0, room), 1);
        }
        let score = world.score.get(memory);
        achieve((1, score), (score as i16).max(0) as u32);
        Description { progress: progress - left, achievements, spent, ..description }
    }

    fn first(&self, index: usize) -> u16 {
        self.opening[self.offset + 2 * index..].chunks(2).next().map_or(0, word)
    }
}

pub fn hash(value: impl std::hash::Hash) -> u64 {
    use std::hash::BuildHasher;
    // The hasher alone mixes too little for its results to be told apart by a second one.
    xxhash_rust::xxh3::xxh3_64(&rustc_hash::FxBuildHasher.hash_one(value).to_le_bytes())
}

fn bit(object: Object) -> Spent {
    1 << (u32::from(object) % Spent::BITS)
}

fn word(bytes: &[u8]) -> u16 {
    bytes.iter().fold(0, |word, &byte| word << 8 | u16::from(byte))
}
