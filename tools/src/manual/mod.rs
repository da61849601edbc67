//! The manual that is made from docstrings, for `zlisp doc` and for editors.

pub mod page;

use std::collections::BTreeMap;

use zlisp_compiler::index::{Datum, Definition, Index, Sort};
use zlisp_compiler::{Loader, Span};

use crate::project::Disk;

/// What the manual says of one name.
#[derive(Clone, PartialEq)]
pub struct Entry {
    /// A keyword has its colon.
    pub name: String,
    pub usage: String,
    /// Such as "macro".
    pub sort: &'static str,
    pub doc: String,
    /// Where its name is written. None if it is built in.
    pub span: Option<Span>,
}

pub const ACTION: &str = "action";
pub const REPLY: &str = "reply";

impl Entry {
    pub fn of(definition: &Definition) -> Entry {
        let sort = match definition.sort {
            Sort::Function if definition.span.is_none() => "built-in function",
            sort => sort.noun(),
        };
        let Definition { name, usage, doc, span, .. } = definition.clone();
        Entry { name, usage, sort, doc, span }
    }

    /// The keywords that it speaks of. `:key` only stands for any key.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        let is_break = |it: char| it.is_whitespace() || "()[]{}\"`,;.…".contains(it);
        let words = self.usage.split(is_break).chain(self.doc.split(is_break));
        words.filter(|word| word.len() > 1 && word.starts_with(':') && *word != ":key")
    }
}

/// The bundled libraries, with `core` first.
pub fn libraries() -> Vec<String> {
    let mut names = Disk.library_names();
    names.sort_by_key(|name| (name != "core", name.clone()));
    names.dedup();
    names
}

/// What the entry module can mention without a qualifier.
pub fn visible(index: &Index) -> impl Iterator<Item = &Definition> {
    index.visible.iter().map(|&id| &index.definitions[id])
}

/// The macros and then the special forms, which are all that can read keys for themselves.
pub fn forms(index: &Index) -> impl Iterator<Item = Entry> {
    let of_sort = |sort| visible(index).filter(move |it| it.sort == sort).map(Entry::of);
    of_sort(Sort::Macro).chain(of_sort(Sort::SpecialForm))
}

/// What `(use library)` gives, in order of definition. For `core`, what needs no `use`.
pub fn exports<'a>(index: &'a Index, library: &str) -> impl Iterator<Item = &'a Definition> {
    let is_core = library == "core";
    visible(index).filter(move |it| (it.module == "core") == is_core)
}

/// The actions and then the replies, which keywords name. Of two with one name, the later counts.
pub fn keywords(index: &Index) -> Vec<Entry> {
    let entry = |sort, keyword: &Datum, doc| {
        let name = format!(":{}", keyword.as_str()?);
        let has_colon = index.sources.excerpt(keyword.span).starts_with(':');
        let span = Span { start: keyword.span.start + u32::from(has_colon), ..keyword.span };
        Some(((sort, name.clone()), Entry { usage: name.clone(), name, sort, doc, span: Some(span) }))
    };
    let actions = index.registry("world", "actions").iter().filter_map(|record| {
        let lines = record.get("grammar").map_or(&[][..], Datum::items).iter().filter_map(Datum::as_str);
        let grammar = lines.map(|line| format!("`{line}`")).collect::<Vec<_>>().join(", ");
        let doc = record.get("doc").and_then(Datum::as_str).unwrap_or_default();
        entry(ACTION, record.get("action")?, format!("{doc}\n\n{grammar}").trim().into())
    });
    let replies = index.registry("world", "messages").iter().filter_map(|record| {
        let words: Vec<_> = index.sources.excerpt(record.get("text")?.span).split_whitespace().collect();
        entry(REPLY, record.get("key")?, format!("`{}`", words.join(" ")))
    });
    BTreeMap::from_iter(actions.chain(replies)).into_values().collect()
}

/// The comment that opens a file.
pub fn introduction(text: &str) -> String {
    let lines = text.lines().take_while(|line| line.starts_with(';')).map(|it| it.trim_start_matches(';'));
    lines.map(|line| line.strip_prefix(' ').unwrap_or(line)).collect::<Vec<_>>().join("\n")
}
