//! Uses what a routine's locals hold when it starts.

use zlisp_zcode::Opcode;

use super::code::{Block, Body, Next, Value};

/// Version 3 states each local's first value, so the opening stores of constants can move there.
pub(super) fn hoist_initial_values(body: &mut Body, initial: &mut [Value]) {
    if body.blocks.iter().any(|block| block.next.successors().contains(&0)) {
        return;
    }
    let mut touched: u16 = (1 << body.params.len()) - 1;
    body.blocks[0].instrs.retain(|instr| {
        let before = touched;
        touched = instr.args.iter().chain(&instr.dest).fold(touched, |mask, &value| mask | bit(value));
        match instr.as_copy() {
            Some((dest @ Value::Local(index), source)) if source.is_constant() && before & bit(dest) == 0 => {
                initial[usize::from(index)] = source;
                false
            }
            _ => true,
        }
    });
}

/// Drops each store of zero to a local that is zero already.
pub(super) fn drop_needless_clearing(body: &mut Body, initial: &[Value]) {
    let clear = (body.params.len()..initial.len()).filter(|&index| initial[index] == Value::ZERO);
    // For each block, the locals that are zero on every way in.
    let mut known = vec![u16::MAX; body.blocks.len()];
    known[0] = clear.fold(0, |mask, index| mask | 1 << index);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (id, block) in body.blocks.iter().enumerate() {
            let after = block
                .instrs
                .iter()
                .fold(known[id], |mask, instr| step(mask, instr.dest, instr.as_copy().map(|copy| copy.1)));
            for (edge, to) in block.next.successors().into_iter().enumerate() {
                let mask = known[to] & (after | learned(block, edge == 0));
                changed |= std::mem::replace(&mut known[to], mask) != mask && to <= id;
            }
        }
    }
    for (block, mut mask) in body.blocks.iter_mut().zip(known) {
        block.instrs.retain_mut(|instr| {
            if instr.opcode == Opcode::Ret && mask & bit(instr.args[0]) != 0 {
                instr.args[0] = Value::ZERO;
            }
            let before = mask;
            mask = step(mask, instr.dest, instr.as_copy().map(|copy| copy.1));
            instr.dest.is_none_or(|dest| before & mask & bit(dest) == 0)
        });
    }
}

fn step(zeros: u16, dest: Option<Value>, copied: Option<Value>) -> u16 {
    let dest = dest.map_or(0, bit);
    if copied == Some(Value::ZERO) { zeros | dest } else { zeros & !dest }
}

/// The local that an outcome of the block's branch shows to be zero.
fn learned(block: &Block, outcome: bool) -> u16 {
    let (Next::Branch { .. }, Some(test)) = (&block.next, block.instrs.last()) else { return 0 };
    match (test.opcode, outcome) {
        (Opcode::Jz, true) => bit(test.args[0]),
        (Opcode::GetChild | Opcode::GetSibling, false) => test.dest.map_or(0, bit),
        _ => 0,
    }
}

fn bit(value: Value) -> u16 {
    match value {
        Value::Local(index) => 1 << index,
        _ => 0,
    }
}
