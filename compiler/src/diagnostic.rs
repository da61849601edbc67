//! The one shape of every error and warning.

use codespan_reporting::diagnostic as report;
use codespan_reporting::term::{self, termcolor};

use crate::source::{Sources, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
}

/// What is wrong, where, and what to write instead.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    /// The first is the place of the fault; the rest explain it.
    pub labels: Vec<(Span, String)>,
    pub notes: Vec<String>,
    is_about_size: bool,
}

impl Diagnostic {
    /// The message with the source lines that it points at, in ANSI colours if `coloured`.
    pub fn render(&self, sources: &Sources, coloured: bool) -> String {
        let severity = match self.severity {
            Severity::Error => report::Severity::Error,
            Severity::Warning => report::Severity::Warning,
        };
        let labels = self.labels.iter().enumerate().map(|(index, (span, text))| {
            let style = if index == 0 { report::LabelStyle::Primary } else { report::LabelStyle::Secondary };
            report::Label::new(style, span.file, span.range()).with_message(text)
        });
        let report = report::Diagnostic::new(severity)
            .with_message(&self.message)
            .with_labels(labels.collect())
            .with_notes(self.notes.clone());
        let mut buffer = if coloured { termcolor::Buffer::ansi() } else { termcolor::Buffer::no_color() };
        match term::emit_to_write_style(&mut buffer, &term::Config::default(), sources, &report) {
            Ok(()) => String::from_utf8_lossy(buffer.as_slice()).into_owned(),
            Err(_) => format!("{}\n", self.message),
        }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// Whether it says that the story is too large, so that another kind of build may succeed.
    #[doc(hidden)]
    pub fn is_about_size(&self) -> bool {
        self.is_about_size
    }

    pub(crate) fn error(message: impl Into<String>) -> Self {
        let message = message.into();
        Self {
            severity: Severity::Error,
            message,
            labels: Vec::new(),
            notes: Vec::new(),
            is_about_size: false,
        }
    }

    pub(crate) fn too_large(message: impl Into<String>) -> Self {
        Self { is_about_size: true, ..Self::error(message) }
    }

    pub(crate) fn warning(message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(message) }
    }

    pub(crate) fn at(mut self, span: Span, label: impl Into<String>) -> Self {
        self.labels.push((span, label.into()));
        self
    }

    pub(crate) fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }
}
