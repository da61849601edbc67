//! `zlisp new`: starts a game in a folder of its own.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::builder::PossibleValuesParser;
use uuid::Uuid;
use zlisp_tools::project::{self, entry_name};
use zlisp_tools::starter::Starter;

use crate::disk;
use crate::environment::open_playable;

const IGNORED: &str = "*.z[358]\n*.zblorb\n*.html\n*.qzl\n";

#[derive(clap::Args)]
#[command(after_help = "Examples:
  zlisp new low-tide             makes low-tide/low-tide.zl, a game called Low Tide
  zlisp new .                    in this folder, if it is empty
  zlisp new ebbe --language de   a game in German")]
pub struct Args {
    /// The folder to make, which also names the game
    name: PathBuf,

    /// The language that the game is played in
    #[arg(long, value_name = "CODE", default_value = "en", value_parser = PossibleValuesParser::new(Starter::codes()))]
    language: String,
}

pub fn run(Args { name: folder, language }: &Args) -> Result<ExitCode> {
    let shown = entry_name(folder)?;
    ensure!(is_free(folder), "`{shown}` exists already; choose another name, or an empty folder");
    let whole = folder.canonicalize().or_else(|_| std::path::absolute(folder))?;
    let name = entry_name(Path::new(whole.file_name().unwrap_or_default()))?;
    // `zlisp test` passes over hidden files, and `zlisp run` would take a leading dash for a flag.
    let name = name.trim_start_matches(['.', '-']).trim_end_matches(".zl");
    ensure!(!name.is_empty(), "`{shown}` gives the game no name");

    let file = format!("{name}.zl");
    let starter = Starter::in_language(language).expect("clap has checked it");
    let text = starter.source(name, &new_ifid(), &for_shell(&file));
    let source = folder.join(&file);
    make(folder, &source, &text, starter)?;

    let mut out = io::stdout();
    writeln!(out, "Made {} and its transcript. To play it, and to test it:\n", source.display())?;
    if folder != Path::new(".") {
        writeln!(out, "  cd {}", for_shell(shown))?;
    }
    writeln!(out, "  zlisp run {}\n  zlisp test", for_shell(&file))?;
    Ok(ExitCode::SUCCESS)
}

/// Writes a source and its transcript, or else nothing.
pub fn make(folder: &Path, source: &Path, text: &str, starter: &Starter) -> Result<()> {
    disk::uninterrupted(|| {
        let mut made = Made::default();
        fill(folder, source, text, starter, &mut made).inspect_err(|_| made.remove())
    })
}

pub fn new_ifid() -> String {
    Uuid::new_v4().to_string().to_uppercase()
}

/// A folder that holds only hidden things, such as `.git`, counts as empty.
pub fn is_free(folder: &Path) -> bool {
    let is_hidden = |entry: fs::DirEntry| entry.file_name().to_string_lossy().starts_with('.');
    folder.symlink_metadata().is_err()
        || fs::read_dir(folder).is_ok_and(|mut entries| entries.all(|entry| entry.is_ok_and(is_hidden)))
}

fn fill(folder: &Path, source: &Path, text: &str, starter: &Starter, made: &mut Made) -> Result<()> {
    made.folders
        .extend(folder.ancestors().take_while(|it| it.symlink_metadata().is_err()).map(Path::to_owned));
    fs::create_dir_all(folder).with_context(|| format!("cannot make `{}`", folder.display()))?;
    made.create(source, text)?;

    let transcript = starter.transcript(&open_playable(source, project::checked(), None)?);
    made.create(&source.with_extension("transcript"), &transcript)?;
    if !folder.join(".gitignore").exists() {
        made.create(&folder.join(".gitignore"), IGNORED)?;
    }
    Ok(())
}

/// What to take away again after a failure.
#[derive(Default)]
struct Made {
    files: Vec<PathBuf>,
    /// Innermost first.
    folders: Vec<PathBuf>,
}

impl Made {
    fn create(&mut self, path: &Path, text: &str) -> Result<()> {
        let failure = || format!("cannot write `{}`", path.display());
        let mut file = File::create_new(path).with_context(failure)?;
        self.files.push(path.to_owned());
        file.write_all(text.as_bytes()).with_context(failure)
    }

    fn remove(&self) {
        for file in &self.files {
            _ = fs::remove_file(file);
        }
        for folder in &self.folders {
            _ = fs::remove_dir(folder);
        }
    }
}

/// The word as it is typed at a prompt, on one line. Only double quotes suit cmd.exe, so single ones
/// are kept for what a Unix shell would expand inside those.
fn for_shell(word: &str) -> String {
    let word = word.replace(char::is_control, "?");
    if word.chars().all(|it| it.is_alphanumeric() || "-_./".contains(it) || it == MAIN_SEPARATOR) {
        word
    } else if cfg!(windows) || !word.contains(['"', '$', '`', '\\', '!']) {
        format!("\"{word}\"")
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}
