//! `zlisp build`: writes a story file.

use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use zlisp_compiler::{Options, Target};

use crate::environment::Disk;
use crate::messages;
use crate::product::{self, Guard, Product};
use zlisp_tools::inspect;
use zlisp_tools::project::{Project, is_source};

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
    #[command(flatten)]
    guard: Guard,
}

#[derive(clap::Args)]
pub struct TargetArg {
    /// The version of the Z-machine [default: z5]
    #[arg(long, value_enum)]
    target: Option<Version>,
    /// Print curly quotes, dashes and ellipses as ASCII, which every interpreter can show
    #[arg(long)]
    ascii: bool,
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
        options.target = self.chosen().unwrap_or_default();
        options.ascii = self.ascii;
        options
    }

    /// The target, if the author has named one.
    pub fn chosen(&self) -> Option<Target> {
        Some(match self.target? {
            Version::Z3 => Target::Z3,
            Version::Z5 => Target::Z5,
            Version::Z8 => Target::Z8,
        })
    }

    /// A story file has been built already, and cannot be changed.
    pub fn check_ascii(&self, file: &Path) -> Result<()> {
        ensure!(
            !self.ascii || is_source(file),
            "`--ascii` needs a .zl source, and {} is none",
            file.display()
        );
        Ok(())
    }
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let project = Project::build(&Disk, &args.file, args.target.options(args.debug))?;
    messages::show(&project.warnings);
    let bytes = &project.story.bytes;
    let output = args.output.clone().unwrap_or_else(|| args.file.with_extension(format!("z{}", bytes[0])));
    product::check_is_not_input(&output, &args.file)?;
    args.guard.write(&output, Product::Story, bytes)?;
    if args.report {
        inspect::write_sizes(&project.story, &mut io::stdout().lock())?;
    }
    Ok(ExitCode::SUCCESS)
}
