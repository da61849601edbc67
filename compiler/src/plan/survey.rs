//! Counts how the reachable code uses each definition.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashSet;
use zlisp_zcode::Opcode;

use super::presets::{self, Preset};
use crate::graph::{
    Block, Const, Exit, FieldId, FlagId, FunctionId, GlobalId, Op, Operand, OriginId, Program, Reach,
    TableId, Test,
};
use crate::source::Span;

pub(crate) struct Survey {
    pub global_uses: IndexVec<GlobalId, usize>,
    pub flags: IndexVec<FlagId, Uses>,
    pub fields: IndexVec<FieldId, Uses>,
    pub functions: IndexVec<FunctionId, Calls>,
    pub presets: Vec<Preset>,
    /// Whether a table's address goes anywhere but straight into a load or a store, and so may be compared.
    pub is_value: IndexVec<TableId, bool>,
    opcodes: FxHashSet<Opcode>,
    /// In an open story, the host may call anything while the story waits.
    is_open: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Uses {
    pub count: usize,
    /// The numbers of the objects that are written by name.
    pub written_on: Vec<u16>,
    pub written_anywhere: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Calls {
    pub callees: Vec<FunctionId>,
    pub calls_values: bool,
    /// Whether a direct call keeps its result.
    pub result_is_used: bool,
    /// Whether a `throw` can return from it.
    pub catches: bool,
}

impl Survey {
    pub fn of(program: &Program, reach: &Reach) -> Self {
        let mut survey = Self {
            global_uses: index_vec![0; program.globals.len()],
            flags: index_vec![Uses::default(); program.flags.len()],
            fields: index_vec![Uses::default(); program.fields.len()],
            functions: index_vec![Calls::default(); program.functions.len()],
            presets: presets::of(program, reach),
            is_value: index_vec![false; program.tables.len()],
            opcodes: FxHashSet::default(),
            is_open: program.options.open,
        };
        for id in reach.function_ids() {
            program.functions[id].blocks.iter().for_each(|block| survey.block(id, block));
        }
        program.data().for_each(|constant| survey.note_value(constant));
        survey
    }

    fn note_values(&mut self, operands: &[Operand]) {
        operands
            .iter()
            .filter_map(|operand| operand.constant())
            .for_each(|constant| self.note_value(constant));
    }

    fn note_value(&mut self, constant: Const) {
        if let Const::Table(table) | Const::InTable(table, _) = constant {
            self.is_value[table] = true;
        }
    }

    /// Whether the program asks for this opcode by name.
    pub fn uses(&self, opcode: Opcode) -> bool {
        self.opcodes.contains(&opcode)
    }

    fn block(&mut self, function: FunctionId, block: &Block) {
        for instruction in &block.instructions {
            let is_access = matches!(instruction.op, Op::Load(_) | Op::Store(_) | Op::Len);
            self.note_values(&instruction.args[usize::from(is_access)..]);
            match instruction.op {
                Op::Field(field) => self.fields[field].count += 1,
                Op::SetField(field) => self.fields[field].write(instruction.args[0]),
                Op::SetFlag(flag, _) => self.flags[flag].write(instruction.args[0]),
                Op::Call(callee) => {
                    self.functions[function].callees.push(callee);
                    self.functions[callee].result_is_used |= instruction.dest.is_some();
                }
                Op::CallValue | Op::PrintText => self.functions[function].calls_values = true,
                Op::Machine(opcode) => {
                    use Opcode::*;
                    self.opcodes.insert(opcode);
                    self.functions[function].catches |= opcode == Catch;
                    let may_call_back = matches!(opcode, Aread | Sread | ReadChar | SoundEffect);
                    self.functions[function].calls_values |=
                        opcode.calls() || may_call_back && (self.is_open || instruction.args.len() > 2);
                }
                _ => {}
            }
        }
        self.note_values(block.exit.args());
        match block.exit {
            Exit::Switch { ref cases, .. } => cases.iter().for_each(|case| self.note_value(case.0)),
            Exit::Branch { test: Test::Flag(flag), .. } => self.flags[flag].count += 1,
            Exit::Branch { test: Test::Machine(opcode, _), .. } => _ = self.opcodes.insert(opcode),
            _ => {}
        }
        for operand in block.operands().copied().chain(block.dests().map(Operand::from)) {
            if let Operand::Global(global) = operand {
                self.global_uses[global] += 1;
            }
        }
    }
}

impl Uses {
    pub fn is_written(&self) -> bool {
        self.written_anywhere || !self.written_on.is_empty()
    }

    fn write(&mut self, object: Operand) {
        self.count += 1;
        match object.as_number() {
            Some(number) => self.written_on.push(number as u16),
            None => self.written_anywhere = true,
        }
    }
}

/// Where something that the story holds was written.
#[derive(Clone, Copy)]
pub(crate) enum Site {
    Code(OriginId),
    Definition(Span),
}

impl Site {
    pub fn span(self, program: &Program) -> Span {
        match self {
            Self::Code(origin) => program.authors_span(origin),
            Self::Definition(span) => span,
        }
    }
}

/// Visits every constant that the story holds. A string that is printed counts as one.
pub(crate) fn visit_constants(program: &Program, reach: &Reach, mut visit: impl FnMut(Const, Site)) {
    for block in reach.function_ids().flat_map(|id| &program.functions[id].blocks) {
        for instruction in &block.instructions {
            let printed =
                if let Op::Print(string) = instruction.op { Some(Const::String(string)) } else { None };
            let constants = instruction.args.iter().filter_map(|arg| arg.constant()).chain(printed);
            constants.for_each(|constant| visit(constant, Site::Code(instruction.origin)));
        }
        let cases = if let Exit::Switch { cases, .. } = &block.exit { &cases[..] } else { &[] };
        let constants = block.exit.args().iter().filter_map(|arg| arg.constant());
        constants
            .chain(cases.iter().map(|case| case.0))
            .for_each(|it| visit(it, Site::Code(block.exit_origin)));
    }
    let mut visit = |constant, span| visit(constant, Site::Definition(span));
    for global in used(&program.globals, &reach.globals) {
        visit(global.initial, global.name.span);
    }
    for table in used(&program.tables, &reach.tables) {
        table.contents.iter().for_each(|element| visit(element.1, table.name.span));
    }
    for field in used(&program.fields, &reach.fields) {
        visit(field.default, field.name.span);
        field.values.iter().for_each(|&(object, value)| visit(value, program.objects[object].name.span));
    }
    for object in &program.objects {
        visit(Const::String(object.printed_name), object.name.span);
    }
    let main = program.functions[program.main].name.span;
    for (id, word) in program.words.iter_enumerated().filter(|&(id, _)| reach.words[id]) {
        visit(Const::Word(id), main);
        word.data.iter().for_each(|element| visit(element.1, main));
    }
}

fn used<'a, I: index_vec::Idx, T>(
    items: &'a IndexVec<I, T>,
    is_used: &'a IndexVec<I, bool>,
) -> impl Iterator<Item = &'a T> {
    items.iter().zip(is_used).filter(|pair| *pair.1).map(|pair| pair.0)
}
