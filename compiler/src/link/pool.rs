//! Keeps frequent large constants in spare globals, which take one byte to name instead of two.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use zlisp_zcode::Family;

use crate::plan::cells::Cells;
use crate::plan::symbol::Value;
use crate::select::Routine;
use crate::select::code::Instr;

const CELL_SIZE: usize = 2;

pub(super) fn pool_constants(routines: &mut [Routine], cells: &mut Cells) {
    let mut savings: FxHashMap<Value, usize> = FxHashMap::default();
    for line in routines.iter().flat_map(|routine| &routine.lines) {
        for &arg in line.instr.args.iter().filter(|arg| arg.is_large()) {
            *savings.entry(arg).or_default() += 1 + usize::from(would_take_long_form(&line.instr));
        }
    }
    let mut ranked: Vec<(Value, usize)> = savings.into_iter().filter(|entry| entry.1 > CELL_SIZE).collect();
    ranked.sort_unstable_by_key(|&(value, saving)| (Reverse(saving), value));
    ranked.truncate(cells.direct_cells_left());
    let pooled: FxHashMap<Value, Value> =
        ranked.into_iter().map(|(value, _)| (value, Value::Cell(cells.add_constant(value)))).collect();
    for line in routines.iter_mut().flat_map(|routine| &mut routine.lines) {
        for arg in line.instr.args.iter_mut().filter(|arg| arg.is_large()) {
            *arg = pooled.get(arg).copied().unwrap_or(*arg);
        }
    }
}

/// With two small operands, an instruction needs no byte for their types.
fn would_take_long_form(instr: &Instr) -> bool {
    instr.opcode.family() == Family::Two
        && matches!(instr.args[..], [first, second] if first.is_large() != second.is_large())
}
