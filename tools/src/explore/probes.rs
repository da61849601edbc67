//! Hunts for dead ends in a game too large to exhaust, by straying from a winning route.
//!
//! It makes one wrong move, waits too long or leaves a move out, and then follows the rest of the
//! route. If that no longer wins, the judge is shown where it got stuck.

use std::collections::{BTreeMap, BTreeSet};

use super::front_end::Purpose;
use super::graph::{Graph, NodeId};
use super::guide::Outcome;
use super::judge::{Judge, Turning, waiting};
use super::player::Landing;
use super::routes::{self, Leg};
use super::watch::Halt;
use crate::threads;

/// A move that leaves the route, with its place there.
type Straying = (usize, Turning);

/// How many points of the route it waits at, for as long as anything changes.
const WAITS: usize = 12;

/// How many states it looks through for a way back to the route's room.
const DETOUR: usize = 60;

pub fn probe(graph: &mut Graph, judge: &mut Judge) -> Result<(), Halt> {
    let is_win = |id: NodeId| graph[id].ending().is_some_and(|ending| graph.is_win(ending));
    let plan = routes::shortest(graph, &graph.start_ids(), is_win).unwrap_or_default();
    let states: Vec<_> = plan.iter().map(|leg| leg.0).collect();
    graph.expand(&states, Purpose::Useful)?;
    graph.expand(&states, Purpose::Idle)?;

    let (first, later) = strayings(graph, &plan);
    let doubtful = stray(graph, judge, &plan, &first, true)?;
    for index in (0..plan.len()).step_by(plan.len() / WAITS + 1) {
        let series = waiting(graph, plan[index].0);
        let last = series.iter().copied().rfind(|&id| graph[id].state().is_some()).unwrap_or(plan[index].0);
        if !wins(graph, last, &plan[index..]) {
            judge.convict(graph, &series)?;
        }
    }
    for (index, (from, _)) in plan.iter().enumerate().filter(|(_, leg)| leg.1.has_objects) {
        let series = follow(graph, vec![*from], &plan[index + 1..]);
        judge.convict(graph, &series)?;
    }
    for turning in doubtful {
        let cause = turning.cause(graph);
        if judge.rescue(graph, turning.edge.to)? == Outcome::Exhausted
            && !judge.dead_ends.contains_key(&cause)
        {
            judge.try_case(graph, cause, turning)?;
        }
    }
    stray(graph, judge, &plan, &later, false).map(drop)
}

/// First one for each cause, and then one for each other room.
fn strayings(graph: &Graph, plan: &[Leg]) -> (Vec<Straying>, Vec<Straying>) {
    let (mut rooms_by_cause, mut first, mut later) =
        (BTreeMap::<_, BTreeSet<_>>::new(), Vec::new(), Vec::new());
    for (index, &(from, _)) in plan.iter().enumerate() {
        for edge in graph[from].edges.iter().filter(|edge| graph[edge.to].is_open()) {
            let turning = Turning { from, edge: edge.clone() };
            let rooms = rooms_by_cause.entry(turning.cause(graph)).or_default();
            if rooms.insert(graph[from].room) {
                if rooms.len() == 1 { &mut first } else { &mut later }.push((index, turning));
            }
        }
    }
    (first, later)
}

/// Gives the moves that are neither put right nor convicted.
fn stray(
    graph: &mut Graph,
    judge: &mut Judge,
    plan: &[Leg],
    strayings: &[Straying],
    is_first: bool,
) -> Result<Vec<Turning>, Halt> {
    let mut doubtful = Vec::new();
    for (index, turning) in strayings {
        let (to, rest) = (turning.edge.to, &plan[*index..]);
        if !graph[to].is_open() || judge.dead_ends.contains_key(&turning.cause(graph)) {
            continue;
        }
        let back = way_back(graph, to, graph[turning.from].room)?;
        let rejoined = back.last().copied().unwrap_or(to);
        if wins(graph, rejoined, rest) {
            graph.mark_winnable(rejoined);
            continue;
        }
        // One move may undo the harm, as taking undoes dropping.
        graph.expand(&[rejoined], Purpose::Useful)?;
        graph.expand(&[rejoined], Purpose::Idle)?;
        let words: Vec<_> = turning.edge.turn.label.split(' ').skip(1).collect();
        let related = graph[rejoined]
            .edges
            .iter()
            .filter(|edge| edge.turn.label.split(' ').any(|word| words.contains(&word)));
        let remedies: Vec<_> = related.map(|edge| edge.to).collect();
        match threads::find_first(&remedies, |&id| wins(graph, id, rest)) {
            Some(&id) => graph.mark_winnable(id),
            None => doubtful.push(turning.clone()),
        }
        // Something that can be put right now may be past it once the route has moved on.
        if is_first || graph[to].is_open() {
            let series = follow(graph, [&[turning.from], &back[..]].concat(), rest);
            judge.convict(graph, &series)?;
        }
    }
    Ok(doubtful)
}

/// The states from one to the nearest in `room` where the player has control, or else the first alone.
fn way_back(graph: &mut Graph, from: NodeId, room: u16) -> Result<Vec<NodeId>, Halt> {
    let mut states = vec![from];
    for next in 0..DETOUR {
        let is_back = |id: NodeId| graph[id].room == room && graph[id].has_control;
        if states.iter().any(|&id| is_back(id)) {
            let legs = routes::shortest(graph, &[from], is_back).unwrap_or_default();
            return Ok(std::iter::once(from).chain(legs.iter().map(|leg| leg.1.to)).collect());
        }
        let Some(&id) = states.get(next) else { break };
        graph.expand(&[id], Purpose::Useful)?;
        states.extend(
            graph[id].edges.iter().map(|edge| edge.to).filter(|to| !states.contains(to)).collect::<Vec<_>>(),
        );
    }
    Ok(vec![from])
}

/// Whether the moves of `legs` win from a state. One that belongs in another room is passed over.
fn wins(graph: &Graph, from: NodeId, legs: &[Leg]) -> bool {
    let Some(state) = graph[from].state().filter(|_| graph[from].is_open()) else {
        return graph[from].is_winnable;
    };
    let mut player = graph.trials.players.own();
    player.load(state);
    for (id, edge) in legs {
        if graph.game.world.here.get(player.memory()) == graph[*id].room {
            match player.take(&edge.turn, &mut |machine| graph.trials.observe(machine)) {
                Some((_, Landing::Playing))
                    if graph.find(player.identity()).is_some_and(|id| graph[id].is_winnable) =>
                {
                    return true;
                }
                Some((_, Landing::Playing)) | None => {}
                Some((_, landing)) => {
                    return matches!(landing, Landing::Ended(ending) if graph.is_win(ending));
                }
            }
        }
    }
    false
}

/// Lengthens a series of states with the moves that `wins` would play.
fn follow(graph: &mut Graph, mut series: Vec<NodeId>, legs: &[Leg]) -> Vec<NodeId> {
    for (id, edge) in legs {
        let Some(&last) = series.last().filter(|&&last| graph[last].room == graph[*id].room) else {
            continue;
        };
        series.extend(graph.step(last, &edge.turn).filter(|&next| next != last));
    }
    series
}
