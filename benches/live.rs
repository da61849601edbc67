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
    history(zlisp(&["repl", concat!(env!("CARGO_MANIFEST_DIR"), "/examples/as-addressed.zl")]));

    let commands: String = WALK.iter().cycle().take(300).map(|command| format!("{command}\n")).collect();
    fs::write(folder.path().join("game.transcript"), commands).unwrap();
    let test = |arguments| assert!(zlisp(arguments).output().unwrap().status.success());
    test(&["test", "--bless"]);
    row("zlisp test, 300 commands, with both builds", || test(&["test", "game.transcript"]));
}

/// A thousand turns of a full game, which is begun again each time that it is about to be won.
fn history(mut repl: Command) {
    let walkthrough = include_str!("../examples/as-addressed.transcript");
    let mut commands: Vec<_> = walkthrough.lines().filter(|line| line.starts_with("> ")).collect();
    commands.pop();
    commands.extend(["> restart", "> yes"]);
    let mut repl = repl.spawn().unwrap();
    let (mut input, mut output) =
        (repl.stdin.take().unwrap(), BufReader::new(repl.stdout.take().unwrap()).lines());
    // Gives how many lines of the answer are about a turn. The list of commands marks its end.
    let mut ask = |entry: &str| {
        writeln!(input, "{entry}\n,help").unwrap();
        let answer = output.by_ref().map(Result::unwrap).take_while(|line| !line.starts_with(",quit"));
        answer.filter(|line| line.starts_with("turn ")).count()
    };
    let mut turns = commands.iter().cycle().take(1000);
    row("As Addressed, a command", || _ = ask(turns.next().unwrap()));
    turns.for_each(|command| _ = ask(command));
    row(",why", || _ = ask(",why"));
    row(",when (parent player), after 1,000 turns", || assert!(ask(",when (parent player)") > 400));
    row(",back 999, and ,back", || _ = ask(",back 999\n,back"));
    drop(input);
    repl.wait().unwrap();
}

fn row(what: &str, mut work: impl FnMut()) {
    let mut times: [Duration; 21] = std::array::from_fn(|_| {
        let start = Instant::now();
        work();
        start.elapsed()
    });
    times.sort();
    let [quickest, median] = [0, times.len() / 2].map(|place| times[place].as_secs_f64() * 1000.0);
    println!("{what:<56}{quickest:>9.1}{median:>9.1}");
}
