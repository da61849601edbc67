//! Completion of names, keys and actions.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use zlisp_compiler::Span;
use zlisp_compiler::index::{Definition, Index, Referent, Sort};

use super::navigate::icons;
use super::places;
use super::workspace::{Document, Workspace};
use crate::manual;

/// By label. The first that is offered under a label stays.
type Offers = BTreeMap<String, Value>;

pub fn complete(workspace: &mut Workspace, params: &Value) -> Option<Value> {
    let Document { index, file, .. } = workspace.document(params)?;
    let text = index.sources.text(file);
    let end = places::offset(text, &params["position"])?;
    let before = &text[..end as usize];
    let typed = before.rsplit(is_delimiter).next()?.trim_start_matches(['\'', '@']);
    let span = Span { file, start: end - typed.len() as u32, end };
    let before = &before[..span.start as usize];
    let offers = match typed.starts_with(':') {
        true => keywords(&index),
        false => names(&index, span, before),
    };
    let range = places::range(&index.sources, span);
    let items = offers.into_iter().map(|(label, mut item)| {
        item["textEdit"] = json!({ "range": range, "newText": label });
        item["label"] = label.into();
        item
    });
    Some(items.collect())
}

fn is_delimiter(character: char) -> bool {
    character.is_whitespace() || "()[]{}\";`,".contains(character)
}

fn names(index: &Index, at: Span, before: &str) -> Offers {
    let mut offers = Offers::new();
    let form_start = before.rfind("\n(").unwrap_or(0);
    let so_far = Span { start: form_start as u32, end: at.start, ..at };
    for reference in &index.references {
        if reference.target == Referent::Local(reference.span) && so_far.contains(reference.span) {
            let kind = icons(Sort::Global).1;
            offers.insert(
                index.sources.excerpt(reference.span).into(),
                json!({ "kind": kind, "detail": "local" }),
            );
        }
    }
    let in_macro = ["(defmacro", "(defcomptime", "(comptime", "(at-link"]
        .iter()
        .any(|it| before[form_start..].contains(it));
    let is_offered = |it: &&Definition| match it.sort {
        Sort::Object => !before.ends_with('('),
        sort => in_macro || !sort.is_comptime(),
    };
    for definition in index.visible.iter().map(|&id| &index.definitions[id]).filter(is_offered) {
        offers.entry(definition.name.clone()).or_insert_with(|| offer(definition));
    }
    offers
}

fn keywords(index: &Index) -> Offers {
    let mut offers = Offers::new();
    let visible = || index.visible.iter().map(|&id| &index.definitions[id]);
    for key in visible().filter(|it| matches!(it.sort, Sort::Attribute | Sort::Property)) {
        offers.insert(format!(":{}", key.name), offer(key));
    }
    let actions = index.registry("world", "actions").iter().filter_map(|it| it.get("action")?.as_str());
    // A key that a macro reads for itself is no value in the story, but its documentation names it.
    let documented = visible().flat_map(|it| [&it.usage, &it.doc]).flat_map(|text| text.split(is_delimiter));
    let documented =
        documented.filter_map(|word| word.strip_prefix(':')).map(|word| word.trim_end_matches(['.', '…']));
    let others = index.keywords.iter().map(String::as_str).chain(documented).filter(|word| !word.is_empty());
    for (name, detail) in actions.map(|name| (name, "action")).chain(others.map(|name| (name, "keyword"))) {
        const ENUM_MEMBER: u8 = 20;
        offers.entry(format!(":{name}")).or_insert_with(|| json!({ "kind": ENUM_MEMBER, "detail": detail }));
    }
    offers
}

fn offer(definition: &Definition) -> Value {
    let documentation = format!("```zlisp\n{}\n```\n{}", definition.usage, definition.doc);
    json!({
        "kind": icons(definition.sort).1,
        "detail": manual::origin(definition, &definition.module),
        "documentation": { "kind": "markdown", "value": documentation },
    })
}
