//! All that has happened to the game since it began.

use std::fmt;
use std::rc::Rc;

use anyhow::{Context, Result};

use crate::explain::{Account, Change};
use crate::live::Shelved;
use crate::model::records::shortened;
use crate::play::Step;

#[derive(Default)]
pub struct History {
    events: Vec<Event>,
    /// The last turn before the first event.
    first_turn: usize,
}

pub struct Event {
    /// How many times the game had been given something, this included. The opening is turn 0.
    turn: usize,
    what: What,
    pub changes: Vec<Change>,
    /// How things stood afterwards. Only a turn that cannot be reached by playing on from the last one has this.
    checkpoint: Option<Rc<Checkpoint>>,
}

enum What {
    Opening,
    Turn(Step),
    /// With the expressions in it that changed the world. A reload is one too.
    Lisp {
        entry: String,
        expressions: Vec<String>,
    },
}

pub struct Checkpoint {
    pub live: Shelved,
    pub account: Option<Rc<Told>>,
}

/// An account, and what it is of.
pub struct Told {
    /// None for the opening.
    pub step: Option<Step>,
    pub account: Account,
    pub has_failed: bool,
}

/// How to get to the end of a turn.
pub struct Way {
    pub start: Rc<Checkpoint>,
    pub steps: Vec<Step>,
    /// How many events there had been.
    pub length: usize,
}

/// Each holds a story of its own.
const MOST_CHECKPOINTS: usize = 100;

const LONGEST_ENTRY: usize = 60;

impl History {
    pub fn after(turn: usize) -> History {
        History { events: Vec::new(), first_turn: turn }
    }

    pub fn events(&self) -> &[Event] {
        &self.events
    }

    pub fn len(&self) -> usize {
        self.events.len()
    }

    pub fn latest(&self) -> String {
        self.events.last().map(Event::to_string).unwrap_or_default()
    }

    /// With no step, it is the opening.
    pub fn add_turn(
        &mut self,
        step: Option<Step>,
        changes: Vec<Change>,
        present: impl FnOnce() -> (Shelved, Option<Rc<Told>>),
    ) {
        let follows_on = self.events.last().is_some_and(|last| !matches!(last.what, What::Lisp { .. }));
        let checkpoint =
            (!follows_on).then(present).map(|(live, account)| Rc::new(Checkpoint { live, account }));
        if checkpoint.is_some() {
            let mut kept = self.events.iter_mut().skip(1).rev().filter(|event| event.checkpoint.is_some());
            kept.nth(MOST_CHECKPOINTS - 1).into_iter().for_each(|oldest| oldest.checkpoint = None);
        }
        let turn = self.turn() + usize::from(step.is_some());
        self.events.push(Event { turn, what: step.map_or(What::Opening, What::Turn), changes, checkpoint });
    }

    pub fn add_lisp(&mut self, entry: &str, expressions: &[String], changes: Vec<Change>) {
        let what = What::Lisp { entry: entry.into(), expressions: expressions.to_vec() };
        self.events.push(Event { turn: self.turn(), what, changes, checkpoint: None });
    }

    /// The commands, and the expressions that changed the world.
    pub fn steps(&self) -> Vec<Step> {
        let mut steps = Vec::new();
        for event in &self.events {
            match &event.what {
                What::Opening => {}
                What::Turn(step) => steps.push(step.clone()),
                What::Lisp { expressions, .. } => steps.extend(expressions.iter().cloned().map(Step::Eval)),
            }
        }
        steps
    }

    pub fn way_to(&self, turn: usize) -> Result<Way> {
        let is_it = |event: &Event| event.turn == turn && !matches!(event.what, What::Lisp { .. });
        let position = self.events.iter().position(is_it);
        let length = 1 + position
            .with_context(|| format!("there has been no turn {turn}; this is turn {}", self.turn()))?;
        let mut steps = Vec::new();
        for event in self.events[..length].iter().rev() {
            match (&event.checkpoint, &event.what) {
                (Some(start), _) => {
                    steps.reverse();
                    return Ok(Way { start: start.clone(), steps, length });
                }
                (None, What::Turn(step)) => steps.push(step.clone()),
                (None, _) => break,
            }
        }
        anyhow::bail!(
            "the game has been changed over {MOST_CHECKPOINTS} times since turn {turn}, which is no longer kept; \
             after `,replay`, every turn is"
        )
    }

    pub fn shelved_mut(&mut self) -> impl Iterator<Item = &mut Shelved> {
        self.events.iter_mut().filter_map(|event| Some(&mut Rc::get_mut(event.checkpoint.as_mut()?)?.live))
    }

    /// Takes away all but the first `length` events, and gives them.
    pub fn cut(&mut self, length: usize) -> Vec<Event> {
        self.events.split_off(length)
    }

    pub fn put_back(&mut self, length: usize, cut: Vec<Event>) {
        self.events.truncate(length);
        self.events.extend(cut);
    }

    fn turn(&self) -> usize {
        self.events.last().map_or(self.first_turn, |event| event.turn)
    }
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.what {
            What::Opening => write!(f, "turn 0, the opening"),
            What::Turn(step) => write!(f, "turn {}, {}", self.turn, entry_for(step)),
            What::Lisp { entry, .. } => {
                write!(f, "after turn {}, {}", self.turn, shortened(entry, LONGEST_ENTRY))
            }
        }
    }
}

/// A step as it is typed at the REPL.
pub fn entry_for(step: &Step) -> String {
    let written = step.to_string();
    written.strip_prefix('@').map_or(written.clone(), |command| format!(",{command}"))
}
