//! An author's source on disk: where its files come from, and building it.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fmt, fs, io};

use anyhow::{Context, Result};
use zlisp_compiler::{Diagnostic, Loader, Options, Sources, Story, Target};

/// A source that compiled.
pub struct Project {
    pub story: Story,
    pub sources: Sources,
    pub warnings: Vec<Diagnostic>,
    /// Whether checks were asked for, and did not fit.
    has_lost_checks: bool,
}

/// Diagnostics, already laid out with their source lines and colours.
#[derive(Debug)]
pub struct Report {
    pub text: String,
    /// Whether all that is wrong is that the story does not fit.
    is_about_size: bool,
}

/// Said of a game that is played as a plain build, because no checked one fits.
pub const NO_ROOM_FOR_CHECKS: &str = "the story leaves no room for its checks, so it runs without them: a fault or a failed `assert` may go unseen";

impl Project {
    /// A source with errors gives a [`Report`] of them, with its warnings.
    pub fn build(path: &Path, mut options: Options) -> Result<Project> {
        options.verify |= env::var_os("ZLISP_VERIFY").is_some();
        let build = zlisp_compiler::compile(entry_name(path)?, &Disk, options);
        match build.story {
            Some(story) => Ok(Project {
                story,
                sources: build.sources,
                warnings: build.diagnostics,
                has_lost_checks: false,
            }),
            None => Err(Report::of(&build.diagnostics, &build.sources).into()),
        }
    }

    /// For a story that is only to be played here: whatever `zlisp build` can build for some target,
    /// this can. With no `target` it takes version 5, or else 8.
    pub fn build_to_play(path: &Path, mut options: Options, target: Option<Target>) -> Result<Project> {
        options.target = target.unwrap_or_default();
        let is_checked = options.checked;
        loop {
            match Project::build(path, options) {
                // A checked build has already tried version 8.
                Err(error) if is_too_large(&error) && options.checked => options.checked = false,
                Err(error) if is_too_large(&error) && target.is_none() && options.target == Target::Z5 => {
                    options.target = Target::Z8;
                }
                built => return Ok(Project { has_lost_checks: is_checked && !options.checked, ..built? }),
            }
        }
    }

    pub fn show_warnings(&self) {
        anstream::eprint!("{}", Report::of(&self.warnings, &self.sources));
        if self.has_lost_checks {
            crate::warn(NO_ROOM_FOR_CHECKS);
        }
    }
}

pub fn is_too_large(error: &anyhow::Error) -> bool {
    error.downcast_ref::<Report>().is_some_and(|report| report.is_about_size)
}

pub fn is_source(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zl"))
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
        Report {
            text: diagnostics.iter().map(|diagnostic| diagnostic.render(sources, true)).collect(),
            is_about_size: diagnostics.iter().filter(|it| it.is_error()).all(Diagnostic::is_about_size),
        }
    }

    pub fn warning(message: &str) -> Report {
        Report { text: format!("\x1b[1;33mwarning\x1b[0m: {message}\n"), is_about_size: false }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl std::error::Error for Report {}
