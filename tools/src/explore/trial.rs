//! Tries the moves of a state, on whichever thread asks.

use std::sync::{Mutex, MutexGuard};

use rustc_hash::FxHashSet;
use zlisp_vm::Machine;

use super::Game;
use super::front_end::{Move, Purpose};
use super::graph::{Node, NodeId, Place};
use super::player::{Identity, Landing, Seed, State, Turn, Walker, Walkers};

pub struct Trials<'a> {
    game: &'a Game<'a>,
    pub players: Walkers<'a>,
    /// Those of the game's watched instructions that have run.
    reached: Mutex<FxHashSet<usize>>,
}

/// What came of playing one move.
pub struct Trial {
    pub chosen: Move,
    /// The seed that it was played with, if it drew a random number.
    pub seed: Option<Seed>,
    pub landing: Landing,
    pub identity: Identity,
    /// Only for a state that may be new.
    pub node: Option<Node>,
    pub misunderstood: bool,
}

#[derive(Default)]
pub struct Batch {
    /// Those that found something that no earlier one did.
    pub trials: Vec<Trial>,
    pub played: u64,
    pub has_guess: bool,
    /// Some move, or some outcome of one, could not be played.
    pub is_blind: bool,
}

/// How many seeds a move is played with if it draws a random number. Each state has its own.
pub const SEEDS: Seed = 4;

/// A proof needs every outcome of a move, and a seed for each.
const MOST_OUTCOMES: usize = 400;
const MOST_SEEDS: Seed = 4000;

type IsKnown<'k> = &'k (dyn Fn(Identity) -> bool + Sync);

impl<'a> Trials<'a> {
    pub fn new(game: &'a Game) -> Trials<'a> {
        Trials { game, players: Walkers::new(game, &game.watched), reached: Mutex::default() }
    }

    pub fn reached(&self) -> MutexGuard<'_, FxHashSet<usize>> {
        self.reached.lock().expect("a panic ends the search")
    }

    /// Notes that a watched instruction has run, and watches it no more.
    pub fn observe(&self, machine: &mut Machine) -> bool {
        self.reached().insert(machine.address());
        machine.set_breakpoint(machine.address(), false);
        true
    }

    pub fn open(&self, seed: Seed) -> Trial {
        let mut player = Walker::new(self.game, &self.game.watched);
        let landing = player.open(seed, &mut |machine| self.observe(machine));
        let seed = (player.machine().random_draws() > 0).then_some(seed);
        self.trial(&mut player, &Move::line("", Purpose::Useful), seed, landing, &|_| false)
    }

    pub fn try_turn(&self, state: &State, turn: &Turn) -> Option<Trial> {
        let mut player = self.players.own();
        player.load(state);
        let chosen = player.move_for(turn)?;
        let trial = self.try_move(&mut player, state, &chosen, turn.seed.unwrap_or(1), &|_| false);
        // The turn comes from another state, and may well make no sense in this one.
        Some(Trial { misunderstood: false, ..trial })
    }

    /// The rare batch also has the outcomes of chance that the seeds of the others have missed.
    pub fn try_moves(&self, state: &State, id: NodeId, batch_of: Purpose, is_known: IsKnown) -> Batch {
        let mut player = self.players.own();
        player.load(state);
        let is_in_batch = |purpose: Purpose| purpose == batch_of || purpose.batch() == batch_of;
        let wants_every_outcome = batch_of == Purpose::Rare;
        let has_chance = wants_every_outcome && self.game.has_chance;
        let (mut batch, mut seen) = (Batch::default(), FxHashSet::default());
        let first_seed = 1 + (id % 2500) as Seed * SEEDS;
        for chosen in player.moves(|purpose| is_in_batch(purpose) || has_chance) {
            batch.has_guess |= chosen.is_guess;
            let mut missing = FxHashSet::default();
            for attempt in 0..MOST_SEEDS {
                let trial = self.try_move(&mut player, state, &chosen, first_seed + attempt, is_known);
                let is_certain = trial.seed.is_none() || matches!(trial.landing, Landing::Stuck);
                if attempt == 0 && wants_every_outcome && !is_certain {
                    let outcomes = self.outcomes(&mut player, state, &chosen);
                    batch.is_blind |= outcomes.is_none();
                    missing = outcomes.unwrap_or_default();
                }
                missing.remove(&trial.identity);
                batch.played += 1;
                batch.is_blind |= trial.misunderstood || matches!(trial.landing, Landing::Stuck);
                let is_news = seen.insert(trial.identity)
                    || trial.misunderstood
                    || !matches!(trial.landing, Landing::Playing);
                batch.trials.extend(is_news.then_some(trial));
                if is_certain || missing.is_empty() && attempt + 1 >= SEEDS {
                    break;
                }
            }
            batch.is_blind |= !missing.is_empty();
        }
        batch
    }

    /// Where a move leads with each series of random numbers, unless there are too many.
    fn outcomes(&self, player: &mut Walker, state: &State, chosen: &Move) -> Option<FxHashSet<Identity>> {
        let (mut outcomes, mut numbers) = (FxHashSet::default(), Vec::new());
        for _ in 0..MOST_OUTCOMES {
            player.load(state);
            player.machine().rig_random(&numbers);
            let landing = player.play(chosen, &mut |machine| self.observe(machine));
            outcomes.insert(player.identity_after(&landing));
            let ranges = player.machine().rigged_ranges();
            numbers.resize(ranges.len(), 1);
            let Some(last) = numbers.iter().zip(ranges).rposition(|(number, range)| number < range) else {
                return Some(outcomes);
            };
            numbers.truncate(last + 1);
            numbers[last] += 1;
        }
        None
    }

    fn try_move(
        &self,
        player: &mut Walker,
        state: &State,
        chosen: &Move,
        seed: Seed,
        is_known: IsKnown,
    ) -> Trial {
        player.load(state);
        player.machine().reseed(seed.into());
        let draws = player.machine().random_draws();
        let landing = player.play(chosen, &mut |machine| self.observe(machine));
        let seed = (player.machine().random_draws() > draws).then_some(seed);
        self.trial(player, chosen, seed, landing, is_known)
    }

    fn trial(
        &self,
        player: &mut Walker,
        chosen: &Move,
        seed: Option<Seed>,
        landing: Landing,
        is_known: IsKnown,
    ) -> Trial {
        let identity = player.identity_after(&landing);
        let place = match landing {
            Landing::Playing if !is_known(identity) => Some(Place::Playing(player.state())),
            Landing::Ended(ending) => Some(Place::Ended(ending)),
            _ => None,
        };
        let misunderstood =
            matches!(landing, Landing::Playing) && self.game.front_end.misunderstood(chosen, player.memory());
        let node = place.map(|place| Node::new(place, self.game, player.memory()));
        Trial { chosen: chosen.clone(), seed, landing, identity, node, misunderstood }
    }
}
