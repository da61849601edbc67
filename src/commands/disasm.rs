//! `zlisp disasm`: lists a story's routines.

use std::io::{self, BufWriter};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use zlisp_tools::inspect;

use crate::environment::open_playable;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  zlisp disasm game.zl --plain   the code that `build` makes, with its names
  zlisp disasm story.z5          a story from any compiler")]
pub struct Args {
    /// A .zl source, a story file or a Blorb
    file: PathBuf,
    /// List a source as `build` makes it, without the checks
    #[arg(long)]
    plain: bool,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let mut options = zlisp_compiler::Options::default();
    options.checked = !args.plain;
    let playable = open_playable(&args.file, options, None)?;
    inspect::write_disassembly(&playable, &mut BufWriter::new(io::stdout()))?;
    Ok(ExitCode::SUCCESS)
}
