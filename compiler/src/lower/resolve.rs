//! Makes a function of each instance, by following the choices that `kinds` made.

use index_vec::IndexVec;
use rustc_hash::FxHashSet;
use zlisp_zcode::Opcode;

use super::{Lowering, count, function_of};
use crate::graph::{
    Args, Block, Const, Exit, Function, FunctionId, Generic, Instruction, Name, Op, Operand, OriginId, Place,
    Table, TableId, Test, Width,
};
use crate::kind::Kind;
use crate::kinds::{Choice, Instance};
use crate::runtime::{Routine, Variable};
use crate::signal::Signal;

/// A function being completed, and the new instructions of one of its blocks.
pub(super) struct Output {
    id: FunctionId,
    function: Function,
    instructions: Vec<Instruction>,
    pub origin: OriginId,
    /// The operands that this block has checked to be objects, and has not assigned since.
    pub known_objects: FxHashSet<Operand>,
}

impl Output {
    pub fn push(&mut self, dest: Option<Place>, op: Op, args: &[Operand]) {
        if let Some(dest) = dest.filter(|_| !self.known_objects.is_empty()) {
            self.known_objects.remove(&dest.into());
        }
        self.instructions.push(Instruction::new(dest, op, args, self.origin));
    }
}

impl Lowering<'_> {
    pub fn resolve(&mut self) {
        for instance in &self.inferred.instances {
            let Function { name, params, var_count, .. } = &self.bodies[instance.template];
            let (name, params, blocks) = (name.clone(), params.clone(), IndexVec::new());
            let mut function = Function { name, params, var_count: *var_count, blocks, export: None };
            // A spare argument would otherwise land in some other local.
            while function.params.len() < self.inferred.most_arguments[instance.template] {
                let spare = function.new_var();
                function.params.push(spare);
            }
            self.program.functions.push(function);
        }
        for (id, instance) in self.new_functions().zip(&self.inferred.instances) {
            self.resolve_function(id, instance);
        }
    }

    pub fn resolve_data(&mut self) {
        let by_value = &self.inferred.by_value;
        let program = &mut self.program;
        let globals = program.globals.iter_mut().map(|global| &mut global.initial);
        let tables = program.tables.iter_mut().flat_map(|table| &mut table.contents);
        let words = program.words.iter_mut().flat_map(|word| &mut word.data);
        let fields = program
            .fields
            .iter_mut()
            .flat_map(|field| field.values.iter_mut().map(|value| &mut value.1).chain([&mut field.default]));
        for constant in globals.chain(tables.chain(words).map(|element| &mut element.1)).chain(fields) {
            erase(constant, by_value);
        }
        for (table, &measured) in program.tables.iter_mut().zip(&self.inferred.measured) {
            table.measured = measured || program.options.checked || program.options.open;
        }
    }

    fn resolve_function(&mut self, id: FunctionId, instance: &Instance) {
        let (bodies, by_value) = (self.bodies, &self.inferred.by_value);
        let erase_all = |operands: &mut [Operand]| {
            for operand in operands {
                if let Operand::Const(constant) = operand {
                    erase(constant, by_value);
                }
            }
        };
        let blocks = &bodies[instance.template].blocks;
        let (function, origin) = (self.program.functions[id].clone(), blocks[Function::ENTRY].exit_origin);
        let mut output =
            Output { id, function, instructions: Vec::new(), origin, known_objects: FxHashSet::default() };
        output.function.blocks.raw.reserve_exact(blocks.len());
        let mut choices = instance.choices.iter();
        let mut has_lost_edges = false;
        for block in blocks {
            output.known_objects.clear();
            output.instructions.reserve_exact(block.instructions.len());
            for instruction in &block.instructions {
                let mut instruction = instruction.clone();
                erase_all(&mut instruction.args);
                output.origin = instruction.origin;
                self.resolve_instruction(instruction, &mut choices, &mut output);
            }
            let mut exit = block.exit.clone();
            erase_all(exit.args_mut());
            match &mut exit {
                Exit::Switch { cases, .. } => cases.iter_mut().for_each(|case| erase(&mut case.0, by_value)),
                // Code that is ruled out may use what the target lacks, so it goes in every build.
                Exit::Branch { test: Test::Equal, args, yes, no } => {
                    if let [Operand::Const(Const::Number(a)), Operand::Const(Const::Number(b))] = args[..] {
                        exit = Exit::Jump(if a == b { *yes } else { *no });
                        has_lost_edges = true;
                    }
                }
                _ => {}
            }
            let instructions = std::mem::take(&mut output.instructions);
            output.function.blocks.push(Block { instructions, exit, exit_origin: block.exit_origin });
        }
        if has_lost_edges {
            output.function.drop_unreachable_blocks();
        }
        self.program.functions[id] = output.function;
    }

    fn resolve_instruction<'c>(
        &mut self,
        Instruction { dest, op, args, .. }: Instruction,
        choices: &mut impl Iterator<Item = &'c Choice>,
        output: &mut Output,
    ) {
        let has_choice = matches!(
            op,
            Op::Call(_)
                | Op::CallValue
                | Op::Generic(
                    Generic::Start(_)
                        | Generic::Print
                        | Generic::Reveal
                        | Generic::KindOf
                        | Generic::At
                        | Generic::SetAt
                        | Generic::Len
                )
        );
        let is_start = matches!(op, Op::Generic(Generic::Start(_)));
        match (op, has_choice.then(|| choices.next()).flatten()) {
            (_, Some(&Choice::Callee(callee))) => {
                let (callee, mut args) = (function_of(callee), Args::from(&args[usize::from(is_start)..]));
                args.resize(self.program.functions[callee].params.len(), Operand::NIL);
                if self.is_script(callee) && !is_start {
                    output.push(None, Op::Call(callee), &args);
                    self.await_script(&[callee], dest, output);
                } else {
                    output.push(dest, Op::Call(callee), &args);
                }
            }
            (_, Some(&Choice::Function { counted })) => self.call_value(dest, &args, counted, output),
            (_, Some(Choice::Script { scripts, counted })) => {
                let (entries, mut args) = (Operand::Const(Const::Table(self.script_entries())), args);
                let entry = Place::Var(output.function.new_var());
                output.push(Some(entry), Op::Load(Width::Word), &[entries, args[0]]);
                args[0] = entry.into();
                self.call_value(None, &args, *counted, output);
                if !is_start {
                    let callees: Vec<_> = scripts
                        .iter()
                        .map(|&script| self.address_of(self.scripts[script].by_value))
                        .collect();
                    self.await_script(&callees, dest, output);
                }
            }
            (_, Some(&Choice::Print(kind))) => self.print(kind, args[0], output),
            (Op::Generic(Generic::KindOf), Some(&Choice::Reveal(kind))) => {
                output.push(dest, Op::Copy, &[Operand::number(Signal::Value(kind).code())]);
            }
            (_, Some(&Choice::Reveal(kind))) => self.reveal(kind, args[0], output),
            (_, Some(&Choice::Table { width, is_known })) => {
                let (check, op) = match op {
                    Op::Generic(Generic::At) => (Routine::CheckIndex, Op::Load(width)),
                    Op::Generic(Generic::SetAt) => (Routine::CheckWrite, Op::Store(width)),
                    _ => (Routine::CheckTable, Op::Len),
                };
                if is_known {
                    self.check(check, &args[..args.len().min(2)], output);
                }
                match (op, dest) {
                    (Op::Store(_), Some(_)) => {
                        output.push(None, op, &args);
                        match width {
                            Width::Byte => output.push(dest, Op::And, &[args[2], count(0xFF)]),
                            Width::Word => output.push(dest, Op::Copy, &[args[2]]),
                        }
                    }
                    _ => output.push(dest, op, &args),
                }
            }
            (Op::Generic(Generic::Resume), _) => output.push(dest, Op::CallValue, &args),
            (Op::Generic(Generic::As(_)), _) => output.push(dest, Op::Copy, &args),
            (Op::Generic(Generic::Caught), _) => {
                output.push(dest, Op::Copy, &[self.variable(Variable::ThrownValue).into()])
            }
            (Op::Generic(Generic::Expect(expectation)), _) => self.expect(expectation, &args, output),
            (Op::Generic(Generic::Fault), _) => self.check(Routine::FaultEnds, &[], output),
            (Op::Generic(Generic::Unwind), _) => {
                self.check(Routine::CheckCaught, &[], output);
                output.push(dest, op, &args);
            }
            _ => output.push(dest, op, &args),
        }
    }

    fn call_value(&self, dest: Option<Place>, args: &[Operand], counted: bool, output: &mut Output) {
        if counted {
            output.push(Some(self.variable(Variable::ArgumentCount)), Op::Copy, &[count(args.len() - 1)]);
        }
        output.push(dest, Op::CallValue, args);
    }

    /// Calling a script only sets up its record. The scheduler runs it, and then resumes the caller.
    fn await_script(&mut self, callees: &[FunctionId], dest: Option<Place>, output: &mut Output) {
        self.awaits[output.id].extend(callees.iter().map(|&callee| (callee, output.origin)));
        output.push(None, Op::Generic(Generic::Wait), &[]);
        output.push(dest, Op::Copy, &[self.variable(Variable::ScriptResult).into()]);
    }

    fn script_entries(&mut self) -> TableId {
        let entry = |script: &crate::specialise::Script| {
            self.inferred.by_value[script.by_value]
                .map_or(Const::NIL, |body| Const::Function(function_of(body)))
        };
        let entries = [Const::NIL].into_iter().chain(self.scripts.iter().map(entry));
        let (name, contents) =
            (self.support_name("script-entries"), entries.map(|entry| (Width::Word, entry)).collect());
        let table =
            Table { name, width: Width::Word, contents, writable: false, measured: false, pairs: None };
        *self.script_entries.get_or_insert_with(|| self.program.tables.push(table))
    }

    fn print(&mut self, kind: Kind, value: Operand, output: &mut Output) {
        let op = match (kind, value.as_number()) {
            (Kind::Symbol, Some(number @ 1..))
                if let Some(name) = self.program.keywords.get(number as usize - 1) =>
            {
                return output.push(None, Op::Print(self.program.strings.push(name.clone())), &[]);
            }
            (Kind::Int, _) => Op::Machine(Opcode::PrintNum),
            (Kind::Text, _) => Op::PrintText,
            (Kind::Bool, _) => Op::Call(self.routine(Routine::PrintBool)),
            (Kind::Char, _) => Op::Call(self.routine(Routine::PrintChar)),
            (Kind::Object, _) => Op::Call(self.routine(Routine::PrintObject)),
            (Kind::Word, _) => Op::Call(self.routine(Routine::PrintWord)),
            (Kind::Symbol, _) => Op::Call(self.symbol_printer()),
            _ => return,
        };
        output.push(None, op, &[value]);
    }

    fn reveal(&self, kind: Kind, value: Operand, output: &mut Output) {
        let call = Op::Call(self.routine(Routine::Reveal));
        if kind == Kind::Text {
            output.push(None, call, &[Operand::number(Signal::Text.code()), value]);
            output.push(None, Op::PrintText, &[value]);
            output.push(None, call, &[Operand::number(Signal::End.code()), value]);
        } else {
            output.push(None, call, &[Operand::number(Signal::Value(kind).code()), value]);
        }
    }

    /// A `case` rather than a table, so that the optimiser drops the keywords that never get here.
    fn symbol_printer(&mut self) -> FunctionId {
        if let Some(printer) = self.symbol_printer {
            return printer;
        }
        let name = self.support_name("print-keyword");
        let origin = crate::graph::Origin {
            span: name.span,
            call_site: name.span,
            function: name.text.clone(),
            inlined_at: None,
        };
        let origin = self.program.origins.push(origin);
        let mut function = Function::new(name, origin);
        let keyword = function.new_var();
        function.params.push(keyword);
        let default = function.blocks.push(Block::new(Exit::Return(Operand::NIL), origin));
        let mut cases = Vec::new();
        for (index, text) in self.program.keywords.iter().enumerate() {
            let mut block = Block::new(Exit::Return(Operand::NIL), origin);
            block.instructions.push(Instruction::new(
                None,
                Op::Print(self.program.strings.push(text.clone())),
                &[],
                origin,
            ));
            cases.push((Const::Number(index as i16 + 1), function.blocks.push(block)));
        }
        function.blocks[Function::ENTRY].exit = Exit::Switch { value: Operand::Var(keyword), cases, default };
        *self.symbol_printer.insert(self.program.functions.push(function))
    }

    /// A name for something that has no source, placed among the rest of the run-time support.
    fn support_name(&self, text: &str) -> Name {
        Name {
            text: text.into(),
            ..self.program.globals[Variable::Thrown.id(&self.program.roles)].name.clone()
        }
    }
}

/// Takes away a literal's kind, and leads an address from its template to its function.
fn erase(constant: &mut Const, by_value: &IndexVec<FunctionId, Option<crate::kinds::InstanceId>>) {
    *constant = match *constant {
        Const::Literal(_, number) | Const::Numbered(_, _, number) => Const::Number(number),
        Const::Function(template) => {
            by_value[template].map_or(Const::NIL, |body| Const::Function(function_of(body)))
        }
        other => other,
    };
}
