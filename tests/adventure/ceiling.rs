//! What a reply may cost follows what was typed and what it says, and not the size of the game.

use std::fmt::Write;

use libtest_mimic::Failed;
use support::{generated, stories};
use zlisp_compiler::Target;
use zlisp_vm::{Machine, Stop, Story};
use zlisp_zcode::dictionary::Dictionary;
use zlisp_zcode::header;
use zlisp_zcode::object::Link;

use super::typist::Language;

// The instructions that docs/performance.md allows a reply. Version 3 is allowed half as many again, and
// so is a language other than English.
const FOR_A_COMMAND: usize = 2_000;
const FOR_A_WORD: usize = 1_250;
/// A word that the game lacks sets off a search for one that is a slip away.
const FOR_A_WRONG_WORD: usize = 4_000;
/// For each time that it names a thing or a room.
const FOR_A_NAME: usize = 200;
const FOR_A_THING_IN_THE_ROOM: usize = 50;

/// GO TO says this for each step, and each is a command's worth.
const STEP: &str = "(going ";

pub struct Ceiling<'a> {
    story: &'a Story,
    language: &'a Language,
    names: Vec<String>,
    /// What was allowed for the words of the last line, and of the last that led to a question.
    for_last_words: usize,
    for_question: usize,
    /// The most hundredths of its allowance that a reply has used, and that reply.
    dearest: (usize, String),
}

impl<'a> Ceiling<'a> {
    pub fn of(story: &'a Story, language: &'a Language) -> Self {
        let machine = Machine::new(story, Default::default());
        let mut names: Vec<_> =
            (1..=machine.object_count()).filter_map(|it| machine.object_name(it)).collect();
        names.retain(|name| !name.is_empty());
        names.sort();
        names.dedup();
        Self { story, language, names, for_last_words: 0, for_question: 0, dearest: Default::default() }
    }

    /// The first line of `reply` is what was typed. `machine` has just given it.
    pub fn note(&mut self, reply: &str, machine: &Machine, instructions: u64) {
        let (typed, said) = reply.split_once('\n').unwrap_or((reply, ""));
        let spaced = typed.replace('.', " . ").replace(',', " , ");
        let words: Vec<_> = spaced.split_whitespace().collect();
        let wrong_words = words.iter().filter(|word| !self.has_word(word)).count();
        let mut for_words = FOR_A_WORD * words.len() + FOR_A_WRONG_WORD * wrong_words;
        // AGAIN, OOPS and an answer have an earlier command read again.
        let glossary = &self.language.glossary;
        let is_among = |word: &str, english: [&str; 4]| english.iter().any(|it| glossary.word(it) == word);
        if words.iter().any(|word| is_among(word, ["again", "g", "oops", "o"])) {
            for_words += self.for_last_words;
        } else if words.first().is_some_and(|first| !self.language.is_verb(first)) {
            for_words += self.for_question;
        }
        if !words.is_empty() {
            self.for_last_words = for_words;
        }
        if said.trim_end_matches(['>', ' ', '\n']).ends_with('?') {
            self.for_question = for_words;
        }

        let joins = words.iter().filter(|word| is_among(word, [".", ",", "then", "and"])).count();
        let commands = 1 + joins + said.matches(glossary.word(STEP)).count();
        let names: usize = self.names.iter().map(|name| said.matches(name).count()).sum();
        let mut allowed = FOR_A_COMMAND * commands + for_words + FOR_A_NAME * names;
        allowed += FOR_A_THING_IN_THE_ROOM * things_in_the_room(machine);
        if self.story.bytes()[header::VERSION] == 3 {
            allowed += allowed / 2;
        }
        if !glossary.is_english() {
            allowed += allowed / 2;
        }
        let used = (100 * instructions as usize).div_ceil(allowed);
        if used > self.dearest.0 {
            self.dearest = (used, format!("{instructions} instructions, of {allowed} allowed, for: {reply}"));
        }
    }

    /// A long number is cut short in the dictionary, and may still be the wrong one.
    fn has_word(&self, word: &str) -> bool {
        let (bytes, codec) = (self.story.bytes(), self.story.codec());
        let dictionary = Dictionary::at(bytes, self.story.address_in_header(header::DICTIONARY)).unwrap();
        let key = codec.dictionary_key(word.as_bytes());
        !word.contains(|it: char| it.is_ascii_digit())
            && dictionary.entries().any(|(address, _)| bytes[address..].starts_with(&key))
    }

    pub fn check(self) -> Result<(), Failed> {
        let (used, reply) = self.dearest;
        println!("{used}%: {reply}");
        if used <= 100 { Ok(()) } else { Err(reply.into()) }
    }
}

/// At any depth, in the room of `yourself`, which is the first object.
fn things_in_the_room(machine: &Machine) -> usize {
    let mut room = 1;
    while machine.link(room, Link::Parent) != 0 {
        room = machine.link(room, Link::Parent);
    }
    let (mut count, mut waiting) = (0, vec![machine.link(room, Link::Child)]);
    while let Some(object) = waiting.pop() {
        if object != 0 {
            count += 1;
            waiting.extend([Link::Child, Link::Sibling].map(|link| machine.link(object, link)));
        }
    }
    count
}

/// A player wanders a game of 150 rooms and 900 things, and types at random.
pub fn holds_in_a_large_game() -> Result<(), Failed> {
    let (source, options) = (generated::source(3.0, 1), stories::options(Target::Z8, false));
    let bytes = stories::build(&source, options)?.bytes;
    let story = Story::load(&bytes)?;
    let language = Language::of(&story, &stories::index(&source, options));
    let (mut typist, mut ceiling) = (language.typist(1), Ceiling::of(&story, &language));
    let mut machine = stories::play(&bytes, [])?.machine;
    let mut rooms: Vec<String> = Vec::new();
    for turn in 0..12_000 {
        let command = match turn % 4 {
            _ if turn % 100 == 99 => format!("go to {}", rooms[typist.below(rooms.len())]),
            0 | 1 => ["n", "s", "e", "w"][typist.below(4)].into(),
            _ => typist.line(),
        };
        let mut next = machine.clone();
        next.enter_line(&command);
        // A command that wants a file, or ends the game, is left out.
        if let Stop::Line(_) = next.run(10_000_000)? {
            let reply = next.take_text();
            ceiling.note(&reply, &next, next.instructions() - machine.instructions());
            typist.notice(&reply);
            rooms.extend(reply.lines().skip(1).filter(|line| line.ends_with(" Hall")).map(str::to_lowercase));
            machine = next;
        }
    }
    rooms.sort();
    rooms.dedup();
    assert!(rooms.len() > 100, "only {} rooms were seen", rooms.len());
    ceiling.check()
}

/// The crowded room is played in a small game, and in one with a great deal more that is elsewhere.
pub fn what_is_elsewhere_costs_little() -> Result<(), Failed> {
    let room = include_str!("../../benches/stories/furnished.zl");
    let commands = include_str!("../../benches/stories/crowd.commands");
    for (target, few, many) in [(Target::Z3, 30, 60), (Target::Z5, 30, 300)] {
        let [small, large] = [few, many].map(|rooms| {
            let story =
                stories::build(&format!("{room}{}", elsewhere(rooms)), stories::options(target, false))?;
            let play = stories::play(&story.bytes, commands.lines())?;
            Ok::<_, String>((play.machine.instructions() - play.opening, play.text))
        });
        let (small, large) = (small?, large?);
        assert_eq!(small.1, large.1);
        // To forget a large group of “them” takes two instructions for each object of the game.
        let allowed = small.0 + small.0 / 50 + 2 * 3 * (many - few) as u64;
        assert!(
            large.0 <= allowed,
            "{target:?}: {} instructions, where the small game takes {}",
            large.0,
            small.0
        );
    }
    Ok(())
}

/// Rooms with scenery, hidden things, rules, and pairs of words that the dictionary cannot tell apart.
fn elsewhere(rooms: usize) -> String {
    let mut source = String::new();
    for n in 0..rooms {
        let name: String = [n / 26, n % 26].map(|digit| char::from(b'a' + digit as u8)).into_iter().collect();
        _ = writeln!(
            source,
            "(room far-{n} \"Far\" \"Far off.\" :east far-{} :scenery [\"view\" \"Wide.\"])
             (thing cover-{n} \"q{name}stoneware\" :in far-{n} (before :take (println \"Heavy.\")))
             (thing under-{n} \"q{name}stonewarden\" :under cover-{n})",
            (n + 1) % rooms
        );
    }
    source
}
