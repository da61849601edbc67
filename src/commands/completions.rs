//! `zlisp completions`: prints a script that lets a shell complete commands and flags.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  source <(zlisp completions bash)     in ~/.bashrc
  source <(zlisp completions zsh)      in ~/.zshrc, after compinit
  zlisp completions fish | source      in ~/.config/fish/config.fish")]
pub struct Args {
    /// The shell that will read the script
    shell: clap_complete::Shell,
}

pub fn run(args: &Args, mut program: clap::Command) -> Result<ExitCode> {
    // The generator panics if it cannot write, as when a pipe is closed.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut program, "zlisp", &mut script);
    io::stdout().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}
