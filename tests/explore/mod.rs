//! `zlisp explore`. Each source here is a case, whose comments say what must happen:
//!
//! - `; expect: TEXT` must be in the report;
//! - `; absent: TEXT` must not be;
//! - `; mend: OLD => NEW` is an edit after which the game can be won, and nothing is wrong with it.
//!
//! Whatever is found is also saved, and replayed by `zlisp test`.

mod generated;

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use libtest_mimic::{Failed, Trial};
use support::{feed, play, program, squeeze, stories, zlisp};
use zlisp_compiler::Target;

const COMPLETE: &str = "The search was complete";

pub fn trials() -> Vec<Trial> {
    let sources = fs::read_dir(project("tests/explore")).unwrap().map(|entry| entry.unwrap().path());
    let cases = sources.filter(|path| path.extension().is_some_and(|it| it == "zl"));
    let mut trials: Vec<_> = cases
        .map(|path| {
            Trial::test(path.file_name().unwrap().to_string_lossy().into_owned(), move || case(&path))
        })
        .collect();
    trials.extend([
        Trial::test("the first example", the_first_example),
        Trial::test("a game that fills its memory", a_game_that_fills_its_memory),
        Trial::test("a win that nothing leads towards", a_win_that_nothing_leads_towards),
        Trial::test("limits", limits),
        Trial::test("interrupt", interrupt),
        Trial::test("refusals", refusals),
    ]);
    trials.extend(generated::trials());
    trials
}

fn case(path: &Path) -> Result<(), Failed> {
    let (source, folder) = (fs::read_to_string(path)?, tempfile::tempdir()?);
    let directives = |prefix| source.lines().filter_map(move |line: &str| line.strip_prefix(prefix));
    let (report, is_good) = explore_fully(path, folder.path());
    assert_ne!(directives("; expect: ").count(), 0);
    shows(&report, directives("; expect: "));
    for part in directives("; absent: ") {
        assert!(!squeeze(&report).contains(part), "{part:?} is in:\n{report}");
    }

    let mend = directives("; mend: ").next().and_then(|edit| edit.split_once(" => "));
    assert_eq!(is_good, mend.is_none(), "{report}");
    if let Some((old, new)) = mend {
        let folder = tempfile::tempdir()?;
        let mended = folder.path().join("mended.zl");
        fs::write(&mended, source.replace(old, new))?;
        let (report, is_good) = explore_fully(&mended, folder.path());
        assert!(is_good && !report.contains("undecided"), "{report}");
    }
    Ok(())
}

fn the_first_example() -> Result<(), Failed> {
    let folder = tempfile::tempdir()?;
    let (report, is_good) = explore_fully(&project("examples/adventure.zl"), folder.path());
    assert!(!is_good);
    let findings = ["win: \"The last shift is over\"", "ending: \"You have been blown up\""];
    shows(&report, findings);
    shows(
        &report,
        ["dead end: \"drop iron key\" in Pit Bottom", "1 win, 1 other ending, 1 dead end, 0 faults"],
    );
    let saved = |name| fs::read_to_string(folder.path().join(format!("adventure.{name}-1.transcript")));
    shows(&saved("win")?, ["*** The last shift is over ***"]);
    shows(&saved("dead-end")?, ["> drop iron key"]);
    Ok(())
}

/// The story's answers to the explorer must find room, however many things they are about.
fn a_game_that_fills_its_memory() -> Result<(), Failed> {
    let things: String = (0..300)
        .map(|n| format!("(thing t{n} \"crate{n}\" :in store (instead :rub (println \"No {n}.\")))\n"))
        .collect();
    let source = |words: usize| {
        format!(
            "(use adventure) (story \"Full\" :start hall) (room hall \"Hall\") (room store \"Store\") {things}
             (deftable ballast {words})
             (instead :jump (when (= (inc! (at ballast (random {words}))) 1) (finish! \"Up\" :won true)))"
        )
    };
    let sizes = Vec::from_iter((16_000..32_000).step_by(64));
    let fits = |&words: &usize| stories::build(&source(words), stories::options(Target::Z5, true)).is_ok();
    let most_words = sizes[sizes.partition_point(fits) - 2];

    let folder = tempfile::tempdir()?;
    let game = folder.path().join("full.zl");
    fs::write(&game, source(most_words))?;
    let output = feed(explore(&game).args(["--memory", "1M"]), "");
    shows(&String::from_utf8([output.stdout, output.stderr].concat())?, ["win: \"Up\""]);
    Ok(())
}

fn limits() -> Result<(), Failed> {
    for (flag, limit) in [("--time", "1s"), ("--memory", "1M")] {
        let output = feed(explore(&project("examples/first-light.zl")).args([flag, limit]), "");
        shows(&String::from_utf8(output.stdout)?, [&*format!("not complete: it stopped at `{flag}`")]);
    }
    Ok(())
}

fn a_win_that_nothing_leads_towards() -> Result<(), Failed> {
    let report = interrupt_at("has a win", &project("tests/explore/large/ballast.zl"))?;
    shows(&report, ["win: \"Going up\""]);
    Ok(())
}

fn interrupt() -> Result<(), Failed> {
    let report = interrupt_at(" states, ", &project("examples/as-addressed.zl"))?;
    shows(&report, ["not complete: it was interrupted", " 0 dead ends, ", " 0 faults"]);
    assert!(!report.contains("likely dead end") && !report.contains("marked as intended"), "{report}");
    Ok(())
}

/// Gives the report of a search that is interrupted when its progress shows `sign`.
fn interrupt_at(sign: &str, source: &Path) -> Result<String, Failed> {
    let mut search = explore(source);
    search.args(["--time", "1h", "--memory", "200M"]).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = search.spawn()?;
    let mut progress = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(progress.any(|line| line.unwrap().contains(sign)), "the progress never showed {sign:?}");
    play(program("sh").args(["-c", "kill -INT $0", &child.id().to_string()]), "");
    Ok(String::from_utf8(child.wait_with_output()?.stdout)?)
}

fn refusals() -> Result<(), Failed> {
    let folder = tempfile::tempdir()?;
    let [plain, in_the_way] = ["plain.zl", "intended.zl"].map(|name| folder.path().join(name));
    fs::write(&plain, "(defn main [] (println 1))")?;
    fs::write(&in_the_way, "; The author's own.")?;
    let game = project("tests/explore/intended.zl");
    for (command, message) in [
        (&mut explore(&plain), "only a game can be explored"),
        (&mut explore(Path::new("game.z5")), "is not a .zl source"),
        (explore(&game).args(["--time", "soon"]), "write a time such as"),
        (explore(&game).arg("--save").arg(folder.path()), "is in the way"),
    ] {
        let output = feed(command, "");
        assert!(!output.status.success());
        shows(&String::from_utf8(output.stderr)?, [message]);
    }
    assert_eq!(fs::read_to_string(in_the_way)?, "; The author's own.");
    Ok(())
}

/// Gives the report of a complete search, and whether it ended with success.
fn explore_fully(source: &Path, saved: &Path) -> (String, bool) {
    let output = feed(explore(source).args(["--time", "1h", "--save"]).arg(saved), "");
    let report = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    shows(&report, [COMPLETE]);
    let count =
        |kinds: &[&str]| report.lines().filter(|line| kinds.iter().any(|it| line.starts_with(it))).count();
    let (endings, faults) = (count(&["win: ", "ending: ", "dead end: "]), count(&["fault: "]));
    if endings + faults > 0 {
        // A fault's transcript fails until the fault is mended.
        let replayed = feed(zlisp().arg("test").arg(saved), "");
        shows(&String::from_utf8_lossy(&replayed.stdout), [&*format!("{endings} passed, {faults} failed")]);
    }
    (report, output.status.success())
}

fn explore(source: &Path) -> Command {
    let mut command = zlisp();
    command.arg("explore").arg(source);
    command
}

#[track_caller]
fn shows<'a>(text: &str, parts: impl IntoIterator<Item = &'a str>) {
    for part in parts {
        assert!(squeeze(text).contains(part), "{part:?} is not in:\n{text}");
    }
}

fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}
