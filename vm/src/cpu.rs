//! Variables, the stack and calls: what nearly every instruction needs.
//!
//! It is all inlined into each handler, where most of the tests fold away.

use zlisp_zcode::Operand;

use crate::Story;
use crate::fault::{FaultKind, Outcome};
use crate::memory::{routine_header, set_word, word};

/// The most words that the stack can hold.
pub(crate) const STACK_LIMIT: usize = 61440;
/// The words that each call takes besides its locals, as the Standard counts them (6.3.3).
pub(crate) const FRAME_WORDS: usize = 4;
/// Any `u16` plus any `u8` is an index, so no access needs a bounds check.
const STACK_SIZE: usize = 0x10100;

pub(crate) struct Stack {
    pub words: Box<[u16; STACK_SIZE]>,
    /// Those past `depth` are spare, so that a call never has to allocate.
    frames: Vec<Frame>,
    /// The index of the current frame. Frame 0 stands for the code outside any routine.
    pub depth: usize,
    pub top: usize,
    pub peak: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Frame {
    /// The index of an op while the machine runs, and an address in an `Image`.
    pub return_to: u32,
    /// A packed address, or 0 if it is unknown, as after a restore.
    pub routine: u16,
    pub store: Place,
    /// Where its locals begin.
    pub base: usize,
    /// Where its locals end, and the values that it pushes begin.
    pub floor: usize,
    pub arguments: u8,
}

/// What a call puts in its frame.
#[derive(Clone, Copy)]
pub(crate) struct Call {
    pub routine: u16,
    pub locals: u8,
    pub arguments: u8,
    pub store: Place,
    pub return_to: u32,
}

/// Where a value comes from or goes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Place {
    pub kind: u8,
    /// The number of the variable.
    pub variable: u8,
    /// A constant, or the address of a global.
    pub value: u16,
}

// The kinds of place are bits, so that a handler can be made for any set of them.
pub(crate) const LOCAL: u8 = 1;
pub(crate) const CONSTANT: u8 = 2;
const STACK: u8 = 4;
const GLOBAL: u8 = 8;
pub(crate) const STACK_OR_GLOBAL: u8 = STACK | GLOBAL;
pub(crate) const ANY: u8 = LOCAL | CONSTANT | STACK_OR_GLOBAL;

pub(crate) struct Cpu<'a> {
    pub memory: &'a mut [u8],
    frames: &'a mut [Frame],
    words: &'a mut [u16; STACK_SIZE],
    dynamic_size: usize,
    depth: usize,
    top: usize,
    peak: usize,
    base: usize,
    floor: usize,
}

impl<'a> Cpu<'a> {
    /// The caller must give [`Cpu::levels`] back to the stack when it has finished.
    #[inline(always)]
    pub fn new(story: &Story, memory: &'a mut [u8], stack: &'a mut Stack) -> Cpu<'a> {
        let Frame { base, floor, .. } = stack.frames[stack.depth];
        Cpu {
            dynamic_size: story.dynamic_size().min(memory.len()),
            memory,
            frames: &mut stack.frames,
            words: &mut stack.words,
            depth: stack.depth,
            top: stack.top,
            peak: stack.peak,
            base,
            floor,
        }
    }

    /// Reads a place that is of one of the `KINDS`.
    #[inline(always)]
    pub fn get<const KINDS: u8>(&mut self, place: &Place) -> Outcome<u16> {
        if KINDS == LOCAL || (KINDS == ANY && place.kind & LOCAL != 0) {
            Ok(*self.local(place))
        } else if KINDS == CONSTANT || (KINDS == ANY && place.kind & CONSTANT != 0) {
            Ok(place.value)
        } else if place.kind & STACK != 0 {
            self.pop()
        } else {
            self.word(place.value)
        }
    }

    #[inline(always)]
    pub fn set<const KINDS: u8>(&mut self, place: &Place, value: u16) -> Outcome {
        if KINDS == LOCAL || (KINDS == ANY && place.kind & LOCAL != 0) {
            *self.local(place) = value;
        } else if place.kind & STACK != 0 {
            self.push(value)?;
        } else if place.kind & GLOBAL != 0 {
            self.set_word(place.value, value)?;
        }
        Ok(())
    }

    #[inline(always)]
    pub fn push(&mut self, value: u16) -> Outcome {
        self.words[slot(self.top)] = value;
        self.raise_top(self.top + 1)
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Outcome<u16> {
        if self.top <= self.floor {
            std::hint::cold_path();
            return Err(FaultKind::StackUnderflow);
        }
        self.top -= 1;
        Ok(self.words[slot(self.top)])
    }

    /// Enters a routine, given a spare frame. Locals that `values` does not cover begin as 0.
    #[inline(always)]
    pub fn call<const N: usize>(&mut self, call: Call, values: [u16; N]) -> Outcome {
        let Call { routine, locals, arguments, store, return_to } = call;
        let base = self.top + FRAME_WORDS;
        let floor = base + usize::from(locals);
        let slots = &mut self.words[slot(base)..][..16];
        slots.fill(0);
        slots[..N].copy_from_slice(&values);
        self.raise_top(floor)?;
        let frame = self.frames.get_mut(self.depth + 1).ok_or(FaultKind::StackOverflow)?;
        *frame = Frame { return_to, routine, store, base, floor, arguments };
        (self.depth, self.base, self.floor) = (self.depth + 1, base, floor);
        Ok(())
    }

    /// Calls any routine, and gives the address of its first instruction.
    #[inline(always)]
    pub fn call_packed<const N: usize>(
        &mut self,
        story: &Story,
        call: Call,
        given: [u16; N],
    ) -> Outcome<usize> {
        let routine = story.routine_address(call.routine);
        let (locals, body) = routine_header(self.memory, routine, story.version())?;
        self.call(Call { locals, ..call }, given)?;
        if story.version() <= 4 {
            for local in usize::from(call.arguments)..locals.into() {
                self.words[slot(self.base) + local] = word(self.memory, routine + 1 + 2 * local)?;
            }
        }
        Ok(body)
    }

    #[inline(always)]
    pub fn has_room_to_call(&self) -> bool {
        self.depth + 1 < self.frames.len()
    }

    /// Leaves the current routine, and gives the index of the op to go on with.
    #[inline(always)]
    pub fn ret(&mut self, value: u16) -> Outcome<u32> {
        let depth = self.depth.wrapping_sub(1);
        let (Some(caller), Some(callee)) = (self.frames.get(depth), self.frames.get(self.depth)) else {
            std::hint::cold_path();
            return Err(FaultKind::ReturnFromMain);
        };
        let (store, return_to) = (callee.store, callee.return_to);
        self.top = self.base - FRAME_WORDS;
        (self.depth, self.base, self.floor) = (depth, caller.base, caller.floor);
        self.set::<ANY>(&store, value)?;
        Ok(return_to)
    }

    /// How many arguments the current routine was given.
    #[inline(always)]
    pub fn arguments(&self) -> u8 {
        self.frames.get(self.depth).map_or(0, |frame| frame.arguments)
    }

    pub fn levels(&self) -> [usize; 3] {
        [self.depth, self.top, self.peak]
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
        &mut self.words[slot(self.base) + usize::from(place.value as u8)]
    }

    /// One comparison serves both to record the peak and to notice an overflow.
    #[inline(always)]
    fn raise_top(&mut self, top: usize) -> Outcome {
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

/// Shows the compiler that an index is within the stack.
#[inline(always)]
fn slot(index: usize) -> usize {
    index & 0xffff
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
        Stack { words, frames: vec![Frame::OUTERMOST], depth: 0, top: 0, peak: 0 }
    }

    pub fn frames(&self) -> &[Frame] {
        &self.frames[..=self.depth]
    }

    /// A frame that has returned stays among the spare ones until another as deep replaces it.
    pub fn highest_frame(&self) -> Frame {
        self.frames.iter().copied().max_by_key(|frame| frame.floor).unwrap_or(Frame::OUTERMOST)
    }

    pub fn set_frames(&mut self, frames: Vec<Frame>) {
        self.depth = frames.len() - 1;
        self.frames = frames;
        self.make_room();
    }

    /// Makes sure that there is a spare frame.
    pub fn make_room(&mut self) {
        if self.depth + 1 == self.frames.len() {
            self.frames.resize(2 * self.frames.len() + 8, Frame::OUTERMOST);
        }
    }

    pub fn set_levels(&mut self, levels: [usize; 3]) {
        [self.depth, self.top, self.peak] = levels;
    }

    pub fn used(&self) -> &[u16] {
        &self.words[..self.top]
    }

    pub fn set_used(&mut self, words: &[u16]) {
        self.words[..words.len()].copy_from_slice(words);
        self.top = words.len();
        self.peak = self.peak.max(self.top);
    }
}

impl Clone for Stack {
    fn clone(&self) -> Stack {
        let mut stack =
            Stack { frames: self.frames().to_vec(), depth: self.depth, peak: self.peak, ..Stack::new() };
        stack.set_used(self.used());
        stack
    }
}
