//! Warnings about code that is legal, but cannot be what its author meant.
//!
//! They are looked for once the program is complete and free of errors, and they never change it.
//! `idle` has the compiler's own. A library adds its checks with `%advise!`, and they may ask
//! `effects` what a function does.

pub(super) mod effects;
mod idle;

use super::Expander;
use super::scope::Scope;
use super::symbols::Sym;
use super::value::Value;
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::tree::{Expr, Form, Place};

impl Expander<'_> {
    pub(super) fn advise(&mut self) {
        if self.reports.has_errors() {
            return;
        }
        self.mentions.sorted = self.mentions.written.clone();
        self.mentions.sorted.sort_by_key(Value::span);
        let mentions = self.mentions.of_defs.len();
        // The libraries come first: of two warnings alike, theirs has the better help, and is kept.
        for check in std::mem::take(&mut self.checks) {
            self.scope = Scope::top_level(Sym::MAIN, None);
            self.with_spare_fuel(|this| _ = this.evaluate_inline(&check, &check));
            // A check that fails must not stop a story that would build without it.
            if !self.options.verify {
                self.reports.forget_errors();
            }
        }
        // To ask about a name is not to use it.
        self.mentions.of_defs.truncate(mentions);
        for finding in idle::find(&self.program, self.sources) {
            if let Some(warning) = self.warning_at(finding.span, finding.call_site, finding.message) {
                self.report(warning.note(finding.help));
            }
        }
    }

    /// A warning where the author wrote a form, even in a template. None if it is all a library's.
    pub(super) fn warning_at(&self, span: Span, call_site: Span, message: String) -> Option<Diagnostic> {
        Some(Diagnostic::warning(message).at(self.sources.authors_place(span, call_site)?, ""))
    }
}

/// Visits the expressions directly inside a form. A closure's body is not among them.
fn for_each_part<'e>(form: &'e Form, visit: &mut dyn FnMut(&'e Expr)) {
    if let Form::Set(place, _) | Form::Step { place, .. } = form
        && let Place::Element(first, second) | Place::Access(first, second) = place
    {
        visit(first);
        visit(second);
    }
    match form {
        Form::Let(bindings, body) | Form::For(bindings, body) => {
            bindings.iter().map(|(_, value)| value).chain([&**body]).for_each(visit)
        }
        Form::Do(parts) | Form::And(parts) | Form::Or(parts) | Form::Zop(_, parts) => {
            parts.iter().for_each(visit)
        }
        Form::If(clauses, otherwise) => {
            clauses.iter().flat_map(|(test, body)| [test, body]).chain(otherwise.as_deref()).for_each(visit)
        }
        Form::Case(subject, clauses, otherwise) => {
            visit(subject);
            let parts = clauses.iter().flat_map(|(labels, body)| labels.iter().chain([body]));
            parts.chain(otherwise.as_deref()).for_each(visit);
        }
        Form::Dictionary { entries, .. } => {
            entries.iter().flat_map(|(_, data)| data).for_each(|(_, datum)| visit(datum))
        }
        Form::While(first, second) | Form::OnThrow(first, second) => {
            visit(first);
            visit(second);
        }
        Form::Return(value) | Form::Throw(_, value) | Form::Step { by: value, .. } => {
            value.as_deref().into_iter().for_each(visit)
        }
        Form::Set(_, inner)
        | Form::Yield(inner)
        | Form::Wait(inner)
        | Form::Catch(_, inner)
        | Form::As(_, inner) => visit(inner),
        Form::Call(head, args) => std::iter::once(&**head).chain(args).for_each(visit),
        Form::Assert(test, text) => std::iter::once(&**test).chain(text.as_deref()).for_each(visit),
        Form::Nil | Form::Bool(_) | Form::Int(_) | Form::Char(_) | Form::Keyword(_) | Form::String(_) => {}
        Form::Word(_)
        | Form::Local(_)
        | Form::Definition(_)
        | Form::Closure(_)
        | Form::Break
        | Form::Continue => {}
    }
}
