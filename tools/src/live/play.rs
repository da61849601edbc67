//! Starting the story, and taking a step in it.

use anyhow::Result;
use zlisp_compiler::live::Start;

use super::{Effects, Host, Live, Player};
use crate::play::{MOST_BEFORE_A_PROMPT, Step, Unwatched};

impl Live {
    /// Goes to the beginning: the first prompt of a game, or else a world in which nothing has run.
    pub fn begin(&mut self, host: &mut dyn Host) -> Result<()> {
        self.player = Player::new(&self.playable()?, self.machine_options);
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
        self.program.set_start(self.player.machine.memory_mut(), Start::Quit);
        _ = self.player.run_unattended(MOST_BEFORE_A_PROMPT, Unwatched);
    }

    pub fn perform(&mut self, step: &Step, host: &mut dyn Host) -> Result<()> {
        match step {
            Step::Eval(text) => self.evaluate(text, host, &mut Effects::default()),
            _ => self.game_mut().perform(step, host),
        }
    }

    fn is_game(&self) -> bool {
        self.program.can_resume() || self.player.asks_for_input()
    }
}
