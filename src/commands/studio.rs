//! `zlisp studio`: finds or makes a game, and serves the studio for its folder.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use zlisp_tools::project::{entry_name, is_source};
use zlisp_tools::starter;

use super::new;
use crate::messages;
use crate::studio::Studio;

/// Where a game is made, if the folder has other things in it.
const FIRST_GAME: &str = "first-game";

#[derive(clap::Args)]
#[command(after_help = "Examples:
  zlisp studio                 the game in this folder, or else a new one
  zlisp studio low-tide.zl     that game
  zlisp studio --no-open       only print the address")]
pub struct Args {
    /// The game's source, or its folder. A source that does not exist is made [default: this folder]
    file: Option<PathBuf>,
    /// The port to listen on, or 0 for any [default: one that goes with the folder]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Do not open a browser
    #[arg(long)]
    no_open: bool,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let path = std::path::absolute(args.file.as_deref().unwrap_or(".".as_ref()))?;
    let source = if path.is_dir() { game_in(&path.canonicalize()?)? } else { path };
    ensure!(is_source(&source), "{} is not a folder or a .zl source", source.display());
    let is_new = source.symlink_metadata().is_err();
    if is_new {
        let name = entry_name(source.file_stem().unwrap_or_default().as_ref())?;
        let text = starter::source_for_studio(name, &new::new_ifid());
        new::make(source.parent().unwrap_or(&source), &source, &text, &starter::ENGLISH)?;
    }

    let studio = Studio::listen(&source, args.port)?;
    let mut out = io::stdout();
    writeln!(out, "{}\n", studio.address())?;
    // Whoever reads the address from a pipe may have closed it by now.
    let made = if is_new { ", which is new" } else { "" };
    _ = writeln!(out, "That is the studio for {}{made}. Ctrl-C stops it.", source.display());
    if !args.no_open
        && let Err(error) = open::that_detached(studio.address())
    {
        messages::warn(&format!("cannot open a browser ({error}); paste the address into one"));
    }
    studio.serve()?;
    Ok(ExitCode::SUCCESS)
}

/// It may have yet to be made.
fn game_in(folder: &Path) -> Result<PathBuf> {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let namesake = folder.join(format!("{}.zl", name.trim_start_matches(['.', '-'])));
    if namesake.is_file() || new::is_free(folder) {
        return Ok(namesake);
    }
    let mut sources = Vec::new();
    for entry in fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))? {
        let entry = entry?;
        let is_hidden = entry.file_name().to_string_lossy().starts_with('.');
        sources.extend(Some(entry.path()).filter(|path| is_source(path) && !is_hidden));
    }
    sources.sort();
    let has_story = |path: &&PathBuf| fs::read_to_string(path).is_ok_and(|text| text.contains("(story"));
    let games: Vec<_> = sources.iter().filter(has_story).collect();
    match (&games[..], &sources[..]) {
        (&[game], _) | ([], [game]) => Ok(game.clone()),
        (_, []) => Ok(folder.join(FIRST_GAME).join(FIRST_GAME).with_extension("zl")),
        (_, [first, ..]) => bail!(
            "{} has several sources; say which is the game, as in `zlisp studio {}`",
            folder.display(),
            games.first().unwrap_or(&first).file_name().unwrap_or_default().to_string_lossy()
        ),
    }
}
