//! Replaces neighbouring instructions by the machine's shorter ways to say the same.

use zlisp_zcode::Opcode;
use zlisp_zcode::text::NEWLINE;

use super::code::{Block, Body, Instr, Next, Value};
use crate::plan::texts::Texts;

/// Lets the instruction that computes a value also do the test of it.
pub(super) fn fuse_tests(body: &mut Body) {
    use Opcode::*;
    for block in &mut body.blocks {
        let (Next::Branch { .. }, [.., source, test]) = (&block.next, &mut block.instrs[..]) else {
            continue;
        };
        if source.dest.is_none() || source.dest != test.args.first().copied() {
            continue;
        }
        let on_stack = source.dest == Some(Value::Stack);
        let negated = match (source.opcode, &source.args[..], test.opcode, &test.args[1..]) {
            (GetChild | GetSibling, _, Jz, _) if !on_stack => true,
            (And, [_, Value::Number(mask)], Jz, _) if on_stack && mask.is_power_of_two() => true,
            (And, [_, mask @ Value::Number(_)], Je, [wanted]) if on_stack && mask == wanted => false,
            _ => continue,
        };
        if source.opcode == And {
            (source.opcode, source.dest) = (Test, None);
        }
        block.instrs.pop();
        if negated {
            block.next.negate();
        }
    }
}

/// Chooses the real instruction for each copy, step and return.
pub(super) fn shorten(body: &mut Body, texts: &mut Texts) {
    for id in 0..body.blocks.len() {
        if let Next::Goto(to) = body.blocks[id].next
            && let [only @ Instr { opcode: Opcode::Ret, .. }] = &body.blocks[to].instrs[..]
        {
            let only = only.clone();
            body.blocks[id].instrs.push(only);
            body.blocks[id].next = Next::Stop;
        }
    }
    for block in &mut body.blocks {
        return_directly(&mut block.instrs);
        block.instrs.iter_mut().for_each(shorten_one);
        fuse_step(block);
        fuse_print(&mut block.instrs, texts);
    }
}

/// A local that is written only to be returned can be skipped.
fn return_directly(instrs: &mut Vec<Instr>) {
    while let [.., source, last @ Instr { opcode: Opcode::Ret, .. }] = &mut instrs[..]
        && matches!(last.args[0], Value::Local(_) | Value::Stack)
        && source.dest == Some(last.args[0])
    {
        let Some((_, value)) = source.as_copy() else {
            if step_of(source).is_none() {
                (source.dest, last.args[0]) = (Some(Value::Stack), Value::Stack);
            }
            return;
        };
        last.args[0] = value;
        instrs.remove(instrs.len() - 2);
    }
}

fn step_of(instr: &Instr) -> Option<Opcode> {
    match (instr.opcode, &instr.args[..]) {
        (Opcode::Add, &[value, Value::Number(1)]) if instr.dest == Some(value) => Some(Opcode::Inc),
        (Opcode::Sub, &[value, Value::Number(1)]) if instr.dest == Some(value) => Some(Opcode::Dec),
        _ => None,
    }
}

fn shorten_one(instr: &mut Instr) {
    use Opcode::*;
    let (opcode, args) = match (instr.opcode, &instr.args[..], instr.dest) {
        (Ret, [Value::Number(0)], _) => (Rfalse, &[][..]),
        (Ret, [Value::Number(1)], _) => (Rtrue, &[][..]),
        (Ret, [Value::Stack], _) => (RetPopped, &[][..]),
        (Store, &[source], Some(Value::Stack)) => (Push, &[source][..]),
        (Store, &[source], Some(dest)) => (Store, &[reference(dest), source][..]),
        (.., Some(dest)) => match step_of(instr) {
            Some(step) => (step, &[reference(dest)][..]),
            None => return,
        },
        _ => return,
    };
    *instr = Instr::new(opcode, args, None, instr.origin);
}

/// The operand that names a variable instead of reading it.
fn reference(variable: Value) -> Value {
    Value::Number(variable.variable().expect("a destination has a home").0.into())
}

/// `inc` or `dec` and a comparison become `inc_chk` or `dec_chk`.
fn fuse_step(block: &mut Block) {
    use Opcode::*;
    let (Next::Branch { .. }, [.., step, test]) = (&block.next, &mut block.instrs[..]) else { return };
    let (Inc | Dec, Jl | Jg) = (step.opcode, test.opcode) else { return };
    let is_stepped = |value: Value| {
        value != Value::Stack && value.variable().is_some() && reference(value) == step.args[0]
    };
    let (greater, limit) = match (is_stepped(test.args[0]), is_stepped(test.args[1])) {
        (true, false) => (test.opcode == Jg, test.args[1]),
        (false, true) => (test.opcode == Jl, test.args[0]),
        _ => return,
    };
    let rising = step.opcode == Inc;
    let limit = match limit {
        _ if rising == greater => limit,
        Value::Number(limit) => match (limit as i16).checked_add(if rising { -1 } else { 1 }) {
            Some(limit) => Value::Number(limit as u16),
            None => return,
        },
        _ => return,
    };
    step.opcode = if rising { IncChk } else { DecChk };
    step.args.push(limit);
    block.instrs.pop();
    if rising != greater {
        block.next.negate();
    }
}

/// A text that ends its line, and `rtrue`, become `print_ret`.
fn fuse_print(instrs: &mut Vec<Instr>, texts: &mut Texts) {
    if let [.., print, Instr { opcode: Opcode::Rtrue, .. }] = &mut instrs[..]
        && let Some(text) = print.text
        && let [line @ .., NEWLINE] = texts.get(text)
    {
        print.text = Some(texts.add(line.to_vec()));
        print.opcode = Opcode::PrintRet;
        instrs.pop();
    }
}
