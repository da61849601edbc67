//! A transcript's steps, for a tool that has no use for its text.

use std::path::Path;

use anyhow::{Result, anyhow};
use zlisp_compiler::Loader;

use super::read_script;
use super::session::Session;
use super::transcript::{Printed, Reader, SyntaxError};
use crate::line_ends;
use crate::play::{Playable, Settings, Step};

pub struct Script {
    pub name: String,
    pub settings: Settings,
    /// Each with the number of its line.
    pub steps: Vec<(usize, Step)>,
}

impl Script {
    /// The story is played along, since what it prints can settle which lines are steps.
    pub fn open(loader: &dyn Loader, path: &Path, playable: &Playable) -> Result<Script> {
        let misread = |error: SyntaxError| anyhow!("{}:{}: {}", path.display(), error.line, error.message);
        let text = read_script(loader, path)?;
        let text = line_ends::as_line_feeds(&text);
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let mut reader = Reader::new(&text).map_err(misread)?;
        let mut script = Script { name: name.into(), settings: reader.settings, steps: Vec::new() };
        let mut session = Session::new(playable, script.settings);
        let mut reply = session.start();
        loop {
            let lines = reply.lines();
            let printed = Printed { lines: &lines, prompt: reply.prompt() };
            if script.steps.is_empty() {
                reader.detect_bare_commands(printed, reply.wants_key);
            }
            reader.passage(printed);
            let Some(written) = reader.step().map_err(misread)? else { return Ok(script) };
            if session.player().wants_input() {
                reply = session.play(&written.step);
            }
            script.steps.push((written.line, written.step));
        }
    }
}
