//! Completion of names, keys and actions.

use std::collections::HashSet;

use serde_json::{Value, json};
use zlisp_compiler::Span;
use zlisp_compiler::index::{Definition, Index, Referent, Sort};

use super::caret::Caret;
use super::navigate::{card, icons};
use super::places;
use super::workspace::{Document, Workspace};
use crate::manual::{self, Entry};

// The protocol's kinds of completion, besides those of `icons`.
const VARIABLE: u8 = 6;
const MODULE: u8 = 9;
const KEYWORD: u8 = 20;

/// A label, and the rest of its item.
type Offer = (String, Value);

pub fn complete(workspace: &mut Workspace, params: &Value) -> Option<Value> {
    let Document { index, file, .. } = workspace.document(params)?;
    let text = index.sources.text(file);
    let end = places::offset(text, &params["position"])?;
    let Some(caret) = Caret::after(&text[..end as usize]) else { return Some(json!([])) };
    let span = Span { file, start: end - caret.typed.len() as u32, end };
    let offers = match (caret.call(), caret.typed.split_once('/')) {
        (("use", _), _) => manual::libraries().into_iter().map(|it| plain(it, MODULE, "library")).collect(),
        _ if caret.typed.starts_with(':') => keywords(&index, &caret, span),
        (_, Some((module, _))) if !module.is_empty() => qualified(&index, module),
        _ => names(&index, &caret, span),
    };
    // The likeliest come first, and the first under each label stays.
    let (range, mut seen) = (places::range(&index.sources, span), HashSet::new());
    let offers = offers.into_iter().filter(|(label, _)| seen.insert(label.clone()));
    let items = offers.enumerate().map(|(rank, (label, mut item))| {
        item["sortText"] = format!("{rank:05}").into();
        item["textEdit"] = json!({ "range": range, "newText": label });
        item["label"] = label.into();
        item
    });
    Some(items.collect())
}

fn names(index: &Index, caret: &Caret, typed: Span) -> Vec<Offer> {
    let so_far = Span { start: caret.form_start as u32, end: typed.start, ..typed };
    let bindings = index.references.iter().rev().filter(|it| it.target == Referent::Local(it.span));
    let locals = bindings.filter(|it| so_far.contains(it.span));
    let locals = locals.map(|it| plain(index.sources.excerpt(it.span).into(), VARIABLE, "local"));

    let in_macro = caret.is_within(&["defmacro", "defcomptime", "comptime", "at-link"]);
    let is_offered = |it: &&Definition| match it.sort {
        Sort::Object => !caret.is_at_head(),
        sort => in_macro || !sort.is_comptime(),
    };
    let mut definitions: Vec<_> = manual::visible(index).filter(is_offered).collect();
    definitions.sort_by_key(|it| (it.span.is_none_or(|span| index.sources.is_library(span.file)), &it.name));
    let constants = ["nil", "true", "false"].map(|it| plain(it.into(), icons(Sort::Constant).1, "constant"));
    let constants = constants.into_iter().filter(|_| !caret.is_at_head());
    locals.chain(definitions.into_iter().map(|it| defined("", it))).chain(constants).collect()
}

fn qualified(index: &Index, module: &str) -> Vec<Offer> {
    let is_offered = |it: &&Definition| it.module == module && it.is_exported && !it.sort.is_comptime();
    index.definitions.iter().filter(is_offered).map(|it| defined(&format!("{module}/"), it)).collect()
}

fn keywords(index: &Index, caret: &Caret, typed: Span) -> Vec<Offer> {
    let entries = manual::keywords(index);
    let of_sort = |sort| {
        let entries = entries.iter().filter(move |it| it.sort == sort);
        entries.map(|it| documented(it.name.clone(), KEYWORD, it.sort, it))
    };
    let (head, position) = caret.call();
    let called = index.lookup(head).find(|it| it.sort != Sort::Object).map(Entry::of);
    let parameter = called.as_ref().and_then(|it| it.usage.trim_end_matches(')').split(' ').nth(position));
    match (head, parameter) {
        (_, Some("action" | "actions" | "verb" | "verbs")) => return of_sort(manual::ACTION).collect(),
        ("defmessage", Some("key")) => return of_sort(manual::REPLY).collect(),
        _ => {}
    }
    // A key that a macro reads for itself is no definition, but the macro's docstring names it.
    let keys_of = |entry: &Entry| -> Vec<Offer> {
        entry
            .keys()
            .map(|key| documented(key.into(), KEYWORD, &format!("see {}", entry.name), entry))
            .collect()
    };
    let fields = manual::visible(index).filter(|it| matches!(it.sort, Sort::Attribute | Sort::Property));
    let mut offers: Vec<_> = fields.map(|it| defined(":", it)).chain(of_sort(manual::ACTION)).collect();
    let known: HashSet<_> = offers.iter().map(|offer| offer.0.clone()).collect();
    offers.splice(..0, called.iter().flat_map(keys_of).filter(|offer| !known.contains(&offer.0)));
    offers.extend(manual::forms(index).flat_map(|it| keys_of(&it)));

    let own = index.sources.ids().filter(|&file| !index.sources.is_library(file));
    let written = own
        .flat_map(|file| index.keywords_in(file))
        .filter(|it| (it.file, it.start) != (typed.file, typed.start + 1));
    offers.extend(written.map(|span| plain(format!(":{}", index.sources.excerpt(span)), KEYWORD, "keyword")));
    offers
}

fn plain(label: String, kind: u8, detail: &str) -> Offer {
    (label, json!({ "kind": kind, "detail": detail }))
}

fn documented(label: String, kind: u8, detail: &str, entry: &Entry) -> Offer {
    let (label, mut item) = plain(label, kind, detail);
    item["documentation"] = json!({ "kind": "markdown", "value": card(&entry.usage, "", &entry.doc) });
    (label, item)
}

fn defined(prefix: &str, definition: &Definition) -> Offer {
    let entry = Entry::of(definition);
    let detail = format!("{} in {}", entry.sort, definition.module);
    documented(format!("{prefix}{}", entry.name), icons(definition.sort).1, &detail, &entry)
}
