//! A machine together with its symbols: it can trace, and it catches a checked story's faults.

use std::fmt;
use std::io::{self, BufWriter, Write};

use zlisp_vm::{CallFrame, Fault, Machine, Options, Output, Stop};

use crate::playable::Playable;
use crate::symbols::Symbols;

/// Run it and take its output through these methods; do all else to `machine`.
#[derive(Clone)]
pub struct Runner {
    pub machine: Machine,
    pub symbols: Symbols,
    /// Whether to list each instruction on standard error. A run then also ends at each output,
    /// so that the two appear in order.
    pub trace: bool,
    output: Vec<Output>,
}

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
        Runner { machine, symbols: playable.symbols.clone(), trace: false, output: Vec::new() }
    }

    pub fn run(&mut self, budget: u64) -> Result<Stop, Crash> {
        let stop = if self.trace { self.run_traced(budget) } else { self.machine.run(budget) };
        let begin = self.symbols.fault_routines.map(|routines| routines.begin);
        match stop {
            Ok(Stop::Breakpoint(address))
                if begin.and_then(|r| self.machine.story().routine_body(r)) == Some(address) =>
            {
                Err(self.reported_crash())
            }
            Ok(stop) => Ok(stop),
            Err(fault) => Err(Crash { message: fault.kind.to_string(), stack: self.machine.call_stack() }),
        }
    }

    pub fn take_output(&mut self) -> Vec<Output> {
        self.output.append(&mut self.machine.take_output());
        std::mem::take(&mut self.output)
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
