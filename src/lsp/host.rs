//! The disk, as the editor server needs it.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::{fs, io};

use anyhow::{Context, Result};
use tempfile::TempDir;
use walkdir::{DirEntry, WalkDir};
use zlisp_compiler::Loader;
use zlisp_tools::ide::Host;
use zlisp_tools::project::is_source;

use super::inbox::Inbox;
use crate::disk::may_hold_sources;
use crate::environment::Disk;

/// Starts the name of a folder that holds copies of the bundled files, whichever server made it.
const LIBRARY_PREFIX: &str = "zlisp-library-";
/// The editor's project may be a whole home folder.
const MAX_ENTRIES: usize = 10_000;

pub struct DiskHost {
    library_copies: TempDir,
    inbox: Rc<Inbox>,
}

impl DiskHost {
    pub fn new(inbox: Rc<Inbox>) -> Result<DiskHost> {
        let library_copies =
            TempDir::with_prefix(LIBRARY_PREFIX).context("cannot make a temporary folder")?;
        Ok(DiskHost { library_copies, inbox })
    }
}

impl Host for DiskHost {
    fn loader(&self) -> &dyn Loader {
        &Disk
    }

    fn sources_in(&self, folder: &Path, depth: usize) -> Vec<PathBuf> {
        let entries = WalkDir::new(folder).max_depth(depth).into_iter().filter_entry(may_hold_sources);
        let paths = entries.take(MAX_ENTRIES).flatten().map(DirEntry::into_path);
        paths.filter(|path| is_source(path) && path.is_file()).collect()
    }

    fn library_copy(&self, name: &str, text: &str) -> PathBuf {
        let path = self.library_copies.path().join(name);
        // If this fails, the editor will say that it cannot open the file.
        _ = write_read_only(&path, text);
        path
    }

    fn is_library_folder(&self, folder: &Path) -> bool {
        folder.file_name().is_some_and(|name| name.to_string_lossy().starts_with(LIBRARY_PREFIX))
    }

    fn has_message_waiting(&self) -> bool {
        self.inbox.has_message()
    }
}

fn write_read_only(path: &Path, text: &str) -> io::Result<()> {
    if path.exists() {
        return Ok(());
    }
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    fs::write(path, text)?;
    let mut permissions = path.metadata()?.permissions();
    permissions.set_readonly(true);
    fs::set_permissions(path, permissions)
}
