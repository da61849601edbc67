//! What happened in one command, as lines under headings.

use std::fmt::Write;
use std::ops::Range;

use zlisp_compiler::Span;

/// How much of an account is wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    Short,
    Full,
}

#[derive(Default)]
pub struct Account {
    pub(super) lines: Vec<Line>,
    pub(crate) quotations: Vec<Quotation>,
}

/// A sentence that was printed, or several that were printed at one go.
pub(crate) struct Quotation {
    /// How many characters the command had printed before it.
    pub start: usize,
    pub text: String,
    /// As the account names it.
    pub source: String,
    pub span: Option<Span>,
    /// Its pieces, which other texts may have printed, as when a reply quotes a speech.
    pub pieces: Vec<(Range<usize>, Span)>,
}

pub(super) struct Line {
    /// How many headings it is under.
    pub level: usize,
    pub text: String,
    /// A short account has such a line only as the heading of one that is not.
    pub is_full: bool,
    pub sort: Sort,
}

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Sort {
    Note,
    /// A note that a short account may leave out, after several like it.
    Alike,
    Change,
    /// With what was printed. The line's text says where that came from.
    Printed(String),
}

/// How many lines in a row a short account keeps.
const MOST_ALIKE: usize = 3;
const MOST_CHANGES: usize = 12;

const DEEPEST_INDENT: usize = 30;
const LONGEST_QUOTATION: usize = 60;

impl Account {
    /// Empty if nothing happened that is worth telling.
    pub fn told(&self, depth: Depth) -> String {
        let lines = if depth == Depth::Full { self.lines.iter().collect() } else { self.short_lines() };
        let mut told = String::new();
        for run in lines.chunk_by(|a, b| a.level == b.level && a.sort == b.sort) {
            let most = match (depth, &run[0].sort) {
                (Depth::Short, Sort::Alike) => MOST_ALIKE,
                (Depth::Short, Sort::Change) => MOST_CHANGES,
                _ => usize::MAX,
            };
            // One more line is no longer than the news that it was left out.
            let kept = if run.len() - 1 > most { most } else { run.len() };
            let indent = "  ".repeat(run[0].level.min(DEEPEST_INDENT));
            for line in &run[..kept] {
                _ = writeln!(told, "{indent}{}", line.told(depth));
            }
            if kept < run.len() {
                _ = writeln!(told, "{indent}The full account has {} more like this.", run.len() - kept);
            }
        }
        told
    }

    fn short_lines(&self) -> Vec<&Line> {
        let mut kept: Vec<&Line> = Vec::new();
        // Going backwards, the first line that is less deep than a kept one is its heading.
        for line in self.lines.iter().rev() {
            if !line.is_full || kept.last().is_some_and(|next| line.level < next.level) {
                kept.push(line);
            }
        }
        kept.reverse();
        kept
    }
}

impl Line {
    fn told(&self, depth: Depth) -> String {
        let Sort::Printed(printed) = &self.sort else { return self.text.clone() };
        let most = if depth == Depth::Full { usize::MAX } else { LONGEST_QUOTATION };
        format!("\"{}\" {}", crate::model::records::shortened(printed, most), self.text)
    }
}
