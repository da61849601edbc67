//! The one way in which the tools play a story.
//!
//! [`Player::run`] is the only loop that drives the VM. It leaves output, files and breakpoints to an
//! [`Attendant`]: `scripted` has the one for steps, `unattended` the one for searches and questions, and
//! a program that plays with a person brings its own.

mod crash;
mod playable;
mod player;
mod scripted;
mod step;
mod symbols;
mod unattended;

pub(crate) use self::crash::Crash;
pub use self::playable::Playable;
pub(crate) use self::player::PROMISED_STACK;
pub use self::player::{Attendant, Onlooker, Player};
pub use self::scripted::Host;
pub(crate) use self::scripted::ensure_not_endless;
pub use self::step::{Settings, Step};
pub(crate) use self::step::{read_key, read_seed};
pub(crate) use self::symbols::{Symbols, bytes_of, function_at};
pub use self::unattended::Unanswered;
pub(crate) use self::unattended::{MOST_BEFORE_A_PROMPT, Unwatched, Watcher};
