//! `zop`. An opcode that the graph has an operation for becomes that operation, so that the
//! optimiser understands it; none of them is checked.

use zlisp_zcode::Opcode;

use super::builder::Builder;
use super::value::{Value, literal};
use crate::graph::{Exit, Op, Operand, Place, Test, Width};
use crate::kind::Kind;
use crate::tree::{Definition, Expr, Form};

impl<'t> Builder<'_, 't> {
    pub fn zop(&mut self, opcode: Opcode, args: &'t [Expr]) -> Value {
        let version = self.unit.program.options.target.version();
        let name = if matches!(opcode, Opcode::Sread | Opcode::Aread) { "read" } else { opcode.name() };
        // The linker refuses one that the target lacks, if the optimiser leaves it in.
        let opcode = Opcode::named_in(name, version).unwrap_or(opcode);
        if opcode.is_indirect() {
            return self.on_variable(opcode, args);
        }
        if opcode.has_text() {
            args.iter().for_each(|text| self.print(text));
            if opcode == Opcode::PrintRet {
                self.print_string("\n");
                self.deliver(Value::literal(Kind::Bool, 1), self.frame.returns);
            }
            return Value::VOID;
        }
        let words: Vec<_> = args.iter().map(|arg| self.word(arg)).collect();
        // What is thrown keeps its kind, since it becomes some function's result.
        let untyped = |word| if opcode == Opcode::Throw { word } else { self.cast(word, Kind::Any) };
        let words: Vec<_> = words.into_iter().map(untyped).collect();
        let result = match opcode {
            Opcode::Ret => Value::Word(words[0]),
            Opcode::Rtrue | Opcode::Rfalse => Value::literal(Kind::Bool, (opcode == Opcode::Rtrue).into()),
            Opcode::RetPopped => Value::Word(self.compute(Op::Machine(Opcode::Pull), &[])),
            Opcode::Jump => {
                let problem = self.problem("`jump` has nowhere to go", "the compiler chooses every address");
                return self.fail(problem.note("Use `while`, `break`, `continue` or `throw`."));
            }
            _ if opcode.branches() && !matches!(opcode, Opcode::GetChild | Opcode::GetSibling) => {
                return self.branching(opcode, words);
            }
            _ => return self.plain(opcode, &words),
        };
        self.deliver(result, self.frame.returns);
        Value::NEVER
    }

    fn plain(&mut self, opcode: Opcode, words: &[Operand]) -> Value {
        let op = match opcode {
            Opcode::Add => Op::Add,
            Opcode::Sub => Op::Sub,
            Opcode::Mul => Op::Mul,
            Opcode::And => Op::And,
            Opcode::Or => Op::Or,
            Opcode::Not | Opcode::NotV1 => Op::Not,
            Opcode::Loadw => Op::Load(Width::Word),
            Opcode::Loadb => Op::Load(Width::Byte),
            Opcode::Storew => Op::Store(Width::Word),
            Opcode::Storeb => Op::Store(Width::Byte),
            Opcode::GetParent => Op::Parent,
            Opcode::GetChild => Op::Child,
            Opcode::GetSibling => Op::Sibling,
            Opcode::InsertObj => Op::Move,
            Opcode::RemoveObj => Op::Remove,
            Opcode::PrintPaddr => Op::PrintText,
            Opcode::NewLine => Op::Print(self.unit.string(&"\n".into())),
            _ if opcode.calls() => Op::CallValue,
            _ => Op::Machine(opcode),
        };
        let result = opcode.stores().then(|| self.function.new_var());
        self.push(result.map(Place::Var), op, words);
        if matches!(op, Op::CallValue | Op::PrintText) {
            self.watch_for_throw();
        }
        if !opcode.falls_through() {
            self.end(Exit::Unreachable);
        }
        result.map_or(Value::VOID, |result| Value::Word(self.cast(Operand::Var(result), Kind::Any)))
    }

    fn branching(&mut self, opcode: Opcode, mut words: Vec<Operand>) -> Value {
        let result = opcode.stores().then(|| self.function.new_var());
        let test = match opcode {
            Opcode::Je => Test::Equal,
            Opcode::Jl => Test::Less,
            Opcode::Jg => Test::Greater,
            Opcode::Jin => Test::In,
            Opcode::Jz => {
                words.push(Operand::NIL);
                Test::Equal
            }
            _ => Test::Machine(opcode, result.map(Place::Var)),
        };
        let Some(result) = result else { return self.tested(test, &words) };
        let after = self.new_block();
        self.branch_on(test, &words, after, after);
        self.current = after;
        Value::Word(Operand::Var(result))
    }

    fn tested(&mut self, test: Test, words: &[Operand]) -> Value {
        self.materialise(|this, yes, no| {
            this.branch_on(test, words, yes, no);
            None
        })
    }

    /// The opcodes whose first operand is a variable's number, which only the compiler knows.
    fn on_variable(&mut self, opcode: Opcode, args: &'t [Expr]) -> Value {
        let variable = match args.first().map(|arg| &arg.form) {
            Some(Form::Definition(Definition::Global(global))) => Some(Place::Global(*global)),
            Some(Form::Local(local)) if let Value::Word(cell) = self.binding(*local) => cell.place(),
            _ => None,
        };
        let Some(variable) = variable else {
            let problem =
                self.problem(format!("`{opcode}` works on a variable"), "its first operand is not one");
            return self.fail(problem.note("Write the name of a local or a global."));
        };
        let operand = args.get(1).map_or(Operand::NIL, |arg| self.word(arg));
        let step = [variable.into(), literal(Kind::Int, 1)];
        match opcode {
            Opcode::Load => return Value::Word(self.cast(variable.into(), Kind::Any)),
            Opcode::Store => self.push(Some(variable), Op::Copy, &[operand]),
            Opcode::Pull => self.push(Some(variable), Op::Machine(opcode), &[]),
            Opcode::Inc | Opcode::IncChk => self.push(Some(variable), Op::Add, &step),
            _ => self.push(Some(variable), Op::Sub, &step),
        }
        match opcode {
            Opcode::IncChk => self.tested(Test::Greater, &[variable.into(), operand]),
            Opcode::DecChk => self.tested(Test::Less, &[variable.into(), operand]),
            _ => Value::VOID,
        }
    }
}
