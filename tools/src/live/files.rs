//! The author's files as they were when they were loaded.

use std::cell::RefCell;
use std::collections::BTreeMap;

use zlisp_compiler::Loader;

use crate::project::Disk;

/// Reads each file once, so that a half-made edit on the disk does not spoil a redefinition.
#[derive(Default)]
pub struct Files {
    read: RefCell<BTreeMap<String, Result<String, String>>>,
    /// A source that is not on the disk.
    made_up: Option<(String, String)>,
}

impl Files {
    pub(super) fn with(name: &str, text: &str) -> Files {
        Files { made_up: Some((name.into(), text.into())), ..Files::default() }
    }

    /// The same, with nothing read yet.
    pub fn afresh(&self) -> Files {
        Files { made_up: self.made_up.clone(), ..Files::default() }
    }

    pub fn has(&self, path: &str) -> bool {
        self.read.borrow().contains_key(path)
    }

    /// What the disk now holds for each file that has changed since it was read.
    pub fn changes(&self) -> Vec<Result<String, String>> {
        let changed = |(path, text): (&String, &_)| Some(Disk.file(path)).filter(|now| now != text);
        self.read.borrow().iter().filter_map(changed).collect()
    }
}

impl Loader for Files {
    fn library(&self, path: &str) -> Option<&str> {
        Disk.library(path)
    }

    fn file(&self, path: &str) -> Result<String, String> {
        if let Some((_, text)) = self.made_up.as_ref().filter(|file| file.0 == path) {
            return Ok(text.clone());
        }
        let mut read = self.read.borrow_mut();
        if !matches!(read.get(path), Some(Ok(_))) {
            read.insert(path.into(), Disk.file(path));
        }
        read[path].clone()
    }

    fn is_same_file(&self, first: &str, second: &str) -> bool {
        Disk.is_same_file(first, second)
    }

    fn library_names(&self) -> Vec<String> {
        Disk.library_names()
    }
}
