//! Gathers what a search has learnt, in the author's terms.

use zlisp_compiler::Span;
use zlisp_compiler::index::{Datum, Shape};

use super::graph::{Graph, NodeId, Proof};
use super::judge::{Cause, Judge, Turning};
use super::layers::Layers;
use super::routes::Route;
use super::trial::SEEDS;
use super::watch::Halt;
use super::world::World;
use crate::model::landmarks::{self, AuthorCode};
use crate::model::records::on_one_line;
use crate::play::Step;

pub struct Findings {
    pub wins: Vec<Finding>,
    pub losses: Vec<Finding>,
    pub dead_ends: Vec<Finding>,
    pub suspects: Vec<Finding>,
    pub faults: Vec<Finding>,
    /// How many causes of dead ends the author has marked.
    pub intended: usize,
    /// Whether it is proved that the game cannot be won.
    pub is_hopeless: bool,
    pub unreached: Vec<String>,
    /// Why the search is not complete.
    pub(super) halt: Option<Halt>,
    pub reductions: Vec<String>,
    /// What kept the search from trying everything, whatever the time.
    pub gaps: Vec<String>,
    pub states: usize,
    pub moves: u64,
    pub seconds: f64,
}

/// Something that play can come to, and how.
pub struct Finding {
    pub title: String,
    pub notes: Vec<String>,
    /// The moves as a player would tell them.
    pub labels: Vec<String>,
    /// The seed that the story begins with, and the script that follows.
    pub seed: u64,
    pub steps: Vec<Step>,
}

/// The author's rules and awards: each with a line for the report, and its instructions.
pub(super) struct Sights(Vec<(String, Vec<usize>)>);

const EXCERPT_LENGTH: usize = 70;
const MOST_NAMED: usize = 5;

impl Sights {
    pub fn new(world: &World) -> Sights {
        let sources = &world.index.sources;
        let code = AuthorCode::of(world.map, sources);
        let sight = |kind, heading: Span, body| {
            let excerpt: String =
                landmarks::first_line(sources, heading).chars().take(EXCERPT_LENGTH).collect();
            (
                format!("{kind} at {}: {excerpt}", landmarks::place(sources, heading)),
                code.within(body).collect(),
            )
        };
        let awards = world.registry("awards").iter().filter_map(|award| {
            let points = award.get("points")?.span;
            code.spans()
                .map(|it| it.0)
                .filter(|span| span.contains(points))
                .min_by_key(|span| span.range().len())
        });
        let mut sights: Vec<_> = awards.map(|span| sight("points", span, span)).collect();
        sights.dedup();
        sights.extend(code.rules(world.index).iter().map(|rule| sight("rule", rule.heading, rule.body)));
        Sights(sights)
    }

    pub fn instructions(&self) -> Vec<usize> {
        self.0.iter().flat_map(|sight| sight.1.iter().copied()).collect()
    }
}

impl Findings {
    pub(super) fn new(
        graph: &Graph,
        judge: &Judge,
        layers: &Layers,
        sights: &Sights,
        halt: Option<Halt>,
    ) -> Findings {
        let (mut wins, mut losses) = (Vec::new(), Vec::new());
        for (&ending, &id) in &graph.endings {
            // Without marks, one `finish!` can come with many scores, of which the best is enough.
            if !graph.endings.keys().any(|other| other.number == ending.number && other.score > ending.score)
            {
                let mut title = ending_title(graph.game.world, ending.number);
                title.extend((!graph.game.marks_wins).then(|| format!(" with a score of {}", ending.score)));
                if graph.is_win(ending) { &mut wins } else { &mut losses }
                    .push(Finding::new(graph, title, &Route::to(graph, id)).0);
            }
        }
        let (mut dead_ends, mut suspects) = (Vec::new(), Vec::new());
        let unproved = judge
            .suspects
            .iter()
            .filter(|it| !judge.dead_ends.contains_key(it.0) && !graph[it.1.edge.to].is_winnable);
        for (cause, turning) in judge.dead_ends.iter().chain(unproved) {
            let (finding, is_proved) = dead_end(graph, cause, turning);
            if is_proved { &mut dead_ends } else { &mut suspects }.push(finding);
        }
        let mut faults = faults(graph);
        [&mut dead_ends, &mut suspects, &mut faults]
            .into_iter()
            .for_each(|list| list.sort_by_key(|it| it.labels.len()));
        Findings {
            wins,
            losses,
            dead_ends,
            suspects,
            faults,
            intended: judge.intended.len(),
            is_hopeless: graph.is_hopeless() && !graph.opens_by_chance,
            unreached: unreached(graph, sights),
            halt,
            reductions: reductions(graph, layers),
            gaps: gaps(graph),
            states: graph.nodes.len(),
            moves: graph.moves_played,
            seconds: graph.watch.elapsed().as_secs_f64(),
        }
    }

    pub fn are_good(&self) -> bool {
        !self.wins.is_empty() && self.dead_ends.is_empty() && self.faults.is_empty()
    }
}

impl Finding {
    /// Also gives the state that the route leads to when it is played from the opening.
    fn new(graph: &Graph, title: String, route: &Route) -> (Finding, Option<NodeId>) {
        let (steps, reached) = route.perform(graph);
        let labels = route.turns.iter().map(|turn| turn.label.to_string()).collect();
        let is_lucky = route.turns.iter().any(|turn| turn.seed.is_some()) && graph.game.has_chance
            || graph.opens_by_chance;
        let notes = Vec::from_iter(
            is_lucky.then(|| "This may depend on chance: `--save` records the seeds.".to_owned()),
        );
        (Finding { title, notes, labels, seed: route.seed.into(), steps }, reached)
    }
}

/// Also tells whether it is proved.
fn dead_end(graph: &Graph, cause: &Cause, turning: &Turning) -> (Finding, bool) {
    let (label, room) = (&turning.edge.turn.label, graph.game.world.name(graph[turning.from].room));
    let title = match cause {
        Cause::Time => format!("time runs out, as with \"{label}\" in {room}"),
        Cause::Move(..) => format!("\"{label}\" in {room}"),
    };
    let (mut finding, reached) =
        Finding::new(graph, title, &Route::to(graph, turning.from).then(&turning.edge.turn));
    let proof = reached.and_then(|id| graph[id].proof);
    let before = match graph[turning.from].is_winnable {
        true => "The game can be won before the last move.",
        false => "The game may have been lost before the last move.",
    };
    let after = match proof {
        Some(Proof::Exhaustive) => "After it, every move was tried, and none leads to a win.",
        Some(Proof::Generous) => "After it there is no win, even if nothing within reach is ever lost.",
        None => "After it no win was found, but that is not a proof.",
    };
    finding.notes.insert(0, format!("{before} {after}"));
    (finding, proof.is_some())
}

fn faults(graph: &Graph) -> Vec<Finding> {
    let (map, sources) = (graph.game.world.map, &graph.game.world.index.sources);
    let findings = graph.faults.values().map(|fault| {
        let title =
            fault.crash.as_ref().map_or("the story runs on without asking for input".into(), |crash| {
                let stack: Vec<_> = crash.stack.iter().map(|frame| frame.address).collect();
                let place = map
                    .fault(&crash.message, &stack, sources)
                    .labels
                    .first()
                    .map(|it| landmarks::place(sources, it.0));
                place.map_or(crash.message.clone(), |place| format!("{}, at {place}", crash.message))
            });
        let opening = Route { seed: fault.turn.seed.unwrap_or(1), turns: Vec::new() };
        Finding::new(
            graph,
            title,
            &fault.from.map_or(opening, |from| Route::to(graph, from).then(&fault.turn)),
        )
        .0
    });
    findings.collect()
}

fn ending_title(world: &World, number: u16) -> String {
    let record = usize::from(number).checked_sub(1).and_then(|index| world.registry("endings").get(index));
    record.and_then(|record| record.get("text")).map_or("the story quits".into(), |text: &Datum| {
        let sources = &world.index.sources;
        let written = match &text.shape {
            Shape::String(line) => format!("\"{line}\""),
            _ => sources.excerpt(text.span).to_owned(),
        };
        format!("{} ({})", on_one_line(&written), landmarks::place(sources, text.span))
    })
}

fn unreached(graph: &Graph, sights: &Sights) -> Vec<String> {
    let (world, reached) = (graph.game.world, graph.trials.reached());
    let endings = (1..=world.registry("endings").len() as u16)
        .filter(|&number| graph.endings.keys().all(|it| it.number != number));
    let mut lines: Vec<_> = endings.map(|number| format!("ending {}", ending_title(world, number))).collect();
    // A room may be passed through within one move.
    let memories: Vec<_> =
        graph.first_in_room.values().filter_map(|&id| Some(graph[id].state()?.memory())).collect();
    let was_seen = |room| {
        graph.first_in_room.contains_key(&room) || memories.iter().any(|it| world.is(it, room, "visited?"))
    };
    let rooms = world.objects().filter(|&it| world.is_a(it, "room") && !was_seen(it));
    lines.extend(rooms.map(|room| format!("room {}", world.name(room))));
    lines.extend(
        sights
            .0
            .iter()
            .filter(|sight| !sight.1.iter().any(|it| reached.contains(it)))
            .map(|sight| sight.0.clone()),
    );
    lines
}

fn reductions(graph: &Graph, layers: &Layers) -> Vec<String> {
    let mut reductions = graph.game.front_end.reductions();
    reductions.push(
        "states are the same if they differ only in what no rule reads, or in the order of things".into(),
    );
    if layers.is_complete() && !layers.is_whole() {
        let count = if layers.depth() == 1 {
            "one idle move is".into()
        } else {
            format!("{} idle moves are", layers.depth())
        };
        reductions.push(format!(
            "at most {count} in effect at a time, such as dropping, closing, or taking what no rule names"
        ));
    }
    if graph.met_chance && graph.game.has_chance {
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
    let mut gaps = graph.game.front_end.blind_spots();
    gaps.extend(
        graph.met_guess.then(|| "it could only guess at the numbers or the lines that the game reads".into()),
    );
    if !graph.misunderstood.is_empty() {
        let commands: Vec<_> =
            graph.misunderstood.iter().take(MOST_NAMED).map(|it| format!("\"{it}\"")).collect();
        let more = if graph.misunderstood.len() > MOST_NAMED { " and more" } else { "" };
        gaps.push(format!("the parser did not understand {}{more}", commands.join(", ")));
    }
    gaps
}
