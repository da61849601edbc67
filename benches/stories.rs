//! Prints the figures that docs/performance.md gives for stories and for building them.

#[path = "../tests/support/big_game.rs"]
mod big_game;
#[path = "../tests/support/stories.rs"]
mod stories;

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs};

use zlisp_compiler::Target;

fn main() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/stories");
    let build = |name: &str, target| {
        stories::build_file(&folder.join(name), stories::options(target, false)).unwrap().bytes
    };
    for name in ["minimal.zl", "crowd.zl"] {
        for target in stories::TARGETS {
            row(&format!("{name}, version {}, bytes", target.version()), build(name, target).len());
        }
    }
    let commands = fs::read_to_string(folder.join("crowd.commands")).unwrap();
    let crowd = stories::play(&build("crowd.zl", Target::Z5), commands.lines()).unwrap();
    row("crowd.commands, instructions after the first prompt", crowd.machine.instructions() - crowd.opening);
    let walks = stories::play(&build("walks.zl", Target::Z5), []).unwrap();
    row("walks.zl, instructions", walks.machine.instructions());

    let scratch = tempfile::tempdir().unwrap();
    let story = scratch.path().join("story");
    row("building crowd.zl, ms", building(&folder.join("crowd.zl"), "z5", &story).as_millis());
    let [small, large] = [20, 200].map(|rooms| {
        let source = scratch.path().join("big.zl");
        fs::write(&source, big_game::source(rooms)).unwrap();
        let time = building(&source, "z8", &story);
        row(&format!("building {rooms} rooms and {} things, ms", 5 * rooms), time.as_millis());
        time
    });
    row("  times as long as a tenth of it", format!("{:.1}", large.div_duration_f64(small)));
    row("  bytes", fs::metadata(&story).unwrap().len());
    stories::build(&big_game::source(200), stories::options(Target::Z8, false)).unwrap();
    row("  peak memory, MB", peak_megabytes().map_or("unknown".into(), |size| size.to_string()));
}

fn row(what: &str, figure: impl std::fmt::Display) {
    println!("{what:<56}{figure:>8}");
}

/// The quickest of several runs of `zlisp build`, since other work only ever slows one down.
fn building(source: &Path, target: &str, story: &Path) -> Duration {
    let once = |_| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_zlisp"));
        command.arg("build").arg(source).args(["--target", target, "-o"]).arg(story);
        let start = Instant::now();
        assert!(command.status().unwrap().success());
        start.elapsed()
    };
    (0..9).map(once).min().unwrap()
}

/// Of this process, where the system tells.
fn peak_megabytes() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.trim().strip_suffix(" kB")?.parse::<u64>().ok()? / 1024)
}
