//! What moves have been seen to do, each with a state in which it worked.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::position::Position;
use crate::explore::features::hash;
use crate::explore::game::Game;
use crate::explore::graph::{Edge, Graph, NodeId};
use crate::explore::moves::{Move, Seed, Turn};
use crate::explore::spots::{Image, Spot};
use crate::model::{Object, ObjectKind};

#[derive(Clone)]
pub struct Deed {
    pub from: NodeId,
    pub to: NodeId,
    pub turn: Turn,
    pub room: Object,
    pub player: Object,
    /// The room that it takes the player to.
    pub destination: Option<Object>,
    /// What it changes that waiting would not have, but for the room and the spots that drift.
    pub effect: Vec<(Spot, u16)>,
    /// The spots that drift, and that it leaves otherwise than waiting does.
    pub stirs: Vec<Spot>,
    pub ends_game: bool,
    pub is_wait: bool,
    /// It only lets go of something.
    pub puts_down: bool,
    /// The script that it starts.
    pub script: Option<u16>,
    /// It adds 1 to a number, or takes 1 from it.
    pub steps_a_count: bool,
}

/// The spots that change by themselves: clocks, scripts, and the places of people who wander.
#[derive(Default)]
pub struct Drift {
    first_values: FxHashMap<Spot, u16>,
    spots: FxHashSet<Spot>,
}

#[derive(Default)]
pub struct Deeds {
    pub drift: Drift,
    known: FxHashSet<u64>,
    /// By the room that they leave.
    passages: BTreeMap<Object, Vec<Arc<Deed>>>,
    by_spot: FxHashMap<Spot, Vec<Arc<Deed>>>,
}

/// How many deeds are kept that give one spot one value.
const MOST_ALIKE: usize = 4;

/// What a passage costs beyond its one move, if it changes something, or has no known way back.
const SIDE_EFFECT_COST: usize = 4;
const ONE_WAY_COST: usize = 40;

impl Deed {
    /// One for each of some edges from a state.
    pub fn all_of(graph: &Graph, drift: &Drift, from: NodeId, edges: &[Edge]) -> Vec<Deed> {
        let Some(before) = Position::of(graph, from, 0) else { return Vec::new() };
        let mut waited: BTreeMap<Option<Seed>, Option<(Image, Move)>> = BTreeMap::new();
        let mut deeds = Vec::new();
        for edge in edges {
            let waited = waited.entry(edge.turn.seed).or_insert_with(|| {
                let trial = graph.trials.try_wait(&before.state, edge.turn.seed.unwrap_or(1))?;
                Some((Image::new(graph.game, &trial.arrival?.state?.memory()), trial.worded.chosen))
            });
            deeds.push(Deed::new(graph, drift, from, &before, waited.as_ref(), edge));
        }
        deeds
    }

    fn new(
        graph: &Graph,
        drift: &Drift,
        from: NodeId,
        before: &Position,
        waited: Option<&(Image, Move)>,
        edge: &Edge,
    ) -> Deed {
        let game = graph.game;
        let mut deed = Deed {
            from,
            to: edge.to,
            turn: edge.turn.clone(),
            room: before.room,
            player: before.image.player(game),
            destination: None,
            effect: Vec::new(),
            stirs: Vec::new(),
            ends_game: true,
            is_wait: waited.is_some_and(|(_, wait)| *wait == edge.turn.worded.chosen),
            puts_down: false,
            script: None,
            steps_a_count: false,
        };
        let Some(state) = graph[edge.to].state() else { return deed };
        let (after, room) = (Image::new(game, &state.memory()), graph[edge.to].room);
        deed.ends_game = false;
        deed.destination = (room != before.room && after.player(game) == deed.player).then_some(room);
        let waited = waited.map_or(&before.image, |(image, _)| image);
        for spot in game.spots.differences(&before.image, &after) {
            let value = after.value(game, spot);
            let is_arrival =
                spot == game.room_spot() || deed.destination.is_some() && spot == Spot::Place(deed.player);
            match (drift.has(spot), value == waited.value(game, spot)) {
                _ if is_arrival => {}
                (true, false) => deed.stirs.push(spot),
                (false, is_due) if !is_due || deed.is_wait => deed.effect.push((spot, value)),
                _ => {}
            }
        }
        deed.script =
            after.script_beyond(game, &before.image).filter(|it| !waited.running_scripts(game).contains(it));
        deed.steps_a_count = deed
            .effect
            .iter()
            .any(|&(spot, value)| spot.can_count() && value.abs_diff(before.image.value(game, spot)) == 1);
        deed.puts_down = deed.effect.iter().any(|&(spot, holder)| {
            matches!(spot, Spot::Place(thing) if before.image.is_carried(game, thing)
                && holder != deed.player && !matches!(game.world.kind(holder), None | Some(ObjectKind::Person))
                && deed.effect.iter().all(|(other, _)| other.subject() == Some(thing)))
        });
        deed
    }

    /// Equal for deeds that do the same by the same move.
    pub fn signature(&self) -> u64 {
        let chosen = &self.turn.worded.chosen;
        let room = (!chosen.has_things() && !self.is_wait || self.destination.is_some()).then_some(self.room);
        hash((chosen, room, self.destination, (&self.effect, &self.stirs)))
    }

    pub fn changes_world(&self) -> bool {
        !self.effect.is_empty() || !self.stirs.is_empty()
    }

    pub fn changes_player(&self, game: &Game) -> bool {
        self.value_given(game.player_spot()).is_some()
    }

    pub fn does_anything(&self) -> bool {
        self.destination.is_some() || self.changes_world()
    }

    /// Whether there is no more need of it.
    pub fn is_done(&self, game: &Game, image: &Image) -> bool {
        self.destination.is_none()
            && !self.effect.is_empty()
            && self.effect.iter().all(|&(spot, value)| image.value(game, spot) == value)
    }

    /// A thing that is lost, or has never come into play, is nowhere, just as it would be after the deed.
    pub fn uses_up_what_is_missing(&self, game: &Game, image: &Image) -> bool {
        self.effect.iter().any(|&(spot, holder)| match spot {
            Spot::Place(thing) => {
                holder == 0 && image.value(game, spot) == 0 && self.turn.worded.chosen.names(thing)
            }
            _ => false,
        })
    }

    /// Whether its move, made in another state, has done much the same.
    pub fn has_worked(&self, game: &Game, before: &Image, after: &Image, room: Object) -> bool {
        if let Some(destination) = self.destination {
            return room == destination;
        }
        if self.effect.is_empty() && self.script.is_some_and(|it| !after.running_scripts(game).contains(&it))
        {
            return false;
        }
        let (mut due, mut done) = (0, 0);
        for &(spot, value) in self.effect.iter().filter(|&&(spot, value)| before.value(game, spot) != value) {
            let found = after.value(game, spot);
            // A count may have begun from elsewhere.
            let is_done = found == value || spot.can_count() && found != before.value(game, spot);
            if !is_done && matches!(spot, Spot::Place(thing) if self.turn.worded.chosen.names(thing)) {
                return false;
            }
            due += 1;
            done += usize::from(is_done);
        }
        let is_stirred = |&spot: &Spot| before.value(game, spot) != after.value(game, spot);
        match self.effect.is_empty() {
            true => !self.ends_game && (self.stirs.is_empty() || self.stirs.iter().any(is_stirred)),
            false => 2 * done >= due,
        }
    }

    /// The same, which has worked only if it has changed this spot.
    pub fn for_sake_of(&self, spot: Spot) -> Deed {
        let mut deed = self.clone();
        deed.effect.retain(|&(changed, _)| changed == spot);
        deed.stirs.retain(|&stirred| stirred == spot);
        deed
    }

    /// For the scripts, that is the one that it starts.
    pub fn value_given(&self, spot: Spot) -> Option<u16> {
        if spot == Spot::Scripts {
            return self.script;
        }
        self.effect.iter().find(|(changed, _)| *changed == spot).map(|&(_, value)| value)
    }
}

impl Drift {
    pub fn has(&self, spot: Spot) -> bool {
        spot == Spot::Scripts || self.spots.contains(&spot)
    }

    /// What a wait has changed that may drift. A thing that it moves has been stolen.
    pub fn candidates(game: &Game, before: &Image, after: &Image) -> Vec<(Spot, u16)> {
        let mut spots = game.spots.differences(before, after);
        spots.retain(|&spot| match spot {
            Spot::Place(object) if game.world.kind(object) != Some(ObjectKind::Person) => false,
            _ => !game.is_whereabouts(spot, before),
        });
        spots.into_iter().map(|spot| (spot, after.value(game, spot))).collect()
    }

    /// A spot that waiting gives only one value is an event, and does not drift.
    pub fn learn(&mut self, candidates: Vec<(Spot, u16)>) {
        for (spot, value) in candidates {
            if *self.first_values.entry(spot).or_insert(value) != value {
                self.spots.insert(spot);
            }
        }
    }

    /// The spots in which two states differ, but for these.
    pub fn lasting_differences(&self, game: &Game, one: &Image, other: &Image) -> Vec<Spot> {
        let mut spots = game.spots.differences(one, other);
        spots.retain(|&spot| !self.has(spot));
        spots
    }
}

impl Deeds {
    pub fn add(&mut self, deed: &Arc<Deed>) {
        if deed.ends_game || !self.known.insert(deed.signature()) {
            return;
        }
        if deed.destination.is_some() {
            let passages = self.passages.entry(deed.room).or_default();
            let alike = passages.iter().filter(|it| it.destination == deed.destination).count();
            let is_plainer = passages
                .iter()
                .all(|it| it.destination != deed.destination || it.effect.len() > deed.effect.len());
            let is_other_move = passages.iter().all(|it| {
                it.turn.worded.chosen != deed.turn.worded.chosen || it.destination != deed.destination
            });
            if is_plainer || is_other_move && alike < MOST_ALIKE {
                passages.push(deed.clone());
            }
        }
        for spot in deed.effect.iter().map(|&(spot, _)| spot).chain(deed.stirs.iter().copied()) {
            let known = self.by_spot.entry(spot).or_default();
            if (spot != Spot::Scripts || deed.script.is_some())
                && known.iter().filter(|it| it.value_given(spot) == deed.value_given(spot)).count()
                    < MOST_ALIKE
            {
                known.push(deed.clone());
            }
        }
    }

    pub fn changing(&self, spot: Spot) -> &[Arc<Deed>] {
        self.by_spot.get(&spot).map_or(&[], Vec::as_slice)
    }

    pub fn has_passage(&self, from: Object, to: Object) -> bool {
        self.passages.get(&from).is_some_and(|all| all.iter().any(|it| it.destination == Some(to)))
    }

    /// The safest short way between two rooms, by the passages that are `is_open`.
    pub fn way(&self, from: Object, to: Object, is_open: impl Fn(&Deed) -> bool) -> Option<Vec<&Arc<Deed>>> {
        let mut best: FxHashMap<Object, (usize, Option<&Arc<Deed>>)> =
            FxHashMap::from_iter([(from, (0, None))]);
        let mut waiting = BinaryHeap::from([Reverse((0, from))]);
        while let Some(Reverse((cost, room))) = waiting.pop() {
            if room == to {
                let came_by = |deed: &&Arc<Deed>| best[&deed.room].1;
                let mut way: Vec<_> = std::iter::successors(best[&to].1, came_by).collect();
                way.reverse();
                return Some(way);
            }
            for deed in self.passages.get(&room).into_iter().flatten().filter(|it| is_open(it)) {
                let Some(next) = deed.destination else { continue };
                let side_effects = if deed.effect.is_empty() { 0 } else { SIDE_EFFECT_COST };
                let cost =
                    cost + 1 + side_effects + if self.has_passage(next, room) { 0 } else { ONE_WAY_COST };
                if best.get(&next).is_none_or(|&(known, _)| cost < known) {
                    best.insert(next, (cost, Some(deed)));
                    waiting.push(Reverse((cost, next)));
                }
            }
        }
        None
    }
}
