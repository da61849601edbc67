//! Hover, definitions and references.

use std::collections::BTreeSet;

use lsp_types::{Hover, Location, MarkupContent, MarkupKind, TextDocumentPositionParams};
use zlisp_compiler::index::{self, Definition, Referent, Sort};

use super::caret::Caret;
use super::mention::Mention;
use super::places;
use super::workspace::{Document, Workspace, options};
use crate::manual::{self, Entry, GameIndex};
use crate::model;

pub fn hover(workspace: &mut Workspace, place: &TextDocumentPositionParams) -> Option<Hover> {
    let mention = workspace.mention(place)?;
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
    // The editor knows files by their whole paths, which would crowd out the rules that they are given for.
    let entry = &mention.document.entry;
    let folder = &entry[..entry.rfind(['/', '\\']).map_or(0, |slash| slash + 1)];
    let text = text.replace(&format!("({folder}"), "(");
    let range = places::range(&index.sources, mention.span);
    (!text.is_empty()).then(|| Hover { contents: markdown(text).into(), range: Some(range) })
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
        let kinds = index::kinds_at(entry, &workspace.files, options(), span);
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
    card(heading.unwrap_or(&definition.usage), &origin, &GameIndex::of(index).entry(definition).doc)
}

/// An action or a reply; or else, for a key, the form that reads it.
fn describe_keyword(mention: &Mention) -> Option<String> {
    let index = &mention.document.index;
    let before = &index.sources.text(mention.span.file)[..mention.span.range().end];
    let (head, _) = Caret::after(before)?.call();
    let mut entries: Vec<_> = mention.keyword_entries().collect();
    entries.sort_by_key(|it| (it.sort == manual::REPLY) != model::takes_reply(head));

    let key = format!(":{}", mention.name());
    let mut readers: Vec<_> = manual::forms(index).filter(|form| form.keys().any(|it| it == key)).collect();
    readers.sort_by_key(|form| form.name != head);

    let entry = GameIndex::of(index).in_full(entries.into_iter().chain(readers).next()?);
    Some(card(&entry.usage, entry.sort, &entry.doc))
}

/// Some code and its paragraphs, in Markdown.
pub fn card(code: &str, origin: &str, doc: &str) -> String {
    format!("```zlisp\n{code}\n```\n{}", format!("{origin}\n\n{doc}").trim())
}

pub fn markdown(value: String) -> MarkupContent {
    MarkupContent { kind: MarkupKind::Markdown, value }
}

pub fn definition(workspace: &mut Workspace, place: &TextDocumentPositionParams) -> Option<Location> {
    let mention = workspace.mention(place)?;
    Some(workspace.location(&mention.document.index.sources, mention.definition()?))
}

pub fn references(
    workspace: &mut Workspace,
    place: &TextDocumentPositionParams,
    with_declaration: bool,
) -> Option<Vec<Location>> {
    workspace.reread();
    let mention = workspace.mention(place)?;
    let mut locations = Vec::new();
    let mut seen = BTreeSet::new();
    for mention in workspace.in_every_story(mention) {
        let sources = &mention.document.index.sources;
        let left_out = if with_declaration { None } else { mention.definition() };
        let mut spans = mention.all();
        spans.sort_by_key(|span| sources.is_library(span.file));
        for span in spans {
            if Some(span) != left_out && seen.insert((sources.name(span.file).to_owned(), span.start)) {
                locations.push(workspace.location(sources, span));
            }
        }
    }
    Some(locations)
}
