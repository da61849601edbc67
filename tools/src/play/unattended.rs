//! Running a story that nobody is reading, for a tool that wants only its state or its answer.
//! Every save and restore fails.

use zlisp_vm::{Machine, Output, Stop};

use super::{Attendant, Crash, Onlooker, Player};

/// Why a routine gave no answer. The call has been given up, but memory keeps the changes that it made.
#[derive(Clone, Debug)]
pub enum Unanswered {
    Crashed(Crash),
    /// It spent its budget, asked for input, or ended the story.
    Stopped(Stop),
}

/// Looks into a story as it runs.
pub trait Watcher {
    /// Gives false to end the run there.
    fn at_breakpoint(&mut self, _: &mut Machine) -> bool {
        false
    }

    /// Is asked again after each breakpoint.
    fn onlooker(&mut self) -> Option<&mut dyn Onlooker> {
        None
    }
}

/// The run ends at the first breakpoint.
pub struct Unwatched;

impl Watcher for Unwatched {}

struct Nobody<W> {
    watcher: W,
    /// What the story prints in its main window, if that is wanted.
    text: Option<String>,
}

/// A source that runs for this long without asking for input is taken to be no game.
pub const MOST_BEFORE_A_PROMPT: u64 = 20_000_000;

impl Player {
    /// As [`Player::run`], with the output dropped.
    pub fn run_unattended(&mut self, budget: u64, watcher: impl Watcher) -> Result<Stop, Crash> {
        self.run(budget, &mut Nobody { watcher, text: None })
    }

    /// What the routine at a packed address gives. Afterwards the story is waiting as it was.
    pub fn value_of(
        &mut self,
        routine: u16,
        arguments: &[u16],
        budget: u64,
        watcher: impl Watcher,
    ) -> Result<u16, Unanswered> {
        self.machine.call(routine, arguments);
        let stop = self.run_unattended(budget, watcher);
        self.end_call(stop)
    }

    /// The same for what it prints, even if the story is muted. Whatever the story was printing to, it is
    /// left printing to the main window.
    pub fn text_of(
        &mut self,
        routine: u16,
        arguments: &[u16],
        budget: u64,
        watcher: impl Watcher,
    ) -> Result<String, Unanswered> {
        let was_muted = self.is_muted();
        self.set_muted(false);
        self.machine.reset_output();
        self.machine.take_output();
        self.machine.call(routine, arguments);
        let mut listener = Nobody { watcher, text: Some(String::new()) };
        let stop = self.run(budget, &mut listener);
        self.set_muted(was_muted);
        self.end_call(stop)?;
        Ok(listener.text.unwrap_or_default())
    }

    /// Whether a story that has not yet run is a game.
    pub fn asks_for_input(&self) -> bool {
        let stop = self.clone().run_unattended(MOST_BEFORE_A_PROMPT, Unwatched);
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

impl<W: Watcher> Attendant for Nobody<W> {
    type Error = Crash;

    const STRETCH: u64 = u64::MAX;

    fn output(&mut self, output: Output, _: &mut Machine) -> Result<(), Crash> {
        if let (Some(all), Output::Text(text, _)) = (&mut self.text, output) {
            all.push_str(&text);
        }
        Ok(())
    }

    fn go_on(&mut self, stop: &Stop, machine: &mut Machine) -> Result<bool, Crash> {
        Ok(!matches!(stop, Stop::Breakpoint(_)) || self.watcher.at_breakpoint(machine))
    }

    fn onlooker(&mut self) -> Option<&mut dyn Onlooker> {
        self.watcher.onlooker()
    }
}
