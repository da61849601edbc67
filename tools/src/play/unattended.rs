//! Running a story that nobody is reading, for a tool that wants only its state or its answer.
//! Every save and restore fails.

use zlisp_vm::{Machine, Output, Stop};

use super::{Attendant, Crash, Player};

/// Why a routine gave no answer. The call has been given up, but memory keeps the changes that it made.
#[derive(Clone, Debug)]
pub enum Unanswered {
    Crashed(Crash),
    /// It spent its budget, asked for input, or ended the story.
    Stopped(Stop),
}

struct Nobody<F> {
    at_breakpoint: F,
    /// What the story prints in its main window, if that is wanted.
    text: Option<String>,
}

/// A source that runs for this long without asking for input is taken to be no game.
pub const MOST_BEFORE_A_PROMPT: u64 = 20_000_000;

impl Player {
    /// As [`Player::run`], with the output dropped. `at_breakpoint` gives false to end the run there.
    pub fn run_unattended(
        &mut self,
        budget: u64,
        at_breakpoint: impl FnMut(&mut Machine) -> bool,
    ) -> Result<Stop, Crash> {
        self.run(budget, &mut Nobody { at_breakpoint, text: None })
    }

    /// What the routine at a packed address gives. Afterwards the story is waiting as it was.
    pub fn value_of(
        &mut self,
        routine: u16,
        arguments: &[u16],
        budget: u64,
        at_breakpoint: impl FnMut(&mut Machine) -> bool,
    ) -> Result<u16, Unanswered> {
        self.machine.call(routine, arguments);
        let stop = self.run_unattended(budget, at_breakpoint);
        self.end_call(stop)
    }

    /// The same for what it prints, even if the story is muted. Whatever the story was printing to, it is
    /// left printing to the main window.
    pub fn text_of(
        &mut self,
        routine: u16,
        arguments: &[u16],
        budget: u64,
        at_breakpoint: impl FnMut(&mut Machine) -> bool,
    ) -> Result<String, Unanswered> {
        let was_muted = self.is_muted();
        self.set_muted(false);
        self.machine.reset_output();
        self.machine.take_output();
        self.machine.call(routine, arguments);
        let mut listener = Nobody { at_breakpoint, text: Some(String::new()) };
        let stop = self.run(budget, &mut listener);
        self.set_muted(was_muted);
        self.end_call(stop)?;
        Ok(listener.text.unwrap_or_default())
    }

    /// Whether a story that has not yet run is a game.
    pub fn asks_for_input(&self) -> bool {
        let stop = self.clone().run_unattended(MOST_BEFORE_A_PROMPT, |_| false);
        matches!(stop, Ok(Stop::Line(_) | Stop::Key { .. }))
    }

    fn end_call(&mut self, stop: Result<Stop, Crash>) -> Result<u16, Unanswered> {
        let failure = match stop {
            Ok(Stop::Returned(value)) => return Ok(value),
            Ok(stop) => Unanswered::Stopped(stop),
            Err(crash) => Unanswered::Crashed(crash),
        };
        self.machine.abandon_call();
        Err(failure)
    }
}

impl<F: FnMut(&mut Machine) -> bool> Attendant for Nobody<F> {
    type Error = Crash;

    const STRETCH: u64 = u64::MAX;

    fn output(&mut self, output: Output, _: &mut Machine) -> Result<(), Crash> {
        if let (Some(all), Output::Text(text, _)) = (&mut self.text, output) {
            all.push_str(&text);
        }
        Ok(())
    }

    fn go_on(&mut self, stop: &Stop, machine: &mut Machine) -> Result<bool, Crash> {
        Ok(!matches!(stop, Stop::Breakpoint(_)) || (self.at_breakpoint)(machine))
    }
}
