//! `zlisp repl`: evaluates Lisp against a game as it is played.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use zlisp_compiler::Target;

use zlisp_tools::play::Settings;

use crate::repl;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  zlisp repl                   the language alone
  zlisp repl game.zl --watch   play, and take up each change as it is saved")]
pub struct Args {
    /// A .zl source, a story file or a Blorb
    file: Option<PathBuf>,
    /// Reload the source each time that it is saved
    #[arg(long, requires = "file")]
    watch: bool,
    /// Choose the random numbers
    #[arg(long, value_name = "N", default_value_t = Settings::default().seed)]
    seed: u64,
    #[command(flatten)]
    target: super::build::TargetArg,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let target = args.target.chosen().filter(|&target| target != Target::default());
    let settings = Settings { seed: args.seed, target, ..Settings::default() };
    repl::run(args.file.as_deref(), args.target.options(true), settings, args.watch)
}
