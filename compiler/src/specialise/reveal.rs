//! `%reveal`, which hands the value of a REPL's expression to the host.

use super::builder::Builder;
use super::value::{Value, What};
use crate::graph::{Const, Generic, Op, Operand};
use crate::kind::Kind;
use crate::runtime::Routine;
use crate::signal::Signal;
use crate::tree::Role;

impl Builder<'_, '_> {
    pub fn reveal(&mut self, value: Value) {
        let found = match value {
            Value::Word(Operand::Const(Const::Char(character))) => {
                return self.describe_to_host(&format!("#\\{character}"));
            }
            Value::Word(word) => return self.perform(Op::Generic(Generic::Reveal), &[word]),
            Value::Static(found) => found,
        };
        let role =
            if let What::Closure(id) = found.what { Some(&self.unit.tree.functions[id].role) } else { None };
        let name = self.unit.name_of(&found).text;
        match (found.what, role) {
            (What::Iterator, _) => {
                self.signal(Signal::Elements);
                self.for_each(&found, Self::reveal);
                self.signal(Signal::End);
            }
            (_, Some(Role::Text)) => {
                self.signal(Signal::Text);
                self.print_value(Value::Static(found));
                self.signal(Signal::End);
            }
            (What::Cursor(_), _) => self.describe_to_host("#<cursor>"),
            (_, Some(Role::Iterator)) => self.describe_to_host(&format!("#<iterator {name}>")),
            (_, Some(Role::Lambda)) => self.describe_to_host("#<function>"),
            _ => self.describe_to_host(&format!("#<function {name}>")),
        }
    }

    fn describe_to_host(&mut self, description: &str) {
        self.signal(Signal::Description);
        self.print_string(description);
        self.signal(Signal::End);
    }

    fn signal(&mut self, signal: Signal) {
        let words = [signal.code(), 1].map(|word| Value::literal(Kind::Int, word));
        self.call_runtime(Routine::Reveal.id(&self.unit.tree.roles), words.into());
    }
}
