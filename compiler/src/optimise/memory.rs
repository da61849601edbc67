//! Drops writes to memory that nothing reads.

use index_vec::{IndexVec, index_vec};

use super::Changes;
use crate::graph::{
    Const, Exit, FieldId, FlagId, FunctionId, GlobalId, Instruction, Op, Operand, Place, Program, Reach,
    TableId, Test,
};

pub(super) fn drop_unread_writes(program: &mut Program, changes: &mut Changes) {
    let memory = MemoryUse::of(program);
    for &id in &memory.functions {
        for block in &mut program.functions[id].blocks {
            block.instructions.retain_mut(|instruction| {
                if matches!(instruction.dest, Some(Place::Global(global)) if !memory.globals[global]) {
                    instruction.dest = None;
                    changes.note(id);
                }
                let is_read = match (instruction.op, instruction.args.first()) {
                    (Op::SetField(field), _) => memory.fields[field],
                    (Op::SetFlag(flag, _), _) => memory.flags[flag],
                    (Op::Store(_), Some(&Operand::Const(Const::Table(table)))) => {
                        memory.tables[table] || memory.is_exposed[table]
                    }
                    _ => true,
                };
                if !is_read {
                    changes.note(id);
                }
                is_read
            });
        }
    }
}

/// What the reachable code reads.
pub(super) struct MemoryUse {
    functions: Vec<FunctionId>,
    pub globals: IndexVec<GlobalId, bool>,
    pub fields: IndexVec<FieldId, bool>,
    pub flags: IndexVec<FlagId, bool>,
    pub tables: IndexVec<TableId, bool>,
    /// Whether a table's address goes anywhere but straight into a load or a store.
    pub is_exposed: IndexVec<TableId, bool>,
}

impl MemoryUse {
    pub fn of(program: &Program) -> Self {
        let reach = Reach::of(program);
        let mut memory = Self {
            functions: reach.function_ids().collect(),
            globals: program.globals.iter().map(|global| global.status_slot.is_some()).collect(),
            fields: index_vec![false; program.fields.len()],
            flags: index_vec![false; program.flags.len()],
            tables: index_vec![false; program.tables.len()],
            is_exposed: index_vec![false; program.tables.len()],
        };
        program.data().for_each(|constant| memory.note_value(Operand::Const(constant)));
        for block in reach.function_ids().flat_map(|id| &program.functions[id].blocks) {
            block.instructions.iter().for_each(|instruction| memory.note_instruction(instruction));
            block.exit.args().iter().for_each(|&arg| memory.note_value(arg));
            if let Exit::Branch { test: Test::Flag(flag), .. } = block.exit {
                memory.flags[flag] = true;
            }
        }
        memory
    }

    fn note_instruction(&mut self, instruction: &Instruction) {
        let values = match (instruction.op, &instruction.args[..]) {
            (Op::Load(_) | Op::Len, [Operand::Const(Const::Table(table)), rest @ ..]) => {
                self.tables[*table] = true;
                rest
            }
            (Op::Store(_), [Operand::Const(Const::Table(_)), rest @ ..]) => rest,
            (Op::Field(field), args) => {
                self.fields[field] = true;
                args
            }
            // A counter is not read just because it is counted.
            (Op::Add | Op::Sub | Op::Or | Op::And, [first, rest @ ..])
                if instruction.dest.map(Operand::from) == Some(*first) =>
            {
                rest
            }
            (_, args) => args,
        };
        values.iter().for_each(|&value| self.note_value(value));
    }

    fn note_value(&mut self, operand: Operand) {
        match operand {
            Operand::Global(global) => self.globals[global] = true,
            Operand::Const(Const::Table(table)) => self.is_exposed[table] = true,
            _ => {}
        }
    }
}
