//! Forms as text.

use std::fmt::Write;

use super::Expander;
use super::forms::Special;
use super::symbols::Sym;
use super::value::{Data, Value, deeper};
use crate::read::Prefix;

impl Expander<'_> {
    /// A form as it would be written, cut short to suit a message.
    pub(super) fn show(&self, form: &Value) -> String {
        const MAX_CHARACTERS: usize = 60;
        let mut text = String::new();
        self.write_form(&mut text, form, 4 * MAX_CHARACTERS);
        if let Some((end, _)) = text.char_indices().nth(MAX_CHARACTERS).filter(|_| form.ident().is_none()) {
            text.replace_range(end.., "…");
        }
        text
    }

    /// The characters of a docstring. Braces in it are shown, not run.
    pub(super) fn prose(&self, form: &Value) -> String {
        let Data::Text(parts) = &form.data else {
            return form.string().map_or_else(String::new, |it| it.to_string());
        };
        let part = |part: &Value| match (part.string(), self.sources.excerpt(part.span())) {
            (Some(string), _) => string.to_string(),
            (None, written) if written.starts_with('{') => written.to_owned(),
            (None, written) => format!("{{{written}}}"),
        };
        parts.as_slice().iter().map(part).collect()
    }

    /// Appends a form, giving up soon after `out` passes `limit` bytes.
    pub(super) fn write_form(&self, out: &mut String, form: &Value, limit: usize) {
        if let Some((prefix, inner)) = prefixed(form) {
            out.push_str(prefix.mark());
            return self.write_each(out, [inner], limit);
        }
        let mut enclose = |open, forms: &[Value], close| {
            out.push(open);
            self.write_each(out, forms, limit);
            out.push(close);
        };
        match &form.data {
            Data::List(list) => enclose('(', list.as_slice(), ')'),
            Data::Brackets(list) => enclose('[', list.as_slice(), ']'),
            Data::Nil => out.push_str("nil"),
            Data::Bool(truth) => _ = write!(out, "{truth}"),
            Data::Int(number) => _ = write!(out, "{number}"),
            Data::Char(' ') => out.push_str("#\\space"),
            Data::Char('\n') => out.push_str("#\\newline"),
            Data::Char(character) => _ = write!(out, "#\\{character}"),
            Data::Keyword(name) => _ = write!(out, ":{}", self.symbols[*name]),
            Data::Symbol(name) => out.push_str(&self.symbols[*name]),
            Data::String(_) => self.write_text(out, std::slice::from_ref(form), limit),
            Data::Text(parts) => self.write_text(out, parts.as_slice(), limit),
            Data::Map(map) => {
                out.push_str(if map.len() == 0 { "(hash-map" } else { "(hash-map " });
                self.write_each(out, map.entries().flat_map(|(key, value)| [key, value]), limit);
                out.push(')');
            }
            Data::Closure(_) | Data::Builtin(_) | Data::Cell(_) => out.push_str("<function>"),
            Data::Registry(registry) => out.push_str(&self.symbols[self.registries[*registry].name]),
        }
    }

    /// Appends a form, broken into lines where it is long. Indenting them is the formatter's job.
    pub(super) fn write_lines(&self, out: &mut String, form: &Value, depth: usize) {
        const WIDTH: usize = 80;
        const MAX_BYTES: usize = 1_000_000;
        let (start, room) = (out.len(), WIDTH.saturating_sub(3 * depth).max(WIDTH / 2));
        let items = form.list().or(form.brackets()).filter(|_| prefixed(form).is_none() && depth < WIDTH);
        self.write_form(out, form, if items.is_some() { start + room } else { MAX_BYTES });
        let Some(items) = items.filter(|_| out.len() > start + room && start < MAX_BYTES) else { return };
        out.truncate(start);
        out.push(if form.list().is_some() { '(' } else { '[' });
        let special = self.special_at_head(form);
        let on_first_line = match special {
            Some(Special::Do | Special::Cond) => 1,
            Some(
                Special::Defn
                | Special::Defiter
                | Special::Defscript
                | Special::Defmacro
                | Special::Defobject,
            ) => 3,
            _ if items.first().is_some_and(|head| head.symbol().is_some()) => 2,
            _ => 1,
        };
        for (index, item) in items.iter().enumerate() {
            if index > 0 {
                let is_value = match form.data {
                    Data::Brackets(_) => index % 2 == 1 && items[index - 1].symbol().is_some(),
                    _ => {
                        matches!(items[index - 1].data, Data::Keyword(_))
                            && special == Some(Special::Defobject)
                    }
                };
                out.push(if index < on_first_line || is_value { ' ' } else { '\n' });
            }
            self.write_lines(out, item, depth + 1);
        }
        out.push(if form.list().is_some() { ')' } else { ']' });
    }

    fn write_each<'v>(&self, out: &mut String, forms: impl IntoIterator<Item = &'v Value>, limit: usize) {
        for (index, form) in forms.into_iter().enumerate() {
            if out.len() > limit {
                return;
            }
            if index > 0 {
                out.push(' ');
            }
            deeper(|| self.write_form(out, form, limit));
        }
    }

    fn write_text(&self, out: &mut String, parts: &[Value], limit: usize) {
        out.push('"');
        for part in parts {
            if out.len() > limit {
                break;
            }
            if let Some(string) = part.string() {
                let escaped = string.replace('\\', "\\\\").replace('"', "\\\"").replace('{', "\\{");
                out.push_str(&escaped.replace('\n', "\\n"));
                continue;
            }
            out.push('{');
            let is_call = |forms: &&[Value]| forms.len() > 1 && prefixed(part).is_none();
            self.write_each(out, part.list().filter(is_call).unwrap_or(std::slice::from_ref(part)), limit);
            out.push('}');
        }
        out.push('"');
    }
}

/// The parts of `'x` and its kin.
pub(super) fn prefixed(form: &Value) -> Option<(Prefix, &Value)> {
    let (head, [inner]) = form.call()? else { return None };
    Some((Prefix::ALL.into_iter().find(|&prefix| head.is(Sym::of_prefix(prefix)))?, inner))
}
