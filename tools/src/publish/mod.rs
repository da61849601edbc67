//! The two forms in which a story goes out to players: a Blorb, and a page that plays it.

pub mod blorb;
pub mod metadata;
pub mod page;
