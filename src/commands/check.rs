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
}

pub fn run(args: &Args) -> Result<ExitCode> {
    Project::build(&args.file, args.target.options(false))?.show_warnings();
    Ok(ExitCode::SUCCESS)
}
