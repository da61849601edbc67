//! `zlisp test`: plays transcripts and RegTest files, and runs unit tests.

mod discover;

pub use self::discover::scripts_beside;
use std::collections::BTreeSet;
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};

use zlisp_tools::golden::{self, Outcome, Results, Unbuilt, Verdict, Wishes};

use super::run::Why;
use crate::environment::{self, Disk};
use crate::messages;
use crate::product::{Guard, Product};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  zlisp test                   everything under this folder
  zlisp test game.transcript   one transcript
  zlisp test --why             explain each test's first wrong reply
  zlisp test --slowest         name the commands that keep a player waiting longest
  zlisp test --bless           accept what the games now say")]
pub struct Args {
    /// Folders, sources, transcripts and RegTest files
    #[arg(default_value = ".", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Write what the story now says to each transcript that differs
    #[arg(long)]
    bless: bool,
    /// Explain the first wrong reply of each test
    #[arg(long, value_name = "DEPTH", num_args = 0..=1, require_equals = true, default_missing_value = "short")]
    why: Option<Why>,
    /// List the rules and texts that no test reaches
    #[arg(long)]
    coverage: bool,
    /// Write how often each line ran to this file, in lcov's format
    #[arg(long, value_name = "FILE")]
    lcov: Option<PathBuf>,
    /// List the N slowest commands, or ten, with their seconds on a Commodore 64
    #[arg(long, value_name = "N", num_args = 0..=1, require_equals = true, default_missing_value = "10")]
    #[arg(value_parser = read_count)]
    slowest: Option<NonZeroUsize>,
    #[command(flatten)]
    guard: Guard,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    if let Some(path) = &args.lcov {
        args.guard.check(path, Product::Coverage)?;
    }
    let is_count = |path: &&PathBuf| !path.exists() && path.to_str().is_some_and(|it| read_count(it).is_ok());
    if let Some(count) = args.slowest.and(args.paths.iter().find(is_count)) {
        bail!(
            "there is no file or folder {0}; for that many commands, write `--slowest={0}`",
            count.display()
        );
    }
    let threads = environment::compiling_threads()?;
    let wishes = Wishes {
        bless: args.bless,
        force: args.guard.force,
        coverage: args.coverage || args.lcov.is_some(),
        slowest: args.slowest.is_some(),
        why: args.why.map(Why::depth),
    };
    let suite = discover::discover(&args.paths)?;
    let Results { outcomes, warnings, coverage, slowest } =
        threads.install(|| golden::run(Arc::new(Disk), &suite, wishes));
    ensure!(
        !outcomes.is_empty(),
        "found no tests: put a NAME.transcript beside NAME.zl, or a `deftest` in it"
    );
    let mut out = anstream::stdout();
    for outcome in &outcomes {
        let label = match outcome.result {
            Ok(Verdict::Passed) => "32mok     ",
            Ok(Verdict::Blessed) => "33mblessed",
            Err(_) => "1;31mFAILED ",
        };
        writeln!(out, "\x1b[{label}\x1b[0m {}", outcome.name)?;
    }
    warnings.iter().for_each(|warning| messages::warn(warning));
    show_failures(&outcomes, &mut out)?;
    // A source that does not compile would be left out, and so flatter the figure.
    let is_whole = !outcomes.iter().any(Outcome::is_unbuilt);
    if args.coverage && is_whole {
        write!(out, "\n{}", coverage.report())?;
    }
    if let Some(count) = args.slowest.filter(|_| is_whole || !slowest.is_empty()) {
        write!(out, "\n{}", slowest.report(count.get()))?;
    }
    let count = |verdict| outcomes.iter().filter(|it| it.result.as_ref().ok().copied() == verdict).count();
    let (passed, blessed, failed) =
        (count(Some(Verdict::Passed)), count(Some(Verdict::Blessed)), count(None));
    let blessed = if blessed > 0 { format!("{blessed} blessed, ") } else { String::new() };
    writeln!(out, "\n{passed} passed, {blessed}{failed} failed")?;
    if let Some(path) = args.lcov.as_ref().filter(|_| is_whole) {
        args.guard.write(path, Product::Coverage, coverage.lcov().as_bytes())?;
    }
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn read_count(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse().map_err(|_| "write how many commands to list, from 1 up, as in `--slowest=20`")
}

fn show_failures(outcomes: &[Outcome], out: &mut impl Write) -> Result<()> {
    let mut shown = BTreeSet::new();
    for error in outcomes.iter().filter_map(|outcome| outcome.result.as_ref().err()) {
        let text = format!("{error:#}");
        match error.downcast_ref::<Unbuilt>() {
            _ if !shown.insert(text.clone()) => {}
            Some(_) => anstream::eprint!("\n{text}"),
            None => writeln!(out, "\n{}", text.trim_end())?,
        }
    }
    Ok(())
}
