//! Both sides of each of the machine's limits, on each target, checked and plain, and on dfrotz.

mod programs;
mod promises;
mod saved_files;
mod totals;

use libtest_mimic::{Failed, Trial};
use programs::Case;
use support::{squeeze, stories};
use zlisp_compiler::Target;

pub fn trials() -> Vec<Trial> {
    let mut trials: Vec<_> =
        [totals::trials(), promises::trials(), saved_files::trials()].into_iter().flatten().collect();
    for case in programs::cases() {
        let copy = case.clone();
        trials.push(Trial::test(&case.name, move || on_our_machine(&copy)));

        let name = format!("{} on dfrotz", case.name);
        trials.push(support::trial(name, &["dfrotz"], move || on_dfrotz(&case)));
    }
    trials
}

fn on_our_machine(case: &Case) -> Result<(), Failed> {
    let plain = case.targets.iter().map(|&target| (target, false));
    for (target, checked) in plain.chain([(case.targets[0], true)]) {
        let story = stories::build(&case.source, stories::options(target, checked))?;
        let printed = stories::play(&story.bytes, [])?.text;
        if printed != case.expected {
            return Err(format!("{target:?}, checked {checked}: {printed:?}, not {:?}", case.expected).into());
        }
    }
    Ok(())
}

fn on_dfrotz(case: &Case) -> Result<(), Failed> {
    let file = tempfile::NamedTempFile::new()?;
    for &target in case.targets.iter().filter(|&&target| target != Target::Z8 || case.targets.len() == 1) {
        let story = stories::build(&case.source, stories::options(target, false))?;
        std::fs::write(&file, story.bytes)?;
        let printed =
            support::play(support::dfrotz_with(&["-Z", "3"], file.path()).env("LC_ALL", "C.UTF-8"), "");
        if squeeze(&printed) != squeeze(&case.expected) {
            return Err(format!("{target:?}: {printed:?}, not {:?}", case.expected).into());
        }
    }
    Ok(())
}
