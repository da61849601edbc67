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

use rustc_hash::FxHashMap;

pub use self::deeds::{Deed, Deeds, Drift};
pub use self::guide::{Guide, Leg, Plan, PlannedStep, Playbook};
pub use self::lacks::{Lack, find as find_lacks};
pub use self::means::{Cut, Effort, Means, Obstacle, Tried};
pub use self::position::Position;
use super::limits::Halt;
use super::spots::Spot;
use crate::model::ObjectKind;

pub struct Repair<'r, 'a> {
    pub means: Means<'r, 'a>,
    guides: &'r [Guide],
    /// The guide that positions count their legs by.
    own: usize,
    /// How the state has differed from the route's since a step last needed mending, if it was to rejoin it.
    pub borne: Harmless,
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

/// What came of following a route once.
pub enum Followed {
    Won,
    Rejoined,
    /// Each step that failed, with the position at which it did. There is at least one.
    Failed(Vec<(Failure, Rc<Position>)>),
}

/// For a value of a spot, the first leg from which a route has been seen to win with it all the same.
pub type Harmless = FxHashMap<(Spot, u16), usize>;

/// Where following a route may stop short of its end.
#[derive(Clone, Copy)]
pub enum Shortcut<'s> {
    None,
    /// Back on the route, but for lost time and what is known to be harmless.
    Rejoining(&'s Harmless),
    /// In any state that is known to be winnable. With this, it goes on past a step that fails, which the
    /// win may not need.
    KnownWin,
}

/// It may walk and wait, but mends nothing.
pub const PASSIVE: Effort = Effort { per_step: 600, depth: 0, patience: 20, breadth: 0, is_dogged: false };

pub const QUICK: Effort = Effort { per_step: 400, depth: 4, patience: 12, breadth: 2, is_dogged: false };
pub const CAREFUL: Effort = Effort { per_step: 900, depth: 6, patience: 24, breadth: 3, is_dogged: true };
pub const THOROUGH: Effort = Effort { per_step: 5000, depth: 8, patience: 120, breadth: 10, is_dogged: true };
pub const UTMOST: Effort = Effort { per_step: 60_000, depth: 10, breadth: 16, ..THOROUGH };

/// After this many steps have failed for good, the rest are only tried as they stand.
const MOST_FAILURES: usize = 4;

/// How many legs before a stretch it may be begun, since what sets it going can lie further back.
const RUN_UPS: [usize; 4] = [9, 3, 20, 0];

/// How many failures in turn have their lacks made good beforehand.
const MOST_RESCUES: usize = 3;

impl Failure {
    /// Those that have the wrong values.
    pub fn spots(&self) -> Vec<Spot> {
        match &self.obstacle {
            Obstacle::Lacks(lacks) => lacks.iter().map(|lack| lack.spot).collect(),
            Obstacle::NoWay(..) => Vec::new(),
        }
    }
}

impl<'r, 'a> Repair<'r, 'a> {
    pub fn new(means: Means<'r, 'a>, guides: &'r [Guide], own: usize) -> Repair<'r, 'a> {
        Repair { means, guides, own, borne: Harmless::default(), stumble: None }
    }

    /// Goes on with the route, as one would who had noticed nothing. It mends a step only when that fails, and
    /// stops at the first that cannot be mended.
    pub fn go_on(&mut self, start: &Rc<Position>, shortcut: Shortcut) -> Followed {
        self.follow(start, self.own, start.leg, shortcut)
    }

    /// Tries every means to win. Gives the steps that fail, or none if it has won.
    pub fn judge(&mut self, start: &Rc<Position>) -> Result<Vec<Failure>, Halt> {
        let Followed::Failed(failures) = self.follow(start, self.own, start.leg, Shortcut::KnownWin) else {
            return Ok(Vec::new());
        };
        let (failure, at) = &failures[0];
        let is_rescued = self.rescue(start, at, failure, MOST_RESCUES)
            || self.begin_again(at, failure)
            || self.put_all_right(start, self.own, start.leg)
            || (0..self.guides.len())
                .any(|guide| self.may_avoid(guide, failure) && self.wins_by(start, guide));
        if is_rescued {
            return Ok(Vec::new());
        }
        self.means.graph.check(0)?;
        Ok(failures.into_iter().map(|(failure, _)| failure).collect())
    }

    /// Whether another route does without the step that failed, or might be in time for it.
    fn may_avoid(&self, guide: usize, failure: &Failure) -> bool {
        let failed = &self.guides[failure.guide].legs[failure.leg].deed;
        let is_same = |leg: &Leg| {
            leg.deed.room == failed.room && leg.deed.turn.worded.chosen == failed.turn.worded.chosen
        };
        let is_shortest = self.guides[guide].name.is_none();
        let is_late = failure.spots().iter().any(|&spot| self.means.deeds.drift.has(spot));
        guide != self.own
            && (is_shortest && is_late
                || self.means.effort >= THOROUGH
                || !self.guides[guide].legs.iter().any(is_same))
    }

    fn wins(&mut self, start: &Rc<Position>, guide: usize, leg: usize) -> bool {
        matches!(self.follow(start, guide, leg, Shortcut::KnownWin), Followed::Won)
    }

    fn is_known_winnable(&self, at: &Position) -> bool {
        let graph = self.means.graph;
        at.identity.and_then(|it| graph.find(it)).is_some_and(|id| graph[id].is_winnable)
    }

    fn wins_by(&mut self, start: &Rc<Position>, guide: usize) -> bool {
        let leg = self.guides[guide].nearest(self.means.graph.game, self.means.deeds, &start.image);
        self.wins(start, guide, leg)
    }

    /// If all that a step lacks is as it was earlier on the route, that stretch is followed once more.
    fn begin_again(&mut self, at: &Rc<Position>, failure: &Failure) -> bool {
        let Means { graph, deeds, effort, .. } = self.means;
        let legs = &self.guides[failure.guide].legs[..failure.leg];
        let mut first = failure.leg;
        for spot in failure.spots().into_iter().filter(|&spot| !deeds.drift.has(spot)) {
            let value = at.image.value(graph.game, spot);
            match legs.iter().rposition(|leg| leg.image.value(graph.game, spot) == value) {
                Some(leg) => first = first.min(leg),
                None => return false,
            }
        }
        let mut run_ups = RUN_UPS.iter().take(if effort.is_dogged { effort.breadth - 1 } else { 1 });
        run_ups.any(|run_up| self.wins(at, failure.guide, first.saturating_sub(*run_up)))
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
            // Someone who has been left behind may have to be fetched from the other end of the game.
            let is_someone =
                matches!(spot, Spot::Place(it) if graph.game.world.kind(it) == Some(ObjectKind::Person));
            let allowance =
                if is_someone && effort >= THOROUGH { 4 * effort.per_step } else { effort.per_step / 4 };
            match self.means.within(allowance, |means| means.make_good(&at, lack)) {
                Ok(next) => at = next.unwrap_or(at),
                Err(cut) => return matches!(cut, Cut::Won),
            }
        }
        !Rc::ptr_eq(&at, start) && self.wins(&at, guide, leg)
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
        for point in points.iter().step_by(points.len().div_ceil(effort.breadth - 1).max(1)) {
            let mut at = point.clone();
            self.means.leg = point.leg;
            for lack in lacks {
                let lack =
                    Lack::new(graph, lack.spot, &self.guides[failure.guide].legs[point.leg].image, &at.image);
                if lack.wanted != lack.found {
                    match self.means.within(effort.per_step / 2, |means| means.make_good(&at, lack)) {
                        Ok(next) => at = next.unwrap_or(at),
                        Err(cut) => return matches!(cut, Cut::Won),
                    }
                }
            }
            if Rc::ptr_eq(&at, point) {
                continue;
            }
            return match self.follow(&at, failure.guide, point.leg, Shortcut::KnownWin) {
                Followed::Failed(failures) => {
                    let (later, next) = &failures[0];
                    rounds > 1 && later != failure && self.rescue(&at, next, later, rounds - 1)
                }
                _ => true,
            };
        }
        false
    }

    fn follow(&mut self, start: &Rc<Position>, guide: usize, first: usize, shortcut: Shortcut) -> Followed {
        let Means { graph, deeds, effort, .. } = self.means;
        let legs = &self.guides[guide].legs;
        let mut at = start.clone();
        let mut failures = Vec::new();
        for (index, leg) in legs.iter().enumerate().skip(first) {
            match shortcut {
                Shortcut::KnownWin if self.is_known_winnable(&at) => {
                    self.means.win = Some(at.turns());
                    return Followed::Won;
                }
                Shortcut::Rejoining(harmless) => {
                    let mut is_back = true;
                    for spot in deeds.drift.lasting_differences(graph.game, &leg.image, &at.image) {
                        let fact = (spot, at.image.value(graph.game, spot));
                        is_back &= harmless.get(&fact).is_some_and(|&since| since <= index);
                        self.borne.entry(fact).or_insert(index);
                    }
                    if is_back {
                        return Followed::Rejoined;
                    }
                }
                _ => {}
            }
            self.means.leg = (index + 1).min(legs.len() - 1);
            self.means.obstacle = None;
            let mut next = self.take_step(&at, leg);
            if matches!(next, Ok(None)) && leg.is_needed && failures.len() < MOST_FAILURES {
                self.stumble.get_or_insert_with(|| (index, at.clone()));
                self.borne.clear();
                self.means.leg = index;
                self.means.shut.clear();
                // The first failure is most often the end of the matter.
                let allowance = if failures.is_empty() { effort.per_step } else { effort.per_step / 6 };
                next = self.means.within(allowance, |means| means.accomplish(&at, &leg.deed));
            }
            match next {
                Ok(Some(next)) => at = next,
                Err(Cut::Won) => return Followed::Won,
                Ok(None) if !leg.is_needed => {}
                Ok(None) | Err(Cut::Spent) => {
                    let obstacle = self.means.obstacle.take().unwrap_or(Obstacle::Lacks(Vec::new()));
                    failures.push((Failure { guide, leg: index, obstacle }, at.clone()));
                    if !matches!(shortcut, Shortcut::KnownWin) {
                        break;
                    }
                }
            }
        }
        if failures.is_empty() {
            failures
                .push((Failure { guide, leg: legs.len() - 1, obstacle: Obstacle::Lacks(Vec::new()) }, at));
        }
        Followed::Failed(failures)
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
        // A thing that was to be dropped may be lying somewhere else already.
        let is_rid = |&(spot, holder): &(Spot, u16)| match spot {
            Spot::Place(thing) => holder == deed.room && !at.image.is_carried(game, thing),
            _ => false,
        };
        Ok((is_done || is_there || deed.puts_down && deed.effect.iter().any(is_rid)).then(|| at.clone()))
    }
}
