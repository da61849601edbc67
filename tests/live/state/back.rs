//! What the REPL's pages cannot show: a library that changes during a sitting, and the compiler's own door.

use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use anyhow::{Result, bail};
use libtest_mimic::Trial;
use zlisp_compiler::live::Program;
use zlisp_tools::project::{self, Report};
use zlisp_tools::repl::{Console, Sitting};

use super::{ENTRY, Files, Printed};

pub fn trials() -> Vec<Trial> {
    support::trials!("state/": going_back_outlasts_a_change_of_library, the_compiler_carries_play_itself)
}

fn going_back_outlasts_a_change_of_library() {
    let files = Arc::new(Files {
        extra_library: ["(defobject box \"box\")", "(defobject lid \"lid\") (defobject box \"box\")"],
        ..Files::of("(use extra) (defobject pear \"pear\") (defglobal best nil)")
    });
    let mut printed = Printed::default();
    let path = Some(Path::new(ENTRY));
    let mut sitting =
        Sitting::open(files.clone(), path, project::checked(), Default::default(), &mut printed).unwrap();
    for entry in
        ["(move! pear box) (set! best pear)", "(defn spoil! [] (remove! pear) (set! best box)) (spoil!)"]
    {
        sitting.obey(entry, &mut printed);
    }
    files.is_upgraded.store(true, Ordering::Relaxed);
    for entry in [",back", "best (parent pear) (objects)"] {
        sitting.obey(entry, &mut printed);
    }
    assert_eq!(printed.0, "pear\nbox\n(lid box pear)\n");
}

fn the_compiler_carries_play_itself() {
    let [old, new] =
        ["(defglobal a 0) (defglobal b 0)", "(defglobal b 0) (defglobal a \"text\")"].map(|source| {
            Program::build(ENTRY, Rc::new(Files::of(source)), project::checked(), &[], &[]).unwrap().0
        });
    let mut played = old.story().bytes.clone();
    for name in ["a", "b"] {
        old.story().debug.global("main", name).unwrap().set(&mut played, 7);
    }
    let mut fresh = new.story().bytes.clone();
    let losses = new.carry_over(&old, &played, &mut fresh);
    assert_eq!(losses, ["`a` was not carried over: it held a number, but now holds a text"]);
    assert_eq!(new.story().debug.global("main", "b").unwrap().get(&fresh), Some(7));
}

impl Console for Printed {
    fn lines(&mut self, text: &str) {
        self.0 += text;
    }

    fn echo(&mut self, _: &str) {}

    fn report(&mut self, report: &Report) {
        if report.text.contains("error") {
            self.0 += &report.text;
        }
    }

    fn write_transcript(&mut self, path: &Path, _: &str, _: bool) -> Result<()> {
        bail!("cannot write {}", path.display())
    }
}
