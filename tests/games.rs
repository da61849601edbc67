//! Runs `zlisp test` on each game under `examples`, `tests/extensions` and `tests/games`: a game is a source with a
//! transcript, a RegTest file or a `deftest`. `BLESS=1` passes `--bless`. The tests of an example must
//! also reach most of its rules and texts.

use std::path::Path;
use std::{env, fs};

use libtest_mimic::{Failed, Trial};
use walkdir::WalkDir;

const LEAST_COVERAGE: u32 = 90;

pub fn trials() -> Vec<Trial> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let entries = ["examples", "tests/extensions", "tests/games"]
        .map(|folder| WalkDir::new(root.join(folder)).sort_by_file_name());
    let files: Vec<_> = entries.into_iter().flatten().flatten().map(|entry| entry.into_path()).collect();
    let has_extension = |file: &Path, wanted: &str| file.extension().is_some_and(|it| it == wanted);
    let scripts: Vec<_> = files
        .iter()
        .filter(|file| has_extension(file, "transcript") || has_extension(file, "regtest"))
        .collect();
    let owns = |source: &Path, script: &Path| {
        source.parent() == script.parent() && source.file_prefix() == script.file_prefix()
    };
    let sources = || files.iter().filter(|file| has_extension(file, "zl"));
    for script in &scripts {
        assert!(sources().any(|source| owns(source, script)), "{} has no source", script.display());
    }
    let is_game = |source: &&std::path::PathBuf| {
        let is_whole = |text: String| text.contains("(deftest") && text.contains("(defn main");
        scripts.iter().any(|script| owns(source, script)) || fs::read_to_string(source).is_ok_and(is_whole)
    };
    let trials = sources().filter(is_game).map(|source| {
        let source = source.strip_prefix(root).unwrap().to_owned();
        Trial::test(source.with_extension("").display().to_string(), move || passes(root, &source))
    });
    trials.collect()
}

fn passes(root: &Path, source: &Path) -> Result<(), Failed> {
    let mut command = support::zlisp();
    command.arg("test").arg(source).args(env::var_os("BLESS").map(|_| "--bless"));
    let is_example = source.starts_with("examples");
    let output =
        command.args(is_example.then_some("--coverage")).env("NO_COLOR", "1").current_dir(root).output()?;
    let report = String::from_utf8([output.stdout, output.stderr].concat())?;
    if !output.status.success() {
        return Err(report.into());
    }
    let coverage =
        report.lines().find_map(|line| line.strip_prefix("coverage: ")?.split_once('%')?.0.parse().ok());
    if is_example && coverage < Some(LEAST_COVERAGE) {
        return Err(format!("{report}An example needs {LEAST_COVERAGE}%.").into());
    }
    // That one is kept short, and so leaves some of its nouns undescribed.
    if is_example && !source.ends_with("adventure.zl") {
        let lint = support::zlisp().args(["check", "--lint"]).arg(source).current_dir(root).output()?;
        let findings = String::from_utf8(lint.stderr)?;
        if !findings.is_empty() {
            return Err(findings.into());
        }
    }
    Ok(())
}
