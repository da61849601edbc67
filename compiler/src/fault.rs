//! Reporting the fault of a running story in terms of its source.

use codespan_reporting::files::Files;

use crate::debug_map::{DebugMap, Origin, Routine, without_number};
use crate::diagnostic::Diagnostic;
use crate::source::Sources;

/// The names under which a checked story exports the two routines that report a fault.
pub(crate) const BEGINS: &str = "fault-begins";
pub(crate) const ENDS: &str = "fault-ends";

/// A longer backtrace keeps this many lines from each end.
const KEPT_LINES: usize = 12;

impl DebugMap {
    /// A checked story reports a fault by calling the first of these, which prints a heading of
    /// one word and a colon, then printing the message, and then calling the second.
    pub fn fault_routines(&self) -> Option<(&Routine, &Routine)> {
        self.export(BEGINS).zip(self.export(ENDS))
    }

    /// A fault at the innermost place that the author wrote, with a backtrace. `stack` is the
    /// address of each running routine's current instruction, innermost first.
    pub fn fault(&self, message: &str, stack: &[usize], sources: &Sources) -> Diagnostic {
        // The checks stand in one file, whose frames only say how the fault was noticed.
        let checks = self.export(BEGINS).map(|routine| routine.name.span.file);
        let frames = stack.iter().flat_map(|&address| self.origins_at(address));
        let frames: Vec<_> = frames.filter(|frame| Some(frame.span.file) != checks).collect();
        let place = |frame: &Origin| sources.authors_place(frame.span, frame.call_site);
        let mut diagnostic = Diagnostic::error(message);
        if let Some(span) =
            frames.iter().find_map(|frame| place(frame)).or(frames.first().map(|frame| frame.span))
        {
            diagnostic = diagnostic.at(span, "the story stopped here");
        }
        let mut lines = Vec::new();
        // The routines that the REPL adds around an expression and a story are nobody's code.
        for run in frames.chunk_by(|a, b| a.span == b.span).filter(|run| !run[0].function.starts_with('%')) {
            let span = place(run[0]).unwrap_or(run[0].span);
            let (file, (line, column)) =
                (Files::name(sources, span.file).unwrap_or_default(), sources.line_column(span));
            // A call inside `catch` takes two frames, so only a longer run is surely recursion.
            let times = if run.len() > 2 { format!(" ({} times)", run.len()) } else { String::new() };
            let function = without_number(&run[0].function);
            lines.push(format!("in `{function}`, at {file}:{line}:{column}{times}"));
        }
        if lines.len() > 2 * KEPT_LINES + 1 {
            let hidden = KEPT_LINES..lines.len() - KEPT_LINES;
            lines.splice(hidden.clone(), [format!("… {} more", hidden.len())]);
        }
        if lines.is_empty() {
            diagnostic
        } else {
            diagnostic.note(format!("backtrace:\n  {}", lines.join("\n  ")))
        }
    }
}
