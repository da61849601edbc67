//! Runs compiled compile-time code.

use std::cell::RefCell;
use std::rc::Rc;

use super::code::{Closure, Container, Node, Op, Part, Pattern, Variable};
use crate::expand::scope::context_named;
use crate::expand::value::{Data, Origin, Value, deeper};
use crate::expand::{Expander, Failed};
use crate::stack;

/// How many forms may be part-way through being evaluated.
const MAX_DEPTH: usize = if stack::CAN_GROW { 60_000 } else { 1600 };
/// What a list or a closure costs, besides its contents.
pub(super) const FUEL_PER_ALLOCATION: usize = 8;

/// Why evaluation is leaving a form early.
pub(super) enum Exit {
    Failed,
    Break,
    Continue,
    /// With the evaluator's `returned`.
    Return,
    /// The frame has been replaced by the arguments and then the closure.
    TailCall,
}

impl From<Failed> for Exit {
    fn from(Failed: Failed) -> Self {
        Self::Failed
    }
}

pub(super) struct Frame<'c> {
    pub base: usize,
    pub captured: &'c [Value],
}

impl Expander<'_> {
    #[inline(always)]
    pub(super) fn evaluate(&mut self, node: &Node, frame: &Frame) -> Result<Value, Exit> {
        self.spend(1)?;
        match &node.op {
            Op::Get(variable) => {
                let value = self.variable(*variable, frame);
                Ok(if let Data::Cell(cell) = &value.data { cell.borrow().clone() } else { value.clone() })
            }
            _ => self.evaluate_nested(node, frame),
        }
    }

    fn evaluate_nested(&mut self, node: &Node, frame: &Frame) -> Result<Value, Exit> {
        /// The stack is looked at once in this many levels.
        const STRIDE: usize = 4;
        if let Op::Literal(value) = &node.op {
            return Ok(self.renewed(value.origin).holding(value.data.clone()));
        }
        self.evaluator.depth += 1;
        let result = match self.evaluator.depth {
            depth if !depth.is_multiple_of(STRIDE) => self.evaluate_compound(node, frame),
            MAX_DEPTH.. => Err(self.runaway_recursion(node).into()),
            _ => deeper(|| self.evaluate_compound(node, frame)),
        };
        self.evaluator.depth -= 1;
        result
    }

    /// Evaluates a test. The commonest ones need make no value.
    #[inline]
    fn holds(&mut self, node: &Node, frame: &Frame) -> Result<bool, Exit> {
        match &node.op {
            Op::Equal(operands) => self.are_equal(operands, frame),
            _ => Ok(self.evaluate(node, frame)?.is_true()),
        }
    }

    fn are_equal(&mut self, [left, right]: &[Node; 2], frame: &Frame) -> Result<bool, Exit> {
        self.spend(2)?;
        if let (Some(left), Some(right)) = (self.at_hand(left, frame), self.at_hand(right, frame))
            && let Some(same) = left.same_atom(right)
        {
            return Ok(same);
        }
        let (left, right) = (self.evaluate(left, frame)?, self.evaluate(right, frame)?);
        Ok(self.equal(&left, &right)?)
    }

    /// A node's value, if it can be looked at where it is.
    #[inline]
    fn at_hand<'v>(&'v self, node: &'v Node, frame: &'v Frame) -> Option<&'v Value> {
        match &node.op {
            Op::Get(variable) => Some(self.variable(*variable, frame)),
            Op::Literal(value) => Some(value),
            _ => None,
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

    #[inline]
    fn variable<'v>(&'v self, variable: Variable, frame: &'v Frame) -> &'v Value {
        match variable {
            Variable::Slot(slot) => &self.evaluator.stack[frame.base + slot],
            Variable::Captured(index) => &frame.captured[index],
        }
    }

    #[inline]
    fn renewed(&mut self, origin: Origin) -> Origin {
        let (home, mark) = self.evaluator.run.home;
        Origin { mark: if origin.mark == home { mark } else { self.renew(origin.mark) }, ..origin }
    }

    fn evaluate_compound(&mut self, node: &Node, frame: &Frame) -> Result<Value, Exit> {
        let nil = |this: &Self| Origin { span: node.span, ..this.made(Data::Nil).origin }.holding(Data::Nil);
        match &node.op {
            Op::Builtin(builtin, args) => self.evaluate_builtin(builtin, args, node.span, frame),
            Op::Call { head, args, is_tail } => self.evaluate_call((head, args), *is_tail, node.span, frame),
            Op::Verbatim(value) => Ok(value.clone()),
            Op::Equal(operands) => {
                let same = self.are_equal(operands, frame)?;
                Ok(nil(self).origin.holding(Data::Bool(same)))
            }
            Op::If(clauses, otherwise) => {
                for (test, body) in clauses {
                    if self.holds(test, frame)? {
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
                while self.holds(test, frame)? && self.round(body, frame)? {}
                None
            }
            Op::For(bindings, body) => self.walk(bindings, body, frame).map(|()| None)?,
            Op::Break => return Err(Exit::Break),
            Op::Continue => return Err(Exit::Continue),
            Op::Return(value) => {
                let value = self.evaluate(value, frame)?;
                self.evaluator.returned = Some(value);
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
