//! Gives the commands and keys of each example's transcripts to dfrotz and to ifvms (`zvm`), on every
//! target that the example fits, and compares what they print with what our machine prints.
//!
//! Steps that only `zlisp test` can take, such as `@eval` and `@wait`, are left out on both sides. A
//! transcript that draws a random number is not compared.

#[path = "support/stories.rs"]
mod stories;
mod support;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use libtest_mimic::{Arguments, Failed};
use zlisp_compiler::Target;
use zlisp_vm::{Key, Machine, Options, Output, Stop, Story};

const BUDGET: u64 = 200_000_000;

struct Example {
    source: PathBuf,
    transcripts: Vec<PathBuf>,
    stories: OnceLock<Result<Vec<Vec<u8>>, String>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Peer {
    Dfrotz,
    Ifvms,
}

enum Input {
    Line(String),
    Key(Key),
}

fn main() {
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples");
    let entries = walkdir::WalkDir::new(examples).sort_by_file_name().into_iter().flatten();
    let files: Vec<_> = entries.map(|entry| entry.into_path()).collect();
    let with =
        |wanted: &'static str| files.iter().filter(move |it| it.extension().is_some_and(|it| it == wanted));

    let mut trials = Vec::new();
    for source in with("zl") {
        let is_its =
            |it: &&PathBuf| it.parent() == source.parent() && it.file_prefix() == source.file_prefix();
        let transcripts = with("transcript").filter(is_its).cloned().collect();
        let example = Arc::new(Example { source: source.clone(), transcripts, stories: OnceLock::new() });
        for peer in [Peer::Dfrotz, Peer::Ifvms].into_iter().filter(|_| !example.transcripts.is_empty()) {
            let name = format!("{} on {}", source.file_stem().unwrap().display(), peer.program());
            let example = example.clone();
            trials.push(support::trial(name, &[peer.program()], move || example.agrees_with(peer)));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

impl Example {
    fn agrees_with(&self, peer: Peer) -> Result<(), Failed> {
        let mut compared = 0;
        for story in self.stories.get_or_init(|| self.build()).as_ref()? {
            for transcript in &self.transcripts {
                let Some(ours) = Play::of(story, inputs(transcript), peer)? else { continue };
                compare(&ours.replies, &peer.play(story, &ours.typed))
                    .map_err(|fault| format!("{}, version {}: {fault}", transcript.display(), story[0]))?;
                compared += 1;
            }
        }
        if compared == 0 { Err("every transcript draws a random number".into()) } else { Ok(()) }
    }

    /// A story that does not fit version 3 must be told which version it does fit.
    fn build(&self) -> Result<Vec<Vec<u8>>, String> {
        let build = |target| match stories::build_file(&self.source, stories::options(target, false)) {
            Err(report) if target == Target::Z3 && report.contains("--target z5") => None,
            built => Some(built.map(|story| story.bytes)),
        };
        stories::TARGETS.into_iter().filter_map(build).collect()
    }
}

fn inputs(transcript: &Path) -> Vec<Input> {
    let key = |name: &str| match name {
        "enter" => Key::Enter,
        "escape" => Key::Escape,
        "space" => Key::Character(' '),
        "up" => Key::Up,
        "down" => Key::Down,
        "left" => Key::Left,
        "right" => Key::Right,
        _ => Key::Character(name.parse().unwrap_or_else(|_| panic!("this test cannot press {name}"))),
    };
    let mut inputs = Vec::new();
    for line in fs::read_to_string(transcript).unwrap().trim_end().trim_end_matches('>').lines() {
        inputs.extend(line.strip_prefix('>').map(|command| Input::Line(command.trim().into())));
        let keys = line.strip_prefix("@key ").unwrap_or_default().split_whitespace();
        inputs.extend(keys.map(|name| Input::Key(key(name))));
    }
    inputs
}

/// A run on our machine.
#[derive(Default)]
struct Play {
    /// What it printed between one request and the next.
    replies: Vec<String>,
    /// What gives the peer the same input.
    typed: String,
}

impl Play {
    /// None if a random number is drawn.
    fn of(story: &[u8], inputs: Vec<Input>, peer: Peer) -> Result<Option<Play>, Failed> {
        let mut options = Options::default();
        options.timers = peer == Peer::Dfrotz;
        let mut machine = Machine::new(&Story::load(story)?, options);
        let (mut play, mut inputs, mut saves) = (Play::default(), inputs.into_iter(), Vec::new());
        loop {
            let stop = machine.run(BUDGET)?;
            let printed = machine.take_output().into_iter().filter(|it| matches!(it, Output::Text(..)));
            play.replies.push(printed.filter_map(|it| it.plain_text().map(str::to_owned)).collect());
            match stop {
                Stop::Save(_, file) => {
                    saves.push(file);
                    play.typed += &format!("save{}\n", saves.len());
                    machine.finish_save(true);
                }
                Stop::Restore(_) => {
                    play.typed += &format!("save{}\n", saves.len());
                    _ = machine.finish_restore(saves.last().map(Vec::as_slice));
                }
                Stop::Quit => break,
                stop => match (stop, inputs.next()) {
                    (Stop::Line(_) | Stop::Key { .. }, None) => break,
                    (Stop::Line(_), Some(Input::Line(line))) => {
                        play.typed += &peer.line(&line);
                        machine.enter_line(&line);
                    }
                    (Stop::Key { .. }, Some(Input::Key(key))) => {
                        play.typed += &peer.key(key);
                        machine.press_key(key);
                    }
                    (stop, _) => return Err(format!("the transcript has no answer to {stop:?}").into()),
                },
            }
        }
        Ok((machine.random_draws() == 0).then_some(play))
    }
}

impl Peer {
    fn program(self) -> &'static str {
        match self {
            Self::Dfrotz => "dfrotz",
            Self::Ifvms => "zvm",
        }
    }

    fn line(self, line: &str) -> String {
        match self {
            Self::Dfrotz => line.replace('\\', r"\\") + "\n",
            Self::Ifvms => format!("{line}\n"),
        }
    }

    fn key(self, key: Key) -> String {
        let [dfrotz, ifvms] = match key {
            Key::Character(character) if self == Self::Dfrotz => return self.line(&character.to_string()),
            Key::Character(character) => return character.into(),
            Key::Escape => ["\\[\n", "\x1b"],
            Key::Up => ["\\^\n", "\x1b[A"],
            Key::Down => ["\\.\n", "\x1b[B"],
            Key::Right => ["\\>\n", "\x1b[C"],
            Key::Left => ["\\<\n", "\x1b[D"],
            _ => ["\n", "\r"],
        };
        if self == Self::Dfrotz { dfrotz } else { ifvms }.into()
    }

    fn play(self, story: &[u8], typed: &str) -> String {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join(format!("story.z{}", story[0]));
        fs::write(&file, story).unwrap();
        let (mut command, typed) = match self {
            // `\sf0` stops its clock, so that no timer fires.
            Self::Dfrotz => (support::dfrotz_with(&["-Z", "3"], &file), format!("\\sf0\n{typed}")),
            Self::Ifvms => (support::program("zvm"), typed.into()),
        };
        command.args((self == Self::Ifvms).then_some(&file)).current_dir(&folder).env("LC_ALL", "C.UTF-8");
        let output = support::feed(&mut command, typed);
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into()
    }
}

/// Each of our replies must appear in their output, whole and in order. They may echo commands or
/// not, and may show the upper window in between.
fn compare(replies: &[String], theirs: &str) -> Result<(), String> {
    let bare = |text: &str| text.split_whitespace().collect::<String>();
    let (theirs, mut position) = (bare(theirs), 0);
    for reply in replies {
        let wanted = bare(reply.trim_end().trim_end_matches('>'));
        let Some(skipped) = theirs[position..].find(&wanted) else {
            let instead: String = theirs[position..].chars().take(reply.len() + 400).collect();
            return Err(format!("this is missing:\n{reply}\nfrom this:\n{instead}"));
        };
        position += skipped + wanted.len();
    }
    Ok(())
}
