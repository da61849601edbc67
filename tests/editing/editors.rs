//! Real editors, set up from `editors/`, each driven by a script of its own in a copy of `story/`.

use std::fs;
use std::process::Command;

use support::{feed, project_file};

use super::{program_with_zlisp, write_files};

pub fn neovim() {
    let mut nvim = program_with_zlisp("nvim");
    nvim.args(["--headless", "-n", "-i", "NONE", "-u"]).arg(project_file("editors/neovim.lua"));
    drive(nvim.arg("-S").arg(project_file("tests/editing/neovim.lua")));
}

pub fn emacs() {
    let mut emacs = program_with_zlisp("emacs");
    emacs.args(["--batch", "-l"]).arg(project_file("editors/zlisp-mode.el"));
    drive(emacs.arg("-l").arg(project_file("tests/editing/emacs.el")));
}

fn drive(editor: &mut Command) {
    let home = tempfile::tempdir().unwrap();
    let story = home.path().join("déjà vu");
    let read = |name| fs::read_to_string(project_file("tests/editing/story").join(name)).unwrap();
    // One file is as Notepad would save it.
    let part = format!("\u{feff}{}", read("parts/things.zl").replace('\n', "\r\n"));
    write_files(&story, &[("main.zl", &read("main.zl")), ("parts/things.zl", &part)]);
    for folder in ["HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "TMPDIR"] {
        editor.env(folder, home.path());
    }
    let output = feed(editor.env("LC_ALL", "C.UTF-8").current_dir(story), "");
    let report = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && report.contains("passed"), "{report}");
}
