//! Errors and warnings, for every file of every story that has a file open.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use zlisp_compiler::{Diagnostic, FileId, Sources, Span, compile};

use super::places;
use super::workspace::{Workspace, options};

/// The parameters of each notification to send. A file that is now clean gets an empty list.
pub fn all(workspace: &mut Workspace) -> Vec<Value> {
    let mut by_uri: BTreeMap<String, Vec<Value>> = BTreeMap::new();
    for entry in workspace.entries() {
        let build = compile(&entry.to_string_lossy(), &workspace.texts, options());
        let own: Vec<FileId> = build.sources.ids().filter(|&file| !build.sources.is_library(file)).collect();
        let Some(&first) = own.first() else { continue };
        for &file in &own {
            by_uri.entry(workspace.uri(&build.sources, file)).or_default();
        }
        for diagnostic in &build.diagnostics {
            let mut spans = diagnostic.labels.iter().map(|&(span, _)| span);
            let span =
                spans.find(|span| own.contains(&span.file)).unwrap_or(Span { file: first, start: 0, end: 0 });
            let converted = convert(workspace, &build.sources, diagnostic, span);
            let list = by_uri.entry(workspace.uri(&build.sources, span.file)).or_default();
            if !list.contains(&converted) {
                list.push(converted);
            }
        }
    }
    for uri in std::mem::replace(&mut workspace.diagnosed, by_uri.keys().cloned().collect()) {
        by_uri.entry(uri).or_default();
    }
    by_uri.into_iter().map(|(uri, diagnostics)| json!({ "uri": uri, "diagnostics": diagnostics })).collect()
}

fn convert(workspace: &Workspace, sources: &Sources, diagnostic: &Diagnostic, span: Span) -> Value {
    let (here, elsewhere): (Vec<_>, Vec<_>) = diagnostic.labels.iter().partition(|label| label.0 == span);
    let lines =
        [&diagnostic.message].into_iter().chain(here.iter().map(|label| &label.1)).chain(&diagnostic.notes);
    let related = elsewhere.iter().map(|(span, text)| {
        json!({ "location": workspace.location(sources, *span), "message": if text.is_empty() { "here" } else { text } })
    });
    json!({
        "range": places::range(sources, span),
        "severity": if diagnostic.is_error() { 1 } else { 2 },
        "source": "zlisp",
        "message": lines.filter(|line| !line.is_empty()).cloned().collect::<Vec<_>>().join("\n"),
        "relatedInformation": related.collect::<Vec<_>>(),
    })
}
