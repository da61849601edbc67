//! What this program gives the tools: the disk, and its own libraries.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs, io};

use anyhow::Result;
use zlisp_compiler::{Loader, Options, Target};
use zlisp_tools::Environment;
use zlisp_tools::play::Playable;

use crate::{disk, messages};

/// The author's files from the disk, and the libraries from this program.
pub struct Disk;

impl Loader for Disk {
    fn library(&self, path: &str) -> Option<&str> {
        LIBRARY.iter().find(|file| file.0 == path).map(|file| file.1.as_ref())
    }

    fn file(&self, path: &str) -> Result<String, String> {
        fs::read_to_string(path).map_err(|error| match error.kind() {
            io::ErrorKind::InvalidData => "it is not UTF-8 text; save it again with that encoding".into(),
            _ => error.to_string(),
        })
    }

    fn is_same_file(&self, first: &str, second: &str) -> bool {
        disk::is_same_file(first.as_ref(), second.as_ref())
    }

    fn library_names(&self) -> Vec<String> {
        let names = LIBRARY.iter().filter_map(|file| file.0.strip_suffix(".zl"));
        names.filter(|name| !name.contains('/')).map(String::from).collect()
    }
}

impl Environment for Disk {
    fn exists(&self, path: &Path) -> bool {
        path.exists()
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        fs::read(path)
    }

    fn write(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        disk::write(path, bytes)
    }

    fn verifies_builds(&self) -> bool {
        env::var_os("ZLISP_VERIFY").is_some()
    }
}

/// Opens a story file, or builds a source and shows its warnings.
pub fn open_playable(path: &Path, options: Options, target: Option<Target>) -> Result<Playable> {
    let (playable, warnings) = Playable::open(&Disk, path, options, target)?;
    messages::show(&warnings);
    Ok(playable)
}

/// The compiler recurses, so its threads get more than the usual stack.
pub fn compiling_threads() -> Result<rayon::ThreadPool> {
    Ok(rayon::ThreadPoolBuilder::new().stack_size(64 << 20).build()?)
}

/// The files in the folder that `ZLISP_STDLIB` names come first, and so replace the bundled ones.
static LIBRARY: LazyLock<Vec<(String, Cow<str>)>> = LazyLock::new(|| {
    let folder = env::var_os("ZLISP_STDLIB").map(PathBuf::from);
    let own = folder.iter().flat_map(|folder| {
        walkdir::WalkDir::new(folder).into_iter().flatten().filter_map(move |entry| {
            let name = entry.path().strip_prefix(folder).ok()?.to_str()?.replace('\\', "/");
            Some((name, fs::read_to_string(entry.path()).ok()?.into()))
        })
    });
    own.chain(zlisp_stdlib::files().map(|(name, text)| (name.into(), text.into()))).collect()
});
