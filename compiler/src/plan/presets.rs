//! Header fields that the linker fills in for the story.
//!
//! A story may not write these while it runs, and interpreters may read them only once. So a store
//! that the story is sure to make, before anything could see the old value, goes into the file.

use std::ops::Range;

use rustc_hash::FxHashMap;
use zlisp_zcode::{Opcode, header};

use crate::graph::{
    Const, Exit, Function, FunctionId, Instruction, Op, Operand, Program, Reach, Test, Width,
};

const SERIAL_LENGTH: usize = 6;

const CHOSEN_FIELDS: [Range<usize>; 3] = [
    header::FLAGS_1..header::RELEASE + 2,
    header::SERIAL..header::SERIAL + SERIAL_LENGTH,
    header::TERMINATORS..header::TERMINATORS + 2,
];

/// Calls are followed no deeper than this in search of a store.
const DEEPEST_CALL: usize = 32;

/// A constant that the program stores in one of `CHOSEN_FIELDS`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Preset {
    pub address: usize,
    pub width: Width,
    pub value: Const,
}

/// What all the paths through some code do about one store. The later outweigh the earlier.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Course {
    /// They never end, and do nothing.
    Loops,
    Stores,
    /// One returns without it.
    Passes,
    /// One may see the field, or end the story, before it.
    Looks,
}

pub(crate) fn of(program: &Program, reach: &Reach) -> Vec<Preset> {
    let instructions = reach.function_ids().flat_map(|id| program.functions[id].instructions());
    let is_in_header = |it: &&Instruction| bytes_named(it).is_some_and(|bytes| bytes.start < header::SIZE);
    let stores: Vec<_> =
        instructions.filter(|it| matches!(it.op, Op::Store(_))).filter(is_in_header).collect();

    let mut presets = Vec::new();
    let mut tried = Vec::new();
    for preset in stores.iter().filter_map(|store| Preset::of(store)) {
        if tried.contains(&preset.address) {
            continue;
        }
        tried.push(preset.address);
        // If another value can be stored there, this one may be needed again later.
        let is_only =
            stores.iter().all(|store| !preset.is_named_by(store) || Preset::of(store) == Some(preset));
        let mut search = Search { program, preset, courses: FxHashMap::default() };
        if is_only && search.function(program.beginning(), 0) == Course::Stores {
            presets.push(preset);
        }
    }
    presets
}

impl Preset {
    pub fn of(instruction: &Instruction) -> Option<Self> {
        let (Op::Store(width), Some(value)) = (instruction.op, instruction.args.get(2)) else { return None };
        let bytes = bytes_named(instruction)?;
        let is_within = |field: &Range<usize>| field.start <= bytes.start && bytes.end <= field.end;
        let value =
            value.constant().filter(|value| width == Width::Word || matches!(value, Const::Number(_)))?;
        CHOSEN_FIELDS.iter().any(is_within).then_some(Self { address: bytes.start, width, value })
    }

    fn is_named_by(self, access: &Instruction) -> bool {
        bytes_named(access)
            .is_some_and(|it| it.start < self.address + self.width.size() && self.address < it.end)
    }
}

/// What a load or a store reaches, if its address is a number.
fn bytes_named(instruction: &Instruction) -> Option<Range<usize>> {
    let (Op::Load(width) | Op::Store(width)) = instruction.op else { return None };
    let number = |index: usize| usize::try_from(instruction.args[index].as_number()?).ok();
    let address = number(0)? + width.size() * number(1)?;
    Some(address..address + width.size())
}

struct Search<'a> {
    program: &'a Program,
    preset: Preset,
    courses: FxHashMap<FunctionId, Course>,
}

impl Search<'_> {
    fn function(&mut self, id: FunctionId, depth: usize) -> Course {
        if let Some(&known) = self.courses.get(&id) {
            return known;
        }
        // This stands if the function calls itself.
        self.courses.insert(id, Course::Looks);
        if depth == DEEPEST_CALL {
            return Course::Looks;
        }
        let blocks = &self.program.functions[id].blocks;
        let mut is_seen = vec![false; blocks.len()];
        let mut unseen = vec![Function::ENTRY];
        let mut course = Course::Loops;
        while let Some(next) = unseen.pop().filter(|_| course != Course::Looks) {
            if std::mem::replace(&mut is_seen[next.index()], true) {
                continue;
            }
            let block = &blocks[next];
            let mut steps = block.instructions.iter().map(|it| self.instruction(it, depth));
            match (steps.find(|&step| step != Course::Passes), &block.exit) {
                (Some(end), _) => course = course.max(end),
                (None, Exit::Return(_)) => course = course.max(Course::Passes),
                (None, Exit::Branch { test: Test::Machine(opcode, _), .. }) if !is_blind(*opcode) => {
                    course = Course::Looks;
                }
                (None, exit) => unseen.extend(exit.successors()),
            }
        }
        self.courses.insert(id, course);
        course
    }

    fn instruction(&mut self, instruction: &Instruction, depth: usize) -> Course {
        let may_look = match instruction.op {
            Op::Store(_) if Preset::of(instruction) == Some(self.preset) => return Course::Stores,
            Op::Call(callee) => return self.function(callee, depth + 1),
            Op::Load(_) | Op::Store(_) => match instruction.args[0] {
                Operand::Const(Const::Table(_) | Const::InTable(..)) => false,
                _ => bytes_named(instruction).is_none() || self.preset.is_named_by(instruction),
            },
            Op::CallValue | Op::PrintText => true,
            Op::Machine(opcode) => !is_blind(opcode),
            _ => false,
        };
        if may_look { Course::Looks } else { Course::Passes }
    }
}

/// Whether the opcode always goes on, and does the same whatever the chosen fields hold.
fn is_blind(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode, PrintNum | PrintChar | PrintObj | PrintPaddr | PrintUnicode | Random | Test | Nop)
        || matches!(opcode, SplitWindow | SetWindow | EraseWindow | EraseLine | SetCursor | BufferMode)
        || matches!(opcode, SetTextStyle | SetColour | SetTrueColour | SetFont)
}
