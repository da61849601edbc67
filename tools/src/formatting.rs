//! Formatting a source as its author saved it.

use zlisp_compiler::format::{Style, format};
use zlisp_compiler::index::Index;
use zlisp_compiler::{Loader, Sources};

use crate::project::Report;
use crate::{line_ends, manual};

/// It reads every library as it is made, so one should serve many sources.
pub struct Formatter(Style);

impl Formatter {
    /// Every library counts, whichever a file uses, since a file that is included names none.
    pub fn new(loader: &dyn Loader) -> Formatter {
        Formatter::of(&Index::of_libraries(&manual::libraries(loader), loader))
    }

    /// For a caller that already has the index of every library.
    pub(crate) fn of(libraries: &Index) -> Formatter {
        Formatter(Style::of(libraries))
    }

    /// Keeps a byte-order mark, and the style of the first line break.
    pub fn format(&self, name: &str, text: &str) -> Result<String, Report> {
        let mut sources = Sources::new();
        let file = sources.add(name, text, false);
        let formatted = format(&sources, file, &self.0).map_err(|errors| Report::of(&errors, &sources))?;
        let mut formatted = line_ends::like(text, &formatted);
        if text.starts_with('\u{feff}') {
            formatted.insert(0, '\u{feff}');
        }
        Ok(formatted)
    }
}
