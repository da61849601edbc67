//! The REPL's output: the game's text, values, remarks and errors, each on lines of its own.

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anstream::{AutoStream, ColorChoice};
use anyhow::{Result, bail};
use zlisp_tools::play::Host;
use zlisp_tools::project::Report;
use zlisp_tools::repl::Console;

use super::input::Input;
use crate::product::{Guard, Product};

pub struct Stdio {
    is_interactive: bool,
    /// What the story has printed since its last line break.
    line: String,
    /// Whether a blank line is waiting. It is dropped if only the prompt follows it.
    owes_blank_line: bool,
    /// All output, while it must go above a line that is being edited.
    held: Option<String>,
    interrupt: Arc<AtomicBool>,
    failure: Option<io::Error>,
}

/// An unfinished line is shown once it is this long.
const LONGEST_LINE: usize = 1 << 16;

impl Stdio {
    pub fn new() -> Result<Stdio> {
        let interrupt = Arc::new(AtomicBool::new(false));
        signal_hook::flag::register(signal_hook::consts::SIGINT, interrupt.clone())?;
        let is_interactive = io::stdin().is_terminal() && io::stdout().is_terminal();
        let (line, owes_blank_line) = (String::new(), false);
        Ok(Stdio { is_interactive, line, owes_blank_line, held: None, interrupt, failure: None })
    }

    pub fn is_interactive(&self) -> bool {
        self.is_interactive
    }

    pub fn greet(&mut self, has_game: bool) {
        if self.is_interactive {
            let game = if has_game { "`> look` goes to the game, and the rest is Lisp. " } else { "" };
            self.remark(&format!("{game}`,help` lists the commands."));
        }
    }

    /// Ends the answer to an entry. Fails if it could not be written.
    pub fn finish(&mut self) -> Result<()> {
        self.end_line();
        self.take_interrupt();
        self.failure.take().map_or(Ok(()), |error| Err(error.into()))
    }

    /// Whether Ctrl-C has been pressed since this was last asked.
    pub fn take_interrupt(&self) -> bool {
        self.interrupt.swap(false, Ordering::Relaxed)
    }

    pub fn above_prompt<T>(&mut self, input: &mut Input, work: impl FnOnce(&mut Stdio) -> T) -> Result<()> {
        self.held = input.printer().map(|_| String::new());
        work(self);
        self.finish()?;
        if let Some((mut held, printer)) = self.held.take().zip(input.printer()) {
            if AutoStream::choice(&io::stdout()) == ColorChoice::Never {
                held = anstream::adapter::strip_str(&held).to_string();
            }
            printer.print(held)?;
        }
        Ok(())
    }

    /// The REPL has a prompt of its own, so the game's usual one is left out.
    fn end_line(&mut self) {
        let line = std::mem::take(&mut self.line);
        if line.trim() == ">" {
            self.owes_blank_line = false;
        }
        if !matches!(line.trim(), "" | ">") {
            self.story_line(&line);
        } else if std::mem::take(&mut self.owes_blank_line) {
            self.write("\n");
        }
    }

    fn story_line(&mut self, line: &str) {
        if std::mem::replace(&mut self.owes_blank_line, line.is_empty()) {
            self.write("\n");
        }
        let columns =
            self.is_interactive.then(crossterm::terminal::size).and_then(Result::ok).map(|size| size.0);
        match columns.filter(|&columns| columns > 1) {
            _ if line.is_empty() => {}
            Some(columns) => self.write(&(textwrap::fill(line, usize::from(columns) - 1) + "\n")),
            None => self.write(&format!("{line}\n")),
        }
    }

    fn write(&mut self, text: &str) {
        match &mut self.held {
            Some(held) => held.push_str(text),
            None => {
                self.failure = self.failure.take().or(anstream::stdout().write_all(text.as_bytes()).err())
            }
        }
    }
}

impl Console for Stdio {
    fn lines(&mut self, text: &str) {
        self.end_line();
        text.lines().for_each(|line| self.write(&format!("{line}\n")));
    }

    fn echo(&mut self, command: &str) {
        if !self.is_interactive {
            self.lines(format!("> {command}").trim_end());
        }
    }

    fn report(&mut self, report: &Report) {
        self.end_line();
        match &mut self.held {
            Some(held) => held.push_str(&report.text),
            None => anstream::eprint!("{report}"),
        }
    }

    fn write_transcript(&mut self, path: &Path, text: &str, force: bool) -> Result<()> {
        Guard { force }.write(path, Product::Transcript(text), text.as_bytes())
    }
}

impl Host for Stdio {
    fn print(&mut self, text: &str) {
        for piece in text.split_inclusive('\n') {
            self.line += piece.trim_end_matches('\n');
            if piece.ends_with('\n') || self.line.len() > LONGEST_LINE {
                let line = std::mem::take(&mut self.line);
                self.story_line(&line);
            }
        }
    }

    fn value(&mut self, value: &str) {
        self.lines(value);
    }

    fn remark(&mut self, remark: &str) {
        self.lines(&format!("\x1b[2m; {remark}\x1b[0m"));
    }

    fn warn(&mut self, warning: &str) {
        self.lines(&format!("\x1b[33m; {warning}\x1b[0m"));
    }

    fn go_on(&mut self, _: u64) -> Result<()> {
        if self.take_interrupt() || self.failure.is_some() {
            bail!("interrupted; the world is as it was");
        }
        Ok(())
    }
}
