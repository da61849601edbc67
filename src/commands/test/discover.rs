//! Finds the scripts and unit tests under some paths, and the source that each belongs to.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result, bail};
use regex::Regex;
use walkdir::WalkDir;
use zlisp_tools::golden::{self, Suite, is_script};
use zlisp_tools::line_ends::as_line_feeds;
use zlisp_tools::project::is_source;

use crate::environment::Disk;

pub fn discover(paths: &[PathBuf]) -> Result<Suite> {
    let mut found = Suite::new();
    for path in paths {
        if fs::metadata(path).with_context(|| format!("cannot read {}", path.display()))?.is_dir() {
            add_folder(&files_under(path, usize::MAX)?, &mut found);
        } else if is_source(path) {
            let tests = found.entry(path.clone()).or_default();
            tests.units = true;
            tests.scripts.extend(scripts_beside(path)?);
        } else if is_script(path) {
            found.entry(source_of(path)).or_default().scripts.insert(path.clone());
        } else {
            bail!("{} is not a folder, or a .zl, .transcript or .regtest file", path.display());
        }
    }
    Ok(found)
}

/// The transcripts and RegTest files of a source, in order.
pub fn scripts_beside(source: &Path) -> Result<BTreeSet<PathBuf>> {
    let folder = source.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let beside =
        files_under(folder, 1)?.into_iter().filter_map(|it| Some(source.with_file_name(it.file_name()?)));
    Ok(beside.filter(|file| is_script(file) && source_of(file) == source).collect())
}

fn source_of(script: &Path) -> PathBuf {
    golden::source_of(script, &Disk)
}

/// A file that another one uses or includes has its unit tests run as part of that one.
fn add_folder(files: &[PathBuf], found: &mut Suite) {
    for script in files.iter().filter(|file| is_script(file)) {
        let source = source_of(script);
        let tests = found.entry(source.clone()).or_default();
        tests.scripts.insert(script.clone());
        tests.units = source.exists();
    }
    let sources: Vec<_> =
        files.iter().filter(|file| is_source(file)).map(|file| (file, Outline::of(file))).collect();
    let parts: BTreeSet<_> = sources.iter().flat_map(|(_, outline)| &outline.parts).collect();
    for (source, outline) in &sources {
        if outline.has_tests && !source.canonicalize().is_ok_and(|source| parts.contains(&source)) {
            found.entry((*source).clone()).or_default().units = true;
        }
    }
}

/// What a look at the text tells of a source, which saves compiling every file in a folder.
#[derive(Default)]
struct Outline {
    has_tests: bool,
    /// The files that it uses and includes, at any depth.
    parts: BTreeSet<PathBuf>,
}

impl Outline {
    fn of(source: &Path) -> Outline {
        static PART: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"(?m)^[^;\n]*?\((?:use|include)\s+"([^"]+)""#).expect("it is valid")
        });
        let mut outline = Outline::default();
        let mut unread = vec![source.to_owned()];
        while let Some(file) = unread.pop() {
            let text = as_line_feeds(&fs::read_to_string(&file).unwrap_or_default());
            outline.has_tests |= text.contains("(deftest");
            let parts = PART
                .captures_iter(&text)
                .filter_map(|part| file.parent()?.join(&part[1]).canonicalize().ok());
            unread.extend(parts.filter(|part| outline.parts.insert(part.clone())));
        }
        outline
    }
}

/// Hidden files and folders are left out.
fn files_under(folder: &Path, depth: usize) -> Result<Vec<PathBuf>> {
    let is_shown = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.')
    };
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).max_depth(depth).into_iter().filter_entry(is_shown) {
        let path = entry?.into_path();
        files.extend(path.is_file().then(|| path.strip_prefix(".").unwrap_or(&path).to_owned()));
    }
    Ok(files)
}
