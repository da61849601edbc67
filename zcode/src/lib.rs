//! The Z-machine story-file format, as zlisp reads and writes it.

mod opcode;

pub use opcode::{Family, Opcode};
