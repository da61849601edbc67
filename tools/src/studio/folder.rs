//! The game's files, as the page last gave them.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use serde::Deserialize;
use zlisp_compiler::Loader;

use super::Host;
use crate::{Environment, golden};

/// It never changes, so a build that holds one can always be made again.
pub struct Folder {
    pub host: Arc<dyn Host>,
    /// By their names within the folder, which have forward slashes.
    files: BTreeMap<String, Arc<Content>>,
    /// What tools have written, which is for the page to keep.
    written: Mutex<BTreeMap<String, String>>,
}

#[derive(Deserialize, PartialEq, Eq)]
#[serde(untagged)]
pub enum Content {
    Text(String),
    Unreadable { problem: String },
}

const MISSING: &str = "there is no such file in the game's folder";

impl Folder {
    pub fn new(host: Arc<dyn Host>) -> Folder {
        Folder { host, files: BTreeMap::new(), written: Mutex::default() }
    }

    pub fn with(&self, changes: BTreeMap<String, Option<Content>>) -> Folder {
        let mut files = self.files.clone();
        for (name, content) in changes {
            match content {
                Some(content) => files.insert(name, Arc::new(content)),
                None => files.remove(&name),
            };
        }
        Folder { files, ..Folder::new(self.host.clone()) }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    /// The names of the files that differ in the two, or that only one has.
    pub fn differences<'a>(&'a self, other: &'a Folder) -> impl Iterator<Item = &'a str> {
        let gone = other.names().filter(|&name| !self.files.contains_key(name));
        self.names().filter(|&name| self.files.get(name) != other.files.get(name)).chain(gone)
    }

    /// The transcripts and RegTest files of a source. Its own comes first, as it is likely to be the walkthrough.
    pub fn scripts_of(&self, source: &Path) -> Vec<PathBuf> {
        let mut scripts: Vec<_> = self.names().map(PathBuf::from).collect();
        scripts.retain(|path| golden::is_script(path) && golden::source_of(path, self) == source);
        scripts.sort_by_key(|path| *path != source.with_extension("transcript"));
        scripts
    }

    pub fn take_written(&self) -> BTreeMap<String, String> {
        std::mem::take(&mut self.written.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// As the page would name it.
pub fn name_of(path: impl AsRef<Path>) -> String {
    path.as_ref().to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

impl Loader for Folder {
    fn library(&self, path: &str) -> Option<&str> {
        self.host.libraries().library(path)
    }

    fn file(&self, path: &str) -> Result<String, String> {
        match self.files.get(&name_of(path)).map(Arc::as_ref) {
            Some(Content::Text(text)) => Ok(text.clone()),
            Some(Content::Unreadable { problem }) => Err(problem.clone()),
            None if path.starts_with(['/', '\\']) || path.starts_with("..") => {
                Err("the studio reads nothing outside the game's folder".into())
            }
            None => Err(MISSING.into()),
        }
    }

    fn library_names(&self) -> Vec<String> {
        self.host.libraries().library_names()
    }
}

impl Environment for Folder {
    fn exists(&self, path: &Path) -> bool {
        self.files.contains_key(&name_of(path))
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.file(&name_of(path)).map(String::into_bytes).map_err(io::Error::other)
    }

    fn write(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        let text = String::from_utf8(bytes.into())?;
        self.written.lock().unwrap_or_else(PoisonError::into_inner).insert(name_of(path), text);
        Ok(())
    }
}
