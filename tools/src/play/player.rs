//! Gives a story the player's input, with no clock and no disk.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use zlisp_vm::{FileRequest, Key, Output, Stop};

use super::Host;
use crate::play::Step;
use crate::play::{Crash, Runner};

#[derive(Clone)]
pub struct Player {
    pub runner: Runner,
    /// The time that has passed since a timer last fired.
    idle: Duration,
    /// The name under which games are saved and restored.
    slot: String,
    files: BTreeMap<String, Arc<[u8]>>,
    /// During a call, how many of the routines on the stack belong to the story that is waiting.
    floor: usize,
}

/// Few enough instructions that output and Ctrl-C seem immediate.
const SLICE: u64 = 500_000;
/// A story that saves and restores this often with no input between is in an endless loop.
const MOST_FILES: usize = 10_000;

impl Player {
    pub fn new(runner: Runner) -> Player {
        Player { runner, idle: Duration::ZERO, slot: String::new(), files: BTreeMap::new(), floor: 0 }
    }

    /// What the story is waiting for.
    pub fn request(&mut self) -> Stop {
        self.runner.machine.run(0).unwrap_or(Stop::Quit)
    }

    pub fn wants_input(&mut self) -> bool {
        matches!(self.request(), Stop::Line(_) | Stop::Key { .. })
    }

    pub fn timeout(&mut self) -> Option<Duration> {
        match self.request() {
            Stop::Line(request) => request.timeout,
            Stop::Key { timeout } => timeout,
            _ => None,
        }
    }

    pub fn perform(&mut self, step: &Step, host: &mut dyn Host) -> Result<()> {
        match step {
            Step::Line(line) => self.enter(line, host)?,
            Step::Keys(keys) => keys.iter().try_for_each(|&key| self.press(key, host))?,
            Step::Wait(time) => self.wait(*time, host)?,
            Step::Screen => {
                self.runner.machine.screen().text().iter().for_each(|row| host.print(&format!("| {row}\n")));
            }
            Step::Seed(seed) => self.runner.machine.reseed(*seed),
            Step::Slot(name) => self.slot.clone_from(name),
            Step::Eval(_) => bail!("this build cannot evaluate Lisp"),
        }
        Ok(())
    }

    /// Makes the next runs go on in a routine, until it returns.
    pub fn call(&mut self, routine: u16) {
        self.floor = self.runner.machine.call_stack().len();
        self.runner.machine.call(routine, &[]);
    }

    /// Runs the story until it needs the player.
    pub fn settle(&mut self, host: &mut dyn Host) -> Result<()> {
        self.floor = 0;
        // An expression that asked for input goes on here, but its value has lost its moment.
        while let Stop::Breakpoint(_) | Stop::Returned(_) = self.run(host)? {}
        Ok(())
    }

    /// Runs until the story needs something other than a file.
    pub fn run(&mut self, host: &mut dyn Host) -> Result<Stop> {
        let mut files = 0;
        loop {
            let before = self.runner.machine.instructions();
            let stop = self.runner.run(SLICE);
            for output in self.runner.take_output() {
                if let Output::Text(text, _) = output {
                    host.print(&text);
                }
            }
            let stop = stop.map_err(|crash| self.explain(crash))?;
            let machine = &self.runner.machine;
            host.go_on(machine.instructions() - before).map_err(|reason| {
                self.explain(Crash { message: reason.to_string(), stack: machine.call_stack() })
            })?;
            match stop {
                Stop::Budget => continue,
                Stop::Save(request, data) => {
                    self.files.insert(self.file_name(&request), data.into());
                    self.runner.machine.finish_save(true);
                }
                Stop::Restore(request) => {
                    let file = self.files.get(&self.file_name(&request));
                    if let Err(error) = self.runner.machine.finish_restore(file.map(|file| &**file)) {
                        host.remark(&error.to_string());
                    }
                }
                stop => return Ok(stop),
            }
            files += 1;
            ensure!(
                files <= MOST_FILES,
                "the story used {MOST_FILES} files and never asked for input, so it was stopped"
            );
        }
    }

    /// As in a pipe, a story that reads keys gets each character, or Enter for an empty line.
    fn enter(&mut self, line: &str, host: &mut dyn Host) -> Result<()> {
        if let Stop::Line(_) = self.request() {
            self.runner.machine.enter_line(line);
            self.idle = Duration::ZERO;
            return self.settle(host);
        }
        let mut keys = line.chars().map(Key::Character);
        self.press(keys.next().unwrap_or(Key::Enter), host)?;
        while let (Some(key), Stop::Key { .. }) = (keys.next(), self.request()) {
            self.press(key, host)?;
        }
        Ok(())
    }

    fn press(&mut self, key: Key, host: &mut dyn Host) -> Result<()> {
        let request = self.request();
        let machine = &mut self.runner.machine;
        match request {
            Stop::Key { .. } => machine.press_key(key),
            Stop::Line(request) if machine.ends_line(key) => machine.finish_line(&request.preloaded, key),
            Stop::Line(_) => bail!("the story is waiting for a line, not a key"),
            _ => bail!("the story has already ended"),
        }
        self.idle = Duration::ZERO;
        self.settle(host)
    }

    /// Fires the story's timer as often as it would in this time.
    fn wait(&mut self, time: Duration, host: &mut dyn Host) -> Result<()> {
        self.idle += time;
        while let Some(rest) = self.timeout().and_then(|timeout| self.idle.checked_sub(timeout)) {
            self.idle = rest;
            self.runner.machine.time_out();
            self.settle(host)?;
        }
        Ok(())
    }

    fn explain(&self, mut crash: Crash) -> anyhow::Error {
        crash.stack.truncate(crash.stack.len().saturating_sub(self.floor).max(1));
        self.runner.symbols.explain(crash)
    }

    fn file_name(&self, request: &FileRequest) -> String {
        format!("{:?} {}", request.kind, request.name.as_ref().unwrap_or(&self.slot))
    }
}
