//! Random commands from a game's own grammar and vocabulary cause no fault in a checked build, and
//! leave the forest whole; and the story that is built for `,why` gives the same replies. `ZLISP_SOAK` sets how many each game gets.
//!
//! Random play seldom solves a puzzle, so each bout starts part of the way through a transcript.

use std::collections::BTreeSet;
use std::path::Path;
use std::{env, fs};

use libtest_mimic::Failed;
use rand_pcg::Pcg32;
use rand_pcg::rand_core::{Rng, SeedableRng};
use support::stories;
use zlisp_compiler::Target;
use zlisp_compiler::index::Datum;
use zlisp_vm::{Machine, Options, Stop, Story};
use zlisp_zcode::dictionary::Dictionary;
use zlisp_zcode::header;
use zlisp_zcode::object::Link;

const COMMANDS: usize = 3_000;
const COMMANDS_IN_A_BOUT: usize = 150;
/// A command that needs more instructions than this is taken to hang.
const BUDGET: u64 = 5_000_000;
/// How many of the words last printed are likely to be typed.
const RECENT_WORDS: usize = 40;

pub fn survives(game: &Path, target: Target) -> Result<(), Failed> {
    let options = stories::options(target, true);
    let story = Story::load(&stories::build_file(game, options)?.bytes)?;
    let mut with_notes = options;
    with_notes.explaining = true;
    let with_notes = Story::load(&stories::build_file(game, with_notes)?.bytes)?;
    let index = stories::index_file(game, options);
    let lines = index.registry("library", "grammar").iter().filter_map(|line| line.get("line"));
    let grammar: Vec<_> = lines.filter_map(Datum::as_str).collect();
    let (vocabulary, walkthroughs) = (vocabulary(&story), walkthroughs(game)?);
    let names = index.registry("world", "definitions").iter().filter_map(|it| it.get("name")?.as_str());
    let names = names.flat_map(words_in).collect();

    let mut left = env::var("ZLISP_SOAK").map_or(Ok(COMMANDS), |count| count.parse())?;
    let way_back = if target == Target::Z3 { "restart" } else { "undo" };
    let mut bout = 0;
    while left > 0 {
        bout += 1;
        let random = Pcg32::seed_from_u64(bout);
        let mut typist =
            Typist { random, grammar: &grammar, vocabulary: &vocabulary, names: &names, recent: Vec::new() };
        let walkthrough = &walkthroughs[typist.below(walkthroughs.len())];
        let mut opening = walkthrough[..typist.below(walkthrough.len())].iter().cloned();
        let mut playthrough = Playthrough::new(&story, bout);
        let mut twin = Playthrough::new(&with_notes, bout);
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
            typist.notice(&playthrough.reply);
            let has_ended = playthrough.reply.contains("***");
            let command = opening.next().or(has_ended.then(|| way_back.into())).unwrap_or_else(|| {
                (wanted, left) = (wanted - 1, left - 1);
                typist.line()
            });
            playthrough.machine.enter_line(&command);
            twin.machine.enter_line(&command);
        }
    }
    Ok(())
}

fn vocabulary(story: &Story) -> Vec<String> {
    let dictionary = Dictionary::at(story.bytes(), story.address_in_header(header::DICTIONARY)).unwrap();
    dictionary
        .entries()
        .map(|(address, _)| story.codec().string_at(story.bytes(), address).unwrap())
        .collect()
}

/// The commands of each of the game's transcripts.
pub fn walkthroughs(game: &Path) -> std::io::Result<Vec<Vec<String>>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(game.parent().unwrap())? {
        let file = entry?.path();
        if file.file_prefix() == game.file_prefix() && file.extension().is_some_and(|it| it == "transcript") {
            let text = fs::read_to_string(file)?;
            found.push(text.lines().filter_map(|line| line.strip_prefix("> ")).map(str::to_owned).collect());
        }
    }
    found.sort();
    Ok(found)
}

fn words_in(text: &str) -> impl Iterator<Item = String> {
    text.split(|it: char| !it.is_alphanumeric()).filter(|it| !it.is_empty()).map(str::to_lowercase)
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

/// Types mostly what the grammar allows, about what the story has just named.
struct Typist<'a> {
    random: Pcg32,
    grammar: &'a [&'a str],
    vocabulary: &'a [String],
    names: &'a BTreeSet<String>,
    recent: Vec<String>,
}

impl Typist<'_> {
    fn notice(&mut self, reply: &str) {
        // The first line is the command itself.
        for word in reply.lines().skip(1).flat_map(words_in).filter(|word| self.names.contains(word)) {
            self.recent.retain(|old| *old != word);
            self.recent.push(word);
        }
        self.recent.drain(..self.recent.len().saturating_sub(RECENT_WORDS));
    }

    fn line(&mut self) -> String {
        match self.below(20) {
            0 => self.phrase(),
            1 => format!("{}, {}", self.noun(), self.command()),
            2 => format!("{} {} {}", self.command(), self.one_of(". then and ,"), self.line()),
            3 => self.one_of("look inventory again undo"),
            4 => format!("{} {}", self.one_of("oops please"), self.noun()),
            5 => (0..=self.below(6)).map(|_| self.word()).collect::<Vec<_>>().join(" "),
            6 | 7 => self.garbled(),
            8 => self.fill("[direction]"),
            9..=11 => format!("{} {}", self.one_of("take take drop open close enter"), self.phrase()),
            12 => format!("put {} {} {}", self.phrase(), self.one_of("in on"), self.noun()),
            _ => self.command(),
        }
    }

    fn command(&mut self) -> String {
        let line = self.grammar[self.below(self.grammar.len())].replace(',', " ,");
        line.split_whitespace().map(|part| self.fill(part)).collect::<Vec<_>>().join(" ")
    }

    fn fill(&mut self, part: &str) -> String {
        match part {
            "[direction]" => self.one_of("n s e w ne nw se sw u d in out"),
            "[number]" => self.one_of("0 1 2 3 two -1 32767 99999"),
            _ if part.starts_with('[') => self.phrase(),
            _ => self.one_of(&part.replace('/', " ")),
        }
    }

    fn phrase(&mut self) -> String {
        match self.below(12) {
            0 => self.one_of("all all it them him her me both 1"),
            1 => format!("{} {} {}", self.phrase(), self.one_of("and but ,"), self.noun()),
            2 => format!("{} {}", self.one_of("the all two"), self.noun()),
            3 => format!("{} {}", self.noun(), self.noun()),
            _ => self.noun(),
        }
    }

    /// A command that is cut short, or has lost a letter.
    fn garbled(&mut self) -> String {
        let mut letters: Vec<_> = self.command().chars().collect();
        let place = self.below(letters.len());
        let end = if self.below(2) == 0 { letters.len() } else { place + 1 };
        letters.drain(place..end);
        letters.into_iter().collect()
    }

    fn noun(&mut self) -> String {
        if self.recent.is_empty() || self.below(8) == 0 {
            return self.word();
        }
        // The later a word was printed, the likelier it is to be in scope.
        let place = self.below(self.recent.len()).max(self.below(self.recent.len()));
        self.recent[place].clone()
    }

    fn word(&mut self) -> String {
        self.vocabulary[self.below(self.vocabulary.len())].clone()
    }

    fn one_of(&mut self, words: &str) -> String {
        let words: Vec<_> = words.split_whitespace().collect();
        words[self.below(words.len())].to_owned()
    }

    fn below(&mut self, limit: usize) -> usize {
        self.random.next_u32() as usize % limit
    }
}
