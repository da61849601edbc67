//! Gathers what a search has learnt, in the author's terms.

mod dead_ends;
mod losses;

use super::chart::Chart;
use super::graph::{Fault, Graph, NodeId};
use super::layers::Layers;
use super::limits::Halt;
use super::routes::Route;
use super::search::Search;
use super::suggestions::{self, Suggestion};
use super::transcripts::Walk;
use super::trial::SEEDS;
use super::walker::Ending;
use crate::model::ObjectKind;
use crate::play::Step;

pub struct Findings {
    pub(super) wins: Vec<Finding>,
    pub(super) losses: Vec<Finding>,
    pub(super) dead_ends: Vec<Finding>,
    pub(super) likely: Vec<Finding>,
    pub(super) undecided: Vec<Finding>,
    pub(super) faults: Vec<Finding>,
    /// How many causes of dead ends the author has marked.
    pub(super) intended: usize,
    /// Whether it is proved that the game cannot be won.
    pub(super) is_hopeless: bool,
    pub(super) unreached: Vec<String>,
    pub(super) suggestions: Vec<Suggestion>,
    /// How far each transcript got.
    pub(super) transcripts: Vec<String>,
    /// As SVG, if it was wanted and there was a win to draw it from.
    pub chart: Option<String>,
    /// Why the search is not complete.
    pub(super) halt: Option<Halt>,
    pub(super) reductions: Vec<String>,
    /// What kept the search from trying everything, whatever the time.
    pub(super) gaps: Vec<String>,
    pub(super) states: usize,
    pub(super) moves: u64,
    pub(super) seconds: f64,
}

/// Something that play can come to, and how.
pub struct Finding {
    pub title: String,
    pub(super) notes: Vec<String>,
    /// The titles of other moves that lose the same thing.
    pub(super) others: Vec<String>,
    /// The moves as a player would tell them.
    pub(super) labels: Vec<String>,
    /// The seed that the story begins with, and the script that follows.
    pub seed: u64,
    pub steps: Vec<Step>,
    /// Where that script leads, if the search has been there.
    reached: Option<NodeId>,
}

/// How many misunderstood moves, and how many failed questions, the report names.
const MOST_NAMED: usize = 5;

impl Findings {
    pub(super) fn new(search: Search, halt: Option<Halt>) -> Findings {
        let Search { graph, finder, layers, .. } = &search;
        let mut findings = Findings {
            wins: Vec::new(),
            losses: Vec::new(),
            dead_ends: Vec::new(),
            likely: Vec::new(),
            undecided: Vec::new(),
            faults: graph.faults.values().map(|it| fault(graph, it)).collect(),
            intended: finder.intended.len(),
            is_hopeless: graph.is_hopeless() && !graph.opens_by_chance,
            unreached: unreached(graph),
            suggestions: suggestions::find(graph, &landmark_states(&search)),
            transcripts: search.walks.iter().map(|walk| outcome(graph, walk)).collect(),
            chart: search.chart.as_ref().map(Chart::svg),
            halt,
            reductions: reductions(graph, layers),
            gaps: gaps(graph),
            states: graph.nodes.len(),
            moves: graph.moves_played,
            seconds: graph.limits.elapsed().as_secs_f64(),
        };
        for (&ending, &id) in &graph.endings {
            findings.add_ending(&search, ending, id);
        }
        findings.add_dead_ends(&search);
        for list in
            [&mut findings.dead_ends, &mut findings.likely, &mut findings.undecided, &mut findings.faults]
        {
            list.sort_by_key(|finding| finding.labels.len());
        }
        findings
    }

    pub fn are_good(&self) -> bool {
        !self.wins.is_empty() && self.dead_ends.is_empty() && self.likely.is_empty() && self.faults.is_empty()
    }

    fn add_ending(&mut self, search: &Search, ending: Ending, id: NodeId) {
        let graph = &search.graph;
        // Without marks, one ending can come with many scores, of which the best is enough.
        if graph.endings.keys().any(|other| other.number == ending.number && other.score > ending.score) {
            return;
        }
        let record =
            usize::from(ending.number).checked_sub(1).and_then(|it| graph.game.model.endings.get(it));
        let mut title = match record {
            Some(record) => record.title.clone(),
            None if ending.number == 0 => "the story quits".into(),
            None => format!("number {}", ending.number),
        };
        if !graph.game.marks_wins {
            title += &format!(" with a score of {}", ending.score);
        }
        let list = if graph.is_win(ending) { &mut self.wins } else { &mut self.losses };
        let route =
            search.short_ways.to(id).map_or_else(|| Route::to(graph, id), |way| Route::along(graph, way, id));
        list.push(Finding::new(graph, title, &route));
    }
}

impl Finding {
    fn new(graph: &Graph, title: String, route: &Route) -> Finding {
        let (steps, reached) = route.perform(graph);
        let labels = route.turns.iter().map(|turn| turn.worded.label.clone()).collect();
        let mut notes = Vec::new();
        if graph.opens_by_chance
            || graph.game.has_chance && route.turns.iter().any(|turn| turn.seed.is_some())
        {
            notes.push("This may depend on chance: `--save` records the seeds.".into());
        }
        Finding { title, notes, others: Vec::new(), labels, seed: route.seed.into(), steps, reached }
    }
}

fn fault(graph: &Graph, fault: &Fault) -> Finding {
    let title = match &fault.crash {
        Some(crash) => graph.game.describe(crash),
        None => "the story runs on without asking for input".into(),
    };
    let route = match fault.from {
        Some(from) => Route::to(graph, from).then(&fault.turn),
        None => Route { seed: fault.turn.seed.unwrap_or(1), turns: Vec::new() },
    };
    Finding::new(graph, title, &route)
}

/// The states in which the game's text is read for suggestions.
fn landmark_states(search: &Search) -> Vec<NodeId> {
    let mut states = Vec::from_iter(search.graph.first_in_room.values().copied());
    for &ending in search.graph.endings.values() {
        states.extend(search.short_ways.to(ending).into_iter().flatten().map(|transition| transition.from));
    }
    states
}

fn outcome(graph: &Graph, walk: &Walk) -> String {
    let name = &walk.name;
    match walk.steps.last().and_then(|(last, _)| graph[last.edge.to].ending()) {
        Some(ending) if graph.is_win(ending) => format!("{name} wins"),
        Some(_) => format!("{name} comes to another ending"),
        None => format!("{name} stops short of an ending"),
    }
}

fn unreached(graph: &Graph) -> Vec<String> {
    let model = graph.game.model;
    let mut lines = Vec::new();
    for (number, record) in (1..).zip(&model.endings) {
        if graph.endings.keys().all(|ending| ending.number != number) {
            lines.push(format!("ending {}", record.title));
        }
    }
    // A room may be passed through within one move.
    let memories: Vec<_> =
        graph.first_in_room.values().filter_map(|&id| Some(graph[id].state()?.memory())).collect();
    for room in model.world.objects_of_kind(ObjectKind::Room) {
        if !graph.first_in_room.contains_key(&room)
            && !memories.iter().any(|it| model.world.is_visited(it, room))
        {
            lines.push(format!("room {}", model.world.name(room)));
        }
    }
    let reached = graph.trials.clues.reached();
    for landmark in &model.landmarks {
        if !landmark.instructions.iter().any(|address| reached.contains(address)) {
            lines.push(landmark.title.clone());
        }
    }
    lines
}

fn reductions(graph: &Graph, layers: &Layers) -> Vec<String> {
    let mut reductions = graph.game.model.front_end.reductions.clone();
    reductions.push(
        "states are the same if they differ only in what no rule reads, or in the order of things".into(),
    );
    if layers.is_complete() && !layers.is_whole() {
        let count = match layers.depth() {
            1 => "one idle move is".into(),
            depth => format!("{depth} idle moves are"),
        };
        reductions.push(format!(
            "at most {count} in effect at a time, such as dropping, closing, or taking what no rule names"
        ));
    }
    if graph.met_chance && graph.game.has_chance && !layers.has_every_outcome() {
        reductions
            .push(format!("a move that draws a random number is played under {SEEDS} seeds in each state"));
    }
    if !graph.game.marks_wins && !graph.endings.is_empty() {
        reductions.push(
            "no ending is marked `:won true`, so the wins are those with the highest score found".into(),
        );
    }
    reductions
}

fn gaps(graph: &Graph) -> Vec<String> {
    let mut gaps = graph.game.model.front_end.gaps.clone();
    gaps.extend(graph.failures.iter().take(MOST_NAMED).cloned());
    if graph.met_guess {
        gaps.push("it could only guess at the numbers or the lines that the game reads".into());
    }
    if !graph.misunderstood.is_empty() {
        let commands: Vec<_> =
            graph.misunderstood.iter().take(MOST_NAMED).map(|it| format!("\"{it}\"")).collect();
        let more = if graph.misunderstood.len() > MOST_NAMED { " and more" } else { "" };
        gaps.push(format!("the game did not understand {}{more}", commands.join(", ")));
    }
    gaps
}
