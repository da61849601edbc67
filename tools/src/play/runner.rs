//! A machine together with its symbols: it can trace, and it catches a checked story's faults.

use std::fmt;
use std::io::{self, BufWriter, Write};

use zlisp_vm::{CallFrame, Fault, FaultKind, Machine, Options, Output, Stop};

use crate::play::Playable;
use crate::play::Symbols;

/// Run it and take its output through these methods; do all else to `machine`.
#[derive(Clone)]
pub struct Runner {
    pub machine: Machine,
    pub symbols: Symbols,
    /// Whether to list each instruction on standard error. A run then also ends at each output,
    /// so that the two appear in order.
    pub trace: bool,
    output: Vec<Output>,
    stack: StackUse,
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

/// A fault that the machine found, or that a checked story reported.
#[derive(Clone, Debug)]
pub struct Crash {
    pub message: String,
    /// Innermost first, beginning where the fault is.
    pub stack: Vec<CallFrame>,
}

/// Far more instructions than it takes to print a fault's message.
const MESSAGE_BUDGET: u64 = 100_000;

impl Runner {
    pub fn new(playable: &Playable, options: Options) -> Runner {
        let mut machine = Machine::new(&playable.story, options);
        let routines = playable.symbols.fault_routines.iter().flat_map(|r| [r.begin, r.end]);
        for body in routines.filter_map(|routine| playable.story.routine_body(routine)) {
            machine.set_breakpoint(body, true);
        }
        let symbols = playable.symbols.clone();
        Runner { machine, symbols, trace: false, output: Vec::new(), stack: StackUse::Modest }
    }

    pub fn run(&mut self, budget: u64) -> Result<Stop, Crash> {
        let stop = if self.trace { self.run_traced(budget) } else { self.machine.run(budget) };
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

    pub fn take_output(&mut self) -> Vec<Output> {
        self.output.append(&mut self.machine.take_output());
        std::mem::take(&mut self.output)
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

    fn reported_crash(&mut self) -> Crash {
        let stack = self.machine.call_stack().split_off(1);
        self.output.append(&mut self.machine.take_output());
        self.machine.reset_output();
        self.machine.set_muted(false);
        // However this stops, the message is what it has printed.
        _ = self.machine.run(MESSAGE_BUDGET);
        let printed = self.machine.take_text();
        let message = printed.split_once(':').map_or(&printed[..], |(_heading, message)| message);
        Crash { message: message.trim().to_owned(), stack }
    }

    fn run_traced(&mut self, budget: u64) -> Result<Stop, Fault> {
        let mut log = BufWriter::new(io::stderr().lock());
        for _ in 0..budget {
            let (instruction, before) = (self.machine.next_instruction(), self.machine.instructions());
            let stop = self.machine.run(1);
            if let Some(instruction) = instruction.ok().filter(|_| self.machine.instructions() > before) {
                let line = self.symbols.listing(&self.machine, &instruction);
                self.trace &= writeln!(log, "{line}").is_ok();
            }
            self.output.append(&mut self.machine.take_output());
            if stop != Ok(Stop::Budget) || !self.output.is_empty() || !self.trace {
                return stop;
            }
        }
        Ok(Stop::Budget)
    }
}

impl fmt::Display for Crash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.message)?;
        self.stack.first().map_or(Ok(()), |frame| write!(f, ", at address {:04x}", frame.address))
    }
}

impl std::error::Error for Crash {}
