//! Playing a story by steps, with no clock and no disk.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use zlisp_vm::{FileRequest, Key, Machine, Output, Stop};

use super::{Attendant, Crash, Onlooker, Player, Step};

/// Where the results of evaluating and playing go.
pub trait Host {
    /// What the story prints in its main window.
    fn print(&mut self, text: &str);

    /// All that the story puts out, with its styles. Most hosts want only the text.
    fn show(&mut self, output: Output) {
        if let Output::Text(text, _) = output {
            self.print(&text);
        }
    }

    /// A value, which belongs on a line of its own.
    fn value(&mut self, value: &str);

    /// Says what has been done.
    fn remark(&mut self, _remark: &str) {}

    /// Says what could not be done, such as carrying a value over.
    fn warn(&mut self, warning: &str);

    /// Asked now and then while the story runs, with how many instructions it has run since last
    /// time. An error stops it.
    fn go_on(&mut self, instructions: u64) -> Result<()>;

    /// Comes each time that the story has replied to a line, a key or its timer, and after its opening.
    fn end_reply(&mut self, _: &mut Machine) {}

    fn onlooker(&mut self) -> Option<&mut dyn Onlooker> {
        None
    }
}

/// What the steps so far have left, outside the machine.
#[derive(Clone, Default)]
pub(super) struct Progress {
    /// The time that has passed since a timer last fired.
    idle: Duration,
    files: Files,
    /// During a call, how many of the routines on the stack belong to the story that is waiting.
    floor: usize,
}

#[derive(Clone, Default)]
struct Files {
    /// The name under which games are saved and restored.
    slot: String,
    saved: BTreeMap<String, Arc<[u8]>>,
}

/// Attends one run for a host.
struct Relay<'a> {
    host: &'a mut dyn Host,
    files: Files,
    files_used: usize,
    /// The machine's count when the host last heard of it.
    instructions: u64,
}

/// A story that saves and restores this often with no input between is in an endless loop.
const MOST_FILES: usize = 10_000;

/// A story that does this much for one step is taken to be in an endless loop.
const MOST_INSTRUCTIONS: u64 = 200_000_000;
const MOST_TEXT: usize = 4 << 20;

/// For a host's `go_on`, with all that the step has run and the bytes that it has printed.
pub fn ensure_not_endless(instructions: u64, printed: usize) -> Result<()> {
    ensure!(
        instructions < MOST_INSTRUCTIONS && printed <= MOST_TEXT,
        "the story ran {instructions} instructions and never asked for input, so it was stopped"
    );
    Ok(())
}

impl Player {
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
                self.machine.screen().text().iter().for_each(|row| host.print(&format!("| {row}\n")));
            }
            Step::Seed(seed) => self.machine.reseed(*seed),
            Step::Slot(name) => self.progress.files.slot.clone_from(name),
            Step::Eval(_) => bail!("this build cannot evaluate Lisp"),
        }
        Ok(())
    }

    /// The keys that a step would press if it were performed now.
    pub(crate) fn keys_of(&mut self, step: &Step) -> Vec<Key> {
        match (step, self.request()) {
            (Step::Keys(keys), _) => keys.clone(),
            (Step::Line(line), Stop::Key { .. }) if line.is_empty() => vec![Key::Enter],
            (Step::Line(line), Stop::Key { .. }) => line.chars().map(Key::Character).collect(),
            _ => Vec::new(),
        }
    }

    /// Makes the next runs go on in a routine, until it returns.
    pub fn call(&mut self, routine: u16) {
        self.progress.floor = self.machine.call_stack().len();
        self.machine.call(routine, &[]);
    }

    /// Runs the story until it needs the player.
    pub fn settle(&mut self, host: &mut dyn Host) -> Result<()> {
        self.progress.floor = 0;
        // An expression that asked for input goes on here, but its value has lost its moment.
        while let Stop::Breakpoint(_) | Stop::Returned(_) = self.advance(host)? {}
        host.end_reply(&mut self.machine);
        Ok(())
    }

    /// Runs until the story needs something other than a file, or comes to a breakpoint.
    pub(crate) fn advance(&mut self, host: &mut dyn Host) -> Result<Stop> {
        let files = std::mem::take(&mut self.progress.files);
        let mut relay = Relay { host, files, files_used: 0, instructions: self.machine.instructions() };
        let stop = self.run(u64::MAX, &mut relay);
        self.progress.files = relay.files;
        stop.map_err(|error| error.downcast().map_or_else(|other| other, |crash| self.explain(crash)))
    }

    /// As in a pipe, a story that reads keys gets each character, or Enter for an empty line.
    fn enter(&mut self, line: &str, host: &mut dyn Host) -> Result<()> {
        if let Stop::Line(_) = self.request() {
            self.machine.enter_line(line);
            self.progress.idle = Duration::ZERO;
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
        let machine = &mut self.machine;
        match request {
            Stop::Key { .. } => machine.press_key(key),
            Stop::Line(request) if machine.ends_line(key) => machine.finish_line(&request.preloaded, key),
            Stop::Line(_) => bail!("the story is waiting for a line, not a key"),
            _ => bail!("the story has already ended"),
        }
        self.progress.idle = Duration::ZERO;
        self.settle(host)
    }

    /// Fires the story's timer as often as it would in this time.
    fn wait(&mut self, time: Duration, host: &mut dyn Host) -> Result<()> {
        self.progress.idle += time;
        while let Some(rest) = self.timeout().and_then(|timeout| self.progress.idle.checked_sub(timeout)) {
            self.progress.idle = rest;
            self.machine.time_out();
            self.settle(host)?;
        }
        Ok(())
    }

    fn explain(&self, mut crash: Crash) -> anyhow::Error {
        crash.stack.truncate(crash.stack.len().saturating_sub(self.progress.floor).max(1));
        self.symbols.explain(crash)
    }
}

impl Attendant for Relay<'_> {
    type Error = anyhow::Error;

    /// Few enough instructions that output and Ctrl-C seem immediate.
    const STRETCH: u64 = 500_000;

    fn output(&mut self, output: Output, _: &mut Machine) -> Result<()> {
        self.host.show(output);
        Ok(())
    }

    fn go_on(&mut self, stop: &Stop, machine: &mut Machine) -> Result<bool> {
        let before = std::mem::replace(&mut self.instructions, machine.instructions());
        if let Err(reason) = self.host.go_on(self.instructions - before) {
            bail!(Crash { message: reason.to_string(), stack: machine.call_stack() });
        }
        Ok(!matches!(stop, Stop::Breakpoint(_)))
    }

    fn save(&mut self, request: &FileRequest, data: Vec<u8>, machine: &mut Machine) -> Result<()> {
        self.files.saved.insert(self.files.name(request), data.into());
        machine.finish_save(true);
        self.count_file()
    }

    fn restore(&mut self, request: &FileRequest, machine: &mut Machine) -> Result<()> {
        let file = self.files.saved.get(&self.files.name(request));
        if let Err(error) = machine.finish_restore(file.map(|file| &**file)) {
            self.host.remark(&error.to_string());
        }
        self.count_file()
    }

    fn onlooker(&mut self) -> Option<&mut dyn Onlooker> {
        self.host.onlooker()
    }
}

impl Relay<'_> {
    fn count_file(&mut self) -> Result<()> {
        self.files_used += 1;
        ensure!(
            self.files_used <= MOST_FILES,
            "the story used {MOST_FILES} files and never asked for input, so it was stopped"
        );
        Ok(())
    }
}

impl Files {
    fn name(&self, request: &FileRequest) -> String {
        format!("{:?} {}", request.kind, request.name.as_ref().unwrap_or(&self.slot))
    }
}
