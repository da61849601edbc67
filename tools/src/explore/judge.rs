//! Decides whether a state can still be won, and keeps one example of each cause of a dead end.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::front_end::Purpose;
use super::generous::{Generosity, Prover};
use super::graph::{Edge, Graph, NodeId, Proof};
use super::guide::{Guide, Outcome, Quest};
use super::watch::Halt;
use super::world::Object;

pub struct Judge<'a> {
    pub guide: Guide<'a>,
    prover: Prover<'a>,
    pub dead_ends: BTreeMap<Cause, Turning>,
    /// The moves after which it looked hard for a win, and found neither one nor a proof.
    pub suspects: BTreeMap<Cause, Turning>,
    /// The causes of the dead ends that the author has marked with `unwinnable!`.
    pub intended: BTreeSet<Cause>,
    /// How many times each cause has been left undecided.
    failures: BTreeMap<Cause, usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    /// A move by its label, and its room if it names no thing.
    Move(Arc<str>, Object),
    /// Waiting would have done as much harm.
    Time,
}

/// A move, and the state in which it is made.
#[derive(Clone)]
pub struct Turning {
    pub from: NodeId,
    pub edge: Edge,
}

/// How many states an exhaustive proof may have, at first and at last.
const GLANCE: usize = 150;
const LONG_LOOK: usize = 30_000;

/// How many moves a search for a win may play, from one state.
const RESCUE: u64 = 150_000;

/// With this many turns to spare, time is not to blame.
const PLENTY: usize = 25;

const MOST_FAILURES: usize = 2;
const LONGEST_WAIT: usize = 2000;

impl<'a> Judge<'a> {
    pub fn new(guide: Guide<'a>, prover: Prover<'a>) -> Judge<'a> {
        let (dead_ends, suspects, intended, failures) = Default::default();
        Judge { guide, prover, dead_ends, suspects, intended, failures }
    }

    /// Judges every move between `states` that leads from a winnable one to one not known to be.
    pub fn settle(&mut self, graph: &mut Graph, states: &[NodeId]) -> Result<(), Halt> {
        let (members, mut judged) = (FxHashSet::from_iter(states.iter().copied()), FxHashSet::default());
        loop {
            let count = judged.len();
            for &from in states {
                if graph[from].is_winnable && judged.insert(from) {
                    let doubtful = graph[from]
                        .edges
                        .iter()
                        .filter(|edge| !graph[edge.to].is_winnable && members.contains(&edge.to));
                    for edge in doubtful.cloned().collect::<Vec<_>>() {
                        self.examine(graph, Turning { from, edge })?;
                    }
                }
            }
            if judged.len() == count {
                return Ok(());
            }
        }
    }

    /// Finds what is to blame for one move from a winnable state, and judges that.
    fn examine(&mut self, graph: &mut Graph, turning: Turning) -> Result<(), Halt> {
        let (to, cause) = (turning.edge.to, turning.cause(graph));
        if graph[to].is_winnable || graph[to].state().is_none() || self.dead_ends.contains_key(&cause) {
            return Ok(());
        }
        // Under a time limit, any wasted move can be the last straw. It is a cause in itself only
        // if there was plenty of time, or no win would follow however much there were.
        let waits = waiting(graph, turning.from);
        let too_late = waits.iter().position(|&id| !graph[id].is_winnable);
        let Some(too_late) = too_late.filter(|&count| count < PLENTY) else {
            return self.try_case(graph, cause, turning);
        };
        if too_late > 1 && cause != Cause::Time && self.may_try(&cause) {
            if self.prover.is_hopeless(graph, to, Generosity::Full)? {
                graph.mark_dead(to, Proof::Generous);
                return self.try_case(graph, cause, turning);
            }
            *self.failures.entry(cause).or_default() += 1;
        }
        // Waiting shows it best, unless that ends the game or can be put right.
        let last_wait = Turning::between(graph, waits[too_late - 1], waits[too_late]);
        for turning in last_wait.into_iter().chain([turning]) {
            self.try_case(graph, Cause::Time, turning)?;
        }
        Ok(())
    }

    /// Judges a move, unless its cause is known or has twice proved too hard.
    pub fn try_case(&mut self, graph: &mut Graph, cause: Cause, turning: Turning) -> Result<(), Halt> {
        let to = turning.edge.to;
        graph.check(0)?;
        if graph[to].is_winnable
            || self.dead_ends.contains_key(&cause)
            || self.is_excused(graph, to, &cause)?
        {
            return Ok(());
        }
        if !self.may_try(&cause) && graph[to].is_open() {
            return if cause == Cause::Time { Ok(()) } else { exhaust(graph, to, GLANCE) };
        }
        self.decide(graph, to)?;
        if graph[to].proof.is_some() {
            self.dead_ends.insert(cause, turning);
        } else if graph[to].is_open() {
            *self.failures.entry(cause.clone()).or_default() += 1;
            self.suspects.entry(cause).or_insert(turning.clone());
            let later = waiting(graph, to);
            self.convict(graph, &[&[turning.from], &later[..]].concat())?;
        }
        Ok(())
    }

    /// Looks for the first state that is past winning in a series that begins with a winnable one.
    pub fn convict(&mut self, graph: &mut Graph, series: &[NodeId]) -> Result<(), Halt> {
        let series: Vec<_> = series.iter().copied().take_while(|&id| graph[id].state().is_some()).collect();
        let (mut alive, mut dead) = (0, series.len().saturating_sub(1));
        if dead == 0 || !self.prove(graph, series[dead], Generosity::Full)? {
            return Ok(());
        }
        while dead - alive > 1 {
            let middle = alive.midpoint(dead);
            *(if self.prove(graph, series[middle], Generosity::Full)? { &mut dead } else { &mut alive }) =
                middle;
        }
        let (from, to) = (series[alive], series[dead]);
        let Some(turning) = Turning::between(graph, from, to) else { return Ok(()) };
        let is_late =
            graph.wait(from).map(|id| self.prove(graph, id, Generosity::Full)).transpose()? == Some(true);
        let cause = if is_late { Cause::Time } else { turning.cause(graph) };
        if !self.dead_ends.contains_key(&cause) && !self.is_excused(graph, to, &cause)? {
            self.dead_ends.insert(cause, turning);
            // The report says whether this very move is to blame.
            self.rescue(graph, from)?;
        }
        Ok(())
    }

    /// Tries each means in turn, the cheapest first, until the state is winnable or has a proof.
    pub fn decide(&mut self, graph: &mut Graph, id: NodeId) -> Result<(), Halt> {
        exhaust(graph, id, GLANCE)?;
        self.prove(graph, id, Generosity::Full)?;
        self.rescue(graph, id)?;
        self.prove(graph, id, Generosity::Things)?;
        exhaust(graph, id, LONG_LOOK)
    }

    /// Whether a state has a proof, after trying for a generous one.
    pub fn prove(&mut self, graph: &mut Graph, id: NodeId, generosity: Generosity) -> Result<bool, Halt> {
        if graph[id].is_open() && self.prover.is_hopeless(graph, id, generosity)? {
            graph.mark_dead(id, Proof::Generous);
        }
        Ok(graph[id].proof.is_some())
    }

    pub fn rescue(&mut self, graph: &mut Graph, id: NodeId) -> Result<Outcome, Halt> {
        let quest =
            Quest { from: &[id], is_done: &|graph| !graph[id].is_open(), budget: RESCUE, is_wide: false };
        self.guide.search(graph, &quest)
    }

    fn may_try(&self, cause: &Cause) -> bool {
        self.failures.get(cause).is_none_or(|&count| count < MOST_FAILURES)
    }

    /// Whether the author has marked the state, or one that waiting leads to, or it is already ending.
    fn is_excused(&mut self, graph: &mut Graph, id: NodeId, cause: &Cause) -> Result<bool, Halt> {
        let is_marked = graph.game.world.unwinnable.0.is_some()
            && waiting(graph, id).iter().any(|&id| graph[id].is_excused);
        self.intended.extend(is_marked.then(|| cause.clone()));
        Ok(is_marked || is_ending(graph, id, 4)?)
    }
}

impl Turning {
    fn between(graph: &Graph, from: NodeId, to: NodeId) -> Option<Turning> {
        graph[from].edges.iter().find(|edge| edge.to == to).map(|edge| Turning { from, edge: edge.clone() })
    }

    pub fn cause(&self, graph: &Graph) -> Cause {
        match &self.edge {
            Edge { purpose: Purpose::Wait, .. } if graph[self.from].has_control => Cause::Time,
            edge => {
                Cause::Move(edge.turn.label.clone(), if edge.has_objects { 0 } else { graph[self.from].room })
            }
        }
    }
}

/// A state, and those that follow it if the player only waits.
pub fn waiting(graph: &mut Graph, from: NodeId) -> Vec<NodeId> {
    let mut seen = FxHashSet::default();
    let states = std::iter::successors(Some(from), |&id| graph.wait(id));
    states.take_while(|&id| seen.insert(id)).take(LONGEST_WAIT).collect()
}

/// Tries every move from a state and from all that follow, until there is a win or a proof, or
/// there are more than `most` states.
pub fn exhaust(graph: &mut Graph, from: NodeId, most: usize) -> Result<(), Halt> {
    let (mut states, mut seen) = (vec![from], FxHashSet::from_iter([from]));
    let mut proof = Proof::Exhaustive;
    let mut tried = [(Purpose::Useful, 0), (Purpose::Idle, 0), (Purpose::Rare, 0)];
    while graph[from].is_open() && states.len() <= most {
        // A win is likelier after an idle move near the start than after useful ones far from it.
        let unfinished = tried.iter_mut().filter(|it| it.1 < states.len());
        let Some((batch, count)) = unfinished.min_by_key(|it| (it.0 == Purpose::Rare, it.1)) else {
            if graph.game.can_prove && states.iter().all(|&id| !graph[id].is_blind) {
                graph.mark_dead(from, proof);
            }
            break;
        };
        let ids = states[*count..states.len().min(2 * *count + 1).min(*count + 64)].to_vec();
        graph.expand(&ids, *batch)?;
        *count += ids.len();
        for to in
            ids.iter().flat_map(|&id| &graph[id].edges).map(|edge| edge.to).filter(|&to| seen.insert(to))
        {
            proof = proof.max(graph[to].proof.unwrap_or(proof));
            states.extend(graph[to].is_open().then_some(to));
        }
    }
    Ok(())
}

/// Whether the player has lost control for good: all that is left is a last scene or key.
fn is_ending(graph: &mut Graph, id: NodeId, depth: usize) -> Result<bool, Halt> {
    if graph[id].state().is_none() || graph[id].has_control || depth == 0 {
        return Ok(graph[id].state().is_none());
    }
    graph.expand(&[id], Purpose::Useful)?;
    let next: Vec<_> = graph[id].edges.iter().map(|edge| edge.to).collect();
    next.iter().try_fold(!next.is_empty(), |all, &id| Ok(all && is_ending(graph, id, depth - 1)?))
}
