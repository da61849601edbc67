//! Looks round a winning route for moves that do something, and makes an errand of each.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::errands::{Errand, Lapse, Stand};
use crate::explore::features::hash;
use crate::explore::graph::{Graph, NodeId};
use crate::explore::limits::Halt;
use crate::explore::repair::{Deed, Playbook, Position};
use crate::explore::spots::Spot;
use crate::explore::trial::Care;
use crate::model::{Object, Priority};

#[derive(Default)]
pub struct Survey {
    pub errands: Agenda<Errand>,
    pub visits: Agenda<Visit>,
    /// The state from which each was first reached, unless it is on a route.
    pub parents: FxHashMap<NodeId, NodeId>,
    visited: FxHashSet<NodeId>,
    /// Each room that has been reached, with the number of the tour, or 0.
    rooms: FxHashSet<(usize, Object)>,
    tours: usize,
    /// Each room, with each thing that has been carried there when its idle moves were tried.
    handled: FxHashSet<(Object, Object)>,
    /// Every value that a spot has been given, and a hash of each with the move that gave it, and the earliest leg.
    facts: FxHashSet<(Spot, u16)>,
    doings: FxHashMap<u64, usize>,
    /// How many errands have had each signature, and how many have put down each thing.
    counts: FxHashMap<u64, usize>,
}

/// Work that is taken by its urgency, and then in an order that spreads each sort evenly along the route.
pub struct Agenda<T> {
    items: BTreeMap<(Urgency, usize, usize), T>,
    added: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    /// Nothing like it has been tried, and it is one move from the first route, or in a room that is new.
    First,
    /// It is a walk away, and nothing like it has been tried so early.
    Tour,
    /// It follows another deviation.
    Second,
    /// A thing is put down in another place, or a wait begins at another time.
    Variant,
    /// It has been tried at another point of the route.
    Repeat,
}

/// A state in which every move is to be tried.
#[derive(Clone)]
pub struct Visit {
    stand: Stand,
    /// The number of the tour that it is part of, and how many more rooms away that goes.
    tour: usize,
    range: usize,
    /// How many moves have changed something since the route was left.
    deviations: usize,
    /// The subject of the last move, if that stepped a count. Whatever else is done to it may step that further.
    counted: Option<Object>,
    /// The player has become another character since the route was left.
    has_switched: bool,
}

const MOST_DEVIATIONS: usize = 6;

/// How many states are visited side by side.
const STRIDE: usize = 32;

impl<T> Default for Agenda<T> {
    fn default() -> Agenda<T> {
        Agenda { items: BTreeMap::new(), added: 0 }
    }
}

impl<T> Agenda<T> {
    /// `count` is how many of its sort came before it, if it is to be spread among them.
    pub fn add(&mut self, urgency: Urgency, count: usize, item: T) {
        self.added += 1;
        self.items.insert((urgency, count.reverse_bits(), self.added), item);
    }

    pub fn urgency(&self) -> Option<Urgency> {
        self.items.first_key_value().map(|(rank, _)| rank.0)
    }

    /// The first few, if they are so urgent.
    pub fn take(&mut self, urgency: Urgency, most: usize) -> Vec<T> {
        let mut taken = Vec::new();
        while taken.len() < most && self.urgency() == Some(urgency) {
            taken.extend(self.items.pop_first().map(|(_, item)| item));
        }
        taken
    }
}

impl Survey {
    /// It also goes from there to every room within `range`.
    pub fn plan_visit(&mut self, graph: &Graph, urgency: Urgency, stand: Stand, range: usize) {
        self.tours += 1;
        self.rooms.extend([0, self.tours].map(|tour| (tour, graph[stand.id].room)));
        self.visits.add(
            urgency,
            0,
            Visit { stand, tour: self.tours, range, deviations: 0, counted: None, has_switched: false },
        );
    }

    /// What a route does leads to nothing new, wherever else it is done. True if no other route does it.
    pub fn note_route(&mut self, deed: &Deed) -> bool {
        self.facts.extend(&deed.effect);
        self.counts.insert(deed.signature(), 0).is_none()
    }

    /// Makes the next few visits, and plans others to wherever anything new was done.
    pub fn visit(
        &mut self,
        graph: &mut Graph,
        playbook: &mut Playbook,
        urgency: Urgency,
    ) -> Result<(), Halt> {
        let visits = self.visits.take(urgency, STRIDE);
        let ids: Vec<_> = visits.iter().map(|visit| visit.stand.id).collect();
        let idlers: Vec<_> = visits
            .iter()
            .filter(|visit| self.wants_idle_moves(graph, visit))
            .map(|visit| visit.stand.id)
            .collect();
        let tried = graph.expand(&ids, Priority::Useful, Care::Hasty);
        if let Err(halt) = tried.and_then(|()| graph.expand(&idlers, Priority::Idle, Care::Hasty)) {
            visits.into_iter().for_each(|visit| self.visits.add(urgency, 0, visit));
            return Err(halt);
        }
        for (visit, found) in visits.iter().zip(playbook.learn_from(graph, &ids)) {
            let is_first_visit = self.visited.insert(visit.stand.id);
            for deed in found.iter().filter(|deed| !deed.ends_game && deed.does_anything()) {
                let is_new = is_first_visit && self.plan_errand(visit, deed, urgency);
                let is_new_room = deed.destination.is_some_and(|room| self.rooms.insert((0, room)));
                let is_on_tour = visit.range > 0
                    && deed.destination.is_some_and(|room| self.rooms.insert((visit.tour, room)));
                let next = Visit { stand: Stand { id: deed.to, ..visit.stand }, range: 0, ..visit.clone() };
                if is_new_room || is_on_tour {
                    let range = visit.range.saturating_sub(1);
                    self.visits.add(urgency, 0, Visit { range, deviations: 0, counted: None, ..next });
                } else if is_first_visit
                    && !visit.has_switched
                    && visit.deviations <= 1
                    && deed.changes_player(graph.game)
                {
                    // What one character has done, another may make worse.
                    self.visits.add(urgency.max(Urgency::Second), 0, Visit { has_switched: true, ..next });
                } else if is_new && !deed.puts_down && visit.deviations < MOST_DEVIATIONS {
                    let counted = deed.turn.worded.chosen.plain_subject().filter(|_| deed.steps_a_count);
                    let urgency = urgency.max(if counted.is_some() || visit.counted.is_some() {
                        Urgency::Tour
                    } else if visit.deviations == 0 {
                        Urgency::Second
                    } else {
                        Urgency::Variant
                    });
                    self.visits.add(urgency, 0, Visit { deviations: visit.deviations + 1, counted, ..next });
                } else {
                    continue;
                }
                self.parents.entry(deed.to).or_insert(deed.from);
            }
        }
        Ok(())
    }

    /// They are many, and far from the route they seldom do anything new.
    fn wants_idle_moves(&mut self, graph: &Graph, visit: &Visit) -> bool {
        let Some(at) = Position::of(graph, visit.stand.id, 0).filter(|_| visit.deviations == 0) else {
            return visit.counted.is_some();
        };
        let mut is_new = visit.range <= 1;
        for thing in graph.game.world.objects().filter(|&it| at.image.is_carried(graph.game, it)).chain([0]) {
            is_new |= self.handled.insert((at.room, thing));
        }
        is_new
    }

    /// True if it gives some spot a value that no move has given it before.
    fn plan_errand(&mut self, visit: &Visit, deed: &Deed, urgency: Urgency) -> bool {
        let chosen = &deed.turn.worded.chosen;
        let goes_on_counting =
            visit.counted.is_some() && visit.counted == chosen.plain_subject() && !deed.puts_down;
        let place = (!chosen.has_things() && !deed.is_wait).then_some(deed.room);
        let mut is_earliest = |doing: u64| {
            let is_ordinary = deed.puts_down || visit.stand.guide > 0 || visit.deviations > 0;
            let earliest = self.doings.get(&doing).is_none_or(|&leg| visit.stand.leg < leg && !is_ordinary);
            if earliest {
                self.doings.insert(doing, visit.stand.leg);
            }
            earliest
        };
        let (mut is_new, mut is_new_doing) = (goes_on_counting, goes_on_counting);
        for &fact in &deed.effect {
            is_new |= self.facts.insert(fact);
            is_new_doing |= is_earliest(hash((chosen, place, fact)));
        }
        is_new_doing |= is_earliest(hash((chosen, place, (deed.destination, &deed.stirs))));
        let mut count_of = |key| {
            let count = self.counts.entry(key).or_default();
            std::mem::replace(count, *count + 1)
        };
        let (urgency, count) = match count_of(deed.signature()) {
            count if !is_new_doing && visit.deviations == 0 => (Urgency::Repeat, count),
            _ if !is_new_doing => return false,
            _ if deed.puts_down
                && let places @ 1.. = count_of(hash(chosen)) =>
            {
                (urgency.max(Urgency::Variant), places)
            }
            _ => (urgency.min(Urgency::Second), 0),
        };
        let lapse = Lapse::Move { turn: deed.turn.clone(), to: deed.to, is_timeless: deed.stirs.is_empty() };
        self.errands.add(urgency, count, Errand { stand: visit.stand, lapse });
        is_new
    }
}
