//! The tools around an author's source: `new`, `fmt`, `doc`, `lsp`, and the help.
//! `BLESS=1` rewrites the pages under `docs/reference`.

mod client;
mod doc;
mod editors;
mod fmt;
mod help;
mod lsp;
mod new;
mod session;

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use libtest_mimic::Trial;

/// A test's name, and a function that panics if it fails.
type Case = (&'static str, fn());

pub fn trials() -> Vec<Trial> {
    let groups = [
        ("new", new::CASES),
        ("fmt", fmt::CASES),
        ("doc", doc::CASES),
        ("lsp", lsp::CASES),
        ("session", session::CASES),
        ("help", help::CASES),
    ];
    let plain = groups.into_iter().flat_map(|(group, cases)| {
        cases.iter().map(move |&(name, test)| trial(&format!("{group}/{name}"), &[], test))
    });
    let with_programs = [
        trial("editors/neovim", &["nvim"], editors::neovim),
        trial("editors/emacs", &["emacs"], editors::emacs),
        trial("help/bash-completes", &["bash"], help::bash_completes),
    ];
    plain.chain(with_programs).collect()
}

fn trial(name: &str, needs: &[&str], test: fn()) -> Trial {
    support::trial(name, needs, move || {
        test();
        Ok(())
    })
}

fn write_files(folder: &Path, files: &[(&str, &str)]) {
    for (name, text) in files {
        fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
        fs::write(folder.join(name), text).unwrap();
    }
}

/// An outside program that finds our `zlisp` on its PATH.
fn program_with_zlisp(name: &str) -> Command {
    let own = Path::new(env!("CARGO_BIN_EXE_zlisp")).parent().unwrap().to_owned();
    let others = env::var_os("PATH").unwrap();
    let mut program = support::program(name);
    program.env("PATH", env::join_paths([own].into_iter().chain(env::split_paths(&others))).unwrap());
    program
}
