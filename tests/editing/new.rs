use std::fs;
use std::path::Path;
use std::process::Output;

use support::{feed, play, zlisp};

use super::{Case, write_files};

pub const CASES: &[Case] = &[
    ("makes-a-sound-game", makes_a_sound_game),
    ("speaks-other-languages", speaks_other_languages),
    ("takes-any-name", takes_any_name),
    ("overwrites-nothing", overwrites_nothing),
    ("quotes-for-every-shell", quotes_for_every_shell),
    ("a-failure-leaves-nothing", a_failure_leaves_nothing),
];

fn run(folder: &Path, args: &[&str]) -> Output {
    feed(zlisp().args(args).current_dir(folder), "")
}

fn ifid_of(source: &Path) -> String {
    let pattern = regex::Regex::new(r#":ifid "([0-9A-F]{8}(?:-[0-9A-F]{4}){3}-[0-9A-F]{12})""#).unwrap();
    pattern.captures(&fs::read_to_string(source).unwrap()).unwrap()[1].into()
}

fn makes_a_sound_game() {
    let home = tempfile::tempdir().unwrap();
    assert!(play(zlisp().args(["new", "low-tide"]).current_dir(&home), "").contains("zlisp run low-tide.zl"));
    let game = home.path().join("low-tide");
    let transcript = fs::read_to_string(game.join("low-tide.transcript")).unwrap();
    assert!(transcript.contains("\nLow Tide\n") && transcript.contains("1 out of 1"), "{transcript}");
    for args in [&["test"][..], &["fmt", "--check"], &["check", "--lint", "low-tide.zl"]] {
        let output = run(&game, args);
        assert!(output.status.success() && output.stderr.is_empty(), "{args:?}: {output:?}");
    }
    assert!(run(&game, &["new", "../other"]).status.success());
    assert_ne!(ifid_of(&game.join("low-tide.zl")), ifid_of(&home.path().join("other/other.zl")));
}

fn speaks_other_languages() {
    let home = tempfile::tempdir().unwrap();
    for (code, score) in [("de", "1 von 1 Punkt"), ("es", "1 punto de 1"), ("fr", "1 point sur 1")] {
        assert!(run(home.path(), &["new", code, "--language", code]).status.success());
        let (game, source) = (home.path().join(code), format!("{code}.zl"));
        let transcript = fs::read_to_string(game.join(format!("{code}.transcript"))).unwrap();
        assert!(transcript.contains(score), "{transcript}");
        for args in [&["test"][..], &["fmt", "--check"], &["check", "--lint", &source]] {
            let output = run(&game, args);
            assert!(output.status.success() && output.stderr.is_empty(), "{code}, {args:?}: {output:?}");
        }
    }
    let refusal = run(home.path(), &["new", "other", "--language", "nl"]);
    assert!(String::from_utf8_lossy(&refusal.stderr).contains("en, de, es, fr"), "{refusal:?}");
    assert!(!home.path().join("other").exists());
}

fn takes_any_name() {
    let home = tempfile::tempdir().unwrap();
    let name = "games/déjà \"vu\" {2.0} 🕰";
    assert!(run(home.path(), &["new", name]).status.success());
    assert!(run(home.path(), &["test", name]).status.success());
    assert!(
        play(zlisp().args(["run", "déjà \"vu\" {2.0} 🕰.zl"]).current_dir(home.path().join(name)), "")
            .contains("\nDéjà Vu 2.0\n")
    );
}

fn overwrites_nothing() {
    let home = tempfile::tempdir().unwrap();
    let files = [("cave/cave.zl", "; Mine."), ("file", "Mine."), ("empty/.gitignore", "mine")];
    write_files(home.path(), &files);
    for name in ["cave", "file", "file/inner", "."] {
        assert_eq!(run(home.path(), &["new", name]).status.code(), Some(1), "{name}");
    }
    assert!(run(&home.path().join("empty"), &["new", "."]).status.success());
    assert!(home.path().join("empty/empty.transcript").exists());
    for (name, text) in files {
        assert_eq!(fs::read_to_string(home.path().join(name)).unwrap(), text);
    }
}

fn quotes_for_every_shell() {
    let home = tempfile::tempdir().unwrap();
    let advice = play(zlisp().args(["new", "Ann's day"]).current_dir(&home), "");
    assert!(advice.contains("cd \"Ann's day\"\n  zlisp run \"Ann's day.zl\"\n"), "{advice}");
}

fn a_failure_leaves_nothing() {
    let home = tempfile::tempdir().unwrap();
    // The source's name fits, and the transcript's is too long.
    let name = format!("games/{}", "a".repeat(250));
    assert_eq!(run(home.path(), &["new", &name]).status.code(), Some(1));
    assert_eq!(fs::read_dir(&home).unwrap().count(), 0);
}
