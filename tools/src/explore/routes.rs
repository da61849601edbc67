//! Ways through the graph: finding them, shortening them, and turning them into a script.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::graph::{Edge, Graph, NodeId};
use super::limits::Halt;
use super::moves::{Seed, Turn};
use super::walker::{Outcome, Unobserved, Walker};
use crate::play::Step;
use crate::threads;

/// A way to play from the opening.
pub struct Route {
    pub seed: Seed,
    pub turns: Vec<Turn>,
}

/// A move, and the state in which it is made.
#[derive(Clone)]
pub struct Transition {
    pub from: NodeId,
    pub edge: Edge,
}

/// From each state, this many of the next returns to its room are tried as places to cut to.
const CUTS: usize = 6;

/// The shortest known way from any of `from` to a state that passes `is_goal`. Empty if there is none.
pub fn shortest(graph: &Graph, from: &[NodeId], is_goal: impl Fn(NodeId) -> bool) -> Vec<Transition> {
    let mut came_by: FxHashMap<NodeId, Option<(NodeId, &Edge)>> = from.iter().map(|&id| (id, None)).collect();
    let mut waiting = VecDeque::from_iter(from.iter().copied());
    let mut way = Vec::new();
    while let Some(mut id) = waiting.pop_front() {
        if is_goal(id) {
            while let Some((from, edge)) = came_by[&id] {
                way.push(Transition { from, edge: edge.clone() });
                id = from;
            }
            way.reverse();
            break;
        }
        for edge in &graph[id].edges {
            if let Entry::Vacant(entry) = came_by.entry(edge.to) {
                entry.insert(Some((id, edge)));
                waiting.push_back(edge.to);
            }
        }
    }
    way
}

/// Finds shorter ways to the endings, wins first, and adds them to the graph.
pub fn shorten_all(graph: &mut Graph) -> Result<(), Halt> {
    let mut endings = Vec::from_iter(graph.endings.values().copied());
    endings.sort_by_key(|&id| !graph[id].is_winnable);
    for ending in endings {
        let mut length = usize::MAX;
        loop {
            let way = shortest(graph, &graph.start_ids(), |id| id == ending);
            if way.len() == length {
                break;
            }
            length = way.len();
            leave_moves_out(graph, way)?;
        }
    }
    Ok(())
}

fn leave_moves_out(graph: &mut Graph, mut way: Vec<Transition>) -> Result<(), Halt> {
    // Backwards, so that a move goes before those that it needed.
    for first in (0..way.len()).rev() {
        graph.check(0)?;
        let Some(mut at) = way.get(first).map(|transition| transition.from) else { continue };
        let returns = (first + 1..way.len()).filter(|&later| graph[way[later].from].room == graph[at].room);
        let cuts: Vec<_> = returns.take(CUTS).collect();
        let Some(&cut) = threads::find_last(&cuts, |&cut| arrives(graph, at, &way[cut..])) else { continue };
        let rest = way.split_off(cut);
        way.truncate(first);
        for Transition { edge, .. } in rest {
            if let Some(next) = graph.step(at, &edge).filter(|&next| next != at) {
                way.push(Transition { from: at, edge: Edge { to: next, ..edge } });
                at = next;
            }
        }
    }
    Ok(())
}

/// Whether the moves of `way`, played from another state, still reach the ending that they did.
fn arrives(graph: &Graph, from: NodeId, way: &[Transition]) -> bool {
    let (Some(state), Some(last)) = (graph[from].state(), way.last()) else { return false };
    let mut walker = graph.trials.walkers.own();
    walker.load(state);
    for Transition { edge, .. } in way {
        match walker.replay(&edge.turn, &mut graph.trials.observer()).map(|played| played.outcome) {
            Some(Outcome::Playing) if graph.game.world.room.get(walker.memory()) == graph[edge.to].room => {}
            Some(Outcome::Ended(ending)) => return graph[last.edge.to].ending() == Some(ending),
            _ => return false,
        }
    }
    false
}

impl Transition {
    pub fn between(graph: &Graph, from: NodeId, to: NodeId) -> Option<Transition> {
        let edge = graph[from].edges.iter().find(|edge| edge.to == to)?;
        Some(Transition { from, edge: edge.clone() })
    }
}

impl Route {
    /// The shortest known way to a state.
    pub fn to(graph: &Graph, goal: NodeId) -> Route {
        let way = shortest(graph, &graph.start_ids(), |id| id == goal);
        let first = way.first().map_or(goal, |transition| transition.from);
        let seed = graph.starts.iter().find(|start| start.id == first).map_or(1, |start| start.seed);
        Route { seed, turns: way.into_iter().map(|transition| transition.edge.turn).collect() }
    }

    pub fn then(mut self, turn: &Turn) -> Route {
        self.turns.push(turn.clone());
        self
    }

    /// Plays it from the opening, since the keys for a move depend on the way that was taken. Gives
    /// the steps, and the state that they reach if the graph has it.
    pub fn perform(&self, graph: &Graph) -> (Vec<Step>, Option<NodeId>) {
        let mut walker = Walker::new(graph.game, &[]);
        let mut outcome = walker.open(self.seed, &mut Unobserved);
        let mut steps = Vec::new();
        for turn in &self.turns {
            if !matches!(outcome, Outcome::Playing) {
                return (steps, None);
            }
            let Some(played) = walker.replay(turn, &mut Unobserved) else { return (steps, None) };
            steps.extend(turn.seed.map(|seed| Step::Seed(seed.into())));
            steps.push(played.step);
            outcome = played.outcome;
        }
        (steps, graph.find(walker.identity_after(&outcome)))
    }
}
