//! Types a line at the story, and tells what came of it.

use rustc_hash::FxHashSet;
use zlisp_vm::{Machine, Output, Snapshot, Stop};

use crate::explore::game::Game;
use crate::model::{Answerer, Intent};
use crate::play::{Attendant, Crash, Player, Settings, Unwatched};

pub struct Typist {
    player: Player,
    /// How many instructions it has run in all.
    pub spent: u64,
}

#[derive(Default)]
pub struct Reply {
    /// What was printed in the main window.
    pub text: String,
    /// Those of the watched instructions that ran.
    pub ran: FxHashSet<usize>,
}

/// A command that runs for longer than this is given up.
const MOST_INSTRUCTIONS: u64 = 1_000_000;

impl Typist {
    pub fn new(game: &Game, watched: impl IntoIterator<Item = usize>) -> Typist {
        let mut options = Settings::default().machine_options();
        options.undo_levels = 0;
        let mut player = Player::new(game.playable, options);
        for address in watched {
            player.machine.set_breakpoint(address, true);
        }
        Typist { player, spent: 0 }
    }

    /// None unless the story waits for a line both before and afterwards.
    pub fn enter(&mut self, from: &Snapshot, line: &str) -> Option<Reply> {
        self.player.rewind(from);
        if !matches!(self.player.request(), Stop::Line(_)) {
            return None;
        }
        let machine = &mut self.player.machine;
        // Two lines can be compared only if chance treats them alike.
        machine.reseed(1);
        machine.reset_output();
        machine.enter_line(line);
        machine.take_output();
        let start = machine.instructions();
        let mut reply = Reply::default();
        let stop = self.player.run(MOST_INSTRUCTIONS, &mut reply);
        self.spent += self.player.machine.instructions() - start;
        matches!(stop, Ok(Stop::Line(_))).then_some(reply)
    }

    /// The story's first wording of a move.
    pub fn line_for(&mut self, from: &Snapshot, typing: Answerer, intent: Intent) -> Option<String> {
        self.player.rewind(from);
        let start = self.player.machine.instructions();
        let line = self.player.text_of(typing.routine, &intent.arguments(0), MOST_INSTRUCTIONS, Unwatched);
        self.spent += self.player.machine.instructions() - start;
        Some(line.ok()?.trim().to_owned()).filter(|line| !line.is_empty())
    }

    pub fn memory(&self) -> &[u8] {
        self.player.machine.memory()
    }

    /// Where the last line left the story.
    pub fn snapshot(&self) -> Snapshot {
        self.player.snapshot()
    }
}

impl Attendant for Reply {
    type Error = Crash;

    const STRETCH: u64 = u64::MAX;

    fn output(&mut self, output: Output, _: &mut Machine) -> Result<(), Crash> {
        if let Output::Text(text, _) = output {
            self.text.push_str(&text);
        }
        Ok(())
    }

    fn go_on(&mut self, stop: &Stop, _: &mut Machine) -> Result<bool, Crash> {
        if let &Stop::Breakpoint(address) = stop {
            self.ran.insert(address);
        }
        Ok(true)
    }
}
