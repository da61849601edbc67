//! The Z-machine story-file format, as zlisp reads and writes it.
//!
//! Section numbers refer to the Z-Machine Standard 1.1. Whatever reads a story here takes any
//! bytes at all, and answers `None` or an error where they make no sense.

pub mod dictionary;
pub mod header;
pub mod instruction;
pub mod object;
mod opcode;
pub mod text;

pub use instruction::{Branch, Instruction, Operand, Target, Variable};
pub use opcode::{Family, Opcode};

/// The big-endian word at a byte address.
#[inline]
pub fn word_at(memory: &[u8], address: usize) -> Option<u16> {
    let bytes = memory.get(address..address + 2)?;
    Some(u16::from_be_bytes([bytes[0], bytes[1]]))
}

/// Writes a big-endian word. Panics if it lies outside `memory`.
#[inline]
pub fn put_word(memory: &mut [u8], address: usize, value: u16) {
    memory[address..address + 2].copy_from_slice(&value.to_be_bytes());
}
