//! Wins again from a state that has left a winning route, by following the rest of the route and mending
//! each step that fails.
//!
//! A `guide` is such a route. Each of its steps is one of the `deeds`, which know what they are for. Where one
//! fails, `lacks` finds out why, and `means` puts that right with other deeds. Every win is really played, so
//! a repair is never wrong; but that there is none proves nothing.

mod deeds;
mod guide;
mod lacks;
mod means;
mod position;

use std::rc::Rc;

pub use self::deeds::{Deed, Deeds};
pub use self::guide::{Guide, Leg, Plan, PlannedStep, Playbook};
pub use self::lacks::Lack;
pub use self::means::{Cut, Effort, Means, Obstacle};
pub use self::position::Position;

pub struct Repair<'r, 'a> {
    pub means: Means<'r, 'a>,
    guides: &'r [Guide],
    /// The guide that positions count their legs by.
    own: usize,
    /// Whether it is enough to be back on the route, with nothing but time lost.
    pub may_rejoin: bool,
    /// Whether to go on along the route even from a state that is known to be winnable, as one would who had
    /// noticed nothing. It holds only for the first try.
    pub is_careless: bool,
    /// The first position at which a step did not simply work, with its leg.
    pub stumble: Option<(usize, Rc<Position>)>,
}

/// A step of a route that can no longer be done.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Failure {
    pub guide: usize,
    pub leg: usize,
    pub obstacle: Obstacle,
}

pub enum Judgement {
    Won,
    Rejoined,
    /// It is won by putting things right in time. One who goes on regardless comes to this position, and fails.
    Rescued(Rc<Position>, Failure),
    Failed(Failure),
    /// The phase has ended.
    Halted,
}

/// What came of following a route once.
enum Followed {
    Won,
    Rejoined,
    /// With the position at which it first failed.
    Failed(Rc<Position>, Failure),
}

pub const QUICK: Effort = Effort { per_step: 900, depth: 4, patience: 16, breadth: 2, is_dogged: false };
pub const THOROUGH: Effort = Effort { per_step: 3000, depth: 7, patience: 60, breadth: 5, is_dogged: true };

/// After this many steps have failed for good, the rest are only tried as they stand.
const MOST_FAILURES: usize = 3;

/// At how many points before a failure its lacks are made good, and how many failures are treated so in turn.
const FORESIGHTS: usize = 4;
const MOST_RESCUES: usize = 3;

impl<'r, 'a> Repair<'r, 'a> {
    pub fn new(means: Means<'r, 'a>, guides: &'r [Guide], own: usize) -> Repair<'r, 'a> {
        Repair { means, guides, own, may_rejoin: false, is_careless: false, stumble: None }
    }

    pub fn judge(&mut self, start: &Rc<Position>) -> Judgement {
        let (at, failure) = match self.follow(start, self.own, start.leg) {
            _ if self.means.graph.check(0).is_err() => return Judgement::Halted,
            Followed::Won => return Judgement::Won,
            Followed::Rejoined => return Judgement::Rejoined,
            Followed::Failed(at, failure) => (at, failure),
        };
        self.is_careless = false;
        let stumble = self.stumble.take();
        let is_rescued = self.is_known_winnable(start)
            || self.put_all_right(start, self.own, start.leg)
            || self.rescue(start, &at, &failure, MOST_RESCUES)
            || (0..self.guides.len()).any(|guide| guide != self.own && self.wins_by(start, guide));
        self.stumble = stumble;
        match is_rescued {
            true => Judgement::Rescued(at, failure),
            false if self.means.graph.check(0).is_err() => Judgement::Halted,
            false => Judgement::Failed(failure),
        }
    }

    fn is_known_winnable(&self, at: &Position) -> bool {
        let graph = self.means.graph;
        at.identity.and_then(|it| graph.find(it)).is_some_and(|id| graph[id].is_winnable)
    }

    fn wins_by(&mut self, start: &Rc<Position>, guide: usize) -> bool {
        let leg = self.guides[guide].nearest(self.means.graph.game, self.means.deeds, &start.image);
        !matches!(self.follow(start, guide, leg), Followed::Failed(..))
    }

    /// Undoes at once whatever can be undone, and then follows the route.
    fn put_all_right(&mut self, start: &Rc<Position>, guide: usize, leg: usize) -> bool {
        let Means { graph, deeds, effort, .. } = self.means;
        let Some(Leg { image, .. }) = self.guides[guide].legs.get(leg) else { return false };
        let mut at = start.clone();
        self.means.leg = leg;
        for spot in deeds.drift.lasting_differences(graph.game, image, &start.image) {
            let lack = Lack::new(graph, spot, image, &at.image);
            if lack.wanted == lack.found || graph.game.is_whereabouts(spot, &at.image) {
                continue;
            }
            match self.means.within(effort.per_step / 2, |means| means.make_good(&at, lack)) {
                Ok(next) => at = next.unwrap_or(at),
                Err(cut) => return matches!(cut, Cut::Won),
            }
        }
        !Rc::ptr_eq(&at, start) && !matches!(self.follow(&at, guide, leg), Followed::Failed(..))
    }

    /// Goes back to points on the way to a failure, and makes good there what it lacks.
    fn rescue(
        &mut self,
        start: &Rc<Position>,
        failed: &Rc<Position>,
        failure: &Failure,
        rounds: usize,
    ) -> bool {
        let Obstacle::Lacks(lacks) = &failure.obstacle else { return false };
        let Means { graph, effort, .. } = self.means;
        let trail = failed.trail();
        let first = trail.iter().position(|it| Rc::ptr_eq(it, start)).unwrap_or(0);
        let points = &trail[first..trail.len() - 1];
        for point in points.iter().step_by(points.len().div_ceil(FORESIGHTS).max(1)) {
            let mut at = point.clone();
            self.means.leg = point.leg;
            for lack in lacks {
                let lack =
                    Lack::new(graph, lack.spot, &self.guides[failure.guide].legs[point.leg].image, &at.image);
                if lack.wanted != lack.found {
                    match self.means.within(effort.per_step, |means| means.make_good(&at, lack)) {
                        Ok(next) => at = next.unwrap_or(at),
                        Err(cut) => return matches!(cut, Cut::Won),
                    }
                }
            }
            if Rc::ptr_eq(&at, point) {
                continue;
            }
            return match self.follow(&at, failure.guide, point.leg) {
                Followed::Failed(next, later) => {
                    rounds > 1 && later != *failure && self.rescue(&at, &next, &later, rounds - 1)
                }
                _ => true,
            };
        }
        false
    }

    fn follow(&mut self, start: &Rc<Position>, guide: usize, first: usize) -> Followed {
        let Means { graph, deeds, effort, .. } = self.means;
        let legs = &self.guides[guide].legs;
        let mut at = start.clone();
        let mut failures = Vec::new();
        for (index, leg) in legs.iter().enumerate().skip(first) {
            if !self.is_careless && self.is_known_winnable(&at) {
                return Followed::Won;
            }
            if self.may_rejoin
                && deeds.drift.lasting_differences(graph.game, &leg.image, &at.image).is_empty()
            {
                return Followed::Rejoined;
            }
            self.means.leg = (index + 1).min(legs.len() - 1);
            self.means.obstacle = None;
            let mut next = self.take_step(&at, leg);
            if matches!(next, Ok(None)) && leg.is_needed && failures.len() < MOST_FAILURES {
                self.stumble.get_or_insert_with(|| (index, at.clone()));
                self.means.leg = index;
                self.means.shut.clear();
                // The first failure is most often the end of the matter.
                let allowance = if failures.is_empty() && guide == self.own {
                    effort.per_step
                } else {
                    effort.per_step / 4
                };
                next = self.means.within(allowance, |means| means.accomplish(&at, &leg.deed));
            }
            match next {
                Ok(Some(next)) => at = next,
                Err(Cut::Won) => return Followed::Won,
                Ok(None) if !leg.is_needed => {}
                Ok(None) | Err(Cut::Spent) => {
                    let obstacle = self.means.obstacle.take().unwrap_or(Obstacle::Lacks(Vec::new()));
                    failures.push((at.clone(), Failure { guide, leg: index, obstacle }));
                }
            }
        }
        let last = Failure { guide, leg: legs.len() - 1, obstacle: Obstacle::Lacks(Vec::new()) };
        let (at, failure) = failures.into_iter().next().unwrap_or((at, last));
        Followed::Failed(at, failure)
    }

    /// Takes a step just as the route does.
    fn take_step(&mut self, at: &Rc<Position>, Leg { deed, .. }: &Leg) -> Result<Option<Rc<Position>>, Cut> {
        let game = self.means.graph.game;
        let is_in_place = at.room == deed.room && at.image.player(game) == deed.player;
        let is_done = deed.is_done(game, &at.image);
        if is_in_place
            && (!is_done || !deed.stirs.is_empty())
            && let Some(next) = self.means.attempt(at, deed)?
        {
            return Ok(Some(next));
        }
        let is_there = deed.effect.is_empty() && deed.destination == Some(at.room);
        Ok((is_done || is_there).then(|| at.clone()))
    }
}
