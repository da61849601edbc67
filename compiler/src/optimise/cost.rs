//! Estimates of the bytes that `select` will need.

use zlisp_zcode::Family;

use crate::graph::{Const, Exit, Instruction, Op, Operand, Program, Test};

/// A routine's header, and its share of the padding between routines.
pub(super) const ROUTINE: usize = 3;

/// A print, apart from its characters.
pub(super) const PRINT: usize = 3;

pub(super) fn instructions(program: &Program, instructions: &[Instruction]) -> usize {
    let joined = instructions.windows(2).filter(|pair| are_joined(program, &pair[0], &pair[1])).count();
    instructions.iter().map(|it| instruction(program, it)).sum::<usize>() - PRINT * joined
}

/// Whether two neighbours will in the end be one print.
pub(super) fn are_joined(program: &Program, first: &Instruction, second: &Instruction) -> bool {
    [first, second].iter().all(|it| matches!(it.op, Op::Print(string) if &*program.strings[string] != "\n"))
}

pub(super) fn instruction(program: &Program, instruction: &Instruction) -> usize {
    let args = &instruction.args[..];
    let result = usize::from(instruction.dest.is_some());
    match instruction.op {
        Op::Copy => short_form(&[Operand::NIL, args[0]]),
        Op::Add
            if instruction.dest.map(Operand::from) == Some(args[0])
                && matches!(args[1].as_number(), Some(1 | -1)) =>
        {
            2
        }
        Op::Add if matches!(args[1].as_number(), Some(-255..0)) => 4,
        Op::Child | Op::Sibling => 4,
        Op::Len => 6,
        Op::Field(_) | Op::SetFlag(..) => short_form(&[args[0], Operand::NIL]) + result,
        Op::SetField(_) => 3 + operands(args),
        Op::Shift => 4 + operands(args),
        Op::Call(_) => call(args) + result,
        Op::PrintText => call(args),
        Op::Print(string) => match &*program.strings[string] {
            "\n" => 1,
            text => PRINT + text.len() / 2,
        },
        Op::Machine(opcode) if opcode.family() == Family::Var => 2 + operands(args) + result,
        _ => short_form(args) + result,
    }
}

/// A direct call that drops its result.
pub(super) fn call(args: &[Operand]) -> usize {
    3 + usize::from(!args.is_empty()) + usize::from(args.len() > 3) + operands(args)
}

pub(super) fn exit(exit: &Exit) -> usize {
    match exit {
        // About half of all jumps fall through.
        Exit::Jump(_) => 1,
        Exit::Branch { test: Test::Equal, args, .. } if args[1..] == [Operand::NIL] => 3,
        Exit::Branch { test: Test::Flag(_), .. } => 4,
        Exit::Branch { args, .. } => short_form(args) + 1,
        Exit::Switch { cases, .. } => 4 * cases.len(),
        Exit::Return(value) if matches!(value.as_number(), Some(0 | 1)) => 1,
        Exit::Return(value) => 1 + operands(&[*value]),
        Exit::Unreachable => 0,
    }
}

/// An opcode with its operands, and the byte of operand types unless the opcode can hold them.
fn short_form(args: &[Operand]) -> usize {
    let size = operands(args);
    1 + size + usize::from(args.len() > 1 && size > 2)
}

fn operands(args: &[Operand]) -> usize {
    args.iter().map(|&arg| if is_wide(arg) { 2 } else { 1 }).sum()
}

pub(super) fn is_wide(operand: Operand) -> bool {
    !matches!(
        operand,
        Operand::Var(_) | Operand::Global(_) | Operand::Const(Const::Number(0..=255) | Const::Char(_))
    )
}
