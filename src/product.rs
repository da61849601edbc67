//! The files that zlisp makes, and the one guard on writing them: each takes the place only of an
//! empty file or of another of its kind, unless the author has said `--force`.

use std::fs;
use std::path::Path;

use anyhow::{Result, bail, ensure};

use zlisp_tools::project::is_source;
use zlisp_tools::{explore, map, publish};

use crate::disk;

#[derive(Clone, Copy)]
pub enum Product<'a> {
    Story,
    Map,
    Chart,
    Coverage,
    Blorb,
    Page,
    /// With its text. An author keeps and edits transcripts, so only the start of this one is replaced.
    Transcript(&'a str),
    SavedGame,
    /// A table that a story saves, with its size.
    Table(usize),
    /// What the game's SCRIPT adds to.
    Log,
    /// The commands that a story records.
    Recording,
}

#[derive(clap::Args, Clone, Copy)]
pub struct Guard {
    /// Write over a file that zlisp would otherwise leave alone
    #[arg(long)]
    pub force: bool,
}

/// No product is nearly so large, and a larger file is not read.
const LARGEST: u64 = 128 << 20;

impl Guard {
    pub fn write(self, path: &Path, product: Product, bytes: &[u8]) -> Result<()> {
        self.check(path, product)?;
        disk::write(path, bytes)
    }

    /// Fails if the product may not go there.
    pub fn check(self, path: &Path, product: Product) -> Result<()> {
        match self.objection(path, product) {
            None => Ok(()),
            Some(reason) => bail!("{} {reason}; choose another name, or add `--force`", path.display()),
        }
    }

    /// What is said of the file, if the product may not go there.
    pub fn objection(self, path: &Path, product: Product) -> Option<String> {
        if self.force {
            return None;
        }
        let Some(size) = path.metadata().ok().filter(|file| file.is_file()).map(|file| file.len()) else {
            return is_source(path).then(|| "is the name of a source".into());
        };
        // It is the file at the end of any links that would be written.
        let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let is_replaceable = size == 0 || read_replaced(path).is_some_and(|old| product.is_like(&old, &real));
        match product {
            _ if is_replaceable => None,
            _ if is_source(&real) => Some("is a source".into()),
            Product::Transcript(_) => Some("exists, and holds something else".into()),
            _ => Some(format!("exists, and is not {}", product.description())),
        }
    }
}

/// What a product would take the place of, if that is a file that could be one.
pub fn read_replaced(path: &Path) -> Option<Vec<u8>> {
    path.metadata().ok().filter(|file| file.is_file() && file.len() <= LARGEST)?;
    fs::read(path).ok()
}

/// Nothing, not even `--force`, lets a product take the place of what it is made from.
pub fn check_is_not_input(output: &Path, input: &Path) -> Result<()> {
    let is_same = disk::is_same_file(output, input);
    ensure!(!is_same, "{} would overwrite a source: it is what this is made from", output.display());
    Ok(())
}

impl Product<'_> {
    fn is_like(self, old: &[u8], path: &Path) -> bool {
        let text = str::from_utf8(old).unwrap_or_default();
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        match self {
            Self::Story => !old.starts_with(b"FORM") && zlisp_vm::Story::load(old).is_ok(),
            Self::Map => map::is_ours(text) && !explore::is_our_chart(text),
            Self::Chart => explore::is_our_chart(text),
            Self::Coverage => {
                (text.starts_with("TN:") || text.starts_with("SF:"))
                    && text.trim_end().ends_with("end_of_record")
            }
            Self::Blorb => publish::is_our_blorb(old),
            Self::Page => publish::is_our_page(text),
            Self::Transcript(new) => new.as_bytes().starts_with(old),
            Self::SavedGame => old.starts_with(b"FORM") && old.get(8..12) == Some(b"IFZS"),
            // A table has no mark of its own, nor has a log.
            Self::Table(size) => extension == "aux" || old.len() == size && !is_source(path),
            Self::Log => {
                ["txt", "log", "scr", "script", ""].contains(&&*extension)
                    && text.lines().any(|line| line.starts_with('>'))
            }
            Self::Recording => extension == "rec" && !text.is_empty(),
        }
    }

    fn description(self) -> &'static str {
        match self {
            Self::Story => "a story file",
            Self::Map => "a map that zlisp drew",
            Self::Chart => "a chart that zlisp drew",
            Self::Coverage => "a coverage report",
            Self::Blorb => "a Blorb that zlisp made",
            Self::Page => "a page that zlisp made",
            Self::Transcript(_) => "a transcript",
            Self::SavedGame => "a saved game",
            Self::Table(_) => "a saved table",
            Self::Log => "a record of play",
            Self::Recording => "a .rec file of commands",
        }
    }
}
