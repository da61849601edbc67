//! Hunts for dead ends in a game too large to exhaust, by straying from a winning route.
//!
//! It makes one wrong move, waits too long or leaves a move out, and then follows the rest of the
//! route. If that no longer wins, it looks for the state at which the game was lost.

use std::collections::{BTreeMap, BTreeSet};

use super::dead_ends::{Cause, DeadEndFinder, waiting};
use super::graph::{Graph, NodeId};
use super::limits::Halt;
use super::novelty::SearchEnd;
use super::routes::{self, Transition};
use super::walker::Outcome;
use crate::model::{Object, Priority};
use crate::threads;

/// A move that leaves the route.
struct Straying<'r> {
    wrong: Transition,
    /// The route, from the move that should have been made.
    rest: &'r [Transition],
    /// No earlier straying has its cause.
    is_first: bool,
}

/// How many points of the route it waits at, for as long as anything changes.
const WAITS: usize = 12;

/// How many states it looks through for a way back to the route's room.
const DETOUR: usize = 60;

pub fn probe(graph: &mut Graph, finder: &mut DeadEndFinder) -> Result<(), Halt> {
    let is_win = |id: NodeId| graph[id].ending().is_some_and(|ending| graph.is_win(ending));
    let route = routes::shortest(graph, &graph.start_ids(), is_win);
    let states: Vec<_> = route.iter().map(|transition| transition.from).collect();
    graph.expand(&states, Priority::Useful)?;
    graph.expand(&states, Priority::Idle)?;

    let strayings = strayings(graph, &route);
    let mut doubtful = Vec::new();
    for straying in strayings.iter().filter(|it| it.is_first) {
        if stray(graph, finder, straying)? {
            doubtful.push(&straying.wrong);
        }
    }
    for index in (0..route.len()).step_by(route.len() / WAITS + 1) {
        let series = waiting(graph, states[index]);
        let last = series.iter().copied().rfind(|&id| graph[id].state().is_some()).unwrap_or(states[index]);
        if !wins(graph, last, &route[index..]) {
            finder.bisect(graph, &series)?;
        }
    }
    for (index, left_out) in route.iter().enumerate().filter(|(_, it)| it.edge.has_things()) {
        let series = follow(graph, vec![left_out.from], &route[index + 1..]);
        finder.bisect(graph, &series)?;
    }
    for wrong in doubtful {
        let cause = Cause::of(graph, wrong);
        if finder.seek_win(graph, wrong.edge.to)? == SearchEnd::Exhausted
            && !finder.dead_ends.contains_key(&cause)
        {
            finder.judge(graph, cause, wrong.clone())?;
        }
    }
    for straying in strayings.iter().filter(|it| !it.is_first) {
        stray(graph, finder, straying)?;
    }
    Ok(())
}

/// One for each cause in each room.
fn strayings<'r>(graph: &Graph, route: &'r [Transition]) -> Vec<Straying<'r>> {
    let mut rooms_by_cause: BTreeMap<Cause, BTreeSet<Object>> = BTreeMap::new();
    let mut strayings = Vec::new();
    for (index, &Transition { from, .. }) in route.iter().enumerate() {
        for edge in graph[from].edges.iter().filter(|edge| graph[edge.to].is_open()) {
            let wrong = Transition { from, edge: edge.clone() };
            let rooms = rooms_by_cause.entry(Cause::of(graph, &wrong)).or_default();
            if rooms.insert(graph[from].room) {
                strayings.push(Straying { wrong, rest: &route[index..], is_first: rooms.len() == 1 });
            }
        }
    }
    strayings
}

/// True if it found no way to put the move right.
fn stray(graph: &mut Graph, finder: &mut DeadEndFinder, straying: &Straying) -> Result<bool, Halt> {
    let Straying { wrong, rest, is_first } = straying;
    let to = wrong.edge.to;
    if !graph[to].is_open() || finder.dead_ends.contains_key(&Cause::of(graph, wrong)) {
        return Ok(false);
    }
    let back = way_back(graph, to, graph[wrong.from].room)?;
    let rejoined = back.last().copied().unwrap_or(to);
    if wins(graph, rejoined, rest) {
        graph.mark_winnable(rejoined);
        return Ok(false);
    }
    // One move on the same things may undo the harm, as taking undoes dropping.
    graph.expand(&[rejoined], Priority::Useful)?;
    graph.expand(&[rejoined], Priority::Idle)?;
    let related = graph[rejoined]
        .edges
        .iter()
        .filter(|it| it.turn.worded.chosen.is_like(&wrong.edge.turn.worded.chosen));
    let remedies: Vec<_> = related.map(|edge| edge.to).collect();
    let remedy = threads::find_first(&remedies, |&id| wins(graph, id, rest));
    if let Some(&id) = remedy {
        graph.mark_winnable(id);
    }
    // Something that can be put right now may be past it once the route has moved on.
    if *is_first || graph[to].is_open() {
        let series = follow(graph, [&[wrong.from], &back[..]].concat(), rest);
        finder.bisect(graph, &series)?;
    }
    Ok(remedy.is_none())
}

/// The states from one to the nearest in `room` where the player has control, or else the first alone.
fn way_back(graph: &mut Graph, from: NodeId, room: Object) -> Result<Vec<NodeId>, Halt> {
    let mut way = vec![from];
    let mut found = vec![from];
    for next in 0..DETOUR {
        let is_back = |id: NodeId| graph[id].room == room && graph[id].has_control;
        if found.iter().any(|&id| is_back(id)) {
            way.extend(routes::shortest(graph, &[from], is_back).iter().map(|transition| transition.edge.to));
            break;
        }
        let Some(&id) = found.get(next) else { break };
        graph.expand(&[id], Priority::Useful)?;
        for edge in &graph[id].edges {
            if !found.contains(&edge.to) {
                found.push(edge.to);
            }
        }
    }
    Ok(way)
}

/// Whether the moves of `route` win from a state. One that belongs in another room is passed over.
fn wins(graph: &Graph, from: NodeId, route: &[Transition]) -> bool {
    let Some(state) = graph[from].state().filter(|_| graph[from].is_open()) else {
        return graph[from].is_winnable;
    };
    let mut walker = graph.trials.walkers.own();
    walker.load(state);
    for Transition { from, edge } in route {
        if graph.game.world.room.get(walker.memory()) != graph[*from].room {
            continue;
        }
        let Some(played) = walker.replay(&edge.turn, &mut graph.trials.observer()) else { continue };
        match played.outcome {
            Outcome::Playing if graph.find(walker.identity()).is_some_and(|id| graph[id].is_winnable) => {
                return true;
            }
            Outcome::Playing => {}
            Outcome::Ended(ending) => return graph.is_win(ending),
            _ => return false,
        }
    }
    false
}

/// Lengthens a series of states with the moves that `wins` would play.
fn follow(graph: &mut Graph, mut series: Vec<NodeId>, route: &[Transition]) -> Vec<NodeId> {
    for Transition { from, edge } in route {
        if let Some(&last) = series.last()
            && graph[last].room == graph[*from].room
        {
            series.extend(graph.step(last, edge).filter(|&next| next != last));
        }
    }
    series
}
