//! Holds the ceilings on the exact figures of docs/performance.md, and checks the two reports.

#[path = "support/big_game.rs"]
mod big_game;
#[path = "support/stories.rs"]
mod stories;

use std::fs;
use std::process::{Command, Stdio};

use zlisp_compiler::Target;

fn plain(source: &str, target: Target) -> Vec<u8> {
    stories::build(source, stories::options(target, false)).unwrap_or_else(|report| panic!("{report}")).bytes
}

#[test]
fn the_smallest_game_is_small() {
    let size = plain(include_str!("../benches/stories/minimal.zl"), Target::Z5).len();
    assert!(size <= 16_000, "{size} bytes");
}

#[test]
fn a_crowded_room_is_small_and_quick() {
    let story = plain(include_str!("../benches/stories/crowd.zl"), Target::Z5);
    assert!(story.len() <= 18_000, "{} bytes", story.len());
    let play = stories::play(&story, include_str!("../benches/stories/crowd.commands").lines()).unwrap();
    assert!(play.text.contains("It is a ring.") && play.text.contains("red ball"), "{}", play.text);
    let instructions = play.machine.instructions() - play.opening;
    assert!(instructions <= 17_000, "{instructions} instructions");
}

#[test]
fn walks_are_quick() {
    let play = stories::play(&plain(include_str!("../benches/stories/walks.zl"), Target::Z5), []).unwrap();
    assert_eq!(play.text, "11935\n");
    assert!(play.machine.instructions() <= 45_000, "{} instructions", play.machine.instructions());
}

#[test]
fn the_generated_game_plays_and_is_the_same_each_time() {
    let story = plain(&big_game::source(20), Target::Z8);
    assert!(story == plain(&big_game::source(20), Target::Z8));
    let text = stories::play(&story, ["west", "listen", "take all"]).unwrap().text;
    assert!(text.contains("You hear") && text.contains("gives off"), "{text}");
}

/// What a command writes to standard output and to standard error.
fn zlisp(arguments: &[&str], source: &str) -> (String, String) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("story.zl"), source).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_zlisp"));
    let output =
        command.args(arguments).arg("story.zl").current_dir(&folder).stdin(Stdio::null()).output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{err}");
    (out, err)
}

const FIBONACCI: &str = "(defn fib [n] (if (< n 2) n (+ (fib (- n 1)) (fib (- n 2)))))
    (defn main [] (println \"The answer to the question is \" (fib (+ 10 (random 1))) \".\"))";

#[test]
fn the_report_names_what_is_large_and_what_recurs() {
    let (report, _) = zlisp(&["build", "--report"], FIBONACCI);
    for expected in ["story/fib", "The answer to the question", "bytes of dynamic memory", "recur: fib > fib"]
    {
        assert!(report.contains(expected), "{expected:?} is missing from:\n{report}");
    }
}

#[test]
fn the_reported_stack_is_enough() {
    let source = include_str!("../benches/stories/walks.zl");
    let (report, _) = zlisp(&["build", "--report"], source);
    let bound = report.lines().find_map(|line| line.strip_prefix("  this story needs at most ")).unwrap();
    let peak = stories::play(&plain(source, Target::Z5), []).unwrap().machine.peak_stack();
    assert!((peak - 4..peak + 8).contains(&bound.parse::<usize>().unwrap()), "{bound} against {peak}");
}

#[test]
fn the_profile_accounts_for_every_instruction() {
    let (_, report) = zlisp(&["run", "--profile", "--stats"], FIBONACCI);
    let total: u64 =
        report.lines().find_map(|line| line.strip_prefix("instructions: ")).unwrap().parse().unwrap();
    let count = |line: &str| line.split_whitespace().next()?.parse::<u64>().ok();
    let rows: Vec<&str> = report.lines().filter(|line| count(line).is_some()).collect();
    assert!(rows[0].ends_with("  fib"), "{report}");
    assert_eq!(rows.into_iter().filter_map(count).sum::<u64>(), total);
}
