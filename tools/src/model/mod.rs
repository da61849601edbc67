//! The game as the library declares it.

pub mod landmarks;
pub mod records;
