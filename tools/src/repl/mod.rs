//! The REPL: reads entries, and hands them to a [`Sitting`].
//!
//! Input is read on a thread of its own, so that the sitting can reload a source while the prompt
//! is showing.

mod commands;
mod console;
mod editor;
mod input;
mod inspect;
mod sitting;

use std::path::Path;
use std::process::ExitCode;
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

use anyhow::{Result, ensure};
use zlisp_compiler::Options;

use self::console::Console;
use self::input::Input;
use self::sitting::{Flow, Sitting};
use crate::play::Settings;

/// How often the files are looked at.
const POLL: Duration = Duration::from_millis(50);

/// What a shell reports for a program that Ctrl-C has ended.
const INTERRUPTED: u8 = 130;

pub fn run(path: Option<&Path>, options: Options, settings: Settings, watch: bool) -> Result<ExitCode> {
    let mut console = Console::new()?;
    let mut sitting = Sitting::open(path, options, settings, &mut console)?;
    ensure!(!watch || sitting.live.has_source(), "`--watch` needs a source, not a story file");
    let mut input = Input::start(console.is_interactive(), watch)?;
    console.greet(sitting.is_playing());
    loop {
        console.finish()?;
        input.request(&sitting.live);
        let entry = loop {
            match input.next(POLL) {
                Ok(entry) => break entry?,
                Err(RecvTimeoutError::Disconnected) => return Ok(ExitCode::SUCCESS),
                Err(RecvTimeoutError::Timeout) if console.take_interrupt() && !console.is_interactive() => {
                    return Ok(ExitCode::from(INTERRUPTED));
                }
                Err(RecvTimeoutError::Timeout) if watch && sitting.has_been_saved() => {
                    console.above_prompt(&mut input, |console| sitting.obey(",reload", console))?;
                    input.learn(&sitting.live);
                }
                Err(RecvTimeoutError::Timeout) => {}
            }
        };
        if watch && sitting.has_been_saved() {
            sitting.obey(",reload", &mut console);
        }
        if sitting.obey(&entry, &mut console) == Flow::Leave {
            return console.finish().map(|()| ExitCode::SUCCESS);
        }
    }
}
