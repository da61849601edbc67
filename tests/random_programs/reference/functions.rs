//! Calls, and the built-in functions on numbers and tables.

use std::rc::Rc;

use super::World;
use super::coroutine::finish;
use super::iterators::ITERATORS;
use super::value::{Exit, Outcome, Scope, Value, undefined};
use crate::random_programs::tree::Node;

impl World {
    /// Calls what cannot wait.
    pub(super) fn apply(self: &Rc<Self>, callee: &Value, args: Vec<Value>) -> Outcome {
        finish(self.call(callee, args))
    }

    pub(super) async fn call(self: &Rc<Self>, callee: &Value, args: Vec<Value>) -> Outcome {
        let name = match callee {
            Value::Closure(function, scope) => return self.run(&function.items()[1..], args, scope).await,
            Value::Named(name) => name,
            _ => return undefined("a function is needed"),
        };
        match self.definition(name) {
            Some(iterator) if iterator.head() == "defiter" => Ok(Value::Iterator(name.clone(), args)),
            Some(function) => self.run(&function.items()[2..], args, &Scope::default()).await,
            None if ITERATORS.split_whitespace().any(|known| known == &**name) => {
                Ok(Value::Iterator(name.clone(), args))
            }
            None => self.built_in(name, &args),
        }
    }

    pub(super) fn definition(&self, name: &str) -> Option<Node> {
        self.definitions.borrow().get(name).cloned()
    }

    /// `function` is the parameters and the body.
    pub(super) async fn run(self: &Rc<Self>, function: &[Node], args: Vec<Value>, scope: &Scope) -> Outcome {
        let (mut scope, mut args) = (scope.clone(), args.into_iter());
        for parameter in function[0].items().iter().filter(|parameter| parameter.name() != "&optional") {
            scope = match (parameter.items(), args.next()) {
                ([name, _], Some(given)) => scope.with(name.name(), given),
                ([name, default], None) => scope.with(name.name(), self.eval(default, &scope).await?),
                (_, Some(given)) => scope.with(parameter.name(), given),
                (_, None) => return undefined("an argument is missing"),
            };
        }
        match self.body(&function[1..], &scope).await {
            Err(Exit::Return(value)) => Ok(value),
            Err(Exit::Break | Exit::Continue) => undefined("a `break` crosses a function"),
            outcome => outcome,
        }
    }

    fn built_in(self: &Rc<Self>, name: &str, args: &[Value]) -> Outcome {
        let member = |object: i16| self.members.borrow().get(&(name.into(), object)).cloned();
        match (name, args) {
            (_, [object]) if let Some(default) = member(0) => Ok(member(object.object()?).unwrap_or(default)),
            ("not", [value]) => Ok(Value::bool(!value.is_true())),
            ("=", [a, b]) => Ok(Value::bool(a.equals(b)?)),
            ("not=", [a, b]) => Ok(Value::bool(!a.equals(b)?)),
            ("len", [table]) => Ok(Value::Word(table.as_table()?.elements.borrow().len() as i16)),
            ("at", [table, index]) => {
                let table = table.as_table()?;
                Ok(Value::Word(table.elements.borrow()[table.index(index)?]))
            }
            ("start!" | "stop!" | "running?" | "tick!", _) => self.schedule(name, args),
            ("cursor" | "advance!" | "current", [value]) => self.use_cursor(name, value),
            (_, [before @ .., source @ Value::Iterator(..)]) => self.consume(name, before, source),
            _ if let Some(value) = self.use_forest(name, args)? => Ok(value),
            _ => {
                let numbers: Vec<_> =
                    args.iter().map(|arg| arg.word().map(i64::from)).collect::<Outcome<_>>()?;
                let result = arithmetic(name, &numbers).map(|result| Value::Word(result as i16));
                result.map_or_else(|| undefined(format!("`{name}` has no result")), Ok)
            }
        }
    }
}

/// Right in its low 16 bits.
fn arithmetic(name: &str, numbers: &[i64]) -> Option<i64> {
    let fold = |step: fn(i64, i64) -> i64| numbers.iter().copied().reduce(step);
    let chain = |holds: fn(&i64, &i64) -> bool| Some(numbers.is_sorted_by(holds).into());
    match (name, numbers) {
        ("-", [a]) => Some(-a),
        ("abs", [a]) => Some(a.abs()),
        ("bit-not", [a]) => Some(!a),
        ("random", [1]) => Some(1),
        ("/", &[a, b]) => a.checked_div(b),
        ("rem", &[a, b]) => a.checked_rem(b),
        ("mod", &[a, b]) => (a.checked_rem(b)? + b).checked_rem(b),
        ("shift-left", [a, places @ 0..16]) => Some(a << places),
        ("shift-right", [a, places @ 0..16]) => Some((a & 0xFFFF) >> places),
        ("+", _) => fold(|a, b| a + b),
        ("-", _) => fold(|a, b| a - b),
        ("*", _) => fold(i64::wrapping_mul),
        ("min", _) => fold(i64::min),
        ("max", _) => fold(i64::max),
        ("bit-and", _) => fold(|a, b| a & b),
        ("bit-or", _) => fold(|a, b| a | b),
        ("bit-xor", _) => fold(|a, b| a ^ b),
        ("=", _) => chain(i64::eq),
        ("<", _) => chain(i64::lt),
        ("<=", _) => chain(i64::le),
        (">", _) => chain(i64::gt),
        (">=", _) => chain(i64::ge),
        _ => None,
    }
}
