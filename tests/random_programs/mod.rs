//! Random programs must print the same under a reference evaluator, a checked build and a plain one.
//!
//! As many damaged sources must be built or refused, with no panic.
//!
//! A program that differs is shrunk, shown, and saved under `target/tmp`. `RANDOM_COUNT` says how
//! many programs to try, and `RANDOM_SEED` is the first one's seed. `RANDOM_COMPILER` names a `zlisp`
//! to build with, in place of the compiler that is linked in:
//!
//! ```sh
//! RANDOM_COUNT=50000 RANDOM_COMPILER=target/release/zlisp cargo test --test all '[random_programs]'
//! ```

mod generate;
mod mutation;
mod reference;
mod shrink;
mod tree;
mod trial;

use std::cell::Cell;
use std::ops::Range;
use std::path::Path;
use std::{env, fs, panic, thread};

use libtest_mimic::Failed;
use support::peers::{FIZMO, JZIP};
use zlisp_compiler::Target;

use self::tree::Node;
use self::trial::Trial;

const DEFAULT_COUNT: u64 = 300;
/// How many programs make one test. Tests run side by side, and each stops at its first failure.
const BATCH: u64 = 25;
/// One program in this many is also run on each other interpreter.
const PEER_SAMPLE: usize = 11;
/// The reference recurses as deeply as the program does.
const STACK_SIZE: usize = 256 << 20;

thread_local! {
    static IS_SHRINKING: Cell<bool> = const { Cell::new(false) };
}

pub fn trials() -> Vec<libtest_mimic::Trial> {
    let first = setting("RANDOM_SEED", 1);
    let end = first + setting("RANDOM_COUNT", DEFAULT_COUNT);
    let mut tests = Vec::new();
    for start in (first..end).step_by(BATCH as usize) {
        let seeds = start..end.min(start + BATCH);
        let same = seeds.clone();
        tests.push(libtest_mimic::Trial::test(format!("seeds {seeds:?}"), || {
            with_stack(|| on_our_machine(seeds))
        }));
        tests.push(libtest_mimic::Trial::test(format!("damaged {same:?}"), || mutation::survives(same)));
    }
    for (peer, offset) in ["dfrotz", JZIP, FIZMO].into_iter().zip(0..) {
        tests.push(support::trial(peer, &[peer], move || with_stack(|| on_peer(peer, first + offset..end))));
    }
    let show_panic = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if !IS_SHRINKING.get() {
            show_panic(panic);
        }
    }));
    tests
}

fn on_our_machine(seeds: Range<u64>) -> Result<(), Failed> {
    seeds.into_iter().try_for_each(|seed| {
        check(seed, &[true, false].map(|checked| Trial { target: target(seed), checked, peer: None }))
    })
}

fn on_peer(peer: &'static str, seeds: Range<u64>) -> Result<(), Failed> {
    let trial = |seed| Trial { target: target(seed), checked: seed % 3 == 0, peer: Some(peer) };
    seeds.step_by(PEER_SAMPLE).try_for_each(|seed| check(seed, &[trial(seed)]))
}

fn target(seed: u64) -> Target {
    [Target::Z5, Target::Z3, Target::Z5, Target::Z8, Target::Z5][seed as usize % 5]
}

fn check(seed: u64, trials: &[Trial]) -> Result<(), Failed> {
    let mut candidates = generate::programs(seed).take(50);
    let defined = candidates.find_map(|program| Some((reference::output(&program).ok()?, program)));
    let (expected, program) = defined.ok_or(format!("seed {seed} gives no program with a defined output"))?;
    for trial in trials {
        if let Err(difference) = trial.check(&program.source(), &expected) {
            return Err(report(seed, *trial, program, &difference.summary).into());
        }
    }
    Ok(())
}

fn report(seed: u64, trial: Trial, program: Node, summary: &str) -> String {
    let difference = |program: &Node| trial.check(&program.source(), &reference::output(program).ok()?).err();
    // A panic is reported with its program. Shrinking would repeat it hundreds of times.
    IS_SHRINKING.set(true);
    let program =
        shrink::shrink(program, &|smaller| difference(smaller).is_some_and(|new| new.summary == summary));
    IS_SHRINKING.set(false);
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("random-{seed}.zl"));
    let details = difference(&program).map(|difference| difference.details).unwrap_or_default();
    let build = if trial.checked { "checked" } else { "plain" };
    let source = format!("; seed {seed}, {build} {:?}: {summary}\n{}", trial.target, program.source());
    fs::write(&path, &source).unwrap();
    fs::write(path.with_extension("out"), reference::output(&program).unwrap()).unwrap();
    format!("{}\n{source}\n{details}", path.display())
}

fn with_stack(test: impl FnOnce() -> Result<(), Failed> + Send) -> Result<(), Failed> {
    let outcome = thread::scope(|scope| {
        thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, test).unwrap().join()
    });
    outcome.unwrap_or_else(|payload| panic::resume_unwind(payload))
}

fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}
