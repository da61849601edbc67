//! How a story fails.

use std::fmt;

use zlisp_vm::CallFrame;

/// A fault that the machine found, or that a checked story reported.
#[derive(Clone, Debug)]
pub struct Crash {
    pub message: String,
    /// Innermost first, beginning where the fault is.
    pub stack: Vec<CallFrame>,
}

impl fmt::Display for Crash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.message)?;
        self.stack.first().map_or(Ok(()), |frame| write!(f, ", at address {:04x}", frame.address))
    }
}

impl std::error::Error for Crash {}
