//! Makes one instruction of two neighbours.

use super::usage::Usage;
use crate::graph::{Block, BlockId, Const, Exit, Function, Instruction, Op, Operand, Place, Test, Width};

/// Folds an instruction into the next, when that alone reads its result. True if any was.
///
/// Some of this hides facts from the passes over the whole program, and waits until `is_late`: a
/// result that goes to a global is read back from there, and offsets move into tables' addresses.
///
/// With `blames_writers`, an instruction that comes to write a global takes the origin of the `set!`.
pub(super) fn combine(function: &mut Function, is_late: bool, blames_writers: bool) -> bool {
    let usage = Usage::of(function);
    let mut changed = false;
    for block in &mut function.blocks {
        if is_late {
            block.instructions.iter_mut().for_each(|instruction| changed |= fold_address(instruction));
        }
        block.instructions.dedup_by(|second, first| {
            if is_late
                && first.dest_var().is_some_and(|var| usage.is_temporary(var))
                && absorb_offset(first, second)
            {
                changed = true;
                return true;
            }
            let Some(link) = first.dest_var().filter(|&var| second.args.first() == Some(&Operand::Var(var)))
            else {
                return false;
            };
            let takes_origin = blames_writers
                && matches!(second.dest, Some(Place::Global(_)))
                && !matches!(first.op, Op::Call(_) | Op::CallValue);
            let origin = if takes_origin { second.origin } else { first.origin };
            if usage.is_temporary(link) {
                let is_absorbed = absorb(first, second);
                if is_absorbed {
                    first.origin = origin;
                }
                changed |= is_absorbed;
                return is_absorbed;
            }
            if let (true, Op::Copy, Some(global @ Place::Global(_))) = (is_late, second.op, second.dest)
                && first.op != Op::Copy
                && usage.is_written_once(link)
            {
                std::mem::swap(&mut first.dest, &mut second.dest);
                second.args[0] = global.into();
                first.origin = origin;
                changed = true;
            }
            false
        });
        if let Some(last) = block.instructions.last()
            && last.dest_var().is_some_and(|var| usage.is_temporary(var))
            && absorb_into_test(last, &mut block.exit)
        {
            block.instructions.pop();
            changed = true;
        }
    }
    changed
}

/// Makes `first` do the work of both, if it can.
fn absorb(first: &mut Instruction, second: &Instruction) -> bool {
    let constant = |instruction: &Instruction| instruction.args.get(1)?.as_number();
    match (first.op, second.op, constant(first).zip(constant(second))) {
        (_, Op::Copy, _) => {}
        (Op::Add, Op::Add, Some((a, b))) => first.args[1] = Operand::number(a.wrapping_add(b)),
        (Op::Mul, Op::Mul, Some((a, b))) => first.args[1] = Operand::number(a.wrapping_mul(b)),
        (Op::And, Op::And, Some((a, b))) => first.args[1] = Operand::number(a & b),
        (Op::Or, Op::Or, Some((a, b))) => first.args[1] = Operand::number(a | b),
        _ => return false,
    }
    first.dest = second.dest;
    true
}

/// Leaves the sum of a table's address and a number to the linker.
fn fold_address(instruction: &mut Instruction) -> bool {
    let (Op::Add, &[a, b]) = (instruction.op, &instruction.args[..]) else { return false };
    let Some(sum) = [(a, b), (b, a)].into_iter().find_map(|(table, by)| moved(table, by.as_number()?)) else {
        return false;
    };
    *instruction = Instruction::new(instruction.dest, Op::Copy, &[sum], instruction.origin);
    true
}

/// Makes `first` do the load or store that its sum is for, with the constants added in advance.
/// The new index must not be negative, since not every interpreter lets an address wrap.
fn absorb_offset(first: &mut Instruction, second: &Instruction) -> bool {
    let (Op::Add, Op::Load(width) | Op::Store(width)) = (first.op, second.op) else { return false };
    let (sum, size) = (first.dest.map(Operand::from), width.size() as i16);
    let [address, index] = [second.args[0], second.args[1]];
    let (table, by) = if sum == Some(index) {
        (address, first.args[1])
    } else if sum == Some(address) && width == Width::Byte {
        (first.args[1], index)
    } else {
        return false;
    };
    let Some(by) = by.as_number().filter(|&by| by <= 0) else { return false };
    let Some(base) = by.checked_mul(size).and_then(|bytes| moved(table, bytes)) else { return false };
    let rest = first.args[0];
    *first = second.clone();
    (first.args[0], first.args[1]) = (base, rest);
    true
}

fn moved(address: Operand, by: i16) -> Option<Operand> {
    let (table, offset) = match address.constant()? {
        Const::Table(table) => (table, by),
        Const::InTable(table, offset) => (table, offset.checked_add(by)?),
        _ => return None,
    };
    // Every table lies above the header, and some interpreters do not let an address wrap.
    let constant = if offset == 0 { Const::Table(table) } else { Const::InTable(table, offset) };
    (-64..=1024).contains(&offset).then_some(Operand::Const(constant))
}

/// Where paths join only to copy a variable to a global, has each path write the global instead.
/// The blocks must all be reachable.
pub(super) fn write_globals_directly(function: &mut Function) -> bool {
    let starts_with_write = |block: &Block| match block.instructions.first() {
        Some(Instruction { dest: Some(Place::Global(_)), op: Op::Copy, args, .. }) => args[0].var(),
        _ => None,
    };
    if !function.blocks.iter().any(|block| starts_with_write(block).is_some()) {
        return false;
    }
    let (usage, predecessors) = (Usage::of(function), function.predecessors());
    let mut changed = false;
    for id in function.blocks.indices().skip(1) {
        let Some(var) = starts_with_write(&function.blocks[id]).filter(|&var| usage.is_read_once(var)) else {
            continue;
        };
        let ends_with_write = |&from: &BlockId| {
            let block = &function.blocks[from];
            block.exit == Exit::Jump(id)
                && block.instructions.last().and_then(Instruction::dest_var) == Some(var)
        };
        if !predecessors[id].contains(&id) && predecessors[id].iter().all(ends_with_write) {
            let global = function.blocks[id].instructions.remove(0).dest;
            for &from in &predecessors[id] {
                function.blocks[from].instructions.last_mut().into_iter().for_each(|last| last.dest = global);
            }
            changed = true;
        }
    }
    changed
}

fn absorb_into_test(last: &Instruction, exit: &mut Exit) -> bool {
    let Exit::Branch { test: test @ Test::Equal, args, .. } = exit else { return false };
    let result = last.dest.map(Operand::from);
    let other = match args[..] {
        [a, b] if Some(a) == result => b,
        [a, b] if Some(b) == result => a,
        _ => return false,
    };
    let (new_test, new_args) = match (last.op, &last.args[..], other.as_number()) {
        (Op::Parent, &[object], _) => (Test::In, [object, other]),
        (Op::Sub, &[a, b], Some(0)) => (Test::Equal, [a, b]),
        (Op::Add, &[a, Operand::Const(Const::Number(added))], Some(sum)) => {
            (Test::Equal, [a, Operand::number(sum.wrapping_sub(added))])
        }
        _ => return false,
    };
    (*test, *args) = (new_test, new_args[..].into());
    true
}
