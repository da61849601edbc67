//! One way of straying from a winning route, and the search for the move that lost the game, if one did.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use crate::explore::graph::{Graph, NodeId};
use crate::explore::moves::{Move, Turn};
use crate::explore::repair::{Deeds, Failure, Guide, Judgement, Means, Position, QUICK, Repair};
use crate::explore::routes;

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
    /// For up to so many turns.
    Delay(usize),
}

/// Some moves from one of the graph's states.
pub struct Way {
    pub from: NodeId,
    pub turns: Vec<Turn>,
}

#[derive(Default)]
pub struct Report {
    /// False if the phase ended first.
    pub is_finished: bool,
    pub work: u128, //DBG
    /// A win was played after the lapse.
    pub is_won: bool,
    /// The way to where a step first needed mending, and that step's leg.
    pub stumble: Option<(usize, Way)>,
    pub fault: Option<Way>,
    pub doubt: Option<Doubt>,
}

/// Moves after which a step of the route fails.
pub struct Doubt {
    pub stand: Stand,
    /// Each with the leg that is next after it.
    turns: Vec<(Turn, usize)>,
    pub failure: Failure,
    /// False if they go on past the lapse, and no repair has been tried after them.
    pub is_tested: bool,
}

pub struct Blame {
    /// The game can be won before its last move.
    pub way: Way,
    /// Waiting would have done as much harm, and so is the last move.
    pub is_time: bool,
    pub leg: usize,
    pub failure: Failure,
}

pub struct Runner<'r, 'a> {
    pub graph: &'r Graph<'a>,
    pub deeds: &'r Deeds,
    pub guides: &'r [Guide],
}

impl Doubt {
    fn new(stand: Stand, at: &Rc<Position>, failure: Failure, is_tested: bool) -> Doubt {
        let legs = at.trail().into_iter().skip(1).map(|it| it.leg);
        Doubt { stand, turns: at.turns().into_iter().zip(legs).collect(), failure, is_tested }
    }

    pub fn last_move(&self) -> Option<&Turn> {
        self.turns.last().map(|(turn, _)| turn)
    }
}

impl Lapse {
    /// The thing that it is done to, or 0.
    pub fn subject(&self) -> usize {
        match self {
            Lapse::Move { turn, .. } if let Move::Offered(intent) = turn.worded.chosen => {
                intent.things[0].into()
            }
            _ => 0,
        }
    }
}

impl<'r, 'a> Runner<'r, 'a> {
    pub fn run(&self, Errand { stand, lapse }: &Errand) -> Report {
        let t0 = self.graph.limits.elapsed(); //DBG
        let mut repair = self.repair(stand.guide);
        let mut report = Report { is_finished: true, ..Report::default() };
        let Some(start) = self.commit(&mut repair, *stand, lapse) else { return report };
        repair.is_careless = true;
        repair.may_rejoin = matches!(lapse, Lapse::Omission | Lapse::Move { is_timeless: true, .. });
        let judgement = repair.judge(&start);
        let way = |turns| Way { from: stand.id, turns };
        report.stumble = repair.stumble.take().map(|(leg, at)| (leg, way(at.turns())));
        report.fault = repair.means.fault.take().map(way);
        report.is_won = matches!(judgement, Judgement::Won | Judgement::Rescued(..));
        report.doubt = match judgement {
            Judgement::Failed(failure) => Some(Doubt::new(*stand, &start, failure, true)),
            Judgement::Rescued(at, failure) => Some(Doubt::new(*stand, &at, failure, false)),
            _ => None,
        };
        report.work = (self.graph.limits.elapsed() - t0).as_millis(); //DBG
        report.is_finished = self.graph.check(0).is_ok();
        report
    }

    fn repair(&self, guide: usize) -> Repair<'r, 'a> {
        Repair::new(Means::new(self.graph, self.deeds, QUICK), self.guides, guide)
    }

    /// Where the lapse leads.
    fn commit(&self, repair: &mut Repair, stand: Stand, lapse: &Lapse) -> Option<Rc<Position>> {
        let leg = stand.leg + usize::from(matches!(lapse, Lapse::Omission));
        let mut at = Position::of(self.graph, stand.id, leg)?;
        repair.means.leg = leg;
        match lapse {
            Lapse::Move { turn, .. } => return repair.means.play(&at, turn).ok()?,
            Lapse::Omission => {}
            &Lapse::Delay(turns) => {
                let mut seen = FxHashSet::default();
                for _ in 0..turns {
                    let Some(next) = repair.means.wait(&at).ok()? else { break };
                    let is_by_chance = next.came_by.as_ref().is_some_and(|(_, turn)| turn.seed.is_some());
                    if !seen.insert(next.identity) && !(is_by_chance && self.graph.game.has_chance) {
                        break;
                    }
                    at = next;
                }
            }
        }
        Some(at)
    }

    /// Finds the first move after which there is no repair, if there is one.
    pub fn blame(&self, doubt: &Doubt) -> Option<Blame> {
        let stand = doubt.stand;
        let mut means = Means::new(self.graph, self.deeds, QUICK);
        let mut lost = Position::of(self.graph, stand.id, stand.leg)?;
        for (turn, leg) in &doubt.turns {
            means.leg = *leg;
            lost = means.play(&lost, turn).ok()??;
        }
        let mut failure =
            if doubt.is_tested { doubt.failure.clone() } else { self.failure_at(stand.guide, &lost)? };
        let (mut from, mut trail) = (stand.id, lost.trail());
        if !self.graph[from].is_winnable
            && let Some(earlier) = self.failure_at(stand.guide, &trail[0])
        {
            (from, trail) = self.trail_to(stand)?;
            failure = earlier;
        }
        let (mut alive, mut dead) = (0, trail.len() - 1);
        while dead > alive + 1 {
            let middle = alive.midpoint(dead);
            match self.failure_at(stand.guide, &trail[middle]) {
                Some(earlier) => (dead, failure) = (middle, earlier),
                None => alive = middle,
            }
        }
        let mut last = trail.get(alive + 1)?.clone();
        means.leg = trail[alive].leg;
        let mut is_time = false;
        if let Ok(Some(later)) = means.wait(&trail[alive])
            && let Some(by_waiting) = self.failure_at(stand.guide, &later)
        {
            (last, failure, is_time) = (later, by_waiting, true);
        }
        Some(Blame { way: Way { from, turns: last.turns() }, is_time, leg: last.leg, failure })
    }

    fn failure_at(&self, guide: usize, at: &Rc<Position>) -> Option<Failure> {
        if let Judgement::Failed(failure) = self.repair(guide).judge(at) { Some(failure) } else { None }
    }

    /// From the last state on the way there that is known to be winnable.
    fn trail_to(&self, stand: Stand) -> Option<(NodeId, Vec<Rc<Position>>)> {
        let way = routes::shortest(self.graph, &self.graph.start_ids(), |id| id == stand.id);
        let way = &way[way.iter().rposition(|it| self.graph[it.from].is_winnable)?..];
        let leg_at = |id| {
            let image = &Position::of(self.graph, id, 0)?.image;
            Some(self.guides[stand.guide].nearest(self.graph.game, self.deeds, image))
        };
        let mut means = Means::new(self.graph, self.deeds, QUICK);
        let mut at = Position::of(self.graph, way[0].from, leg_at(way[0].from)?)?;
        for transition in way {
            means.leg = leg_at(transition.edge.to)?;
            at = means.play(&at, &transition.edge.turn).ok()??;
        }
        Some((way[0].from, at.trail()))
    }
}
