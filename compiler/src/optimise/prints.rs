//! Joins neighbouring pieces of constant output into one text.

use zlisp_zcode::Opcode;

use super::effects::Effects;
use crate::graph::{Function, Instruction, Op, Program};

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
