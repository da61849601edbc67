//! What a function may do, and whether it can end without printing. In doubt, it is taken to print.

use rustc_hash::{FxHashMap, FxHashSet};

use super::for_each_part;
use crate::expand::value::deeper;
use crate::source::Sources;
use crate::tree::{Definition, Expr, Form, FunctionId, Place, Primitive, Program, Role};

#[derive(Clone, Copy)]
pub(in crate::expand) enum Effect<'p> {
    /// Printing, or a throw, which leaves the reply to others.
    Reply,
    /// Those, or any change to the story's state.
    ReplyOrChange,
    /// The author's own code calling one of these functions.
    Call(&'p [FunctionId]),
}

/// Looks for one effect, through any depth of call.
pub(in crate::expand) struct Search<'p> {
    program: &'p Program,
    sources: &'p Sources,
    effect: Effect<'p>,
    known: FxHashMap<FunctionId, bool>,
}

/// A way through some code on which nothing is printed.
#[derive(Clone, Copy, Default)]
pub(in crate::expand) struct Silence<'p> {
    /// Where it parts from a way that does print. None if there is no such way.
    pub fork: Option<&'p Expr>,
    /// It leaves the function, so what follows cannot make up for it.
    returns: bool,
}

impl<'p> Search<'p> {
    pub fn new(program: &'p Program, sources: &'p Sources, effect: Effect<'p>) -> Self {
        Self { program, sources, effect, known: FxHashMap::default() }
    }

    pub fn in_function(&mut self, start: FunctionId) -> bool {
        let (mut pending, mut seen) = (vec![start], FxHashSet::default());
        while let Some(function) = pending.pop() {
            let is_found = match self.known.get(&function) {
                Some(&is_found) => is_found,
                None => {
                    seen.insert(function)
                        && self.directly(&self.program.functions[function].body, &mut pending)
                }
            };
            if is_found {
                self.known.insert(start, true);
                return true;
            }
        }
        self.known.extend(seen.into_iter().map(|function| (function, false)));
        false
    }

    fn in_expr(&mut self, expr: &'p Expr) -> bool {
        let mut callees = Vec::new();
        self.directly(expr, &mut callees) || callees.into_iter().any(|callee| self.in_function(callee))
    }

    /// Whether `expr` has the effect itself. Adds the functions that it mentions to `callees`.
    fn directly(&self, expr: &'p Expr, callees: &mut Vec<FunctionId>) -> bool {
        let mut pending = vec![expr];
        while let Some(expr) = pending.pop() {
            if self.is_effect(expr) {
                return true;
            }
            if let Form::Definition(Definition::Function(function)) | Form::Closure(function) = expr.form
                && self.is_followed(function)
            {
                callees.push(function);
            }
            for_each_part(&expr.form, &mut |part| pending.push(part));
        }
        false
    }

    fn is_followed(&self, function: FunctionId) -> bool {
        let function = &self.program.functions[function];
        match self.effect {
            Effect::Call(_) => self.sources.is_beyond_base(function.name.call_site.file),
            // A text runs only when it is printed.
            _ => !matches!(function.role, Role::Text),
        }
    }

    fn is_effect(&self, expr: &Expr) -> bool {
        use Primitive::{Move, Print, Println, Remove, Start};
        match (&expr.form, self.effect) {
            (Form::Throw(..), _) => true,
            (Form::Call(callee, args), effect) => match callee.form {
                Form::Definition(Definition::Primitive(Print | Println)) => {
                    !args.is_empty() && !matches!(effect, Effect::Call(_))
                }
                Form::Definition(Definition::Global(_) | Definition::Constant(_)) => true,
                Form::Definition(_) | Form::Closure(_) => false,
                // What a library was passed has been looked at where it was passed.
                Form::Local(_) => !self.sources.is_library(callee.span.file),
                _ => true,
            },
            (Form::Definition(Definition::Function(function)), Effect::Call(wanted)) => {
                wanted.contains(function)
            }
            (_, Effect::Call(_)) => false,
            (Form::Zop(opcode, _), _) => {
                opcode.calls()
                    || !(opcode.stores() || opcode.branches() || opcode.name().starts_with("store"))
            }
            (Form::Set(place, _) | Form::Step { place, .. }, Effect::ReplyOrChange) => {
                !matches!(place, Place::Local(_))
            }
            (Form::Definition(Definition::Primitive(Move | Remove | Start)), Effect::ReplyOrChange) => true,
            _ => false,
        }
    }

    pub fn silence_in(&mut self, function: FunctionId) -> Option<Silence<'p>> {
        self.silence(&self.program.functions[function].body, false)
    }

    /// `is_printed` says that the value of `expr` is.
    fn silence(&mut self, expr: &'p Expr, is_printed: bool) -> Option<Silence<'p>> {
        deeper(|| match &expr.form {
            Form::Nil => Some(Silence::default()),
            Form::String(string) => string.is_empty().then(Silence::default),
            &Form::Closure(text) if is_printed => self.silence_in(text),
            // One of these that stands alone has a warning of its own.
            Form::Closure(_) | Form::Definition(Definition::Constant(_) | Definition::Function(_)) => None,
            Form::Do(parts) => self.silence_of_all(parts, |index| is_printed && index + 1 == parts.len()),
            Form::Call(callee, parts)
                if let Form::Definition(Definition::Primitive(Primitive::Print | Primitive::Println)) =
                    callee.form =>
            {
                self.silence_of_all(parts, |_| true)
            }
            Form::Let(bindings, body) if !bindings.iter().any(|(_, value)| self.in_expr(value)) => {
                self.silence(body, is_printed)
            }
            Form::If(clauses, otherwise) if !clauses.iter().any(|(test, _)| self.in_expr(test)) => {
                let mut subjects = FxHashSet::default();
                let is_complete = otherwise.is_some()
                    || clauses.iter().any(|(test, _)| {
                        // A library's macro knows when to keep quiet.
                        self.sources.is_library(test.span.file)
                            || matches!(test.form, Form::Bool(true))
                            || !subjects.insert(self.subject(test))
                    });
                let branches = clauses.iter().map(|(_, body)| body).chain(otherwise.as_deref());
                self.silence_of_any(expr, branches, is_complete, is_printed)
            }
            // Only the author knows which values there are.
            Form::Case(subject, clauses, otherwise) if !self.in_expr(subject) => {
                let branches = clauses.iter().map(|(_, body)| body).chain(otherwise.as_deref());
                self.silence_of_any(expr, branches, true, is_printed)
            }
            Form::Return(_) if !self.in_expr(expr) => Some(Silence { fork: Some(expr), returns: true }),
            _ => (!is_printed && !self.in_expr(expr)).then(Silence::default),
        })
    }

    /// For code that runs each of `parts` in turn.
    fn silence_of_all(
        &mut self,
        parts: &'p [Expr],
        is_printed: impl Fn(usize) -> bool,
    ) -> Option<Silence<'p>> {
        let (mut fork, mut subjects) = (None, FxHashSet::default());
        for (index, part) in parts.iter().enumerate() {
            let silence = self.silence(part, is_printed(index))?;
            if silence.returns {
                return Some(silence);
            }
            if let (Form::If(clauses, _), Some(_)) = (&part.form, silence.fork)
                && clauses.iter().any(|(test, _)| !subjects.insert(self.subject(test)))
            {
                return None;
            }
            fork = silence.fork.or(fork);
        }
        Some(Silence { fork, returns: false })
    }

    /// For `choice`, which runs one of `branches`, or perhaps none unless it `is_complete`.
    fn silence_of_any(
        &mut self,
        choice: &'p Expr,
        branches: impl Iterator<Item = &'p Expr>,
        is_complete: bool,
        is_printed: bool,
    ) -> Option<Silence<'p>> {
        let ways: Vec<_> = branches.map(|branch| self.silence(branch, is_printed)).collect();
        let silent = ways.iter().flatten().max_by_key(|way| (way.returns, way.fork.is_some())).copied();
        let silence = silent.or((!is_complete).then(Silence::default))?;
        let fork = silence.fork.or(ways.iter().any(Option::is_none).then_some(choice));
        Some(Silence { fork, ..silence })
    }

    /// What a test is about, as it is written. Two tests of one subject may leave no other case.
    fn subject(&self, mut test: &Expr) -> &'p str {
        use Primitive::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, Not, NotEqual};
        while let Form::Call(callee, args) = &test.form
            && let Form::Definition(Definition::Primitive(primitive)) = callee.form
            && matches!(primitive, Not | Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual)
            && let Some(operand) =
                args.iter().find(|arg| !matches!(arg.form, Form::Int(_) | Form::Keyword(_)))
        {
            test = operand;
        }
        self.sources.excerpt(test.span)
    }
}
