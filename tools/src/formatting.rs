//! Formatting a source as its author saved it.

use std::sync::LazyLock;

use zlisp_compiler::Sources;
use zlisp_compiler::format::{Style, format};
use zlisp_compiler::index::Index;

use crate::project::{Disk, Report};
use crate::{line_ends, manual};

/// Every library counts, whichever a file uses, since a file that is included names none.
static STYLE: LazyLock<Style> =
    LazyLock::new(|| Style::of(&Index::of_libraries(&manual::libraries(), &Disk)));

/// Keeps a byte-order mark, and the style of the first line break.
pub fn formatted(name: &str, text: &str) -> Result<String, Report> {
    let mut sources = Sources::new();
    let file = sources.add(name, text, false);
    let formatted = format(&sources, file, &STYLE).map_err(|errors| Report::of(&errors, &sources))?;
    let mut formatted = line_ends::like(text, &formatted);
    if text.starts_with('\u{feff}') {
        formatted.insert(0, '\u{feff}');
    }
    Ok(formatted)
}
