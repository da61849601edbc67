//! The inner loop. Each op holds a handler made for its opcode and for the kinds of its operands,
//! and each handler ends by calling that of the next op. An optimised build turns those calls into
//! jumps. Where it does not, a chain is still no deeper than [`CHAIN`].

pub(crate) mod code;
mod common;

use zlisp_zcode::header;
use zlisp_zcode::object::Layout;

use self::code::{Code, Op};
use crate::Story;
use crate::cpu::{ANY, Cpu, Stack};
use crate::fault::Outcome;
use crate::objects::Objects;

/// Runs an op, given the ops that follow it and how many more instructions may run.
pub(crate) type Handler = for<'a> fn(&mut Run<'a>, &'a Op, &'a [Op], u32);

/// The most instructions that run before the handlers return.
const CHAIN: u64 = 250;

/// Why the handlers returned.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Exit {
    OutOfFuel,
    FramesFull,
    /// A routine was entered whose first instruction, at this address, is not yet decoded.
    Undecoded(usize),
    /// The op at the program counter is one for the outer loop.
    Outer,
}

pub(crate) struct Run<'a> {
    cpu: Cpu<'a>,
    story: &'a Story,
    ops: &'a [Op],
    index: &'a [u32],
    object_table: usize,
    // The handlers keep these in registers, and set them only as they return.
    pc: usize,
    fuel: u32,
    exit: Outcome<Exit>,
}

/// What follows an instruction.
pub(crate) enum Flow {
    Next,
    Jump(u32),
    Return(u16),
    /// The first instruction of a routine, by its address.
    Enter(usize),
    /// Nothing has happened yet: the instruction needs room for another frame.
    GrowFrames,
}

/// An instruction as it runs. The constants say what is known of its first two operands and of
/// its result, and of the story's version.
pub(crate) struct Step<'r, 'a, const A: u8, const B: u8, const S: u8, const VERSION: u8> {
    pub cpu: &'r mut Cpu<'a>,
    pub op: &'a Op,
    pub story: &'a Story,
    pub objects: Objects,
    /// The index of the op that follows.
    pub next: u32,
}

/// How far a run of the handlers got.
pub(crate) struct Progress {
    pub pc: u32,
    pub instructions: u64,
    pub exit: Outcome<Exit>,
}

/// Runs at most `budget` instructions from `pc`. A fault leaves the program counter at its cause.
#[inline]
pub(crate) fn execute(
    story: &Story,
    code: &Code,
    memory: &mut [u8],
    stack: &mut Stack,
    pc: u32,
    budget: u64,
) -> Progress {
    let mut run = Run {
        cpu: Cpu::new(story, memory, stack),
        story,
        ops: &code.ops,
        index: &code.index,
        object_table: story.address_in_header(header::OBJECTS),
        pc: pc as usize,
        fuel: 0,
        exit: Ok(Exit::OutOfFuel),
    };
    let mut left = budget;
    while left > 0 && matches!(run.exit, Ok(Exit::OutOfFuel)) {
        let fuel = left.min(CHAIN) as u32;
        run.jump(run.pc as u32, fuel);
        left -= u64::from(fuel - run.fuel);
    }
    let levels = run.cpu.levels();
    let progress = Progress { pc: run.pc as u32, instructions: budget - left, exit: run.exit };
    stack.set_levels(levels);
    progress
}

impl<'a> Run<'a> {
    /// The body of every instruction's handler.
    #[inline(always)]
    pub fn step<const A: u8, const B: u8, const S: u8, const VERSION: u8>(
        &mut self,
        op: &'a Op,
        rest: &'a [Op],
        fuel: u32,
        action: impl FnOnce(Step<'_, 'a, A, B, S, VERSION>) -> Outcome<Flow>,
    ) {
        let objects = Objects { table: self.object_table, layout: const { Layout::of(VERSION) } };
        let next = (self.ops.len() - rest.len()) as u32;
        match action(Step { cpu: &mut self.cpu, op, story: self.story, objects, next }) {
            Ok(Flow::Next) => self.go_on(rest, fuel),
            Ok(Flow::Jump(target)) => self.jump(target, fuel),
            Ok(Flow::Return(value)) => self.ret(value, rest, fuel),
            Ok(Flow::Enter(address)) => match self.index.get(address) {
                Some(&entry @ 1..) => self.jump(entry, fuel),
                _ => self.stop_at(rest, fuel, Ok(Exit::Undecoded(address))),
            },
            Ok(Flow::GrowFrames) => self.stop_at(rest, fuel + 1, Ok(Exit::FramesFull)),
            Err(fault) => self.stop_at(rest, fuel, Err(fault)),
        }
    }

    /// The handler of an op that is not an instruction, but leads to one.
    pub fn link(run: &mut Run<'_>, op: &Op, _: &[Op], fuel: u32) {
        run.jump(op.target, fuel + 1);
    }

    /// The handler of an op that the outer loop deals with.
    pub fn leave(run: &mut Run<'_>, _: &Op, rest: &[Op], fuel: u32) {
        run.stop_at(rest, fuel + 1, Ok(Exit::Outer));
    }

    #[inline(always)]
    fn go_on(&mut self, ops: &'a [Op], fuel: u32) {
        match (ops.split_first(), fuel.checked_sub(1)) {
            (Some((op, rest)), Some(fuel)) => (op.handler)(self, op, rest, fuel),
            _ => {
                std::hint::cold_path();
                (self.pc, self.fuel) = (self.ops.len() - ops.len(), 0);
            }
        }
    }

    #[inline(always)]
    fn jump(&mut self, target: u32, fuel: u32) {
        match self.ops.get(target as usize..) {
            Some(ops) => self.go_on(ops, fuel),
            None => unreachable!("a target is the index of an op"),
        }
    }

    /// One copy serves all the handlers, since any branch may return.
    #[inline(never)]
    fn ret(&mut self, value: u16, rest: &[Op], fuel: u32) {
        match self.cpu.ret(value) {
            Ok(target) => self.jump(target, fuel),
            Err(fault) => self.stop_at(rest, fuel, Err(fault)),
        }
    }

    /// Stops at the op before `rest`.
    #[inline(always)]
    fn stop_at(&mut self, rest: &[Op], fuel: u32, exit: Outcome<Exit>) {
        std::hint::cold_path();
        (self.pc, self.fuel, self.exit) = (self.ops.len() - rest.len() - 1, fuel, exit);
    }
}

impl<const A: u8, const B: u8, const S: u8, const VERSION: u8> Step<'_, '_, A, B, S, VERSION> {
    #[inline(always)]
    pub fn first(&mut self) -> Outcome<u16> {
        self.cpu.get::<A>(&self.op.operands[0])
    }

    #[inline(always)]
    pub fn second(&mut self) -> Outcome<u16> {
        self.cpu.get::<B>(&self.op.operands[1])
    }

    /// The third or fourth operand, which is 0 if it is left out.
    #[inline(always)]
    pub fn later(&mut self, index: usize) -> Outcome<u16> {
        self.cpu.get::<ANY>(&self.op.operands[index])
    }

    /// Changes the variable that the first operand names. If that is the stack, its top changes
    /// in place (6.3.4).
    #[inline(always)]
    pub fn update(&mut self, change: impl FnOnce(u16) -> u16) -> Outcome<u16> {
        let value = change(self.first()?);
        self.cpu.set::<A>(&self.op.operands[0], value)?;
        Ok(value)
    }

    #[inline(always)]
    pub fn store(&mut self, value: u16) -> Outcome<Flow> {
        self.cpu.set::<S>(&self.op.store, value)?;
        Ok(Flow::Next)
    }

    #[inline(always)]
    pub fn branch(&self, condition: bool) -> Outcome<Flow> {
        Ok(match self.op.target {
            _ if condition != self.op.when => Flow::Next,
            target @ 2.. => Flow::Jump(target),
            value => Flow::Return(value as u16),
        })
    }
}
