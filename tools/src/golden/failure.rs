//! How a failed test is shown.

use std::fmt::{self, Write};
use std::path::Path;

use similar::{Algorithm, ChangeTag, TextDiff};

/// A heading with its place, then lines that are already coloured.
#[derive(Debug)]
pub struct Failure {
    heading: String,
    body: String,
}

/// The most lines of a story's text to show, and the most characters of each.
const MOST_LINES: usize = 60;
const MOST_COLUMNS: usize = 1000;

impl Failure {
    pub fn new(heading: impl Into<String>) -> Failure {
        Failure { heading: heading.into(), body: String::new() }
    }

    pub fn at(path: &Path, line: usize, message: impl fmt::Display) -> Failure {
        Failure::new(format!("{}:{line}: {message}", path.display()))
    }

    /// Gives a place and a subject to a heading such as "failed".
    pub fn during(self, path: &Path, line: usize, what: &str) -> Failure {
        Failure { body: self.body, ..Failure::at(path, line, format!("{what} {}", self.heading)) }
    }

    /// Shows the last of what the story printed.
    pub fn with_text(mut self, lines: &[&str]) -> Failure {
        for line in &lines[lines.len().saturating_sub(MOST_LINES)..] {
            _ = writeln!(self.body, "\x1b[2m    |\x1b[0m {}", shortened(line));
        }
        self
    }

    pub fn with_note(mut self, note: &str) -> Failure {
        _ = writeln!(self.body, "{}", note.trim_end());
        self
    }

    pub fn with_bless_hint(self) -> Failure {
        self.with_note("If the new text (+) is right, `zlisp test --bless` writes it to the transcript.")
    }

    pub fn with_text_diff(self, old: &str, new: &str) -> Failure {
        let old: Vec<_> = (1..).zip(old.split('\n')).collect();
        self.with_diff(&old, &new.split('\n').collect::<Vec<_>>())
    }

    /// `expected` has the number of each line.
    pub fn with_diff(mut self, expected: &[(usize, &str)], actual: &[&str]) -> Failure {
        let old: Vec<&str> = expected.iter().map(|line| line.1).collect();
        let diff = TextDiff::configure().algorithm(Algorithm::Patience).diff_slices(&old, actual);
        let groups = diff.grouped_ops(3);
        let mut changes = groups.iter().flatten().flat_map(|op| diff.iter_changes(op));
        for change in changes.by_ref().take(MOST_LINES) {
            let number = change.old_index().map_or(String::new(), |index| expected[index].0.to_string());
            let (colour, sign) = match change.tag() {
                ChangeTag::Equal => ("0", ' '),
                ChangeTag::Delete => ("31", '-'),
                ChangeTag::Insert => ("32", '+'),
            };
            let line = shortened(change.value());
            _ = writeln!(self.body, "\x1b[2m{number:>4}\x1b[0m \x1b[{colour}m{sign} {line}\x1b[0m");
        }
        match changes.count() {
            0 => self,
            more => self.with_note(&format!("     … and {more} more lines")),
        }
    }
}

fn shortened(line: &str) -> String {
    line.char_indices().nth(MOST_COLUMNS).map_or(line.into(), |(end, _)| format!("{}…", &line[..end]))
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\x1b[1m{}\x1b[0m\n{}", self.heading, self.body)
    }
}

impl std::error::Error for Failure {}
