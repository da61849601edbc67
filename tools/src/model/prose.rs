//! The author's texts, and what the front end says about reading commands out of them.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use zlisp_compiler::index::{Datum, Index, Literal, Shape, Sort};
use zlisp_compiler::{DebugMap, Span};

use super::keywords::{self, Action};
use super::records::{Registry, records};

pub struct Prose {
    pub phrases: Vec<Phrase>,
    /// Every word of every name, and those of them that are nouns.
    pub name_words: FxHashSet<String>,
    pub nouns: FxHashSet<String>,
    pub deniers: FxHashSet<String>,
    pub back_references: FxHashSet<String>,
    pub phrase_enders: FxHashSet<String>,
    /// One line for each action that only shows descriptions.
    pub looking: Vec<Line>,
    pub waiting: Line,
    /// The lines of the other actions in the game's world.
    pub lines: Vec<Line>,
    /// The instructions of those actions.
    pub action_code: FxHashSet<usize>,
    /// The author's strings, but for those of tests and those that replace the library's replies.
    pub texts: Vec<Text>,
}

/// A way to suggest a verb, such as "you could pull".
pub struct Phrase {
    /// The words that come before the verb. With none, the verb begins its sentence.
    pub cues: Vec<Vec<String>>,
    /// How many other words may stand between.
    pub gap: usize,
    /// The verb of each form that may follow.
    pub forms: FxHashMap<String, String>,
    /// Whether the thing comes before the cue.
    pub is_passive: bool,
}

/// A line of grammar that has a verb, and no token but for things.
pub struct Line {
    pub verbs: Vec<String>,
    pub parts: Vec<Part>,
}

pub enum Part {
    OneOf(Vec<String>),
    Thing,
}

pub struct Text {
    pub literal: Literal,
    /// The room or the thing in whose definition it stands.
    pub owner: Option<u16>,
}

impl Prose {
    pub(super) fn of(index: &Index, map: &DebugMap) -> Option<Prose> {
        let record = records(index, Registry::Prose).last()?;
        let words = |key| strings(record, key).into_iter().collect();
        let looking = strings(record, "looking");
        let waiting = record.get("waiting")?.as_str()?;
        let mut actions = keywords::actions(index);
        actions.retain(|it| !it.is_meta && it.keyword.name != waiting && !looking.contains(&it.keyword.name));
        Some(Prose {
            phrases: items(record, "phrases").iter().map(phrase).collect(),
            name_words: words("name-words"),
            nouns: words("nouns"),
            deniers: words("deniers"),
            back_references: words("back-references"),
            phrase_enders: words("phrase-enders"),
            looking: looking.iter().filter_map(|action| lines(index, action).next()).collect(),
            waiting: lines(index, waiting).find(|line| !line.has_thing())?,
            lines: actions.iter().flat_map(|action| lines(index, &action.keyword.name)).collect(),
            action_code: code_of(&actions, map),
            texts: texts(index),
        })
    }
}

impl Line {
    pub fn has_thing(&self) -> bool {
        self.parts.iter().any(|part| matches!(part, Part::Thing))
    }

    /// The line in its first words, with `thing` for any token.
    pub fn typed(&self, thing: &str) -> String {
        let mut words = vec![self.verbs[0].as_str()];
        for part in &self.parts {
            words.push(if let Part::OneOf(choices) = part { &choices[0] } else { thing });
        }
        words.join(" ")
    }
}

fn items<'a>(record: &'a Datum, key: &str) -> &'a [Datum] {
    record.get(key).map_or(&[], Datum::items)
}

fn strings(record: &Datum, key: &str) -> Vec<String> {
    items(record, key).iter().filter_map(Datum::as_str).map(String::from).collect()
}

fn phrase(record: &Datum) -> Phrase {
    let mut forms = FxHashMap::default();
    for pair in items(record, "forms") {
        if let [form, verb] = pair.items()
            && let (Some(form), Some(verb)) = (form.as_str(), verb.as_str())
        {
            forms.insert(form.into(), verb.into());
        }
    }
    let words = |cue: &String| cue.split_whitespace().map(String::from).collect();
    Phrase {
        cues: strings(record, "cues").iter().map(words).collect(),
        gap: match record.get("gap").map(|it| &it.shape) {
            Some(&Shape::Int(gap)) => usize::try_from(gap).unwrap_or(0),
            _ => 0,
        },
        forms,
        is_passive: record.get("passive?").is_some_and(|it| matches!(it.shape, Shape::Bool(true))),
    }
}

fn lines(index: &Index, action: &str) -> impl Iterator<Item = Line> + use<> {
    keywords::grammar_in_force(index, action).unwrap_or_default().into_iter().filter_map(|it| line(&it))
}

fn line(written: &str) -> Option<Line> {
    let mut parts = Vec::new();
    for part in written.to_lowercase().split_whitespace() {
        parts.push(match part {
            "[direction]" | "[number]" | "[topic]" => return None,
            _ if part.starts_with('[') => Part::Thing,
            _ => Part::OneOf(part.split('/').map(String::from).collect()),
        });
    }
    let mut parts = parts.into_iter();
    let Part::OneOf(verbs) = parts.next()? else { return None };
    Some(Line { verbs, parts: parts.collect() })
}

fn code_of(actions: &[Action], map: &DebugMap) -> FxHashSet<usize> {
    let forms: BTreeSet<Span> = actions.iter().flat_map(|action| action.body.iter().copied()).collect();
    let is_in_body = |span: Span| {
        forms.range(..=Span { end: u32::MAX, ..span }).next_back().is_some_and(|form| form.contains(span))
    };
    let is_of_action = |&address: &usize| map.origins_at(address).any(|origin| is_in_body(origin.call_site));
    map.instruction_addresses().filter(is_of_action).collect()
}

fn texts(index: &Index) -> Vec<Text> {
    let mut left_out: Vec<Span> = keywords::replies(index).iter().filter_map(|it| it.replacement).collect();
    let mut files = BTreeSet::new();
    let mut owners = Vec::new();
    for definition in &index.definitions {
        let Some(form) = definition.form.filter(|form| !index.sources.is_library(form.file)) else {
            continue;
        };
        files.insert(form.file);
        match definition.sort {
            Sort::Test => left_out.push(form),
            Sort::Object => owners.push((form, definition.object)),
            _ => {}
        }
    }
    let mut texts = Vec::new();
    for literal in files.into_iter().flat_map(|file| index.literals(file)) {
        if left_out.iter().any(|span| span.contains(literal.span)) {
            continue;
        }
        let around: Vec<_> = owners.iter().filter(|(form, _)| form.contains(literal.span)).collect();
        // One form may define several objects, as a room does with its scenery.
        let owner = if let [(_, object)] = around[..] { *object } else { None };
        texts.push(Text { literal, owner });
    }
    texts
}
