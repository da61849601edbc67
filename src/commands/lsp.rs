//! `zlisp lsp`: serves an editor over standard input and output.

use std::process::ExitCode;

use anyhow::Result;

#[derive(clap::Args)]
pub struct Args {
    /// Has no effect; some editors pass it
    #[arg(long, hide = true)]
    stdio: bool,
}

pub fn run(_: &Args) -> Result<ExitCode> {
    crate::lsp::serve()
}
