//! Where the author's own code lies in a story, and the parts of it that play ought to reach.

use std::collections::BTreeMap;

use zlisp_compiler::index::{Datum, Index};
use zlisp_compiler::{DebugMap, Sources, Span};

use super::records::{Registry, records};

/// The addresses of the instructions that came from each span of the author's files.
pub struct AuthorCode(BTreeMap<Span, Vec<usize>>);

/// A rule, or the body of an action, that the author wrote.
pub struct Rule {
    /// Its first line.
    pub heading: Span,
    pub body: Span,
}

impl AuthorCode {
    pub fn of(map: &DebugMap, sources: &Sources) -> AuthorCode {
        let mut code: BTreeMap<Span, Vec<usize>> = BTreeMap::new();
        for address in map.instruction_addresses() {
            for span in author_spans(map, sources, address) {
                code.entry(span).or_default().push(address);
            }
        }
        AuthorCode(code)
    }

    pub fn spans(&self) -> impl Iterator<Item = (Span, &[usize])> {
        self.0.iter().map(|(span, addresses)| (*span, addresses.as_slice()))
    }

    /// The instructions of all the code inside `outer`.
    pub fn within(&self, outer: Span) -> impl Iterator<Item = usize> {
        within(&self.0, outer).flatten().copied()
    }

    /// The rules that have any code, in source order.
    pub fn rules(&self, index: &Index) -> Vec<Rule> {
        let written = records(index, Registry::Rules).iter().chain(records(index, Registry::Actions));
        let mut rules: Vec<_> = written.filter_map(|record| rule(record, &index.sources)).collect();
        rules.retain(|rule| self.within(rule.body).next().is_some());
        rules.sort_by_key(|rule| rule.body);
        // A macro or a kind may make many rules from one text.
        rules.dedup_by_key(|rule| rule.body);
        rules
    }
}

/// What the author wrote that led to an instruction: its own form, and each inlined call of it.
pub fn author_spans(map: &DebugMap, sources: &Sources, address: usize) -> impl Iterator<Item = Span> {
    map.origins_at(address).filter_map(|origin| sources.authors_place(origin.span, origin.call_site))
}

/// The values whose spans lie inside `outer`.
pub fn within<T>(map: &BTreeMap<Span, T>, outer: Span) -> impl Iterator<Item = &T> {
    let candidates = map.range(Span { end: 0, ..outer }..=Span { start: outer.end, ..outer });
    candidates.filter(move |(span, _)| outer.contains(**span)).map(|(_, value)| value)
}

/// Such as `game.zl:12`.
pub fn place(sources: &Sources, span: Span) -> String {
    format!("{}:{}", sources.name(span.file), sources.line_column(span).0)
}

/// The text of the line on which a span starts.
pub fn first_line(sources: &Sources, span: Span) -> &str {
    sources.line(span.file, sources.line_column(span).0).trim()
}

fn rule(record: &Datum, sources: &Sources) -> Option<Rule> {
    let forms = record.get("body")?.items();
    let (first, last) = (forms.first()?.span, forms.last()?.span);
    let body = if first.file == last.file { Span { end: last.end.max(first.end), ..first } } else { first };
    let heading = record.get("form").or(record.get("action")).map_or(first, |form| form.span);
    let heading = if sources.is_library(heading.file) { first } else { heading };
    (!sources.is_library(body.file)).then_some(Rule { heading, body })
}
