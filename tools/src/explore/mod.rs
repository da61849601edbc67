//! `zlisp explore`: plays a game in every way that there is time for. docs/explore.md says what it
//! promises, and docs/contract.md how the story tells it which moves there are.
//!
//! A `walker` asks the story for moves and plays them, but for those that the `lessons` know to do nothing.
//! The `graph` keeps one state for all that differ only in what has no `relevance`. The author's `transcripts`,
//! or else the `novelty` search and the `pioneer`, give a win, and `layers` look for everything. `dead_ends`
//! settles each state that is not known to be winnable, by exhaustion or by a `relaxed` proof. In a large game
//! the `hunt` strays from the winning routes instead, and tries to `repair` them. `search` shares the time
//! among all these.

mod chart;
mod clues;
mod counters;
mod dead_ends;
mod dependencies;
mod features;
mod findings;
mod game;
mod graph;
mod hunt;
mod layers;
mod lessons;
mod limits;
mod moves;
mod novelty;
mod numbers;
mod pioneer;
mod relaxed;
mod relevance;
mod repair;
mod report;
mod routes;
mod search;
mod shortening;
mod sitting;
mod spots;
mod suggestions;
mod transcripts;
mod trial;
mod walker;

use anyhow::{Context, Result};
use zlisp_compiler::Options;
use zlisp_compiler::index::Index;

pub use self::chart::is_our_chart;
pub use self::findings::{Finding, Findings};
use self::game::Game;
pub use self::limits::{Limits, Progress, Supervisor};
pub(crate) use self::report::Remarks;
use self::search::Search;
use crate::golden::Script;
use crate::model::{GameModel, Story};
use crate::play::Playable;

/// Why no lock is ever found poisoned.
const POISONED: &str = "a panic ends the search";

/// What a search is to begin with, and to give besides its report.
#[derive(Default)]
pub struct Wishes {
    pub transcripts: Vec<Script>,
    pub chart: bool,
}

/// The options of the story and the index that [`explore`] takes.
pub fn options() -> Options {
    let mut options = crate::project::checked();
    options.exploring = true;
    options
}

pub fn explore(playable: &Playable, index: &Index, wishes: &Wishes, limits: Limits) -> Result<Findings> {
    let (map, _) = playable.symbols.source.as_deref().context("only a source can be explored")?;
    let model = GameModel::new(&playable.story, map, index)?;
    let game = Game::new(playable, &model);
    let mut search = Search::new(&game, limits);
    let title =
        wishes.chart.then(|| Story::of(index).title.and_then(|it| it.on_one_line()).unwrap_or_default());
    let halt = search.run(&wishes.transcripts, title).err();
    Ok(Findings::new(search, halt))
}
