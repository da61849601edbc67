//! Plays single moves on the real story, from stored states.

mod questions;
mod state;

use std::sync::{Arc, Mutex, MutexGuard};

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_128;
use zlisp_vm::{Key, Machine, Options, Snapshot, Stop};
use zlisp_zcode::Instruction;

use self::state::Pause;
pub use self::state::State;
use super::POISONED;
use super::game::Game;
use super::moves::{Move, Seed, Turn};
use crate::model::{Prompt, Signal};
use crate::play::{Crash, Onlooker, Player, Settings, Step, Watcher};
use crate::threads;

/// One walker for each thread.
pub struct Walkers<'a>(Vec<Mutex<Walker<'a>>>);

pub struct Walker<'a> {
    game: &'a Game<'a>,
    player: Player,
    heard: Heard,
    /// How many instructions a move may take.
    budget: u64,
    /// Why the story last failed to answer a question. Whoever asked takes this.
    pub failure: Option<String>,
    /// Where the story is waiting, once that has been asked.
    pause: Option<Arc<Pause>>,
    is_midway: bool,
    /// By the addresses of the running routines.
    prompts: FxHashMap<Vec<usize>, Prompt>,
    /// By those addresses and the stack.
    pauses: FxHashMap<(Vec<usize>, Vec<u16>), Arc<Pause>>,
    /// Is kept only to save allocating it for each move.
    relevant: Vec<u8>,
}

/// What the story has signalled.
#[derive(Default)]
struct Heard {
    offer_words: Vec<u16>,
    verdict: Option<Verdict>,
}

struct Listener<'l> {
    heard: &'l mut Heard,
    signals: &'l FxHashMap<usize, (Signal, Instruction)>,
    observer: &'l mut dyn Observer,
}

/// How the story has read an input.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    AsMeant,
    AsAnotherMove,
}

/// Watches the story run. At a breakpoint or a verdict, it gives false to abandon the move.
pub trait Observer {
    fn at_breakpoint(&mut self, _: &mut Machine) -> bool {
        true
    }

    fn at_verdict(&mut self, _: &mut Machine, _: Verdict) -> bool {
        true
    }

    /// Follows each instruction, up to the next breakpoint.
    fn onlooker(&mut self) -> Option<&mut dyn Onlooker> {
        None
    }
}

pub struct Unobserved;

impl Observer for Unobserved {}

/// What was done to make a move, and what came of it.
pub struct Played {
    pub step: Step,
    pub outcome: Outcome,
    /// None if the story did not understand.
    pub verdict: Option<Verdict>,
}

pub enum Outcome {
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
    /// Which of the story's endings it is, from 1, or 0 if the story quit by itself.
    pub number: u16,
    pub won: bool,
    /// Kept only if it decides what a win is.
    pub score: i16,
}

/// Equal for states that differ in nothing relevant.
pub type Identity = u128;

const MOST_INSTRUCTIONS: u64 = 20_000_000;
const MOST_IMAGINED: u64 = 1_000_000;

impl<'a> Walkers<'a> {
    pub fn new(game: &'a Game, breakpoints: &[usize]) -> Walkers<'a> {
        Walkers((0..threads::count()).map(|_| Mutex::new(Walker::new(game, breakpoints))).collect())
    }

    pub fn own(&self) -> MutexGuard<'_, Walker<'a>> {
        self.0[threads::index()].lock().expect(POISONED)
    }
}

impl<'a> Walker<'a> {
    pub fn new(game: &'a Game, breakpoints: &[usize]) -> Walker<'a> {
        let mut options: Options = Settings::default().machine_options();
        options.undo_levels = 0;
        let mut player = Player::new(game.playable, options);
        player.set_muted(true);
        for &address in breakpoints.iter().chain(game.model.front_end.signals.keys()) {
            player.machine.set_breakpoint(address, true);
        }
        Walker {
            game,
            player,
            heard: Heard::default(),
            budget: MOST_INSTRUCTIONS,
            failure: None,
            pause: None,
            is_midway: false,
            prompts: FxHashMap::default(),
            pauses: FxHashMap::default(),
            relevant: Vec::new(),
        }
    }

    pub fn machine(&mut self) -> &mut Machine {
        &mut self.player.machine
    }

    pub fn memory(&self) -> &[u8] {
        self.player.machine.memory()
    }

    /// Runs a new walker's story to its first request.
    pub fn open(&mut self, seed: Seed, observer: &mut dyn Observer) -> Outcome {
        self.machine().reseed(seed.into());
        self.run_on(observer)
    }

    pub fn load(&mut self, state: &State) {
        self.player.rewind(&state.pause.snapshot);
        state.patch(self.player.machine.memory_mut());
        self.pause = Some(state.pause.clone());
    }

    /// Goes to a moment of another player of the same story, and gives its identity.
    pub fn enter(&mut self, snapshot: &Snapshot) -> Identity {
        self.player.rewind(snapshot);
        (self.pause, self.is_midway) = (None, false);
        let has_quit = !self.player.wants_input();
        self.ending(has_quit).map_or_else(|| self.identity(), Ending::identity)
    }

    /// As [`Walker::replay`], in a state that has been tampered with, and so may well run without end.
    pub fn imagine(&mut self, turn: &Turn) -> Option<Played> {
        self.budget = MOST_IMAGINED;
        let played = self.replay(turn, &mut Unobserved);
        self.budget = MOST_INSTRUCTIONS;
        played
    }

    /// Plays a turn from wherever the machine is, which need not be where the turn was found.
    pub fn replay(&mut self, turn: &Turn, observer: &mut dyn Observer) -> Option<Played> {
        self.machine().reseed(turn.seed.unwrap_or(1).into());
        self.play(&turn.worded.chosen, turn.worded.wording, observer)
    }

    /// Plays from wherever the machine is. None if the move has no such wording here.
    pub fn play(&mut self, chosen: &Move, wording: u16, observer: &mut dyn Observer) -> Option<Played> {
        self.heard.verdict = None;
        let step = self.step_for(chosen, wording, observer)?;
        let outcome = match &step {
            Step::Line(line) => {
                self.machine().enter_line(line);
                self.run_on(observer)
            }
            Step::Keys(keys) => self.press(keys, observer),
            _ => {
                self.machine().time_out();
                self.run_on(observer)
            }
        };
        // Only what the story has typed can be misread.
        let is_typed = matches!(chosen, Move::Offered(intent) if !intent.is_timeout);
        Some(Played {
            step,
            outcome,
            verdict: if is_typed { self.heard.verdict } else { Some(Verdict::AsMeant) },
        })
    }

    /// Runs until the story waits or `observer` stops it.
    pub fn run_on(&mut self, observer: &mut dyn Observer) -> Outcome {
        self.pause = None;
        let stop = self.player.run_unattended(self.budget, self.heard.listen(self.game, observer));
        self.is_midway = matches!(stop, Ok(Stop::Breakpoint(_)));
        match stop {
            Ok(Stop::Breakpoint(_)) => Outcome::Abandoned,
            Ok(Stop::Budget) => Outcome::Stuck,
            Ok(stop) => self.ending(stop == Stop::Quit).map_or(Outcome::Playing, Outcome::Ended),
            Err(crash) => Outcome::Fault(crash),
        }
    }

    /// The state after a move that left the story playing.
    pub fn state(&mut self) -> State {
        State::new(self.pause(), self.memory())
    }

    pub fn identity_after(&mut self, outcome: &Outcome) -> Identity {
        match outcome {
            Outcome::Playing => self.identity(),
            Outcome::Ended(ending) => ending.identity(),
            _ => Identity::MAX,
        }
    }

    pub fn identity(&mut self) -> Identity {
        let pause = self.pause();
        let memory = self.player.machine.memory();
        self.game.relevance.extract(memory, &mut self.relevant);
        if pause.prompt != Some(Prompt::Command) {
            // An action is under way, so its variables and the stack count too.
            let values = self.game.world.action.iter().map(|variable| variable.get(memory));
            let words = values.chain(pause.snapshot.stack().iter().copied());
            self.relevant.extend(words.flat_map(u16::to_be_bytes));
            self.relevant.extend(pause.snapshot.addresses().flat_map(usize::to_be_bytes));
        }
        xxh3_128(&self.relevant)
    }

    /// None if the story is not waiting, but was stopped at a breakpoint.
    pub fn prompt(&mut self) -> Option<Prompt> {
        self.pause().prompt
    }

    fn pause(&mut self) -> Arc<Pause> {
        if let Some(pause) = &self.pause {
            return pause.clone();
        }
        let snapshot = self.player.snapshot();
        let addresses: Vec<_> = snapshot.addresses().collect();
        let prompt = (!self.is_midway).then(|| self.prompt_at(&addresses));
        // Between commands, a front end keeps nothing on the stack.
        let stack = if prompt == Some(Prompt::Command) { Vec::new() } else { snapshot.stack().to_vec() };
        let pause =
            self.pauses.entry((addresses, stack)).or_insert_with(|| Arc::new(Pause { snapshot, prompt }));
        self.pause.insert(pause.clone()).clone()
    }

    fn prompt_at(&mut self, addresses: &[usize]) -> Prompt {
        if let Some(&prompt) = self.prompts.get(addresses) {
            return prompt;
        }
        let model = self.game.model;
        let stack: Vec<_> = self.player.machine.call_stack().iter().map(|frame| frame.address).collect();
        let prompt =
            model.front_end.prompt(&model.code, &stack, matches!(self.player.request(), Stop::Line(_)));
        self.prompts.insert(addresses.to_vec(), prompt);
        prompt
    }

    fn step_for(&mut self, chosen: &Move, wording: u16, observer: &mut dyn Observer) -> Option<Step> {
        let request = self.player.request();
        let wants_line = matches!(request, Stop::Line(_));
        let is_at_command = self.prompt() == Some(Prompt::Command);
        match *chosen {
            Move::Offered(intent) if is_at_command && intent.is_timeout => match request {
                Stop::Line(line) => line.timeout.map(Step::Wait),
                Stop::Key { timeout } => timeout.map(Step::Wait),
                _ => None,
            },
            Move::Offered(intent) if is_at_command => {
                let text = self.typed(intent, wording, observer)?;
                let key = |character| if character == '\n' { Key::Enter } else { Key::Character(character) };
                match wants_line {
                    true => Some(Step::Line(text.trim().replace('\n', " "))),
                    false => Some(Step::Keys(text.chars().map(key).collect())),
                }
            }
            Move::Line(ref line) if !is_at_command && wants_line => Some(Step::Line(line.clone())),
            Move::Key(key) if !is_at_command && !wants_line => Some(Step::Keys(vec![key])),
            Move::Typed(ref step) => match (step, request) {
                (Step::Line(_), Stop::Line(_)) | (Step::Keys(_), Stop::Key { .. }) => Some(step.clone()),
                (Step::Wait(_), _) => self.player.timeout().map(Step::Wait),
                _ => None,
            },
            _ => None,
        }
    }

    fn press(&mut self, keys: &[Key], observer: &mut dyn Observer) -> Outcome {
        for &key in keys {
            self.machine().press_key(key);
            let outcome = self.run_on(observer);
            if !matches!(outcome, Outcome::Playing) {
                return outcome;
            }
        }
        Outcome::Playing
    }

    fn ending(&self, has_quit: bool) -> Option<Ending> {
        let world = self.game.world;
        let memory = self.memory();
        let number = world.ending.get(memory);
        let score = if self.game.marks_wins { 0 } else { world.score(memory) };
        (number != 0 || has_quit).then(|| Ending { number, won: world.won.is_set(memory), score })
    }
}

impl Heard {
    fn listen<'l>(&'l mut self, game: &'l Game, observer: &'l mut dyn Observer) -> impl Watcher {
        Listener { heard: self, signals: &game.model.front_end.signals, observer }
    }
}

impl Watcher for Listener<'_> {
    /// The observer sees it first, and then any signal is taken.
    fn at_breakpoint(&mut self, machine: &mut Machine) -> bool {
        if !self.observer.at_breakpoint(machine) {
            return false;
        }
        let Some((signal, instruction)) = self.signals.get(&machine.address()) else { return true };
        let [_, value] = machine.peek_operands(instruction);
        match signal {
            Signal::Offer => self.heard.offer_words.push(value),
            // Only the first is about what was typed.
            Signal::Verdict if self.heard.verdict.is_some() => {}
            Signal::Verdict => {
                let verdict = if value == 0 { Verdict::AsAnotherMove } else { Verdict::AsMeant };
                self.heard.verdict = Some(verdict);
                return self.observer.at_verdict(machine, verdict);
            }
        }
        true
    }

    fn onlooker(&mut self) -> Option<&mut dyn Onlooker> {
        self.observer.onlooker()
    }
}

impl Ending {
    fn identity(self) -> Identity {
        Identity::from(self.number) << 17 | Identity::from(self.score as u16) << 1 | Identity::from(self.won)
    }
}
