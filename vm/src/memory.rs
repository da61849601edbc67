//! Reads and writes of memory, which fault outside it.

use crate::fault::{FaultKind, Outcome};

/// The number of a routine's locals, and the address of its first instruction.
#[inline(always)]
pub(crate) fn routine_header(memory: &[u8], routine: usize, version: u8) -> Outcome<(u8, usize)> {
    let locals =
        *memory.get(routine).filter(|&&locals| locals <= 15).ok_or(FaultKind::BadRoutine(routine))?;
    let body = routine + 1 + if version <= 4 { 2 * usize::from(locals) } else { 0 };
    Ok((locals, body))
}

#[inline(always)]
pub(crate) fn byte(memory: &[u8], address: usize) -> Outcome<u8> {
    memory.get(address).copied().ok_or(FaultKind::BadRead(address))
}

#[inline(always)]
pub(crate) fn word(memory: &[u8], address: usize) -> Outcome<u16> {
    zlisp_zcode::word_at(memory, address).ok_or(FaultKind::BadRead(address))
}

#[inline(always)]
pub(crate) fn set_byte(dynamic: &mut [u8], address: usize, value: u8) -> Outcome {
    *dynamic.get_mut(address).ok_or(FaultKind::BadWrite(address))? = value;
    Ok(())
}

#[inline(always)]
pub(crate) fn set_word(dynamic: &mut [u8], address: usize, value: u16) -> Outcome {
    set_bytes(dynamic, address, &value.to_be_bytes())
}

pub(crate) fn bytes(memory: &[u8], address: usize, length: usize) -> Outcome<&[u8]> {
    let first_outside = address.max(memory.len());
    memory.get(address..address + length).ok_or(FaultKind::BadRead(first_outside))
}

#[inline(always)]
pub(crate) fn set_bytes(dynamic: &mut [u8], address: usize, bytes: &[u8]) -> Outcome {
    let target = dynamic.get_mut(address..address + bytes.len());
    target.ok_or(FaultKind::BadWrite(address))?.copy_from_slice(bytes);
    Ok(())
}
