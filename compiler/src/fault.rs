//! What a host needs to report the fault of a checked story.

/// The export that a story calls before it prints a fault's message.
pub const BEGINS: &str = "fault-begins";
/// The export that it calls afterwards.
pub const ENDS: &str = "fault-ends";
