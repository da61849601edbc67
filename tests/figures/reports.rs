//! `build --report` and `run --profile`.

use std::fs;
use std::process::Stdio;

use libtest_mimic::Trial;
use support::stories;
use zlisp_compiler::Target;

use super::plain;

pub fn trials() -> Vec<Trial> {
    support::trials!["reports::": the_report_names_what_is_large_and_what_recurs, the_report_says_what_ozmoo_cannot_do, the_reported_stack_is_enough, the_profile_accounts_for_every_instruction, each_table_of_the_report_accounts_for_every_byte]
}

/// What a command writes to standard output and to standard error.
fn zlisp(arguments: &[&str], source: &str) -> (String, String) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("story.zl"), source).unwrap();
    let mut command = support::zlisp();
    let output =
        command.args(arguments).arg("story.zl").current_dir(&folder).stdin(Stdio::null()).output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{err}");
    (out, err)
}

const FIBONACCI: &str = "(defn fib [n] (if (< n 2) n (+ (fib (- n 1)) (fib (- n 2)))))
    (defn main [] (println \"The answer to the question is \" (fib (+ 10 (random 1))) \".\"))";

fn the_report_names_what_is_large_and_what_recurs() {
    let (report, _) = zlisp(&["build", "--report"], FIBONACCI);
    for expected in ["story/fib", "The answer to the question", "bytes of dynamic memory", "recur: fib > fib"]
    {
        assert!(report.contains(expected), "{expected:?} is missing from:\n{report}");
    }
}

fn the_report_says_what_ozmoo_cannot_do() {
    let source = "(deftable big 19000) (defconst words (dictionary \"\" [\"a\"]))
        (defn main [] (print \"“a”\" (inc! (at big (random 9))) (as int words)))";
    let (report, _) = zlisp(&["build", "--report"], source);
    for expected in ["(about 35 KB): too many", "512  words of stack", "cannot print “”", "no separators"]
    {
        assert!(report.contains(expected), "{expected:?} is missing from:\n{report}");
    }
    assert!(!zlisp(&["build", "--report", "--ascii"], source).0.contains("cannot print"));
}

fn the_reported_stack_is_enough() {
    let source = include_str!("../../benches/stories/walks.zl");
    let (report, _) = zlisp(&["build", "--report"], source);
    let bound = report.lines().find_map(|line| line.strip_prefix("  this story needs at most ")).unwrap();
    let peak = stories::play(&plain(source, Target::Z5), []).unwrap().machine.peak_stack();
    assert!((peak - 4..peak + 8).contains(&bound.parse::<usize>().unwrap()), "{bound} against {peak}");
}

fn the_profile_accounts_for_every_instruction() {
    let (_, report) = zlisp(&["run", "--profile", "--stats"], FIBONACCI);
    let total: u64 =
        report.lines().find_map(|line| line.strip_prefix("instructions: ")).unwrap().parse().unwrap();
    let count = |line: &str| line.split_whitespace().next()?.parse::<u64>().ok();
    let rows: Vec<&str> = report.lines().filter(|line| count(line).is_some()).collect();
    assert!(rows[0].ends_with("  fib"), "{report}");
    assert_eq!(rows.into_iter().filter_map(count).sum::<u64>(), total);
}

fn each_table_of_the_report_accounts_for_every_byte() {
    let (report, _) = zlisp(&["build", "--report"], include_str!("../../benches/stories/crowd.zl"));
    let first_number = |line: &str| line.split_whitespace().find_map(|word| word.parse::<usize>().ok());
    let length = first_number(&report).unwrap();
    let tables: Vec<&str> = report.split("\n\n").filter(|table| table.contains("data  by ")).collect();
    assert_eq!(tables.len(), 3, "{report}");
    for table in tables {
        assert_eq!(table.lines().filter_map(first_number).sum::<usize>(), length, "{table}");
    }
}
