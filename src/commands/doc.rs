//! `zlisp doc`: shows what a name means, from its docstring.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use zlisp_compiler::Options;
use zlisp_compiler::index::{Definition, Index};

use crate::manual;
use crate::project::{Disk, entry_name};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  zlisp doc descendants       one name, in any library
  zlisp doc adventure         all of a library
  zlisp doc load-of game.zl   a name as your own source sees it")]
pub struct Args {
    /// A form, a function or any other name, or a library; without it, the libraries are listed
    #[arg(allow_hyphen_values = true)]
    name: Option<String>,
    /// A .zl source to look in, instead of the libraries
    file: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let libraries = manual::libraries();
    let text = match (&args.name, &args.file) {
        (None, _) => format!("Give a name, or one of the libraries: {}.\n", libraries.join(", ")),
        (Some(name), None) if libraries.contains(name) => manual::page(name),
        (Some(name), None) => {
            let indexes: Vec<_> = libraries.iter().map(|it| Index::of_libraries(&[it], &Disk)).collect();
            let entries = libraries.iter().zip(&indexes).flat_map(|(library, index)| {
                manual::exports(index, library)
                    .into_iter()
                    .map(move |definition| (library.as_str(), definition))
            });
            describe(name, &entries.collect::<Vec<_>>())?
        }
        (Some(name), Some(file)) => {
            let index = Index::new(entry_name(file)?, &Disk, Options::default(), &[]);
            if let (None, Some(unreadable)) = (index.sources.ids().next(), index.diagnostics.first()) {
                bail!("{}", unreadable.message);
            }
            let visible = index.visible.iter().map(|&id| &index.definitions[id]);
            describe(name, &visible.map(|it| (it.module.as_str(), it)).collect::<Vec<_>>())?
        }
    };
    anstream::stdout().write_all(text.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}

/// Every meaning of a name among `entries`, each of which is a module and what it gives.
fn describe(name: &str, entries: &[(&str, &Definition)]) -> Result<String> {
    let bare = name.trim_start_matches(':');
    let is_meant = |(module, it): &&(&str, &Definition)| {
        it.name == bare || bare.split_once('/') == Some((module, &it.name))
    };
    let mut meanings: Vec<(&Definition, Vec<&str>)> = Vec::new();
    for &(module, definition) in entries.iter().filter(is_meant) {
        let is_same = |known: &Definition| known.module == definition.module && known.sort == definition.sort;
        match meanings.iter_mut().find(|(known, _)| is_same(known)) {
            Some((_, modules)) => modules.push(module),
            None => meanings.push((definition, vec![module])),
        }
    }
    if meanings.is_empty() {
        let mut near: Vec<&str> = entries.iter().map(|(_, it)| it.name.as_str()).collect();
        near.sort_unstable();
        near.dedup();
        match &similar::get_close_matches(bare, &near, 3, 0.7)[..] {
            [] => bail!("nothing is called `{name}`; `zlisp doc` lists the libraries"),
            near => bail!("nothing is called `{name}`; did you mean `{}`?", near.join("` or `")),
        }
    }
    meanings.sort_by_key(|(definition, _)| definition.sort.is_comptime());
    let shown = meanings.iter().map(|(definition, modules)| {
        let origin = manual::origin(definition, &modules.join(", "));
        let doc: String = definition.doc.lines().flat_map(|line| [line, "\n"]).collect();
        format!("\x1b[1m{}\x1b[0m  \x1b[2m{origin}\x1b[0m\n{doc}", definition.usage)
    });
    Ok(shown.collect::<Vec<_>>().join("\n"))
}
