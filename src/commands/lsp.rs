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
    /// End when this process does; some editors pass it
    #[arg(long = "clientProcessId", value_name = "PID", hide = true)]
    client_process_id: Option<u32>,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    crate::lsp::serve(args.client_process_id)
}
