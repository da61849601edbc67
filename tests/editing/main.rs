//! `zlisp fmt`, `zlisp doc` and `zlisp lsp`. `BLESS=1` rewrites the pages under `docs/reference`.

mod doc;
mod fmt;
mod lsp;
#[path = "../support/mod.rs"]
mod support;

use libtest_mimic::{Arguments, Trial};

/// A test's name, and a function that panics if it fails.
type Case = (&'static str, fn());

fn main() {
    let cases = [("fmt", fmt::CASES), ("doc", doc::CASES), ("lsp", lsp::CASES)];
    let plain = cases.into_iter().flat_map(|(group, cases)| {
        cases.iter().map(move |&(name, test)| {
            Trial::test(format!("{group}/{name}"), move || {
                test();
                Ok(())
            })
        })
    });
    let trials = plain.chain([support::trial("lsp/neovim", &["nvim"], lsp::neovim)]);
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit();
}

fn project_file(path: &str) -> std::path::PathBuf {
    std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}
