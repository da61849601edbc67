//! Lays the author's transcripts into the graph.
//!
//! A typed line may lean on a pronoun, and a key on the order of a list. So wherever one of the story's own
//! moves does the same, that takes its place, and can then be played from any state.

use std::sync::Arc;

use anyhow::{Result, ensure};
use zlisp_vm::Snapshot;

use super::graph::{Graph, NodeId};
use super::limits::Halt;
use super::moves::{Move, Turn, Worded};
use super::routes::Transition;
use super::sitting::{MOST_SEEDS, Sitting};
use super::walker::{Identity, State};
use crate::golden::Script;
use crate::model::Priority;
use crate::play::{Host, Player, Step};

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

/// Drops the story's text, and stops a story that runs on.
#[derive(Default)]
struct Unread {
    instructions: u64,
}

/// How many keys or ticks one move may take.
const LONGEST_MOVE: usize = 10;

/// How many moves are tried in place of one input, before it is kept as it was typed.
const MOST_TRIED: usize = 1500;

const MOST_INPUTS: usize = 20_000;
const MOST_INSTRUCTIONS: u64 = 20_000_000;

pub fn lay(graph: &mut Graph, script: &Script) -> Result<Walk, Halt> {
    let mut walk = Walk { name: script.name.clone(), steps: Vec::new() };
    let Some(mut at) = graph.start_with(script.settings.seed) else { return Ok(walk) };
    let inputs = perform(graph, script)?;
    let mut next = 0;
    while next < inputs.len() && graph[at].state().is_some() {
        graph.check(0)?;
        let (worded, count) = translate(graph, &inputs[next..]);
        let last = &inputs[next + count - 1];
        next += count;
        let Some(worded) = worded else { continue };
        let turn = with_luck(graph, at, worded, last.identity);
        let step = graph.follow(at, &[turn]).pop();
        // No move leads where UNDO, RESTORE and RESTART do.
        let known = graph.find(last.identity);
        let earlier = walk.steps.iter().position(|(transition, _)| Some(transition.from) == known);
        match (step, earlier) {
            (step, Some(earlier)) if step.as_ref().map(|it| it.edge.to) != known => {
                at = walk.steps[earlier].0.from;
                walk.steps.truncate(earlier);
            }
            (Some(step), _) => {
                at = step.edge.to;
                walk.steps.push((step, last.origin.clone()));
            }
            (None, _) => {}
        }
    }
    Ok(walk)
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
fn translate(graph: &Graph, inputs: &[Input]) -> (Option<Worded>, usize) {
    let first = &inputs[0];
    let state = State::at(&first.before, &mut graph.trials.walkers.own());
    let mut sitting = Sitting::new(&graph.trials, &state, &|_| true);
    if sitting.walker.identity() == first.identity {
        return (None, 1);
    }
    let ahead =
        &inputs[..if matches!(first.step, Step::Line(_)) { 1 } else { inputs.len().min(LONGEST_MOVE) }];
    let (mut candidates, _) = sitting.candidates();
    // The action's variables tell which are likeliest, and of those the plainest is the one to show.
    candidates.sort_by_cached_key(|candidate| match &candidate.chosen {
        Move::Offered(intent) if candidate.priority != Priority::Wait => {
            let values =
                [intent.things[0], intent.things[1], intent.detail].into_iter().filter(|&it| it != 0);
            let strangers = values.clone().filter(|it| !first.action.contains(it)).count();
            (1 + strangers + usize::from(intent.actor != 0), values.clone().count() == 0, values.count())
        }
        _ => (0, false, 0),
    });
    for candidate in candidates.iter().take(MOST_TRIED) {
        if let Some(trial) = sitting.find_wording(&candidate.chosen, None)
            && let Some(index) = ahead.iter().position(|input| input.identity == trial.identity)
        {
            return (Some(trial.worded), index + 1);
        }
    }
    let chosen = Move::Typed(first.step.clone());
    (sitting.find_wording(&chosen, None).map(|trial| trial.worded), 1)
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
