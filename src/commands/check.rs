//! `zlisp check`: shows a source's errors and warnings, and writes nothing.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::build::TargetArg;
use crate::environment::Disk;
use crate::messages;
use zlisp_tools::project::Project;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  zlisp check game.zl               errors and warnings
  zlisp check game.zl --lint        also what a player might trip over
  zlisp check game.zl --target z3   whether it fits version 3")]
pub struct Args {
    /// The .zl source
    file: PathBuf,
    #[command(flatten)]
    target: TargetArg,
    /// Also report rooms that cannot be reached, one-way exits, and nouns that the parser would not know
    #[arg(long)]
    lint: bool,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let mut options = args.target.options(false);
    options.lint = args.lint;
    messages::show(&Project::build(&Disk, &args.file, options)?.warnings);
    Ok(ExitCode::SUCCESS)
}
