//! Phase 3: each `at-link` runs, and what it gives is expanded in its place.

use super::names::ModuleId;
use super::scope::Scope;
use super::value::{Value, deeper_at};
use super::{Expander, Phase};
use crate::source::Span;
use crate::tree::{Contents, Expr, Form, LocalId, Place, Program, Role};

/// An `at-link`, with all that was in force where it stands.
pub(super) struct Link {
    form: Value,
    scope: Scope,
    module: ModuleId,
    written: Span,
    nesting: (usize, usize),
}

/// A hole is a local whose number is this plus the number of its link.
const FIRST_HOLE: usize = 1 << 31;

impl Expander<'_> {
    pub(super) fn leave_hole(&mut self, form: &Value) -> Form {
        let (scope, nesting) = (self.scope.clone(), (self.nesting, self.macro_nesting));
        self.links.push(Some(Link {
            form: form.clone(),
            scope,
            module: self.module,
            written: self.written,
            nesting,
        }));
        Form::Local(LocalId::new(FIRST_HOLE + self.links.len() - 1))
    }

    pub(super) fn link_all(&mut self) {
        if self.phase == Phase::Define {
            self.phase = Phase::Link;
        }
        let mut fillings = Vec::new();
        // One that another gives joins the end of the queue.
        while let Some(link) = self.links.get_mut(fillings.len()).and_then(Option::take) {
            if self.should_stop() {
                return;
            }
            fillings.push(self.run_link(link));
        }
        self.links.clear();
        if !fillings.is_empty() {
            for_each_root(&mut self.program, |expr| fill(expr, &mut fillings, 1));
        }
    }

    /// Runs only the links that hold brackets, and so perhaps bindings, from a place that `is_wanted`.
    /// No hole is filled.
    pub(super) fn link_those_with(&mut self, is_wanted: impl Fn(Span) -> bool) {
        self.phase = Phase::Link;
        while let Some(link) = self.links.pop().flatten() {
            let mut pending = vec![&link.form];
            while let Some(form) = pending.pop() {
                if self.spend_on(form, 1).is_err() {
                    return;
                }
                if form.brackets().is_some() && is_wanted(form.span()) {
                    self.run_link(link);
                    break;
                }
                pending.extend(form.children().map_or(&[][..], |children| children.as_slice()));
            }
        }
    }

    fn run_link(&mut self, link: Link) -> Option<Expr> {
        (self.scope, self.module, self.written) = (link.scope, link.module, link.written);
        (self.nesting, self.macro_nesting) = link.nesting;
        let code = &link.form.list().unwrap_or_default()[1];
        self.embed(&link.form, code).ok()
    }
}

fn for_each_root(program: &mut Program, mut visit: impl FnMut(&mut Expr)) {
    for function in &mut program.functions {
        function.params.iter_mut().flat_map(|(_, default)| default).for_each(&mut visit);
        if let Role::Script { instances: Some(instances) } = &mut function.role {
            visit(instances);
        }
        visit(&mut function.body);
    }
    for variable in program.constants.iter_mut().chain(&mut program.globals).chain(&mut program.fields) {
        visit(&mut variable.value);
    }
    for table in &mut program.tables {
        match &mut table.contents {
            Contents::Zeroed(size) => visit(size),
            Contents::Pairs(parts) => parts.iter_mut().for_each(&mut visit),
            Contents::Literal(elements) => elements.iter_mut().for_each(|(_, element)| visit(element)),
        }
    }
    for object in &mut program.objects {
        visit(&mut object.printed_name);
        object.parent.iter_mut().for_each(&mut visit);
        object.flags.iter_mut().for_each(|(_, value)| visit(value));
        object.fields.iter_mut().for_each(|(_, value)| visit(value));
    }
}

fn fill(expr: &mut Expr, fillings: &mut [Option<Expr>], level: usize) {
    while let Form::Local(local) = expr.form
        && let Some(link) = local.index().checked_sub(FIRST_HOLE)
    {
        match fillings[link].take() {
            Some(filling) => *expr = filling,
            None => expr.form = Form::Nil,
        }
    }
    deeper_at(level, || for_each_child(&mut expr.form, &mut |child| fill(child, fillings, level + 1)));
}

fn for_each_child(form: &mut Form, visit: &mut dyn FnMut(&mut Expr)) {
    let mut visit_place = |place: &mut Place| {
        if let Place::Element(first, second) | Place::Access(first, second) = place {
            visit(first);
            visit(second);
        }
    };
    match form {
        Form::Set(place, value) => {
            visit_place(place);
            visit(value);
        }
        Form::Step { place, by, .. } => {
            visit_place(place);
            by.as_deref_mut().into_iter().for_each(visit);
        }
        Form::Dictionary { entries, .. } => {
            entries.iter_mut().flat_map(|(_, data)| data).for_each(|(_, datum)| visit(datum));
        }
        Form::Let(bindings, body) | Form::For(bindings, body) => {
            bindings.iter_mut().for_each(|(_, value)| visit(value));
            visit(body);
        }
        Form::Do(forms) | Form::And(forms) | Form::Or(forms) | Form::Zop(_, forms) => {
            forms.iter_mut().for_each(visit)
        }
        Form::If(clauses, otherwise) => {
            clauses
                .iter_mut()
                .flat_map(|(test, body)| [test, body])
                .chain(otherwise.as_deref_mut())
                .for_each(visit);
        }
        Form::Case(subject, clauses, otherwise) => {
            visit(subject);
            let parts = clauses.iter_mut().flat_map(|(labels, body)| labels.iter_mut().chain([body]));
            parts.chain(otherwise.as_deref_mut()).for_each(visit);
        }
        Form::While(first, second) | Form::OnThrow(first, second) => {
            visit(first);
            visit(second);
        }
        Form::Return(value) | Form::Throw(_, value) => value.as_deref_mut().into_iter().for_each(visit),
        Form::Yield(inner) | Form::Wait(inner) | Form::Catch(_, inner) | Form::As(_, inner) => visit(inner),
        Form::Call(head, args) => std::iter::once(&mut **head).chain(args).for_each(visit),
        Form::Assert(test, text) => std::iter::once(&mut **test).chain(text.as_deref_mut()).for_each(visit),
        Form::Nil | Form::Bool(_) | Form::Int(_) | Form::Char(_) | Form::Keyword(_) | Form::String(_) => {}
        Form::Word(_)
        | Form::Local(_)
        | Form::Definition(_)
        | Form::Closure(_)
        | Form::Break
        | Form::Continue => {}
    }
}
