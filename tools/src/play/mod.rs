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

pub use self::crash::Crash;
pub use self::playable::Playable;
pub use self::player::{Attendant, PROMISED_STACK, Player};
pub use self::scripted::Host;
pub use self::step::{Settings, Step, read_key, read_seed};
pub use self::symbols::{Symbols, bytes_of};
pub use self::unattended::{MOST_BEFORE_A_PROMPT, Unanswered};
