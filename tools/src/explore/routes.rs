//! Ways through the graph: finding them, and turning them into a script.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::graph::{Edge, Graph, NodeId, Transition};
use super::moves::{Seed, Turn};
use super::walker::{Outcome, Unobserved, Walker};
use crate::play::Step;

/// A way to play from the opening.
pub struct Route {
    pub seed: Seed,
    pub turns: Vec<Turn>,
}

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

impl Transition {
    pub fn between(graph: &Graph, from: NodeId, to: NodeId) -> Option<Transition> {
        let edge = graph[from].edges.iter().find(|edge| edge.to == to)?;
        Some(Transition { from, edge: edge.clone() })
    }
}

impl Route {
    /// The shortest known way to a state.
    pub fn to(graph: &Graph, goal: NodeId) -> Route {
        Route::along(graph, &shortest(graph, &graph.start_ids(), |id| id == goal), goal)
    }

    pub fn along(graph: &Graph, way: &[Transition], goal: NodeId) -> Route {
        let first = way.first().map_or(goal, |transition| transition.from);
        let seed = graph.starts.iter().find(|start| start.id == first).map_or(1, |start| start.seed);
        Route { seed, turns: way.iter().map(|transition| transition.edge.turn.clone()).collect() }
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
