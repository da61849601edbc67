//! `zlisp explore`: plays a game in every way that there is time for. docs/explore.md says what it
//! promises, and docs/contract.md how the story tells it which moves there are.
//!
//! A `walker` asks the story for moves and plays them, and the `graph` keeps one state for all that
//! differ only in what has no `relevance`. The `novelty` search looks for a win, and `layers` for
//! everything. `dead_ends` settles each state that is not known to be winnable, by exhaustion or by a
//! `relaxed` proof; in a large game, `probes` choose the states to settle.

mod counters;
mod dead_ends;
mod features;
mod findings;
mod game;
mod graph;
mod layers;
mod limits;
mod moves;
mod novelty;
mod numbers;
mod probes;
mod relaxed;
mod relevance;
mod report;
mod routes;
mod trial;
mod walker;

use anyhow::{Context, Result};
use zlisp_compiler::Options;
use zlisp_compiler::index::Index;

use self::dead_ends::DeadEndFinder;
use self::features::Features;
pub use self::findings::{Finding, Findings};
use self::game::Game;
use self::graph::Graph;
use self::layers::Layers;
use self::limits::Halt;
pub use self::limits::{Limits, Progress, Supervisor};
use self::novelty::{Goal, NoveltySearch, SearchEnd};
use self::relaxed::{Prover, Relaxation};
use crate::model::GameModel;
use crate::play::Playable;

/// How many moves the novelty search may play before the systematic one has a turn.
const FIRST_LOOK: u64 = 30_000;

/// The options of the story and the index that [`explore`] takes.
pub fn options() -> Options {
    let mut options = crate::project::checked();
    options.exploring = true;
    options
}

pub fn explore(playable: &Playable, index: &Index, limits: Limits) -> Result<Findings> {
    let (map, _) = playable.symbols.source.as_deref().context("only a source can be explored")?;
    let model = GameModel::new(&playable.story, map, index)?;
    let game = Game::new(playable, &model);
    let mut graph = Graph::new(&game, limits);
    let opening = match graph.starts.iter().find_map(|start| graph[start.id].state()) {
        Some(state) => state.memory(),
        None => playable.story.bytes().to_vec(),
    };
    let novelty = NoveltySearch::new(Features::new(&game, &opening));
    let mut finder = DeadEndFinder::new(novelty, Prover::new(&game));
    let mut layers = Layers::new(&graph);
    let halt = search(&mut graph, &mut finder, &mut layers).err();
    Ok(Findings::new(&graph, &finder, &layers, halt))
}

/// Each phase has a share of the time and the memory that are left. An error says why the search
/// is not complete; one that is dropped only ends its own phase.
fn search(graph: &mut Graph, finder: &mut DeadEndFinder, layers: &mut Layers) -> Result<(), Halt> {
    let starts = graph.start_ids();
    graph.begin_phase("looking for a win", 0.5);
    _ = finder.novelty.search(graph, &Goal { budget: FIRST_LOOK, ..Goal::new(&starts, &has_win) });
    if !graph.has_win() {
        // In a small game, this is the quicker way.
        graph.begin_phase("trying every move", 0.04);
        _ = layers.search(graph);
    }
    if !graph.has_win() && !layers.is_whole() {
        graph.begin_phase("looking for a win", 0.9);
        _ = find_win(graph, finder);
    }
    graph.begin_phase("trying every move", 0.15);
    _ = layers.search(graph);
    if !layers.is_complete() {
        graph.begin_phase("looking for other endings", if graph.game.marks_wins { 0.15 } else { 0.5 });
        _ = finder.novelty.search(graph, &Goal::new(&starts, &|_| false));
    }
    graph.begin_phase("shortening routes", 0.3);
    _ = routes::shorten_all(graph);

    let mut layers_end = Ok(());
    if !layers.is_complete() || !graph.has_win() {
        graph.begin_phase("looking for dead ends", 0.8);
        _ = probes::probe(graph, finder);
        graph.begin_phase("trying every move", 0.7);
        layers_end = layers.search(graph);
    }
    graph.begin_phase("looking for dead ends", 1.0);
    if !graph.has_win() && layers_end.is_ok() {
        for &start in &starts {
            finder.decide(graph, start)?;
        }
    }
    let known = if layers.is_complete() { layers.finished() } else { layers.states.len() };
    finder.settle(graph, &layers.states[..known])?;
    layers_end
}

fn find_win(graph: &mut Graph, finder: &mut DeadEndFinder) -> Result<(), Halt> {
    let starts = graph.start_ids();
    let goal = Goal::new(&starts, &has_win);
    if finder.novelty.search(graph, &goal)? == SearchEnd::Exhausted {
        for &start in &starts {
            finder.prove(graph, start, Relaxation::Full)?;
        }
        finder.novelty.search(graph, &Goal { is_wide: true, ..goal })?;
    }
    Ok(())
}

fn has_win(graph: &Graph) -> bool {
    graph.has_win()
}
