//! Variables, the stack, calls and memory: what nearly every instruction needs.
//!
//! Everything here is inlined into the loop of `execute`, so that a [`Cpu`] lives in the
//! processor's registers. One call that took its address would put it back in memory.

use zlisp_zcode::{Operand, header};

use crate::Story;
use crate::fault::{FaultKind, Outcome};

/// The most words that the stack can hold.
pub(crate) const STACK_LIMIT: u16 = 61440;
/// The words that each call takes besides its locals, as the Standard counts them (6.3.3).
pub(crate) const FRAME_WORDS: u16 = 4;
/// Any `u16` plus any `u8` is an index, so no access needs a bounds check.
const STACK_SIZE: usize = 0x10100;

pub(crate) struct Stack {
    pub words: Box<[u16; STACK_SIZE]>,
    /// Never empty: the first stands for the code outside any routine.
    pub frames: Vec<Frame>,
    pub top: u16,
    pub peak: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Frame {
    /// The index of an op while the machine runs, and an address in an `Image`.
    pub return_to: u32,
    /// 0 if unknown, as after a restore.
    pub routine: u32,
    pub store: Place,
    /// Where its locals begin.
    pub base: u16,
    /// Where its locals end, and the values that it pushes begin.
    pub floor: u16,
    pub arguments: u8,
}

/// Where a value comes from or goes to. The kinds are bits so that telling them apart compiles to
/// tests, which predict better than a jump table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Place {
    kind: u8,
    /// The number of the variable.
    pub variable: u8,
    /// A constant, or the address of a global.
    value: u16,
}

const LOCAL: u8 = 1;
const CONSTANT: u8 = 2;
const STACK: u8 = 4;
const GLOBAL: u8 = 8;

pub(crate) struct Cpu<'a> {
    pub memory: &'a mut [u8],
    pub frames: &'a mut Vec<Frame>,
    words: &'a mut [u16; STACK_SIZE],
    dynamic_size: usize,
    packing: usize,
    routines_offset: usize,
    pub top: u16,
    pub peak: u16,
    base: u16,
    floor: u16,
}

impl<'a> Cpu<'a> {
    /// The caller must copy `top` and `peak` back to the stack when it has finished.
    #[inline(always)]
    pub fn new(story: &Story, memory: &'a mut [u8], stack: &'a mut Stack) -> Cpu<'a> {
        let Frame { base, floor, .. } = stack.frames[stack.frames.len() - 1];
        Cpu {
            dynamic_size: story.dynamic_size().min(memory.len()),
            memory,
            frames: &mut stack.frames,
            words: &mut stack.words,
            packing: header::packing(story.version()),
            routines_offset: story.routine_address(0),
            top: stack.top,
            peak: stack.peak,
            base,
            floor,
        }
    }

    #[inline(always)]
    pub fn get(&mut self, place: &Place) -> Outcome<u16> {
        if place.kind & LOCAL != 0 {
            Ok(*self.local(place))
        } else if place.kind & CONSTANT != 0 {
            Ok(place.value)
        } else if place.kind & STACK != 0 {
            self.pop()
        } else {
            self.word(place.value)
        }
    }

    #[inline(always)]
    pub fn set(&mut self, place: &Place, value: u16) -> Outcome {
        if place.kind & LOCAL != 0 {
            *self.local(place) = value;
        } else if place.kind & STACK != 0 {
            self.push(value)?;
        } else if place.kind & GLOBAL != 0 {
            self.set_word(place.value, value)?;
        }
        Ok(())
    }

    /// Changes a variable where it is, even if it is the top of the stack (6.3.4).
    #[inline(always)]
    pub fn update(&mut self, place: &Place, change: impl Fn(u16) -> u16) -> Outcome<u16> {
        let value = change(self.get(place)?);
        self.set(place, value)?;
        Ok(value)
    }

    #[inline(always)]
    pub fn push(&mut self, value: u16) -> Outcome {
        self.words[usize::from(self.top)] = value;
        self.raise_top(self.top + 1)
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Outcome<u16> {
        if self.top <= self.floor {
            std::hint::cold_path();
            return Err(FaultKind::StackUnderflow);
        }
        self.top -= 1;
        Ok(self.words[usize::from(self.top)])
    }

    /// Enters a routine, and gives the address of its first instruction. Only `count` of the
    /// arguments are given, and the others must be 0.
    #[inline(always)]
    pub fn call<const N: usize>(
        &mut self,
        version: u8,
        packed: u16,
        (arguments, count): ([u16; N], u8),
        store: Place,
        return_to: u32,
    ) -> Outcome<usize> {
        let routine = usize::from(packed) * self.packing + self.routines_offset;
        let Some(&locals @ ..=15) = self.memory.get(routine) else {
            std::hint::cold_path();
            return Err(FaultKind::BadRoutine(routine));
        };
        let base = self.top + FRAME_WORDS;
        let floor = base + u16::from(locals);
        let slots = &mut self.words[usize::from(base)..][..16];
        slots.fill(0);
        slots[..N].copy_from_slice(&arguments);
        let mut body = routine + 1;
        if version <= 4 {
            for local in usize::from(count)..usize::from(locals) {
                slots[local] = word(self.memory, body + 2 * local)?;
            }
            body += 2 * usize::from(locals);
        }
        self.raise_top(floor)?;
        (self.base, self.floor) = (base, floor);
        let routine = routine as u32;
        self.frames.push(Frame { return_to, routine, store, base, floor, arguments: count });
        Ok(body)
    }

    /// Leaves the current routine, and gives the index of the op to go on with.
    #[inline(always)]
    pub fn ret(&mut self, value: u16) -> Outcome<u32> {
        let [.., caller, callee] = self.frames.as_slice() else {
            std::hint::cold_path();
            return Err(FaultKind::ReturnFromMain);
        };
        let (store, return_to) = (callee.store, callee.return_to);
        self.top = callee.base - FRAME_WORDS;
        (self.base, self.floor) = (caller.base, caller.floor);
        self.frames.pop();
        self.set(&store, value)?;
        Ok(return_to)
    }

    #[inline(always)]
    pub fn dynamic(&mut self) -> &mut [u8] {
        &mut self.memory[..self.dynamic_size]
    }

    #[inline(always)]
    pub fn word(&self, address: u16) -> Outcome<u16> {
        word(self.memory, address.into())
    }

    #[inline(always)]
    pub fn set_word(&mut self, address: u16, value: u16) -> Outcome {
        set_word(self.dynamic(), address.into(), value)
    }

    #[inline(always)]
    fn local(&mut self, place: &Place) -> &mut u16 {
        &mut self.words[usize::from(self.base) + usize::from(place.value as u8)]
    }

    /// One comparison serves both to record the peak and to notice an overflow.
    #[inline(always)]
    fn raise_top(&mut self, top: u16) -> Outcome {
        if top > self.peak {
            std::hint::cold_path();
            if top > STACK_LIMIT {
                return Err(FaultKind::StackOverflow);
            }
            self.peak = top;
        }
        self.top = top;
        Ok(())
    }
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

impl Place {
    /// Reads as 0, and swallows what is written.
    pub const NOWHERE: Place = Place { kind: CONSTANT, variable: 0, value: 0 };
    pub const STACK: Place = Place { kind: STACK, variable: 0, value: 0 };

    pub fn of_variable(variable: u8, globals: usize) -> Place {
        let (kind, value) = match usize::from(variable) {
            0 => (STACK, 0),
            local @ 1..16 => (LOCAL, local - 1),
            global => (GLOBAL, globals + 2 * (global - 16)),
        };
        Place { kind, variable, value: value.try_into().unwrap_or(u16::MAX) }
    }

    pub fn of_operand(operand: Operand, globals: usize) -> Place {
        match operand {
            Operand::Variable(variable) => Place::of_variable(variable.0, globals),
            Operand::Small(value) => Place { value: value.into(), ..Place::NOWHERE },
            Operand::Large(value) => Place { value, ..Place::NOWHERE },
        }
    }
}

impl Frame {
    pub const OUTERMOST: Frame =
        Frame { return_to: 0, routine: 0, store: Place::NOWHERE, base: 0, floor: 0, arguments: 0 };
}

impl Stack {
    pub fn new() -> Stack {
        let words = vec![0; STACK_SIZE].try_into().expect("the sizes agree");
        Stack { words, frames: vec![Frame::OUTERMOST], top: 0, peak: 0 }
    }

    pub fn used(&self) -> &[u16] {
        &self.words[..self.top.into()]
    }

    pub fn set_used(&mut self, words: &[u16]) {
        self.words[..words.len()].copy_from_slice(words);
        self.top = words.len() as u16;
        self.peak = self.peak.max(self.top);
    }
}

impl Clone for Stack {
    fn clone(&self) -> Stack {
        let mut stack = Stack { frames: self.frames.clone(), peak: self.peak, ..Stack::new() };
        stack.set_used(self.used());
        stack
    }
}
