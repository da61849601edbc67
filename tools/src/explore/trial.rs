//! Tries the moves of a state, on whichever thread asks.

use super::clues::Clues;
use super::game::Game;
use super::lessons::Lessons;
use super::moves::{Candidate, Move, Seed, Turn, Worded};
use super::sitting::Sitting;
use super::walker::{Identity, Outcome, State, Walker, Walkers};
use crate::model::{Object, Priority};

pub struct Trials<'a> {
    pub game: &'a Game<'a>,
    pub walkers: Walkers<'a>,
    pub lessons: Lessons<'a>,
    pub clues: Clues<'a>,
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
    /// How many moves it is of, whether or not they had to be played.
    pub moves: u64,
    pub has_guess: bool,
    /// The moves that gave a clue.
    pub clues: Vec<Move>,
    /// Some long shots were passed over.
    pub was_hasty: bool,
    /// The labels of the moves that the story understood in none of their wordings.
    pub misunderstood: Vec<String>,
    /// Why the story could not answer a question.
    pub failure: Option<String>,
    /// Some outcome of a move could not be played.
    pub has_unplayed_outcome: bool,
}

/// How much of a batch is tried.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Care {
    /// Where there are many moves, most long shots are passed over.
    Hasty,
    Full,
}

/// How many seeds a move is played with if it draws a random number. Each state has its own.
pub const SEEDS: Seed = 4;

/// How many states have seeds of their own, before those are used again.
const SEED_SETS: u32 = 2500;

impl<'a> Trials<'a> {
    pub fn new(game: &'a Game) -> Trials<'a> {
        let clues = Clues::new(game);
        Trials { game, walkers: Walkers::new(game, &clues.breakpoints()), lessons: Lessons::new(game), clues }
    }

    /// The opening, as a move with no words.
    pub fn open(&self, seed: Seed) -> Trial {
        let mut walker = Walker::new(self.game, &self.clues.breakpoints());
        let outcome = walker.open(seed, &mut &self.clues);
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
    pub fn try_turn(&self, state: &State, turn: &Turn) -> Option<Trial> {
        let mut sitting = Sitting::new(self, state, &|_| false);
        let (trial, _, verdict) =
            sitting.play(&turn.worded.chosen, turn.worded.wording, turn.seed.or(Some(1)))?;
        (verdict.is_some() || !matches!(trial.outcome, Outcome::Playing)).then_some(trial)
    }

    pub fn try_wait(&self, state: &State, seed: Seed) -> Option<Trial> {
        Sitting::new(self, state, &|_| false).wait(Some(seed))
    }

    /// The rare batch also has the outcomes of chance that the seeds of the others have missed. It trusts no
    /// lesson, since a proof may rest on it.
    pub fn try_moves(
        &self,
        state: &State,
        number: u32,
        batch: Priority,
        care: Care,
        is_known: &dyn Fn(Identity) -> bool,
    ) -> Batch {
        let mut sitting = Sitting::new(self, state, is_known);
        let first_seed = 1 + (number % SEED_SETS) as Seed * SEEDS;
        if matches!(batch, Priority::Wait | Priority::Rare) {
            let is_rare = batch == Priority::Rare;
            let candidates = if is_rare { sitting.walker.candidates() } else { sitting.waits() };
            for candidate in candidates {
                sitting.batch.count(&candidate);
                sitting.try_move(&candidate, first_seed, is_rare);
            }
        } else {
            sitting.try_batch(batch, first_seed, care);
        }
        sitting.batch.failure = sitting.walker.failure.take();
        sitting.batch
    }

    pub fn arrival(&self, walker: &mut Walker, outcome: &Outcome) -> Option<Arrival> {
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
    pub fn count(&mut self, candidate: &Candidate) {
        self.moves += 1;
        self.has_guess |= candidate.is_guess;
    }

    /// Whether something could be done in the state that was not tried.
    pub fn is_partial(&self) -> bool {
        self.has_guess
            || self.has_unplayed_outcome
            || !self.misunderstood.is_empty()
            || self.failure.is_some()
    }
}
