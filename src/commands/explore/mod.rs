//! `zlisp explore`: plays a game for its author, and reports its endings, dead ends and faults.

mod progress;

use std::fs;
use std::io::Write;
use std::path::{Component, Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use zlisp_compiler::index::Index;

use self::progress::ProgressLine;
use super::test::scripts_beside;
use crate::disk;
use crate::environment::{Disk, open_playable};
use crate::messages::warn;
use crate::product::{self, Guard, Product};
use zlisp_tools::explore::{self, Finding, Findings, Limits, Wishes};
use zlisp_tools::golden::{self, Script};
use zlisp_tools::line_ends::as_line_feeds;
use zlisp_tools::play::Playable;
use zlisp_tools::play::Settings;
use zlisp_tools::project::{entry_name, is_source};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  zlisp explore game.zl                 search for up to two minutes
  zlisp explore game.zl --time 10m      search a large game for longer
  zlisp explore game.zl --save found    keep each finding, for `zlisp test found`
  zlisp explore game.zl --chart p.svg   also draw which puzzles must come before which")]
pub struct Args {
    /// The game's source
    file: PathBuf,
    /// Write each finding to this folder as a transcript
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,
    /// Draw what must be done before what, as an SVG picture
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    /// Do not begin with the transcripts that are beside the game
    #[arg(long)]
    no_transcripts: bool,
    /// Stop after this long: seconds, or a number with s, m or h
    #[arg(long, default_value = "2m", value_parser = read_time)]
    time: Duration,
    /// Stop when the search holds this much: megabytes, or a number with M or G
    #[arg(long, default_value = "1G", value_name = "SIZE", value_parser = read_size)]
    memory: usize,
    #[command(flatten)]
    guard: Guard,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    ensure!(is_source(&args.file), "{} is not a .zl source, which `explore` needs", args.file.display());
    let playable = open_playable(&args.file, explore::options(), None)?;
    let index = Index::new(entry_name(&args.file)?, &Disk, explore::options(), &[]);
    // A folder that cannot be used is better found now than after the search.
    let beside = args.save.as_deref().map(|folder| prepare(folder, &args.file, args.guard)).transpose()?;
    if let Some(path) = &args.chart {
        product::check_is_not_input(path, &args.file)?;
        args.guard.check(path, Product::Chart)?;
    }
    let transcripts = if args.no_transcripts { Vec::new() } else { read_transcripts(&args.file, &playable)? };
    let wishes = Wishes { transcripts, chart: args.chart.is_some() };

    let progress = ProgressLine::start()?;
    let limits = Limits::new(args.time, args.memory, &progress);
    let findings = rayon::ThreadPoolBuilder::new()
        .build()?
        .install(|| explore::explore(&playable, &index, &wishes, limits))?;
    progress.clear();

    let saved = beside.map(|source| save(&findings, &playable, &source, args.guard)).transpose();
    write!(anstream::stdout(), "{findings}")?;
    saved?;
    if let Some(path) = &args.chart {
        let chart = findings.chart.as_ref().context(
            "there is no chart, as it needs a win and time to study it; add a winning transcript, or a longer `--time`",
        )?;
        args.guard.write(path, Product::Chart, chart.as_bytes())?;
    }
    Ok(if findings.are_good() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// The game's own comes first, as it is likely to be the walkthrough. One that cannot be read is only warned of.
fn read_transcripts(game: &Path, playable: &Playable) -> Result<Vec<Script>> {
    let mut paths =
        Vec::from_iter(scripts_beside(game)?.into_iter().filter(|path| !golden::is_regtest(path)));
    paths.sort_by_key(|path| *path != game.with_extension("transcript"));
    let mut scripts = Vec::new();
    for path in paths {
        match Script::open(&Disk, &path, playable) {
            Ok(script) => scripts.push(script),
            Err(error) => warn(&format!("{error:#}; the search goes on without it")),
        }
    }
    Ok(scripts)
}

/// `zlisp test` plays a transcript against the source beside it, so any other folder than the game's
/// own gets a source that includes the game. Gives the source in `folder`.
fn prepare(folder: &Path, game: &Path, guard: Guard) -> Result<PathBuf> {
    fs::create_dir_all(folder).with_context(|| format!("cannot make the folder {}", folder.display()))?;
    let name = game.file_name().unwrap_or_default();
    let (source, game) = (folder.join(name).with_extension("zl"), game.canonicalize()?);
    if source.canonicalize().is_ok_and(|it| it == game) {
        return Ok(source);
    }
    let path = relative(&folder.canonicalize()?, &game);
    let path = entry_name(&path)?.replace(std::path::MAIN_SEPARATOR, "/");
    let escaped: String =
        path.chars().flat_map(|c| "\\\"{}".contains(c).then_some('\\').into_iter().chain([c])).collect();
    let text = format!(
        "; Written by `zlisp explore`: the transcripts here are played against this game.\n(include \"{escaped}\")\n"
    );
    let is_ours = |old: String| text.starts_with(&as_line_feeds(&old));
    ensure!(
        guard.force || !source.exists() || fs::read_to_string(&source).is_ok_and(is_ours),
        "{} is in the way: `zlisp test` would play the transcripts against it; choose another folder, or add `--force`",
        source.display()
    );
    disk::write(&source, text.as_bytes())?;
    Ok(source)
}

/// An earlier finding may have become one of the author's tests, so a new one takes the next free number.
fn save(findings: &Findings, playable: &Playable, source: &Path, guard: Guard) -> Result<()> {
    for (kind, findings) in findings.by_kind() {
        let path_of =
            |number: usize| source.with_extension(format!("{}-{number}.transcript", kind.replace(' ', "-")));
        let mut used = Vec::new();
        for Finding { title, seed, steps, .. } in findings {
            let settings = Settings { seed: *seed, ..Settings::default() };
            let comment = format!("{kind}: {}", title.replace('\n', " "));
            let text = golden::record(playable, settings, &[comment], steps);
            let product = Product::Transcript(&text);
            let mut unused = (1..).map(path_of).filter(|path| !used.contains(path)).peekable();
            let first = unused.peek().cloned().unwrap_or_default();
            let path = unused.find(|path| guard.objection(path, product).is_none()).unwrap_or_default();
            if path != first && !path.exists() {
                let (first, path) = (first.display(), path.display());
                warn(&format!(
                    "{first} holds something else, so this finding is in {path}; `--force` replaces it"
                ));
            }
            guard.write(&path, product, text.as_bytes())?;
            used.push(path);
        }
    }
    Ok(())
}

/// Both paths are canonical.
fn relative(folder: &Path, file: &Path) -> PathBuf {
    let shared = folder.components().zip(file.components()).take_while(|(a, b)| a == b).count();
    folder
        .components()
        .skip(shared)
        .map(|_| Component::ParentDir)
        .chain(file.components().skip(shared))
        .collect()
}

fn read_time(text: &str) -> Result<Duration, String> {
    let seconds = quantity(text, &[("", 1.0), ("s", 1.0), ("m", 60.0), ("h", 3600.0)]);
    seconds.map(Duration::from_secs_f64).ok_or("write a time such as 90, 90s, 5m or 1h".into())
}

fn read_size(text: &str) -> Result<usize, String> {
    let megabytes = quantity(text, &[("", 1.0), ("m", 1.0), ("mb", 1.0), ("g", 1024.0), ("gb", 1024.0)]);
    megabytes
        .map(|count| (count * f64::from(1 << 20)) as usize)
        .ok_or("write a size such as 500, 500M or 2G".into())
}

fn quantity(text: &str, units: &[(&str, f64)]) -> Option<f64> {
    let number = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let (_, scale) = units.iter().find(|unit| unit.0.eq_ignore_ascii_case(&text[number.len()..]))?;
    number.parse::<f64>().ok().filter(|number| *number > 0.0 && *number < 1e9).map(|number| number * scale)
}
