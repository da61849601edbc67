//! The tests of the `zlisp` program, in one binary. Each name starts with its area in brackets, so
//! `cargo test --test all '[explore]'` runs one area.
//!
//! The harness is libtest-mimic, which does not see `#[test]`: an area lists its tests in `trials`.

mod adventure;
mod docs;
mod editing;
mod explore;
mod extensions;
mod figures;
mod games;
mod interpreter;
mod language;
mod layers;
mod limits;
mod live;
mod portability;
mod publishing;
mod random_programs;
mod released;
mod renamed;
mod upgrading;

use libtest_mimic::Arguments;

fn main() {
    let areas = [
        ("adventure", adventure::trials()),
        ("docs", docs::trials()),
        ("editing", editing::trials()),
        ("explore", explore::trials()),
        ("extensions", extensions::trials()),
        ("figures", figures::trials()),
        ("games", games::trials()),
        ("interpreter", interpreter::trials()),
        ("language", language::trials()),
        ("layers", layers::trials()),
        ("limits", limits::trials()),
        ("live", live::trials()),
        ("portability", portability::trials()),
        ("publishing", publishing::trials()),
        ("random_programs", random_programs::trials()),
        ("released", released::trials()),
        ("renamed", renamed::trials()),
        ("upgrading", upgrading::trials()),
    ];
    let mut all = Vec::new();
    for (area, trials) in areas {
        all.extend(trials.into_iter().map(|trial| trial.with_kind(area)));
    }
    libtest_mimic::run(&Arguments::from_args(), all).exit();
}
