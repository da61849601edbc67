//! The phases of a search, in their order. Each has a share of the time and the memory that are left.

use std::time::Duration;

use super::chart::Chart;
use super::dead_ends::DeadEndFinder;
use super::dependencies;
use super::features::Features;
use super::game::Game;
use super::graph::{Graph, NodeId, Transition};
use super::hunt::Hunt;
use super::layers::Layers;
use super::limits::{Halt, Limits};
use super::novelty::{Frontier, Goal, NoveltySearch, SearchEnd};
use super::pioneer::Pioneer;
use super::relaxed::{Prover, Relaxation};
use super::repair::{Plan, PlannedStep, Playbook};
use super::routes;
use super::shortening::ShortWays;
use super::transcripts::{self, Walk};
use crate::golden::Script;

pub struct Search<'a> {
    pub graph: Graph<'a>,
    pub finder: DeadEndFinder<'a>,
    pub layers: Layers,
    pub walks: Vec<Walk>,
    pub short_ways: ShortWays,
    /// None unless there is a win, and the systematic search has left room for doubt.
    pub hunt: Option<Hunt>,
    pub chart: Option<Chart>,
}

/// How many batches of moves the novelty search may try before the systematic one has a turn.
const FIRST_LOOK: usize = 600;

/// How many it tries before the pioneer has a turn of the same length.
const TURN: usize = 1000;

/// A game with no more states than this is quicker exhausted than hunted through.
const SMALL: usize = 6000;

/// A game is taken not to be small if its win has more moves than this, or it has more rooms.
const SHORT: usize = 40;
const FEW_ROOMS: usize = 12;

impl<'a> Search<'a> {
    pub fn new(game: &'a Game, limits: Limits<'a>) -> Search<'a> {
        let graph = Graph::new(game, limits);
        let opening = match graph.starts.iter().find_map(|start| graph[start.id].state()) {
            Some(state) => state.memory(),
            None => game.playable.story.bytes().to_vec(),
        };
        let novelty = NoveltySearch::new(Features::new(game, &opening));
        Search {
            finder: DeadEndFinder::new(novelty, Prover::new(game)),
            layers: Layers::default(),
            graph,
            walks: Vec::new(),
            short_ways: ShortWays::default(),
            hunt: None,
            chart: None,
        }
    }

    /// An error says why the search is not complete; one that is dropped only ends its own phase.
    pub fn run(&mut self, scripts: &[Script], chart_title: Option<String>) -> Result<(), Halt> {
        self.graph.begin_phase("playing the transcripts", 0.5);
        self.walks = transcripts::lay_all(&mut self.graph, scripts);
        self.layers.include(self.graph.start_ids());
        self.find_win();
        if !self.graph.game.marks_wins {
            self.find_best_score();
        }
        self.graph.begin_phase("shortening routes", 0.3);
        let plans = self.plans();
        if let (Some(title), Some(way)) = (chart_title, self.any_win()) {
            self.graph.begin_phase("charting the puzzles", 0.7);
            self.chart = dependencies::chart(&mut self.graph, &way, title).ok();
        }
        self.layers.include(self.best_win().iter().flatten().map(|transition| transition.from));
        if self.best_win().is_none_or(|way| way.len() <= SHORT) {
            self.graph.begin_phase("trying every move", 0.04);
            _ = self.layers.search(&mut self.graph, SMALL);
        }
        let mut plans = Some(plans).filter(|plans| !plans.is_empty());
        if !self.layers.is_whole()
            && let Some(plans) = plans.take()
        {
            self.hunt(plans);
        }
        if !self.layers.is_complete() {
            self.graph.begin_phase("trying every move", 0.15);
            _ = self.layers.search(&mut self.graph, usize::MAX);
        }
        if !self.layers.is_complete() {
            self.graph.begin_phase("looking for other endings", 0.2);
            _ = self.novelty_search(&|_| false, usize::MAX, false);
        }
        self.graph.begin_phase("trying every move", 0.6);
        let layers_end = self.layers.search(&mut self.graph, usize::MAX);
        self.graph.begin_phase("shortening routes", 0.5);
        _ = self.short_ways.shorten_all(&mut self.graph);
        self.graph.begin_phase("looking for dead ends", 1.0);
        self.settle(layers_end)?;
        if let Some(plans) = plans.filter(|_| self.finder.has_undecided(&self.graph)) {
            self.hunt(plans);
        }
        layers_end
    }

    /// The shortest way to any win, if one has been shortened.
    pub fn best_win(&self) -> Option<Vec<Transition>> {
        let wins = self.graph.endings.values().filter(|&&id| self.graph[id].is_winnable);
        wins.filter_map(|&id| self.short_ways.to(id)).min_by_key(|way| way.len()).map(<[_]>::to_vec)
    }

    fn find_win(&mut self) {
        self.graph.begin_phase("looking for a win", 0.5);
        _ = self.novelty_search(&has_win, FIRST_LOOK, false);
        if !self.graph.has_win() && self.graph.first_in_room.len() <= FEW_ROOMS {
            // In a small game, this is the quicker way.
            self.graph.begin_phase("trying every move", 0.04);
            _ = self.layers.search(&mut self.graph, 5 * SMALL);
        }
        if self.graph.has_win() || self.layers.is_whole() {
            return;
        }
        self.graph.begin_phase("looking for a win", 0.9);
        if self.press_on() == Ok(SearchEnd::Exhausted) {
            for start in self.graph.start_ids() {
                _ = self.finder.prove(&mut self.graph, start, Relaxation::Full);
            }
            _ = self.novelty_search(&has_win, usize::MAX, true);
        }
    }

    /// The novelty search and the pioneer take turns. Each is the better in some games.
    fn press_on(&mut self) -> Result<SearchEnd, Halt> {
        let (starts, mut also_from) = (self.graph.start_ids(), self.walked());
        let (mut frontier, mut pioneer) = (Frontier::default(), Pioneer::new(self.graph.game));
        let Search { graph, finder: DeadEndFinder { novelty, .. }, .. } = self;
        loop {
            let began = graph.limits.elapsed();
            let goal = Goal { also_from: &also_from, budget: TURN, ..Goal::new(&starts, &has_win) };
            let end = novelty.resume(graph, &goal, &mut frontier)?;
            if end == SearchEnd::Reached {
                return Ok(end);
            }
            let rooms = graph.first_in_room.len();
            let until =
                if end == SearchEnd::Exhausted { Duration::MAX } else { 2 * graph.limits.elapsed() - began };
            let is_spent = pioneer.run(graph, novelty, until)? == SearchEnd::Exhausted;
            if is_spent && end == SearchEnd::Exhausted {
                return Ok(end);
            }
            if graph.first_in_room.len() > rooms || end == SearchEnd::Exhausted {
                also_from.extend(pioneer.best());
            }
        }
    }

    /// The states that the transcripts pass through.
    fn walked(&self) -> Vec<NodeId> {
        self.walks.iter().flat_map(|walk| &walk.steps).map(|(transition, _)| transition.edge.to).collect()
    }

    /// Where the score decides, the first ending to be found is unlikely to be the win.
    fn find_best_score(&mut self) {
        self.graph.begin_phase("trying every move", 0.1);
        _ = self.layers.search(&mut self.graph, 5 * SMALL);
        if !self.layers.is_complete() {
            self.graph.begin_phase("looking for other endings", 0.4);
            _ = self.novelty_search(&|_| false, usize::MAX, false);
        }
    }

    /// From the opening, and from wherever the transcripts have got to.
    fn novelty_search(
        &mut self,
        is_reached: &dyn Fn(&Graph) -> bool,
        budget: usize,
        is_wide: bool,
    ) -> Result<SearchEnd, Halt> {
        let (starts, also_from) = (self.graph.start_ids(), self.walked());
        let goal = Goal { also_from: &also_from, budget, is_wide, ..Goal::new(&starts, is_reached) };
        self.finder.novelty.search(&mut self.graph, &goal)
    }

    /// The winning transcripts, and then the shortest win. Meanwhile it shortens the ways to all endings.
    fn plans(&mut self) -> Vec<Plan> {
        let mut plans = Vec::new();
        for walk in &self.walks {
            let way: Vec<_> = walk.steps.iter().map(|(transition, _)| transition.clone()).collect();
            if !way.last().is_some_and(|last| self.graph.is_won(last.edge.to)) {
                continue;
            }
            let needed = self.short_ways.shorten(&mut self.graph, &way, false).ok();
            let mut steps = Vec::new();
            for (index, (transition, origin)) in walk.steps.iter().cloned().enumerate() {
                let is_needed = needed.as_ref().is_none_or(|needed| needed.contains(&index));
                steps.push(PlannedStep { transition, is_needed, origin: Some(origin) });
            }
            plans.push(Plan { name: Some(walk.name.clone()), steps });
        }
        _ = self.short_ways.shorten_all(&mut self.graph);
        plans.extend(self.any_win().map(|way| Plan::of(&way)));
        plans
    }

    /// The best, or else one that there was no time to shorten.
    fn any_win(&self) -> Option<Vec<Transition>> {
        let is_win = |id| self.graph[id].ending().is_some() && self.graph[id].is_winnable;
        let way =
            self.best_win().unwrap_or_else(|| routes::shortest(&self.graph, &self.graph.start_ids(), is_win));
        (!way.is_empty()).then_some(way)
    }

    fn hunt(&mut self, plans: Vec<Plan>) {
        self.graph.begin_phase("looking for dead ends", 1.0);
        let hunt = self.hunt.insert(Hunt::new(Playbook::new(&self.graph, plans)));
        hunt.run(&mut self.graph, &mut self.finder, &self.walks);
    }

    fn settle(&mut self, layers_end: Result<(), Halt>) -> Result<(), Halt> {
        let Search { graph, finder, layers, .. } = self;
        if !graph.has_win() && layers_end.is_ok() {
            for start in graph.start_ids() {
                finder.decide(graph, start)?;
            }
        }
        match layers.is_complete() {
            true => finder.settle(graph, &layers.states[..layers.finished()]),
            // The hunt has done better than this could.
            false if self.hunt.is_some() => Ok(()),
            false => finder.settle(graph, &layers.states),
        }
    }
}

fn has_win(graph: &Graph) -> bool {
    graph.has_win()
}
