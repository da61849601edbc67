//! The list of what a file defines.

use lsp_types::{DocumentSymbol, SymbolKind, Uri};
use zlisp_compiler::Span;
use zlisp_compiler::index::{Index, Sort};

use super::places;
use super::workspace::{Document, Workspace};
use crate::manual;

#[derive(PartialEq)]
struct Symbol {
    name: String,
    kind: SymbolKind,
    name_span: Span,
    form: Span,
}

pub fn outline(workspace: &mut Workspace, uri: &Uri) -> Option<Vec<DocumentSymbol>> {
    let Document { index, file, .. } = workspace.document(uri)?;
    let sources = &index.sources;
    let mut symbols = definitions(&index);
    symbols.extend(actions(&index));
    symbols.retain(|symbol| symbol.form.file == file && symbol.form.contains(symbol.name_span));
    symbols.sort_by_key(|symbol| (symbol.name_span, symbol.form, u32::from(symbol.kind)));
    symbols.dedup();

    let mut outline = Vec::new();
    for Symbol { name, kind, name_span, form } in symbols {
        let head = sources.excerpt(form).trim_start_matches('(').split_whitespace().next();
        #[expect(deprecated, reason = "the type has no default, so each field must be named")]
        outline.push(DocumentSymbol {
            name,
            detail: head.map(String::from),
            kind,
            tags: None,
            deprecated: None,
            range: places::range(sources, form),
            selection_range: places::range(sources, name_span),
            children: None,
        });
    }
    Some(outline)
}

/// Leaves out those whose names a macro made up.
fn definitions(index: &Index) -> Vec<Symbol> {
    let mut symbols = Vec::new();
    for definition in &index.definitions {
        if let (Some(name_span), Some(form)) = (definition.span, definition.form)
            && index.sources.excerpt(name_span).trim_matches('"') == definition.name
        {
            symbols.push(Symbol {
                name: definition.name.clone(),
                kind: kind_of(definition.sort),
                name_span,
                form,
            });
        }
    }
    symbols
}

/// An action's form is that of the function which it defines.
fn actions(index: &Index) -> Vec<Symbol> {
    let mut symbols = Vec::new();
    for entry in manual::keywords(index) {
        let mut forms = index.definitions.iter().filter_map(|definition| definition.form);
        if entry.sort == manual::ACTION
            && let Some(name_span) = entry.span
            && let Some(form) = forms.find(|form| form.contains(name_span))
        {
            symbols.push(Symbol { name: entry.name, kind: SymbolKind::Event, name_span, form });
        }
    }
    symbols
}

/// The nearest that the protocol has.
fn kind_of(sort: Sort) -> SymbolKind {
    match sort {
        Sort::SpecialForm | Sort::Macro => SymbolKind::Operator,
        Sort::Constant | Sort::ComptimeValue => SymbolKind::Constant,
        Sort::Global | Sort::Context => SymbolKind::Variable,
        Sort::Table | Sort::Registry => SymbolKind::Array,
        Sort::Attribute | Sort::Property => SymbolKind::Property,
        Sort::Object => SymbolKind::Object,
        _ => SymbolKind::Function,
    }
}
