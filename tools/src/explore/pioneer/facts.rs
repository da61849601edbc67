//! What has ever been made true, in any state: a room reached, a thing carried, a flask filled.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use zlisp_zcode::Opcode;

use crate::explore::game::Game;
use crate::explore::repair::{Drift, Lack, Means, Position, Tried};
use crate::explore::spots::{Image, Spot};
use crate::model::{Object, ObjectKind};

pub struct Facts {
    /// Those that a probe may aim at, in the order that they were found.
    pub aims: Vec<Aim>,
    values: FxHashMap<Spot, Vec<u16>>,
    /// Each thing, with a holder, of which the author's code asks whether the one is in the other.
    placings: Vec<(Object, Object)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fact {
    Room(Object),
    Carried(Object),
    Value(Spot, u16),
    /// So many turns have passed.
    Delay(usize),
}

pub struct Aim {
    pub fact: Fact,
    successes: usize,
    failures: usize,
}

/// A number that takes more values than this is a count, and the rest are not news.
const MOST_VALUES: usize = 8;

const DELAYS: [usize; 7] = [2, 3, 4, 6, 10, 16, 30];

/// How many moves it may take to get back each thing that was left on the way.
const RECOVERY: usize = 120;

impl Facts {
    pub fn new(game: &Game) -> Facts {
        let mut placings = Vec::new();
        for instruction in game.authors_instructions().filter(|it| it.opcode == Opcode::Jin) {
            if let [thing, holder] = instruction.operands() {
                placings.extend(thing.constant().zip(holder.constant()));
            }
        }
        let aims = DELAYS.map(|turns| Aim::new(Fact::Delay(turns))).into();
        Facts { aims, values: FxHashMap::default(), placings }
    }

    /// Whether it might be news to put something down here.
    pub fn wants_placing(&self, game: &Game, at: &Position) -> bool {
        self.placings.iter().any(|&(thing, holder)| {
            at.image.is_carried(game, thing)
                && (holder == at.room || at.image.is_within(game, holder, at.room))
                && self.values.get(&Spot::Place(thing)).is_none_or(|known| !known.contains(&holder))
        })
    }

    /// The values that a move has given to spots for the first time. To put a thing down is seldom news.
    pub fn news(&self, game: &Game, drift: &Drift, before: &Image, after: &Image) -> Vec<(Spot, u16)> {
        let mut news = Vec::new();
        for spot in drift.lasting_differences(game, before, after) {
            let value = after.value(game, spot);
            let known = self.values.get(&spot).map_or(&[][..], Vec::as_slice);
            let is_news = match spot {
                _ if known.contains(&value) => false,
                _ if spot == game.room_spot() => true,
                _ if game.is_whereabouts(spot, after) => value != after.value(game, game.room_spot()),
                Spot::Place(thing)
                    if value == after.player(game) || self.placings.contains(&(thing, value)) =>
                {
                    true
                }
                Spot::Place(thing) if before.is_carried(game, thing) => {
                    matches!(game.world.kind(value), None | Some(ObjectKind::Person))
                }
                _ => known.len() < MOST_VALUES,
            };
            news.extend(is_news.then_some((spot, value)));
        }
        news
    }

    /// False if it was known. It becomes an aim if it is a room, or if it is the doing of a `player`.
    pub fn add(&mut self, game: &Game, (spot, value): (Spot, u16), player: Option<Object>) -> bool {
        let known = self.values.entry(spot).or_default();
        if known.contains(&value) {
            return false;
        }
        known.push(value);
        let fact = match spot {
            _ if spot == game.room_spot() => Some(Fact::Room(value)),
            Spot::Place(thing) if player == Some(value) => Some(Fact::Carried(thing)),
            _ => player.map(|_| Fact::Value(spot, value)),
        };
        self.aims.extend(fact.map(Aim::new));
        true
    }
}

impl Aim {
    fn new(fact: Fact) -> Aim {
        Aim { fact, successes: 0, failures: 0 }
    }

    pub fn note(&mut self, is_reached: bool) {
        *if is_reached { &mut self.successes } else { &mut self.failures } += 1;
    }

    /// The higher it is, the longer it waits for its turn. A value that is seldom reached is often only a record.
    pub fn doubt(&self) -> usize {
        match self.fact {
            Fact::Carried(_) | Fact::Delay(_) => 1,
            Fact::Room(_) => 2,
            Fact::Value(..) => 2 + 2 * self.failures / (self.successes + 1),
        }
    }
}

impl Fact {
    pub fn holds(self, game: &Game, at: &Position) -> bool {
        match self {
            Fact::Room(room) => at.room == room,
            Fact::Carried(thing) => at.image.is_carried(game, thing),
            Fact::Value(spot, value) => at.image.value(game, spot) == value,
            Fact::Delay(_) => false,
        }
    }

    /// Unless it is a room, this then comes back, as nearly as it can to how it began.
    pub fn make_true(self, means: &mut Means, start: &Rc<Position>) -> Tried {
        let game = means.graph.game;
        let carrier = start.image.player(game);
        let (spot, wanted, wants_carried) = match self {
            Fact::Room(room) => return means.travel(start, room),
            Fact::Delay(turns) => return wait(means, start, turns),
            Fact::Carried(thing) => (Spot::Place(thing), carrier, Some(true)),
            Fact::Value(spot, wanted) => (spot, wanted, None),
        };
        let lack = Lack { spot, wanted, found: start.image.value(game, spot), wants_carried, carrier };
        let Some(mut at) = means.fetch(start, lack)? else { return Ok(None) };
        for other in game.spots.differences(&start.image, &at.image) {
            let lack = Lack::new(means.graph, other, &start.image, &at.image);
            let is_own = other.subject().is_some_and(|it| it == carrier || start.image.is_carried(game, it));
            let is_stowed = matches!(other, Spot::Place(it) if it != carrier && lack.wants_carried.is_none());
            if is_own && !is_stowed && lack.wanted != lack.found && other.subject() != spot.subject() {
                let recovered = means.within(RECOVERY, |means| means.fetch(&at, lack))?;
                at = recovered.filter(|it| self.holds(game, it)).unwrap_or(at);
            }
        }
        Ok(Some(at))
    }
}

fn wait(means: &mut Means, start: &Rc<Position>, turns: usize) -> Tried {
    let mut at = start.clone();
    for _ in 0..turns {
        let Some(next) = means.wait(&at)? else { return Ok(None) };
        at = next;
    }
    Ok(Some(at))
}
