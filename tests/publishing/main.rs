//! `zlisp map` and `zlisp publish`. The page itself is played by the tests in `web/tests`.

mod map;
mod publish;
#[path = "../support/mod.rs"]
mod support;

use libtest_mimic::Arguments;

use crate::support::folder::Folder;

/// A test's name, the outside programs that it needs, and a function that panics if it fails.
type Case = (&'static str, &'static [&'static str], fn());

fn main() {
    let trials = [("map", map::CASES), ("publish", publish::CASES)].into_iter().flat_map(|(group, cases)| {
        cases.iter().map(move |&(name, needs, test)| {
            support::trial(format!("{group}/{name}"), needs, move || {
                test();
                Ok(())
            })
        })
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit();
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{}", text.chars().take(6000).collect::<String>());
}
