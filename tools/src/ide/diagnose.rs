//! Errors and warnings, for every file of every story that has a file open.

use std::collections::BTreeMap;

use lsp_types::{DiagnosticRelatedInformation, DiagnosticSeverity, PublishDiagnosticsParams, Uri};
use zlisp_compiler::{Diagnostic, FileId, Sources, Span, compile};

use super::places;
use super::workspace::{Workspace, options};

/// A file that is now clean gets an empty list.
pub fn all(workspace: &mut Workspace) -> Vec<PublishDiagnosticsParams> {
    let mut by_uri: BTreeMap<String, Vec<lsp_types::Diagnostic>> = BTreeMap::new();
    for entry in workspace.entries() {
        let build = compile(&entry.to_string_lossy(), &workspace.files, options());
        let own: Vec<FileId> = build.sources.ids().filter(|&file| !build.sources.is_library(file)).collect();
        let Some(&first) = own.first() else { continue };
        for &file in &own {
            by_uri.entry(workspace.uri(&build.sources, file).0).or_default();
        }
        for diagnostic in &build.diagnostics {
            let mut spans = diagnostic.labels.iter().map(|&(span, _)| span);
            let span =
                spans.find(|span| own.contains(&span.file)).unwrap_or(Span { file: first, start: 0, end: 0 });
            let converted = convert(workspace, &build.sources, diagnostic, span);
            let list = by_uri.entry(workspace.uri(&build.sources, span.file).0).or_default();
            if !list.contains(&converted) {
                list.push(converted);
            }
        }
    }
    for uri in std::mem::replace(&mut workspace.diagnosed, by_uri.keys().cloned().collect()) {
        by_uri.entry(uri).or_default();
    }
    let mut lists = Vec::new();
    for (uri, diagnostics) in by_uri {
        lists.push(PublishDiagnosticsParams { uri: Uri(uri), version: None, diagnostics });
    }
    lists
}

fn convert(
    workspace: &Workspace,
    sources: &Sources,
    diagnostic: &Diagnostic,
    span: Span,
) -> lsp_types::Diagnostic {
    let mut lines = vec![diagnostic.message.as_str()];
    let mut related = Vec::new();
    for (place, label) in &diagnostic.labels {
        if *place == span {
            lines.push(label);
        } else {
            let message = if label.is_empty() { "here" } else { label }.into();
            related.push(DiagnosticRelatedInformation {
                location: workspace.location(sources, *place),
                message,
            });
        }
    }
    lines.extend(diagnostic.notes.iter().map(String::as_str));
    lines.retain(|line| !line.is_empty());
    let severity =
        if diagnostic.is_error() { DiagnosticSeverity::Error } else { DiagnosticSeverity::Warning };
    lsp_types::Diagnostic {
        range: places::range(sources, span),
        severity: Some(severity),
        source: Some("zlisp".into()),
        message: lines.join("\n").into(),
        related_information: Some(related),
        ..Default::default()
    }
}
