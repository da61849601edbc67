//! Hunts for dead ends in a game too large to exhaust: where along a winning route can it be ruined?
//!
//! The `survey` finds the moves that do something. Each of the `errands` makes one of them, or leaves a step
//! out, or waits too long, and then looks for a repair; `haste` finds the steps that go wrong if they come too
//! early. Where there is no repair, the move to blame becomes one of the `suspects`, for which ever longer
//! searches are made, and a proof is tried.

mod errands;
mod haste;
mod survey;
mod suspects;

use rustc_hash::FxHashSet;

use self::errands::{Doubt, Errand, Lapse, Report, Runner, Stand, Stumble, Way};
use self::survey::{Survey, Urgency};
pub use self::suspects::{Standing, Suspects};
use super::dead_ends::{Cause, DeadEndFinder};
use super::features::hash;
use super::graph::{Graph, NodeId};
use super::limits::Halt;
use super::repair::{Harmless, Obstacle, Playbook, Position, QUICK};
use super::spots::Spot;
use super::transcripts::Walk;
use crate::threads;

pub struct Hunt {
    pub playbook: Playbook,
    pub suspects: Suspects,
    survey: Survey,
    /// The errands that are needless unless some suspect is cleared.
    put_off: Vec<(Urgency, Errand)>,
    /// The errands that have failed, and for which no move has yet been blamed.
    doubts: Vec<Doubt>,
    /// A hash of each way of failing that has been met.
    doubted: FxHashSet<u64>,
    /// The states from which an errand has run out of time.
    late: FxHashSet<NodeId>,
    visited_last: bool,
    harmless: Harmless,
    /// The key of each stumble that has been met.
    stumbles: FxHashSet<u64>,
}

const PHASE: &str = "looking for dead ends";
const TESTING: &str = "trying to win again";

/// How many errands are run side by side.
const STRIDE: usize = 64;
const BLAMES: usize = 6;

/// How many turns it waits at every few legs, and at the others.
const LONG_DELAY: usize = 1200;
const LEGS_APART: usize = 16;
const SHORT_DELAY: usize = 120;

/// From about how many points of the first route it goes to every room, before anything is repeated.
const TOURS: usize = 24;

impl Hunt {
    pub fn new(playbook: Playbook) -> Hunt {
        Hunt {
            playbook,
            suspects: Suspects::default(),
            survey: Survey::default(),
            put_off: Vec::new(),
            doubts: Vec::new(),
            doubted: FxHashSet::default(),
            late: FxHashSet::default(),
            visited_last: false,
            harmless: Harmless::default(),
            stumbles: FxHashSet::default(),
        }
    }

    /// The likeliest lapses come first, so that a short search finds most of what a long one would.
    pub fn run(&mut self, graph: &mut Graph, finder: &mut DeadEndFinder, walks: &[Walk]) {
        self.plan(graph, walks);
        graph.begin_phase(PHASE, 0.72);
        _ = self.stray(graph, Urgency::Second);
        graph.begin_phase(TESTING, 0.9);
        _ = self.test(graph, finder, Standing::Likely);
        graph.begin_phase(TESTING, 0.6);
        _ = self.test(graph, finder, Standing::Likelier);
        // What is left is seldom a dead end, so only the longer search is trusted with it.
        graph.begin_phase(PHASE, 0.45);
        _ = self.stray(graph, Urgency::Repeat);
        graph.begin_phase(TESTING, 0.7);
        _ = self.test(graph, finder, Standing::Likelier);
        graph.begin_phase("proving dead ends", 0.35);
        _ = self.suspects.prove(graph, finder);
        graph.begin_phase(TESTING, 0.8);
        _ = self.suspects.test(graph, finder, &mut self.playbook, Standing::Likeliest);
    }

    /// Where a move is cleared, a later one may be to blame.
    fn test(&mut self, graph: &mut Graph, finder: &mut DeadEndFinder, aim: Standing) -> Result<(), Halt> {
        self.suspects.test(graph, finder, &mut self.playbook, aim)?;
        for (urgency, errand) in std::mem::take(&mut self.put_off) {
            self.survey.errands.add(urgency, 0, errand);
        }
        self.doubts.splice(..0, self.suspects.reopen());
        self.lay_blame(graph)?;
        self.suspects.test(graph, finder, &mut self.playbook, aim)
    }

    fn plan(&mut self, graph: &Graph, walks: &[Walk]) {
        let Hunt { playbook, survey, .. } = self;
        for (guide, route) in playbook.guides.iter().enumerate() {
            for (leg, step) in route.legs.iter().enumerate() {
                let stand = Stand { id: step.deed.from, guide, leg };
                let urgency = match survey.note_route(&step.deed) {
                    _ if guide == 0 => Urgency::First,
                    true => Urgency::Variant,
                    false => Urgency::Repeat,
                };
                survey.plan_visit(graph, urgency, stand, 0);
                if step.is_needed && !step.deed.effect.is_empty() && step.deed.destination.is_none() {
                    survey.errands.add(urgency, 0, Errand { stand, lapse: Lapse::Omission });
                    if guide == 0 {
                        survey.errands.add(Urgency::Second, 0, Errand { stand, lapse: Lapse::Haste });
                    }
                }
                let may_begin_clock = leg > 0 && route.legs[leg - 1].deed.changes_world();
                let (urgency, turns) = match leg % LEGS_APART {
                    0 => (urgency, LONG_DELAY),
                    _ if may_begin_clock => (urgency, SHORT_DELAY),
                    _ => (urgency.max(Urgency::Variant), SHORT_DELAY),
                };
                survey.errands.add(urgency, 0, Errand { stand, lapse: Lapse::Delay(turns) });
            }
        }
        let Some(main) = playbook.guides.first() else { return };
        // A thing is most at risk between its finding and its use, and a change may matter only for a move or two.
        let mut last_tour = None;
        // A title page or a question may come first.
        for (leg, step) in
            main.legs.iter().enumerate().skip_while(|(_, step)| !graph[step.deed.from].has_control)
        {
            let effect = last_tour.map(|_| &main.legs[leg - 1].deed.effect);
            let is_find =
                |&(spot, holder): &(Spot, u16)| matches!(spot, Spot::Place(_)) && holder == step.deed.player;
            let is_due = last_tour.is_none_or(|last| leg >= last + main.legs.len() / TOURS);
            let stand = Stand { id: step.deed.from, guide: 0, leg };
            match effect {
                Some(effect) if effect.is_empty() => continue,
                Some(effect) if !is_due || !effect.iter().any(is_find) => {
                    survey.plan_visit(graph, Urgency::Tour, stand, 1);
                    survey.plan_visit(graph, Urgency::Repeat, stand, usize::MAX);
                }
                _ => {
                    survey.plan_visit(graph, Urgency::Tour, stand, usize::MAX);
                    last_tour = Some(leg);
                }
            }
        }
        for (transition, _) in walks.iter().flat_map(|walk| &walk.steps) {
            if let Some(at) =
                Position::of(graph, transition.edge.to, 0).filter(|_| !graph[transition.edge.to].is_winnable)
            {
                let leg = main.nearest(graph.game, &playbook.deeds, &at.image);
                survey.plan_visit(graph, Urgency::Repeat, Stand { id: transition.edge.to, guide: 0, leg }, 0);
            }
        }
    }

    /// The first route is surveyed before any errand, since repairs draw on what that finds.
    fn stray(&mut self, graph: &mut Graph, least: Urgency) -> Result<(), Halt> {
        self.lay_blame(graph)?;
        loop {
            let visit = self.survey.visits.urgency().filter(|&it| it <= least);
            match (visit, self.survey.errands.urgency().filter(|&it| it <= least)) {
                (None, None) => return Ok(()),
                (Some(visit), errand)
                    if errand.is_none_or(|errand| {
                        visit < errand || visit == errand && self.has_visit_turn(visit)
                    }) =>
                {
                    self.survey.visit(graph, &mut self.playbook, visit)?;
                }
                (_, errand) => self.run_errands(graph, errand.unwrap_or(least))?,
            }
        }
    }

    /// Visits and errands of one urgency take turns.
    fn has_visit_turn(&mut self, urgency: Urgency) -> bool {
        self.visited_last = !self.visited_last;
        self.visited_last || urgency == Urgency::First
    }

    fn run_errands(&mut self, graph: &mut Graph, urgency: Urgency) -> Result<(), Halt> {
        let errands = self.survey.errands.take(urgency, STRIDE).into_iter();
        let (needless, errands): (Vec<_>, Vec<_>) =
            errands.partition(|errand| self.is_needless(graph, errand));
        self.put_off.extend(needless.into_iter().map(|errand| (urgency, errand)));
        let runner = Runner { graph, playbook: &self.playbook, harmless: &self.harmless };
        let reports = threads::map(&errands, |errand| runner.run(errand));
        for (errand, report) in errands.into_iter().zip(reports) {
            match report {
                Ok(report) => self.take_report(graph, errand, report),
                Err(_) => self.survey.errands.add(urgency, 0, errand),
            }
        }
        self.lay_blame(graph)
    }

    fn lay_blame(&mut self, graph: &mut Graph) -> Result<(), Halt> {
        loop {
            // A state off the route may have been lost already, and against the clock any move can be the last straw.
            self.doubts.retain(|Doubt { errand, failure, effort }| {
                let is_direct =
                    graph[errand.stand.id].is_winnable && matches!(errand.lapse, Lapse::Move { .. });
                effort.is_dogged
                    || !self.suspects.explain(failure, |cause| !is_direct || *cause == Cause::Time)
            });
            if self.doubts.is_empty() {
                return graph.check(0);
            }
            self.blame_some(graph)?;
        }
    }

    fn blame_some(&mut self, graph: &mut Graph) -> Result<(), Halt> {
        let runner = Runner { graph, playbook: &self.playbook, harmless: &self.harmless };
        // A few at a time, since what one finds may explain the rest.
        let doubts = Vec::from_iter(self.doubts.drain(..self.doubts.len().min(BLAMES)));
        let blames = threads::map(&doubts, |doubt| runner.blame(&doubt.errand, doubt.effort));
        for (doubt, blame) in doubts.into_iter().zip(blames) {
            match blame {
                Ok(Some(blame)) => self.suspects.add(graph, doubt, blame),
                Ok(None) => {}
                Err(_) => self.doubts.push(doubt),
            }
        }
        graph.check(0)
    }

    /// Whether the game is already lost before it, or its move is already under suspicion.
    fn is_needless(&self, graph: &Graph, Errand { stand, lapse }: &Errand) -> bool {
        let line = std::iter::successors(Some(stand.id), |id| self.survey.parents.get(id).copied());
        let is_lost = line
            .take_while(|&id| !graph[id].is_winnable)
            .take(self.survey.parents.len() + 1)
            .any(|id| self.late.contains(&id) || self.suspects.is_lost(id));
        is_lost
            || matches!(lapse, Lapse::Move { turn, .. } if self.suspects.has_enough_of(graph, stand.id, turn))
    }

    /// A thing that is used up is no loss if it has done its work, so it must be seen to be harmless alone.
    fn bear(&mut self, borne: Harmless) {
        let is_alone = |thing| borne.keys().all(|(other, _)| other.subject() == Some(thing));
        for (&fact, &leg) in &borne {
            if !matches!(fact.0, Spot::Place(thing) if !is_alone(thing)) {
                let since = self.harmless.entry(fact).or_insert(leg);
                *since = leg.min(*since);
            }
        }
    }

    fn take_report(&mut self, graph: &mut Graph, errand: Errand, report: Report) {
        let guide = errand.stand.guide;
        if let (Lapse::Move { to, .. }, true) = (&errand.lapse, report.is_won) {
            graph.mark_winnable(*to);
        }
        if let Some(Way { from, turns }) = report.fault {
            graph.follow(from, &turns);
        }
        self.bear(report.harmless);
        for Stumble { way: Way { from, turns }, leg, key } in report.stumbles {
            if self.stumbles.insert(key)
                && let Some(last) = graph.follow(from, &turns).last()
            {
                // A player whose step has failed tries other things.
                self.survey.plan_visit(graph, Urgency::Tour, Stand { id: last.edge.to, guide, leg }, 0);
            }
        }
        let Some(failure) = report.failure else { return };
        // Each move is a cause of its own, whatever else loses the same thing; and a thing may be left or destroyed.
        let culprit = match &errand.lapse {
            Lapse::Move { turn, .. } => turn.worded.label.as_str(),
            Lapse::Omission | Lapse::Haste => "",
            Lapse::Delay(_) => " ",
        };
        let is_gone = matches!(&failure.obstacle, Obstacle::Lacks(lacks) if lacks.iter().any(|lack| lack.found == 0 && lack.spot != Spot::Scripts));
        let failed_move = &self.playbook.guides[guide].legs[failure.leg].deed.turn.worded.label;
        if self.suspects.explain(&failure, |cause| *cause == Cause::Time) {
            self.late.insert(errand.stand.id);
        } else if self.doubted.insert(hash((culprit, failed_move, (failure.spots(), is_gone)))) {
            self.doubts.push(Doubt { errand, failure, effort: QUICK });
        }
    }
}
