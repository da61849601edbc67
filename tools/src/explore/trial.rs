//! Tries the moves of a state, on whichever thread asks.

use std::sync::{Mutex, MutexGuard};

use rustc_hash::FxHashSet;
use zlisp_vm::Machine;

use super::game::Game;
use super::moves::{MOST_WORDINGS, Move, Seed, Turn, Worded};
use super::walker::{Identity, Observer, Outcome, State, Verdict, Walker, Walkers};
use crate::model::{Object, Priority};
use crate::play::Step;

pub struct Trials<'a> {
    game: &'a Game<'a>,
    pub walkers: Walkers<'a>,
    /// The instructions of the author's rules and awards.
    landmarks: Vec<usize>,
    /// Those of them that have run.
    reached: Mutex<FxHashSet<usize>>,
}

/// What came of playing one move.
pub struct Trial {
    pub worded: Worded,
    pub priority: Priority,
    /// The seed that it was played with, if it drew a random number.
    pub seed: Option<Seed>,
    pub outcome: Outcome,
    pub identity: Identity,
    /// Only for a state that may be new, or an ending.
    pub arrival: Option<Arrival>,
}

/// What there is to know of a state when it is first reached.
pub struct Arrival {
    /// None at an ending.
    pub state: Option<State>,
    pub room: Object,
    /// The author has said that a dead end here is intended.
    pub is_excused: bool,
    /// It is not in a cutscene, nor at a question.
    pub has_control: bool,
}

#[derive(Default)]
pub struct Batch {
    /// Those that found something that no earlier one did.
    pub trials: Vec<Trial>,
    pub played: u64,
    pub has_guess: bool,
    /// The labels of the moves that the story understood in none of their wordings.
    pub misunderstood: Vec<String>,
    /// Why the story could not answer a question.
    pub failure: Option<String>,
    /// Some outcome of a move could not be played.
    has_unplayed_outcome: bool,
}

/// Notes which of the landmarks' instructions run.
pub struct LandmarkObserver<'t> {
    game: &'t Game<'t>,
    reached: &'t Mutex<FxHashSet<usize>>,
}

/// The trying of moves in one state.
struct Sitting<'s, 'a> {
    trials: &'s Trials<'a>,
    walker: MutexGuard<'s, Walker<'a>>,
    state: &'s State,
    is_known: &'s dyn Fn(Identity) -> bool,
    batch: Batch,
    seen: FxHashSet<Identity>,
}

/// How many seeds a move is played with if it draws a random number. Each state has its own.
pub const SEEDS: Seed = 4;

/// A proof needs every outcome of a move, and a seed for each.
const MOST_OUTCOMES: usize = 400;
const MOST_SEEDS: Seed = 4000;

/// How many states have seeds of their own, before those are used again.
const SEED_SETS: u32 = 2500;

impl<'a> Trials<'a> {
    pub fn new(game: &'a Game) -> Trials<'a> {
        let landmarks: Vec<_> = game.model.landmarks.iter().flat_map(|it| it.instructions.clone()).collect();
        Trials { game, walkers: Walkers::new(game, &landmarks), landmarks, reached: Mutex::default() }
    }

    pub fn reached(&self) -> MutexGuard<'_, FxHashSet<usize>> {
        self.reached.lock().expect("a panic ends the search")
    }

    pub fn observer(&self) -> LandmarkObserver<'_> {
        LandmarkObserver { game: self.game, reached: &self.reached }
    }

    /// The opening, as a move with no words.
    pub fn open(&self, seed: Seed) -> Trial {
        let mut walker = Walker::new(self.game, &self.landmarks);
        let outcome = walker.open(seed, &mut self.observer());
        Trial {
            worded: Worded { chosen: Move::Line(String::new()), wording: 0, label: String::new() },
            priority: Priority::Useful,
            seed: (walker.machine().random_draws() > 0).then_some(seed),
            identity: walker.identity_after(&outcome),
            arrival: self.arrival(&mut walker, &outcome),
            outcome,
        }
    }

    /// The turn comes from another state, and may well make no sense in this one.
    pub fn try_turn(&self, state: &State, turn: &Turn, priority: Priority) -> Option<Trial> {
        let mut sitting = self.sitting(state, &|_| false);
        let (trial, ..) = sitting.play(&turn.worded.chosen, turn.worded.wording, turn.seed.unwrap_or(1))?;
        Some(Trial { priority, ..trial })
    }

    /// The rare batch also has the outcomes of chance that the seeds of the others have missed.
    pub fn try_moves(
        &self,
        state: &State,
        number: u32,
        batch: Priority,
        is_known: &dyn Fn(Identity) -> bool,
    ) -> Batch {
        let mut sitting = self.sitting(state, is_known);
        let wants_every_outcome = batch == Priority::Rare;
        let first_seed = 1 + (number % SEED_SETS) as Seed * SEEDS;
        for candidate in sitting.walker.candidates() {
            let is_in_batch = candidate.priority == batch || candidate.priority.batch() == batch;
            if is_in_batch || wants_every_outcome && self.game.has_chance {
                sitting.batch.has_guess |= candidate.is_guess;
                sitting.try_move(&candidate.chosen, candidate.priority, first_seed, wants_every_outcome);
            }
        }
        sitting.batch.failure = sitting.walker.failure.take();
        sitting.batch
    }

    fn sitting<'s>(&'s self, state: &'s State, is_known: &'s dyn Fn(Identity) -> bool) -> Sitting<'s, 'a> {
        let mut walker = self.walkers.own();
        walker.load(state);
        walker.failure = None;
        Sitting { trials: self, walker, state, is_known, batch: Batch::default(), seen: FxHashSet::default() }
    }

    fn arrival(&self, walker: &mut Walker, outcome: &Outcome) -> Option<Arrival> {
        let state = match outcome {
            Outcome::Playing => Some(walker.state()),
            Outcome::Ended(_) => None,
            _ => return None,
        };
        let world = self.game.world;
        let memory = walker.memory();
        Some(Arrival {
            room: world.room.get(memory),
            is_excused: world.unwinnable.is_some_and(|it| it.is_set(memory)),
            has_control: state.as_ref().is_some_and(State::is_at_command)
                && !world.cutscene.is_some_and(|it| it.is_set(memory)),
            state,
        })
    }
}

impl Batch {
    /// Whether something could be done in the state that was not tried.
    pub fn is_partial(&self) -> bool {
        self.has_guess
            || self.has_unplayed_outcome
            || !self.misunderstood.is_empty()
            || self.failure.is_some()
    }
}

impl Observer for LandmarkObserver<'_> {
    fn at_breakpoint(&mut self, machine: &mut Machine) -> bool {
        let address = machine.address();
        if !self.game.model.front_end.signals.contains_key(&address) {
            self.reached.lock().expect("a panic ends the search").insert(address);
            machine.set_breakpoint(address, false);
        }
        true
    }
}

impl Sitting<'_, '_> {
    fn try_move(&mut self, chosen: &Move, priority: Priority, first_seed: Seed, wants_every_outcome: bool) {
        let Some(first) = self.find_wording(chosen, first_seed) else { return };
        let wording = first.worded.wording;
        let is_certain = first.seed.is_none() || matches!(first.outcome, Outcome::Stuck);
        let mut missing = FxHashSet::default();
        if wants_every_outcome && !is_certain {
            match self.every_outcome(chosen, wording) {
                Some(outcomes) => missing = outcomes,
                None => self.batch.has_unplayed_outcome = true,
            }
        }
        missing.remove(&first.identity);
        self.keep(Trial { priority, ..first });
        for attempt in 1..MOST_SEEDS {
            if is_certain || missing.is_empty() && attempt >= SEEDS {
                break;
            }
            let Some((trial, ..)) = self.play(chosen, wording, first_seed + attempt) else { break };
            let is_stuck = matches!(trial.outcome, Outcome::Stuck);
            missing.remove(&trial.identity);
            self.keep(Trial { priority, ..trial });
            if is_stuck {
                break;
            }
        }
        self.batch.has_unplayed_outcome |= !missing.is_empty();
    }

    /// Plays each wording until one is read as it was meant. Failing that, it gives the first.
    fn find_wording(&mut self, chosen: &Move, seed: Seed) -> Option<Trial> {
        let mut first: Option<Trial> = None;
        let mut last_step = None;
        let mut was_unread = false;
        for wording in 0..MOST_WORDINGS {
            let Some((trial, step, verdict)) = self.play(chosen, wording, seed) else { break };
            if verdict == Some(Verdict::AsMeant) {
                return Some(trial);
            }
            was_unread |= verdict.is_none() || wording + 1 == MOST_WORDINGS;
            if matches!(trial.outcome, Outcome::Fault(_) | Outcome::Stuck) {
                // Other wordings would most likely fail too, and each may take long to do so.
                was_unread = true;
                first = Some(trial);
                break;
            }
            first.get_or_insert(trial);
            if last_step.replace(step.clone()) == Some(step) {
                break;
            }
        }
        let first = first?;
        if was_unread {
            self.batch.misunderstood.push(first.worded.label.clone());
        }
        Some(first)
    }

    /// Where a move leads with each series of random numbers, unless there are too many.
    fn every_outcome(&mut self, chosen: &Move, wording: u16) -> Option<FxHashSet<Identity>> {
        let mut outcomes = FxHashSet::default();
        let mut numbers = Vec::new();
        for _ in 0..MOST_OUTCOMES {
            self.walker.load(self.state);
            self.walker.machine().rig_random(&numbers);
            let played = self.walker.play(chosen, wording, &mut self.trials.observer())?;
            outcomes.insert(self.walker.identity_after(&played.outcome));
            let ranges = self.walker.machine().rigged_ranges();
            numbers.resize(ranges.len(), 1);
            let Some(last) = numbers.iter().zip(ranges).rposition(|(number, range)| number < range) else {
                return Some(outcomes);
            };
            numbers.truncate(last + 1);
            numbers[last] += 1;
        }
        None
    }

    fn play(&mut self, chosen: &Move, wording: u16, seed: Seed) -> Option<(Trial, Step, Option<Verdict>)> {
        let walker = &mut *self.walker;
        walker.load(self.state);
        let label = walker.label(chosen);
        walker.machine().reseed(seed.into());
        let draws = walker.machine().random_draws();
        let played = walker.play(chosen, wording, &mut self.trials.observer())?;
        self.batch.played += 1;
        let identity = walker.identity_after(&played.outcome);
        let is_old = matches!(played.outcome, Outcome::Playing) && (self.is_known)(identity);
        let trial = Trial {
            worded: Worded {
                chosen: chosen.clone(),
                wording,
                label: label.unwrap_or_else(|| played.plain_label()),
            },
            priority: Priority::Useful,
            seed: (walker.machine().random_draws() > draws).then_some(seed),
            identity,
            arrival: if is_old { None } else { self.trials.arrival(walker, &played.outcome) },
            outcome: played.outcome,
        };
        Some((trial, played.step, played.verdict))
    }

    fn keep(&mut self, trial: Trial) {
        self.batch.has_unplayed_outcome |= matches!(trial.outcome, Outcome::Stuck);
        if self.seen.insert(trial.identity) || !matches!(trial.outcome, Outcome::Playing) {
            self.batch.trials.push(trial);
        }
    }
}
