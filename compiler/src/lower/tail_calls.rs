//! A self call in tail position is a loop, in every build.

use crate::graph::{BlockId, Exit, Function, FunctionId, Instruction, Op, Operand, Place};

pub(super) fn make_loops(function: &mut Function, id: FunctionId) {
    for block in function.blocks.indices() {
        let instructions = &function.blocks[block].instructions;
        let Some(position) = instructions.iter().rposition(|instruction| instruction.op == Op::Call(id))
        else {
            continue;
        };
        if !is_returned(function, block, position) {
            continue;
        }
        let Instruction { args, origin, .. } = instructions[position].clone();
        // Through temporaries, since an argument may be another parameter.
        let held: Vec<_> = args.iter().map(|_| Place::Var(function.new_var())).collect();
        let params = function.params.iter().map(|&param| Place::Var(param));
        let copies = held.iter().copied().zip(args).chain(params.zip(held.iter().map(|&held| held.into())));
        let block = &mut function.blocks[block];
        block.instructions.truncate(position);
        block
            .instructions
            .extend(copies.map(|(to, from)| Instruction::new(Some(to), Op::Copy, &[from], origin)));
        block.exit = Exit::Jump(Function::ENTRY);
    }
}

/// Whether nothing happens after this instruction but the return of its result.
fn is_returned(function: &Function, mut block: BlockId, position: usize) -> bool {
    let mut result = function.blocks[block].instructions[position].dest.map(Operand::from);
    let mut from = position + 1;
    for _ in 0..function.blocks.len() {
        for instruction in &function.blocks[block].instructions[from..] {
            if instruction.op != Op::Copy || Some(instruction.args[0]) != result {
                return false;
            }
            let Some(copy) = instruction.dest_var() else { return false };
            result = Some(Operand::Var(copy));
        }
        match function.blocks[block].exit {
            Exit::Jump(next) => (block, from) = (next, 0),
            Exit::Return(value) => return Some(value) == result,
            _ => return false,
        }
    }
    false
}
