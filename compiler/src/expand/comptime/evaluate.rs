//! Runs compiled compile-time code.

use std::cell::RefCell;
use std::rc::Rc;

use smallvec::SmallVec;

use super::Builtin;
use super::code::{Closure, Container, ListPattern, Node, Op, Part, Pattern, Variable};
use crate::expand::report::count_mismatch;
use crate::expand::scope::context_named;
use crate::expand::value::{Data, Origin, Value, deeper};
use crate::expand::{Expander, Failed, Fallible};

/// How many forms may be part-way through being evaluated.
const MAX_DEPTH: usize = 60_000;
/// What a list or a closure costs, besides its contents.
pub(super) const FUEL_PER_ALLOCATION: usize = 8;

type Args = SmallVec<[Value; 3]>;

/// Why evaluation is leaving a form early. What it carries is in the evaluator.
enum Exit {
    Failed,
    Break,
    Continue,
    Return,
    TailCall,
}

impl From<Failed> for Exit {
    fn from(Failed: Failed) -> Self {
        Self::Failed
    }
}

struct Frame<'c> {
    base: usize,
    captured: &'c [Value],
}

impl Expander<'_> {
    pub(super) fn call(&mut self, function: &Value, args: &[Value]) -> Fallible<Value> {
        match &function.data {
            Data::Closure(closure) => self.call_closure(closure.clone(), args),
            Data::Builtin(builtin) if builtin.accepts(args.len()) => self.call_builtin(builtin, args),
            Data::Builtin(builtin) => {
                Err(self.fault(count_mismatch(builtin.name(), "argument", builtin.arity, args.len())))
            }
            _ => Err(self.wrong("a function", function)),
        }
    }

    fn call_builtin(&mut self, builtin: &Builtin, args: &[Value]) -> Fallible<Value> {
        self.spend(1 + args.len())?;
        (builtin.run)(self, args)
    }

    pub(super) fn call_closure(&mut self, closure: Rc<Closure>, args: &[Value]) -> Fallible<Value> {
        let here = self.evaluator.here;
        let mut result = self.enter_closure(&closure, args);
        while let Err(Exit::TailCall) = result {
            let mut args: Args = self.evaluator.carried.drain(..).collect();
            result = match args.pop() {
                Some(Value { data: Data::Closure(closure), .. }) => self.enter_closure(&closure, &args),
                _ => Err(Exit::Failed),
            };
        }
        self.evaluator.here = here;
        match result {
            Ok(value) => Ok(value),
            Err(Exit::Return) => self.evaluator.carried.pop().ok_or(Failed),
            Err(_) => Err(Failed),
        }
    }

    fn enter_closure(&mut self, closure: &Rc<Closure>, args: &[Value]) -> Result<Value, Exit> {
        let code = &*closure.code;
        let arity = code.params.arity();
        if args.len() < arity.0 || args.len() > arity.1 {
            let name = code.name.map_or("fn", |name| &self.symbols[name]);
            return Err(self.fault(count_mismatch(name, "argument", arity, args.len())).into());
        }
        self.spend(2 + code.slots / 2)?;
        let frame = Frame { base: self.evaluator.stack.len(), captured: &closure.captured };
        let nil = self.made(Data::Nil);
        self.evaluator.stack.resize(frame.base + code.slots, nil);
        if let Some(slot) = code.own_slot {
            self.evaluator.stack[frame.base + slot].data = Data::Closure(closure.clone());
        }
        let result =
            self.bind_list(&code.params, args, None, &frame).and_then(|()| self.evaluate(&code.body, &frame));
        self.evaluator.stack.truncate(frame.base);
        result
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
    fn bind_pattern(&mut self, pattern: &Pattern, value: Value, frame: &Frame) -> Result<(), Exit> {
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

    #[inline]
    fn evaluate(&mut self, node: &Node, frame: &Frame) -> Result<Value, Exit> {
        self.spend(1)?;
        match &node.op {
            Op::Get(variable) => {
                let value = self.variable(*variable, frame);
                Ok(if let Data::Cell(cell) = &value.data { cell.borrow().clone() } else { value.clone() })
            }
            Op::Verbatim(value) => Ok(value.clone()),
            Op::Literal(value) => Ok(self.renewed(value.origin).holding(value.data.clone())),
            _ if self.evaluator.depth == MAX_DEPTH => Err(self.runaway_recursion(node).into()),
            _ => {
                self.evaluator.depth += 1;
                let result = deeper(|| self.evaluate_compound(node, frame));
                self.evaluator.depth -= 1;
                result
            }
        }
    }

    #[cold]
    fn runaway_recursion(&mut self, node: &Node) -> Failed {
        self.evaluator.here = node.span;
        let error = self.fault_here("this recursion does not seem to end");
        self.halt(error.note(format!(
            "compile-time code may nest {MAX_DEPTH} deep; a call in tail position does not nest"
        )))
    }

    fn variable<'v>(&'v self, variable: Variable, frame: &'v Frame) -> &'v Value {
        match variable {
            Variable::Slot(slot) => &self.evaluator.stack[frame.base + slot],
            Variable::Captured(index) => &frame.captured[index],
        }
    }

    fn renewed(&mut self, origin: Origin) -> Origin {
        Origin { mark: self.renew(origin.mark), ..origin }
    }

    fn evaluate_compound(&mut self, node: &Node, frame: &Frame) -> Result<Value, Exit> {
        let nil = |this: &Self| Origin { span: node.span, ..this.made(Data::Nil).origin }.holding(Data::Nil);
        match &node.op {
            Op::Builtin(builtin, args) => {
                let args = self.arguments(args, frame)?;
                self.evaluator.here = node.span;
                Ok(self.call_builtin(builtin, &args)?)
            }
            Op::Call { head, args, is_tail } => {
                let (function, args) = (self.evaluate(head, frame)?, self.arguments(args, frame)?);
                self.evaluator.here = node.span;
                if *is_tail && let Data::Closure(_) = function.data {
                    self.evaluator.carried.extend(args.into_iter().chain([function]));
                    return Err(Exit::TailCall);
                }
                Ok(self.call(&function, &args)?)
            }
            Op::If(clauses, otherwise) => {
                for (test, body) in clauses {
                    if self.evaluate(test, frame)?.is_true() {
                        return self.evaluate(body, frame);
                    }
                }
                otherwise.as_ref().map_or(Ok(nil(self)), |last| self.evaluate(last, frame))
            }
            Op::Do(nodes) => nodes.iter().try_fold(nil(self), |_, node| self.evaluate(node, frame)),
            Op::Let(bindings, body) => {
                for (pattern, node) in bindings {
                    let value = self.evaluate(node, frame)?;
                    self.evaluator.here = node.span;
                    self.bind_pattern(pattern, value, frame)?;
                }
                self.evaluate(body, frame)
            }
            Op::Until(stop, nodes) => {
                let mut value = self.made(if *stop { Data::Nil } else { Data::Bool(true) });
                for node in nodes {
                    value = self.evaluate(node, frame)?;
                    if value.is_true() == *stop {
                        break;
                    }
                }
                Ok(value)
            }
            Op::Global(def) => Ok(self.value_of(*def)?),
            Op::Build(container, origin, parts) => self.build(*container, *origin, parts, frame),
            _ => Ok(self.evaluate_other(node, frame)?.unwrap_or_else(|| nil(self))),
        }
    }

    /// The rarer forms, kept apart so that the frames of the common ones stay small.
    #[inline(never)]
    fn evaluate_other(&mut self, node: &Node, frame: &Frame) -> Result<Option<Value>, Exit> {
        Ok(match &node.op {
            Op::Set(variable, value) => {
                let value = self.evaluate(value, frame)?;
                match (&self.variable(*variable, frame).data, *variable) {
                    (Data::Cell(cell), _) => drop(cell.replace(value.clone())),
                    (_, Variable::Slot(slot)) => self.evaluator.stack[frame.base + slot] = value.clone(),
                    _ => {}
                }
                Some(value)
            }
            Op::Late(name) => {
                let def = self.late_definition(name)?;
                Some(self.value_of(def)?)
            }
            Op::Context(name) => {
                context_named(&self.scope.contexts, *name).map(|context| context.form.clone())
            }
            Op::Case(subject, clauses, otherwise) => {
                let subject = self.evaluate(subject, frame)?;
                for (labels, body) in clauses {
                    for label in labels {
                        let label = self.evaluate(label, frame)?;
                        if self.equal(&subject, &label)? {
                            return self.evaluate(body, frame).map(Some);
                        }
                    }
                }
                otherwise.as_ref().map(|last| self.evaluate(last, frame)).transpose()?
            }
            Op::While(test, body) => {
                while self.evaluate(test, frame)?.is_true() && self.round(body, frame)? {}
                None
            }
            Op::For(bindings, body) => self.walk(bindings, body, frame).map(|()| None)?,
            Op::Break => return Err(Exit::Break),
            Op::Continue => return Err(Exit::Continue),
            Op::Return(value) => {
                let value = self.evaluate(value, frame)?;
                self.evaluator.carried.push(value);
                return Err(Exit::Return);
            }
            Op::Fn(code, captures) => {
                self.spend(FUEL_PER_ALLOCATION + 2 * captures.len())?;
                let captured = captures.iter().map(|&variable| self.share(variable, frame)).collect();
                Some(self.made(Data::Closure(Rc::new(Closure { code: code.clone(), captured }))))
            }
            Op::Wrap { value, signed } => {
                let mut value = self.evaluate(value, frame)?;
                if let Data::Int(number) = &mut value.data {
                    *number = if *signed { i64::from(*number as i16) } else { i64::from(*number as u16) };
                }
                Some(value)
            }
            _ => None,
        })
    }

    #[inline]
    fn arguments(&mut self, nodes: &[Node], frame: &Frame) -> Result<Args, Exit> {
        let mut args = Args::with_capacity(nodes.len());
        for node in nodes {
            args.push(self.evaluate(node, frame)?);
        }
        Ok(args)
    }

    /// Moves a variable into a cell, if it is not in one yet, and gives the cell.
    fn share(&mut self, variable: Variable, frame: &Frame) -> Value {
        if let Variable::Slot(slot) = variable {
            let value = &mut self.evaluator.stack[frame.base + slot];
            if !matches!(value.data, Data::Cell(_)) {
                value.data = Data::Cell(Rc::new(RefCell::new(value.clone())));
            }
        }
        self.variable(variable, frame).clone()
    }

    /// Runs a loop's body once, and tells whether the loop goes on.
    fn round(&mut self, body: &Node, frame: &Frame) -> Result<bool, Exit> {
        match self.evaluate(body, frame) {
            Ok(_) | Err(Exit::Continue) => Ok(true),
            Err(Exit::Break) => Ok(false),
            Err(exit) => Err(exit),
        }
    }

    fn walk(&mut self, bindings: &[(Pattern, Node)], body: &Node, frame: &Frame) -> Result<(), Exit> {
        let mut lists = Vec::with_capacity(bindings.len());
        for (_, source) in bindings {
            let value = self.evaluate(source, frame)?;
            self.evaluator.here = source.span;
            lists.push(self.sequence(&value)?);
        }
        for index in 0..lists.iter().map(|list| list.len()).min().unwrap_or(0) {
            for ((pattern, source), list) in bindings.iter().zip(&lists) {
                self.evaluator.here = source.span;
                self.bind_pattern(pattern, list.as_slice()[index].clone(), frame)?;
            }
            if !self.round(body, frame)? {
                break;
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn build(
        &mut self,
        container: Container,
        origin: Origin,
        parts: &[Part],
        frame: &Frame,
    ) -> Result<Value, Exit> {
        self.spend(FUEL_PER_ALLOCATION + parts.len())?;
        let mut items = Vec::with_capacity(parts.len());
        for part in parts {
            match part {
                Part::One(node) => items.push(self.evaluate(node, frame)?),
                Part::Spliced(node) => {
                    let value = self.evaluate(node, frame)?;
                    self.evaluator.here = node.span;
                    if value.is_text() {
                        return Err(self.wrong("a list to splice", &value).into());
                    }
                    self.extend(&mut items, &value)?;
                }
            }
        }
        let data = match container {
            Container::List => Data::List(items.into()),
            Container::Brackets => Data::Brackets(items.into()),
            Container::Text => self.text_of(&items)?,
        };
        Ok(self.renewed(origin).holding(data))
    }
}
