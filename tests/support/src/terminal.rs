//! A pseudo-terminal, from a tmux server of the test's own.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use super::{feed, play, program};

pub struct Terminal {
    folder: PathBuf,
}

impl Terminal {
    /// Runs a command in `folder`, which must outlive the terminal.
    pub fn start(folder: &Path, columns: &str, rows: &str, command: &[&str]) -> Terminal {
        let terminal = Terminal { folder: folder.to_owned() };
        terminal.tmux(&[&["new-session", "-d", "-x", columns, "-y", rows], command].concat());
        terminal
    }

    pub fn tmux(&self, arguments: &[&str]) -> String {
        play(self.command().args(arguments), "")
    }

    pub fn press(&self, keys: &[&str]) {
        self.tmux(&[&["send-keys"], keys].concat());
    }

    pub fn enter(&self, line: &str) {
        self.press(&[line, "Enter"]);
    }

    /// Waits until the screen shows `text`, and gives all of it.
    #[track_caller]
    pub fn expect(&self, text: &str) -> String {
        let mut screen = String::new();
        let is_shown = eventually(|| {
            screen = self.tmux(&["capture-pane", "-p"]);
            screen.contains(text)
        });
        assert!(is_shown, "{text:?} is not in:\n{screen}");
        screen
    }

    fn command(&self) -> Command {
        let mut command = program("tmux");
        command.args(["-u", "-f", "/dev/null", "-S"]).arg(self.folder.join("socket"));
        command.current_dir(&self.folder).env("LC_ALL", "C.UTF-8").env_remove("NO_COLOR");
        command
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        feed(self.command().arg("kill-server"), "");
    }
}

pub fn eventually(mut holds: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !holds() {
        if start.elapsed() > Duration::from_secs(30) {
            return false;
        }
        std::thread::sleep(Duration::from_millis(25));
    }
    true
}
