//! The `deftest` forms of a source.

use anyhow::{Result, anyhow};
use zlisp_compiler::Sources;
use zlisp_compiler::debug_map::Routine;
use zlisp_vm::{Key, Stop};

use super::failure::Failure;
use super::game::Game;
use super::session::Session;
use super::{Outcome, Verdict};
use crate::play::{Playable, Settings, Step};
use crate::threads;

const MOST_OPENING_KEYS: usize = 5;

/// Runs each on a world of its own, and gives the outcomes in source order.
pub fn run(game: &Game, playable: &Playable) -> Vec<Outcome> {
    let Some((map, sources)) = playable.symbols.source.as_deref() else { return Vec::new() };
    let mut tests: Vec<_> =
        map.routines.iter().filter_map(|it| Some((it.export.as_ref()?.strip_prefix("test ")?, it))).collect();
    tests.sort_by_key(|test| test.1.name.span);
    let fresh = || Session::new(playable, Settings::default());
    let is_game = !tests.is_empty() && fresh().player().asks_for_input();
    let keys = if is_game { keys_before_a_line(fresh()) } else { 0 };
    threads::map(&tests, |&(name, routine)| {
        let mut session = fresh().traced(game.trace.as_ref());
        // A game is first run to its opening prompt. Any other program is tested with nothing run.
        if is_game {
            session.start();
            (0..keys).for_each(|_| drop(session.play(&Step::Keys(vec![Key::Enter]))));
        }
        let result = match playable.symbols.fault_routines {
            Some(_) => test(&mut session, sources, name, routine),
            None => Err(anyhow!("a `deftest` needs the story's checks, and there is no room for them")),
        };
        game.warn_of_stack(&mut session);
        Outcome { name: format!("{}: {name}", game.source.display()), result }
    })
}

/// How many keys get past a title page. None do in a game that is played by keys alone.
fn keys_before_a_line(mut session: Session) -> usize {
    session.start();
    for keys in 0..=MOST_OPENING_KEYS {
        match session.player().request() {
            Stop::Line(_) => return keys,
            Stop::Key { .. } => drop(session.play(&Step::Keys(vec![Key::Enter]))),
            _ => break,
        }
    }
    0
}

fn test(session: &mut Session, sources: &Sources, name: &str, routine: &Routine) -> Result<Verdict> {
    let reply = session.call(routine.value);
    let Some(fault) = &reply.fault else { return Ok(Verdict::Passed) };
    let span = routine.name.span;
    let failure = Failure::at(
        sources.name(span.file).as_ref(),
        sources.line_column(span).0,
        format!("`{name}` failed"),
    );
    Err(failure.with_text(&reply.lines()).with_note(fault).into())
}
