//! What can be worked out from an operation and its operands alone.

use std::mem::discriminant;

use crate::graph::{Const, Instruction, Op, Operand, Program, Table, Width};

/// The operand that the operation is sure to give.
pub(super) fn value(program: &Program, op: Op, args: &[Operand]) -> Option<Operand> {
    match (op, args) {
        (Op::Copy, &[value]) => Some(value),
        (Op::Not, &[value]) => Some(Operand::number(!value.as_number()?)),
        (Op::CallValue, &[Operand::NIL, ..]) => Some(Operand::NIL),
        (Op::Len, &[Operand::Const(Const::Table(table))]) => {
            let table = &program.tables[table];
            let bytes: usize = table.contents.iter().map(|element| element.0.size()).sum();
            Some(Operand::number((bytes / table.width.size()) as i16))
        }
        (Op::Load(width), &[Operand::Const(Const::Table(table)), index])
            if !program.tables[table].writable =>
        {
            element(&program.tables[table], width, index.as_number()?).map(Operand::Const)
        }
        (_, &[a, b]) => match (a.as_number(), b.as_number()) {
            (Some(a), Some(b)) => arithmetic(op, a, b).map(Operand::number),
            _ => identity(op, a, b).or_else(|| identity(op, b, a).filter(|_| commutes(op))),
        },
        _ => None,
    }
}

pub(super) fn arithmetic(op: Op, a: i16, b: i16) -> Option<i16> {
    Some(match (op, b) {
        (Op::Add, _) => a.wrapping_add(b),
        (Op::Sub, _) => a.wrapping_sub(b),
        (Op::Mul, _) => a.wrapping_mul(b),
        (Op::Div | Op::Rem, 0) => return None,
        (Op::Div, _) => a.wrapping_div(b),
        (Op::Rem, _) => a.wrapping_rem(b),
        (Op::And, _) => a & b,
        (Op::Or, _) => a | b,
        (Op::Shift, 0..=15) => a << b,
        (Op::Shift, -15..0) => (a.cast_unsigned() >> -b).cast_signed(),
        _ => return None,
    })
}

fn identity(op: Op, a: Operand, b: Operand) -> Option<Operand> {
    match (op, b.as_number()) {
        (Op::Add | Op::Sub | Op::Or | Op::Shift, Some(0))
        | (Op::Mul | Op::Div, Some(1))
        | (Op::And, Some(-1)) => Some(a),
        (Op::Mul | Op::And, Some(0)) | (Op::Or, Some(-1)) => Some(b),
        (Op::Rem, Some(1 | -1)) => Some(Operand::NIL),
        (Op::And | Op::Or, _) if a == b => Some(a),
        (Op::Sub, _) if a == b => Some(Operand::NIL),
        _ => None,
    }
}

pub(super) fn commutes(op: Op) -> bool {
    matches!(op, Op::Add | Op::Mul | Op::And | Op::Or)
}

/// What a table starts with at an index, if an element of that width starts there.
pub(super) fn element(table: &Table, width: Width, index: i16) -> Option<Const> {
    let mut remaining = usize::try_from(index).ok()? * width.size();
    for &(stored_width, constant) in &table.contents {
        if remaining == 0 {
            return (stored_width == width).then(|| stored(width, constant));
        }
        remaining = remaining.checked_sub(stored_width.size())?;
    }
    None
}

/// What is read back after a constant is stored at a width.
pub(super) fn stored(width: Width, constant: Const) -> Const {
    match (width, constant) {
        (Width::Byte, Const::Number(number)) => Const::Number(number & 0xFF),
        _ => constant,
    }
}

/// Whether two constants are sure to be different words once they are linked.
pub(super) fn are_distinct(a: Const, b: Const) -> bool {
    match (a, b) {
        (Const::InTable(..), _) | (_, Const::InTable(..)) => false,
        (Const::NIL, _) | (_, Const::NIL) => a != b,
        _ => a != b && are_comparable(a, b),
    }
}

/// Whether constants of these sorts are equal words only when they are the same constant. Two
/// characters may have one stand-in.
pub(super) fn are_comparable(a: Const, b: Const) -> bool {
    discriminant(&a) == discriminant(&b)
        && !matches!(a, Const::Table(_) | Const::InTable(..) | Const::Char(_))
}

/// Puts an instruction in its usual form, and makes a call or a print of a constant direct.
pub(super) fn normalise(program: &Program, instruction: &mut Instruction) {
    let Instruction { op, args, dest, .. } = instruction;
    match (*op, &args[..]) {
        (Op::Sub, &[_, Operand::Const(Const::Number(number))]) => {
            *op = Op::Add;
            args[1] = Operand::number(number.wrapping_neg());
        }
        (_, &[a, b]) if commutes(*op) => {
            let updates_second = dest.map(Operand::from) == Some(b) && a != b;
            if updates_second || a.constant().is_some() && b.constant().is_none() {
                args.swap(0, 1);
            }
        }
        (Op::PrintText, &[Operand::Const(Const::String(string))]) => {
            *op = Op::Print(string);
            args.clear();
        }
        (Op::PrintText | Op::CallValue, &[Operand::Const(Const::Function(callee)), ..]) => {
            *op = Op::Call(callee);
            args.remove(0);
            args.resize(program.functions[callee].params.len(), Operand::NIL);
        }
        _ => {}
    }
}
