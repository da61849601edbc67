//! `zlisp doc`: shows what a name means, from its docstring.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use zlisp_tools::manual::{self, Layout};

use crate::environment::Disk;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  zlisp doc descendants       one name, in any library
  zlisp doc :take             an action, a reply or a key
  zlisp doc adventure         all of a library
  zlisp doc load-of game.zl   a name as your own source sees it
  zlisp doc game.zl           all that your source defines")]
pub struct Args {
    /// A form, a function or any other name; a library; or a .zl source [default: list the libraries]
    #[arg(allow_hyphen_values = true)]
    name: Option<String>,
    /// A .zl source to look in, instead of the libraries
    file: Option<PathBuf>,
    /// Write Markdown
    #[arg(long)]
    markdown: bool,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    // Lines stay whole in a pipe, for `grep`.
    let size = io::stdout().is_terminal().then(crossterm::terminal::size).and_then(Result::ok);
    let layout =
        if args.markdown { Layout::Markdown } else { Layout::Terminal { columns: size.map(|it| it.0) } };
    let text = manual::look_up(&Disk, args.name.as_deref(), args.file.as_deref(), layout)?;
    anstream::stdout().write_all(text.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}
