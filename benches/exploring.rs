//! Prints the figures that docs/performance.md gives for `zlisp explore`. An argument names one example.
//!
//! `planted/NAME.plants` has ten dead ends for an example, with a blank line between them. In each, `file:`
//! names a source, `- ` lines are replaced there by `+ ` lines, or else those are added at its end; and
//! `expect:` is a regular expression that some finding must match.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs};

use regex::RegexBuilder;
use support::measuring::heading;
use support::project_file;

const EXAMPLES: [&str; 3] = ["as-addressed", "first-light", "the-other-end"];

fn main() {
    let wanted = env::args().skip(1).find(|it| !it.starts_with('-'));
    heading(&["example", "planted and found", "other findings", "findings once mended", "won unaided, s"]);
    for name in EXAMPLES.into_iter().filter(|name| wanted.as_ref().is_none_or(|it| it == name)) {
        let folder = tempfile::tempdir().unwrap();
        let expectations = plant(name, folder.path());
        let source = format!("{name}.zl");
        let mut findings = dead_ends(&folder.path().join(&source));
        let mut found = 0;
        for expectation in &expectations {
            let pattern = RegexBuilder::new(expectation).case_insensitive(true).build().unwrap();
            match findings.iter().position(|finding| pattern.is_match(finding)) {
                Some(index) => {
                    findings.remove(index);
                    found += 1;
                }
                None => eprintln!("missed: {expectation}"),
            }
        }
        let source = project_file("examples").join(source);
        let (planted, others, mended) = (expectations.len(), findings.len(), dead_ends(&source).len());
        let won = seconds_to_win(&source).map_or("no".into(), |seconds| format!("{seconds:.0}"));
        println!("| `{name}.zl` | {found} of {planted} | {others} | {mended} | {won} |");
    }
}

/// Copies the examples to `folder`, and gives what is expected of each dead end.
fn plant(name: &str, folder: &Path) -> Vec<String> {
    let examples = project_file("examples");
    for entry in walkdir::WalkDir::new(&examples).into_iter().map(Result::unwrap) {
        let copy = folder.join(entry.path().strip_prefix(&examples).unwrap());
        match entry.file_type().is_dir() {
            true => fs::create_dir_all(copy).unwrap(),
            false => _ = fs::copy(entry.path(), copy).unwrap(),
        }
    }
    let plants = fs::read_to_string(project_file(format!("benches/planted/{name}.plants"))).unwrap();
    for section in plants.split("file: ").skip(1) {
        let marked = |mark| Vec::from_iter(section.lines().filter_map(|it| it.strip_prefix(mark))).join("\n");
        let path = folder.join(section.lines().next().unwrap());
        let (text, old, new) = (fs::read_to_string(&path).unwrap(), marked("- "), marked("+ "));
        assert!(old.is_empty() || text.matches(&old).count() == 1, "{old} is not once in {}", path.display());
        fs::write(path, if old.is_empty() { format!("{text}\n{new}\n") } else { text.replace(&old, &new) })
            .unwrap();
    }
    plants.lines().filter_map(|line| line.strip_prefix("expect: ")).map(String::from).collect()
}

/// The heading of each that is proved or likely, after a minute.
fn dead_ends(source: &Path) -> Vec<String> {
    let report = explore(source).args(["--time", "60s"]).output().unwrap().stdout;
    let report = String::from_utf8(report).unwrap();
    let headings =
        report.lines().filter_map(|line| line.trim_start_matches("likely ").strip_prefix("dead end: "));
    headings.map(String::from).collect()
}

/// To the next five seconds, which is how often progress is told.
fn seconds_to_win(source: &Path) -> Option<f64> {
    let mut search = explore(source);
    search.args(["--no-transcripts", "--time", "10m"]).stdout(Stdio::null()).stderr(Stdio::piped());
    let (start, mut child) = (Instant::now(), search.spawn().unwrap());
    let mut progress = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    let has_won = progress.any(|line| line.contains("has a win"));
    _ = child.kill();
    child.wait().unwrap();
    has_won.then(|| start.elapsed().as_secs_f64())
}

fn explore(source: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_zlisp"));
    command.arg("explore").arg(source);
    command
}
