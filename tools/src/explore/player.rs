//! Plays single moves on the real story, from stored states.

use std::sync::{Arc, Mutex, MutexGuard};

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_128;
use zlisp_vm::{Key, Machine, Options, Snapshot, Stop};

use super::Game;
use super::front_end::{self, Move, Prompt, Purpose};
use super::view::View;
use crate::play::{Crash, Player};
use crate::play::{Settings, Step};
use crate::threads;

/// One player for each thread.
pub struct Walkers<'a>(Vec<Mutex<Walker<'a>>>);

pub struct Walker<'a> {
    game: &'a Game<'a>,
    player: Player,
    /// What the story is waiting for.
    stop: Stop,
    /// Where it is waiting, once that has been asked.
    pause: Option<Arc<Pause>>,
    prompts: FxHashMap<Vec<usize>, Prompt>,
    pauses: FxHashMap<(Vec<usize>, Vec<u16>), Arc<Pause>>,
    essence: Vec<u8>,
}

/// A moment at which the story waits for the player.
#[derive(Clone)]
pub struct State {
    pause: Arc<Pause>,
    /// How memory differs from the pause's: runs of an address, a length and that many bytes.
    changes: Box<[u8]>,
}

/// A stack, which many states share, with the memory of the first of them.
struct Pause {
    snapshot: Snapshot,
    prompt: Prompt,
}

/// A move by its label, and the seed that it was played with if it drew a random number.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Turn {
    pub label: Arc<str>,
    pub seed: Option<Seed>,
    /// Whether the label is the very line to enter.
    pub is_typed: bool,
}

pub type Seed = u16;

/// Equal for states with the same essence.
pub type Identity = u128;

pub enum Landing {
    Playing,
    Ended(Ending),
    Fault(Crash),
    /// It ran for too long without asking for input.
    Stuck,
    /// The observer stopped it.
    Abandoned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Ending {
    /// Which `finish!` it was, from 1, or 0 if the story quit by itself.
    pub number: u16,
    pub won: bool,
    /// Kept only if it decides what a win is.
    pub score: i16,
}

/// Is called at each breakpoint, and gives false to abandon the move.
pub type Observer<'o> = &'o mut dyn FnMut(&mut Machine) -> bool;

pub const MOST_INSTRUCTIONS: u64 = 20_000_000;

impl<'a> Walkers<'a> {
    pub fn new(game: &'a Game, breakpoints: &[usize]) -> Walkers<'a> {
        Walkers((0..threads::count()).map(|_| Mutex::new(Walker::new(game, breakpoints))).collect())
    }

    pub fn own(&self) -> MutexGuard<'_, Walker<'a>> {
        self.0[threads::index()].lock().expect("a panic ends the search")
    }
}

impl<'a> Walker<'a> {
    pub fn new(game: &'a Game, breakpoints: &[usize]) -> Walker<'a> {
        let mut options = Options::default();
        (options.seed, options.timers, options.undo_levels) = (Settings::default().seed, true, 0);
        let mut player = Player::new(game.playable, options);
        player.set_muted(true);
        breakpoints.iter().for_each(|&address| player.machine.set_breakpoint(address, true));
        Walker {
            game,
            player,
            stop: Stop::Budget,
            pause: None,
            prompts: FxHashMap::default(),
            pauses: FxHashMap::default(),
            essence: Vec::new(),
        }
    }

    pub fn machine(&mut self) -> &mut Machine {
        &mut self.player.machine
    }

    pub fn memory(&self) -> &[u8] {
        self.player.machine.memory()
    }

    /// Runs a new player's story to its first request.
    pub fn open(&mut self, seed: Seed, observer: Observer) -> Landing {
        self.machine().reseed(seed.into());
        self.settle(observer)
    }

    pub fn load(&mut self, state: &State) {
        self.player.rewind(&state.pause.snapshot);
        state.patch(self.player.machine.memory_mut());
        self.pause = Some(state.pause.clone());
    }

    /// The moves that are worth trying from wherever the machine is, of those whose purpose is wanted.
    pub fn moves(&mut self, is_wanted: impl Fn(Purpose) -> bool) -> Vec<Move> {
        let (Game { world, front_end, .. }, prompt) = (self.game, self.pause().prompt);
        if prompt != Prompt::Command {
            return front_end::answers(prompt).into_iter().filter(|it| is_wanted(it.purpose)).collect();
        }
        let offer = front_end.offer(&mut self.player);
        let view = View { world, memory: self.memory(), domains: None };
        let wishes = front_end.wishes(&view, &offer.things).into_iter().filter(|it| is_wanted(it.1));
        wishes.flat_map(|(wish, purpose)| front_end.spell(wish, purpose, &offer, view.memory)).collect()
    }

    pub fn move_for(&mut self, turn: &Turn) -> Option<Move> {
        match turn.is_typed {
            true => Some(Move::line(&*turn.label, Purpose::Idle)),
            false => self.moves(|_| true).into_iter().find(|it| it.label == *turn.label),
        }
    }

    /// Plays a turn from wherever the machine is, if it is on offer.
    pub fn take(&mut self, turn: &Turn, observer: Observer) -> Option<(Move, Landing)> {
        let chosen = self.move_for(turn)?;
        self.machine().reseed(turn.seed.unwrap_or(1).into());
        let landing = self.play(&chosen, observer);
        Some((chosen, landing))
    }

    /// Plays from wherever the machine is.
    pub fn play(&mut self, chosen: &Move, observer: Observer) -> Landing {
        match &chosen.step {
            Step::Line(line) => self.answer(|machine| machine.enter_line(line), observer),
            Step::Keys(keys) => self.press(keys, observer),
            _ => self.answer(Machine::time_out, observer),
        }
    }

    /// The state after a move that left the story playing.
    pub fn state(&mut self) -> State {
        let pause = self.pause();
        State { changes: changes(pause.snapshot.memory(), self.memory()), pause }
    }

    pub fn identity_after(&mut self, landing: &Landing) -> Identity {
        match landing {
            Landing::Playing => self.identity(),
            Landing::Ended(ending) => ending.identity(),
            _ => Identity::MAX,
        }
    }

    pub fn identity(&mut self) -> Identity {
        let pause = self.pause();
        self.game.essence.extract(self.player.machine.memory(), &mut self.essence);
        if pause.prompt != Prompt::Command {
            // An action is under way, so its variables and the stack count too.
            let values = self.game.world.action_variables.map(|it| it.get(self.player.machine.memory()));
            self.essence
                .extend(values.iter().chain(pause.snapshot.stack()).flat_map(|word| word.to_be_bytes()));
            self.essence.extend(pause.snapshot.addresses().flat_map(usize::to_be_bytes));
        }
        xxh3_128(&self.essence)
    }

    pub fn prompt(&mut self) -> Prompt {
        self.pause().prompt
    }

    fn pause(&mut self) -> Arc<Pause> {
        if let Some(pause) = &self.pause {
            return pause.clone();
        }
        let (machine, game) = (&self.player.machine, self.game);
        let snapshot = self.player.snapshot();
        let addresses: Vec<_> = snapshot.addresses().collect();
        let prompt = *self.prompts.entry(addresses.clone()).or_insert_with(|| {
            let origins =
                machine.call_stack().into_iter().flat_map(|frame| game.world.map.origins_at(frame.address));
            let functions: Vec<&str> = origins.map(|origin| &*origin.function).collect();
            match self.stop {
                Stop::Breakpoint(_) => Prompt::Midway,
                _ => game.front_end.prompt(&functions, matches!(self.stop, Stop::Line(_))),
            }
        });
        // Between commands, a front end keeps nothing on the stack.
        let stack = if prompt == Prompt::Command { Vec::new() } else { snapshot.stack().to_vec() };
        let pause =
            self.pauses.entry((addresses, stack)).or_insert_with(|| Arc::new(Pause { snapshot, prompt }));
        self.pause.insert(pause.clone()).clone()
    }

    fn press(&mut self, keys: &[Key], observer: Observer) -> Landing {
        let mut landings = keys.iter().map(|&key| self.answer(|machine| machine.press_key(key), observer));
        landings.find(|landing| !matches!(landing, Landing::Playing)).unwrap_or(Landing::Playing)
    }

    fn answer(&mut self, give: impl FnOnce(&mut Machine), observer: Observer) -> Landing {
        give(&mut self.player.machine);
        self.settle(observer)
    }

    /// Runs on, until the story waits or `observer` stops it.
    pub fn settle(&mut self, observer: Observer) -> Landing {
        self.pause = None;
        match self.player.run_unattended(MOST_INSTRUCTIONS, observer) {
            Ok(stop @ Stop::Breakpoint(_)) => {
                self.stop = stop;
                Landing::Abandoned
            }
            Ok(Stop::Budget) => Landing::Stuck,
            Ok(stop) => {
                self.stop = stop;
                self.ending().map_or(Landing::Playing, Landing::Ended)
            }
            Err(crash) => Landing::Fault(crash),
        }
    }

    fn ending(&self) -> Option<Ending> {
        let (world, memory) = (self.game.world, self.memory());
        let (number, won) = (world.ending.get(memory), world.won.get(memory) != 0);
        let score = if self.game.marks_wins { 0 } else { world.score.get(memory) as i16 };
        (number != 0 || self.stop == Stop::Quit).then_some(Ending { number, won, score })
    }
}

impl State {
    pub fn prompt(&self) -> Prompt {
        self.pause.prompt
    }

    pub fn is_at_command(&self) -> bool {
        self.prompt() == Prompt::Command
    }

    /// Dynamic memory.
    pub fn memory(&self) -> Vec<u8> {
        let mut memory = self.pause.snapshot.memory().to_vec();
        self.patch(&mut memory);
        memory
    }

    /// The bytes that it alone holds.
    pub fn size(&self) -> usize {
        self.changes.len()
    }

    fn patch(&self, memory: &mut [u8]) {
        let mut changes = &self.changes[..];
        while let [high, low, length, rest @ ..] = changes {
            let (bytes, rest) = rest.split_at((*length).into());
            memory[u16::from_be_bytes([*high, *low]).into()..][..bytes.len()].copy_from_slice(bytes);
            changes = rest;
        }
    }
}

impl Ending {
    fn identity(self) -> Identity {
        Identity::from(self.number) << 17 | Identity::from(self.score as u16) << 1 | Identity::from(self.won)
    }
}

fn changes(old: &[u8], new: &[u8]) -> Box<[u8]> {
    const RUN: usize = 8;
    let mut changes = Vec::new();
    for (index, (old, new)) in
        old.chunks(RUN).zip(new[..old.len()].chunks(RUN)).enumerate().filter(|(_, it)| it.0 != it.1)
    {
        let differs = |&offset: &usize| old[offset] != new[offset];
        let (first, last) =
            ((0..new.len()).find(differs).unwrap_or(0), (0..new.len()).rfind(differs).unwrap_or(0));
        changes.extend(((index * RUN + first) as u16).to_be_bytes());
        changes.push((last + 1 - first) as u8);
        changes.extend(&new[first..=last]);
    }
    changes.into()
}
