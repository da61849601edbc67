//! Running the story: starting it, and giving it the player's input.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Result, bail};
use zlisp_compiler::live::Start;
use zlisp_vm::{FileRequest, Key, Output, Stop};

use super::{Host, Live, playable};
use crate::runner::Runner;

/// Saved games, which last only as long as the sitting.
#[derive(Clone, Default)]
pub(super) struct Saves(BTreeMap<String, Rc<[u8]>>);

/// Few enough instructions that output and Ctrl-C seem immediate.
const SLICE: u64 = 500_000;
/// A source that runs for this long without asking for input is taken to be no game.
const MOST_BEFORE_A_PROMPT: u64 = 20_000_000;

impl Live {
    /// Goes to the beginning: the first prompt of a game, or else a world in which nothing has run.
    pub fn begin(&mut self, host: &mut dyn Host) -> Result<()> {
        self.runner = Runner::new(&playable(&self.program, self.guest.as_ref())?, self.machine_options);
        if let Some(guest) = &mut self.guest {
            guest.restart(self.machine_options);
        }
        if self.guest.is_some() || !self.is_game() {
            self.stand_still();
        }
        self.settle(host)
    }

    /// Makes a story that has not yet run end at once. Expressions can still be evaluated in it.
    pub fn stand_still(&mut self) {
        self.program.set_start(self.runner.machine.memory_mut(), Start::Quit);
        _ = self.runner.run(SLICE);
    }

    /// What the game is waiting for.
    pub fn request(&mut self) -> Stop {
        self.game_mut().machine.run(0).unwrap_or(Stop::Quit)
    }

    /// As in a pipe, a story that reads keys gets each character, or Enter for an empty line.
    pub fn enter(&mut self, line: &str, host: &mut dyn Host) -> Result<()> {
        if let Stop::Line(_) = self.request() {
            self.game_mut().machine.enter_line(line);
            return self.settle(host);
        }
        let mut keys = line.chars().map(Key::Character);
        self.press(keys.next().unwrap_or(Key::Enter), host)?;
        while let (Some(key), Stop::Key { .. }) = (keys.next(), self.request()) {
            self.press(key, host)?;
        }
        Ok(())
    }

    pub fn press(&mut self, key: Key, host: &mut dyn Host) -> Result<()> {
        let request = self.request();
        let machine = &mut self.game_mut().machine;
        match request {
            Stop::Key { .. } => machine.press_key(key),
            Stop::Line(request) if machine.ends_line(key) => machine.finish_line(&request.preloaded, key),
            Stop::Line(_) => bail!("the game is waiting for a line, not a key"),
            _ => bail!("no game is running; `,replay` begins one again, and `,back` undoes a step"),
        }
        self.settle(host)
    }

    /// Fires the story's timer as often as it would in this time.
    pub fn wait(&mut self, mut time: Duration, host: &mut dyn Host) -> Result<()> {
        loop {
            let timeout = match self.request() {
                Stop::Line(request) => request.timeout,
                Stop::Key { timeout } => timeout,
                _ => None,
            };
            let Some(rest) = timeout.and_then(|timeout| time.checked_sub(timeout)) else { return Ok(()) };
            time = rest;
            self.game_mut().machine.time_out();
            self.settle(host)?;
        }
    }

    /// Runs the game until it needs the player.
    pub(super) fn settle(&mut self, host: &mut dyn Host) -> Result<()> {
        let runner = self.guest.as_mut().map_or(&mut self.runner, |guest| &mut guest.runner);
        // An expression that asked for input goes on here, but its value has lost its moment.
        while let Stop::Breakpoint(_) | Stop::Returned(_) = run(runner, &mut self.saves, host)? {}
        Ok(())
    }

    fn is_game(&self) -> bool {
        let mut trial = self.runner.clone();
        self.program.can_resume()
            || matches!(trial.run(MOST_BEFORE_A_PROMPT), Ok(Stop::Line(_) | Stop::Key { .. }))
    }
}

/// Runs until the story needs something other than a file.
pub(super) fn run(runner: &mut Runner, saves: &mut Saves, host: &mut dyn Host) -> Result<Stop> {
    let name = |request: &FileRequest| format!("{:?} {:?}", request.kind, request.name);
    loop {
        let before = runner.machine.instructions();
        let stop = runner.run(SLICE);
        for output in runner.take_output() {
            if let Output::Text(text, _) = output {
                host.print(&text);
            }
        }
        let stop = stop.map_err(|crash| runner.symbols.explain(crash))?;
        host.go_on(runner.machine.instructions() - before)?;
        match stop {
            Stop::Save(request, data) => {
                saves.0.insert(name(&request), data.into());
                runner.machine.finish_save(true);
            }
            Stop::Restore(request) => {
                if let Err(error) =
                    runner.machine.finish_restore(saves.0.get(&name(&request)).map(|it| &**it))
                {
                    host.warn(&error.to_string());
                }
            }
            Stop::Budget => {}
            stop => return Ok(stop),
        }
    }
}
