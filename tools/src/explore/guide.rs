//! The guided search, for games too large to exhaust: a best-first width search.
//!
//! States are grouped by how much progress they show, and a state is followed only if it has
//! something that no other in its group has had: a fact, a fact in this room, or a pair of things'
//! places in this room. Half the effort goes to the group that is furthest on, and half to the most
//! novel states of any group, which is how it backs out of a dead end.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashSet;

use super::features::{Description, Fact, Features, Spent, hash};
use super::front_end::Purpose;
use super::graph::{Graph, NodeId};
use super::watch::Halt;
use crate::threads;

pub struct Guide<'a> {
    features: Features<'a>,
}

pub struct Quest<'q> {
    pub from: &'q [NodeId],
    pub is_done: &'q dyn Fn(&Graph) -> bool,
    /// How many moves it may play.
    pub budget: u64,
    /// Groups states by which progress they show, not by how much. Far fewer are then passed over.
    pub is_wide: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Done,
    /// No novel state is left.
    Exhausted,
    Spent,
}

/// From the most novel to the least.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Novelty {
    Fact,
    FactHere,
    PairHere,
    /// A thing or a person left behind is new from this room, a clock has a new value, or something has happened
    /// with other things at hand.
    Faint,
}

/// One batch of a state's moves, waiting to be tried.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Errand {
    rank: u8,
    progress: Reverse<u32>,
    /// Moves since the last progress.
    distance: u32,
    id: NodeId,
    batch: Purpose,
    /// How many waits in a row led here.
    waits: u32,
    spent: Spent,
}

#[derive(Default)]
struct Frontier {
    furthest: BinaryHeap<Reverse<(Reverse<u32>, Errand)>>,
    most_novel: BinaryHeap<Reverse<Errand>>,
    met: FxHashSet<NodeId>,
    run: FxHashSet<(NodeId, Purpose)>,
    /// The hash of each feature that a group has had.
    had: FxHashSet<u64>,
    /// The states at which progress was made, in the order that they were found.
    milestones: Vec<(NodeId, Spent)>,
}

/// How many errands are run at a time, from each queue.
const STRIDE: usize = 6;

/// For this many waits in a row, a clock's new value is as novel as any other fact.
const PATIENCE: u32 = 30;

impl<'a> Guide<'a> {
    pub fn new(features: Features<'a>) -> Guide<'a> {
        Guide { features }
    }

    pub fn search(&mut self, graph: &mut Graph, quest: &Quest) -> Result<Outcome, Halt> {
        let end = graph.moves_played.saturating_add(quest.budget);
        let mut frontier = self.begin(graph, quest, &[]);
        while !(quest.is_done)(graph) {
            let errands = frontier.take();
            if errands.is_empty() || graph.moves_played >= end {
                return Ok(if errands.is_empty() { Outcome::Exhausted } else { Outcome::Spent });
            }
            graph.check(frontier.size())?;
            for batch in [Purpose::Useful, Purpose::Idle] {
                let ids: Vec<_> = errands.iter().filter(|it| it.batch == batch).map(|it| it.id).collect();
                graph.expand(&ids, batch)?;
            }
            if self.follow(graph, &errands, &mut frontier, quest.is_wide) {
                // Beginning again is cheap, since the graph remembers where each move led.
                frontier = self.begin(graph, quest, &frontier.milestones);
            }
        }
        Ok(Outcome::Done)
    }

    /// Starts from the quest's states, and from those earlier milestones that are still novel.
    fn begin(&self, graph: &Graph, quest: &Quest, milestones: &[(NodeId, Spent)]) -> Frontier {
        let mut frontier = Frontier::default();
        let starts = quest.from.iter().map(|&id| (id, 0)).chain(milestones.iter().copied());
        for (index, (id, spent)) in starts.enumerate() {
            let Some((changes, memory)) = self.features.changes(&graph[id]) else { continue };
            let description = self.features.describe(&changes, spent, &changes, &memory);
            let novelty = frontier.novelty(&description, quest.is_wide, false);
            if let Some(novelty) = (index < quest.from.len()).then_some(Novelty::Fact).or(novelty) {
                frontier.met.insert(id);
                frontier.add(id, novelty, &description, 0, 0);
            }
        }
        frontier
    }

    /// Queues the novel states that the errands found. True if it learnt something on the way.
    fn follow(&mut self, graph: &Graph, errands: &[Errand], frontier: &mut Frontier, is_wide: bool) -> bool {
        let features = &self.features;
        let survey = |errand: &Errand| {
            let before = features.changes(&graph[errand.id]).unwrap_or_default().0;
            let edges = graph[errand.id]
                .edges
                .iter()
                .filter(|it| it.purpose.batch() == errand.batch && graph[it.to].proof.is_none());
            let found = edges.filter_map(|edge| {
                let (changes, memory) = features.changes(&graph[edge.to])?;
                let description = (!frontier.met.contains(&edge.to))
                    .then(|| features.describe(&before, errand.spent, &changes, &memory));
                Some((edge, changes, description))
            });
            let found: Vec<_> = found.collect();
            (before, found)
        };
        let surveys: Vec<_> = threads::map(errands, survey);
        let mut has_learnt = false;
        for (errand, (before, found)) in errands.iter().zip(surveys) {
            for (edge, after, description) in found {
                let is_wait = edge.purpose == Purpose::Wait;
                has_learnt |= self.features.learn(&before, &after, is_wait);
                let Some(description) = description.filter(|_| frontier.met.insert(edge.to)) else {
                    continue;
                };
                let waits = if is_wait { errand.waits + 1 } else { 0 };
                // A question or a cutscene may show nothing new until it is over.
                let novelty = frontier.novelty(&description, is_wide, (1..=PATIENCE).contains(&waits));
                let passing = (!graph[edge.to].has_control && errand.distance < 4 * PATIENCE)
                    .then_some(Novelty::FactHere);
                if let Some(novelty) = novelty.or(passing) {
                    let distance =
                        if description.progress > errand.progress.0 { 0 } else { errand.distance + 1 };
                    frontier.add(edge.to, novelty, &description, distance, waits);
                }
            }
        }
        has_learnt
    }
}

impl Frontier {
    fn novelty(&mut self, state: &Description, is_wide: bool, is_patient: bool) -> Option<Novelty> {
        let Description { here, facts, near, far, clocks, news, .. } = state;
        let group = if is_wide { state.achievements } else { state.progress.into() };
        let mut is_new = |facts: &[Fact], with: (u16, Option<Fact>)| {
            facts.iter().filter(|fact| self.had.insert(hash((group, with, fact)))).count() > 0
        };
        let [fact, near_fact, far_fact, clock] =
            [facts, near, far, clocks].map(|facts| is_new(facts, (0, None)));
        let [fact_here, near_here, far_here, clock_here] =
            [facts, near, far, clocks].map(|facts| is_new(facts, (*here, None)));
        let pairs =
            (0..near.len()).filter(|&index| is_new(&near[..index], (*here, Some(near[index])))).count();
        let news_pairs = news.iter().filter(|&&fact| is_new(near, (*here, Some(fact)))).count();
        let is_new_room = self.had.insert(hash((group, here)));
        match () {
            _ if fact || near_fact || far_fact || is_new_room || clock && is_patient => Some(Novelty::Fact),
            _ if fact_here || near_here || clock_here && is_patient => Some(Novelty::FactHere),
            _ if pairs > 0 => Some(Novelty::PairHere),
            _ => (far_here || clock || news_pairs > 0).then_some(Novelty::Faint),
        }
    }

    fn add(&mut self, id: NodeId, novelty: Novelty, state: &Description, distance: u32, waits: u32) {
        let (progress, spent) = (Reverse(state.progress), state.spent);
        self.milestones.extend((distance == 0 && novelty == Novelty::Fact).then_some((id, spent)));
        let ranks = match novelty {
            Novelty::Fact => [0, 2],
            Novelty::FactHere => [1, 3],
            Novelty::PairHere => [3, 5],
            Novelty::Faint => [4, 6],
        };
        for (rank, batch) in ranks.into_iter().zip([Purpose::Useful, Purpose::Idle]) {
            let errand = Errand { rank, progress, distance, id, batch, waits, spent };
            self.furthest.push(Reverse((errand.progress, errand)));
            self.most_novel.push(Reverse(errand));
        }
    }

    fn take(&mut self) -> Vec<Errand> {
        let mut is_fresh = |errand: &Errand| self.run.insert((errand.id, errand.batch));
        let furthest = std::iter::from_fn(|| self.furthest.pop().map(|it| it.0.1));
        let mut errands: Vec<_> = furthest.filter(&mut is_fresh).take(STRIDE).collect();
        errands.extend(
            std::iter::from_fn(|| self.most_novel.pop().map(|it| it.0)).filter(is_fresh).take(STRIDE),
        );
        errands
    }

    fn size(&self) -> usize {
        let errands = self.furthest.capacity() + self.most_novel.capacity();
        errands * size_of::<Errand>() + 12 * (self.had.capacity() + self.met.capacity() + self.run.capacity())
    }
}
