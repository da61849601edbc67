//! The moves after which no quick repair was found, and the longer searches that clear or convict them.

use super::errands::{Blame, Stand};
use crate::explore::dead_ends::{Cause, DeadEndFinder};
use crate::explore::graph::{Graph, NodeId};
use crate::explore::limits::Halt;
use crate::explore::moves::Turn;
use crate::explore::repair::{Failure, Judgement, Means, Obstacle, Playbook, Position, Repair, THOROUGH};
use crate::explore::routes::Transition;
use crate::explore::spots::Spot;
use crate::threads;

#[derive(Default)]
pub struct Suspects(Vec<Suspect>);

pub struct Suspect {
    pub cause: Cause,
    /// Tells one way for time to run out from another.
    clocks: Vec<Spot>,
    pub transition: Transition,
    stand: Stand,
    pub failure: Failure,
    pub standing: Standing,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Untested,
    /// A long search found no win.
    Likely,
    /// It can be won after all, or the author means it.
    Cleared,
}

/// How many examples of one cause are kept, in case the first is cleared.
const MOST_EXAMPLES: usize = 2;

/// How many states' moves are tried, in a search for another way to win.
const OTHER_WAYS: usize = 120;

impl Suspects {
    /// One for each cause: the first that was tested, or else the first.
    pub fn chief(&self, graph: &Graph) -> Vec<&Suspect> {
        let mut chief: Vec<&Suspect> = Vec::new();
        for standing in [Standing::Likely, Standing::Untested] {
            for suspect in
                self.0.iter().filter(|it| it.standing == standing && !graph[it.stand.id].is_winnable)
            {
                if chief.iter().all(|other| !other.is_like(suspect)) {
                    chief.push(suspect);
                }
            }
        }
        chief
    }

    pub(super) fn is_lost(&self, id: NodeId) -> bool {
        self.0.iter().any(|it| it.stand.id == id && it.standing != Standing::Cleared)
    }

    pub(super) fn has_enough_of(&self, graph: &Graph, from: NodeId, turn: &Turn) -> bool {
        let cause = Cause::of_turn(graph, from, turn);
        self.0.iter().filter(|it| it.cause == cause && it.standing != Standing::Cleared).count()
            >= MOST_EXAMPLES
    }

    pub(super) fn add(&mut self, graph: &mut Graph, guide: usize, blame: Blame) {
        let Some(transition) = graph.follow(blame.way.from, &blame.way.turns).pop() else { return };
        graph.mark_winnable(transition.from);
        let mut clocks = Vec::new();
        if let (Obstacle::Lacks(lacks), true) = (&blame.failure.obstacle, blame.is_time) {
            clocks.extend(lacks.iter().map(|lack| lack.spot));
        }
        let suspect = Suspect {
            cause: if blame.is_time {
                Cause::Time
            } else {
                Cause::of_turn(graph, transition.from, &transition.edge.turn)
            },
            clocks,
            stand: Stand { id: transition.edge.to, guide, leg: blame.leg },
            transition,
            failure: blame.failure,
            standing: Standing::Untested,
        };
        let alike =
            self.0.iter().filter(|it| it.is_like(&suspect) && it.standing != Standing::Cleared).count();
        if alike < MOST_EXAMPLES && self.0.iter().all(|it| it.stand.id != suspect.stand.id) {
            self.0.push(suspect);
        }
    }

    /// Looks for other ways to win after each, and then for a repair, with all that this has taught.
    pub(super) fn test(
        &mut self,
        graph: &mut Graph,
        finder: &mut DeadEndFinder,
        playbook: &mut Playbook,
    ) -> Result<(), Halt> {
        loop {
            let mut due: Vec<usize> = Vec::new();
            for index in 0..self.0.len() {
                let suspect = &self.0[index];
                if graph[suspect.stand.id].is_winnable {
                    self.0[index].standing = Standing::Cleared;
                } else if suspect.standing == Standing::Untested
                    && !self.0.iter().any(|it| it.standing == Standing::Likely && it.is_like(suspect))
                    && due.iter().all(|&other| !self.0[other].is_like(suspect))
                {
                    due.push(index);
                }
            }
            if due.is_empty() {
                return Ok(());
            }
            for due in due.chunks(4) {
                self.test_some(graph, finder, playbook, due)?;
            }
        }
    }

    pub(super) fn prove(&mut self, graph: &mut Graph, finder: &mut DeadEndFinder) -> Result<(), Halt> {
        let ids: Vec<_> = self.chief(graph).iter().map(|it| it.stand.id).collect();
        finder.prove_each(graph, &ids)
    }

    fn test_some(
        &mut self,
        graph: &mut Graph,
        finder: &mut DeadEndFinder,
        playbook: &mut Playbook,
        due: &[usize],
    ) -> Result<(), Halt> {
        let mut stands = Vec::new();
        for &index in due {
            let suspect = &mut self.0[index];
            if finder.is_excused(graph, suspect.stand.id, &suspect.cause)? {
                suspect.standing = Standing::Cleared;
                continue;
            }
            let tried = finder.look_around(graph, suspect.stand.id, OTHER_WAYS)?;
            playbook.learn_from(graph, &tried);
            stands.push((index, suspect.stand));
        }
        let judgements = threads::map(&stands, |(_, stand)| {
            let means = Means::new(graph, &playbook.deeds, THOROUGH);
            let start = Position::of(graph, stand.id, stand.leg)?;
            match Repair::new(means, &playbook.guides, stand.guide).judge(&start) {
                Judgement::Failed(failure) => Some(Some(failure)),
                Judgement::Halted => None,
                _ => Some(None),
            }
        });
        for ((index, stand), judgement) in stands.into_iter().zip(judgements) {
            match judgement {
                Some(Some(failure)) => {
                    (self.0[index].standing, self.0[index].failure) = (Standing::Likely, failure)
                }
                Some(None) => graph.mark_winnable(stand.id),
                None => {}
            }
        }
        graph.check(0)
    }
}

impl Suspect {
    fn is_like(&self, other: &Suspect) -> bool {
        self.cause == other.cause && self.clocks == other.clocks
    }
}
