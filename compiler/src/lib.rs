//! The zlisp compiler, from source text to a story file.
#![allow(dead_code, unused_imports)]

pub mod debug_map;
mod diagnostic;
mod expand;
mod graph;
mod link;
mod optimise;
mod options;
mod source;
mod tree;

pub use debug_map::DebugMap;
pub use diagnostic::{Diagnostic, Severity};
pub use link::Story;
pub use options::{Options, Target};
pub use source::{FileId, Loader, Sources, Span};
