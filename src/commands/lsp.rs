//! `zlisp lsp`: serves an editor over standard input and output.

use std::process::ExitCode;

use anyhow::Result;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  zlisp lsp   the command to give your editor for .zl files")]
pub struct Args {
    /// Has no effect; some editors pass it
    #[arg(long, hide = true)]
    stdio: bool,
}

pub fn run(_: &Args) -> Result<ExitCode> {
    crate::lsp::serve()
}
