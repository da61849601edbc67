//! The tools that work on a game.

pub mod disk;
pub mod explore;
pub mod formatting;
pub mod golden;
pub mod ide;
pub mod line_ends;
mod live;
pub mod manual;
pub mod map;
pub mod model;
pub mod play;
pub mod product;
pub mod project;
pub mod publish;
pub mod repl;
pub mod report;
pub mod threads;
pub mod tree;

pub fn warn(message: &str) {
    anstream::eprint!("{}", project::Report::warning(message));
}
