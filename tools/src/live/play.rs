//! Starting the story, and taking a step in it.

use anyhow::Result;
use zlisp_compiler::live::Start;
use zlisp_vm::Stop;

use super::{Effects, Host, Live, Player, playable};
use crate::play::Runner;
use crate::play::Step;

/// A source that runs for this long without asking for input is taken to be no game.
const MOST_BEFORE_A_PROMPT: u64 = 20_000_000;

impl Live {
    /// Goes to the beginning: the first prompt of a game, or else a world in which nothing has run.
    pub fn begin(&mut self, host: &mut dyn Host) -> Result<()> {
        let playable = playable(&self.program, self.guest.as_ref())?;
        self.player = Player::new(Runner::new(&playable, self.machine_options));
        if let Some(guest) = &mut self.guest {
            guest.restart(self.machine_options);
        }
        if self.guest.is_some() || !self.is_game() {
            self.stand_still();
        }
        self.game_mut().settle(host)
    }

    /// Makes a story that has not yet run end at once. Expressions can still be evaluated in it.
    pub fn stand_still(&mut self) {
        self.program.set_start(self.player.runner.machine.memory_mut(), Start::Quit);
        _ = self.player.runner.run(MOST_BEFORE_A_PROMPT);
    }

    pub fn perform(&mut self, step: &Step, host: &mut dyn Host) -> Result<()> {
        match step {
            Step::Eval(text) => self.evaluate(text, host, &mut Effects::default()),
            _ => self.game_mut().perform(step, host),
        }
    }

    fn is_game(&self) -> bool {
        self.program.can_resume() || asks_for_input(self.player.runner.clone())
    }
}

/// Whether a story that has not yet run is a game.
pub fn asks_for_input(mut runner: Runner) -> bool {
    let end = runner.machine.instructions() + MOST_BEFORE_A_PROMPT;
    while let Some(budget @ 1..) = end.checked_sub(runner.machine.instructions()) {
        match runner.run(budget) {
            Ok(Stop::Line(_) | Stop::Key { .. }) => return true,
            Ok(Stop::Budget) => _ = runner.take_output(),
            // A game may look for a file of its own as it starts.
            Ok(Stop::Restore(_)) => _ = runner.machine.finish_restore(None),
            Ok(Stop::Save(..)) => runner.machine.finish_save(false),
            _ => break,
        }
    }
    false
}
