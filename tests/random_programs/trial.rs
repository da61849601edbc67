//! Builds a program in one way, runs it, and compares what it prints with the reference.

use std::process::Command;
use std::{env, fs, panic};

use support::peers::{JZIP, JZIP_PAGE};
use support::{stories, unspaced};
use zlisp_compiler::Target;
use zlisp_vm::{Machine, Stop, Story};

/// Far more instructions than the reference's fuel can stand for.
const BUDGET: u64 = 30_000_000;

#[derive(Clone, Copy, Debug)]
pub struct Trial {
    pub target: Target,
    pub checked: bool,
    /// The interpreter to play it on, if not ours.
    pub peer: Option<&'static str>,
}

pub struct Difference {
    /// Shrinking keeps this the same, so that it does not drift to another failure.
    pub summary: String,
    pub details: String,
}

impl Trial {
    pub fn check(self, source: &str, expected: &str) -> Result<(), Difference> {
        let story = self.build(source)?;
        let (expected, actual) = match self.peer {
            None => (expected.into(), play(&story)?),
            Some("dfrotz") => (one_word_a_line(expected), one_word_a_line(&play_on_dfrotz(&story))),
            Some(JZIP) if self.target == Target::Z3 && expected.lines().count() > JZIP_PAGE => return Ok(()),
            Some(peer) => (unspaced(expected), unspaced(&support::peers::play_through(peer, &story))),
        };
        if actual == expected {
            return Ok(());
        }
        let diff = similar::TextDiff::from_lines(&expected, &actual);
        let details = diff.unified_diff().header("reference", "story").to_string();
        Err(Difference { summary: "the output differs".into(), details })
    }

    pub fn build(self, source: &str) -> Result<Vec<u8>, Difference> {
        let built = match env::var_os("RANDOM_COMPILER") {
            Some(compiler) => self.build_with(Command::new(compiler), source),
            None => self.build_here(source),
        };
        built.map_err(|report| {
            let is_cause = |line: &&str| line.starts_with("error") || line.contains("panicked");
            Difference { summary: report.lines().find(is_cause).unwrap_or_default().into(), details: report }
        })
    }

    fn build_here(self, source: &str) -> Result<Vec<u8>, String> {
        let mut options = stories::options(self.target, self.checked);
        options.verify = true;
        let built = panic::catch_unwind(|| stories::build(source, options).map(|story| story.bytes));
        built.unwrap_or_else(|payload| {
            let message = payload.downcast_ref::<String>().map(String::as_str);
            let message = message.or(payload.downcast_ref::<&str>().copied()).unwrap_or_default();
            Err(format!("the compiler panicked\n{message}"))
        })
    }

    fn build_with(self, mut compiler: Command, source: &str) -> Result<Vec<u8>, String> {
        let folder = tempfile::tempdir().unwrap();
        let (main, story) = (folder.path().join("main.zl"), folder.path().join("story"));
        fs::write(&main, source).unwrap();
        compiler.arg("build").arg(main).arg("-o").arg(&story).args(self.checked.then_some("--debug"));
        compiler.args(["--target", &format!("z{}", self.target.version())]);
        let output = compiler.env("NO_COLOR", "1").output().expect("RANDOM_COMPILER names a program");
        fs::read(story).map_err(|_| format!("{}\n{}", output.status, String::from_utf8_lossy(&output.stderr)))
    }
}

fn play(story: &[u8]) -> Result<String, Difference> {
    let story = Story::load(story).map_err(|error| Difference {
        summary: "the story does not load".into(),
        details: error.to_string(),
    })?;
    let mut machine = Machine::new(&story, zlisp_vm::Options::default());
    match (machine.run(BUDGET), machine.take_text()) {
        (Ok(Stop::Quit), text) => Ok(text),
        (Ok(stop), _) => {
            Err(Difference { summary: "the story does not end".into(), details: format!("{stop:?}") })
        }
        (Err(fault), text) => {
            Err(Difference { summary: "the story faults".into(), details: format!("{text}\n{fault}") })
        }
    }
}

fn play_on_dfrotz(story: &[u8]) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, story).unwrap();
    let output = support::feed(&mut support::dfrotz(file.path()), "");
    String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into()
}

/// Interpreters differ in how they wrap lines, and dfrotz may break one after a hyphen.
fn one_word_a_line(text: &str) -> String {
    text.replace('-', "- ").split_whitespace().flat_map(|word| [word, "\n"]).collect()
}
