//! `zlisp check`: shows a source's errors and warnings, and writes nothing.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::build::TargetArg;
use crate::project::Project;

#[derive(clap::Args)]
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
    Project::build(&args.file, options)?.show_warnings();
    Ok(ExitCode::SUCCESS)
}
