//! The REPL, but for its reading and its screen: a [`Sitting`] takes entries, and answers on a [`Console`].

mod commands;
mod entry;
mod following;
mod history;
mod inspect;
mod sitting;
mod why;

use std::path::Path;

use anyhow::Result;

pub use self::commands::command_names;
pub use self::entry::{is_unfinished, lisp_start};
pub use self::sitting::{Flow, Sitting};
use crate::play::Host;
use crate::project::Report;

pub trait Console: Host {
    /// Whole lines of the REPL's own.
    fn lines(&mut self, text: &str);

    /// Shows a command to the game, unless the author can already see it.
    fn echo(&mut self, command: &str);

    fn report(&mut self, report: &Report);

    /// Without `force`, it must not take the place of a file that holds something else.
    fn write_transcript(&mut self, path: &Path, text: &str, force: bool) -> Result<()>;
}
