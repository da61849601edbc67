//! The zlisp compiler, from source text to a story file.
#![allow(dead_code, unused_imports)]

mod diagnostic;
mod graph;
mod options;
mod source;
mod tree;

pub use diagnostic::{Diagnostic, Severity};
pub use options::{Options, Target};
pub use source::{FileId, Span};
