//! Which sorts of value can reach each variable, global and field.
//!
//! This lets a field be stored in bytes, and a text be printed without asking what it is. The
//! analysis ignores the order of instructions.

use std::ops::BitOr;

use index_vec::{IndexVec, index_vec};

use crate::graph::{
    Const, Exit, FieldId, Function, FunctionId, GlobalId, Instruction, Op, Operand, Place, Program, Reach,
    StringId, Test, Width,
};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Classes(u8);

impl Classes {
    pub const BYTE: Self = Self(1);
    pub const STRING: Self = Self(2);
    const OTHER: Self = Self(4);
    pub const ANY: Self = Self(7);

    pub fn may_be(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn fits_a_byte(self) -> bool {
        self | Self::BYTE == Self::BYTE
    }

    fn of(constant: Const) -> Self {
        match constant {
            Const::Number(0..=255) | Const::Char(_) => Self::BYTE,
            Const::String(_) => Self::STRING,
            _ => Self::OTHER,
        }
    }
}

impl BitOr for Classes {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// One node for each global, each field, each function's result and each variable.
struct Flow<'a> {
    program: &'a Program,
    routine_texts: &'a IndexVec<StringId, bool>,
    /// The node of each function's result. Those of its variables follow it.
    results: IndexVec<FunctionId, usize>,
    classes: Vec<Classes>,
    /// From a node to one that takes its values.
    edges: Vec<(usize, usize)>,
}

/// What a `Flow` found.
#[derive(Default)]
pub(crate) struct Findings {
    first_field: usize,
    results: IndexVec<FunctionId, usize>,
    classes: Vec<Classes>,
}

impl Findings {
    pub fn of(program: &Program, reach: &Reach, routine_texts: &IndexVec<StringId, bool>) -> Self {
        let mut count = program.globals.len() + program.fields.len();
        let mut results = index_vec![0; program.functions.len()];
        for id in reach.function_ids() {
            results[id] = count;
            count += 1 + program.functions[id].var_count;
        }
        let classes = vec![Classes::default(); count];
        let mut flow = Flow { program, routine_texts, results, classes, edges: Vec::new() };
        for (id, global) in program.globals.iter_enumerated() {
            flow.classes[id.index()] = flow.constant(global.initial);
        }
        for (id, field) in program.fields.iter_enumerated() {
            let values = field.values.iter().map(|value| value.1).chain([field.default]);
            flow.classes[program.globals.len() + id.index()] = flow.constants(values);
        }
        for id in reach.function_ids() {
            flow.function(id, &program.functions[id], reach.function_values[id]);
        }
        flow.propagate();
        Self { first_field: program.globals.len(), results: flow.results, classes: flow.classes }
    }

    pub fn global(&self, global: GlobalId) -> Classes {
        self.classes[global.index()]
    }

    pub fn field(&self, field: FieldId) -> Classes {
        self.classes[self.first_field + field.index()]
    }

    pub fn place(&self, function: FunctionId, place: Place) -> Classes {
        self.classes[node(self.results[function], place)]
    }
}

fn node(result: usize, place: Place) -> usize {
    match place {
        Place::Var(var) => result + 1 + var.index(),
        Place::Global(global) => global.index(),
    }
}

impl Flow<'_> {
    fn function(&mut self, id: FunctionId, function: &Function, is_value: bool) {
        let result = self.results[id];
        if is_value || function.export.is_some() {
            function.params.iter().for_each(|&param| self.add(node(result, Place::Var(param)), Classes::ANY));
        }
        for block in &function.blocks {
            block.instructions.iter().for_each(|instruction| self.instruction(result, instruction));
            match block.exit {
                Exit::Return(value) => self.assign(result, result, value),
                Exit::Branch { test: Test::Machine(_, Some(dest)), .. } => {
                    self.add(node(result, dest), Classes::ANY);
                }
                _ => {}
            }
        }
    }

    /// `result` is the node of the enclosing function's result.
    fn instruction(&mut self, result: usize, instruction: &Instruction) {
        let program = self.program;
        let field_node = |field: FieldId| program.globals.len() + field.index();
        let args = &instruction.args;
        match instruction.op {
            Op::SetField(field) => self.assign(field_node(field), result, args[1]),
            Op::Call(callee) => {
                for (&param, &arg) in program.functions[callee].params.iter().zip(args) {
                    self.assign(node(self.results[callee], Place::Var(param)), result, arg);
                }
            }
            // A throw can make the function return anything.
            Op::Machine(opcode) if opcode == zlisp_zcode::Opcode::Catch || !opcode.falls_through() => {
                self.add(result, Classes::ANY);
            }
            _ => {}
        }
        let Some(dest) = instruction.dest.map(|dest| node(result, dest)) else { return };
        let is_byte = |arg: &Operand| matches!(arg.as_number(), Some(0..=255));
        match (instruction.op, args.first()) {
            (Op::Copy, Some(&source)) => self.assign(dest, result, source),
            (Op::Field(field), _) => self.edges.push((field_node(field), dest)),
            (Op::Call(callee), _) => self.edges.push((self.results[callee], dest)),
            (Op::Load(Width::Byte), _) => self.add(dest, Classes::BYTE),
            (Op::And, _) if args.iter().any(is_byte) => self.add(dest, Classes::BYTE),
            (Op::Parent | Op::Child | Op::Sibling, _) if program.objects.len() < 256 => {
                self.add(dest, Classes::BYTE);
            }
            _ => self.add(dest, Classes::ANY),
        }
    }

    fn assign(&mut self, dest: usize, result: usize, source: Operand) {
        match source {
            Operand::Const(constant) => self.add(dest, self.constant(constant)),
            Operand::Var(var) => self.edges.push((node(result, Place::Var(var)), dest)),
            Operand::Global(global) => self.edges.push((global.index(), dest)),
        }
    }

    fn constant(&self, constant: Const) -> Classes {
        match constant {
            Const::String(string) if self.routine_texts[string] => Classes::OTHER,
            _ => Classes::of(constant),
        }
    }

    fn constants(&self, constants: impl Iterator<Item = Const>) -> Classes {
        constants.fold(Classes::default(), |classes, constant| classes | self.constant(constant))
    }

    fn add(&mut self, node: usize, classes: Classes) {
        self.classes[node] = self.classes[node] | classes;
    }

    fn propagate(&mut self) {
        self.edges.sort_unstable();
        let mut pending: Vec<usize> = self.edges.iter().map(|edge| edge.0).collect();
        pending.dedup();
        while let Some(from) = pending.pop() {
            let first = self.edges.partition_point(|edge| edge.0 < from);
            for &(_, to) in self.edges[first..].iter().take_while(|edge| edge.0 == from) {
                let joined = self.classes[to] | self.classes[from];
                if std::mem::replace(&mut self.classes[to], joined) != joined {
                    pending.push(to);
                }
            }
        }
    }
}
