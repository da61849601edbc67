//! Lays the author's transcripts into the graph.
//!
//! A typed line may lean on a pronoun, and a key on the order of a list. So wherever one of the story's own
//! moves does the same, that takes its place, and can then be played from any state.

use std::sync::Arc;

use anyhow::{Result, ensure};
use zlisp_vm::Snapshot;

use super::graph::{Graph, NodeId, Transition};
use super::limits::Halt;
use super::moves::{Move, Turn, Worded};
use super::sitting::{MOST_SEEDS, Sitting};
use super::trial::Trial;
use super::walker::{Identity, State, Unobserved};
use crate::golden::Script;
use crate::play::{Host, Player, Step};
use crate::threads;

/// A transcript's way through the graph.
pub struct Walk {
    pub name: String,
    /// Each with the step that it stands for.
    pub steps: Vec<(Transition, Origin)>,
}

#[derive(Clone)]
pub struct Origin {
    /// Among the transcript's steps, from 1.
    pub number: usize,
    pub line: usize,
    /// The command, unless it is keys, which say little.
    pub command: Option<String>,
}

/// One line, key or tick of a timer, and the moment before it.
struct Input {
    step: Step,
    origin: Origin,
    before: Snapshot,
    /// Where it led.
    identity: Identity,
    /// The values of the action's variables after it.
    action: Vec<u16>,
}

struct Translated {
    worded: Worded,
    /// Where it led in the transcript.
    identity: Identity,
    origin: Origin,
}

/// Drops the story's text, and stops a story that runs on.
#[derive(Default)]
struct Unread {
    instructions: u64,
}

/// How many keys or ticks one move may take.
const LONGEST_MOVE: usize = 10;

/// How many moves are tried in place of one input, before it is kept as it was typed.
const MOST_TRIED: usize = 300;

const MOST_INPUTS: usize = 20_000;
const MOST_INSTRUCTIONS: u64 = 20_000_000;

/// Goes as far in each as there is time for.
pub fn lay_all(graph: &mut Graph, scripts: &[Script]) -> Vec<Walk> {
    let translations = threads::map(scripts, |script| translate(graph, script));
    let mut walks = Vec::new();
    for (script, moves) in scripts.iter().zip(translations) {
        walks.extend(moves.map(|moves| lay(graph, script, moves)));
    }
    walks
}

fn lay(graph: &mut Graph, script: &Script, moves: Vec<Translated>) -> Walk {
    let mut walk = Walk { name: script.name.clone(), steps: Vec::new() };
    let Some(mut at) = graph.start_with(script.settings.seed) else { return walk };
    for Translated { worded, identity, origin } in moves {
        let turn = with_luck(graph, at, worded, identity);
        let step = graph.follow(at, &[turn]).pop();
        // No move leads where UNDO, RESTORE and RESTART do.
        let known = graph.find(identity);
        let earlier = walk.steps.iter().position(|(transition, _)| Some(transition.from) == known);
        match (step, earlier) {
            (step, Some(earlier)) if step.as_ref().map(|it| it.edge.to) != known => {
                at = walk.steps[earlier].0.from;
                walk.steps.truncate(earlier);
            }
            (Some(step), _) => {
                at = step.edge.to;
                walk.steps.push((step, origin));
            }
            (None, _) => {}
        }
    }
    walk
}

fn translate(graph: &Graph, script: &Script) -> Result<Vec<Translated>, Halt> {
    let inputs = perform(graph, script)?;
    let mut moves = Vec::new();
    let mut rest = &inputs[..];
    while !rest.is_empty() && graph.check(0).is_ok() {
        let (worded, count) = first_move(graph, rest);
        let Input { identity, origin, .. } = &rest[count - 1];
        moves.extend(worded.map(|worded| Translated { worded, identity: *identity, origin: origin.clone() }));
        rest = &rest[count..];
    }
    Ok(moves)
}

/// Plays it as `zlisp test` would, but that it cannot evaluate Lisp.
fn perform(graph: &Graph, script: &Script) -> Result<Vec<Input>, Halt> {
    let mut player = Player::new(graph.game.playable, script.settings.machine_options());
    let mut inputs = Vec::new();
    if player.settle(&mut Unread::default()).is_err() {
        return Ok(inputs);
    }
    for (number, (line, step)) in (1..).zip(&script.steps) {
        graph.check(0)?;
        let command = if let Step::Line(text) = step { Some(text.clone()) } else { None };
        let origin =
            Origin { number, line: *line, command: command.filter(|_| player.keys_of(step).is_empty()) };
        for step in single_inputs(&mut player, step) {
            let before = player.snapshot();
            if !player.wants_input() || inputs.len() == MOST_INPUTS {
                return Ok(inputs);
            }
            let result = player.perform(&step, &mut Unread::default());
            if matches!(step, Step::Line(_) | Step::Keys(_) | Step::Wait(_)) {
                let mut walker = graph.trials.walkers.own();
                let identity = walker.enter(&player.snapshot());
                let action = graph.game.world.action.iter().map(|it| it.get(walker.memory())).collect();
                inputs.push(Input { step, origin: origin.clone(), before, identity, action });
                // A key at a prompt for a line is only out of date.
                if result.is_err() && !player.wants_input() {
                    return Ok(inputs);
                }
            }
        }
    }
    Ok(inputs)
}

fn single_inputs(player: &mut Player, step: &Step) -> Vec<Step> {
    let keys = player.keys_of(step);
    match (step, player.timeout()) {
        _ if !keys.is_empty() => keys.into_iter().map(|key| Step::Keys(vec![key])).collect(),
        (Step::Wait(time), Some(tick)) => {
            vec![Step::Wait(tick); time.div_duration_f64(tick).round() as usize]
        }
        (Step::Wait(_) | Step::Eval(_), _) => Vec::new(),
        _ => vec![step.clone()],
    }
}

/// The move that does what the first inputs do, and how many of them it stands for. There is none for an
/// input that changes nothing.
fn first_move(graph: &Graph, inputs: &[Input]) -> (Option<Worded>, usize) {
    let state = State::at(&inputs[0].before, &mut graph.trials.walkers.own());
    let mut sitting = Sitting::new(&graph.trials, &state, &|_| true);
    let own = sitting.walker.identity();
    // The keys of a sentence change nothing until it is finished.
    let unchanged =
        inputs.iter().take_while(|it| matches!(it.step, Step::Keys(_)) && it.identity == own).count();
    let Some(decisive) = inputs.get(unchanged).filter(|it| it.identity != own) else {
        return (None, inputs.len().min(unchanged + 1));
    };
    let reach = if matches!(decisive.step, Step::Line(_)) { 1 } else { LONGEST_MOVE };
    let ahead = &inputs[..inputs.len().min(unchanged + reach)];
    let matching = |trial: Trial| {
        let index =
            ahead.iter().position(|input| input.identity == trial.identity).filter(|&it| it >= unchanged)?;
        Some((Some(trial.worded), index + 1))
    };
    if let Some(found) = sitting.wait(None).and_then(matching) {
        return found;
    }
    // The action's variables tell which moves are likeliest, and of those the plainest is the one to show.
    let is_named = |value: &u16| decisive.action.contains(value);
    for is_narrow in [true, false] {
        sitting.walker.load(&state);
        let mut candidates = sitting.walker.candidates_from(|walker, things, actor| {
            let are_named = actor == 0 && things.iter().all(|thing| *thing == 0 || is_named(thing));
            if are_named == is_narrow { walker.offers(things, actor, &mut Unobserved) } else { Vec::new() }
        });
        candidates.sort_by_key(|candidate| match &candidate.chosen {
            Move::Offered(intent) => {
                let values =
                    [intent.things[0], intent.things[1], intent.detail].into_iter().filter(|&it| it != 0);
                (
                    values.clone().filter(|it| !is_named(it)).count(),
                    values.clone().count() == 0,
                    values.count(),
                )
            }
            _ => (0, false, 0),
        });
        for candidate in candidates
            .iter()
            .filter(|it| is_narrow || matches!(it.chosen, Move::Offered(_)) && !it.is_long_shot)
            .take(MOST_TRIED)
        {
            if let Some(found) = sitting.find_wording(&candidate.chosen, None).and_then(matching) {
                return found;
            }
        }
    }
    let keys = |input: &Input| if let Step::Keys(keys) = &input.step { keys.clone() } else { Vec::new() };
    let step = match decisive.step {
        Step::Keys(_) => Step::Keys(inputs[..=unchanged].iter().flat_map(keys).collect()),
        _ if unchanged > 0 => return (None, unchanged),
        _ => decisive.step.clone(),
    };
    (sitting.find_wording(&Move::Typed(step), None).map(|trial| trial.worded), unchanged + 1)
}

/// The move with a seed that leads where the transcript's own numbers did, if there is one.
fn with_luck(graph: &Graph, from: NodeId, worded: Worded, identity: Identity) -> Turn {
    let mut turn = Turn { worded: Arc::new(worded), seed: None };
    let Some(state) = graph[from].state() else { return turn };
    for seed in 1..=MOST_SEEDS {
        turn.seed = Some(seed);
        match graph.trials.try_turn(state, &turn) {
            Some(trial) if trial.seed.is_some() && trial.identity != identity && graph.game.has_chance => {}
            trial => return Turn { seed: trial.and_then(|it| it.seed), ..turn },
        }
    }
    turn
}

impl Host for Unread {
    fn print(&mut self, _: &str) {}

    fn value(&mut self, _: &str) {}

    fn warn(&mut self, _: &str) {}

    fn go_on(&mut self, instructions: u64) -> Result<()> {
        self.instructions += instructions;
        ensure!(self.instructions < MOST_INSTRUCTIONS, "the story runs on");
        Ok(())
    }
}
