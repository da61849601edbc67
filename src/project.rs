//! An author's source on disk: where its files come from, and building it.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fmt, fs, io};

use anyhow::{Context, Result, ensure};
use zlisp_compiler::{Diagnostic, Loader, Options, Sources, Story};

/// A source that compiled.
pub struct Project {
    pub story: Story,
    pub sources: Sources,
    pub warnings: Vec<Diagnostic>,
}

/// Diagnostics, already laid out with their source lines and colours.
#[derive(Debug)]
pub struct Report(pub String);

impl Project {
    /// A source with errors gives a [`Report`] of them, with its warnings.
    pub fn build(path: &Path, mut options: Options) -> Result<Project> {
        options.verify |= env::var_os("ZLISP_VERIFY").is_some();
        let build = zlisp_compiler::compile(entry_name(path)?, &Disk, options);
        match build.story {
            Some(story) => Ok(Project { story, sources: build.sources, warnings: build.diagnostics }),
            None => Err(Report::of(&build.diagnostics, &build.sources).into()),
        }
    }

    pub fn show_warnings(&self) {
        anstream::eprint!("{}", Report::of(&self.warnings, &self.sources));
    }
}

pub fn is_source(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zl"))
}

/// Writes a file that was made from `source`, unless it would take the place of that or of another source.
pub fn write_product(source: &Path, output: &Path, bytes: &[u8]) -> Result<()> {
    let is_the_source =
        output.canonicalize().is_ok_and(|it| source.canonicalize().is_ok_and(|file| file == it));
    ensure!(!is_the_source && !is_source(output), "{} would overwrite a source", output.display());
    crate::disk::replace(output, bytes).with_context(|| format!("cannot write {}", output.display()))
}

pub fn entry_name(path: &Path) -> Result<&str> {
    path.to_str().with_context(|| format!("the name of {} is not UTF-8", path.display()))
}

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
        fs::canonicalize(first)
            .is_ok_and(|first| fs::canonicalize(second).is_ok_and(|second| first == second))
    }

    fn library_names(&self) -> Vec<String> {
        let names = LIBRARY.iter().filter_map(|file| file.0.strip_suffix(".zl"));
        names.filter(|name| !name.contains('/')).map(String::from).collect()
    }
}

/// The files in the folder that `ZLISP_STDLIB` names come first, and so replace the bundled ones.
static LIBRARY: LazyLock<Vec<(String, std::borrow::Cow<str>)>> = LazyLock::new(|| {
    let folder = env::var_os("ZLISP_STDLIB").map(PathBuf::from);
    let own = folder.iter().flat_map(|folder| {
        walkdir::WalkDir::new(folder).into_iter().flatten().filter_map(move |entry| {
            let name = entry.path().strip_prefix(folder).ok()?.to_str()?.replace('\\', "/");
            Some((name, fs::read_to_string(entry.path()).ok()?.into()))
        })
    });
    own.chain(zlisp_stdlib::files().map(|(name, text)| (name.into(), text.into()))).collect()
});

impl Report {
    pub fn of(diagnostics: &[Diagnostic], sources: &Sources) -> Report {
        Report(diagnostics.iter().map(|diagnostic| diagnostic.render(sources, true)).collect())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Report {}
