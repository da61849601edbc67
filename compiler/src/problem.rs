//! An error in code that may have been inlined, or specialised for a caller far away.

use crate::diagnostic::Diagnostic;
use crate::graph::{Origin, OriginId, Program};
use crate::source::Span;

const NOTE_WIDTH: usize = 96;

pub(crate) struct Problem {
    origin: OriginId,
    message: String,
    label: String,
    related: Vec<(Span, String)>,
    notes: Vec<String>,
}

impl Problem {
    pub fn new(origin: OriginId, message: impl Into<String>, label: impl Into<String>) -> Self {
        Self { origin, message: message.into(), label: label.into(), related: Vec::new(), notes: Vec::new() }
    }

    pub fn related(mut self, span: Span, label: impl Into<String>) -> Self {
        self.related.push((span, label.into()));
        self
    }

    pub fn note(mut self, note: impl Into<String>) -> Self {
        // A line never breaks inside backquotes.
        let note = note.into();
        let unbroken = |(index, part): (usize, &str)| part.replace(' ', [" ", "\u{a0}"][index % 2]);
        let joined = note.split('`').enumerate().map(unbroken).collect::<Vec<_>>().join("`");
        let options = textwrap::Options::new(NOTE_WIDTH)
            .word_separator(textwrap::WordSeparator::AsciiSpace)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        self.notes.push(textwrap::fill(&joined, options).replace('\u{a0}', " "));
        self
    }

    /// Points at the innermost place that the author wrote. `callers` are the calls that led to
    /// the problem's function, nearest first.
    pub fn diagnose(&self, program: &Program, callers: impl Iterator<Item = OriginId>) -> Diagnostic {
        let is_authors = |span: Span| !program.is_library_file[span.file.index()];
        let own = &program.origins[self.origin];
        let mut diagnostic = Diagnostic::error(&self.message);
        let mut frames = std::iter::once(self.origin).chain(callers).flat_map(|origin| {
            std::iter::successors(Some(&program.origins[origin]), |at| Some(&program.origins[at.inlined_at?]))
        });
        let place = |frame: &Origin| [frame.span, frame.call_site].into_iter().find(|&span| is_authors(span));
        let mut outermost_library = None;
        for frame in frames.by_ref() {
            let Some(span) = place(frame) else {
                outermost_library = Some(&frame.function);
                continue;
            };
            let label = match outermost_library {
                None => self.label.clone(),
                Some(used) if *used == own.function => format!("in `{used}`, {}", self.label),
                Some(used) => format!("in `{}`, by way of `{used}`, {}", own.function, self.label),
            };
            diagnostic = diagnostic.at(span, label);
            if !frame.call_site.contains(span) && is_authors(frame.call_site) {
                diagnostic = diagnostic.at(frame.call_site, "in this use of the macro");
            }
            break;
        }
        // A function is compiled afresh for its arguments, so the fault may lie with its caller.
        let call = frames
            .find_map(place)
            .filter(|call| diagnostic.labels.iter().all(|shown| !call.contains(shown.0)));
        if let Some(call) = call {
            diagnostic = diagnostic.at(call, "for this call");
        }
        if diagnostic.labels.is_empty() {
            diagnostic = diagnostic.at(own.span, &self.label);
        }
        for (span, label) in &self.related {
            if is_authors(*span) && diagnostic.labels.iter().all(|shown| shown.0 != *span) {
                diagnostic = diagnostic.at(*span, label);
            }
        }
        self.notes.iter().fold(diagnostic, |diagnostic, note| diagnostic.note(note))
    }
}

/// Problems that `specialise` finds when the callee is known, and `kinds` when it is not.
impl Problem {
    pub fn wrong_arity(origin: OriginId, callee: &str, least: usize, most: usize, given: usize) -> Self {
        let arguments = |count| match count {
            0 => "no arguments".into(),
            1 => "1 argument".into(),
            _ => format!("{count} arguments"),
        };
        let wanted = match most {
            _ if least == most => arguments(least),
            usize::MAX => format!("at least {}", arguments(least)),
            _ => format!("{least} to {most} arguments"),
        };
        Self::new(origin, format!("{callee} takes {wanted}"), format!("it is given {given}"))
    }

    pub fn script_out_of_place(origin: OriginId, name: &str, is_in_script: bool) -> Self {
        let (place, note) = if is_in_script {
            ("inside `catch`", "A `catch` cannot be suspended. Call the script before or after it.".into())
        } else {
            (
                "from a function",
                format!("Only a script can wait for another. To set it going, write `(start! {name})`."),
            )
        };
        Self::new(origin, format!("the script `{name}` cannot be called {place}"), "this would wait for it")
            .note(note)
    }
}
