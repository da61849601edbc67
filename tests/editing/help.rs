use std::collections::BTreeSet;
use std::fs;

use regex::Regex;
use support::{feed, play, project_file, zlisp};

use super::{Case, program_with_zlisp};

pub const CASES: &[Case] = &[
    ("every-command-has-examples", every_command_has_examples),
    ("the-manual-lists-every-flag", the_manual_lists_every_flag),
    ("version-and-wrong-usage", version_and_wrong_usage),
    ("completions", completions),
];

/// Each command, with its help.
fn commands() -> Vec<(String, String)> {
    let help = play(zlisp().arg("--help"), "");
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names = listed.map_while(|line| line.split_whitespace().next()).filter(|name| *name != "help");
    let commands: Vec<_> =
        names.map(|name| (name.into(), play(zlisp().args([name, "--help"]), ""))).collect();
    assert!(commands.len() > 10);
    commands
}

fn flags_in(text: &str) -> BTreeSet<&str> {
    Regex::new("--[a-z][a-z-]*")
        .unwrap()
        .find_iter(text)
        .map(|it| it.as_str())
        .filter(|it| *it != "--help")
        .collect()
}

fn every_command_has_examples() {
    for (name, help) in commands() {
        let (flags, examples) = help.split_once("Examples:").unwrap_or_else(|| panic!("`{name}` has none"));
        assert!(examples.contains(&format!("zlisp {name}")), "{name}");
        assert!(flags_in(examples).is_subset(&flags_in(flags)), "`{name}` shows a flag that it lacks");
    }
}

fn the_manual_lists_every_flag() {
    let page = fs::read_to_string(project_file("docs/commands.md")).unwrap();
    for (name, help) in commands() {
        let rows: String = page
            .lines()
            .filter(|line| {
                line.starts_with(&format!("| `{name} ")) || line.starts_with(&format!("| `{name}`"))
            })
            .collect();
        assert!(!rows.is_empty(), "docs/commands.md lacks `{name}`");
        assert_eq!(flags_in(&rows), flags_in(&help), "docs/commands.md and the help of `{name}` differ");
    }
}

fn version_and_wrong_usage() {
    assert_eq!(play(zlisp().arg("--version"), ""), format!("zlisp {}\n", env!("CARGO_PKG_VERSION")));
    for args in [&[][..], &["biuld"], &["new"], &["fmt", "--chek"], &["completions", "teletype"]] {
        assert_eq!(feed(zlisp().args(args), "").status.code(), Some(2), "{args:?}");
    }
}

fn completions() {
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        assert!(play(zlisp().args(["completions", shell]), "").contains("bless"), "{shell}");
    }
}

pub fn bash_completes() {
    let script = r#"source <(zlisp completions bash)
        COMP_WORDS=(zlisp bui) COMP_CWORD=1; _zlisp zlisp bui zlisp; echo "${COMPREPLY[@]}"
        COMP_WORDS=(zlisp build --target z) COMP_CWORD=3; _zlisp zlisp z --target; echo "${COMPREPLY[@]}""#;
    assert_eq!(play(program_with_zlisp("bash").args(["-c", script]), ""), "build\nz3 z5 z8\n");
}
