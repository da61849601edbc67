//! From the graph to a story file and its debug map.

use crate::debug_map::DebugMap;
use crate::diagnostic::Diagnostic;
use crate::graph::Program;

/// A story file, and what is where in it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Story {
    pub bytes: Vec<u8>,
    pub debug: DebugMap,
}

pub(crate) fn link(_program: &Program) -> Result<Story, Vec<Diagnostic>> {
    Err(vec![Diagnostic::error("the linker is not written yet")])
}
