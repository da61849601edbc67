//! Writing a file without risking the one that is there, or leaving half of one behind.

use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use anyhow::Context;
use atomic_write_file::AtomicWriteFile;
use signal_hook::consts::TERM_SIGNALS;
use signal_hook::{flag, low_level};

static IS_IDLE: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| Arc::new(AtomicBool::new(true)));
/// The signal that came during a write, or 0.
static PUT_OFF: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// With an error that names the file.
pub fn read(path: &Path) -> anyhow::Result<Vec<u8>> {
    std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

/// Whether both exist, and lead to one file.
pub fn is_same_file(first: &Path, second: &Path) -> bool {
    first.canonicalize().is_ok_and(|first| second.canonicalize().is_ok_and(|second| first == second))
}

/// For a walk through the author's folder.
pub fn may_hold_sources(entry: &walkdir::DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    entry.depth() == 0 || !(name.starts_with('.') || name == "node_modules" || name == "target")
}

/// As [`replace`], with an error that names the file.
pub fn write(path: &Path, data: &[u8]) -> anyhow::Result<()> {
    replace(path, data).with_context(|| format!("cannot write {}", path.display()))
}

/// Writes beside the file and then renames, so that a failure leaves the old file whole.
pub fn replace(path: &Path, data: &[u8]) -> io::Result<()> {
    if path.exists() && !path.is_file() {
        // A device such as /dev/null must be written to, never replaced.
        return std::fs::write(path, data);
    }
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    uninterrupted(|| {
        let mut file = AtomicWriteFile::open(path).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => io::Error::new(error.kind(), "there is no such folder"),
            kind => kind.into(),
        })?;
        file.write_all(data)?;
        file.commit()
    })
}

/// From now on, Ctrl-C and its kin wait for [`uninterrupted`] work before they end the program.
pub fn finish_writes_before_stopping() -> io::Result<()> {
    for &signal in TERM_SIGNALS {
        flag::register_usize(signal, PUT_OFF.clone(), signal as usize)?;
        flag::register_conditional_default(signal, IS_IDLE.clone())?;
    }
    Ok(())
}

/// Makes a write that passes the limit on a file's size fail, where it would end the program.
pub fn survive_full_files() -> io::Result<()> {
    #[cfg(unix)]
    flag::register(signal_hook::consts::SIGXFSZ, Arc::default())?;
    Ok(())
}

/// `work` must not call this again.
pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
    IS_IDLE.store(false, SeqCst);
    let outcome = work();
    IS_IDLE.store(true, SeqCst);
    if let signal @ 1.. = PUT_OFF.load(SeqCst) {
        _ = low_level::emulate_default_handler(signal as i32);
    }
    outcome
}
