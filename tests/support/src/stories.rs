//! Builds and plays stories in memory.

use std::fs;
use std::path::Path;

use zlisp_compiler::index::Index;
use zlisp_compiler::{Loader, Options, Story, Target};
use zlisp_vm::{Machine, Stop};

pub const TARGETS: [Target; 3] = [Target::Z3, Target::Z5, Target::Z8];
const BUDGET: u64 = 200_000_000;

/// The source under the name `main.zl`, and any other file from the disk.
struct Files<'a>(&'a str);

impl Loader for Files<'_> {
    fn library(&self, path: &str) -> Option<&str> {
        zlisp_stdlib::file(path)
    }

    fn file(&self, path: &str) -> Result<String, String> {
        if path == "main.zl" {
            Ok(self.0.into())
        } else {
            fs::read_to_string(path).map_err(|it| it.to_string())
        }
    }
}

pub fn options(target: Target, checked: bool) -> Options {
    let mut options = Options::default();
    (options.target, options.checked) = (target, checked);
    options
}

/// An error is the diagnostics as the author would see them.
pub fn build(source: &str, options: Options) -> Result<Story, String> {
    compile("main.zl", source, options)
}

pub fn build_file(path: &Path, options: Options) -> Result<Story, String> {
    compile(path.to_str().unwrap(), "", options)
}

pub fn index(source: &str, options: Options) -> Index {
    Index::new("main.zl", &Files(source), options, &[])
}

pub fn index_file(path: &Path, options: Options) -> Index {
    Index::new(path.to_str().unwrap(), &Files(""), options, &[])
}

fn compile(entry: &str, source: &str, options: Options) -> Result<Story, String> {
    let build = zlisp_compiler::compile(entry, &Files(source), options);
    build.story.ok_or_else(|| build.diagnostics.iter().map(|it| it.render(&build.sources, false)).collect())
}

pub struct Play {
    pub machine: Machine,
    /// With the commands echoed.
    pub text: String,
    /// How many instructions ran before the first prompt.
    pub opening: u64,
}

/// Plays until the story quits or the commands run out.
pub fn play<'a>(story: &[u8], commands: impl IntoIterator<Item = &'a str>) -> Result<Play, String> {
    let story = zlisp_vm::Story::load(story).map_err(|error| error.to_string())?;
    let mut machine = Machine::new(&story, Default::default());
    let mut stop = machine.run(BUDGET);
    let opening = machine.instructions();
    for command in commands {
        if matches!(stop, Ok(Stop::Line(_))) {
            machine.enter_line(command);
            stop = machine.run(BUDGET);
        }
    }
    match stop {
        Ok(Stop::Quit | Stop::Line(_)) => Ok(Play { text: machine.take_text(), machine, opening }),
        other => Err(format!("the story stopped with {other:?} after printing:\n{}", machine.take_text())),
    }
}
