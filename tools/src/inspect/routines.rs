//! Finding a story's routines.
//!
//! A story does not say where its routines are. They are found by following calls from the first
//! instruction, and then by trying each place between those where a routine could begin.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use zlisp_vm::Story;
use zlisp_zcode::{Instruction, Opcode, Operand, Target, header, instruction};

use crate::play::Symbols;

pub struct Routine {
    pub instructions: Vec<Instruction>,
    pub end: usize,
    /// Whether it ends properly, and not in bytes that are no instruction.
    pub complete: bool,
}

/// Where the routines of a story without its source seem to begin, in order.
pub fn routine_addresses(story: &Story) -> Vec<usize> {
    find_routines(story, &Symbols::default()).into_keys().collect()
}

pub fn find_routines(story: &Story, symbols: &Symbols) -> BTreeMap<usize, Routine> {
    let mut routines = follow_calls(story, symbols);
    if symbols.routines.is_empty() {
        fill_gaps(story, &mut routines);
    }
    routines
}

fn follow_calls(story: &Story, symbols: &Symbols) -> BTreeMap<usize, Routine> {
    let start = story.address_in_header(header::INITIAL_PC);
    let mut known: BTreeSet<usize> = symbols.routines.keys().copied().chain([start]).collect();
    // The first instruction may lie just inside a named routine.
    if known.iter().any(|&routine| routine != start && story.routine_body(routine) == Some(start)) {
        known.remove(&start);
    }
    let mut pending: Vec<usize> = known.iter().copied().collect();
    let mut routines = BTreeMap::new();
    while let Some(address) = pending.pop() {
        let body = if address == start { Some(start) } else { story.routine_body(address) };
        let Some(body) = body else { continue };
        let limit = known.range(address + 1..).next().copied().unwrap_or(usize::MAX);
        let described = symbols.source.as_deref().and_then(|source| source.0.routine_at(address));
        let last = described.map_or(body, |routine| routine.range.end - 1);
        let routine = read_routine(story, body..=last, limit, |_| true);
        let called = first_operands(&routine, Opcode::calls).map(|packed| story.routine_address(packed));
        pending.extend(called.filter(|&callee| known.insert(callee)));
        routines.insert(address, routine);
    }
    // One that ends in a call that never returns will have run on into a routine found later.
    for (address, routine) in &mut routines {
        if let Some(&limit) = known.range(address + 1..).next().filter(|&&next| next < routine.end) {
            routine.instructions.retain(|instruction| instruction.next <= limit);
            (routine.end, routine.complete) = (limit, true);
        }
    }
    routines
}

/// Adds the routines that are called only through variables or tables.
fn fill_gaps(story: &Story, routines: &mut BTreeMap<usize, Routine>) {
    let alignment = header::packing(story.version());
    let high = story.address_in_header(header::HIGH_MEMORY).max(story.dynamic_size());
    let mut address = routines.keys().next().map_or(high, |&first| first.min(high));
    let mut last_end = routines.values().map(|routine| routine.end).max().unwrap_or(0);
    let printed = |routine: &Routine| -> Vec<usize> {
        let strings = first_operands(routine, |opcode| opcode == Opcode::PrintPaddr);
        strings.map(|packed| story.string_address(packed)).collect()
    };
    let mut strings: BTreeSet<usize> = routines.values().flat_map(printed).collect();
    // Strings follow the last routine, so past it the search allows only for a little dead code.
    while address < story.bytes().len().min(last_end + 16) {
        address = address.next_multiple_of(alignment);
        let before = routines.range(..=address).next_back();
        if let Some((_, routine)) = before.filter(|(_, routine)| routine.end > address) {
            address = routine.end;
            continue;
        }
        if strings.contains(&address) {
            address = zlisp_zcode::text::end_of(story.bytes(), address).unwrap_or(usize::MAX);
            continue;
        }
        let next_routine = routines.range(address + 1..).next().map(|(&next, _)| next);
        let limit = next_routine.into_iter().chain(strings.range(address..).next().copied()).min();
        if let Some(routine) = plausible_routine(story, address, limit.unwrap_or(usize::MAX)) {
            strings.extend(printed(&routine));
            last_end = last_end.max(routine.end);
            routines.insert(address, routine);
        }
        address += 1;
    }
}

/// The routine at `address`, if a compiler could have written all of it.
fn plausible_routine(story: &Story, address: usize, limit: usize) -> Option<Routine> {
    let body = story.routine_body(address)?;
    let undeclared = story.bytes()[address] + 1..16;
    let routine = read_routine(story, body..=body, limit, |instruction| {
        let read = instruction.operands().iter().filter_map(|operand| match operand {
            Operand::Variable(variable) => Some(*variable),
            _ => None,
        });
        instruction.opcode.operands().contains(&instruction.operands().len())
            && read.chain(instruction.store).all(|variable| !undeclared.contains(&variable.0))
    });
    let is_instruction = |target| routine.instructions.binary_search_by_key(&target, |i| i.address).is_ok();
    let sound = routine.instructions.iter().filter_map(target).all(is_instruction);
    (routine.complete && sound).then_some(routine)
}

/// Reads all that is `known` to be its code, and on until an instruction that neither falls through
/// nor is jumped over.
fn read_routine(
    story: &Story,
    known: RangeInclusive<usize>,
    limit: usize,
    accept: impl Fn(&Instruction) -> bool,
) -> Routine {
    let (body, mut furthest) = known.into_inner();
    let mut routine = Routine { instructions: Vec::new(), end: body, complete: false };
    while !routine.complete
        && let Ok(instruction) = Instruction::decode(story.bytes(), routine.end, story.version())
        && instruction.next <= limit
        && accept(&instruction)
    {
        let farthest_case = last_case(story, &routine.instructions, &instruction);
        furthest = furthest.max(target(&instruction).or(farthest_case).unwrap_or(0));
        routine.end = instruction.next;
        routine.complete = !instruction.opcode.falls_through() && furthest < routine.end;
        routine.instructions.push(instruction);
    }
    routine
}

/// The furthest place that a `jump` through a table leads to. The tests before it give the table's
/// bounds, as zlisp writes them for a dense `case`.
fn last_case(story: &Story, before: &[Instruction], jump: &Instruction) -> Option<usize> {
    let load = before.last().filter(|load| jump.opcode == Opcode::Jump && load.opcode == Opcode::Loadw)?;
    let table = load.operands()[0].constant()?;
    let bound = |opcode| before.iter().rfind(|it| it.opcode == opcode)?.operands()[1].constant();
    let (low, high) = (bound(Opcode::Jl)?, bound(Opcode::Jg)?);
    let first = if low < 256 { low } else { 0 };
    let offsets = (0..=high.wrapping_sub(low)).map_while(|case| {
        let entry = table.wrapping_add(first.wrapping_add(case).wrapping_mul(2));
        story.bytes().get(usize::from(entry)..)?.first_chunk().copied().map(i16::from_be_bytes)
    });
    instruction::offset_target(jump.next, offsets.max()?)
}

fn target(instruction: &Instruction) -> Option<usize> {
    match instruction.branch.map(|branch| branch.target) {
        Some(Target::Address(address)) => Some(address),
        _ => instruction.jump_target(),
    }
}

/// The constant first operands, other than 0, of the opcodes that are `wanted`.
fn first_operands(routine: &Routine, wanted: fn(Opcode) -> bool) -> impl Iterator<Item = u16> {
    let instructions = routine.instructions.iter().filter(move |instruction| wanted(instruction.opcode));
    instructions.filter_map(|instruction| instruction.operands()[0].constant()).filter(|&value| value != 0)
}
