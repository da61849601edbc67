//! One run of a story under a script, with no clock and no disk.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, bail};
use zlisp_vm::{FileRequest, Key, Options, Output, Stop};

use super::transcript::{Settings, Step};
use crate::playable::Playable;
use crate::runner::Runner;

pub struct Session {
    pub runner: Runner,
    /// What the story is waiting for.
    stop: Stop,
    text: String,
    /// The time that has passed since a timer last fired.
    idle: Duration,
    slot: String,
    files: BTreeMap<String, Vec<u8>>,
}

/// All that came of one step.
#[derive(Clone, Debug)]
pub struct Reply {
    pub text: String,
    pub wants_line: bool,
    /// The upper window, or the status line.
    pub screen: Vec<String>,
    /// Why the story cannot go on.
    pub fault: Option<String>,
}

/// A story that does this much for one step is taken to be in an endless loop.
const MOST_INSTRUCTIONS: u64 = 200_000_000;
const MOST_TEXT: usize = 4 << 20;
const MOST_FILES: usize = 10_000;

const SLICE: u64 = 1_000_000;

impl Session {
    pub fn new(playable: &Playable, settings: Settings) -> Session {
        Session {
            runner: Runner::new(playable, machine_options(settings)),
            stop: Stop::Budget,
            text: String::new(),
            idle: Duration::ZERO,
            slot: String::new(),
            files: BTreeMap::new(),
        }
    }

    /// Runs the story to its first request for input.
    pub fn start(&mut self) -> Reply {
        let outcome = self.settle();
        self.reply(outcome)
    }

    pub fn play(&mut self, step: &Step) -> Reply {
        let outcome = self.perform(step);
        self.reply(outcome)
    }

    /// Runs a routine to its end.
    pub fn call(&mut self, routine: u16) -> Reply {
        self.runner.machine.call(routine, &[]);
        let outcome = self.settle().and_then(|()| match self.stop {
            Stop::Returned(_) => Ok(()),
            Stop::Quit => bail!("the story ended before the test did"),
            _ => bail!("the story asked for input, which only a transcript can give"),
        });
        self.reply(outcome)
    }

    pub fn wants_input(&self) -> bool {
        matches!(self.stop, Stop::Line(_) | Stop::Key { .. })
    }

    fn perform(&mut self, step: &Step) -> Result<()> {
        match step {
            Step::Line(line) => self.enter(line)?,
            Step::Keys(keys) => keys.iter().try_for_each(|&key| self.press(key))?,
            Step::Wait(time) => self.wait(*time)?,
            Step::Screen => {
                let rows = self.runner.machine.screen().text();
                self.text.extend(rows.iter().map(|row| format!("| {row}\n")));
            }
            Step::Eval(_) => bail!("`@eval` is not ready"),
            Step::Seed(seed) => self.runner.machine.reseed(*seed),
            Step::Slot(name) => self.slot.clone_from(name),
        }
        Ok(())
    }

    /// As in a pipe, a story that reads keys gets each character, or Enter for an empty line.
    fn enter(&mut self, line: &str) -> Result<()> {
        match self.stop {
            Stop::Line(_) => {
                self.runner.machine.enter_line(line);
                self.idle = Duration::ZERO;
                self.settle()
            }
            _ if line.is_empty() => self.press(Key::Enter),
            _ => {
                self.press(Key::Character(line.chars().next().unwrap_or_default()))?;
                for character in line.chars().skip(1) {
                    if matches!(self.stop, Stop::Key { .. }) {
                        self.press(Key::Character(character))?;
                    }
                }
                Ok(())
            }
        }
    }

    fn press(&mut self, key: Key) -> Result<()> {
        let machine = &mut self.runner.machine;
        match &self.stop {
            Stop::Key { .. } => machine.press_key(key),
            Stop::Line(request) if machine.ends_line(key) => machine.finish_line(&request.preloaded, key),
            Stop::Line(_) => bail!("the story is waiting for a line, not a key"),
            _ => bail!("the story has already ended"),
        }
        self.idle = Duration::ZERO;
        self.settle()
    }

    fn wait(&mut self, time: Duration) -> Result<()> {
        self.idle += time;
        while let Some(rest) = self.timeout().and_then(|timeout| self.idle.checked_sub(timeout)) {
            self.idle = rest;
            self.runner.machine.time_out();
            self.settle()?;
        }
        Ok(())
    }

    pub fn timeout(&self) -> Option<Duration> {
        match &self.stop {
            Stop::Line(request) => request.timeout,
            Stop::Key { timeout } => *timeout,
            _ => None,
        }
    }

    /// Runs until the story needs the script.
    fn settle(&mut self) -> Result<()> {
        let (start, mut files) = (self.runner.machine.instructions(), 0);
        loop {
            let stop = self.runner.run(SLICE);
            for output in self.runner.take_output() {
                if let Output::Text(text, _) = output {
                    self.text += &text;
                }
            }
            self.stop = stop?;
            match &self.stop {
                Stop::Save(request, data) => {
                    self.files.insert(self.file_name(request), data.clone());
                    self.runner.machine.finish_save(true);
                    files += 1;
                }
                Stop::Restore(request) => {
                    let file = self.files.get(&self.file_name(request));
                    // The story is told if this fails.
                    _ = self.runner.machine.finish_restore(file.map(Vec::as_slice));
                    files += 1;
                }
                Stop::Budget | Stop::Breakpoint(_) => {}
                _ => return Ok(()),
            }
            let spent = self.runner.machine.instructions() - start;
            if spent >= MOST_INSTRUCTIONS || self.text.len() > MOST_TEXT || files > MOST_FILES {
                bail!("the story ran {spent} instructions and never asked for input, so it was stopped");
            }
        }
    }

    fn file_name(&self, request: &FileRequest) -> String {
        format!("{:?} {}", request.kind, request.name.as_ref().unwrap_or(&self.slot))
    }

    fn reply(&mut self, outcome: Result<()>) -> Reply {
        Reply {
            text: std::mem::take(&mut self.text),
            wants_line: outcome.is_ok() && matches!(self.stop, Stop::Line(_)),
            screen: self.runner.machine.screen().text(),
            fault: outcome.err().map(|error| format!("{error:#}")),
        }
    }
}

impl Reply {
    /// The unfinished line at which the story waits for a command.
    pub fn prompt(&self) -> Option<&str> {
        self.text.rsplit('\n').next().filter(|_| self.wants_line)
    }

    /// The text without the usual prompt, which a transcript shows on the command's line.
    pub fn body(&self) -> &str {
        let usual = self.prompt().filter(|prompt| prompt.trim() == ">");
        &self.text[..self.text.len() - usual.map_or(0, str::len)]
    }

    /// The lines of the body, without white space at their ends or blank lines around them.
    pub fn lines(&self) -> Vec<&str> {
        self.body().trim_end().lines().map(str::trim_end).skip_while(|line| line.is_empty()).collect()
    }
}

pub fn machine_options(settings: Settings) -> Options {
    let mut options = Options::default();
    (options.seed, options.timers, options.columns) = (settings.seed, settings.timers, settings.columns);
    options
}
