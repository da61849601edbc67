//! The game as the library declares it, in typed values. No other part of the tools reads a registry,
//! or knows the library's name for anything.

mod code;
mod contract;
mod direction;
mod exits;
mod front_end;
mod game;
mod geography;
mod keywords;
pub mod landmarks;
pub mod notes;
pub mod prose;
pub mod records;
mod rules;
mod state_roles;
mod story;
mod world;

pub use self::code::CodeRole;
pub use self::direction::Direction;
pub use self::exits::Exit;
pub use self::front_end::{Answerer, Intent, Offer, Priority, Prompt, Signal};
pub use self::game::GameModel;
pub use self::geography::{Geography, PlaceId};
pub use self::keywords::{
    Action, Keyword, Reply, action_runners, actions, grammar_in_force, replies, takes_action, takes_reply,
};
pub use self::rules::{Rule, Rules};
pub use self::story::{Detail, Story};
pub use self::world::{NumberUse, Object, ObjectKind, Variable, World, whereabouts};
