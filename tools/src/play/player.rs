//! A story in play, and the one loop that runs it.

use zlisp_vm::{Fault, FaultKind, FileRequest, Machine, Options, Output, Snapshot, Stop};

use super::scripted::Progress;
use super::{Crash, Playable, Symbols};

/// A machine with its symbols, which catches a checked story's faults. A clone is a moment to return to.
///
/// Run it and mute it through these methods; do all else to `machine`.
#[derive(Clone)]
pub struct Player {
    pub machine: Machine,
    pub symbols: Symbols,
    pub(super) progress: Progress,
    is_muted: bool,
    stack: StackUse,
}

/// Does for a running story all that does not need the player's input.
pub trait Attendant {
    type Error: From<Crash>;

    /// How many instructions may run before the attendant hears of them.
    const STRETCH: u64;

    fn output(&mut self, output: Output, machine: &mut Machine) -> Result<(), Self::Error>;

    /// Follows each stretch that did not crash, and its output. Gives false to end the run at `stop`.
    fn go_on(&mut self, stop: &Stop, machine: &mut Machine) -> Result<bool, Self::Error>;

    /// Must end with [`Machine::finish_save`].
    fn save(&mut self, _: &FileRequest, _data: Vec<u8>, machine: &mut Machine) -> Result<(), Self::Error> {
        machine.finish_save(false);
        Ok(())
    }

    /// Must end with [`Machine::finish_restore`].
    fn restore(&mut self, _: &FileRequest, machine: &mut Machine) -> Result<(), Self::Error> {
        _ = machine.finish_restore(None);
        Ok(())
    }

    /// While this holds, a stretch also ends at each output, so that the trace and the output keep their order.
    fn is_tracing(&self) -> bool {
        false
    }

    /// Takes the listing of an instruction that has just run.
    fn trace(&mut self, _listing: &str) {}

    fn onlooker(&mut self) -> Option<&mut dyn Onlooker> {
        None
    }
}

/// Follows a story from one instruction to the next, and changes nothing.
pub trait Onlooker {
    /// Comes before each instruction, and may come twice for one that waits. False gives up the rest of the stretch.
    fn look(&mut self, machine: &Machine) -> bool;

    /// Asked once it has given up a stretch. If so, the story stops there, as at a breakpoint.
    fn wants_stop(&self) -> bool {
        false
    }

    /// What the last instruction printed in the main window.
    fn hear(&mut self, text: &str);
}

/// Whether the story has needed more stack than every interpreter has.
#[derive(Clone, Copy)]
enum StackUse {
    Modest,
    /// With the routine that went deepest, if that is known.
    Excessive(Option<usize>),
    Reported,
}

/// The words of stack that the Standard promises (6.3.3).
pub const PROMISED_STACK: usize = 1024;

/// Far more instructions than it takes to print a fault's message.
const MESSAGE_BUDGET: u64 = 100_000;

/// A watched stretch ends early once this much is waiting to be shown.
const MOST_OUTPUTS: usize = 1000;

impl Player {
    pub fn new(playable: &Playable, options: Options) -> Player {
        let mut machine = Machine::new(&playable.story, options);
        let routines = playable.symbols.fault_routines.iter().flat_map(|r| [r.begin, r.end]);
        for body in routines.filter_map(|routine| playable.story.routine_body(routine)) {
            machine.set_breakpoint(body, true);
        }
        Player {
            machine,
            symbols: playable.symbols.clone(),
            progress: Progress::default(),
            is_muted: false,
            stack: StackUse::Modest,
        }
    }

    /// Runs until the story needs input, ends, returns from a call or has spent `budget`, or until the
    /// attendant ends the run.
    pub fn run<A: Attendant>(&mut self, budget: u64, attendant: &mut A) -> Result<Stop, A::Error> {
        let end = self.machine.instructions().saturating_add(budget);
        loop {
            let stretch = A::STRETCH.min(end.saturating_sub(self.machine.instructions()));
            let mut outputs = Vec::new();
            let stop = if attendant.is_tracing() {
                self.run_traced(stretch, attendant, &mut outputs)
            } else if let Some(onlooker) = attendant.onlooker() {
                self.run_watched(stretch, onlooker, &mut outputs)
            } else {
                self.machine.run(stretch)
            };
            outputs.append(&mut self.machine.take_output());
            let stop = self.catch_crash(stop);
            for output in outputs {
                attendant.output(output, &mut self.machine)?;
            }
            let stop = stop?;
            if !attendant.go_on(&stop, &mut self.machine)? {
                return Ok(stop);
            }
            match stop {
                Stop::Save(request, data) => attendant.save(&request, data, &mut self.machine)?,
                Stop::Restore(request) => attendant.restore(&request, &mut self.machine)?,
                Stop::Breakpoint(_) => {}
                Stop::Budget if self.machine.instructions() < end => {}
                stop => return Ok(stop),
            }
        }
    }

    /// What the story is waiting for.
    pub fn request(&mut self) -> Stop {
        self.machine.run(0).unwrap_or(Stop::Quit)
    }

    /// A muted story runs faster, and prints only to its own memory.
    pub(crate) fn set_muted(&mut self, is_muted: bool) {
        self.is_muted = is_muted;
        self.machine.set_muted(is_muted);
    }

    pub(crate) fn is_muted(&self) -> bool {
        self.is_muted
    }

    /// Much smaller than a clone, and any player of the same story can return to it. It leaves out the
    /// screen, the undo states and the saved games.
    pub(crate) fn snapshot(&self) -> Snapshot {
        self.machine.snapshot()
    }

    pub(crate) fn rewind(&mut self, snapshot: &Snapshot) {
        self.machine.rewind(snapshot);
    }

    /// Takes the screen, the random numbers, the counts and the saved games of the player whose story
    /// this one's replaces.
    pub(crate) fn succeed(&mut self, earlier: &Player) {
        self.machine.succeed(&earlier.machine);
        self.progress.clone_from(&earlier.progress);
    }

    /// Given once, and only for a story whose author is here to mend it.
    pub fn take_stack_warning(&mut self) -> Option<String> {
        let (StackUse::Excessive(routine), Some(_)) = (self.stack, &self.symbols.source) else { return None };
        self.stack = StackUse::Reported;
        let name = routine.and_then(|routine| self.symbols.routines.get(&routine));
        Some(format!(
            "the stack grew to {} words{}, and many interpreters stop at {PROMISED_STACK}\n  \
             = use a loop where a function calls itself deeply; `zlisp build --report` shows the deepest calls",
            self.machine.peak_stack(),
            name.map_or(String::new(), |name| format!(" in `{name}`")),
        ))
    }

    fn catch_crash(&mut self, stop: Result<Stop, Fault>) -> Result<Stop, Crash> {
        if matches!(self.stack, StackUse::Modest) && self.machine.peak_stack() > PROMISED_STACK {
            self.stack = StackUse::Excessive(self.machine.deepest_routine());
        }
        let begin = self.symbols.fault_routines.map(|routines| routines.begin);
        match stop {
            Ok(Stop::Breakpoint(address))
                if begin.and_then(|r| self.machine.story().routine_body(r)) == Some(address) =>
            {
                Err(self.reported_crash())
            }
            Ok(stop) => Ok(stop),
            Err(fault) => {
                if fault.kind == FaultKind::StackOverflow {
                    self.stack = StackUse::Reported;
                }
                Err(Crash { message: fault.kind.to_string(), stack: self.machine.call_stack() })
            }
        }
    }

    fn reported_crash(&mut self) -> Crash {
        let stack = self.machine.call_stack().split_off(1);
        self.machine.reset_output();
        self.machine.set_muted(false);
        let end = self.symbols.fault_routines.and_then(|it| self.machine.story().routine_body(it.end));
        let limit = self.machine.instructions() + MESSAGE_BUDGET;
        // A tool's own breakpoints are passed. However else this stops, the message is what it has printed.
        while let Ok(Stop::Breakpoint(address)) =
            self.machine.run(limit.saturating_sub(self.machine.instructions()))
            && Some(address) != end
        {}
        self.machine.set_muted(self.is_muted);
        let printed = self.machine.take_text();
        let message = printed.split_once(':').map_or(&printed[..], |(_heading, message)| message);
        Crash { message: message.trim().to_owned(), stack }
    }

    fn run_watched(
        &mut self,
        budget: u64,
        onlooker: &mut dyn Onlooker,
        outputs: &mut Vec<Output>,
    ) -> Result<Stop, Fault> {
        for spent in 0..budget {
            if !onlooker.look(&self.machine) {
                return match onlooker.wants_stop() {
                    true => Ok(Stop::Breakpoint(self.machine.address())),
                    false => self.machine.run(budget - spent),
                };
            }
            let stop = self.machine.run(1);
            for output in self.machine.take_output() {
                if let Output::Text(text, _) = &output {
                    onlooker.hear(text);
                }
                outputs.push(output);
            }
            if !matches!(stop, Ok(Stop::Budget)) || outputs.len() >= MOST_OUTPUTS {
                return stop;
            }
        }
        Ok(Stop::Budget)
    }

    fn run_traced(
        &mut self,
        budget: u64,
        attendant: &mut impl Attendant,
        outputs: &mut Vec<Output>,
    ) -> Result<Stop, Fault> {
        for _ in 0..budget {
            let instruction = self.machine.next_instruction();
            let before = self.machine.instructions();
            let stop = self.machine.run(1);
            if let Some(instruction) = instruction.ok().filter(|_| self.machine.instructions() > before) {
                attendant.trace(&self.symbols.listing(&self.machine, &instruction));
            }
            *outputs = self.machine.take_output();
            if stop != Ok(Stop::Budget) || !outputs.is_empty() || !attendant.is_tracing() {
                return stop;
            }
        }
        Ok(Stop::Budget)
    }
}
