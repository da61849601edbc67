//! The graph as text, for tests and for reading.
//!
//! ```text
//! count-lit(v0):
//!   b0: v1 = child v0
//!       if equal v1 0 then b2 else b1
//! ```

use super::{Const, Exit, FunctionId, Instruction, Op, Operand, Program, Test, Width};

/// Every reachable global, table and function.
#[cfg(test)]
pub(crate) fn program_text(program: &Program) -> String {
    let reach = super::Reach::of(program);
    let names = Names(program);
    let mut text = String::new();
    for (_, global) in program.globals.iter_enumerated().filter(|(id, _)| reach.globals[*id]) {
        text += &format!("global ${} = {}\n", global.name.text, names.constant(global.initial));
    }
    for (_, table) in program.tables.iter_enumerated().filter(|(id, _)| reach.tables[*id]) {
        let elements: Vec<_> = table.contents.iter().map(|element| names.constant(element.1)).collect();
        text += &format!("table @{} = [{}]\n", table.name.text, elements.join(" "));
    }
    text + &reach.function_ids().map(|id| function_text(program, id)).collect::<String>()
}

pub(crate) fn function_text(program: &Program, id: FunctionId) -> String {
    let function = &program.functions[id];
    let names = Names(program);
    let params: Vec<_> = function.params.iter().map(|&param| names.operand(Operand::Var(param))).collect();
    let mut text = format!("{}({}):\n", function.name.text, params.join(" "));
    for (id, block) in function.blocks.iter_enumerated() {
        let mut label = format!("b{}:", id.index());
        let instructions = block.instructions.iter().map(|instruction| names.instruction(instruction));
        for line in instructions.chain([names.exit(&block.exit)]) {
            text += &format!("{:>5} {line}\n", std::mem::take(&mut label));
        }
    }
    text
}

struct Names<'a>(&'a Program);

impl Names<'_> {
    fn instruction(&self, instruction: &Instruction) -> String {
        let program = self.0;
        let operation = match instruction.op {
            Op::Load(Width::Byte) => "load-byte".into(),
            Op::Load(Width::Word) => "load".into(),
            Op::Store(Width::Byte) => "store-byte".into(),
            Op::Store(Width::Word) => "store".into(),
            Op::Field(field) => format!("field {}", program.fields[field].name.text),
            Op::SetField(field) => format!("set-field {}", program.fields[field].name.text),
            Op::SetFlag(flag, true) => format!("set-flag {}", program.flags[flag].name.text),
            Op::SetFlag(flag, false) => format!("clear-flag {}", program.flags[flag].name.text),
            Op::Call(callee) => format!("call {}", program.functions[callee].name.text),
            Op::CallValue => "call-value".into(),
            Op::Print(string) => format!("print {:?}", program.strings[string]),
            Op::PrintText => "print-text".into(),
            Op::Machine(opcode) => format!("zop {}", opcode.name()),
            other => format!("{other:?}").to_lowercase(),
        };
        let dest = instruction.dest.map(|dest| self.operand(dest.into()) + " = ").unwrap_or_default();
        dest + &operation + &self.operands(&instruction.args)
    }

    fn exit(&self, exit: &Exit) -> String {
        match exit {
            Exit::Jump(to) => format!("jump b{}", to.index()),
            Exit::Branch { test, args, yes, no } => {
                let test = match *test {
                    Test::Flag(flag) => format!("flag {}", self.0.flags[flag].name.text),
                    Test::Machine(opcode, None) => format!("zop {}", opcode.name()),
                    Test::Machine(opcode, Some(dest)) => {
                        format!("{} = zop {}", self.operand(dest.into()), opcode.name())
                    }
                    other => format!("{other:?}").to_lowercase(),
                };
                format!("if {test}{} then b{} else b{}", self.operands(args), yes.index(), no.index())
            }
            Exit::Switch { value, cases, default } => {
                let cases =
                    cases.iter().map(|(label, to)| format!("{}: b{}, ", self.constant(*label), to.index()));
                format!(
                    "switch {} [{}else b{}]",
                    self.operand(*value),
                    cases.collect::<String>(),
                    default.index()
                )
            }
            Exit::Return(value) => format!("return {}", self.operand(*value)),
            Exit::Unreachable => "unreachable".into(),
        }
    }

    fn operands(&self, operands: &[Operand]) -> String {
        operands.iter().map(|&operand| format!(" {}", self.operand(operand))).collect()
    }

    fn operand(&self, operand: Operand) -> String {
        match operand {
            Operand::Var(var) => format!("v{}", var.index()),
            Operand::Global(global) => format!("${}", self.0.globals[global].name.text),
            Operand::Const(constant) => self.constant(constant),
        }
    }

    fn constant(&self, constant: Const) -> String {
        match constant {
            Const::Number(number) => number.to_string(),
            Const::Char(character) => format!("{character:?}"),
            Const::String(string) => format!("{:?}", self.0.strings[string]),
            Const::Function(function) => format!("&{}", self.0.functions[function].name.text),
            Const::Table(table) => format!("@{}", self.0.tables[table].name.text),
            Const::InTable(table, offset) => format!("{}{offset:+}", self.constant(Const::Table(table))),
            Const::Word(word) => format!("`{}`", self.0.words[word].text),
            Const::Dictionary => "dictionary".into(),
            Const::Literal(kind, number) | Const::Numbered(kind, _, number) => format!("{kind:?}({number})"),
        }
    }
}
