//! `zlisp tree`: shows the object forest as a story begins.

use std::io::{self, BufWriter};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use zlisp_tools::{inspect, project};

use crate::environment::open_playable;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  zlisp tree game.zl    where each object starts
  zlisp tree story.z5   a story from any compiler")]
pub struct Args {
    /// A .zl source, a story file or a Blorb
    file: PathBuf,
    /// Show each object's attributes and properties too
    #[arg(long)]
    details: bool,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let playable = open_playable(&args.file, project::checked(), None)?;
    inspect::write_forest(&playable, args.details, &mut BufWriter::new(io::stdout()))?;
    Ok(ExitCode::SUCCESS)
}
