//! The files that the editor has open, and an index of each story that they belong to.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use tempfile::TempDir;
use zlisp_compiler::index::Index;
use zlisp_compiler::{FileId, Loader, Options, Sources, Span, Target};

use super::mention::Mention;
use super::places;
use super::stories::Stories;
use crate::manual;
use crate::project::Disk;

/// Starts the name of a folder that holds copies of the bundled files, whichever server made it.
const LIBRARY_PREFIX: &str = "zlisp-library-";

pub struct Workspace {
    pub texts: Texts,
    /// The editor's own spelling of each open file's URI.
    uris: BTreeMap<PathBuf, String>,
    stories: Stories,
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
        match self.0.get(Path::new(path)) {
            // The compiler drops one byte-order mark, but an editor that sends it counts it as a column.
            Some(text) if text.starts_with('\u{feff}') => Ok(format!("\u{feff}{text}")),
            Some(text) => Ok(text.clone()),
            None => Disk.file(path),
        }
    }

    fn is_same_file(&self, first: &str, second: &str) -> bool {
        Disk.is_same_file(first, second)
    }

    fn library_names(&self) -> Vec<String> {
        Disk.library_names()
    }
}

/// A file may be a part of a story, or a module with no story yet. The target is not known,
/// so it is the roomiest.
pub fn options() -> Options {
    let mut options = Options::default();
    (options.checked, options.main_is_optional, options.tests) = (true, true, true);
    options.target = Target::Z8;
    options
}

impl Workspace {
    pub fn new(roots: Vec<PathBuf>) -> Result<Self> {
        let library = TempDir::with_prefix(LIBRARY_PREFIX).context("cannot make a temporary folder")?;
        Ok(Self {
            texts: Texts::default(),
            uris: BTreeMap::new(),
            stories: Stories::new(roots),
            indexes: BTreeMap::new(),
            diagnosed: BTreeSet::new(),
            library,
        })
    }

    pub fn edit(&mut self, uri: &str, text: &str) {
        let path = places::path_of(uri);
        self.texts.0.insert(path.clone(), text.into());
        if self.uris.insert(path.clone(), uri.into()).is_none() {
            return self.reread();
        }
        self.stories.note(path, text);
        self.indexes.clear();
    }

    pub fn close(&mut self, uri: &str) {
        self.uris.remove(&places::path_of(uri));
        self.texts.0.remove(&places::path_of(uri));
        self.reread();
    }

    /// Forgets all that was read from the disk.
    pub fn reread(&mut self) {
        self.stories.survey(self.uris.keys(), &self.texts);
        self.indexes.clear();
    }

    pub fn text(&self, uri: &str) -> Option<&str> {
        self.texts.0.get(&places::path_of(uri)).map(String::as_str)
    }

    /// The entry file of one story for each open file.
    pub fn entries(&self) -> BTreeSet<PathBuf> {
        let own = self.uris.keys().filter(|path| library_name(path).is_none());
        own.filter_map(|path| self.entries_for(path).into_iter().next()).collect()
    }

    /// Those that are open come first.
    fn entries_for(&self, path: &Path) -> Vec<PathBuf> {
        let mut entries = self.stories.entries_for(path);
        entries.sort_by_key(|entry| !self.uris.contains_key(entry));
        entries
    }

    pub fn document(&mut self, params: &Value) -> Option<Document> {
        let path = places::path_of(params["textDocument"]["uri"].as_str()?);
        let Some(name) = library_name(&path) else {
            let mut entries = self.entries_for(&path).into_iter().chain([path.clone()]);
            return entries.find_map(|entry| self.within(entry, &path, false));
        };
        self.entries().into_iter().find_map(|entry| self.within(entry, name, true)).or_else(|| {
            let mut indexes = manual::libraries().into_iter().map(|it| Index::of_libraries(&[it], &Disk));
            indexes.find_map(|index| Document::find(String::new(), Rc::new(index), name, true))
        })
    }

    /// What the cursor is on.
    pub fn mention(&mut self, params: &Value) -> Option<Mention> {
        let document = self.document(params)?;
        let offset = places::offset(document.index.sources.text(document.file), &params["position"])?;
        Mention::at(document, offset)
    }

    /// A mention of the same in each story that shares a file which mentions it, this one first.
    pub fn in_every_story(&mut self, mention: Mention) -> Vec<Mention> {
        let (mut found, mut next) = (vec![mention], 0);
        while let Some(mention) = found.get(next) {
            let (index, mut spans) = (mention.document.index.clone(), mention.all());
            spans.retain(|span| !index.sources.is_library(span.file));
            spans.dedup_by_key(|span| span.file);
            for span in spans {
                let path = Path::new(index.sources.name(span.file));
                for entry in self.entries_for(path) {
                    if found.iter().all(|it| Path::new(&it.document.entry) != entry) {
                        found.extend(
                            self.within(entry, path, false).and_then(|it| Mention::at(it, span.start)),
                        );
                    }
                }
            }
            next += 1;
        }
        found
    }

    fn within(&mut self, entry: PathBuf, name: &Path, is_library: bool) -> Option<Document> {
        let entry_name = entry.to_str()?.to_owned();
        let make = || Rc::new(Index::new(&entry_name, &self.texts, options(), &[]));
        let index = self.indexes.entry(entry).or_insert_with(make).clone();
        Document::find(entry_name, index, name, is_library)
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

impl Document {
    fn find(entry: String, index: Rc<Index>, name: &Path, is_library: bool) -> Option<Document> {
        let sources = &index.sources;
        let is_it =
            |&it: &FileId| sources.is_library(it) == is_library && Path::new(sources.name(it)) == name;
        let file = sources.ids().find(is_it)?;
        Some(Document { entry, index, file })
    }
}

/// For a copy of a bundled file, its name in the library.
fn library_name(path: &Path) -> Option<&Path> {
    let is_library =
        |it: &&Path| it.file_name().is_some_and(|it| it.to_string_lossy().starts_with(LIBRARY_PREFIX));
    let name = path.strip_prefix(path.ancestors().find(is_library)?).ok()?;
    Disk.library(&name.to_str()?.replace('\\', "/")).map(|_| name)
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
