//! From source files to core forms, with every name resolved.

use crate::diagnostic::Diagnostic;
use crate::options::Options;
use crate::source::{Loader, Sources};
use crate::tree::Program;

pub(crate) struct Expansion {
    /// None if there is an error.
    pub program: Option<Program>,
    pub diagnostics: Vec<Diagnostic>,
}

/// Expands the author's file `entry` and all that it uses.
pub(crate) fn expand(
    _entry: &str,
    _loader: &dyn Loader,
    _options: Options,
    _sources: &mut Sources,
) -> Expansion {
    Expansion { program: None, diagnostics: vec![Diagnostic::error("the expander is not written yet")] }
}
