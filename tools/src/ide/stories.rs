//! Which stories a file is a part of. Only the text of the files around it can tell.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use zlisp_compiler::Loader;

use super::files::Files;
use crate::line_ends::as_line_feeds;

/// How many folders above an open file are searched, besides the editor's project.
const FOLDERS_ABOVE: usize = 2;

#[derive(Default)]
pub struct Stories {
    /// The folders of the editor's project.
    pub roots: BTreeSet<PathBuf>,
    /// The files that each file uses and includes.
    parts: BTreeMap<PathBuf, BTreeSet<PathBuf>>,
}

impl Stories {
    /// Reads the project's sources afresh, and those around the open files.
    pub fn survey(&mut self, files: &Files) {
        let mut sources = BTreeSet::new();
        let mut nearby = BTreeSet::new();
        for open in files.edited.keys() {
            sources.insert(open.clone());
            nearby.extend(open.ancestors().skip(1).take(1 + FOLDERS_ABOVE));
        }
        for folder in nearby {
            sources.extend(files.host.sources_in(folder, 1));
        }
        for root in &self.roots {
            sources.extend(files.host.sources_in(root, usize::MAX));
        }
        self.parts.clear();
        for source in sources {
            let text = files.file(&source.to_string_lossy()).unwrap_or_default();
            self.note(source, &text);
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
        let mut entries = BTreeSet::new();
        let mut seen = BTreeSet::from([file]);
        let mut waiting = vec![file];
        while let Some(part) = waiting.pop() {
            let mut is_entry = true;
            for (whole, parts) in &self.parts {
                if parts.contains(part) {
                    is_entry = false;
                    if seen.insert(whole) {
                        waiting.push(whole);
                    }
                }
            }
            if is_entry {
                entries.insert(part);
            }
        }
        if entries.is_empty() { vec![file.into()] } else { entries.into_iter().map(Into::into).collect() }
    }
}

/// Works out `..` as the compiler does, without asking the disk.
fn beside(file: &Path, name: &str) -> PathBuf {
    let mut path = file.with_file_name("");
    for step in Path::new(name).components().filter(|&step| step != Component::CurDir) {
        if step == Component::ParentDir { _ = path.pop() } else { path.push(step) }
    }
    path
}
