//! Hunts for dead ends in a game too large to exhaust: where along a winning route can it be ruined?
//!
//! The `survey` finds the moves that do something. Each of the `errands` makes one of them, or leaves a step
//! out, or waits too long, and then looks for a repair. Where there is none, the move to blame becomes one of
//! the `suspects`, for which a far longer search is made, and then a proof is tried.

mod errands;
mod survey;
mod suspects;

use rustc_hash::{FxHashMap, FxHashSet};

use self::errands::{Doubt, Errand, Lapse, Report, Runner, Stand, Way};
use self::survey::{Survey, Urgency};
pub use self::suspects::{Standing, Suspects};
use super::dead_ends::DeadEndFinder;
use super::graph::{Graph, NodeId};
use super::limits::Halt;
use super::repair::{Failure, Playbook, Position};
use super::transcripts::Walk;
use crate::threads;

pub struct Hunt {
    pub playbook: Playbook,
    pub suspects: Suspects,
    survey: Survey,
    /// Those for which no move has yet been blamed.
    doubts: Vec<Doubt>,
    times_doubted: FxHashMap<(Failure, Option<String>), usize>,
    /// The states at which a step needed mending, and a player would try other things. One is kept for each leg.
    stumbles: Vec<Stand>,
    stumbled_legs: FxHashSet<(usize, usize)>,
}

const PHASE: &str = "looking for dead ends";

/// How many errands are run side by side.
const STRIDE: usize = 96;

/// How many times one failure is traced to its cause.
const MOST_DOUBTS: usize = 1;

/// How many turns it waits at every few legs, and at the others.
const LONG_DELAY: usize = 1200;
const LEGS_APART: usize = 16;
const SHORT_DELAY: usize = 120;

/// From how many points of a route it goes to every room.
const TOURS: usize = 16;

impl Hunt {
    pub fn new(playbook: Playbook) -> Hunt {
        Hunt {
            playbook,
            suspects: Suspects::default(),
            survey: Survey::default(),
            doubts: Vec::new(),
            times_doubted: FxHashMap::default(),
            stumbles: Vec::new(),
            stumbled_legs: FxHashSet::default(),
        }
    }

    /// The likeliest lapses come first, so that a short search finds what a long one would.
    pub fn run(&mut self, graph: &mut Graph, finder: &mut DeadEndFinder, walks: &[Walk]) {
        let mut surveys = self.plan(graph, walks);
        surveys.reverse();
        for (urgency, share) in [(Urgency::First, 0.5), (Urgency::Variant, 0.4), (Urgency::Repeat, 0.4)] {
            graph.begin_phase(PHASE, share);
            _ = self.stray(graph, &mut surveys, urgency);
            graph.begin_phase("trying to win again", 0.4);
            _ = self.suspects.test(graph, finder, &mut self.playbook);
        }
        graph.begin_phase("proving dead ends", 0.6);
        _ = self.suspects.prove(graph, finder);
    }

    /// Makes the errands that need no survey, and gives the states to survey, in order, and whether to roam.
    fn plan(&mut self, graph: &Graph, walks: &[Walk]) -> Vec<(Urgency, Vec<Stand>, bool)> {
        let mut routes = Vec::new();
        for (guide, route) in self.playbook.guides.iter().enumerate() {
            let mut stands = Vec::new();
            for (leg, step) in route.legs.iter().enumerate() {
                let stand = Stand { id: step.deed.from, guide, leg };
                let is_new = self.survey.note_route(&step.deed);
                let urgency = if guide == 0 || is_new { Urgency::First } else { Urgency::Repeat };
                if step.is_needed && !step.deed.effect.is_empty() && step.deed.destination.is_none() {
                    self.survey.add(urgency, leg, Errand { stand, lapse: Lapse::Omission });
                }
                let may_begin_clock = leg > 0 && route.legs[leg - 1].deed.changes_world();
                let (urgency, turns) = match leg % LEGS_APART {
                    0 => (urgency, LONG_DELAY),
                    _ if may_begin_clock => (urgency, SHORT_DELAY),
                    _ => (urgency.max(Urgency::Variant), SHORT_DELAY),
                };
                self.survey.add(urgency, leg, Errand { stand, lapse: Lapse::Delay(turns) });
                stands.push(stand);
            }
            routes.push(stands);
        }
        let Some(main) = routes.first().cloned() else { return Vec::new() };
        let mut surveys = vec![(Urgency::First, main.clone(), false)];
        surveys.extend(routes.into_iter().skip(1).map(|stands| (Urgency::Variant, stands, false)));
        let mut tours = Vec::from_iter(0..TOURS);
        tours.sort_by_key(|tour| tour.reverse_bits());
        for (index, tour) in tours.into_iter().enumerate() {
            let urgency = if index < TOURS / 2 { Urgency::Variant } else { Urgency::Repeat };
            surveys.push((urgency, vec![main[main.len() * tour / TOURS]], true));
        }
        for walk in walks {
            let ids = walk.steps.iter().map(|(transition, _)| transition.edge.to);
            surveys.push((Urgency::Repeat, ids.filter_map(|id| self.stand_at(graph, id)).collect(), false));
        }
        surveys.sort_by_key(|survey| survey.0);
        surveys
    }

    /// Each survey is followed by its most urgent errands.
    fn stray(
        &mut self,
        graph: &mut Graph,
        surveys: &mut Vec<(Urgency, Vec<Stand>, bool)>,
        urgency: Urgency,
    ) -> Result<(), Halt> {
        loop {
            self.run_errands(
                graph,
                if surveys.is_empty() { urgency } else { Urgency::First },
                surveys.len(),
            )?;
            let stumbles = std::mem::take(&mut self.stumbles);
            if !stumbles.is_empty() && urgency > Urgency::First {
                self.survey.visit(graph, &mut self.playbook, &stumbles, false)?;
                continue;
            }
            self.stumbles = stumbles;
            let Some((_, stands, roams)) = surveys.last().filter(|survey| survey.0 <= urgency) else {
                return self.run_errands(graph, urgency, 0);
            };
            self.survey.visit(graph, &mut self.playbook, stands, *roams)?;
            if std::env::var("ZDBG").is_ok() {
                eprintln!(
                    "[{:.1}] surveyed {} stands; errands {} first {}",
                    graph.limits.elapsed().as_secs_f64(),
                    stands.len(),
                    self.survey.errands.len(),
                    self.survey.errands.keys().filter(|k| k.urgency == Urgency::First).count()
                );
            } //DBG
            surveys.pop();
        }
    }

    fn run_errands(&mut self, graph: &mut Graph, urgency: Urgency, _left: usize) -> Result<(), Halt> {
        while self.survey.has_begun() {
            graph.check(0)?;
            let mut errands = Vec::new();
            while errands.len() < STRIDE
                && let Some(entry) =
                    self.survey.errands.first_entry().filter(|it| it.key().urgency <= urgency)
            {
                let (rank, errand) = entry.remove_entry();
                if !self.is_needless(graph, &errand) {
                    errands.push((rank, errand));
                }
            }
            if errands.is_empty() {
                break;
            }
            let Playbook { deeds, guides } = &self.playbook;
            let runner = Runner { graph, deeds, guides };
            let reports = threads::map(&errands, |(_, errand)| runner.run(errand));
            if std::env::var("ZDBG").is_ok_and(|it| it == "2") {
                for ((_, e), r) in errands.iter().zip(&reports) {
                    eprintln!(
                        "[{:.1}] work {} leg {}/{} {} won {} blame {:?}",
                        graph.limits.elapsed().as_secs_f64(),
                        r.work,
                        e.stand.guide,
                        e.stand.leg,
                        match &e.lapse {
                            Lapse::Move { turn, .. } => format!(
                                "{} @{}",
                                turn.worded.label,
                                graph.game.world.name(graph[e.stand.id].room)
                            ),
                            Lapse::Omission => "OMIT".into(),
                            Lapse::Delay(n) => format!("DELAY {n}"),
                        },
                        r.is_won,
                        r.doubt.as_ref().map(|b| (
                            b.is_tested,
                            b.last_move().map(|t| t.worded.label.clone()),
                            super::losses::describe(graph.game, guides, &b.failure)
                        ))
                    );
                }
            } //DBG
            for ((rank, errand), report) in errands.into_iter().zip(reports) {
                match report.is_finished {
                    true => self.take_report(graph, &errand, report),
                    false => _ = self.survey.errands.insert(rank, errand),
                }
            }
            self.lay_blame(graph)?;
        }
        Ok(())
    }

    fn lay_blame(&mut self, graph: &mut Graph) -> Result<(), Halt> {
        let Playbook { deeds, guides } = &self.playbook;
        let runner = Runner { graph, deeds, guides };
        let blames =
            threads::map(&self.doubts, |doubt| Some(runner.blame(doubt)).filter(|_| graph.check(0).is_ok()));
        for (doubt, blame) in std::mem::take(&mut self.doubts).into_iter().zip(blames) {
            if std::env::var("ZDBG").is_ok() {
                eprintln!(
                    "[{:.1}] BLAME {:?}",
                    graph.limits.elapsed().as_secs_f64(),
                    blame.as_ref().map(|b| b.as_ref().map(|b| (
                        b.is_time,
                        b.way.turns.last().map(|t| t.worded.label.clone()),
                        super::losses::describe(graph.game, guides, &b.failure)
                    )))
                );
            } //DBG
            match blame {
                Some(Some(blame)) => self.suspects.add(graph, doubt.stand.guide, blame),
                Some(None) => {}
                None => self.doubts.push(doubt),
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
            .any(|id| self.suspects.is_lost(id));
        is_lost
            || matches!(lapse, Lapse::Move { turn, .. } if self.suspects.has_enough_of(graph, stand.id, turn))
    }

    fn take_report(&mut self, graph: &mut Graph, errand: &Errand, report: Report) {
        let guide = errand.stand.guide;
        if let (Lapse::Move { to, .. }, true) = (&errand.lapse, report.is_won) {
            graph.mark_winnable(*to);
        }
        if let Some(Way { from, turns }) = report.fault {
            graph.follow(from, &turns);
        }
        if let Some((leg, Way { from, turns })) = report.stumble
            && self.stumbled_legs.insert((leg, errand.lapse.subject()))
            && let Some(last) = graph.follow(from, &turns).last()
        {
            self.stumbles.push(Stand { id: last.edge.to, guide, leg });
        }
        if let Some(doubt) = report.doubt {
            // A move that loses at once is a cause of its own, whatever else loses the same thing.
            let is_direct = doubt.is_tested && matches!(errand.lapse, Lapse::Move { .. });
            let culprit = doubt.last_move().filter(|_| is_direct).map(|turn| turn.worded.label.clone());
            let times = self.times_doubted.entry((doubt.failure.clone(), culprit)).or_default();
            *times += 1;
            if *times <= MOST_DOUBTS {
                self.doubts.push(doubt);
            }
        }
    }

    fn stand_at(&self, graph: &Graph, id: NodeId) -> Option<Stand> {
        let image = &Position::of(graph, id, 0)?.image;
        Some(Stand {
            id,
            guide: 0,
            leg: self.playbook.guides.first()?.nearest(graph.game, &self.playbook.deeds, image),
        })
    }
}
