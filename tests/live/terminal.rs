//! The REPL's line editor, in a pseudo-terminal.

use std::fs;
use std::path::Path;

use libtest_mimic::Trial;
use support::terminal::{Terminal, eventually};
use support::trial;

type Case = fn(&Terminal, &Path);

const SOURCE: &str = include_str!("shed.zl");
/// A second sitting follows the first.
const SCRIPT: &str = r#"
export ZLISP_HISTORY=history
before=$(stty -g)
"$0" repl --watch shed.zl
status=$?
[ "$before" = "$(stty -g)" ] && echo "restored with status $status"
NO_COLOR=1 "$0" repl
"#;

pub fn trials() -> Vec<Trial> {
    let cases: [(&str, Case); 7] = [
        ("plays_and_evaluates", plays),
        ("takes_several_lines", several_lines),
        ("keeps_history_between_sittings", history),
        ("colours_and_matches_brackets", colours),
        ("completes_names_and_commands", completes),
        ("survives_ctrl_c", interrupts),
        ("reloads_above_the_line_being_typed", watches),
    ];
    let trial = |(name, case): (&str, Case)| {
        trial(format!("terminal::{name}"), &["tmux"], move || {
            let folder = tempfile::tempdir()?;
            fs::write(folder.path().join("shed.zl"), SOURCE)?;
            let command = ["sh", "-c", SCRIPT, env!("CARGO_BIN_EXE_zlisp")];
            let terminal = Terminal::start(folder.path(), "80", "50", &command);
            terminal.expect("lists the commands.\nzlisp>");
            case(&terminal, folder.path());
            Ok(())
        })
    };
    cases.map(trial).into()
}

/// Waits for the next prompt too, since keys that come before it are echoed out of place.
#[track_caller]
fn exchange(terminal: &Terminal, entry: &str, answer: &str) {
    terminal.enter(entry);
    terminal.expect(&format!("{answer}\nzlisp>\n"));
}

fn plays(terminal: &Terminal, _: &Path) {
    exchange(terminal, "(move! tin player)", "(move! tin player)");
    exchange(terminal, "> inventory", "zlisp> > inventory\nYou have snap tin, weighing 1.");
    exchange(terminal, "> take lamp", "Taken.");
    exchange(terminal, "(children player)", "(lamp tin)");
}

fn several_lines(terminal: &Terminal, _: &Path) {
    terminal.enter("(+ 1 (count \"a)");
    terminal.press(&["C-c"]);
    terminal.expect("a)\n\nzlisp>\n");
    terminal.enter("(+ 1");
    exchange(terminal, "   20)", "zlisp> (+ 1\n   20)\n21");
    // The entry comes back whole, and can be changed.
    terminal.press(&["Up", "Left", "0"]);
    exchange(terminal, "", "zlisp> (+ 1\n   200)\n201");
}

fn history(terminal: &Terminal, _: &Path) {
    exchange(terminal, "(* 6 7)", "42");
    terminal.press(&["C-d"]);
    terminal.expect("restored with status 0\n; `,help` lists the commands.\nzlisp>");
    terminal.press(&["Up"]);
    exchange(terminal, "", "commands.\nzlisp> (* 6 7)\n42");
    let coded = terminal.tmux(&["capture-pane", "-p", "-e"]);
    assert!(!coded.split_once("restored").unwrap().1.contains('\x1b'), "NO_COLOR is ignored in {coded:?}");
}

fn colours(terminal: &Terminal, _: &Path) {
    let shows = |parts: &[&str]| {
        let mut coded = String::new();
        let is_shown = eventually(|| {
            coded = terminal.tmux(&["capture-pane", "-p", "-e"]);
            parts.iter().all(|part| coded.contains(part))
        });
        assert!(is_shown, "{parts:?} are not all in {coded:?}");
    };
    terminal.press(&["(print :take \"hi\" (weight lamp)"]);
    shows(&["[36mprint", "[35m:take", "[32m\"hi\"", "7m(", "7m)"]);
    let coded = terminal.tmux(&["capture-pane", "-p", "-e"]);
    assert!(coded.find("7m(") > coded.find("\"hi\""), "the wrong bracket is marked in {coded:?}");
    terminal.enter(" nowhere)");
    shows(&["[38;5;9merror"]);
}

fn completes(terminal: &Terminal, _: &Path) {
    terminal.press(&["(load-", "Tab", " sh", "Tab", "Tab"]);
    terminal.expect("zlisp> (load-of sh");
    terminal.press(&["e", "Tab"]);
    exchange(terminal, ")", "zlisp> (load-of shed)\n5");
    exchange(terminal, "(defglobal zebras 8)", "is added");
    terminal.press(&["zeb", "Tab"]);
    exchange(terminal, "", "zlisp> zebras\n8");
    terminal.press(&[",scr", "Tab", "Tab"]);
    terminal.expect(",screen");
    terminal.press(&["i", "Tab"]);
    exchange(terminal, "", "zlisp> ,scripts\n; no script is running");
}

fn interrupts(terminal: &Terminal, _: &Path) {
    terminal.enter("(do (move! lamp player) (println (* 9 9)) (while true))");
    terminal.expect("\n81\n");
    terminal.press(&["C-c"]);
    terminal.expect("interrupted");
    terminal.expect("\nzlisp>\n");
    exchange(terminal, "(parent lamp)", "shed");
}

fn watches(terminal: &Terminal, folder: &Path) {
    exchange(terminal, "> take lamp", "Taken.");
    terminal.press(&["(load-of pla"]);
    terminal.expect("(load-of pla");
    fs::write(folder.join("draft"), SOURCE.replace(":weight 3", ":weight 70")).unwrap();
    fs::rename(folder.join("draft"), folder.join("shed.zl")).unwrap();
    terminal.expect("; reloaded shed.zl\nzlisp> (load-of pla");
    exchange(terminal, "yer)", "70");
}
