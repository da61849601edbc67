//! Quotes and templates.

use super::code::{Container, Node, Op, Part};
use super::compile::{Compiler, Mode};
use crate::expand::print::prefixed;
use crate::expand::value::{Data, Value};
use crate::expand::{Fallible, Phase};
use crate::read::Prefix;

impl Compiler<'_, '_> {
    /// Code that makes `form`. In a template, `level` counts the further templates that it is in.
    pub(super) fn quoted(&mut self, form: &Value, level: Option<usize>) -> Fallible<Node> {
        match self.part(form, level)? {
            Part::One(node) => Ok(node),
            Part::Spliced(_) => {
                let help = "put it in a list, such as `(do ,@forms)`";
                Err(self.expander.fail(form, "there is no list for this `,@` to splice into", help))
            }
        }
    }

    fn part(&mut self, form: &Value, level: Option<usize>) -> Fallible<Part> {
        let level = match (prefixed(form), level) {
            (Some((Prefix::Unquote, code)), Some(0)) => return Ok(Part::One(self.node(code))),
            (Some((Prefix::Splice, code)), Some(0)) => return Ok(Part::Spliced(self.node(code))),
            (Some((Prefix::Unquote | Prefix::Splice, _)), Some(level)) => Some(level - 1),
            (Some((Prefix::Template, _)), Some(level)) => Some(level + 1),
            _ => level,
        };
        let (container, items) = match &form.data {
            Data::List(items) => (Container::List, items),
            Data::Brackets(items) => (Container::Brackets, items),
            Data::Text(items) => (Container::Text, items),
            _ => return Ok(Part::One(Node { span: form.span(), op: self.atom(form) })),
        };
        let parts =
            self.nested(form, |this| items.as_slice().iter().map(|item| this.part(item, level)).collect())?;
        Ok(Part::One(Node { span: form.span(), op: Op::Build(container, form.origin, parts) }))
    }

    fn atom(&mut self, form: &Value) -> Op {
        let Some(ident) = form.symbol() else { return Op::Literal(form.clone()) };
        if self.has_variable(ident) {
            self.expander.evaluator.quoted_variables.insert(form.span());
        }
        // Code written in place may mean the locals around it, and at top level may define names.
        let is_as_written = self.mode == Mode::Inline
            && (self.expander.phase == Phase::Declare || self.expander.scope.local(ident).is_some());
        if is_as_written { Op::Verbatim(form.clone()) } else { Op::Literal(form.clone()) }
    }
}
