//! Joins neighbouring pieces of constant output into one text.

use zlisp_zcode::Opcode;

use super::effects::Effects;
use crate::graph::{BlockId, Exit, Function, Instruction, Op, Program};

/// A print costs about as much as this many more characters in another.
const PRINT_CHARACTERS: usize = 4;

/// Where paths that end by printing join to print a little more, has each print that itself.
/// The blocks must all be reachable. True if anything changed.
pub(super) fn hoist(program: &Program, function: &mut Function) -> bool {
    let printed = |instruction: Option<&Instruction>| match instruction?.op {
        Op::Print(string) => Some(program.strings[string].len()),
        _ => None,
    };
    let predecessors = function.predecessors();
    let mut changed = false;
    for id in function.blocks.indices().skip(1) {
        let Some(length) = printed(function.blocks[id].instructions.first()) else { continue };
        let ends_by_printing = |&from: &BlockId| {
            let block = &function.blocks[from];
            from != id && block.exit == Exit::Jump(id) && printed(block.instructions.last()).is_some()
        };
        // The jumps go too if only a return is left.
        let is_all = function.blocks[id].instructions.len() == 1
            && matches!(function.blocks[id].exit, Exit::Return(_));
        let copies = if is_all { 1 } else { predecessors[id].len().saturating_sub(1) };
        if copies * length <= PRINT_CHARACTERS && predecessors[id].iter().all(ends_by_printing) {
            let print = function.blocks[id].instructions.remove(0);
            predecessors[id].iter().for_each(|&from| function.blocks[from].instructions.push(print.clone()));
            changed = true;
        }
    }
    changed
}

/// Makes one print of each run of constant output that only pure instructions interrupt.
pub(super) fn join(program: &mut Program, effects: &Effects, function: &mut Function) {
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
