//! `zlisp run`, `disasm` and `tree`, tried from outside and beside other interpreters.

mod files;
mod mutation;
mod pipe;
mod public;
mod terminal;

use std::path::PathBuf;

use libtest_mimic::Trial;
use tempfile::TempDir;

pub fn trials() -> Vec<Trial> {
    let trials = [pipe::trials(), files::trials(), mutation::trials(), terminal::trials(), public::trials()];
    trials.into_iter().flatten().collect()
}

/// A test that fails by panicking.
fn test(name: &str, needs: &[&str], body: impl FnOnce() + Send + 'static) -> Trial {
    support::trial(name, needs, || {
        body();
        Ok(())
    })
}

/// One of the sources under `stories`, built in a folder of its own.
struct Game {
    folder: TempDir,
    story: PathBuf,
}

impl Game {
    fn new(name: &str, target: &str) -> Game {
        let folder = tempfile::tempdir().unwrap();
        let story = support::build(format!("tests/interpreter/stories/{name}.zl"), target, folder.path());
        Game { folder, story }
    }

    fn command(&self, name: &str) -> std::process::Command {
        let mut command = support::zlisp();
        command.arg(name).arg(&self.story).current_dir(&self.folder);
        command
    }

    fn play(&self, input: &str) -> String {
        support::play(&mut self.command("run"), input)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}
