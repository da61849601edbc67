//! Random commands from a game's own grammar and vocabulary cause no fault in a checked build, and
//! leave the forest whole; the story that is built for `,why` and the plain one give the same replies;
//! in the plain one no reply passes the [`Ceiling`]; and a game in another language prints no English.
//! `ZLISP_SOAK` sets how many each game gets.
//!
//! Random play seldom solves a puzzle, so each bout starts part of the way through a transcript.

use std::collections::BTreeSet;
use std::path::Path;
use std::{env, fs};

use libtest_mimic::Failed;
use support::stories;
use zlisp_compiler::Target;
use zlisp_vm::{Key, Machine, Options, Stop, Story};
use zlisp_zcode::object::Link;

use super::ceiling::Ceiling;
use super::typist::Language;

const COMMANDS: usize = 3_000;
const COMMANDS_IN_A_BOUT: usize = 150;
/// A command that needs more instructions than this is taken to hang.
const BUDGET: u64 = 5_000_000;

pub fn survives(game: &Path, target: Target) -> Result<(), Failed> {
    let options = stories::options(target, true);
    let story = Story::load(&stories::build_file(game, options)?.bytes)?;
    let mut with_notes = options;
    with_notes.explaining = true;
    let with_notes = Story::load(&stories::build_file(game, with_notes)?.bytes)?;
    let plain = stories::build_file(game, stories::options(target, false))?;
    let plain = Story::load(&plain.bytes)?;
    let language = Language::of(&story, &stories::index_file(game, options));
    let walkthroughs = walkthroughs(game)?;
    let mut ceiling = Ceiling::of(&plain, &language);

    let mut left = env::var("ZLISP_SOAK").map_or(Ok(COMMANDS), |count| count.parse())?;
    let way_back = language.glossary.word(if target == Target::Z3 { "restart" } else { "undo" });
    let mut bout = 0;
    while left > 0 {
        bout += 1;
        let mut typist = language.typist(bout);
        let walkthrough = &walkthroughs[typist.below(walkthroughs.len())];
        let mut opening =
            walkthrough[..typist.below(walkthrough.len())].iter().filter(|it| !it.is_empty()).cloned();
        let mut playthrough = Playthrough::new(&story, bout);
        let mut twin = Playthrough::new(&with_notes, bout);
        let mut released = Playthrough::new(&plain, bout);
        let mut wanted = left.min(COMMANDS_IN_A_BOUT);
        while playthrough
            .reach_prompt()
            .map_err(|fault| format!("{}\nbout {bout}: {fault}", playthrough.log))?
            && wanted > 0
        {
            if twin.reach_prompt().is_err() || twin.reply != playthrough.reply {
                return Err(format!(
                    "{}\nbout {bout}: with its notes, it says:\n{}",
                    playthrough.log, twin.reply
                )
                .into());
            }
            let before = released.machine.instructions();
            if released.reach_prompt().is_err() || released.reply != playthrough.reply {
                return Err(format!(
                    "{}\nbout {bout}: the plain build says:\n{}",
                    playthrough.log, released.reply
                )
                .into());
            }
            if before > 0 {
                ceiling.note(&released.reply, &released.machine, released.machine.instructions() - before);
            }
            if let Some(word) = language.glossary.english_in(&playthrough.reply) {
                return Err(format!("bout {bout}: “{word}” is English, in:\n{}", playthrough.reply).into());
            }
            typist.notice(&playthrough.reply);
            let has_ended = playthrough.reply.contains("***");
            let command = opening.next().or(has_ended.then(|| way_back.into())).unwrap_or_else(|| {
                (wanted, left) = (wanted - 1, left - 1);
                typist.line()
            });
            playthrough.machine.enter_line(&command);
            twin.machine.enter_line(&command);
            released.machine.enter_line(&command);
        }
    }
    ceiling.check()
}

/// The commands of each of the game's transcripts. An empty one may answer a request for a key.
pub fn walkthroughs(game: &Path) -> std::io::Result<Vec<Vec<String>>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(game.parent().unwrap())? {
        let file = entry?.path();
        if file.file_prefix() == game.file_prefix() && file.extension().is_some_and(|it| it == "transcript") {
            let text = fs::read_to_string(file)?;
            let commands = text.lines().filter_map(|line| line.strip_prefix('>'));
            found.push(commands.map(|command| command.trim().to_owned()).collect());
        }
    }
    found.sort();
    Ok(found)
}

struct Playthrough {
    machine: Machine,
    saved: Option<Vec<u8>>,
    reply: String,
    log: String,
}

impl Playthrough {
    fn new(story: &Story, seed: u64) -> Playthrough {
        let mut options = Options::default();
        options.seed = seed;
        Playthrough {
            machine: Machine::new(story, options),
            saved: None,
            reply: String::new(),
            log: String::new(),
        }
    }

    /// Runs until the story wants a line, and checks the forest. False if the story has quit.
    fn reach_prompt(&mut self) -> Result<bool, String> {
        self.reply.clear();
        loop {
            let stop = self.machine.run(BUDGET);
            let text = self.machine.take_text();
            self.reply += &text;
            self.log += &text;
            match stop {
                Ok(Stop::Line(_)) => return check_forest(&self.machine).map(|()| true),
                Ok(Stop::Quit) => return Ok(false),
                Ok(Stop::Key { .. }) => self.machine.press_key(Key::Enter),
                Ok(Stop::Save(_, bytes)) => {
                    self.saved = Some(bytes);
                    self.machine.finish_save(true);
                }
                Ok(Stop::Restore(_)) => {
                    self.machine.finish_restore(self.saved.as_deref()).map_err(|error| error.to_string())?
                }
                other => return Err(format!("the story stopped with {other:?}")),
            }
        }
    }
}

/// Walking down from the roots must meet every object once, under the parent that it names.
fn check_forest(machine: &Machine) -> Result<(), String> {
    let objects = 1..=machine.object_count();
    let mut waiting: Vec<_> = objects.clone().filter(|&it| machine.link(it, Link::Parent) == 0).collect();
    let mut met: BTreeSet<_> = waiting.iter().copied().collect();
    while let Some(holder) = waiting.pop() {
        let mut object = machine.link(holder, Link::Child);
        while object != 0 {
            if machine.link(object, Link::Parent) != holder || !met.insert(object) {
                return Err(format!("object {object} is out of place in object {holder}"));
            }
            waiting.push(object);
            object = machine.link(object, Link::Sibling);
        }
    }
    match objects.into_iter().find(|object| !met.contains(object)) {
        Some(lost) => Err(format!("no root holds object {lost}")),
        None => Ok(()),
    }
}
