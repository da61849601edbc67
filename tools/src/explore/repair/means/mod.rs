//! Gets one deed done from a state that it was not found in: goes to its room, and makes good what it lacks.

mod remedies;
mod searching;

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::deeds::{Deed, Deeds};
use super::lacks::{self, Lack};
use super::position::Position;
use crate::explore::graph::Graph;
use crate::explore::moves::{Seed, Turn};
use crate::explore::spots::Spot;
use crate::explore::trial::Trial;
use crate::explore::walker::Outcome;
use crate::model::Object;

pub struct Means<'m, 'a> {
    pub graph: &'m Graph<'a>,
    pub deeds: &'m Deeds,
    pub effort: Effort,
    /// Roughly, how many moves have been played, and at how many the present task must be given up.
    pub work: usize,
    pub limit: usize,
    /// The leg that new positions are on.
    pub leg: usize,
    /// The first thing that stood in the way since this was last cleared.
    pub obstacle: Option<Obstacle>,
    /// The passages that are shut, by the rooms that they join and their move's label.
    pub shut: FxHashSet<(Object, Object, String)>,
    /// A room that no journey may enter.
    pub barred: Option<Object>,
    /// The way to the first fault that was met.
    pub fault: Option<Vec<Turn>>,
    /// The way to the last win, or to a state that is known to lead to one.
    pub win: Option<Vec<Turn>>,
    /// What is being made good, outermost first.
    pursuits: Vec<(Spot, u16)>,
    /// What the present task has failed to make good.
    given_up: Vec<(Spot, u16)>,
    /// What has been made good, and is being brought to where it is wanted.
    kept: Vec<Spot>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Effort {
    /// How much work one step may take.
    pub per_step: usize,
    /// How many lacks may be pursued, one for the sake of another.
    pub depth: usize,
    /// How many turns to wait for a step to work.
    pub patience: usize,
    /// How many states have all their moves tried, where nothing that is known will do.
    pub breadth: usize,
    /// Whether it waits and searches even where that is unlikely to help.
    pub is_dogged: bool,
}

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Obstacle {
    /// It is empty if no one spot is to blame.
    Lacks(Vec<Lack>),
    /// No known passage leads from the one room to the other.
    NoWay(Object, Object),
}

/// Why an attempt ends before it has succeeded or failed.
pub enum Cut {
    Won,
    Spent,
}

/// None if it could not be done.
pub type Tried = Result<Option<Rc<Position>>, Cut>;

/// How many seeds are tried for a move that goes wrong by chance.
const LUCKY_SEEDS: usize = 8;

/// How many lacks of one deed are made good with no fewer left than before.
const MOST_ROUNDS: usize = 5;

/// How many passages may turn out to be shut, on one journey.
const MOST_DETOURS: usize = 6;

impl<'m, 'a> Means<'m, 'a> {
    pub fn new(graph: &'m Graph<'a>, deeds: &'m Deeds, effort: Effort) -> Means<'m, 'a> {
        Means {
            graph,
            deeds,
            effort,
            work: 0,
            limit: usize::MAX,
            leg: 0,
            obstacle: None,
            shut: FxHashSet::default(),
            barred: None,
            fault: None,
            win: None,
            pursuits: Vec::new(),
            given_up: Vec::new(),
            kept: Vec::new(),
        }
    }

    /// Gives a task its own allowance of work. It fails if that is spent.
    pub fn within(&mut self, allowance: usize, task: impl FnOnce(&mut Self) -> Tried) -> Tried {
        let (limit, depth) = (self.limit, self.pursuits.len());
        self.limit = limit.min(self.work + allowance);
        self.given_up.clear();
        let result = task(self);
        self.limit = limit;
        self.pursuits.truncate(depth);
        match result {
            Err(Cut::Spent) if self.work < limit && self.graph.check(0).is_ok() => Ok(None),
            result => result,
        }
    }

    pub fn accomplish(&mut self, at: &Rc<Position>, deed: &Deed) -> Tried {
        let Some(at) = self.become_player(at, deed.player)? else { return Ok(None) };
        match deed.destination {
            Some(room) if at.room != deed.room && deed.effect.is_empty() => return self.travel(&at, room),
            _ => {}
        }
        let Some(at) = self.travel(&at, deed.room)? else { return Ok(None) };
        self.insist(&at, deed)
    }

    /// Makes the deed's move once, with as much luck as it needs.
    pub fn attempt(&mut self, at: &Rc<Position>, deed: &Deed) -> Tried {
        let game = self.graph.game;
        self.with_luck(at, &deed.turn, &deed.effect, |next| {
            deed.has_worked(game, &at.image, &next.image, next.room)
        })
    }

    pub fn travel(&mut self, from: &Rc<Position>, room: Object) -> Tried {
        let deeds = self.deeds;
        let key = |deed: &Deed| (deed.room, deed.destination.unwrap_or(0), deed.turn.worded.label.clone());
        let player = from.image.player(self.graph.game);
        'ways: for _ in 0..MOST_DETOURS {
            let is_open = |deed: &Deed| {
                deed.destination != self.barred && (self.shut.is_empty() || !self.shut.contains(&key(deed)))
            };
            let Some(way) = deeds.way(from.room, room, is_open) else { break };
            let mut at = from.clone();
            for passage in way {
                // What a passage lacks cannot be fetched through it.
                self.shut.insert(key(passage));
                let next = match passage.player == player {
                    true => self.insist(&at, passage),
                    false => self.attempt(&at, passage),
                };
                if !matches!(next, Ok(None)) {
                    self.shut.remove(&key(passage));
                }
                let Some(next) = next? else { continue 'ways };
                at = next;
            }
            return Ok(Some(at));
        }
        Ok(self.fail(Obstacle::NoWay(from.room, room)))
    }

    /// Makes a lack good, and comes back without undoing that.
    pub fn fetch(&mut self, at: &Rc<Position>, lack: Lack) -> Tried {
        let Some(there) = self.make_good(at, lack)? else { return Ok(None) };
        self.kept.push(lack.spot);
        let back = self.travel(&there, at.room);
        self.kept.pop();
        back
    }

    pub fn play(&mut self, at: &Rc<Position>, turn: &Turn) -> Tried {
        self.spend(1)?;
        match self.graph.trials.try_turn(&at.state, turn) {
            Some(trial) => self.arrive(at, trial),
            None => Ok(None),
        }
    }

    /// None also if nothing changes.
    pub fn wait(&mut self, at: &Rc<Position>) -> Tried {
        self.spend(1)?;
        let Some(trial) = self.graph.trials.try_wait(&at.state, self.fresh_seed()) else { return Ok(None) };
        let is_still = trial.seed.is_none() && Some(trial.identity) == at.identity;
        if is_still { Ok(None) } else { self.arrive(at, trial) }
    }

    /// The position is in the deed's room.
    fn insist(&mut self, start: &Rc<Position>, deed: &Deed) -> Tried {
        let (game, mut at) = (self.graph.game, start.clone());
        let mut is_untimely = false;
        let (mut rounds, mut fewest) = (0, usize::MAX);
        while rounds < MOST_ROUNDS {
            if let Some(next) = self.attempt(&at, deed)? {
                return Ok(Some(next));
            }
            let (lacks, plays) = lacks::find(self.graph, deed, &at, &self.kept);
            self.spend(plays)?;
            rounds += usize::from(lacks.len() >= fewest);
            fewest = fewest.min(lacks.len());
            if !lacks.is_empty()
                && lacks.iter().all(|lack| deed.value_given(lack.spot) == Some(lack.found))
                && deed.destination.is_none()
                && (deed.is_done(game, &at.image) || !deed.uses_up_what_is_missing(game, &at.image))
            {
                // It fails only because it has been done.
                return Ok(Some(at));
            }
            let earlier = self.obstacle.clone();
            self.fail(Obstacle::Lacks(lacks.clone()));
            is_untimely = lacks.iter().all(|lack| self.deeds.drift.has(lack.spot));
            if is_untimely && let Some(next) = self.wait_for(&at, deed)? {
                self.obstacle = earlier;
                return Ok(Some(next));
            }
            let mut mended = None;
            let (burdens, lacks): (Vec<Lack>, _) = lacks.iter().partition(|it| self.kept.contains(&it.spot));
            for &lack in &lacks {
                if let Some(next) = self.do_elsewhere(&at, deed, lack)? {
                    self.obstacle = earlier;
                    return Ok(Some(next));
                }
                mended = self.fetch(&at, lack)?;
                if mended.is_some() {
                    break;
                }
            }
            if mended.is_none()
                && let Some(burden) = burdens.first()
            {
                return self.make_room(&at, deed, burden.spot);
            }
            let Some(next) = mended else { break };
            self.obstacle = earlier;
            at = next;
            if deed.is_done(game, &at.image) {
                return Ok(Some(at));
            }
        }
        // The same line of a menu may have another number now.
        let is_bare = !deed.turn.worded.chosen.has_things() && deed.destination.is_none();
        if !is_untimely && !is_bare && !self.effort.is_dogged {
            return Ok(None);
        }
        if !is_untimely
            && self.effort.is_dogged
            && let Some(next) = self.wait_for(&at, deed)?
        {
            return Ok(Some(next));
        }
        let example = Position::of(self.graph, deed.from, 0).unwrap_or_else(|| at.clone());
        self.search(&at, &example.image, false, &mut |means, at| match at.room == deed.room {
            _ if deed.is_done(means.graph.game, &at.image) || Some(at.room) == deed.destination => {
                Ok(Some(at.clone()))
            }
            true => means.attempt(at, deed),
            false => Ok(None),
        })
    }

    /// A deed that is done to something that has gone elsewhere may be done there.
    fn do_elsewhere(&mut self, at: &Rc<Position>, deed: &Deed, lack: Lack) -> Tried {
        let Spot::Place(thing) = lack.spot else { return Ok(None) };
        let room = at.image.room_of(self.graph.game, thing);
        let is_named = deed.turn.worded.chosen.names(thing) && deed.destination.is_none();
        if !is_named || lack.wants_carried.is_some() || room == 0 || room == at.room || self.effort.depth == 0
        {
            return Ok(None);
        }
        match self.go_to_thing(at, thing)? {
            Some(there) => self.search(&there, &there.image, false, &mut |means, at| means.attempt(at, deed)),
            None => Ok(None),
        }
    }

    /// Of the outcomes that are good, the one that changes least besides what is `expected`.
    fn with_luck(
        &mut self,
        at: &Rc<Position>,
        turn: &Turn,
        expected: &[(Spot, u16)],
        is_good: impl Fn(&Position) -> bool,
    ) -> Tried {
        let game = self.graph.game;
        let mut best: Option<(usize, Rc<Position>)> = None;
        let mut turn = turn.clone();
        for _ in 0..LUCKY_SEEDS {
            self.spend(1)?;
            let Some(trial) = self.graph.trials.try_turn(&at.state, &turn) else { break };
            let is_by_chance = trial.seed.is_some() && game.has_chance;
            if let Some(next) = self.arrive(at, trial)?.filter(|next| is_good(next)) {
                let mut surprises = self.deeds.drift.lasting_differences(game, &at.image, &next.image);
                surprises.retain(|&spot| {
                    !game.is_whereabouts(spot, &at.image) && expected.iter().all(|it| it.0 != spot)
                });
                if best.as_ref().is_none_or(|(fewest, _)| surprises.len() < *fewest) {
                    best = Some((surprises.len(), next));
                }
            }
            if !is_by_chance || matches!(best, Some((0, _))) {
                break;
            }
            turn.seed = Some(self.fresh_seed());
        }
        Ok(best.map(|(_, position)| position))
    }

    fn arrive(&mut self, at: &Rc<Position>, trial: Trial) -> Tried {
        let graph = self.graph;
        let way = |trial: Trial| {
            [at.turns(), vec![Turn { worded: trial.worded.into(), seed: trial.seed }]].concat()
        };
        match trial.outcome {
            Outcome::Ended(ending) if graph.is_win(ending) => {
                self.win = Some(way(trial));
                Err(Cut::Won)
            }
            Outcome::Fault(_) | Outcome::Stuck => {
                self.fault.get_or_insert_with(|| way(trial));
                Ok(None)
            }
            _ => Ok(at.after(graph, trial, self.leg)),
        }
    }

    fn spend(&mut self, work: usize) -> Result<(), Cut> {
        self.work += work;
        if self.work >= self.limit || self.graph.check(0).is_err() { Err(Cut::Spent) } else { Ok(()) }
    }

    fn fresh_seed(&self) -> Seed {
        1 + (self.work % usize::from(Seed::MAX)) as Seed
    }

    fn fail(&mut self, obstacle: Obstacle) -> Option<Rc<Position>> {
        self.obstacle.get_or_insert(obstacle);
        None
    }
}
