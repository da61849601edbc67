//! Renaming, which is refused if it would change what any name means.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Result, bail, ensure};
use lsp_types::{Range, TextDocumentPositionParams, TextEdit, WorkspaceEdit};
use zlisp_compiler::index::{Index, Referent};
use zlisp_compiler::{Diagnostic, FileId, Span};

use super::files::Files;
use super::mention::Mention;
use super::places;
use super::workspace::{Workspace, options};

pub fn prepare(workspace: &mut Workspace, place: &TextDocumentPositionParams) -> Result<Option<Range>> {
    let Some(mention) = workspace.mention(place) else { return Ok(None) };
    check_owned(&mention)?;
    Ok(Some(places::range(&mention.document.index.sources, mention.span)))
}

pub fn rename(
    workspace: &mut Workspace,
    place: &TextDocumentPositionParams,
    mut name: &str,
) -> Result<Option<WorkspaceEdit>> {
    // Not every editor says when a file changes on the disk, and an edit to old text would spoil it.
    workspace.reread();
    let Some(mention) = workspace.mention(place) else { return Ok(None) };
    let before = &mention.document.index.sources.text(mention.span.file)[..mention.span.start as usize];
    if before.ends_with(':') {
        name = name.strip_prefix(':').unwrap_or(name);
    }
    ensure!(is_name(name), "`{name}` is not a name");

    let mut changes = HashMap::new();
    for mention in workspace.in_every_story(mention) {
        check_owned(&mention)?;
        let sources = &mention.document.index.sources;
        let mut by_file: BTreeMap<FileId, Vec<Span>> = BTreeMap::new();
        for span in mention.all().into_iter().filter(|span| !sources.is_library(span.file)) {
            by_file.entry(span.file).or_default().push(span);
        }
        check_harmless(&mention, name, &by_file, workspace.files.clone())?;
        for (file, spans) in by_file {
            let edits = spans
                .iter()
                .map(|&span| TextEdit { range: places::range(sources, span), new_text: name.into() });
            changes.entry(workspace.uri(sources, file)).or_insert(edits.collect());
        }
    }
    Ok(Some(WorkspaceEdit { changes: Some(changes), ..Default::default() }))
}

fn check_owned(mention: &Mention) -> Result<()> {
    let (sources, name) = (&mention.document.index.sources, mention.name());
    match (mention.referent, mention.definition()) {
        (None, _) if mention.all().iter().any(|span| sources.is_library(span.file)) => {
            bail!("`:{name}` belongs to a library")
        }
        (None, _) => Ok(()),
        (Some(Referent::File(_)), _) => bail!("{name} is a file, not a name"),
        (_, None) => bail!("`{name}` is built in"),
        (_, Some(span)) if sources.is_library(span.file) => bail!("`{name}` belongs to a library"),
        (_, Some(span)) if sources.excerpt(span) != name => bail!("`{name}` is made by a macro"),
        _ => Ok(()),
    }
}

/// Makes the change in a copy of the story, and compares the two.
fn check_harmless(
    mention: &Mention,
    name: &str,
    by_file: &BTreeMap<FileId, Vec<Span>>,
    mut files: Files,
) -> Result<()> {
    let before = &mention.document.index;
    for (&file, spans) in by_file {
        let old = before.sources.text(file);
        let mut new = String::new();
        let mut copied = 0;
        for span in spans {
            new.extend([&old[copied..span.range().start], name]);
            copied = span.range().end;
        }
        files.edited.insert(before.sources.name(file).into(), new + &old[copied..]);
    }
    let after = Index::new(&mention.document.entry, &files, options(), &[]);
    if errors(&after).count() > errors(before).count() {
        let new = errors(&after).find(|it| errors(before).all(|old| old.message != it.message));
        bail!("that would make an error: {}", new.map_or("", |it| &it.message));
    }
    let merges_keywords =
        mention.referent.is_none() && name != mention.name() && !mention.keywords_spelt(name).is_empty();
    ensure!(
        !merges_keywords && keeps_bindings(before, &after),
        "`{name}` would clash with another use of that name"
    );
    Ok(())
}

fn errors(index: &Index) -> impl Iterator<Item = &Diagnostic> {
    index.diagnostics.iter().filter(|it| it.is_error())
}

fn keeps_bindings(before: &Index, after: &Index) -> bool {
    let (old, new) = (bindings(before), bindings(after));
    // With an error, some names have no meaning yet, and may rightly gain one.
    old == new || errors(before).next().is_some() && old.len() < new.len()
}

/// For each of the author's references in order, the first one that means the same.
fn bindings(index: &Index) -> Vec<usize> {
    let mut firsts = HashMap::new();
    let own = index.references.iter().filter(|it| !index.sources.is_library(it.span.file));
    own.enumerate().map(|(number, it)| *firsts.entry(it.target).or_insert(number)).collect()
}

fn is_name(text: &str) -> bool {
    !text.is_empty()
        && !text.contains(|it: char| it.is_whitespace() || "()[]{}\";`,\\".contains(it))
        && !text.starts_with([':', '#', '\'', '&'])
        && !matches!(text, "nil" | "true" | "false" | "else")
        && text.parse::<i64>().is_err()
}
