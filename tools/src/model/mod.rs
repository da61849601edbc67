//! The game as the library declares it, in typed values. No other part of the tools reads a registry,
//! or knows the library's name for anything.

mod direction;
mod exits;
mod geography;
mod keywords;
pub mod landmarks;
pub mod records;
mod story;

pub use self::direction::Direction;
pub use self::exits::Exit;
pub use self::geography::{Geography, PlaceId};
pub use self::keywords::{Keyword, actions, replies};
pub use self::story::{Detail, Story};
