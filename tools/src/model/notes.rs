//! The notes by which a story explains itself, and how much is to be said of each of its variables.

use anyhow::Result;
use rustc_hash::FxHashSet;
use zlisp_compiler::index::{Datum, Index, Shape};
use zlisp_compiler::{FileId, Span};

use super::contract::Contract;
use super::landmarks;
use super::records::{Registry, is_nothing, records};
use super::rules;

pub struct Notes {
    /// By the number that the story sends.
    pub all: Vec<Note>,
    /// The title of each rule, by its number.
    pub rules: Vec<String>,
    /// The file in which each `output_stream` sends a word of a note.
    pub sender: Option<FileId>,
}

pub struct Note {
    pub parts: Vec<Part>,
    /// How many words follow its number.
    pub words: usize,
    pub effect: Effect,
    /// Whether only a full account has it.
    pub is_full: bool,
    pub is_said_once: bool,
    /// Whether a short account may leave it out, after several like it.
    pub is_alike: bool,
}

pub enum Effect {
    Line,
    /// It goes on from the last line.
    More,
    Opens(Section),
    /// It ends the section with this number, and finishes its heading.
    Ends {
        section: i64,
        sets_aside: bool,
    },
}

#[derive(Clone, Copy)]
pub struct Section {
    pub number: i64,
    pub has_heading: bool,
    pub needs_lines: bool,
    /// If so, its first value names the action.
    pub is_action: bool,
}

pub enum Part {
    Words(String),
    /// Two words: the signal for a kind, and a value.
    Value,
    /// Two words: the address of some characters, and their number.
    Letters,
    /// Whose code is running.
    Cause,
    /// One word: the number of a rule.
    Rule,
    /// One word, which chooses among these.
    OneOf(Vec<String>),
}

/// How much an account says when something changes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Prominence {
    Always,
    InFull,
    /// It holds nothing from one command to the next.
    Scratch,
}

impl Notes {
    pub fn of(index: &Index) -> Notes {
        Notes {
            all: records(index, Registry::Notes).iter().map(|record| note(index, record)).collect(),
            rules: records(index, Registry::Rules).iter().map(|record| rules::title(index, record)).collect(),
            sender: Contract::of(index).values("sender").first().map(|value| value.span.file),
        }
    }
}

/// The prominence of each definition, in order.
pub fn prominences(index: &Index) -> Result<Vec<Prominence>> {
    let contract = Contract::of(index);
    let (scratch, matters) = (contract.regions("scratch")?, contract.regions("matters")?);
    let minor: FxHashSet<_> = contract.values("minor").into_iter().filter_map(Datum::definition).collect();
    let is_scratch = |span: Span| scratch.contain(span) && !matters.contain(span);
    let mut all = Vec::new();
    for (id, definition) in index.definitions.iter().enumerate() {
        all.push(match definition.span {
            _ if minor.contains(&id) => Prominence::InFull,
            Some(span) if is_scratch(span) => Prominence::Scratch,
            _ => Prominence::Always,
        });
    }
    Ok(all)
}

fn note(index: &Index, record: &Datum) -> Note {
    let is = |key| record.get(key).is_some_and(|value| !is_nothing(value));
    let number = |key| match record.get(key)?.shape {
        Shape::Int(number) => Some(number),
        _ => None,
    };
    let effect = match (number("opens"), number("ends")) {
        (Some(number), _) => Effect::Opens(Section {
            number,
            has_heading: !is("unheaded?"),
            needs_lines: is("if-any?"),
            is_action: is("action?"),
        }),
        (_, Some(section)) => Effect::Ends { section, sets_aside: is("set-aside?") },
        _ if is("more?") => Effect::More,
        _ => Effect::Line,
    };
    let written = record.get("parts").map_or(&[][..], Datum::items);
    let parts: Vec<_> = written.iter().map(|form| part(index, form)).collect();
    let words = parts.iter().map(|part| match part {
        Part::Words(_) | Part::Cause => 0,
        Part::OneOf(_) | Part::Rule => 1,
        Part::Value | Part::Letters => 2,
    });
    Note {
        words: words.sum(),
        parts,
        effect,
        is_full: is("full?"),
        is_said_once: is("once?"),
        is_alike: is("alike?"),
    }
}

fn part(index: &Index, form: &Datum) -> Part {
    let Some((sort, arguments)) = form.items().split_first() else {
        return Part::Words(form.as_str().unwrap_or_default().into());
    };
    match (sort.as_str(), arguments) {
        (Some("value"), _) => Part::Value,
        (Some("letters"), _) => Part::Letters,
        (Some("cause"), _) => Part::Cause,
        (Some("rule"), _) => Part::Rule,
        (Some("place"), [form]) if !index.sources.is_library(form.span.file) => {
            Part::Words(format!(" ({})", landmarks::place(&index.sources, form.span)))
        }
        (Some("one-of"), [choices]) => {
            let words = |form| match part(index, form) {
                Part::Words(words) => words,
                _ => String::new(),
            };
            Part::OneOf(
                choices.items().iter().map(|choice| choice.items().iter().map(words).collect()).collect(),
            )
        }
        _ => Part::Words(String::new()),
    }
}
