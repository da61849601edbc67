//! Moves temporaries into their homes, and reaches the cells that no instruction can name.
//!
//! A slot beyond the locals is a cell. A routine pushes its live cells around each call that can
//! enter it again. As the caller does this, a `throw` past the callee loses nothing.

use zlisp_zcode::Opcode;

use super::code::{Body, Instr, Next, Provenance, Value};
use super::flow::{Live, LiveSet};
use crate::plan::cells::{DIRECT_CELLS, FIRST_SCRATCH};
use crate::plan::symbol::Symbol;

/// Pushes each live temporary whose home is a cell before these calls, and pops it afterwards.
pub(super) fn save_around_calls(
    body: &mut Body,
    live: &Live,
    homes: &[Value],
    reenters: impl Fn(&Instr) -> bool,
) {
    let mut set = LiveSet::new(body.temp_count);
    for (block, live_after) in body.blocks.iter_mut().zip(&live.after) {
        set.reset(live_after);
        let mut reversed = Vec::new();
        for instr in std::mem::take(&mut block.instrs).into_iter().rev() {
            let dest = instr.dest.and_then(Value::temp);
            dest.into_iter().for_each(|temp| set.remove(temp));
            let mut saved = Vec::new();
            if reenters(&instr) {
                saved.extend(set.members().iter().map(|&temp| homes[temp]));
                saved.retain(|home| matches!(home, Value::Cell(_)));
                saved.sort_unstable();
                saved.dedup();
            }
            instr.args.iter().filter_map(|arg| arg.temp()).for_each(|temp| set.insert(temp));
            let origin = instr.origin;
            reversed.extend(saved.iter().map(|&cell| Instr::copy(cell, Value::Stack, origin)));
            reversed.push(instr);
            reversed.extend(saved.iter().rev().map(|&cell| Instr::copy(Value::Stack, cell, origin)));
        }
        reversed.reverse();
        block.instrs = reversed;
    }
}

/// Replaces each temporary by its home, and drops the copies that then do nothing.
pub(super) fn move_in(body: &mut Body, homes: &[Value]) {
    for block in &mut body.blocks {
        block.instrs.retain_mut(|instr| {
            for value in instr.args.iter_mut().chain(&mut instr.dest) {
                *value = value.temp().map_or(*value, |temp| homes[temp]);
            }
            instr.as_copy().is_none_or(|(dest, source)| dest != source)
        });
    }
}

/// Reads and writes the cells beyond the machine's globals with `loadw` and `storew`.
pub(super) fn reach_far_cells(body: &mut Body) {
    if !body.instrs().any(|instr| instr.args.iter().chain(&instr.dest).any(|&value| far(value).is_some())) {
        return;
    }
    for id in 0..body.blocks.len() {
        let mut instrs = Vec::new();
        let mut last_store = None;
        for instr in std::mem::take(&mut body.blocks[id].instrs) {
            instrs.extend(last_store);
            last_store = expand(instr, &mut instrs);
        }
        match (last_store, body.blocks[id].next.clone()) {
            (Some(store), Next::Branch { yes, no }) => {
                let [yes, no] = [yes, no].map(|to| body.push(vec![store.clone()], Next::Goto(to)));
                body.blocks[id].next = Next::Branch { yes, no };
            }
            (store, _) => instrs.extend(store),
        }
        body.blocks[id].instrs = instrs;
    }
}

/// Adds the instruction with its loads, and gives the store that must follow it.
fn expand(mut instr: Instr, out: &mut Vec<Instr>) -> Option<Instr> {
    let origin = instr.origin;
    match instr.as_copy().map(|(dest, source)| (dest, far(dest), source, far(source))) {
        Some((dest, None, _, Some(index))) => {
            out.push(load(index, dest, origin));
            return None;
        }
        Some((_, Some(index), source, None)) => return Some(store(index, source, origin)),
        _ => {}
    }
    for (arg, scratch) in instr.args.iter_mut().zip((FIRST_SCRATCH..).map(Value::Cell)) {
        if let Some(index) = far(*arg) {
            out.push(load(index, scratch, origin));
            *arg = scratch;
        }
    }
    let scratch = Value::Cell(FIRST_SCRATCH);
    let index = instr.dest.and_then(far);
    instr.dest = index.map(|_| scratch).or(instr.dest);
    if instr.as_copy() != Some((scratch, scratch)) {
        out.push(instr);
    }
    index.map(|index| store(index, scratch, origin))
}

fn far(value: Value) -> Option<Value> {
    match value {
        Value::Cell(index @ DIRECT_CELLS..) => Some(Value::Number(index as u16)),
        _ => None,
    }
}

fn load(index: Value, dest: Value, origin: Provenance) -> Instr {
    Instr::new(Opcode::Loadw, &[Symbol::Cells.into(), index], Some(dest), origin)
}

fn store(index: Value, source: Value, origin: Provenance) -> Instr {
    Instr::new(Opcode::Storew, &[Symbol::Cells.into(), index, source], None, origin)
}
