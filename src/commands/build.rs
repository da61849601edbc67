//! `zlisp build`: writes a story file.

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use zlisp_compiler::{Options, Target};

use crate::project::{self, Project};
use crate::report;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  zlisp build game.zl                       writes game.z5
  zlisp build game.zl --target z3 --report  writes game.z3, and shows what fills it")]
pub struct Args {
    /// The .zl source
    file: PathBuf,
    /// Where to write the story [default: beside the source]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    target: TargetArg,
    /// Keep the checks that stop the story on a fault
    #[arg(long)]
    debug: bool,
    /// Show where the bytes go, the room that is left, and the stack that is needed
    #[arg(long)]
    report: bool,
}

#[derive(clap::Args)]
pub struct TargetArg {
    /// The version of the Z-machine
    #[arg(long, value_enum, default_value_t = Version::Z5)]
    target: Version,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Version {
    Z3,
    Z5,
    Z8,
}

impl TargetArg {
    pub fn options(&self, checked: bool) -> Options {
        let mut options = Options::default();
        options.checked = checked;
        options.target = match self.target {
            Version::Z3 => Target::Z3,
            Version::Z5 => Target::Z5,
            Version::Z8 => Target::Z8,
        };
        options
    }
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let project = Project::build(&args.file, args.target.options(args.debug))?;
    project.show_warnings();
    let bytes = &project.story.bytes;
    let output = args.output.clone().unwrap_or_else(|| args.file.with_extension(format!("z{}", bytes[0])));
    project::write_product(&args.file, &output, bytes)?;
    if args.report {
        report::write(&project.story, &mut io::stdout().lock())?;
    }
    Ok(ExitCode::SUCCESS)
}
