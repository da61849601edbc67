//! The search for games too large to exhaust: a best-first width search.
//!
//! States are grouped by how much progress they show, and a state is followed only if it has
//! something that no other in its group has had: a fact, a fact in this room, or a pair of things'
//! places in this room. Half the effort goes to the group that is furthest on, and half to the most
//! novel states of any group, which is how it backs out of a dead end.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashSet;

use super::features::{Description, Fact, Features, UsedUp, hash};
use super::graph::{Edge, Graph, NodeId};
use super::limits::Halt;
use super::trial::Care;
use crate::model::{Object, Priority};
use crate::threads;

pub struct NoveltySearch<'a> {
    features: Features<'a>,
    /// The states whose moves the last search tried.
    pub last_tried: Vec<NodeId>,
}

#[derive(Clone, Copy)]
pub struct Goal<'g> {
    pub from: &'g [NodeId],
    /// These too, as far as they are novel.
    pub also_from: &'g [NodeId],
    pub is_reached: &'g dyn Fn(&Graph) -> bool,
    /// How many batches of moves it may try.
    pub budget: usize,
    /// How many in a row may give no clue.
    pub patience: usize,
    /// Groups states by which progress they show, not by how much. Far fewer are then passed over.
    pub is_wide: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SearchEnd {
    Reached,
    /// No novel state is left.
    Exhausted,
    OverBudget,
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

/// One batch of a state's moves, waiting to be tried. The least is tried first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct QueuedBatch {
    rank: u8,
    progress: Reverse<u32>,
    /// Moves since the last progress.
    distance: u32,
    id: NodeId,
    priority: Priority,
    /// How many waits in a row led here.
    waits: u32,
    used_up: UsedUp,
}

/// What a search has yet to try.
#[derive(Default)]
pub struct Frontier {
    furthest: BinaryHeap<Reverse<(Reverse<u32>, QueuedBatch)>>,
    most_novel: BinaryHeap<Reverse<QueuedBatch>>,
    met: FxHashSet<NodeId>,
    tried: FxHashSet<(NodeId, Priority)>,
    /// The hash of each feature that a group has had.
    had: FxHashSet<u64>,
    /// The states at which progress was made, in the order that they were found.
    milestones: Vec<(NodeId, UsedUp)>,
}

/// A state that a batch led to.
struct Successor<'g> {
    edge: &'g Edge,
    changes: Vec<Fact>,
    /// None for a state that was met before.
    description: Option<Description>,
}

/// How many batches are tried at a time, from each queue.
const STRIDE: usize = 6;

/// For this many waits in a row, a clock's new value is as novel as any other fact.
const PATIENCE: u32 = 30;

impl<'g> Goal<'g> {
    pub fn new(from: &'g [NodeId], is_reached: &'g dyn Fn(&Graph) -> bool) -> Goal<'g> {
        Goal { from, also_from: &[], is_reached, budget: usize::MAX, patience: usize::MAX, is_wide: false }
    }
}

impl<'a> NoveltySearch<'a> {
    pub fn new(features: Features<'a>) -> NoveltySearch<'a> {
        NoveltySearch { features, last_tried: Vec::new() }
    }

    pub fn search(&mut self, graph: &mut Graph, goal: &Goal) -> Result<SearchEnd, Halt> {
        self.resume(graph, goal, &mut Frontier::default())
    }

    /// Goes on with a search, and takes in any of the goal's states that it has not met.
    pub fn resume(
        &mut self,
        graph: &mut Graph,
        goal: &Goal,
        frontier: &mut Frontier,
    ) -> Result<SearchEnd, Halt> {
        self.last_tried.clear();
        if (goal.is_reached)(graph) {
            return Ok(SearchEnd::Reached);
        }
        self.begin(graph, goal, &[], frontier);
        let (mut clues, mut last_clue) = (graph.clues.len(), 0);
        while !(goal.is_reached)(graph) {
            if graph.clues.len() > clues {
                (clues, last_clue) = (graph.clues.len(), self.last_tried.len());
            }
            if self.last_tried.len() >= goal.budget.min(goal.patience.saturating_add(last_clue)) {
                return Ok(SearchEnd::OverBudget);
            }
            let batches = frontier.take();
            if batches.is_empty() {
                return Ok(SearchEnd::Exhausted);
            }
            graph.check(frontier.size())?;
            for priority in [Priority::Useful, Priority::Idle] {
                let ids: Vec<_> =
                    batches.iter().filter(|it| it.priority == priority).map(|it| it.id).collect();
                self.last_tried.extend(ids.iter().filter(|&&id| !graph[id].has_tried(priority)));
                graph.expand(&ids, priority, Care::Hasty)?;
            }
            if self.follow(graph, &batches, frontier, goal.is_wide) {
                // Beginning again is cheap, since the graph remembers where each move led.
                let milestones = std::mem::take(frontier).milestones;
                self.begin(graph, goal, &milestones, frontier);
            }
        }
        Ok(SearchEnd::Reached)
    }

    /// Starts from the goal's states, and from those earlier milestones that are still novel.
    fn begin(&self, graph: &Graph, goal: &Goal, milestones: &[(NodeId, UsedUp)], frontier: &mut Frontier) {
        let starts =
            goal.from.iter().chain(goal.also_from).map(|&id| (id, 0)).chain(milestones.iter().copied());
        for (index, (id, used_up)) in starts.enumerate() {
            let Some(state) = graph[id].state().filter(|_| !frontier.met.contains(&id)) else { continue };
            let memory = state.memory();
            let changes = self.features.changes(&memory);
            let description = self.features.describe(&changes, used_up, &changes, &memory);
            let mut novelty = frontier.novelty(&description, goal.is_wide, false);
            if index < goal.from.len() {
                novelty = Some(Novelty::Fact);
            }
            if let Some(novelty) = novelty {
                frontier.met.insert(id);
                frontier.add(id, novelty, &description, 0, 0);
            }
        }
    }

    /// Queues the novel states that the batches found. True if it learnt something on the way.
    fn follow(
        &mut self,
        graph: &Graph,
        batches: &[QueuedBatch],
        frontier: &mut Frontier,
        is_wide: bool,
    ) -> bool {
        let surveys = threads::map(batches, |batch| self.survey(graph, batch, frontier));
        let mut has_learnt = false;
        for (batch, (before, successors)) in batches.iter().zip(surveys) {
            for Successor { edge, changes, description } in successors {
                let is_wait = edge.priority == Priority::Wait;
                has_learnt |= self.features.learn(&before, &changes, is_wait);
                let Some(description) = description else { continue };
                if !frontier.met.insert(edge.to) {
                    continue;
                }
                let waits = if is_wait { batch.waits + 1 } else { 0 };
                let mut novelty = frontier.novelty(&description, is_wide, (1..=PATIENCE).contains(&waits));
                // A question or a cutscene may show nothing new until it is over.
                if !graph[edge.to].has_control && batch.distance < 4 * PATIENCE {
                    novelty.get_or_insert(Novelty::FactHere);
                }
                if let Some(novelty) = novelty {
                    let distance =
                        if description.progress > batch.progress.0 { 0 } else { batch.distance + 1 };
                    frontier.add(edge.to, novelty, &description, distance, waits);
                }
            }
        }
        has_learnt
    }

    /// How a batch's state differs from the opening, and where the batch led.
    fn survey<'g>(
        &self,
        graph: &'g Graph,
        batch: &QueuedBatch,
        frontier: &Frontier,
    ) -> (Vec<Fact>, Vec<Successor<'g>>) {
        let node = &graph[batch.id];
        let before = node.state().map_or(Vec::new(), |state| self.features.changes(&state.memory()));
        let mut successors = Vec::new();
        for edge in node.edges.iter().filter(|edge| edge.priority.batch() == batch.priority) {
            let Some(state) = graph[edge.to].state().filter(|_| graph[edge.to].proof.is_none()) else {
                continue;
            };
            let memory = state.memory();
            let changes = self.features.changes(&memory);
            let is_new = !frontier.met.contains(&edge.to);
            let description =
                is_new.then(|| self.features.describe(&before, batch.used_up, &changes, &memory));
            successors.push(Successor { edge, changes, description });
        }
        (before, successors)
    }
}

impl Frontier {
    /// Notes all of a state's features, and says how many of them were new to its group.
    fn novelty(&mut self, state: &Description, is_wide: bool, is_patient: bool) -> Option<Novelty> {
        let Description { room, facts, near, far, clocks, news, .. } = state;
        let group = if is_wide { state.achievements } else { state.progress.into() };
        let is_new_room = self.had.insert(hash((group, room)));
        let mut any_new = |facts: &[Fact], room: Object, other: Option<Fact>| {
            let mut is_new = false;
            for fact in facts {
                is_new |= self.had.insert(hash((group, (room, other), fact)));
            }
            is_new
        };
        let [fact, near_fact, far_fact, clock] = [facts, near, far, clocks].map(|it| any_new(it, 0, None));
        let [fact_here, near_here, far_here, clock_here] =
            [facts, near, far, clocks].map(|it| any_new(it, *room, None));
        let mut pair = false;
        for (index, &thing) in near.iter().enumerate() {
            pair |= any_new(&near[..index], *room, Some(thing));
        }
        let mut pair_with_news = false;
        for &event in news {
            pair_with_news |= any_new(near, *room, Some(event));
        }

        if fact || near_fact || far_fact || is_new_room || clock && is_patient {
            Some(Novelty::Fact)
        } else if fact_here || near_here || clock_here && is_patient {
            Some(Novelty::FactHere)
        } else if pair {
            Some(Novelty::PairHere)
        } else {
            (far_here || clock || pair_with_news).then_some(Novelty::Faint)
        }
    }

    fn add(&mut self, id: NodeId, novelty: Novelty, state: &Description, distance: u32, waits: u32) {
        let used_up = state.used_up;
        if distance == 0 && novelty == Novelty::Fact {
            self.milestones.push((id, used_up));
        }
        // A state's idle moves rank with the useful ones of a less novel state.
        let useful_rank = match novelty {
            Novelty::Fact => 0,
            Novelty::FactHere => 1,
            Novelty::PairHere => 3,
            Novelty::Faint => 4,
        };
        for (rank, priority) in [(useful_rank, Priority::Useful), (useful_rank + 2, Priority::Idle)] {
            let batch = QueuedBatch {
                rank,
                progress: Reverse(state.progress),
                distance,
                id,
                priority,
                waits,
                used_up,
            };
            self.furthest.push(Reverse((batch.progress, batch)));
            self.most_novel.push(Reverse(batch));
        }
    }

    fn take(&mut self) -> Vec<QueuedBatch> {
        let mut is_fresh = |batch: &QueuedBatch| self.tried.insert((batch.id, batch.priority));
        let furthest = std::iter::from_fn(|| self.furthest.pop().map(|Reverse((_, batch))| batch));
        let most_novel = std::iter::from_fn(|| self.most_novel.pop().map(|Reverse(batch)| batch));
        let mut batches: Vec<_> = furthest.filter(&mut is_fresh).take(STRIDE).collect();
        batches.extend(most_novel.filter(is_fresh).take(STRIDE));
        batches
    }

    fn size(&self) -> usize {
        const ENTRY_SIZE: usize = 12;
        let batches = self.furthest.capacity() + self.most_novel.capacity();
        let entries = self.had.capacity() + self.met.capacity() + self.tried.capacity();
        batches * size_of::<QueuedBatch>() + entries * ENTRY_SIZE
    }
}
