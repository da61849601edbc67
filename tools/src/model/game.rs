//! All that the explorer knows of a game before it plays.

use anyhow::{Context, Result, ensure};
use zlisp_compiler::index::{Datum, Index, Shape};
use zlisp_compiler::{DebugMap, Sources, Span};
use zlisp_vm::Story;

use super::code::CodeRoles;
use super::contract::Contract;
use super::front_end::FrontEnd;
use super::landmarks::{self, AuthorCode};
use super::prose::Prose;
use super::records::{Registry, on_one_line, records};
use super::state_roles::StateRoles;
use super::world::World;

pub struct GameModel<'a> {
    pub sources: &'a Sources,
    pub world: World<'a>,
    pub front_end: FrontEnd,
    pub code: CodeRoles<'a>,
    pub state: StateRoles<'a>,
    /// In the order of their numbers, from 1.
    pub endings: Vec<EndingRecord>,
    /// The author's awards and rules.
    pub landmarks: Vec<Landmark>,
    /// None if the front end does not say how to read its text.
    pub prose: Option<Prose>,
}

pub struct EndingRecord {
    /// Its text as it was written, and where.
    pub title: String,
    pub may_be_won: bool,
}

/// Code that play ought to reach.
pub struct Landmark {
    pub title: String,
    pub instructions: Vec<usize>,
}

const EXCERPT_LENGTH: usize = 70;

impl<'a> GameModel<'a> {
    /// The story and the index must be of one source, and both be made for exploring.
    pub fn new(story: &'a Story, map: &'a DebugMap, index: &'a Index) -> Result<GameModel<'a>> {
        let contract = Contract::of(index);
        ensure!(
            contract.has("version") && !records(index, Registry::Stories).is_empty(),
            "only a game can be explored: one with a `story`, and with `(use adventure)`, `(use stage)` or a front \
             end that declares its `:version`"
        );
        let declared = || -> Result<_> {
            let world = World::new(story, map, contract)?;
            Ok(GameModel {
                sources: &index.sources,
                front_end: FrontEnd::new(&world, contract)?,
                code: CodeRoles::new(map, contract)?,
                state: StateRoles::new(&world, contract)?,
                world,
                endings: records(index, Registry::Endings)
                    .iter()
                    .map(|it| ending(it, &index.sources))
                    .collect(),
                landmarks: landmarks(map, contract),
                prose: Prose::of(index, map),
            })
        };
        declared().context("the game's front end does not keep the contract")
    }
}

fn ending(record: &Datum, sources: &Sources) -> EndingRecord {
    let text = record.get("text").unwrap_or(record);
    let written = match &text.shape {
        Shape::String(line) => format!("\"{line}\""),
        _ => sources.excerpt(text.span).to_owned(),
    };
    EndingRecord {
        title: format!("{} ({})", on_one_line(&written), landmarks::place(sources, text.span)),
        may_be_won: record.get("won").is_some_and(|won| !matches!(won.shape, Shape::Bool(false))),
    }
}

fn landmarks(map: &DebugMap, contract: Contract) -> Vec<Landmark> {
    let sources = &contract.index.sources;
    let code = AuthorCode::of(map, sources);
    let landmark = |kind: &str, heading: Span, body: Span| {
        let excerpt: String = landmarks::first_line(sources, heading).chars().take(EXCERPT_LENGTH).collect();
        Landmark {
            title: format!("{kind} at {}: {excerpt}", landmarks::place(sources, heading)),
            instructions: code.within(body).collect(),
        }
    };
    let mut awards = Vec::new();
    for points in records(contract.index, Registry::Awards).iter().filter_map(|award| award.get("points")) {
        let around = code.spans().map(|(span, _)| span).filter(|span| span.contains(points.span));
        awards.extend(around.min_by_key(|span| span.range().len()));
    }
    awards.dedup();
    let mut found: Vec<_> = awards.into_iter().map(|span| landmark("points", span, span)).collect();
    found.extend(code.rules(contract.index).iter().map(|rule| landmark("rule", rule.heading, rule.body)));
    found
}
