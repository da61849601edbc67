//! `zlisp tree`: shows the object forest as a story begins.

use std::io::{self, BufWriter};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use zlisp_vm::{Machine, Options};

use zlisp_tools::play::Playable;
use zlisp_tools::tree::write_forest;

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
    let Playable { story, symbols, .. } = Playable::open(&args.file)?;
    let machine = Machine::new(&story, Options::default());
    write_forest(&machine, &symbols, args.details, &mut BufWriter::new(io::stdout()))?;
    Ok(ExitCode::SUCCESS)
}
