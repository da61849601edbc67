//! `zlisp fmt`: indents sources in place.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, ensure};
use walkdir::WalkDir;
use zlisp_compiler::Loader;

use crate::environment::Disk;
use crate::{disk, messages};
use zlisp_tools::formatting::Formatter;
use zlisp_tools::project::{entry_name, is_source};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  zlisp fmt                 every .zl file under this folder
  zlisp fmt --check src     show what would change, and change nothing
  zlisp fmt - < game.zl     from standard input to standard output")]
pub struct Args {
    /// Sources, folders of them, or - for standard input
    #[arg(default_value = ".", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Write nothing, and fail if a source is not formatted
    #[arg(long)]
    check: bool,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let formatter = Formatter::new(&Disk);
    let mut all_well = true;
    for source in args.paths.iter().flat_map(|path| sources_under(path)) {
        all_well &=
            source.and_then(|source| format(&formatter, &source, args.check)).unwrap_or_else(|error| {
                messages::fail(&error);
                false
            });
    }
    Ok(if all_well { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Hidden folders are left out.
fn sources_under(path: &Path) -> Vec<Result<PathBuf>> {
    if !path.is_dir() {
        return vec![Ok(path.into())];
    }
    let walk = WalkDir::new(path).sort_by_file_name().into_iter();
    let entries =
        walk.filter_entry(|it| it.depth() == 0 || !it.file_name().to_string_lossy().starts_with('.'));
    let paths = entries.map(|entry| Ok(entry?.into_path()));
    paths.filter(|path| path.as_ref().map_or(true, |path| is_source(path) && path.is_file())).collect()
}

/// Tells whether the source is formatted now.
fn format(formatter: &Formatter, path: &Path, only_check: bool) -> Result<bool> {
    let name = entry_name(path.strip_prefix(".").unwrap_or(path))?;
    let is_piped = name == "-";
    // `zlisp fmt *` must not take a transcript for Lisp.
    ensure!(is_piped || is_source(path), "`{name}` is not a folder or a .zl source");
    let old = match is_piped {
        true => io::read_to_string(io::stdin()).context("cannot read standard input")?,
        false => Disk.file(name).map_err(|reason| anyhow!("cannot read `{name}`: {reason}"))?,
    };
    let new = formatter.format(name, &old)?;
    if only_check && old != new {
        let diff =
            similar::TextDiff::configure().timeout(std::time::Duration::from_secs(1)).diff_lines(&old, &new);
        write!(io::stdout(), "{}", diff.unified_diff().context_radius(1).header(name, "formatted"))?;
        return Ok(false);
    }
    if is_piped && !only_check {
        io::stdout().write_all(new.as_bytes())?;
    } else if old != new {
        rewrite(path, &new).with_context(|| format!("cannot write `{name}`"))?;
    }
    Ok(true)
}

fn rewrite(path: &Path, text: &str) -> io::Result<()> {
    let permissions = path.metadata()?.permissions();
    if permissions.readonly() {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    disk::replace(path, text.as_bytes())?;
    std::fs::set_permissions(path, permissions)
}
