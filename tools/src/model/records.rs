//! What the `world` library records of a game as it is compiled: its story, rooms and exits.

use std::path::Path;

use anyhow::Result;
use zlisp_compiler::Options;
use zlisp_compiler::index::{Datum, Index, Shape, Sort};

use crate::project::{Disk, Report, entry_name};

pub struct Records {
    pub index: Index,
}

impl Records {
    /// A source with errors gives a [`Report`] of them.
    pub fn read(path: &Path, options: Options) -> Result<Records> {
        let index = Index::new(entry_name(path)?, &Disk, options, &[]);
        if index.diagnostics.iter().any(|diagnostic| diagnostic.is_error()) {
            return Err(Report::of(&index.diagnostics, &index.sources).into());
        }
        Ok(Records { index })
    }

    pub fn all(&self, registry: &str) -> &[Datum] {
        self.index.registry("world", registry)
    }

    /// What the `story` form gives for a key.
    pub fn story(&self, key: &str) -> Option<&Datum> {
        self.all("stories").first()?.get(key)
    }

    /// Roughly what a text prints: braces give the first string in them, or the constant that they name.
    pub fn text(&self, datum: &Datum) -> Option<String> {
        match &datum.shape {
            Shape::String(text) => Some(text.replace(|c: char| !is_markup_character(c), " ")),
            Shape::Int(number) => Some(number.to_string()),
            Shape::Text(parts) => {
                Some(parts.iter().map(|part| self.text(part).unwrap_or("…".into())).collect())
            }
            Shape::List(parts) => {
                let is_text = |part: &&Datum| matches!(part.shape, Shape::String(_) | Shape::Text(_));
                self.text(parts.iter().find(is_text)?)
            }
            Shape::Symbol(_, definition) => {
                let constant = Some(&self.index.definitions[(*definition)?]);
                let form = constant.filter(|it| it.sort == Sort::Constant)?.form?;
                // The value is the form's last part, just inside its closing parenthesis.
                let literals = self.index.literals(form.file);
                let value = literals.iter().find(|it| it.span.end + 1 == form.end)?;
                Some(value.pieces.join("…").replace(|c: char| !is_markup_character(c), " "))
            }
            _ => None,
        }
    }

    /// Where a value is written, as `FILE:LINE:COLUMN`.
    pub fn place(&self, datum: &Datum) -> String {
        let (line, column) = self.index.sources.line_column(datum.span);
        format!("{}:{line}:{column}", self.index.sources.name(datum.span.file))
    }
}

/// A text with single spaces between its words, and none around them.
pub fn on_one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// XML has no way to write the others.
fn is_markup_character(character: char) -> bool {
    character == '\n' || !(character.is_control() || matches!(character, '\u{fffe}' | '\u{ffff}'))
}
