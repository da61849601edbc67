//! Hover, definitions, references and the outline.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use zlisp_compiler::Span;
use zlisp_compiler::index::{self, Definition, Referent, Sort};

use super::caret::Caret;
use super::mention::Mention;
use super::places;
use super::workspace::{Document, Workspace, options};
use crate::manual::{self, Entry};

pub fn hover(workspace: &mut Workspace, params: &Value) -> Option<Value> {
    let mention = workspace.mention(params)?;
    let index = &mention.document.index;
    let text = match mention.referent {
        Some(Referent::Local(binding)) => {
            let (line, _) = index.sources.line_column(binding);
            card(mention.name(), &format!("local, bound on line {line}"), "")
        }
        Some(Referent::Definition(id)) => describe(workspace, &mention.document, &index.definitions[id]),
        Some(Referent::File(file)) => manual::introduction(index.sources.text(file)),
        Some(_) => return None,
        None => describe_keyword(&mention)?,
    };
    let range = places::range(&index.sources, mention.span);
    (!text.is_empty()).then(|| json!({ "contents": { "kind": "markdown", "value": text }, "range": range }))
}

fn describe(
    workspace: &Workspace,
    Document { entry, index, .. }: &Document,
    definition: &Definition,
) -> String {
    let verb = match definition.sort {
        Sort::Global | Sort::Property | Sort::Table => Some("holding"),
        Sort::Function => Some("giving"),
        _ => None,
    };
    let kind = verb.zip(definition.span).and_then(|(verb, span)| {
        let kinds = index::kinds_at(entry, &workspace.texts, options(), span);
        let names: Vec<_> = kinds.iter().map(|kind| format!("`{}`", kind.name())).collect();
        (!names.is_empty()).then(|| format!(", {verb} {}", names.join(" or ")))
    });
    // These are best told by how they were defined: an object's printed name, a constant's value.
    let heading = match (definition.sort, definition.form) {
        (Sort::Object | Sort::Constant, Some(form)) => index.sources.excerpt(form).lines().next(),
        _ => None,
    };
    let origin =
        format!("{} in {}{}", Entry::of(definition).sort, definition.module, kind.unwrap_or_default());
    card(heading.unwrap_or(&definition.usage), &origin, &definition.doc)
}

/// An action or a reply; or else, for a key, the form that reads it.
fn describe_keyword(mention: &Mention) -> Option<String> {
    let index = &mention.document.index;
    let before = &index.sources.text(mention.span.file)[..mention.span.range().end];
    let (head, key) = (Caret::after(before)?.call().0, format!(":{}", mention.name()));
    let (called, others): (Vec<_>, Vec<_>) =
        manual::forms(index).filter(|it| it.keys().any(|it| it == key)).partition(|it| it.name == head);
    let mut entries: Vec<_> = mention.keyword_entries().collect();
    entries.sort_by_key(|it| (it.sort == manual::REPLY) != (head == "defmessage"));
    let entry = entries.into_iter().chain(called).chain(others).next()?;
    Some(card(&entry.usage, entry.sort, &entry.doc))
}

/// Some code and its paragraphs, in Markdown.
pub fn card(code: &str, origin: &str, doc: &str) -> String {
    format!("```zlisp\n{code}\n```\n{}", format!("{origin}\n\n{doc}").trim())
}

pub fn definition(workspace: &mut Workspace, params: &Value) -> Option<Value> {
    let mention = workspace.mention(params)?;
    Some(workspace.location(&mention.document.index.sources, mention.definition()?))
}

pub fn references(workspace: &mut Workspace, params: &Value) -> Option<Value> {
    workspace.reread();
    let mention = workspace.mention(params)?;
    let (mut locations, mut seen) = (Vec::new(), BTreeSet::new());
    for mention in workspace.in_every_story(mention) {
        let sources = &mention.document.index.sources;
        let left_out = mention.definition().filter(|_| params["context"]["includeDeclaration"] == false);
        let mut spans = mention.all();
        spans.sort_by_key(|span| sources.is_library(span.file));
        spans.retain(|&it| Some(it) != left_out && seen.insert((sources.name(it.file).to_owned(), it.start)));
        locations.extend(spans.into_iter().map(|span| workspace.location(sources, span)));
    }
    Some(locations.into())
}

pub fn outline(workspace: &mut Workspace, params: &Value) -> Option<Value> {
    let Document { index, file, .. } = workspace.document(params)?;
    let sources = &index.sources;
    let definitions = index.definitions.iter().filter_map(|it| {
        let is_written = sources.excerpt(it.span?).trim_matches('"') == it.name;
        is_written.then_some((it.span?, it.form?, it.name.clone(), icons(it.sort).0))
    });
    // An action's form is that of the function which it defines.
    let actions =
        manual::keywords(&index).into_iter().filter(|it| it.sort == manual::ACTION).filter_map(|it| {
            const EVENT: u8 = 24;
            let span = it.span?;
            let form = index.definitions.iter().filter_map(|it| it.form).find(|form| form.contains(span))?;
            Some((span, form, it.name, EVENT))
        });
    let is_here = |(span, form, ..): &(Span, Span, String, u8)| form.file == file && form.contains(*span);
    let written: BTreeSet<_> = definitions.chain(actions).filter(is_here).collect();
    let symbols = written.into_iter().map(|(span, form, name, kind)| {
        json!({
            "name": name,
            "detail": sources.excerpt(form).trim_start_matches('(').split_whitespace().next(),
            "kind": kind,
            "range": places::range(sources, form),
            "selectionRange": places::range(sources, span),
        })
    });
    Some(symbols.collect())
}

/// The protocol's numbers for the nearest kind of symbol, and of completion.
pub fn icons(sort: Sort) -> (u8, u8) {
    match sort {
        Sort::SpecialForm | Sort::Macro => (25, 14),
        Sort::Constant | Sort::ComptimeValue => (14, 21),
        Sort::Global | Sort::Context => (13, 6),
        Sort::Table | Sort::Registry => (18, 6),
        Sort::Attribute | Sort::Property => (7, 10),
        Sort::Object => (19, 12),
        _ => (12, 3),
    }
}
