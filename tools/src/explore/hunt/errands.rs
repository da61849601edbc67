//! One way of straying from a winning route, and the search for the move that lost the game, if one did.

use std::cell::Cell;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::haste;
use crate::explore::features::hash;
use crate::explore::graph::{Graph, NodeId};
use crate::explore::limits::Halt;
use crate::explore::moves::Turn;
use crate::explore::repair::{
    Effort, Failure, Followed, Harmless, Means, Playbook, Position, QUICK, Repair, Shortcut, find_lacks,
};
use crate::explore::routes;
use crate::explore::spots::Spot;

#[derive(Clone)]
pub struct Errand {
    pub stand: Stand,
    pub lapse: Lapse,
}

/// A state, with the leg of a route that would be next there.
#[derive(Clone, Copy)]
pub struct Stand {
    pub id: NodeId,
    pub guide: usize,
    pub leg: usize,
}

#[derive(Clone)]
pub enum Lapse {
    /// `is_timeless` says that it leaves clocks and scripts as waiting would.
    Move { turn: Turn, to: NodeId, is_timeless: bool },
    /// The leg is left out.
    Omission,
    /// So it is, and the later ones are done without it, as far as they can be.
    Haste,
    /// For up to so many turns.
    Delay(usize),
}

/// Some moves from one of the graph's states.
pub struct Way {
    pub from: NodeId,
    pub turns: Vec<Turn>,
}

/// What came of going on with the route after a lapse.
#[derive(Default)]
pub struct Report {
    pub is_won: bool,
    pub harmless: Harmless,
    pub stumbles: Vec<Stumble>,
    pub fault: Option<Way>,
    pub failure: Option<Failure>,
}

/// Where a step did not go as it does on the route.
pub struct Stumble {
    pub way: Way,
    pub leg: usize,
    /// Equal for those at which the same step goes wrong in the same way.
    pub key: u64,
}

/// An errand that has failed.
pub struct Doubt {
    pub errand: Errand,
    pub failure: Failure,
    /// With which to look for the move to blame.
    pub effort: Effort,
}

pub struct Blame {
    pub way: Way,
    /// Whether a win was played from just before its last move.
    pub is_first: bool,
    /// The moves of that win, if it was a repair.
    pub win_before: Vec<Turn>,
    /// Waiting would have done as much harm, and so is the last move.
    pub is_time: bool,
    pub leg: usize,
    pub failures: Vec<Failure>,
}

pub struct Runner<'r, 'a> {
    pub graph: &'r Graph<'a>,
    pub playbook: &'r Playbook,
    /// For the first route.
    pub harmless: &'r Harmless,
}

/// In turns.
const SAFE_MARGIN: usize = 25;

impl<'r, 'a> Runner<'r, 'a> {
    pub fn run(&self, Errand { stand, lapse }: &Errand) -> Result<Report, Halt> {
        let mut report = Report::default();
        if matches!(lapse, Lapse::Haste) {
            report.stumbles = haste::surprises(self.graph, self.playbook, *stand);
            return self.graph.check(0).map(|()| report);
        }
        let mut repair = self.repair(stand.guide, QUICK);
        if let Some(start) = commit(&mut repair.means, *stand, lapse) {
            let may_rejoin = stand.guide == 0
                && !matches!(lapse, Lapse::Delay(_) | Lapse::Move { is_timeless: false, .. });
            match repair
                .go_on(&start, if may_rejoin { Shortcut::Rejoining(self.harmless) } else { Shortcut::None })
            {
                Followed::Won => report.is_won = true,
                Followed::Rejoined => {}
                Followed::Failed(mut failures) => report.failure = Some(failures.remove(0).0),
            }
        }
        let way = |turns| Way { from: stand.id, turns };
        if let Some((leg, at)) = repair.stumble
            && let deed = &self.playbook.guides[stand.guide].legs[leg].deed
            && at.room == deed.room
        {
            // Wherever a thing has been left, the player has the same choices without it.
            let (lacks, _) = find_lacks(self.graph, deed, &at, &[]);
            let lacks = lacks
                .iter()
                .map(|it| (it.spot, if matches!(it.spot, Spot::Place(_)) { 0 } else { it.found }));
            let key = hash((deed.signature(), Vec::from_iter(lacks)));
            report.stumbles.push(Stumble { way: way(at.turns()), leg, key });
        }
        if report.failure.is_none() {
            report.harmless = repair.borne;
        }
        report.fault = repair.means.fault.map(way);
        self.graph.check(0).map(|()| report)
    }

    /// For an errand that has failed: the first move after which there is no repair, if there is one. That
    /// need not be the lapse, since a key that is dropped is lost only when the door shuts.
    pub fn blame(&self, Errand { stand, lapse }: &Errand, effort: Effort) -> Result<Option<Blame>, Halt> {
        let last_win = Cell::new(Vec::new());
        let judge = |at: &Rc<Position>| {
            let mut repair = self.repair(stand.guide, effort);
            let failures = repair.judge(at);
            if let Some(turns) = repair.means.win {
                last_win.set(turns.into_iter().skip(at.turns().len()).collect());
            }
            failures
        };
        let mut repair = self.repair(stand.guide, QUICK);
        let Some(start) = commit(&mut repair.means, *stand, lapse) else { return self.nobody() };
        let (mut from, mut trail) = (stand.id, start.trail());
        let mut failures = judge(&start)?;
        if failures.is_empty() {
            let Followed::Failed(failed) = repair.go_on(&start, Shortcut::None) else { return self.nobody() };
            let (_, at) = &failed[0];
            trail = at.trail().split_off(trail.len() - 1);
            failures = judge(at)?;
        } else if !self.graph[from].is_winnable
            && let earlier @ [_, ..] = &judge(&trail[0])?[..]
            && let Some(longer) = self.trail_to(*stand)
        {
            (from, trail) = longer;
            failures = earlier.to_vec();
        }
        if failures.is_empty() || trail.len() < 2 {
            return Ok(None);
        }
        let (mut alive, mut dead) = (0, trail.len() - 1);
        while dead > alive + 1 {
            let middle = alive.midpoint(dead);
            match judge(&trail[middle])? {
                earlier if earlier.is_empty() => alive = middle,
                earlier => (dead, failures) = (middle, earlier),
            }
        }
        if matches!(lapse, Lapse::Delay(_)) && Rc::ptr_eq(&trail[trail.len() - 1], &start) {
            // Just when it is too late depends on how well one plays, so the example is well past that.
            let last = &trail[(dead + SAFE_MARGIN).min(trail.len() - 1)];
            let way = Way { from, turns: last.turns() };
            return Ok(Some(Blame {
                way,
                is_time: true,
                is_first: false,
                win_before: Vec::new(),
                leg: last.leg,
                failures,
            }));
        }
        let (mut last, mut is_time, win_before) = (trail[dead].clone(), false, last_win.take());
        repair.means.leg = trail[alive].leg;
        if let Ok(Some(later)) = repair.means.wait(&trail[alive]) {
            let by_waiting = if later.identity == last.identity { failures.clone() } else { judge(&later)? };
            if !by_waiting.is_empty() {
                (last, failures, is_time) = (later, by_waiting, true);
            }
        }
        Ok(Some(Blame {
            way: Way { from, turns: last.turns() },
            is_time,
            is_first: true,
            win_before,
            leg: last.leg,
            failures,
        }))
    }

    fn repair(&self, guide: usize, effort: Effort) -> Repair<'r, 'a> {
        Repair::new(Means::new(self.graph, &self.playbook.deeds, effort), &self.playbook.guides, guide)
    }

    fn nobody(&self) -> Result<Option<Blame>, Halt> {
        self.graph.check(0).map(|()| None)
    }

    /// From the last state on the way there that is known to be winnable.
    fn trail_to(&self, stand: Stand) -> Option<(NodeId, Vec<Rc<Position>>)> {
        let Playbook { deeds, guides } = self.playbook;
        let way = routes::shortest(self.graph, &self.graph.start_ids(), |id| id == stand.id);
        let way = &way[way.iter().rposition(|it| self.graph[it.from].is_winnable)?..];
        let leg_at = |id| {
            Some(guides[stand.guide].nearest(self.graph.game, deeds, &Position::of(self.graph, id, 0)?.image))
        };
        let mut means = Means::new(self.graph, deeds, QUICK);
        let mut at = Position::of(self.graph, way[0].from, leg_at(way[0].from)?)?;
        for transition in way {
            means.leg = leg_at(transition.edge.to)?;
            at = means.play(&at, &transition.edge.turn).ok()??;
        }
        Some((way[0].from, at.trail()))
    }
}

/// Where the lapse leads.
fn commit(means: &mut Means, stand: Stand, lapse: &Lapse) -> Option<Rc<Position>> {
    means.leg = stand.leg + usize::from(matches!(lapse, Lapse::Omission));
    let mut at = Position::of(means.graph, stand.id, means.leg)?;
    match lapse {
        Lapse::Move { turn, .. } => return means.play(&at, turn).ok()?,
        Lapse::Omission | Lapse::Haste => {}
        &Lapse::Delay(turns) => {
            let mut seen = FxHashSet::default();
            for _ in 0..turns {
                let Some(next) = means.wait(&at).ok()? else { break };
                let has_drawn = next.came_by.as_ref().is_some_and(|(_, turn)| turn.seed.is_some());
                let is_by_chance = has_drawn && means.graph.game.has_chance;
                if !seen.insert(next.identity) && !is_by_chance {
                    break;
                }
                at = next;
            }
        }
    }
    Some(at)
}
