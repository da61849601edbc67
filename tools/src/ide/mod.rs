//! The editor server, which speaks the Language Server Protocol. Each answer comes from the compiler's
//! index of the whole story that a file belongs to, made afresh after any edit, from the same
//! expansion that gives the diagnostics.
//!
//! Whoever drives a [`Server`] carries its messages, keeps its time, and lends it files as a [`Host`].

mod capabilities;
mod caret;
mod complete;
mod diagnose;
mod files;
mod format;
mod mention;
mod navigate;
mod outline;
mod params;
pub(crate) mod places;
mod rename;
mod server;
mod stories;
mod workspace;

pub use self::files::Host;
pub use self::server::Server;
