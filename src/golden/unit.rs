//! The `deftest` forms of a source.

use anyhow::Result;
use zlisp_compiler::debug_map::Routine;

use super::Verdict;
use super::failure::Failure;
use super::game::Built;
use super::session::Session;
use super::transcript::Settings;

/// Each test's name and routine, in source order.
pub fn tests(built: &Built) -> Vec<(&str, &Routine)> {
    let routines = built.project.story.debug.routines.iter();
    let mut tests: Vec<_> =
        routines.filter_map(|it| Some((it.export.as_ref()?.strip_prefix("test ")?, it))).collect();
    tests.sort_by_key(|test| test.1.name.span);
    tests
}

/// A game is first run to its opening prompt. Any other program is tested with nothing run.
pub fn test(built: &Built, name: &str, routine: &Routine) -> Result<Verdict> {
    let fresh = || Session::new(&built.playable, Settings::default());
    let mut session = fresh();
    session.start();
    if !session.wants_input() {
        session = fresh();
    }
    let reply = session.call(routine.value);
    let Some(fault) = &reply.fault else { return Ok(Verdict::Passed) };
    let (sources, span) = (&built.project.sources, routine.name.span);
    let failure = Failure::at(
        sources.name(span.file).as_ref(),
        sources.line_column(span).0,
        format!("`{name}` failed"),
    );
    Err(failure.with_text(&reply.lines()).with_note(fault).into())
}
