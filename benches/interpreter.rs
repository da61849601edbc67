//! Times `zlisp run` beside dfrotz: `cargo bench --bench interpreter`.
//!
//! It needs dfrotz and inform6. With Zork I in `ZLISP_STORIES`, it times start-up too.

#[path = "../tests/support/mod.rs"]
mod support;

use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};

use support::{dfrotz, feed, find_program, play, program, public_story, squeeze, zlisp};

const ROUNDS: usize = 5;

fn main() -> ExitCode {
    if let Some(missing) = ["dfrotz", "inform6"].into_iter().find(|name| find_program(name).is_none()) {
        eprintln!("error: this benchmark needs {missing}");
        return ExitCode::FAILURE;
    }
    let folder = tempfile::tempdir().unwrap();
    println!("Millions of instructions a second, at the best of {ROUNDS} alternating runs:\n");
    println!("{:<10}{:>14}{:>8}{:>8}{:>8}", "program", "instructions", "zlisp", "dfrotz", "ratio");
    for name in ["arrays", "calls", "objects"] {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("benches/stories/{name}.inf"));
        let story = folder.path().join(format!("{name}.z5"));
        play(program("inform6").arg("-v5").arg(source).arg(&story), "");

        let counted = feed(zlisp().args(["run", "--stats"]).arg(&story), "");
        let stats = String::from_utf8_lossy(&counted.stderr);
        let count: f64 = stats.trim().trim_start_matches("instructions: ").parse().unwrap();
        let printed = String::from_utf8_lossy(&counted.stdout);
        assert_eq!(squeeze(&printed), squeeze(&play(&mut dfrotz(&story), "")));

        let [ours, theirs] = best_times(&story, ROUNDS).map(|time| count / time.as_secs_f64() / 1e6);
        println!("{name:<10}{count:>14}{ours:>8.0}{theirs:>8.0}{:>8.1}", ours / theirs);
    }
    if let Some(story) = public_story("zork1.z3") {
        let [ours, theirs] = best_times(&story, 50);
        println!("\nZork I, from launch to its first prompt and out: zlisp {ours:.1?}, dfrotz {theirs:.1?}");
    }
    ExitCode::SUCCESS
}

/// The shortest times of zlisp and of dfrotz. They take turns, so that both meet the same load.
fn best_times(story: &Path, rounds: usize) -> [Duration; 2] {
    let time = |command: &mut Command| {
        let start = Instant::now();
        play(command, "");
        start.elapsed()
    };
    (0..rounds).fold([Duration::MAX; 2], |[ours, theirs], _| {
        [ours.min(time(zlisp().arg("run").arg(story))), theirs.min(time(&mut dfrotz(story)))]
    })
}
