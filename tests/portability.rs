//! Gives the commands and keys of each example's transcripts to dfrotz, ifvms (`zvm`), jzip and
//! fizmo-console, on every target that the example fits, and compares what they print with what our
//! machine prints. The last two, which differ most from ours, also run the cases of `tests/language`.
//!
//! Steps that only `zlisp test` can take, such as `@eval` and `@wait`, are left out on both sides. A
//! transcript that draws a random number is not compared, and the winning one must draw none.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use libtest_mimic::{Failed, Trial};
use support::peers::{self, FIZMO, JZIP};
use support::{stories, unspaced};
use zlisp_compiler::Target;
use zlisp_vm::{Key, Machine, Options, Output, Stop, Story};

const BUDGET: u64 = 200_000_000;

struct Example {
    source: PathBuf,
    transcripts: Vec<PathBuf>,
    /// As they are, and built with `--ascii`.
    stories: [OnceLock<Result<Vec<Vec<u8>>, String>>; 2],
}

#[derive(Clone, Copy, PartialEq)]
enum Peer {
    Dfrotz,
    Ifvms,
    Jzip,
    Fizmo,
}

const PEERS: [Peer; 4] = [Peer::Dfrotz, Peer::Ifvms, Peer::Jzip, Peer::Fizmo];

/// In the header's first flags.
const HAS_BOLD: u8 = 4;

enum Input {
    Line(String),
    Key(Key),
}

pub fn trials() -> Vec<Trial> {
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
        let example = Arc::new(Example { source: source.clone(), transcripts, stories: Default::default() });
        // zvm loses the lines that were typed ahead of a key.
        let mixes_input = fs::read_to_string(source).is_ok_and(|text| text.contains("(title-page"));
        let is_accented = |input: &Input| matches!(input, Input::Line(line) if !line.is_ascii());
        let types_accents = example.transcripts.iter().any(|it| inputs(it).iter().any(is_accented));
        let is_unfit =
            |peer: Peer| mixes_input && peer == Peer::Ifvms || types_accents && peer.has_only_ascii();
        let can_play = |&peer: &Peer| !(example.transcripts.is_empty() || is_unfit(peer));
        for peer in PEERS.into_iter().filter(can_play) {
            let name = format!("{} on {}", source.file_stem().unwrap().display(), peer.program());
            let example = example.clone();
            trials.push(support::trial(name, &[peer.program()], move || example.agrees_with(peer)));
        }
    }
    for peer in [JZIP, FIZMO] {
        trials.push(support::trial(format!("refusals on {peer}"), &[peer], move || refuses(peer)));
        trials.push(support::trial(format!("the language on {peer}"), &[peer], move || {
            speaks_the_language(peer)
        }));
    }
    trials
}

impl Example {
    fn agrees_with(&self, peer: Peer) -> Result<(), Failed> {
        let ascii = peer.has_only_ascii();
        for story in self.stories[usize::from(ascii)].get_or_init(|| self.build(ascii)).as_ref()? {
            for transcript in &self.transcripts {
                let Some(ours) = Play::of(story, inputs(transcript), peer)? else {
                    assert_ne!(
                        *transcript,
                        self.source.with_extension("transcript"),
                        "it draws a random number"
                    );
                    continue;
                };
                compare(&ours.replies, &peer.play(story, &ours), peer)
                    .map_err(|fault| format!("{}, version {}: {fault}", transcript.display(), story[0]))?;
            }
        }
        Ok(())
    }

    /// A story that does not fit version 3 must be told which version it does fit.
    fn build(&self, ascii: bool) -> Result<Vec<Vec<u8>>, String> {
        let build = |target| match stories::build_file(&self.source, plain_options(target, ascii)) {
            Err(report) if target == Target::Z3 && report.contains("--target z5") => None,
            built => Some(built.map(|story| story.bytes)),
        };
        stories::TARGETS.into_iter().filter_map(build).collect()
    }
}

fn plain_options(target: Target, ascii: bool) -> zlisp_compiler::Options {
    let mut options = stories::options(target, false);
    options.ascii = ascii;
    options
}

/// The comparison of transcripts would pass over a reply that says too much.
fn refuses(peer: &str) -> Result<(), Failed> {
    let source = r#"(use adventure) (story "Refusal" :start hall) (room hall "Hall")
        (thing anvil "anvil" :in hall (before :take (refuse "It is too heavy.")))"#;
    for target in stories::TARGETS {
        let story = stories::build(source, plain_options(target, true))?.bytes;
        // One line has more words than fit. What is left of the last must be moved over itself.
        let typed = "take anvil\n".repeat(60) + &"x ".repeat(45) + "\ni. examine the anvil\n";
        let last_reply = "nothing special about the anvil";
        let printed = peers::play(peer, &story, &typed, |text| text.contains(last_reply));
        assert_eq!(printed.matches("It is too heavy.").count(), 60, "{printed}");
        assert!(printed.contains("That is too long for me."), "{printed}");
        assert!(printed.contains(last_reply) && !printed.contains("Taken"), "{printed}");
    }
    Ok(())
}

fn speaks_the_language(peer: &str) -> Result<(), Failed> {
    let cases = walkdir::WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/language"));
    let (mut compared, mut faults) = (0, String::new());
    for expected in cases.sort_by_file_name().into_iter().flatten().map(|entry| entry.into_path()) {
        let source = expected.with_extension("zl");
        if expected.extension().is_none_or(|it| it != "out")
            || fs::read_to_string(&source)?.contains("; interpreters: ours")
        {
            continue;
        }
        let story = stories::build_file(&source, plain_options(Target::Z5, true))?.bytes;
        let ours = stories::play(&story, [])?;
        // `(random 1)` only hides a number from the optimiser.
        let is_random =
            ours.machine.random_draws() > 0 && !fs::read_to_string(&source)?.contains("(random 1)");
        if is_random || !ours.text.is_ascii() {
            continue;
        }
        let theirs = peers::play_through(peer, &story);
        if unspaced(&theirs) != unspaced(&ours.text) {
            faults += &format!("{} should print:\n{}\nand not:\n{theirs}\n", source.display(), ours.text);
        }
        compared += 1;
    }
    assert!(compared > 50, "{compared} cases");
    if faults.is_empty() { Ok(()) } else { Err(faults.into()) }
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
        options.timers = matches!(peer, Peer::Dfrotz | Peer::Jzip);
        let mut machine = Machine::new(&Story::load(story)?, options);
        let (mut play, mut inputs, mut saves) = (Play::default(), inputs.into_iter(), Vec::new());
        loop {
            // A story may word things otherwise where there is no bold.
            if matches!(peer, Peer::Dfrotz | Peer::Fizmo) && story[0] > 3 {
                machine.memory_mut()[1] &= !HAS_BOLD;
            }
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
                    (Stop::Key { .. }, Some(Input::Line(line))) if line.is_empty() => {
                        play.typed += &peer.key(Key::Enter);
                        machine.press_key(Key::Enter);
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
            Self::Jzip => JZIP,
            Self::Fizmo => FIZMO,
        }
    }

    /// These print a question mark for any other character.
    fn has_only_ascii(self) -> bool {
        matches!(self, Self::Jzip | Self::Fizmo)
    }

    fn line(self, line: &str) -> String {
        match self {
            Self::Dfrotz => line.replace('\\', r"\\") + "\n",
            _ => format!("{line}\n"),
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

    fn play(self, story: &[u8], Play { replies, typed }: &Play) -> String {
        if matches!(self, Self::Jzip | Self::Fizmo) {
            return peers::play(self.program(), story, typed, |printed| {
                compare(replies, printed, self).is_ok()
            });
        }
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join(format!("story.z{}", story[0]));
        fs::write(&file, story).unwrap();
        let (mut command, typed) = match self {
            // `\sf0` stops its clock, so that no timer fires.
            Self::Dfrotz => (support::dfrotz_with(&["-Z", "3"], &file), format!("\\sf0\n{typed}")),
            _ => (support::program("zvm"), typed.into()),
        };
        command.args((self == Self::Ifvms).then_some(&file)).current_dir(&folder).env("LC_ALL", "C.UTF-8");
        let output = support::feed(&mut command, typed);
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into()
    }
}

/// Each of our replies must appear in their output, whole and in order. They may echo commands or
/// not, and may show the upper window in between.
fn compare(replies: &[String], theirs: &str, peer: Peer) -> Result<(), String> {
    let bare = |text: &str| match peer.has_only_ascii() {
        true => unspaced(&text.replace(|it: char| !it.is_ascii(), "?")),
        false => unspaced(text),
    };
    let (theirs, mut position) = (bare(theirs), 0);
    // These print the upper window as it is drawn, which may be between two paragraphs of one reply.
    let pieces = if matches!(peer, Peer::Jzip | Peer::Fizmo) { usize::MAX } else { 1 };
    for reply in replies.iter().flat_map(|reply| reply.splitn(pieces, "\n\n")) {
        let wanted = bare(reply.trim_end().trim_end_matches('>'));
        let Some(skipped) = theirs[position..].find(&wanted) else {
            let instead: String = theirs[position..].chars().take(reply.len() + 400).collect();
            return Err(format!("this is missing:\n{reply}\nfrom this:\n{instead}"));
        };
        position += skipped + wanted.len();
    }
    Ok(())
}
