//! Decides whether a state can still be won, and keeps one example of each cause of a dead end.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use super::graph::{Graph, NodeId, Proof, Transition};
use super::limits::Halt;
use super::moves::Turn;
use super::novelty::{Goal, NoveltySearch, SearchEnd};
use super::relaxed::{Prover, Relaxation};
use super::trial::Care;
use crate::model::{Object, Priority};

pub struct DeadEndFinder<'a> {
    pub novelty: NoveltySearch<'a>,
    prover: Prover<'a>,
    pub dead_ends: BTreeMap<Cause, Transition>,
    /// The moves after which it looked hard for a win, and found neither one nor a proof.
    pub undecided: BTreeMap<Cause, Transition>,
    /// The causes of the dead ends that the author has marked as meant.
    pub intended: BTreeSet<Cause>,
    /// How many times each cause has been left undecided.
    failures: BTreeMap<Cause, usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    /// A move by its label, and its room if it names no thing.
    Move(String, Option<Object>),
    /// Waiting would have done as much harm.
    Time,
}

/// How many states an exhaustive proof may have, at first and at last.
const GLANCE: usize = 150;
const LONG_LOOK: usize = 30_000;

/// How many batches of moves a search for a win may try, from one state.
const WIN_BUDGET: usize = 3000;

/// With this many turns to spare, time is not to blame.
const PLENTY: usize = 25;

const MOST_FAILURES: usize = 2;
const LONGEST_WAIT: usize = 2000;

/// How many moves a game's last scene may take.
const LONGEST_FINALE: usize = 4;

/// How many states an exhaustive proof expands at a time, once it is under way.
const STRIDE: usize = 64;

impl<'a> DeadEndFinder<'a> {
    pub fn new(novelty: NoveltySearch<'a>, prover: Prover<'a>) -> DeadEndFinder<'a> {
        DeadEndFinder {
            novelty,
            prover,
            dead_ends: BTreeMap::new(),
            undecided: BTreeMap::new(),
            intended: BTreeSet::new(),
            failures: BTreeMap::new(),
        }
    }

    /// Judges every move between `states` that leads from a winnable one to one not known to be.
    pub fn settle(&mut self, graph: &mut Graph, states: &[NodeId]) -> Result<(), Halt> {
        let members = FxHashSet::from_iter(states.iter().copied());
        let mut judged = FxHashSet::default();
        loop {
            let count = judged.len();
            for &from in states {
                if !graph[from].is_winnable || !judged.insert(from) {
                    continue;
                }
                for edge in graph[from].edges.clone() {
                    if members.contains(&edge.to) {
                        self.examine(graph, Transition { from, edge })?;
                    }
                }
            }
            if judged.len() == count {
                return Ok(());
            }
        }
    }

    /// Finds what is to blame for one move from a winnable state, and judges that.
    fn examine(&mut self, graph: &mut Graph, transition: Transition) -> Result<(), Halt> {
        let to = transition.edge.to;
        if graph[to].is_winnable || graph[to].state().is_none() {
            return Ok(());
        }
        let cause = Cause::of(graph, &transition);
        if self.dead_ends.contains_key(&cause) {
            return Ok(());
        }
        // Under a time limit, any wasted move can be the last straw. It is a cause in itself only
        // if there was plenty of time, or no win would follow however much there were.
        let waits = waiting(graph, transition.from);
        let too_late = waits.iter().position(|&id| !graph[id].is_winnable);
        let Some(too_late) = too_late.filter(|&count| count < PLENTY) else {
            return self.judge(graph, cause, transition);
        };
        if too_late > 1 && cause != Cause::Time && self.may_try(&cause) {
            if self.prover.is_hopeless(graph, to, Relaxation::Full)? {
                graph.mark_dead(to, Proof::Relaxed);
                return self.judge(graph, cause, transition);
            }
            *self.failures.entry(cause).or_default() += 1;
        }
        // Waiting shows it best, unless that ends the game or can be put right.
        if let Some(last_wait) = Transition::between(graph, waits[too_late - 1], waits[too_late]) {
            self.judge(graph, Cause::Time, last_wait)?;
        }
        self.judge(graph, Cause::Time, transition)
    }

    /// Judges a move, unless its cause is known or has twice proved too hard.
    pub fn judge(&mut self, graph: &mut Graph, cause: Cause, transition: Transition) -> Result<(), Halt> {
        let to = transition.edge.to;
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
            self.dead_ends.insert(cause, transition);
        } else if graph[to].is_open() {
            let mut series = vec![transition.from];
            series.extend(waiting(graph, to));
            *self.failures.entry(cause.clone()).or_default() += 1;
            self.undecided.entry(cause).or_insert(transition);
            self.bisect(graph, &series)?;
        }
        Ok(())
    }

    /// Looks for the first state that is past winning in a series that begins with a winnable one.
    pub fn bisect(&mut self, graph: &mut Graph, series: &[NodeId]) -> Result<(), Halt> {
        let in_play = series.iter().take_while(|&&id| graph[id].state().is_some()).count();
        let mut alive = 0;
        let mut dead = in_play.saturating_sub(1);
        if dead == 0 || !self.prove(graph, series[dead], Relaxation::Full)? {
            return Ok(());
        }
        while dead - alive > 1 {
            let middle = alive.midpoint(dead);
            if self.prove(graph, series[middle], Relaxation::Full)? {
                dead = middle;
            } else {
                alive = middle;
            }
        }
        let from = series[alive];
        let Some(transition) = Transition::between(graph, from, series[dead]) else { return Ok(()) };
        let cause = match graph.wait(from) {
            Some(later) if self.prove(graph, later, Relaxation::Full)? => Cause::Time,
            _ => Cause::of(graph, &transition),
        };
        if !self.dead_ends.contains_key(&cause) && !self.is_excused(graph, series[dead], &cause)? {
            self.dead_ends.insert(cause, transition);
            // The report says whether this very move is to blame.
            self.seek_win(graph, from)?;
        }
        Ok(())
    }

    /// Tries each means in turn, the cheapest first, until the state is winnable or has a proof.
    pub fn decide(&mut self, graph: &mut Graph, id: NodeId) -> Result<(), Halt> {
        exhaust(graph, id, GLANCE)?;
        self.prove(graph, id, Relaxation::Full)?;
        self.seek_win(graph, id)?;
        self.prove(graph, id, Relaxation::ObjectsOnly)?;
        exhaust(graph, id, LONG_LOOK)
    }

    /// Whether a state has a proof, after trying for a relaxed one.
    pub fn prove(&mut self, graph: &mut Graph, id: NodeId, relaxation: Relaxation) -> Result<bool, Halt> {
        if graph[id].is_open() && self.prover.is_hopeless(graph, id, relaxation)? {
            graph.mark_dead(id, Proof::Relaxed);
        }
        Ok(graph[id].proof.is_some())
    }

    pub fn seek_win(&mut self, graph: &mut Graph, id: NodeId) -> Result<SearchEnd, Halt> {
        let is_decided = |graph: &Graph| !graph[id].is_open();
        self.novelty.search(graph, &Goal { budget: WIN_BUDGET, ..Goal::new(&[id], &is_decided) })
    }

    /// A short search for a win. Gives the states whose moves it tried.
    pub fn look_around(&mut self, graph: &mut Graph, id: NodeId, budget: usize) -> Result<Vec<NodeId>, Halt> {
        let is_decided = |graph: &Graph| !graph[id].is_open();
        self.novelty.search(graph, &Goal { budget, ..Goal::new(&[id], &is_decided) })?;
        Ok(std::mem::take(&mut self.novelty.last_tried))
    }

    /// Tries for a proof of each state, the cheapest means first.
    pub fn prove_each(&mut self, graph: &mut Graph, ids: &[NodeId]) -> Result<(), Halt> {
        for &id in ids {
            self.prove(graph, id, Relaxation::Full)?;
        }
        for &id in ids {
            exhaust(graph, id, GLANCE)?;
        }
        Ok(())
    }

    pub fn has_undecided(&self, graph: &Graph) -> bool {
        self.undecided
            .iter()
            .any(|(cause, it)| !self.dead_ends.contains_key(cause) && graph[it.edge.to].is_open())
    }

    fn may_try(&self, cause: &Cause) -> bool {
        self.failures.get(cause).is_none_or(|&count| count < MOST_FAILURES)
    }

    /// Whether the author has marked the state, or one that waiting leads to, or it is already ending.
    pub fn is_excused(&mut self, graph: &mut Graph, id: NodeId, cause: &Cause) -> Result<bool, Halt> {
        if graph.game.may_excuse && waiting(graph, id).iter().any(|&id| graph[id].is_excused) {
            self.intended.insert(cause.clone());
            return Ok(true);
        }
        is_ending(graph, id, LONGEST_FINALE)
    }
}

impl Cause {
    pub fn of(graph: &Graph, Transition { from, edge }: &Transition) -> Cause {
        if edge.priority == Priority::Wait && graph[*from].has_control {
            return Cause::Time;
        }
        Cause::of_turn(graph, *from, &edge.turn)
    }

    pub fn of_turn(graph: &Graph, from: NodeId, Turn { worded, .. }: &Turn) -> Cause {
        Cause::Move(worded.label.clone(), (!worded.chosen.has_things()).then_some(graph[from].room))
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
fn exhaust(graph: &mut Graph, from: NodeId, most: usize) -> Result<(), Halt> {
    let mut states = vec![from];
    let mut seen = FxHashSet::from_iter([from]);
    let mut proof = Proof::Exhaustive;
    // How many of the states have had each batch tried.
    let mut tried = [(Priority::Useful, 0), (Priority::Idle, 0), (Priority::Rare, 0)];
    while graph[from].is_open() && states.len() <= most {
        // A win is likelier after an idle move near the start than after useful ones far from it.
        let unfinished = tried.iter_mut().filter(|(_, count)| *count < states.len());
        let Some((batch, count)) = unfinished.min_by_key(|(batch, count)| (*batch == Priority::Rare, *count))
        else {
            if graph.game.can_prove() && states.iter().all(|&id| !graph[id].has_untried_move) {
                graph.mark_dead(from, proof);
            }
            break;
        };
        let end = states.len().min(*count + STRIDE.min(*count + 1));
        let ids = states[*count..end].to_vec();
        graph.expand(&ids, *batch, Care::Hasty)?;
        *count = end;
        for edge in ids.iter().flat_map(|&id| &graph[id].edges).filter(|edge| seen.insert(edge.to)) {
            proof = proof.max(graph[edge.to].proof.unwrap_or(proof));
            if graph[edge.to].is_open() {
                states.push(edge.to);
            }
        }
    }
    Ok(())
}

/// Whether the player has lost control for good: all that is left is a last scene or key.
fn is_ending(graph: &mut Graph, id: NodeId, moves_left: usize) -> Result<bool, Halt> {
    if graph[id].state().is_none() {
        return Ok(true);
    }
    if graph[id].has_control || moves_left == 0 {
        return Ok(false);
    }
    graph.expand(&[id], Priority::Useful, Care::Hasty)?;
    let next: Vec<_> = graph[id].edges.iter().map(|edge| edge.to).collect();
    for &id in &next {
        if !is_ending(graph, id, moves_left - 1)? {
            return Ok(false);
        }
    }
    Ok(!next.is_empty())
}
