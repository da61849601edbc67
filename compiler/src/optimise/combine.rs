//! Makes one instruction of two neighbours.

use zlisp_zcode::Opcode;

use super::effects::Effects;
use super::usage::Usage;
use crate::graph::{Const, Exit, Function, Instruction, Op, Operand, Place, Program, Test};

/// Folds an instruction into the next, when that alone reads its result. With `prefer_globals`, a
/// result that goes to a global is read back from there, which may free its variable.
pub(super) fn combine(function: &mut Function, prefer_globals: bool) -> bool {
    let usage = Usage::of(function);
    let mut changed = false;
    for block in &mut function.blocks {
        block.instructions.dedup_by(|second, first| {
            let Some(link) = first.dest_var().filter(|&var| second.args.first() == Some(&Operand::Var(var)))
            else {
                return false;
            };
            if usage.is_temporary(link) {
                let is_absorbed = absorb(first, second);
                changed |= is_absorbed;
                return is_absorbed;
            }
            if let (true, Op::Copy, Some(global @ Place::Global(_))) =
                (prefer_globals, second.op, second.dest)
                && first.op != Op::Copy
                && usage.is_written_once(link)
            {
                std::mem::swap(&mut first.dest, &mut second.dest);
                second.args[0] = global.into();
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

/// Makes one print of each run of constant output that only pure instructions interrupt.
pub(super) fn join_prints(program: &mut Program, effects: &Effects, function: &mut Function) {
    for block in &mut function.blocks {
        let mut joined: Vec<Instruction> = Vec::with_capacity(block.instructions.len());
        // Where the run's first print stands, its text so far, and whether there is a second.
        let mut run: Option<(usize, String, bool)> = None;
        for instruction in block.instructions.drain(..) {
            match (constant_output(program, &instruction), &mut run) {
                (Some(more), Some((_, text, has_grown))) => {
                    text.push_str(&more);
                    *has_grown = true;
                    continue;
                }
                (Some(text), None) => run = Some((joined.len(), text, false)),
                // Output may be going to a table, which a load would see.
                (None, _)
                    if effects.is_pure(&instruction)
                        && !matches!(instruction.op, Op::Load(_) | Op::Call(_)) => {}
                (None, _) => finish_run(program, &mut joined, run.take()),
            }
            joined.push(instruction);
        }
        finish_run(program, &mut joined, run);
        joined.retain(|it| !matches!(it.op, Op::Print(string) if program.strings[string].is_empty()));
        block.instructions = joined;
    }
}

fn finish_run(program: &mut Program, instructions: &mut [Instruction], run: Option<(usize, String, bool)>) {
    if let Some((index, text, true)) = run {
        instructions[index].op = Op::Print(program.strings.push(text.into()));
        instructions[index].args.clear();
    }
}

fn constant_output(program: &Program, instruction: &Instruction) -> Option<String> {
    match (instruction.op, instruction.args.first().and_then(|arg| arg.as_number())) {
        (Op::Print(string), _) => Some(program.strings[string].to_string()),
        (Op::Machine(Opcode::NewLine), _) | (Op::Machine(Opcode::PrintChar), Some(13)) => Some("\n".into()),
        (Op::Machine(Opcode::PrintChar), Some(code @ 32..=126)) => Some(char::from(code as u8).into()),
        (Op::Machine(Opcode::PrintNum), Some(number)) => Some(number.to_string()),
        _ => None,
    }
}
