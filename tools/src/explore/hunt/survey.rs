//! Looks round a winning route for moves that do something, and makes an errand of each.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::errands::{Errand, Lapse, Stand};
use crate::explore::features::hash;
use crate::explore::graph::{Graph, NodeId};
use crate::explore::limits::Halt;
use crate::explore::moves::Move;
use crate::explore::repair::{Deed, Playbook};
use crate::explore::spots::Spot;
use crate::model::{Object, Priority};

#[derive(Default)]
pub struct Survey {
    /// The least is done first.
    pub errands: BTreeMap<Rank, Errand>,
    /// The state from which each was first reached, unless it is on a route.
    pub parents: FxHashMap<NodeId, NodeId>,
    visited: FxHashSet<NodeId>,
    rooms: FxHashSet<Object>,
    /// How many errands have had each signature, and how many have put down each thing.
    counts: FxHashMap<u64, usize>,
    errands_made: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    pub urgency: Urgency,
    /// Spreads the errands of one sort evenly along the route, however many are done.
    spread: usize,
    number: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    /// Nothing like it has been tried.
    First,
    /// A thing is put down in another place, or a wait begins at another time.
    Variant,
    /// It has been tried at another point of the route.
    Repeat,
}

#[derive(Clone)]
struct Visit {
    stand: Stand,
    /// How many moves have changed something since the route was left.
    deviations: usize,
    /// The last move, if it changed a count. Whatever else is done to its things may change that further.
    counted: Option<Move>,
}

const MOST_DEVIATIONS: usize = 6;

/// How many states are visited side by side.
const STRIDE: usize = 32;

impl Survey {
    /// Tries every move of these states, and goes on to wherever anything new was done. With `roams`, it also
    /// goes from them to every room that is in reach.
    pub fn visit(
        &mut self,
        graph: &mut Graph,
        playbook: &mut Playbook,
        stands: &[Stand],
        roams: bool,
    ) -> Result<(), Halt> {
        let mut visits: Vec<_> =
            stands.iter().map(|&stand| Visit { stand, deviations: 0, counted: None }).collect();
        let mut roamed: FxHashSet<_> = stands.iter().map(|stand| graph[stand.id].room).collect();
        self.rooms.extend(&roamed);
        while !visits.is_empty() {
            let mut next = Vec::new();
            for visits in visits.chunks(STRIDE) {
                let ids: Vec<_> = visits.iter().map(|visit| visit.stand.id).collect();
                graph.expand(&ids, Priority::Useful)?;
                graph.expand(&ids, Priority::Idle)?;
                for (visit, found) in visits.iter().zip(playbook.learn_from(graph, &ids)) {
                    let is_first_visit = self.visited.insert(visit.stand.id);
                    for deed in found.iter().filter(|deed| !deed.ends_game && deed.does_anything()) {
                        let is_new = is_first_visit && self.add_move(visit, deed);
                        let is_onward = deed.destination.is_some_and(|room| {
                            self.rooms.insert(room) | (roams && visit.deviations == 0 && roamed.insert(room))
                        });
                        if is_onward || is_new && !deed.puts_down && visit.deviations < MOST_DEVIATIONS {
                            self.parents.entry(deed.to).or_insert(deed.from);
                            next.push(visit.after(deed, is_onward));
                        }
                    }
                }
            }
            visits = next;
        }
        Ok(())
    }

    pub fn has_begun(&self) -> bool {
        !self.visited.is_empty()
    }

    /// What a route does leads to nothing new, wherever else it is done. True if no other route does it.
    pub fn note_route(&mut self, deed: &Deed) -> bool {
        self.counts.insert(deed.signature(), 0).is_none()
    }

    pub fn add(&mut self, urgency: Urgency, count: usize, errand: Errand) {
        self.errands_made += 1;
        let spread = if urgency == Urgency::First { 0 } else { count.reverse_bits() };
        self.errands.insert(Rank { urgency, spread, number: self.errands_made }, errand);
    }

    /// True if nothing like it has been done before.
    fn add_move(&mut self, visit: &Visit, deed: &Deed) -> bool {
        let chosen = &deed.turn.worded.chosen;
        let goes_on_counting =
            visit.counted.as_ref().is_some_and(|last| last.is_like(chosen)) && !deed.puts_down;
        let is_new = !self.counts.contains_key(&deed.signature()) || goes_on_counting;
        let mut count_of = |key| {
            let count = self.counts.entry(key).or_default();
            std::mem::replace(count, *count + 1)
        };
        let (urgency, count) = match count_of(deed.signature()) {
            0 if deed.puts_down => match count_of(hash(chosen)) {
                0 => (Urgency::First, 0),
                places => (Urgency::Variant, places),
            },
            0 => (Urgency::First, 0),
            _ if goes_on_counting => (Urgency::First, 0),
            _ if visit.deviations > 0 => return false,
            count => (Urgency::Repeat, count),
        };
        let lapse = Lapse::Move { turn: deed.turn.clone(), to: deed.to, is_timeless: deed.stirs.is_empty() };
        self.add(urgency, count, Errand { stand: visit.stand, lapse });
        is_new
    }
}

impl Visit {
    fn after(&self, deed: &Deed, is_onward: bool) -> Visit {
        let is_count =
            |&(spot, value): &(Spot, u16)| matches!(spot, Spot::Global(_) | Spot::Byte(_)) && value != 0;
        Visit {
            stand: Stand { id: deed.to, ..self.stand },
            deviations: self.deviations + usize::from(!is_onward),
            counted: deed.effect.iter().any(is_count).then(|| deed.turn.worded.chosen.clone()),
        }
    }
}
