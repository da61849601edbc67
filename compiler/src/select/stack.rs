//! Keeps a value on the stack when it is read once, in the block that made it.
//!
//! None of these values is on the stack between blocks, so no way out of a loop can leak one.

use zlisp_zcode::Opcode;

use super::code::{Body, Instr, Value};
use super::flow::Live;

/// A call that `is_spared` takes and gives no stack value, so that others can be pushed around it.
pub(super) fn schedule(body: &mut Body, live: &Live, is_spared: impl Fn(&Instr) -> bool) {
    let mut reads = vec![0; body.temp_count];
    for (block, live_after) in body.blocks.iter_mut().zip(&live.after) {
        let read_once = results_read_once(&block.instrs, live_after, &mut reads);
        // The results that are on the stack if their readers turn out to find them on top.
        let mut pending: Vec<(Value, usize)> = Vec::new();
        for (index, is_read_once) in read_once.into_iter().enumerate() {
            let (earlier, later) = block.instrs.split_at_mut(index);
            let instr = &mut later[0];
            let is_authors = instr.dest == Some(Value::Stack) || instr.args.contains(&Value::Stack);
            let spared = is_spared(instr);
            bring_top_first(instr, &pending);
            for arg in instr.args.iter_mut().filter(|arg| arg.temp().is_some()) {
                let Some(depth) = pending.iter().rposition(|entry| entry.0 == *arg) else { continue };
                let source = &mut earlier[pending.remove(depth).1];
                // These will take the test over, and then nothing would pop their result.
                let will_fuse = instr.opcode == Opcode::Jz
                    && matches!(source.opcode, Opcode::GetChild | Opcode::GetSibling);
                if depth == pending.len() && !spared && !will_fuse {
                    (source.dest, *arg) = (Some(Value::Stack), Value::Stack);
                }
            }
            if is_authors {
                pending.clear();
            }
            if is_read_once && !spared {
                pending.extend(instr.dest.map(|dest| (dest, index)));
            }
        }
    }
}

/// `reads` is scratch space, all zeros before and after.
fn results_read_once(instrs: &[Instr], live_after: &[usize], reads: &mut [usize]) -> Vec<bool> {
    live_after.iter().for_each(|&temp| reads[temp] = 2);
    let mut read_once = vec![false; instrs.len()];
    for (index, instr) in instrs.iter().enumerate().rev() {
        if let Some(temp) = instr.dest.and_then(Value::temp) {
            read_once[index] = std::mem::take(&mut reads[temp]) == 1;
        }
        instr.args.iter().filter_map(|arg| arg.temp()).for_each(|temp| reads[temp] += 1);
    }
    let read = instrs.iter().flat_map(|instr| &instr.args).filter_map(|arg| arg.temp());
    read.chain(live_after.iter().copied()).for_each(|temp| reads[temp] = 0);
    read_once
}

/// The first operand is popped first, so it should be the one that was pushed last.
fn bring_top_first(instr: &mut Instr, pending: &[(Value, usize)]) {
    use Opcode::*;
    let ([first, second], [.., (under, _), (top, _)]) = (&instr.args[..], pending) else { return };
    if (first, second) == (under, top) {
        instr.opcode = match instr.opcode {
            Add | Mul | And | Or | Je => instr.opcode,
            Jl => Jg,
            Jg => Jl,
            _ => return,
        };
        instr.args.swap(0, 1);
    }
}
