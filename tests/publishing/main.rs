//! `zlisp map` and `zlisp publish`. The page itself is played by the tests in `web/tests`.

mod map;
mod publish;
#[path = "../support/mod.rs"]
mod support;

use std::fs;
use std::process::Command;

use libtest_mimic::Arguments;
use tempfile::TempDir;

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

/// A scratch folder that holds `game.zl`.
struct Folder(TempDir);

impl Folder {
    fn with(source: &str) -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        folder.write("game.zl", source);
        folder
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), content).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    fn zlisp(&self, arguments: &str) -> Command {
        let mut command = support::zlisp();
        command.args(arguments.split(' ')).current_dir(&self.0);
        command
    }

    /// Runs zlisp, which must exit with `status`. Gives its standard error.
    #[track_caller]
    fn run(&self, arguments: &str, status: i32) -> String {
        let output = support::feed(&mut self.zlisp(arguments), "");
        let errors = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(status), "{errors}");
        errors
    }
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{}", text.chars().take(6000).collect::<String>());
}
