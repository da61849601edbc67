//! The tools that work on a zlisp game: testing, the REPL, exploring, mapping, the editor server,
//! publishing and the studio.
//!
//! This crate serves zlisp's own programs, and promises nothing to others: any release may change it.
//! To build or play a story from Rust, use `zlisp-compiler` and `zlisp-vm`.
//!
//! It touches no file, clock or terminal, and builds for WebAssembly without its feature `threads`. A
//! program gives it an `Environment`, and takes its output through small traits.

#[doc(hidden)]
pub mod editions;
mod environment;
#[doc(hidden)]
pub mod explain;
#[doc(hidden)]
pub mod explore;
#[doc(hidden)]
pub mod formatting;
#[doc(hidden)]
pub mod golden;
#[doc(hidden)]
pub mod ide;
#[doc(hidden)]
pub mod inspect;
#[doc(hidden)]
pub mod line_ends;
mod live;
#[doc(hidden)]
pub mod manual;
#[doc(hidden)]
pub mod map;
mod model;
#[doc(hidden)]
pub mod play;
#[doc(hidden)]
pub mod project;
#[doc(hidden)]
pub mod publish;
#[doc(hidden)]
pub mod repl;
#[doc(hidden)]
pub mod starter;
#[doc(hidden)]
pub mod state;
#[doc(hidden)]
pub mod studio;
mod threads;

#[doc(hidden)]
pub use environment::Environment;
