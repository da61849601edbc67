//! Which stories a file is a part of. Only the text of the files around it can tell.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use walkdir::{DirEntry, WalkDir};
use zlisp_compiler::Loader;

use crate::line_ends::as_line_feeds;
use crate::project::is_source;

/// How many folders above an open file are searched, besides the editor's project.
const FOLDERS_ABOVE: usize = 2;
/// The editor's project may be a whole home folder.
const MAX_ENTRIES: usize = 10_000;

pub struct Stories {
    /// The folders of the editor's project.
    roots: Vec<PathBuf>,
    /// The files that each file uses and includes.
    parts: BTreeMap<PathBuf, BTreeSet<PathBuf>>,
}

impl Stories {
    pub fn new(roots: Vec<PathBuf>) -> Stories {
        Stories { roots, parts: BTreeMap::new() }
    }

    /// Reads the project's sources afresh, and those around the open files.
    pub fn survey<'a>(&mut self, open: impl Iterator<Item = &'a PathBuf>, loader: &dyn Loader) {
        let mut files: BTreeSet<PathBuf> = open.cloned().collect();
        let nearby: BTreeSet<_> =
            files.iter().flat_map(|file| file.ancestors().skip(1).take(1 + FOLDERS_ABOVE)).collect();
        let walks = nearby.into_iter().map(|folder| WalkDir::new(folder).max_depth(1));
        let walks: Vec<_> = walks.chain(self.roots.iter().map(WalkDir::new)).collect();
        for walk in walks {
            let entries = walk.into_iter().filter_entry(may_hold_sources).take(MAX_ENTRIES).flatten();
            files.extend(entries.map(DirEntry::into_path).filter(|it| is_source(it) && it.is_file()));
        }
        self.parts.clear();
        for file in files {
            let text = loader.file(&file.to_string_lossy()).unwrap_or_default();
            self.note(file, &text);
        }
    }

    pub fn note(&mut self, file: PathBuf, text: &str) {
        static FORMS: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"(?m)^\s*;.*|\((?:use|include)\s((?:"[^"\n]*"|;.*|[^()";])*)"#).expect("it is valid")
        });
        let text = as_line_feeds(text);
        let forms = FORMS.captures_iter(&text).filter_map(|form| form.get(1));
        let names = forms.flat_map(|form| form.as_str().split('"').skip(1).step_by(2));
        let parts = names.map(|name| beside(&file, name)).collect();
        self.parts.insert(file, parts);
    }

    /// The files that lead to this one, and that nothing leads to: at least itself.
    pub fn entries_for(&self, file: &Path) -> Vec<PathBuf> {
        let (mut entries, mut seen, mut unseen) = (BTreeSet::new(), BTreeSet::from([file]), vec![file]);
        while let Some(part) = unseen.pop() {
            let wholes = self.parts.iter().filter(|(_, parts)| parts.contains(part));
            let wholes: Vec<_> = wholes.map(|(whole, _)| whole.as_path()).collect();
            entries.extend(wholes.is_empty().then_some(part));
            unseen.extend(wholes.into_iter().filter(|whole| seen.insert(whole)));
        }
        if entries.is_empty() { vec![file.into()] } else { entries.into_iter().map(Into::into).collect() }
    }
}

fn may_hold_sources(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    entry.depth() == 0 || !(name.starts_with('.') || name == "node_modules" || name == "target")
}

/// Works out `..` as the compiler does, without asking the disk.
fn beside(file: &Path, name: &str) -> PathBuf {
    let mut path = file.with_file_name("");
    for step in Path::new(name).components().filter(|&step| step != Component::CurDir) {
        if step == Component::ParentDir { _ = path.pop() } else { path.push(step) }
    }
    path
}
