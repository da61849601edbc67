//! Golden tests: transcripts, RegTest files and `deftest`.
//!
//! `discover` groups the scripts by source. A `game` is built once for all its tests, and each
//! script is played on its checked and plain builds side by side, in two `session`s. `transcript`
//! is the file format, and `replay` plays and blesses it. `coverage` finds what they all missed.

mod coverage;
mod discover;
mod dropped;
mod failure;
mod game;
mod regtest;
mod replay;
mod session;
pub mod transcript;
mod unit;

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use zlisp_compiler::Loader;

pub use self::coverage::Coverage;
use self::discover::Tests;
use self::game::Game;
pub use self::game::Unbuilt;
pub use self::replay::{record, record_source};
use crate::project::{self, Disk};
use crate::threads;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    Blessed,
}

pub struct Outcome {
    pub name: String,
    pub result: Result<Verdict>,
}

impl Outcome {
    /// Whether it failed because its source does not compile.
    pub fn is_unbuilt(&self) -> bool {
        self.result.as_ref().is_err_and(|error| error.is::<Unbuilt>())
    }
}

/// What to do besides running the tests.
#[derive(Clone, Copy)]
pub struct Wishes {
    pub bless: bool,
    /// Whether blessing may drop what looks like a command or a comment.
    pub force: bool,
    pub coverage: bool,
}

#[derive(Default)]
pub struct Results {
    /// In order of name.
    pub outcomes: Vec<Outcome>,
    pub warnings: Vec<String>,
    pub coverage: Coverage,
}

/// Runs every test under the paths, on all cores.
pub fn run(paths: &[PathBuf], wishes: Wishes) -> Result<Results> {
    let found = discover::discover(paths)?;
    let each = threads::map(&Vec::from_iter(found), |(source, tests)| {
        let game = Game::new(source, wishes.coverage);
        (test_game(&game, tests, wishes), game.coverage(), game.into_warnings())
    });
    let mut results = Results::default();
    for (outcomes, coverage, warnings) in each {
        results.outcomes.extend(outcomes);
        results.warnings.extend(warnings);
        coverage.into_iter().for_each(|coverage| results.coverage.merge(coverage));
    }
    Ok(results)
}

fn test_game(game: &Game, tests: &Tests, wishes: Wishes) -> Vec<Outcome> {
    let scripts = threads::map(&Vec::from_iter(&tests.scripts), |script| test_script(game, script, wishes));
    let mut outcomes: Vec<_> = scripts.into_iter().flatten().collect();
    if tests.units {
        outcomes.extend(test_units(game, &outcomes));
    }
    outcomes
}

fn test_script(game: &Game, path: &Path, wishes: Wishes) -> Vec<Outcome> {
    let name = path.display().to_string();
    if !game.source.exists() {
        let error = anyhow!("{name} has no source: there is no {}", game.source.display());
        return vec![Outcome { name, result: Err(error) }];
    }
    if !discover::is_regtest(path) {
        return vec![Outcome { name, result: replay::test(game, path, wishes) }];
    }
    match regtest::File::open(path) {
        Ok(file) => {
            let outcome = |&test: &&str| Outcome {
                name: format!("{name}: {test}"),
                result: file.test(game, path, test),
            };
            threads::map(&Vec::from_iter(file.names()), outcome)
        }
        Err(error) => vec![Outcome { name, result: Err(error) }],
    }
}

fn test_units(game: &Game, scripts: &[Outcome]) -> Vec<Outcome> {
    let source = game.source.display();
    match game.build(None, true) {
        Ok(playable) => unit::run(game, playable),
        Err(_) if scripts.iter().any(Outcome::is_unbuilt) => Vec::new(),
        Err(error) => vec![Outcome { name: source.to_string(), result: Err(error.into()) }],
    }
}

fn read_script(path: &Path) -> Result<String> {
    let name = project::entry_name(path)?;
    Disk.file(name).map_err(|reason| anyhow!("cannot read {name}: {reason}"))
}
