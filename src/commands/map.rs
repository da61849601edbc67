//! `zlisp map`: draws a game's rooms.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use zlisp_compiler::Options;

use crate::environment::Disk;
use crate::product::{self, Guard, Product};
use zlisp_tools::map::{self, Map};
use zlisp_tools::project;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  zlisp map game.zl         writes game.svg
  zlisp map game.zl --dot   writes game.dot")]
pub struct Args {
    /// The .zl source
    file: PathBuf,
    /// Where to write the map [default: beside the source]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Write a graph for Graphviz, in place of the SVG
    #[arg(long)]
    dot: bool,
    #[command(flatten)]
    guard: Guard,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let name = args.file.display();
    ensure!(project::is_source(&args.file), "{name} is not a .zl source, and a map is drawn from one");
    let map = Map::of(&project::index(&Disk, &args.file, Options::default())?);
    ensure!(map.has_rooms(), "{name} defines no `room`, so there is nothing to draw");
    let (extension, text) = if args.dot { ("dot", map::dot(&map)) } else { ("svg", map::svg(&map)) };
    let output = args.output.clone().unwrap_or_else(|| args.file.with_extension(extension));
    product::check_is_not_input(&output, &args.file)?;
    args.guard.write(&output, Product::Map, text.as_bytes())?;
    if args.output.is_none() {
        writeln!(io::stdout(), "Wrote {}", output.display())?;
    }
    Ok(ExitCode::SUCCESS)
}
