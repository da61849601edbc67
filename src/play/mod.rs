//! Playing a story to its end, with a person at a terminal or with a pipe.

mod files;
mod pipe;
mod terminal;

use std::io;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use zlisp_vm::{Key, LineRequest, Machine, Output, Stop};

use files::Files;
pub use pipe::Pipe;
pub use terminal::Terminal;
use zlisp_tools::play::Runner;
use zlisp_tools::product::Guard;

/// Where a story's output goes and its input comes from.
pub trait Player {
    fn show(&mut self, output: Output) -> io::Result<()>;

    /// Catches up with a story that is still running. Gives false if the player has left.
    fn keep_up(&mut self, machine: &mut Machine) -> io::Result<bool>;

    fn read_line(&mut self, machine: &mut Machine, request: &LineRequest) -> io::Result<Reply>;

    fn read_key(&mut self, machine: &mut Machine, timeout: Option<Duration>) -> io::Result<Reply>;

    /// Asks a question of the interpreter's own. Gives `None` if there is no answer.
    fn ask(&mut self, machine: &mut Machine, question: &str) -> io::Result<Option<String>>;

    /// Shows a remark of the interpreter's own.
    fn remark(&mut self, remark: &str) -> io::Result<()> {
        self.show(Output::Text(format!("[{remark}]\n"), Default::default()))
    }
}

pub enum Reply {
    /// The whole line, and the key that ended it.
    Line(String, Key),
    Key(Key),
    TimeOut,
    /// The input has ended, or the player has left.
    End,
}

/// Few enough instructions that output and Ctrl-C seem immediate.
const SLICE: u64 = 2_000_000;

/// Plays until the story quits or the input ends. `path` suggests the names of saved games.
pub fn play(runner: &mut Runner, player: &mut dyn Player, path: &Path, guard: Guard) -> Result<()> {
    let mut files = Files::new(path, guard);
    loop {
        let stop = runner.run(SLICE);
        for output in runner.take_output() {
            files.route(output, &mut runner.machine, player)?;
        }
        let machine = &mut runner.machine;
        let reply = match stop? {
            Stop::Quit => Reply::End,
            Stop::Line(request) => match files.replay_line() {
                Some(reply) => reply,
                None => player.read_line(machine, &request)?,
            },
            Stop::Key { timeout } => match files.replay_key() {
                Some(reply) => reply,
                None => player.read_key(machine, timeout)?,
            },
            Stop::Save(request, data) => {
                files.save(&request, &data, machine, player)?;
                continue;
            }
            Stop::Restore(request) => {
                files.restore(&request, machine, player)?;
                continue;
            }
            _ if player.keep_up(machine)? => continue,
            _ => Reply::End,
        };
        match reply {
            Reply::Line(line, key) => machine.finish_line(&line, key),
            Reply::Key(key) => machine.press_key(key),
            Reply::TimeOut => machine.time_out(),
            Reply::End => return Ok(()),
        }
    }
}
