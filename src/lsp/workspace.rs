//! The files that the editor has open, and the stories that they belong to.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use regex::Regex;
use serde_json::{Value, json};
use tempfile::TempDir;
use zlisp_compiler::index::{Index, Reference};
use zlisp_compiler::{FileId, Loader, Options, Sources, Span};

use super::places;
use crate::project::{Disk, is_source};

/// How many folders above a file are searched for one that mentions it.
const FOLDERS_ABOVE: usize = 2;

pub struct Workspace {
    pub texts: Texts,
    /// The editor's own spelling of each open file's URI.
    uris: BTreeMap<PathBuf, String>,
    /// By entry file. Emptied by any edit.
    indexes: BTreeMap<PathBuf, Rc<Index>>,
    /// The URIs that were last given diagnostics.
    pub diagnosed: BTreeSet<String>,
    /// Copies of the bundled files, for an editor to open.
    library: TempDir,
}

/// What the editor holds, ahead of what is on the disk.
#[derive(Clone, Default)]
pub struct Texts(pub BTreeMap<PathBuf, String>);

/// A file in its story.
pub struct Document {
    pub entry: String,
    pub index: Rc<Index>,
    pub file: FileId,
}

impl Loader for Texts {
    fn library(&self, path: &str) -> Option<&str> {
        Disk.library(path)
    }

    fn file(&self, path: &str) -> Result<String, String> {
        self.0.get(Path::new(path)).cloned().map_or_else(|| Disk.file(path), Ok)
    }

    fn is_same_file(&self, first: &str, second: &str) -> bool {
        Disk.is_same_file(first, second)
    }

    fn library_names(&self) -> Vec<String> {
        Disk.library_names()
    }
}

/// A file may be a part of a story, or a module with no story yet.
pub fn options() -> Options {
    let mut options = Options::default();
    (options.checked, options.main_is_optional, options.tests) = (true, true, true);
    options
}

impl Workspace {
    pub fn new() -> Result<Self> {
        let library = TempDir::with_prefix("zlisp-library-").context("cannot make a temporary folder")?;
        Ok(Self {
            texts: Texts::default(),
            uris: BTreeMap::new(),
            indexes: BTreeMap::new(),
            diagnosed: BTreeSet::new(),
            library,
        })
    }

    pub fn open(&mut self, uri: &str, text: &str) {
        self.uris.insert(places::path_of(uri), uri.into());
        self.texts.0.insert(places::path_of(uri), text.into());
        self.forget();
    }

    pub fn close(&mut self, uri: &str) {
        self.uris.remove(&places::path_of(uri));
        self.texts.0.remove(&places::path_of(uri));
        self.forget();
    }

    pub fn forget(&mut self) {
        self.indexes.clear();
    }

    pub fn text(&self, uri: &str) -> Option<&str> {
        self.texts.0.get(&places::path_of(uri)).map(String::as_str)
    }

    /// The entry file of each story that has a file open.
    pub fn entries(&self) -> BTreeSet<PathBuf> {
        let own = self.uris.keys().filter(|path| !path.starts_with(self.library.path()));
        own.map(|path| self.entry_for(path)).collect()
    }

    pub fn document(&mut self, params: &Value) -> Option<Document> {
        let path = places::path_of(params["textDocument"]["uri"].as_str()?);
        if let Ok(name) = path.strip_prefix(self.library.path()) {
            return self.entries().into_iter().find_map(|entry| self.within(entry, name, true));
        }
        self.within(self.entry_for(&path), &path, false).or_else(|| self.within(path.clone(), &path, false))
    }

    /// The document, and the name that the cursor is on.
    pub fn reference(&mut self, params: &Value) -> Option<(Document, Reference)> {
        let document = self.document(params)?;
        let offset = places::offset(document.index.sources.text(document.file), &params["position"])?;
        let reference = document.index.reference_at(document.file, offset)?;
        Some((document, reference))
    }

    fn within(&mut self, entry: PathBuf, name: &Path, is_library: bool) -> Option<Document> {
        let key = entry.clone();
        let entry = entry.into_os_string().into_string().ok()?;
        let index = self
            .indexes
            .entry(key)
            .or_insert_with(|| Rc::new(Index::new(&entry, &self.texts, options(), &[])));
        let sources = &index.sources;
        let file = sources
            .ids()
            .find(|&it| sources.is_library(it) == is_library && Path::new(sources.name(it)) == name)?;
        Some(Document { entry, index: index.clone(), file })
    }

    /// Climbs from a file to the one that includes or uses it, for as long as there is one.
    fn entry_for(&self, path: &Path) -> PathBuf {
        let mut chain = vec![path.to_owned()];
        while let Some(next) =
            chain.last().and_then(|last| self.mentioner(last)).filter(|it| !chain.contains(it))
        {
            chain.push(next);
        }
        chain.pop().unwrap_or_default()
    }

    fn mentioner(&self, path: &Path) -> Option<PathBuf> {
        static FORMS: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?m)^[^;\n]*\((?:use|include)\s([^)]*)").expect("the pattern is sound")
        });
        path.ancestors().skip(1).take(1 + FOLDERS_ABOVE).find_map(|folder| {
            let saved = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
            let open = self.uris.keys().filter(|open| open.parent() == Some(folder)).cloned();
            let candidates: BTreeSet<_> =
                saved.filter(|it| is_source(it) && it.is_file()).chain(open).collect();
            candidates.into_iter().find(|candidate| {
                let text = self.texts.file(&candidate.to_string_lossy()).unwrap_or_default();
                let names_path = |forms: &str| {
                    forms.split('"').skip(1).step_by(2).any(|name| leads_to(folder, name, path))
                };
                FORMS.captures_iter(&text).any(|form| names_path(&form[1]))
            })
        })
    }

    pub fn uri(&self, sources: &Sources, file: FileId) -> String {
        let mut path = PathBuf::from(sources.name(file));
        if sources.is_library(file) {
            path = self.library.path().join(path);
            // If this fails, the editor will say that it cannot open the file.
            _ = write_read_only(&path, sources.text(file));
        }
        self.uris.get(&path).cloned().unwrap_or_else(|| places::uri_of(&path))
    }

    pub fn location(&self, sources: &Sources, span: Span) -> Value {
        json!({ "uri": self.uri(sources, span.file), "range": places::range(sources, span) })
    }
}

fn leads_to(folder: &Path, name: &str, wanted: &Path) -> bool {
    let mut path = folder.to_owned();
    for step in Path::new(name).components() {
        if step == Component::ParentDir { _ = path.pop() } else { path.push(step) }
    }
    path == wanted
}

fn write_read_only(path: &Path, text: &str) -> std::io::Result<()> {
    if path.exists() {
        return Ok(());
    }
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    fs::write(path, text)?;
    let mut permissions = path.metadata()?.permissions();
    permissions.set_readonly(true);
    fs::set_permissions(path, permissions)
}
