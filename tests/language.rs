//! The cases under `tests/language` and `tests/errors`. `BLESS=1` writes what they give instead.
//!
//! - `language/…/NAME.zl` must print `NAME.out` as a checked build and as a plain build for each
//!   target. A line `; targets: z5 z8` narrows those, and `; interpreters: ours` keeps the case from
//!   `tests/portability.rs`.
//! - `errors/…/NAME.zl` must write `NAME.err` to standard error under `zlisp run`, or under the
//!   command that a line such as `; command: check --target z3` gives.
//! - A line `; varies: PATTERN` leaves out of the report what depends on the optimiser.
//! - A file whose name starts with `_` is a module of some case.

use std::path::Path;
use std::process::{Output, Stdio};
use std::{env, fs};

use libtest_mimic::{Failed, Trial};

pub fn trials() -> Vec<Trial> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests");
    let mut trials = Vec::new();
    for (folder, check) in [("language", prints as fn(&Path) -> _), ("errors", reports)] {
        for entry in walkdir::WalkDir::new(root.join(folder)).sort_by_file_name().into_iter().flatten() {
            let is_module = entry.file_name().to_string_lossy().starts_with('_');
            let source = entry.into_path();
            if source.extension().is_some_and(|extension| extension == "zl") && !is_module {
                let name = source.strip_prefix(&root).unwrap().with_extension("");
                trials.push(Trial::test(name.display().to_string(), move || check(&source)));
            }
        }
    }
    trials
}

fn prints(source: &Path) -> Result<(), Failed> {
    let expected = source.with_extension("out");
    let printed = succeeded(zlisp(source, &["run", "--seed", "1"])?)?;
    compare(&expected, &printed, "the checked build", true)?;
    let scratch = tempfile::tempdir()?;
    let story = scratch.path().join("story");
    for target in directive(source, "targets").unwrap_or("z3 z5 z8".into()).split_whitespace() {
        succeeded(zlisp(source, &["build", "--target", target, "-o", story.to_str().unwrap()])?)?;
        compare(&expected, &succeeded(zlisp(&story, &["run", "--seed", "1"])?)?, target, false)?;
    }
    Ok(())
}

fn reports(source: &Path) -> Result<(), Failed> {
    let command = directive(source, "command").unwrap_or("run --seed 1".into());
    let output = zlisp(source, &command.split_whitespace().collect::<Vec<_>>())?;
    let report = String::from_utf8(output.stderr)?;
    let has_error = report.lines().any(|line| line.starts_with("error"));
    if report.is_empty() || output.status.code() != Some(has_error.into()) {
        return Err(format!("{} with this report:\n{report}", output.status).into());
    }
    let report = match directive(source, "varies") {
        Some(pattern) => regex::Regex::new(&pattern)?.replace_all(&report, "…").into(),
        None => report,
    };
    compare(&source.with_extension("err"), &report, "the report", true)
}

/// Runs in the file's folder, so that messages name no other.
fn zlisp(file: &Path, args: &[&str]) -> Result<Output, Failed> {
    let mut command = support::zlisp();
    command.args(args).arg(file.file_name().unwrap()).current_dir(file.parent().unwrap());
    Ok(command.env("NO_COLOR", "1").env("ZLISP_VERIFY", "1").stdin(Stdio::null()).output()?)
}

fn succeeded(output: Output) -> Result<String, Failed> {
    let (printed, report) = (String::from_utf8(output.stdout)?, String::from_utf8(output.stderr)?);
    if output.status.success() { Ok(printed) } else { Err(format!("{printed}\n{report}").into()) }
}

fn directive(source: &Path, name: &str) -> Option<String> {
    let text = fs::read_to_string(source).ok()?;
    text.lines().find_map(|line| Some(line.strip_prefix(&format!("; {name}: "))?.to_owned()))
}

fn compare(expected: &Path, actual: &str, what: &str, may_bless: bool) -> Result<(), Failed> {
    if may_bless && env::var_os("BLESS").is_some() {
        fs::write(expected, actual)?;
    }
    let wanted = fs::read_to_string(expected).unwrap_or_default();
    if wanted == actual && expected.exists() {
        return Ok(());
    }
    let diff = similar::TextDiff::from_lines(wanted.as_str(), actual);
    Err(format!("{what} differs from {}:\n{}", expected.display(), diff.unified_diff()).into())
}
