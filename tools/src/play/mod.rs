//! Playing a story.

mod playable;
mod player;
mod runner;
mod step;
mod symbols;

use anyhow::Result;

pub use self::playable::Playable;
pub use self::player::Player;
pub use self::runner::{Crash, PROMISED_STACK, Runner};
pub use self::step::{Settings, Step, read_key, read_seed};
pub use self::symbols::{Symbols, bytes_of};

/// Where the results of evaluating and playing go.
pub trait Host {
    /// What the story prints in its main window.
    fn print(&mut self, text: &str);

    /// A value, which belongs on a line of its own.
    fn value(&mut self, value: &str);

    /// Says what has been done.
    fn remark(&mut self, _remark: &str) {}

    /// Says what could not be done, such as carrying a value over.
    fn warn(&mut self, warning: &str);

    /// Asked now and then while the story runs, with how many instructions it has run since last
    /// time. An error stops it.
    fn go_on(&mut self, instructions: u64) -> Result<()>;
}
