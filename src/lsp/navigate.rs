//! Hover, definitions, references and the outline.

use serde_json::{Value, json};
use zlisp_compiler::Span;
use zlisp_compiler::index::{self, Index, Referent, Sort};

use super::places;
use super::workspace::{Document, Workspace, options};
use crate::manual;

pub fn hover(workspace: &mut Workspace, params: &Value) -> Option<Value> {
    let (Document { entry, index, .. }, reference) = workspace.reference(params)?;
    let text = match reference.target {
        Referent::Local(binding) => {
            let (line, _) = index.sources.line_column(binding);
            format!("```zlisp\n{}\n```\nlocal, bound on line {line}", index.sources.excerpt(binding))
        }
        Referent::Definition(id) => {
            let definition = &index.definitions[id];
            let verb = match definition.sort {
                Sort::Global | Sort::Property | Sort::Table => Some("holding"),
                Sort::Function => Some("giving"),
                _ => None,
            };
            let kind = verb.zip(definition.span).and_then(|(verb, span)| {
                let kinds = index::kinds_at(&entry, &workspace.texts, options(), span);
                let names: Vec<_> = kinds.iter().map(|kind| format!("`{}`", kind.name())).collect();
                (!names.is_empty()).then(|| format!(", {verb} {}", names.join(" or ")))
            });
            let origin = manual::origin(definition, &definition.module) + &kind.unwrap_or_default();
            format!("```zlisp\n{}\n```\n{origin}\n\n{}", definition.usage, definition.doc)
        }
        _ => return None,
    };
    let contents = json!({ "kind": "markdown", "value": text.trim_end() });
    Some(json!({ "contents": contents, "range": places::range(&index.sources, reference.span) }))
}

pub fn definition(workspace: &mut Workspace, params: &Value) -> Option<Value> {
    let (Document { index, .. }, reference) = workspace.reference(params)?;
    Some(workspace.location(&index.sources, place_of(&index, reference.target)?))
}

pub fn references(workspace: &mut Workspace, params: &Value) -> Option<Value> {
    let (Document { index, .. }, reference) = workspace.reference(params)?;
    let left_out =
        place_of(&index, reference.target).filter(|_| params["context"]["includeDeclaration"] == false);
    let spans = mentions(&index, reference.target).filter(|&span| Some(span) != left_out);
    Some(spans.map(|span| workspace.location(&index.sources, span)).collect())
}

pub fn outline(workspace: &mut Workspace, params: &Value) -> Option<Value> {
    let Document { index, file, .. } = workspace.document(params)?;
    let sources = &index.sources;
    let mut written: Vec<_> =
        index.definitions.iter().filter_map(|it| Some((it.form?, it.span?, it))).collect();
    written.retain(|&(form, span, it)| {
        form.file == file && form.contains(span) && sources.excerpt(span).trim_matches('"') == it.name
    });
    written.sort_by_key(|&(_, span, _)| span);
    let symbols = written.into_iter().map(|(form, span, definition)| {
        let head = sources.excerpt(form).trim_start_matches('(').split_whitespace().next();
        json!({
            "name": definition.name,
            "detail": head,
            "kind": icons(definition.sort).0,
            "range": places::range(sources, form),
            "selectionRange": places::range(sources, span),
        })
    });
    Some(symbols.collect())
}

/// Where something is defined, unless it is built in.
pub fn place_of(index: &Index, target: Referent) -> Option<Span> {
    match target {
        Referent::Local(binding) => Some(binding),
        Referent::Definition(id) => index.definitions[id].span,
        Referent::File(file) => Some(Span { file, start: 0, end: 0 }),
        _ => None,
    }
}

pub fn mentions(index: &Index, target: Referent) -> impl Iterator<Item = Span> {
    index.references.iter().filter(move |it| it.target == target).map(|it| it.span)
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
