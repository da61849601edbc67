//! Renaming, which is refused if it would change what any name means.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};
use zlisp_compiler::index::{Index, Reference, Referent};
use zlisp_compiler::{Diagnostic, FileId, Span};

use super::navigate::{mentions, place_of};
use super::places;
use super::workspace::{Document, Workspace, options};

pub fn prepare(workspace: &mut Workspace, params: &Value) -> Result<Option<Value>> {
    let Some((Document { index, .. }, reference)) = workspace.reference(params) else { return Ok(None) };
    check_owned(&index, reference)?;
    Ok(Some(places::range(&index.sources, reference.span)))
}

pub fn rename(workspace: &mut Workspace, params: &Value) -> Result<Option<Value>> {
    let Some((Document { entry, index, .. }, reference)) = workspace.reference(params) else {
        return Ok(None);
    };
    check_owned(&index, reference)?;
    let name = params["newName"].as_str().unwrap_or_default();
    ensure!(is_name(name), "`{name}` is not a name");
    let mut by_file: BTreeMap<FileId, Vec<Span>> = BTreeMap::new();
    for span in mentions(&index, reference.target).filter(|span| !index.sources.is_library(span.file)) {
        by_file.entry(span.file).or_default().push(span);
    }

    let mut renamed = workspace.texts.clone();
    for (&file, spans) in &by_file {
        let mut text = index.sources.text(file).to_owned();
        spans.iter().rev().for_each(|span| text.replace_range(span.range(), name));
        renamed.0.insert(index.sources.name(file).into(), text);
    }
    let after = Index::new(&entry, &renamed, options(), &[]);
    let errors = |index: &Index| index.diagnostics.iter().filter(|it| it.is_error()).count();
    if errors(&after) > errors(&index) {
        let is_new =
            |it: &&Diagnostic| it.is_error() && index.diagnostics.iter().all(|old| old.message != it.message);
        bail!(
            "that would make an error: {}",
            after.diagnostics.iter().find(is_new).map_or("", |it| &it.message)
        );
    }
    // With an error, some names have no meaning yet, and may rightly gain one.
    ensure!(
        errors(&index) > 0 || bindings(&after) == bindings(&index),
        "`{name}` would clash with another use of that name"
    );

    let edit = |span: &Span| json!({ "range": places::range(&index.sources, *span), "newText": name });
    let changes = by_file
        .iter()
        .map(|(&file, spans)| (workspace.uri(&index.sources, file), spans.iter().map(edit).collect()));
    Ok(Some(json!({ "changes": changes.collect::<serde_json::Map<String, Value>>() })))
}

fn check_owned(index: &Index, reference: Reference) -> Result<()> {
    let (sources, name) = (&index.sources, index.sources.excerpt(reference.span));
    match place_of(index, reference.target) {
        _ if matches!(reference.target, Referent::File(_)) => bail!("{name} is a file, not a name"),
        None => bail!("`{name}` is built in"),
        Some(span) if sources.is_library(span.file) => bail!("`{name}` belongs to a library"),
        Some(span) if sources.excerpt(span) != name => bail!("`{name}` is made by a macro"),
        Some(_) => Ok(()),
    }
}

fn is_name(text: &str) -> bool {
    !text.is_empty()
        && !text.contains(|it: char| it.is_whitespace() || "()[]{}\";`,\\".contains(it))
        && !text.starts_with([':', '#', '\'', '&'])
        && !matches!(text, "nil" | "true" | "false" | "else")
        && text.parse::<i64>().is_err()
}

/// For each of the author's references in order, the first one that means the same.
fn bindings(index: &Index) -> Vec<usize> {
    let mut firsts = HashMap::new();
    let own = index.references.iter().filter(|it| !index.sources.is_library(it.span.file));
    own.enumerate().map(|(number, it)| *firsts.entry(it.target).or_insert(number)).collect()
}
