//! `zlisp explore`: plays a game in every way that there is time for. docs/explore.md says what it
//! promises.
//!
//! `world` reads what the compiler knows. A `front_end` (`parser` or `stage`) makes the moves that
//! the `repertoire` finds worth trying, a `player` plays them, and the `graph` keeps one state for
//! each `essence`. The `guide` looks for a win, and `layers` for everything. The `judge` settles
//! each state that is not known to be winnable, by exhaustion or by a `generous` proof; in a large
//! game, `probes` choose the states to show it.

mod counters;
mod essence;
mod features;
mod findings;
mod front_end;
mod generous;
mod graph;
mod guide;
mod interests;
mod judge;
mod layers;
mod parser;
mod player;
mod probes;
mod repertoire;
mod report;
mod routes;
mod stage;
mod trial;
mod view;
mod watch;
mod world;

use anyhow::{Context, Result, ensure};
use zlisp_compiler::index::Index;
use zlisp_zcode::Opcode;

use self::essence::Essence;
use self::features::Features;
use self::findings::Sights;
pub use self::findings::{Finding, Findings};
use self::front_end::FrontEnd;
use self::generous::{Generosity, Prover};
use self::graph::Graph;
use self::guide::{Guide, Outcome, Quest};
use self::judge::Judge;
use self::layers::Layers;
use self::parser::Parser;
use self::stage::Stage;
use self::watch::Halt;
pub use self::watch::Watch;
use self::world::{World, is_true};
use crate::play::Crash;
use crate::play::Playable;

/// All that is fixed before the search begins.
struct Game<'a> {
    playable: &'a Playable,
    world: &'a World<'a>,
    front_end: &'a dyn FrontEnd,
    essence: Essence<'a>,
    /// Whether any `finish!` has `:won`.
    marks_wins: bool,
    /// Whether any random number could change more than wording.
    has_chance: bool,
    /// False if there are moves that the front end cannot make.
    can_prove: bool,
    /// The instructions whose running shows that a rule or an award was reached.
    watched: Vec<usize>,
}

/// How many moves the guide may play before the systematic search has a turn.
const FIRST_LOOK: u64 = 30_000;

/// `playable` is the checked build of the source that `index` describes.
pub fn explore(playable: &Playable, index: &Index, watch: Watch) -> Result<Findings> {
    let (map, _) = playable.symbols.source.as_deref().context("only a source can be explored")?;
    let world = &World::new(&playable.story, map, index);
    let is_stage = !world.registry("verbs").is_empty();
    ensure!(
        !world.registry("stories").is_empty() && (is_stage || !world.registry("grammar").is_empty()),
        "only a game can be explored: one with `(use adventure)` or `(use stage)`, and a `story`"
    );
    let front_end: Box<dyn FrontEnd> =
        if is_stage { Box::new(Stage::new(world)) } else { Box::new(Parser::new(world)) };
    let sights = Sights::new(world);
    let marks_wins = world.registry("endings").iter().any(|ending| is_true(ending.get("won")));
    let mut game = Game {
        playable,
        world,
        front_end: &*front_end,
        essence: Essence::new(world, &*front_end, !marks_wins),
        marks_wins,
        has_chance: false,
        can_prove: front_end.blind_spots().is_empty(),
        watched: sights.instructions(),
    };
    game.has_chance =
        world.instructions().any(|it| it.opcode == Opcode::Random && !game.only_varies_wording(it.address));

    let mut graph = Graph::new(&game, watch);
    let opening = graph.starts.iter().find_map(|start| graph[start.0].state());
    let features = Features::new(
        &game,
        &opening.map_or_else(|| playable.story.bytes().to_vec(), |state| state.memory()),
    );
    let mut judge = Judge::new(Guide::new(features), Prover::new(&game));
    let mut layers = Layers::new(&graph);
    let halt = search(&mut graph, &mut judge, &mut layers).err();
    graph.watch.clear_line();
    Ok(Findings::new(&graph, &judge, &layers, &sights, halt))
}

/// Each phase has a share of the time and the memory that are left. An error says why the search
/// is not complete; one that is dropped only ends its own phase.
fn search(graph: &mut Graph, judge: &mut Judge, layers: &mut Layers) -> Result<(), Halt> {
    let from = &graph.start_ids();
    graph.begin("looking for a win", 0.5);
    _ = judge.guide.search(
        graph,
        &Quest { from, is_done: &|graph| graph.has_win(), budget: FIRST_LOOK, is_wide: false },
    );
    if !graph.has_win() {
        // In a small game, this is the quicker way.
        graph.begin("trying every move", 0.04);
        _ = layers.search(graph);
    }
    if !graph.has_win() && !layers.is_whole() {
        graph.begin("looking for a win", 0.9);
        _ = find_win(graph, judge);
    }
    graph.begin("trying every move", 0.15);
    _ = layers.search(graph);
    if !layers.is_complete() {
        graph.begin("looking for other endings", if graph.game.marks_wins { 0.15 } else { 0.5 });
        _ = judge.guide.search(graph, &Quest { from, is_done: &|_| false, budget: u64::MAX, is_wide: false });
    }
    graph.begin("shortening routes", 0.3);
    let mut endings = Vec::from_iter(graph.endings.values().copied());
    endings.sort_by_key(|&id| !graph[id].is_winnable);
    _ = endings.into_iter().try_for_each(|ending| routes::shorten(graph, ending));
    let mut outcome = Ok(());
    if !layers.is_complete() || !graph.has_win() {
        graph.begin("looking for dead ends", 0.8);
        _ = probes::probe(graph, judge);
        graph.begin("trying every move", 0.7);
        outcome = layers.search(graph);
    }
    graph.begin("looking for dead ends", 1.0);
    if !graph.has_win() && outcome.is_ok() {
        from.iter().try_for_each(|&id| judge.decide(graph, id))?;
    }
    let known = if layers.is_complete() { layers.finished() } else { layers.states.len() };
    judge.settle(graph, &layers.states[..known]).and(outcome)
}

fn find_win(graph: &mut Graph, judge: &mut Judge) -> Result<(), Halt> {
    let from = &graph.start_ids();
    let quest = |is_wide| Quest { from, is_done: &|graph| graph.has_win(), budget: u64::MAX, is_wide };
    if judge.guide.search(graph, &quest(false))? == Outcome::Exhausted {
        from.iter().try_for_each(|&id| judge.prove(graph, id, Generosity::Full).map(drop))?;
        judge.guide.search(graph, &quest(true))?;
    }
    Ok(())
}

impl Game<'_> {
    /// Where a fault is, as the author would tell it from others: their innermost form.
    fn blame(&self, crash: &Crash) -> usize {
        let (map, sources) = (self.world.map, &self.world.index.sources);
        let mut addresses = crash.stack.iter().map(|frame| frame.address);
        let own = addresses
            .clone()
            .find_map(|address| crate::model::landmarks::author_spans(map, sources, address).next());
        own.map_or_else(|| addresses.next().unwrap_or(1), |span| features::hash(span) as usize)
    }

    /// Whether an instruction is part of `randomly`.
    fn only_varies_wording(&self, address: usize) -> bool {
        self.world
            .map
            .origins_at(address)
            .any(|origin| self.world.library_file(origin.span) == Some("world/text.zl"))
    }
}
