//! The author's files as they were when they were loaded.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use zlisp_compiler::Loader;

use crate::Environment;

/// Reads each file once, so that a half-made edit on the disk does not spoil a redefinition.
pub struct Files {
    pub environment: Arc<dyn Environment>,
    read: RefCell<BTreeMap<String, Result<String, String>>>,
    /// A source that is not on the disk.
    made_up: Option<(String, String)>,
}

impl Files {
    pub fn new(environment: Arc<dyn Environment>) -> Files {
        Files { environment, read: RefCell::default(), made_up: None }
    }

    pub(super) fn with(environment: Arc<dyn Environment>, name: &str, text: &str) -> Files {
        Files { made_up: Some((name.into(), text.into())), ..Files::new(environment) }
    }

    /// The same, with nothing read yet.
    pub fn afresh(&self) -> Files {
        Files { made_up: self.made_up.clone(), ..Files::new(self.environment.clone()) }
    }

    pub fn has(&self, path: &str) -> bool {
        self.read.borrow().contains_key(path)
    }

    /// What the disk now holds for each file that has changed since it was read.
    pub fn changes(&self) -> Vec<Result<String, String>> {
        let changed =
            |(path, text): (&String, &_)| Some(self.environment.file(path)).filter(|now| now != text);
        self.read.borrow().iter().filter_map(changed).collect()
    }
}

impl Loader for Files {
    fn library(&self, path: &str) -> Option<&str> {
        self.environment.library(path)
    }

    fn file(&self, path: &str) -> Result<String, String> {
        if let Some((_, text)) = self.made_up.as_ref().filter(|file| file.0 == path) {
            return Ok(text.clone());
        }
        let mut read = self.read.borrow_mut();
        if !matches!(read.get(path), Some(Ok(_))) {
            read.insert(path.into(), self.environment.file(path));
        }
        read[path].clone()
    }

    fn is_same_file(&self, first: &str, second: &str) -> bool {
        self.environment.is_same_file(first, second)
    }

    fn library_names(&self) -> Vec<String> {
        self.environment.library_names()
    }
}
