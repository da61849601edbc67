//! Plays a copy of a game that prints its whole state before each prompt.

use support::stories;
use zlisp_compiler::Target;
use zlisp_vm::{Machine, Options, Snapshot, Stop, Story};

use super::game::{Game, LOST, WON};

const BUDGET: u64 = 1_000_000;

pub struct Player {
    pub machine: Machine,
    pub opening: (Position, Snapshot),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Position {
    /// With the state, as the story prints it.
    InPlay(String),
    Won,
    Lost,
}

impl Player {
    pub fn new(game: &Game) -> Result<Player, String> {
        let source =
            format!("{}(before-prompt (println \"<\" {} \">\"))", game.source(), game.state.join(" \" \" "));
        let built = stories::build(&source, stories::options(Target::Z5, true))?;
        let story = Story::load(&built.bytes).map_err(|error| error.to_string())?;
        let mut options = Options::default();
        options.undo_levels = 0;
        let mut machine = Machine::new(&story, options);
        let opening = (run(&mut machine)?, machine.snapshot());
        Ok(Player { machine, opening })
    }

    pub fn enter(&mut self, command: &str) -> Result<Position, String> {
        self.machine.enter_line(command);
        run(&mut self.machine)
    }

    /// Plays the commands and seeds of a transcript from the start, until they or the game end.
    pub fn follow(&mut self, steps: &[String]) -> Result<Position, String> {
        self.machine.rewind(&self.opening.1);
        self.machine.reseed(1);
        let mut position = self.opening.0.clone();
        for step in steps {
            if let Some(seed) = step.strip_prefix("@seed ") {
                self.machine.reseed(seed.parse().map_err(|_| format!("cannot read {step:?}"))?);
            } else if matches!(position, Position::InPlay(_)) {
                position = self.enter(step)?;
            }
        }
        Ok(position)
    }
}

fn run(machine: &mut Machine) -> Result<Position, String> {
    let (stop, text) = (machine.run(BUDGET), machine.take_text());
    if !matches!(stop, Ok(Stop::Line(_))) {
        return Err(format!("the story stopped with {stop:?} after {text:?}"));
    }
    match text.split_once('<').and_then(|(_, rest)| rest.split_once('>')) {
        Some((state, _)) => Ok(Position::InPlay(state.into())),
        None if text.contains(WON) => Ok(Position::Won),
        None if text.contains(LOST) => Ok(Position::Lost),
        None => Err(format!("the story asked a question: {text:?}")),
    }
}
