//! `zlisp doc`: shows what a name means, from its docstring.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail};
use zlisp_compiler::index::{Definition, Index};
use zlisp_compiler::{FileId, Options};

use zlisp_tools::manual::page::{self, Page};
use zlisp_tools::manual::{self, Entry};
use zlisp_tools::project::{Disk, entry_name, is_source};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  zlisp doc descendants       one name, in any library
  zlisp doc :take             an action, a reply or a key
  zlisp doc adventure         all of a library
  zlisp doc load-of game.zl   a name as your own source sees it
  zlisp doc game.zl           all that your source defines")]
pub struct Args {
    /// A form, a function or any other name; a library; or a .zl source [default: list the libraries]
    #[arg(allow_hyphen_values = true)]
    name: Option<String>,
    /// A .zl source to look in, instead of the libraries
    file: Option<PathBuf>,
    /// Write Markdown
    #[arg(long)]
    markdown: bool,
}

/// An entry, and the module that gives it.
type Meaning = (Entry, String);

pub fn run(args: &Args) -> Result<ExitCode> {
    let text = match &args.name {
        None => page::contents(args.markdown),
        Some(name) if args.markdown => page_of(name, args.file.as_deref())?.in_markdown(),
        Some(name) => page_of(name, args.file.as_deref())?.for_terminal(),
    };
    anstream::stdout().write_all(text.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}

fn page_of(name: &str, file: Option<&Path>) -> Result<Page> {
    match file {
        Some(file) => describe(name, meanings_in_source(&index_of(file)?.0)),
        None if is_source(Path::new(name)) => {
            let (index, file) = index_of(Path::new(name))?;
            let is_own = |it: &&Definition| it.span.is_some_and(|it| !index.sources.is_library(it.file));
            let own = manual::visible(&index).filter(is_own).collect();
            Ok(Page::of_module(name, index.sources.text(file), &index, own))
        }
        None if manual::libraries().iter().any(|library| library == name) => Ok(Page::of_library(name)),
        None => describe(name, manual::libraries().iter().flat_map(|it| meanings_in_library(it)).collect()),
    }
}

fn index_of(path: &Path) -> Result<(Index, FileId)> {
    let index = Index::new(entry_name(path)?, &Disk, Options::default(), &[]);
    match index.sources.ids().next() {
        Some(file) => Ok((index, file)),
        None => bail!("{}", index.diagnostics.first().map_or("cannot read the source", |it| &it.message)),
    }
}

fn meanings_in_source(index: &Index) -> Vec<Meaning> {
    let names = manual::visible(index).map(|it| (Entry::of(it), it.module.clone()));
    let keywords = manual::keywords(index).into_iter().map(|entry| {
        let file = entry.span.map_or("", |span| index.sources.name(span.file)).to_owned();
        (entry, file)
    });
    names.chain(keywords).collect()
}

fn meanings_in_library(library: &str) -> Vec<Meaning> {
    let index = Index::of_libraries(&[library], &Disk);
    let entries = manual::exports(&index, library).map(Entry::of).chain(manual::keywords(&index));
    // Spans differ from one index to the next, and would hide that two libraries give the same.
    entries.map(|entry| (Entry { span: None, ..entry }, library.into())).collect()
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
