//! Ways through the graph: finding them, shortening them, and turning them into a script.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::graph::{Edge, Graph, NodeId};
use super::player::{Landing, Seed, Turn, Walker};
use super::watch::Halt;
use crate::play::Step;
use crate::threads;

/// A way to play from the opening.
#[derive(Clone, Default)]
pub struct Route {
    pub seed: Seed,
    pub turns: Vec<Turn>,
}

/// A state, and the move that is made in it.
pub type Leg = (NodeId, Edge);

/// From each state, this many of the next returns to its room are tried as places to cut to.
const CUTS: usize = 6;

/// The shortest known way from any of `from` to a state that passes `is_goal`.
pub fn shortest(graph: &Graph, from: &[NodeId], is_goal: impl Fn(NodeId) -> bool) -> Option<Vec<Leg>> {
    let mut came_by: FxHashMap<NodeId, Option<(NodeId, &Edge)>> = from.iter().map(|&id| (id, None)).collect();
    let mut waiting = VecDeque::from_iter(from.iter().copied());
    while let Some(id) = waiting.pop_front() {
        if is_goal(id) {
            let backwards = std::iter::successors(came_by[&id], |(previous, _)| came_by[previous]);
            let mut legs: Vec<_> = backwards.map(|(from, edge)| (from, edge.clone())).collect();
            legs.reverse();
            return Some(legs);
        }
        for edge in &graph[id].edges {
            came_by.entry(edge.to).or_insert_with(|| {
                waiting.push_back(edge.to);
                Some((id, edge))
            });
        }
    }
    None
}

/// Finds shorter ways to an ending by leaving moves out, and adds them to the graph.
pub fn shorten(graph: &mut Graph, ending: NodeId) -> Result<(), Halt> {
    let way = |graph: &Graph| shortest(graph, &graph.start_ids(), |id| id == ending).unwrap_or_default();
    let mut legs = way(graph);
    loop {
        let length = legs.len();
        // Backwards, so that a move goes before those that it needed.
        for from in (0..length).rev() {
            graph.check(0)?;
            let Some(room) = legs.get(from).map(|leg| graph[leg.0].room) else { continue };
            let cuts: Vec<_> =
                (from + 1..legs.len()).filter(|&to| graph[legs[to].0].room == room).take(CUTS).collect();
            if let Some(&to) = threads::find_last(&cuts, |&to| arrives(graph, legs[from].0, &legs[to..])) {
                let (rest, mut at) = (legs.split_off(to), legs[from].0);
                legs.truncate(from);
                for (_, edge) in rest {
                    let next = graph.step(at, &edge.turn).unwrap_or(at);
                    legs.extend((next != at).then_some((at, Edge { to: next, ..edge })));
                    at = next;
                }
            }
        }
        legs = way(graph);
        if legs.len() == length {
            return Ok(());
        }
    }
}

/// Whether the moves of `legs`, played from another state, still reach the ending that they did.
fn arrives(graph: &Graph, from: NodeId, legs: &[Leg]) -> bool {
    let (Some(state), Some(last)) = (graph[from].state(), legs.last()) else { return false };
    let mut player = graph.trials.players.own();
    player.load(state);
    for (_, edge) in legs {
        match player.take(&edge.turn, &mut |machine| graph.trials.observe(machine)) {
            Some((_, Landing::Playing))
                if graph.game.world.here.get(player.memory()) == graph[edge.to].room => {}
            Some((_, Landing::Ended(ending))) => return graph[last.1.to].ending() == Some(ending),
            _ => return false,
        }
    }
    false
}

impl Route {
    /// The shortest known way to a state.
    pub fn to(graph: &Graph, goal: NodeId) -> Route {
        let legs = shortest(graph, &graph.start_ids(), |id| id == goal).unwrap_or_default();
        let first = legs.first().map_or(goal, |leg| leg.0);
        let seed = graph.starts.iter().find(|start| start.0 == first).map_or(1, |start| start.1);
        Route { seed, turns: legs.into_iter().map(|(_, edge)| edge.turn).collect() }
    }

    pub fn then(mut self, turn: &Turn) -> Route {
        self.turns.push(turn.clone());
        self
    }

    /// Plays it from the opening, since the keys for a move depend on the way that was taken. Gives
    /// the steps, and the state that they reach if the graph has it.
    pub fn perform(&self, graph: &Graph) -> (Vec<Step>, Option<NodeId>) {
        let mut player = Walker::new(graph.game, &[]);
        let (mut steps, mut landing) = (Vec::new(), player.open(self.seed, &mut |_| true));
        for turn in &self.turns {
            let is_playing = matches!(landing, Landing::Playing);
            let Some((chosen, next)) = is_playing.then(|| player.take(turn, &mut |_| true)).flatten() else {
                return (steps, None);
            };
            steps.extend(turn.seed.map(|seed| Step::Seed(seed.into())).into_iter().chain([chosen.step]));
            landing = next;
        }
        (steps, graph.find(player.identity_after(&landing)))
    }
}
