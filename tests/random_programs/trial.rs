//! Builds a program in one way, runs it, and compares what it prints with the reference.

use std::panic;

use zlisp_compiler::{Loader, Options, Target};
use zlisp_vm::{Machine, Stop, Story};

use crate::support;

/// Far more instructions than the reference's fuel can stand for.
const BUDGET: u64 = 30_000_000;

#[derive(Clone, Copy, Debug)]
pub struct Trial {
    pub target: Target,
    pub checked: bool,
    pub on_dfrotz: bool,
}

pub struct Difference {
    /// Shrinking keeps this the same, so that it does not drift to another failure.
    pub summary: String,
    pub details: String,
}

impl Trial {
    pub fn check(self, source: &str, expected: &str) -> Result<(), Difference> {
        let story = self.build(source)?;
        let (expected, actual) = if self.on_dfrotz {
            (one_word_a_line(expected), one_word_a_line(&play_on_dfrotz(&story)))
        } else {
            (expected.into(), play(&story)?)
        };
        if actual == expected {
            return Ok(());
        }
        let diff = similar::TextDiff::from_lines(&expected, &actual);
        let details = diff.unified_diff().header("reference", "story").to_string();
        Err(Difference { summary: "the output differs".into(), details })
    }

    fn build(self, source: &str) -> Result<Vec<u8>, Difference> {
        if std::env::var_os("EXT").is_some() { return self.ext(source); } //TMP
        let mut options = Options::default();
        (options.target, options.checked, options.verify) = (self.target, self.checked, true);
        let build = panic::catch_unwind(|| zlisp_compiler::compile("random.zl", &OneFile(source), options));
        let build = build.map_err(|payload| {
            let message = payload.downcast_ref::<String>().map(String::as_str);
            let details = message.or(payload.downcast_ref::<&str>().copied()).unwrap_or_default().into();
            Difference { summary: "the compiler panics".into(), details }
        })?;
        match build.diagnostics.iter().rfind(|diagnostic| diagnostic.is_error()) {
            Some(error) => {
                Err(Difference { summary: error.message.clone(), details: error.render(&build.sources, false) })
            }
            None => Ok(build.story.expect("a build without errors gives a story").bytes),
        }
    }
}

fn play(story: &[u8]) -> Result<String, Difference> {
    let story = Story::load(story)
        .map_err(|error| Difference { summary: "the story does not load".into(), details: error.to_string() })?;
    let mut machine = Machine::new(&story, zlisp_vm::Options::default());
    match (machine.run(BUDGET), machine.take_text()) {
        (Ok(Stop::Quit), text) => Ok(text),
        (Ok(stop), _) => Err(Difference { summary: "the story does not end".into(), details: format!("{stop:?}") }),
        (Err(fault), text) => Err(Difference { summary: "the story faults".into(), details: format!("{text}\n{fault}") }),
    }
}

fn play_on_dfrotz(story: &[u8]) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, story).unwrap();
    let output = support::feed(&mut support::dfrotz(file.path()), "");
    String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into()
}

/// Interpreters differ in how they wrap lines.
fn one_word_a_line(text: &str) -> String {
    text.split_whitespace().flat_map(|word| [word, "\n"]).collect()
}

struct OneFile<'a>(&'a str);

impl Loader for OneFile<'_> {
    fn library(&self, path: &str) -> Option<&str> {
        zlisp_stdlib::file(path)
    }

    fn file(&self, _: &str) -> Result<String, String> {
        Ok(self.0.into())
    }
}
//TMPBEGIN
impl Trial { fn ext(self, source: &str) -> Result<Vec<u8>, Difference> {
 let d = tempfile::tempdir().unwrap(); std::fs::write(d.path().join("r.zl"), source).unwrap();
 let mut c = std::process::Command::new("timeout"); c.args(["30", &std::env::var("EXT").unwrap(), "build","r.zl","-o","s","--target",&format!("z{}", self.target.version())]).current_dir(d.path()).env("ZLISP_VERIFY","1").env("NO_COLOR","1");
 if self.checked { c.arg("--debug"); }
 let o = c.output().unwrap(); let e = String::from_utf8_lossy(&o.stderr).to_string();
 if o.status.success() { return Ok(std::fs::read(d.path().join("s")).unwrap()); }
 let at = e.rfind("error").filter(|_| o.status.code()==Some(1)).or(e.find("panicked at")).unwrap_or(0);
 Err(Difference{ summary: format!("{} {}", o.status, e[at..].lines().next().unwrap_or("")), details: e[at..].into() })
}}
