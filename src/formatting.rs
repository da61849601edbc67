//! Formatting a source as its author saved it.

use std::sync::LazyLock;

use zlisp_compiler::Sources;
use zlisp_compiler::format::{Style, format};
use zlisp_compiler::index::Index;

use crate::manual;
use crate::project::{Disk, Report};

/// Every library counts, whichever a file uses, since a file that is included names none.
static STYLE: LazyLock<Style> =
    LazyLock::new(|| Style::of(&Index::of_libraries(&manual::libraries(), &Disk)));

/// Keeps a byte-order mark, and the style of the first line break.
pub fn formatted(name: &str, text: &str) -> Result<String, Report> {
    let mut sources = Sources::new();
    let file = sources.add(name, text, false);
    let mut formatted = format(&sources, file, &STYLE).map_err(|errors| Report::of(&errors, &sources))?;
    let from_first_break = text.trim_start_matches(|it| it != '\r' && it != '\n');
    if let Some(line_break) = ["\r\n", "\r"].into_iter().find(|it| from_first_break.starts_with(it)) {
        formatted = formatted.replace('\n', line_break);
    }
    if text.starts_with('\u{feff}') {
        formatted.insert(0, '\u{feff}');
    }
    Ok(formatted)
}
