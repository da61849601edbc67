//! A game's tests turn by turn, for a tool that shows every difference and not only the first.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, anyhow};

use super::failure::Failure;
use super::game::{Game, Pair};
use super::transcript::{Printed, Reader, SyntaxError};
use super::{Coverage, Outcome, Wishes, is_regtest, read_script, replay, test_script, test_units};
use crate::play::{Settings, Step};
use crate::{Environment, line_ends, threads};

pub struct Review {
    pub transcripts: Vec<Transcript>,
    /// Of the RegTest files and the unit tests.
    pub others: Vec<Outcome>,
    pub coverage: Coverage,
    pub warnings: Vec<String>,
}

pub struct Transcript {
    pub path: PathBuf,
    pub settings: Settings,
    pub turns: Vec<Turn>,
    /// Why the rest of it cannot be read.
    pub problem: Option<anyhow::Error>,
}

pub struct Turn {
    /// None for the opening.
    pub step: Option<Step>,
    pub line: usize,
    pub expected: String,
    /// None after a fault.
    pub actual: Option<String>,
    pub fault: Option<String>,
}

/// Fails if the source does not compile.
pub fn review(environment: Arc<dyn Environment>, source: &Path, scripts: &[PathBuf]) -> Result<Review> {
    let game = Game::new(environment, source, true);
    game.build(None, true)?;
    let (regtests, transcripts): (Vec<_>, Vec<_>) = scripts.iter().partition(|path| is_regtest(path));
    let transcripts = threads::map(&transcripts, |&path| {
        let mut transcript = Transcript {
            path: path.clone(),
            settings: Settings::default(),
            turns: Vec::new(),
            problem: None,
        };
        transcript.problem = play(&game, &mut transcript).err();
        transcript
    });
    let mut others = Vec::new();
    for path in regtests {
        others.extend(test_script(&game, path, Wishes::default()));
    }
    others.extend(test_units(&game, &[]));
    let coverage = game.coverage().unwrap_or_default();
    Ok(Review { transcripts, others, coverage, warnings: Vec::from_iter(game.into_warnings()) })
}

/// Rewrites these turns of each transcript. The opening is turn 0.
pub fn bless_turns(
    environment: Arc<dyn Environment>,
    source: &Path,
    turns: &[(PathBuf, Vec<usize>)],
) -> Result<()> {
    let game = Game::new(environment, source, false);
    for (path, turns) in turns {
        replay::test(&game, path, Wishes { bless: true, ..Wishes::default() }, Some(turns))?;
    }
    Ok(())
}

/// From the lines that [`Settings::header`] gives.
pub fn read_settings(header: &str) -> Result<Settings> {
    Ok(Reader::new(header).map_err(|error| anyhow!(error.message))?.settings)
}

fn play(game: &Game, Transcript { path, settings, turns, .. }: &mut Transcript) -> Result<()> {
    let text = line_ends::as_line_feeds(&read_script(&*game.environment, path)?);
    let misread = |error: SyntaxError| Failure::at(path, error.line, error.message);
    let mut reader = Reader::new(&text).map_err(misread)?;
    *settings = reader.settings;
    let mut pair = Pair::new(game, reader.settings, reader.uses_lisp())?;
    let (mut step, mut line) = (None, reader.line());
    let mut outcome = Some(pair.start());
    loop {
        game.warn_of_stack(&mut pair.checked);
        let (reply, fault) = match outcome {
            Some(Ok(reply)) => (Some(reply), None),
            Some(Err(failure)) => (None, Some(failure.during(path, line, "this step").to_string())),
            None => (None, None),
        };
        let lines = reply.as_ref().map(|reply| reply.lines());
        let mut printed = Printed::default();
        if let (Some(reply), Some(lines)) = (&reply, &lines) {
            printed = Printed { lines, prompt: reply.prompt() };
            if turns.is_empty() {
                reader.detect_bare_commands(printed, reply.wants_key);
            }
        }
        let expected: Vec<_> = reader.passage(printed).lines.iter().map(|line| line.1).collect();
        let actual = lines.map(|lines| lines.join("\n"));
        turns.push(Turn { step, line, expected: expected.join("\n"), actual, fault });
        let Some(written) = reader.step().map_err(misread)? else { return Ok(()) };
        outcome = reply.is_some().then(|| pair.play(&written.step));
        (step, line) = (Some(written.step), written.line);
    }
}
