//! Golden tests: transcripts, RegTest files and `deftest`.
//!
//! A `game` is built once for all its tests, and each
//! script is played on its checked and plain builds side by side, in two `session`s. `transcript`
//! is the file format, `replay` plays and blesses it, and `review` gives it turn by turn. `coverage`
//! finds what they all missed, and `slowest` what was dearest by the `meter`.

mod coverage;
mod dropped;
mod failure;
mod game;
mod meter;
mod regtest;
mod replay;
mod review;
mod script;
mod session;
mod slowest;
mod transcript;
mod unit;
mod why;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, anyhow};
use zlisp_compiler::Loader;

pub use self::coverage::Coverage;
use self::game::Game;
pub use self::game::Unbuilt;
pub use self::replay::record;
pub(crate) use self::replay::record_source;
pub(crate) use self::review::{Review, bless_turns, read_settings, review};
pub use self::script::Script;
pub use self::slowest::Slowest;
use crate::explain::Depth;
use crate::{Environment, project, threads};

/// What to run, by source. A source that is missing is here too, so that its scripts fail.
pub type Suite = BTreeMap<PathBuf, Tests>;

#[derive(Default)]
pub struct Tests {
    pub scripts: BTreeSet<PathBuf>,
    /// Whether to run its unit tests.
    pub units: bool,
}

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
#[derive(Clone, Copy, Default)]
pub struct Wishes {
    pub bless: bool,
    /// Whether blessing may drop what looks like a command or a comment.
    pub force: bool,
    pub coverage: bool,
    /// Whether to measure what each command costs.
    pub slowest: bool,
    /// How fully to explain the first wrong reply of each script.
    pub why: Option<Depth>,
}

#[derive(Default)]
pub struct Results {
    /// In order of name.
    pub outcomes: Vec<Outcome>,
    pub warnings: Vec<String>,
    pub coverage: Coverage,
    pub slowest: Slowest,
}

pub fn run(environment: Arc<dyn Environment>, suite: &Suite, wishes: Wishes) -> Results {
    let each = threads::map(&Vec::from_iter(suite), |(source, tests)| {
        let game = Game::new(environment.clone(), source, wishes.coverage);
        let outcomes = test_game(&game, tests, wishes);
        let slowest = if wishes.slowest { Slowest::of(&game, &tests.scripts) } else { Slowest::default() };
        (outcomes, game.coverage(), slowest, game.into_warnings())
    });
    let mut results = Results::default();
    for (outcomes, coverage, slowest, warnings) in each {
        results.outcomes.extend(outcomes);
        results.warnings.extend(warnings);
        results.slowest.merge(slowest);
        coverage.into_iter().for_each(|coverage| results.coverage.merge(coverage));
    }
    results
}

pub fn is_regtest(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "regtest")
}

pub fn is_script(path: &Path) -> bool {
    is_regtest(path) || path.extension().is_some_and(|extension| extension == "transcript")
}

/// The source with the longest name that fits: `a.b.transcript` belongs to `a.b.zl`, or else `a.zl`.
pub fn source_of(script: &Path, environment: &dyn Environment) -> PathBuf {
    let mut source = script.with_extension("zl");
    while !environment.exists(&source) && source.with_extension("").extension().is_some() {
        source = source.with_extension("").with_extension("zl");
    }
    source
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
    if !game.environment.exists(&game.source) {
        let error = anyhow!("{name} has no source: there is no {}", game.source.display());
        return vec![Outcome { name, result: Err(error) }];
    }
    if !is_regtest(path) {
        return vec![Outcome { name, result: replay::test(game, path, wishes, None) }];
    }
    match regtest::File::open(&*game.environment, path) {
        Ok(file) => {
            let outcome = |&test: &&str| Outcome {
                name: format!("{name}: {test}"),
                result: file.test(game, path, test, wishes.why),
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

fn read_script(loader: &dyn Loader, path: &Path) -> Result<String> {
    let name = project::entry_name(path)?;
    loader.file(name).map_err(|reason| anyhow!("cannot read {name}: {reason}"))
}
