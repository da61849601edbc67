//! Makes the graph smaller and faster.

use crate::graph::{FunctionId, Program};

pub(crate) fn optimise(program: &mut Program) {
    program.functions.indices().for_each(|id| tidy(program, id));
}

/// Cleans up one function, with no knowledge of the others.
pub(crate) fn tidy(program: &mut Program, id: FunctionId) {
    program.functions[id].drop_unreachable_blocks();
}
