//! The records that the library keeps of a game as it is compiled, and the texts in them.

use zlisp_compiler::index::{Datum, Index, Shape, Sort};

use super::contract::Contract;

#[derive(Clone, Copy)]
pub(super) enum Registry {
    Stories,
    /// Every room and thing.
    Things,
    Exits,
    Actions,
    Rules,
    Replies,
    Endings,
    Awards,
    Grammar,
    Notes,
    Prose,
}

/// The entries of the registry that is declared for a role, or none.
pub(super) fn records(index: &Index, registry: Registry) -> &[Datum] {
    let role = match registry {
        Registry::Stories => "stories",
        Registry::Things => "definitions",
        Registry::Exits => "exits",
        Registry::Actions => "actions",
        Registry::Rules => "rules",
        Registry::Replies => "replies",
        Registry::Endings => "endings",
        Registry::Awards => "awards",
        Registry::Grammar => "grammar",
        Registry::Notes => "notes",
        Registry::Prose => "prose",
    };
    Contract::of(index).records(role)
}

/// Roughly what a text prints: braces give the first string in them, or the constant that they name.
pub(super) fn text_of(index: &Index, datum: &Datum) -> Option<String> {
    match &datum.shape {
        Shape::String(text) => Some(text.replace(|c: char| !is_markup_character(c), " ")),
        Shape::Int(number) => Some(number.to_string()),
        Shape::Text(parts) => {
            Some(parts.iter().map(|part| text_of(index, part).unwrap_or("…".into())).collect())
        }
        Shape::List(parts) => {
            let is_text = |part: &&Datum| matches!(part.shape, Shape::String(_) | Shape::Text(_));
            text_of(index, parts.iter().find(is_text)?)
        }
        Shape::Symbol(_, definition) => {
            let constant = Some(&index.definitions[(*definition)?]);
            let form = constant.filter(|it| it.sort == Sort::Constant)?.form?;
            // The value is the form's last part, just inside its closing parenthesis.
            let literals = index.literals(form.file);
            let value = literals.iter().find(|it| it.span.end + 1 == form.end)?;
            Some(value.pieces.join("…").replace(|c: char| !is_markup_character(c), " "))
        }
        _ => None,
    }
}

/// The last value that a record's `:options` give to a key.
pub(super) fn option<'a>(record: &'a Datum, key: &str) -> Option<&'a Datum> {
    let pairs = record.get("options")?.items();
    pairs.iter().rev().find_map(|pair| match pair.items() {
        [written, value] if written.as_str() == Some(key) => Some(value),
        _ => None,
    })
}

pub(super) fn has_flag(record: &Datum, flag: &str) -> bool {
    option(record, flag).is_some_and(|value| !is_nothing(value))
}

pub(super) fn is_a(record: &Datum, kind: &str) -> bool {
    record.get("kinds").is_some_and(|kinds| kinds.items().iter().any(|it| it.as_str() == Some(kind)))
}

pub(super) fn is_nothing(form: &Datum) -> bool {
    matches!(form.shape, Shape::Nil | Shape::Bool(false))
}

/// A text with single spaces between its words, and none around them.
pub fn on_one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The same, cut to about `most` characters.
pub fn shortened(text: &str, most: usize) -> String {
    let mut line = on_one_line(text);
    if let Some((end, _)) = line.char_indices().nth(most) {
        line.truncate(line[..end].rfind(' ').filter(|&space| space > end / 2).unwrap_or(end));
        line.push('…');
    }
    line
}

/// XML has no way to write the others.
fn is_markup_character(character: char) -> bool {
    character == '\n' || !(character.is_control() || matches!(character, '\u{fffe}' | '\u{ffff}'))
}
