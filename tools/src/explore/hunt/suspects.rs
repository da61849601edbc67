//! The moves after which no quick repair was found, and the longer searches that clear or convict them.

use super::errands::{Blame, Doubt, Stand};
use crate::explore::dead_ends::{Cause, DeadEndFinder};
use crate::explore::graph::{Graph, NodeId, Transition};
use crate::explore::limits::Halt;
use crate::explore::moves::Turn;
use crate::explore::repair::{
    CAREFUL, Deeds, Failure, Guide, Means, Obstacle, Plan, Playbook, Position, QUICK, Repair, THOROUGH,
    UTMOST,
};
use crate::explore::routes;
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
    /// The steps of the route that fail after it.
    pub failures: Vec<Failure>,
    pub standing: Standing,
    /// What it was found by, unless that has been looked into again.
    doubt: Option<Doubt>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// It can be won after all, or the author means it.
    Cleared,
    Untested,
    /// A longer search found no win.
    Likely,
    /// Nor did a far longer one.
    Likelier,
    /// Nor did one that can take many seconds.
    Likeliest,
}

/// How many examples of one cause are kept, in case the first is cleared.
const MOST_EXAMPLES: usize = 2;

/// How many states' moves are tried, in a search for another way to win.
const OTHER_WAYS: usize = 200;

impl Suspects {
    /// One for each cause: the first that was tested, or else the first.
    pub fn chief(&self, graph: &Graph) -> Vec<&Suspect> {
        let mut chief: Vec<&Suspect> = Vec::new();
        for standing in [Standing::Likeliest, Standing::Likelier, Standing::Likely, Standing::Untested] {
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

    /// Whether the same step fails in the same way after a suspect whose cause `counts`.
    pub(super) fn explain(&self, failure: &Failure, counts: impl Fn(&Cause) -> bool) -> bool {
        let suspects = self.0.iter().filter(|it| it.standing != Standing::Cleared && counts(&it.cause));
        suspects
            .map(|it| &it.failures[0])
            .any(|own| (own.guide, own.leg, own.spots()) == (failure.guide, failure.leg, failure.spots()))
    }

    /// The doubts that led to a move that has since been cleared.
    pub(super) fn reopen(&mut self) -> Vec<Doubt> {
        let cleared = self.0.iter_mut().filter(|it| it.standing == Standing::Cleared);
        let doubts = cleared.filter_map(|it| it.doubt.take()).filter(|doubt| !doubt.effort.is_dogged);
        doubts.map(|doubt| Doubt { effort: CAREFUL, ..doubt }).collect()
    }

    pub(super) fn is_lost(&self, id: NodeId) -> bool {
        self.0.iter().any(|it| it.stand.id == id && it.standing != Standing::Cleared)
    }

    pub(super) fn has_enough_of(&self, graph: &Graph, from: NodeId, turn: &Turn) -> bool {
        let cause = Cause::of_turn(graph, from, turn);
        self.0.iter().filter(|it| it.cause == cause && it.standing != Standing::Cleared).count()
            >= MOST_EXAMPLES
    }

    pub(super) fn add(&mut self, graph: &mut Graph, doubt: Doubt, blame: Blame) {
        let guide = doubt.errand.stand.guide;
        let Some(transition) = graph.follow(blame.way.from, &blame.way.turns).pop() else { return };
        if blame.is_first {
            keep_win(graph, transition.from, &blame.win_before);
        }
        let suspect = Suspect {
            cause: if blame.is_time {
                Cause::Time
            } else {
                Cause::of_turn(graph, transition.from, &transition.edge.turn)
            },
            clocks: if blame.is_time { blame.failures[0].spots() } else { Vec::new() },
            stand: Stand { id: transition.edge.to, guide, leg: blame.leg },
            transition,
            failures: blame.failures,
            standing: Standing::Untested,
            doubt: Some(doubt),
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
        aim: Standing,
    ) -> Result<(), Halt> {
        loop {
            let mut due: Vec<usize> = Vec::new();
            for index in 0..self.0.len() {
                let suspect = &self.0[index];
                if graph[suspect.stand.id].is_winnable {
                    self.0[index].standing = Standing::Cleared;
                } else if suspect.standing != Standing::Cleared && graph[suspect.stand.id].proof.is_some() {
                    self.0[index].standing = Standing::Likeliest;
                } else if suspect.standing != Standing::Cleared
                    && self.0.iter().any(|it| it.standing >= aim && it.loses_same_as(suspect))
                {
                    self.0[index].standing = aim.max(suspect.standing);
                } else if (Standing::Untested..aim).contains(&suspect.standing)
                    && !self.0.iter().any(|it| it.standing >= aim && it.is_like(suspect))
                    && due.iter().all(|&other| {
                        !self.0[other].is_like(suspect) && !self.0[other].loses_same_as(suspect)
                    })
                {
                    due.push(index);
                }
            }
            if due.is_empty() {
                return Ok(());
            }
            if aim == Standing::Likeliest {
                // There is time for only a few, and a room that cannot be reached is most often a false alarm.
                due.sort_by_key(|&index| !matches!(self.0[index].failures[0].obstacle, Obstacle::NoWay(..)));
            }
            for due in due.chunks(if aim == Standing::Likely { 6 } else { 2 }) {
                self.test_some(graph, finder, playbook, due, aim)?;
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
        aim: Standing,
    ) -> Result<(), Halt> {
        let effort = match aim {
            Standing::Likeliest => UTMOST,
            Standing::Likelier => THOROUGH,
            _ => CAREFUL,
        };
        let mut stands = Vec::new();
        for &index in due {
            let suspect = &mut self.0[index];
            if finder.is_excused(graph, suspect.stand.id, &suspect.cause)? {
                (suspect.standing, suspect.doubt) = (Standing::Cleared, None);
                continue;
            }
            if let Some(win) = suspect.win_as_before(graph, &playbook.deeds) {
                keep_win(graph, suspect.stand.id, &win);
                continue;
            }
            if aim >= Standing::Likelier && suspect.standing < Standing::Likelier {
                let tried = finder.look_around(graph, suspect.stand.id, OTHER_WAYS)?;
                playbook.learn_from(graph, &tried);
            }
            stands.push((index, suspect.stand));
        }
        let judgements = threads::map(&stands, |(_, stand)| {
            let means = Means::new(graph, &playbook.deeds, effort);
            let start = Position::of(graph, stand.id, stand.leg)?;
            let mut repair = Repair::new(means, &playbook.guides, stand.guide);
            Some((repair.judge(&start).ok()?, repair.means.win.unwrap_or_default()))
        });
        for ((index, stand), judgement) in stands.into_iter().zip(judgements) {
            match judgement {
                Some((failures, win)) if failures.is_empty() => keep_win(graph, stand.id, &win),
                Some((failures, _)) => (self.0[index].standing, self.0[index].failures) = (aim, failures),
                None => {}
            }
        }
        graph.check(0)
    }
}

impl Suspect {
    /// A long repair is found partly by luck, so a harmless move can seem to be the one that lost it.
    /// So the way that won from just before it is tried as a route.
    fn win_as_before(&self, graph: &Graph, deeds: &Deeds) -> Option<Vec<Turn>> {
        let way = routes::shortest(graph, &[self.transition.from], |id| graph.is_won(id));
        if way.is_empty() {
            return None;
        }
        let guides = [Guide::new(graph, &deeds.drift, Plan::of(&way))];
        let mut repair = Repair::new(Means::new(graph, deeds, QUICK), &guides, 0);
        repair.judge(&Position::of(graph, self.stand.id, 0)?).ok()?;
        repair.means.win
    }

    /// Whether both are made in one state, and the same step then lacks just the same.
    fn loses_same_as(&self, other: &Suspect) -> bool {
        self.transition.from == other.transition.from
            && self.failures[0] == other.failures[0]
            && !self.failures[0].spots().is_empty()
    }

    fn is_like(&self, other: &Suspect) -> bool {
        self.cause == other.cause && self.clocks == other.clocks
    }
}

/// Its moves go into the graph, where they may show how to win from a state nearby.
fn keep_win(graph: &mut Graph, from: NodeId, turns: &[Turn]) {
    graph.follow(from, turns);
    graph.mark_winnable(from);
}
