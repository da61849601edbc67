//! Calls, and binding their arguments. A function's variables are slots of the evaluator's stack,
//! and its arguments are pushed where its first slots will be.

use std::rc::Rc;

use smallvec::SmallVec;

use super::Builtin;
use super::code::{Closure, ListPattern, Node, Pattern};
use super::evaluate::{Exit, Frame};
use crate::expand::report::count_mismatch;
use crate::expand::value::{Data, Value, deeper};
use crate::expand::{Expander, Failed, Fallible};
use crate::source::Span;

impl Expander<'_> {
    pub(super) fn call(&mut self, function: &Value, args: &[Value]) -> Fallible<Value> {
        match &function.data {
            Data::Closure(closure) => self.call_closure(closure.clone(), args),
            Data::Builtin(builtin) if builtin.accepts(args.len()) => {
                self.spend(2 + args.len())?;
                (builtin.run)(self, args)
            }
            Data::Builtin(builtin) => {
                Err(self.fault(count_mismatch(builtin.name(), "argument", builtin.arity, args.len())))
            }
            _ => Err(self.wrong("a function", function)),
        }
    }

    pub(super) fn call_closure(&mut self, closure: Rc<Closure>, args: &[Value]) -> Fallible<Value> {
        let base = self.evaluator.stack.len();
        self.evaluator.stack.extend_from_slice(args);
        self.run_closure(closure, base)
    }

    #[inline]
    pub(super) fn evaluate_builtin(
        &mut self,
        builtin: &Builtin,
        args: &[Node],
        at: Span,
        frame: &Frame,
    ) -> Result<Value, Exit> {
        let run = |this: &mut Self, args: &[Value]| {
            this.evaluator.here = at;
            Ok((builtin.run)(this, args)?)
        };
        self.spend(2)?;
        match args {
            [only] => {
                let args = [self.evaluate(only, frame)?];
                run(self, &args)
            }
            [first, second] => {
                let args = [self.evaluate(first, frame)?, self.evaluate(second, frame)?];
                run(self, &args)
            }
            _ => {
                let args = args.iter().map(|arg| self.evaluate(arg, frame)).collect::<Result<Vec<_>, _>>()?;
                run(self, &args)
            }
        }
    }

    pub(super) fn evaluate_call(
        &mut self,
        (head, args): (&Node, &[Node]),
        is_tail: bool,
        at: Span,
        frame: &Frame,
    ) -> Result<Value, Exit> {
        let function = self.evaluate(head, frame)?;
        let base = self.evaluator.stack.len();
        for arg in args {
            match self.evaluate(arg, frame) {
                Ok(value) => self.evaluator.stack.push(value),
                Err(exit) => {
                    self.evaluator.stack.truncate(base);
                    return Err(exit);
                }
            }
        }
        self.evaluator.here = at;
        match function.data {
            Data::Closure(_) if is_tail => {
                self.evaluator.stack.drain(frame.base..base);
                self.evaluator.stack.push(function);
                Err(Exit::TailCall)
            }
            Data::Closure(closure) => Ok(self.run_closure(closure, base)?),
            _ => {
                let args: SmallVec<[Value; 2]> = self.evaluator.stack.drain(base..).collect();
                Ok(self.call(&function, &args)?)
            }
        }
    }

    /// Runs a closure on the arguments that are on the stack from `base` up.
    fn run_closure(&mut self, mut closure: Rc<Closure>, base: usize) -> Fallible<Value> {
        let here = self.evaluator.here;
        let result = loop {
            match self.enter_closure(&closure, base) {
                Ok(value) => break Ok(value),
                Err(Exit::Return) => break self.evaluator.returned.take().ok_or(Failed),
                Err(Exit::TailCall)
                    if let Some(Value { data: Data::Closure(next), .. }) = self.evaluator.stack.pop() =>
                {
                    closure = next;
                }
                Err(_) => break Err(Failed),
            }
        };
        self.evaluator.stack.truncate(base);
        self.evaluator.here = here;
        result
    }

    #[inline]
    fn enter_closure(&mut self, closure: &Rc<Closure>, base: usize) -> Result<Value, Exit> {
        let code = &*closure.code;
        let (given, arity) = (self.evaluator.stack.len() - base, code.params.arity());
        if given < arity.0 || given > arity.1 {
            let name = code.name.map_or("fn", |name| &self.symbols[name]);
            return Err(self.fault(count_mismatch(name, "argument", arity, given)).into());
        }
        self.spend(2 + code.slots / 2)?;
        let frame = Frame { base, captured: &closure.captured };
        let origin = self.made(Data::Nil).origin;
        let stack = &mut self.evaluator.stack;
        if code.takes_arguments_in_place {
            stack.resize_with(base + code.slots, || origin.holding(Data::Nil));
        } else {
            let args: SmallVec<[Value; 4]> = stack.drain(base..).collect();
            stack.resize_with(base + code.slots, || origin.holding(Data::Nil));
            if let Some(slot) = code.own_slot {
                stack[base + slot].data = Data::Closure(closure.clone());
            }
            self.bind_list(&code.params, &args, None, &frame)?;
        }
        self.evaluate(&code.body, &frame)
    }

    /// `whole` is the list that `items` are, if they are one.
    fn bind_list(
        &mut self,
        pattern: &ListPattern,
        items: &[Value],
        whole: Option<&Value>,
        frame: &Frame,
    ) -> Result<(), Exit> {
        let mut given = items.iter();
        for pattern in &pattern.required {
            let value = given.next().cloned().unwrap_or_else(|| self.made(Data::Nil));
            self.bind_pattern(pattern, value, frame)?;
        }
        for (pattern, default) in &pattern.optional {
            let value = match (given.next(), default) {
                (Some(value), _) => value.clone(),
                (None, Some(default)) => self.evaluate(default, frame)?,
                (None, None) => self.made(Data::Nil),
            };
            self.bind_pattern(pattern, value, frame)?;
        }
        let Some(pattern) = &pattern.rest else { return Ok(()) };
        let rest = match whole.and_then(Value::children) {
            Some(list) => self.made(Data::List(list.skip(items.len() - given.len()))),
            None => self.list_of(given.as_slice().to_vec())?,
        };
        self.bind_pattern(pattern, rest, frame)
    }

    #[inline]
    pub(super) fn bind_pattern(
        &mut self,
        pattern: &Pattern,
        value: Value,
        frame: &Frame,
    ) -> Result<(), Exit> {
        match pattern {
            Pattern::Slot(slot) => {
                self.evaluator.stack[frame.base + slot] = value;
                Ok(())
            }
            Pattern::List(pattern) => deeper(|| self.take_apart(pattern, &value, frame)),
        }
    }

    fn take_apart(&mut self, pattern: &ListPattern, value: &Value, frame: &Frame) -> Result<(), Exit> {
        let (least, most) = pattern.arity();
        if let Some(written) = &pattern.strict
            && (value.is_text()
                || !value.children().is_some_and(|items| (least..=most).contains(&items.len())))
        {
            let message = format!("expected `{}` here", self.show(written));
            return Err(self.report(self.error_at(value, message, "")).into());
        }
        self.spend(least + pattern.optional.len())?;
        let items = self.sequence(value)?;
        self.bind_list(pattern, items.as_slice(), Some(value), frame)
    }
}
