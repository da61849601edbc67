//! Prints the figures that docs/performance.md gives for the REPL and for transcripts. An argument
//! names another build of zlisp to measure.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};

const GAME: &str = include_str!("../examples/adventure.zl");
const WALK: [&str; 6] = ["look", "inventory", "north", "ring bell", "examine key", "south"];

fn main() {
    let other = env::args().skip(1).find(|it| !it.starts_with('-')).map(|it| fs::canonicalize(it).unwrap());
    let program = other.as_deref().unwrap_or(Path::new(env!("CARGO_BIN_EXE_zlisp")));
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("game.zl"), GAME).unwrap();
    let zlisp = |arguments: &[&str]| {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&folder).stdin(Stdio::piped()).stdout(Stdio::piped());
        command
    };
    println!("{:<56}{:>9}{:>9}", "ms", "quickest", "median");

    let mut repl = zlisp(&["repl", "game.zl"]).spawn().unwrap();
    let (mut input, mut output) =
        (repl.stdin.take().unwrap(), BufReader::new(repl.stdout.take().unwrap()).lines());
    let mut ask = |entry: &str, answer: &str| {
        writeln!(input, "{entry}").unwrap();
        output.find(|line| line.as_ref().unwrap() == answer).unwrap().unwrap();
    };
    for (entry, answer) in [
        ("(children counter)", "(candle anvil)"),
        ("(->> (descendants lamp-room) (map weight) (sum))", "46"),
        ("(do (move! lamp player) (load-of player))", "4"),
    ] {
        row(entry, || ask(entry, answer));
    }
    let mut source = GAME.to_owned();
    row(",reload, after an edit", || {
        source = source.replace("A naked flame.", "A naked flame. Hot.");
        fs::write(folder.path().join("game.zl"), &source).unwrap();
        ask(",reload", "; reloaded game.zl");
    });
    drop(input);
    repl.wait().unwrap();

    let commands: String = WALK.iter().cycle().take(300).map(|command| format!("{command}\n")).collect();
    fs::write(folder.path().join("game.transcript"), commands).unwrap();
    let test = |arguments| assert!(zlisp(arguments).output().unwrap().status.success());
    test(&["test", "--bless"]);
    row("zlisp test, 300 commands, with both builds", || test(&["test", "game.transcript"]));
}

fn row(what: &str, mut work: impl FnMut()) {
    let mut times: [Duration; 21] = std::array::from_fn(|_| {
        let start = Instant::now();
        work();
        start.elapsed()
    });
    times.sort();
    println!("{what:<56}{:>9}{:>9}", times[0].as_millis(), times[times.len() / 2].as_millis());
}
