//! All that the tools need of the program that they are in.

use std::io;
use std::path::Path;

use anyhow::Result;
use zlisp_compiler::Loader;

/// The author's files, wherever the program keeps them. Sources and scripts are read through [`Loader`].
pub trait Environment: Loader + Send + Sync {
    fn exists(&self, path: &Path) -> bool;

    /// A file that is not text, such as a story file.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// Replaces a file wholly or not at all. An error names it.
    fn write(&self, path: &Path, bytes: &[u8]) -> Result<()>;

    /// Whether every build is to verify its graph after each pass.
    fn verifies_builds(&self) -> bool {
        false
    }
}
