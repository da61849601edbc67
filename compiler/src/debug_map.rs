//! What is where in a story file.

/// Leads from addresses and values back to the source.
#[derive(Clone, Debug, Default)]
pub struct DebugMap {}
