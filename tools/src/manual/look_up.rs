//! Finding the page for a name, a library or a source.

use std::path::Path;

use anyhow::{Result, bail};
use zlisp_compiler::index::{Definition, Index};
use zlisp_compiler::{FileId, Loader, Options};

use super::page::{self, Layout, Page};
use super::{Entry, GameIndex, exports, keywords, libraries, visible};
use crate::project::{entry_name, is_source};

/// An entry, and the module that gives it.
type Meaning = (Entry, String);

/// What `name` means in `file`, or else in the libraries. With no name, the list of libraries.
pub fn look_up(
    loader: &dyn Loader,
    name: Option<&str>,
    file: Option<&Path>,
    layout: Layout,
) -> Result<String> {
    match name {
        None => Ok(page::contents(loader, layout)),
        Some(name) => Ok(page_of(loader, name, file)?.laid_out(layout)),
    }
}

fn page_of(loader: &dyn Loader, name: &str, file: Option<&Path>) -> Result<Page> {
    match file {
        Some(file) => describe(name, meanings_in_source(&index_of(loader, file)?.0, name)),
        None if is_source(Path::new(name)) => {
            let (index, file) = index_of(loader, Path::new(name))?;
            let is_own = |it: &&Definition| it.span.is_some_and(|it| !index.sources.is_library(it.file));
            let own = visible(&index).filter(is_own).collect();
            let game = GameIndex::of(&index);
            let mut page = Page::of_module(name, index.sources.text(file), &index, own, |it| game.entry(it));
            let actions = keywords(&index).into_iter().filter(|entry| game.concerns_author(entry));
            page.add_section("Actions", actions.map(|entry| game.in_full(entry)).collect());
            Ok(page)
        }
        None if libraries(loader).iter().any(|library| library == name) => Ok(Page::of_library(loader, name)),
        None => describe(
            name,
            libraries(loader).iter().flat_map(|it| meanings_in_library(loader, it, name)).collect(),
        ),
    }
}

fn index_of(loader: &dyn Loader, path: &Path) -> Result<(Index, FileId)> {
    let index = Index::new(entry_name(path)?, loader, Options::default(), &[]);
    match index.sources.ids().next() {
        Some(file) => Ok((index, file)),
        None => bail!("{}", index.diagnostics.first().map_or("cannot read the source", |it| &it.message)),
    }
}

/// Those that `name` may mean are in full.
fn meanings_in_source(index: &Index, name: &str) -> Vec<Meaning> {
    let game = GameIndex::of(index);
    let entry = |it: &Definition| if name.ends_with(&it.name) { game.entry(it) } else { Entry::of(it) };
    let names = visible(index).map(|it| (entry(it), it.module.clone()));
    let keywords = keywords_for(index, name).map(|entry| {
        let file = entry.span.map_or("", |span| index.sources.name(span.file)).to_owned();
        (entry, file)
    });
    names.chain(keywords).collect()
}

fn meanings_in_library(loader: &dyn Loader, library: &str, name: &str) -> Vec<Meaning> {
    let index = Index::of_libraries(&[library], loader);
    let entries = exports(&index, library).map(Entry::of).chain(keywords_for(&index, name));
    // Spans differ from one index to the next, and would hide that two libraries give the same.
    entries.map(|entry| (Entry { span: None, ..entry }, library.into())).collect()
}

/// The actions and the replies. The one called `name` is in full.
fn keywords_for(index: &Index, name: &str) -> impl Iterator<Item = Entry> {
    let is_meant = |entry: &Entry| entry.name[1..] == *name.trim_start_matches(':');
    keywords(index)
        .into_iter()
        .map(move |entry| if is_meant(&entry) { GameIndex::of(index).in_full(entry) } else { entry })
}

/// `take` means `:take` too, and `:lit?` means `lit?`.
fn describe(name: &str, all: Vec<Meaning>) -> Result<Page> {
    let bare = name.trim_start_matches(':');
    let is_meant = |(entry, module): &&Meaning| {
        let is_key = matches!(entry.sort, "attribute" | "property") || entry.name.starts_with(':');
        entry.name == name
            || is_key && entry.name.trim_start_matches(':') == bare
            || name.split_once('/') == Some((module, &entry.name))
    };
    let mut meanings: Vec<Meaning> = Vec::new();
    for (entry, module) in all.iter().filter(is_meant) {
        match meanings.iter_mut().find(|(known, _)| known == entry) {
            Some((_, modules)) => *modules = format!("{modules}, {module}"),
            None => meanings.push((entry.clone(), module.clone())),
        }
    }
    // A key that a form reads for itself is described with that form.
    if meanings.is_empty() && name.starts_with(':') {
        for (entry, module) in all.iter().filter(|(entry, _)| entry.keys().any(|key| key == name)) {
            if meanings.iter().all(|(known, _)| known != entry) {
                meanings.push((entry.clone(), module.clone()));
            }
        }
    }
    if meanings.is_empty() {
        let mut near: Vec<&str> = all.iter().map(|(entry, _)| entry.name.as_str()).collect();
        near.sort_unstable();
        near.dedup();
        match &similar::get_close_matches(name, &near, 3, 0.7)[..] {
            [] => bail!("nothing is called `{name}`; `zlisp doc` lists the libraries"),
            near => bail!("nothing is called `{name}`; did you mean `{}`?", near.join("` or `")),
        }
    }
    meanings.sort_by_key(|(entry, _)| entry.sort.starts_with("compile-time"));
    Ok(Page::of_entries(meanings))
}
