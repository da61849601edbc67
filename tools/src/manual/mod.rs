//! The manual that is made from docstrings, for `zlisp doc` and for editors.

mod game_index;
mod look_up;
mod page;

use std::collections::BTreeMap;

use zlisp_compiler::index::{Definition, Index, Sort};
use zlisp_compiler::{Loader, Span};

pub(crate) use self::game_index::GameIndex;
pub use self::look_up::look_up;
pub use self::page::Layout;
use crate::model::{self, Keyword};

/// What the manual says of one name.
#[derive(Clone, PartialEq)]
pub(crate) struct Entry {
    /// A keyword has its colon.
    pub name: String,
    pub usage: String,
    /// Such as "macro".
    pub sort: &'static str,
    pub doc: String,
    /// Where its name is written. None if it is built in.
    pub span: Option<Span>,
}

pub(crate) const ACTION: &str = "action";
pub(crate) const REPLY: &str = "reply";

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
pub(crate) fn libraries(loader: &dyn Loader) -> Vec<String> {
    let mut names = loader.library_names();
    names.sort_by_key(|name| (name != "core", name.clone()));
    names.dedup();
    names
}

/// What the entry module can mention without a qualifier.
pub(crate) fn visible(index: &Index) -> impl Iterator<Item = &Definition> {
    index.visible.iter().map(|&id| &index.definitions[id])
}

/// The macros and then the special forms, which are all that can read keys for themselves.
pub(crate) fn forms(index: &Index) -> impl Iterator<Item = Entry> {
    let of_sort = |sort| visible(index).filter(move |it| it.sort == sort).map(Entry::of);
    of_sort(Sort::Macro).chain(of_sort(Sort::SpecialForm))
}

/// What `(use library)` gives, in order of definition. For `core`, what needs no `use`.
pub(crate) fn exports<'a>(index: &'a Index, library: &str) -> impl Iterator<Item = &'a Definition> {
    let is_core = library == "core";
    visible(index).filter(move |it| (it.module == "core") == is_core)
}

/// The actions and then the replies, which keywords name. Of two with one name, the later counts.
pub(crate) fn keywords(index: &Index) -> Vec<Entry> {
    let mut entries = BTreeMap::new();
    let mut add = |sort, keyword: Keyword, doc| {
        let name = format!(":{}", keyword.name);
        let entry = Entry { usage: name.clone(), name: name.clone(), sort, doc, span: Some(keyword.span) };
        entries.insert((sort, name), entry);
    };
    for action in model::actions(index) {
        let grammar: Vec<_> = action.grammar.iter().map(|line| format!("`{line}`")).collect();
        add(ACTION, action.keyword, format!("{}\n\n{}", action.doc, grammar.join(", ")).trim().into());
    }
    for reply in model::replies(index) {
        add(REPLY, reply.keyword, format!("`{}`", reply.source));
    }
    entries.into_values().collect()
}

/// The comment that opens a file.
pub(crate) fn introduction(text: &str) -> String {
    let lines = text.lines().take_while(|line| line.starts_with(';')).map(|it| it.trim_start_matches(';'));
    lines.map(|line| line.strip_prefix(' ').unwrap_or(line)).collect::<Vec<_>>().join("\n")
}
