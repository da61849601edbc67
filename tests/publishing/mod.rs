//! `zlisp map` and `zlisp publish`. The page itself is played by the tests in `web/tests`.

mod map;
mod publish;

use libtest_mimic::Trial;
use support::folder::Folder;

/// A test's name, the outside programs that it needs, and a function that panics if it fails.
type Case = (&'static str, &'static [&'static str], fn());

pub fn trials() -> Vec<Trial> {
    let trials = [("map", map::CASES), ("publish", publish::CASES)].into_iter().flat_map(|(group, cases)| {
        cases.iter().map(move |&(name, needs, test)| {
            support::trial(format!("{group}/{name}"), needs, move || {
                test();
                Ok(())
            })
        })
    });
    trials.collect()
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{}", text.chars().take(6000).collect::<String>());
}
