//! Makes up commands from a game's own grammar and vocabulary.

use std::collections::BTreeSet;

use rand_pcg::Pcg32;
use rand_pcg::rand_core::{Rng, SeedableRng};
use zlisp_compiler::index::{Datum, Index};
use zlisp_vm::Story;
use zlisp_zcode::dictionary::Dictionary;
use zlisp_zcode::header;

use super::glossary::{Glossary, words_in};

/// How many of the words last printed are likely to be typed.
const RECENT_WORDS: usize = 40;

/// What can be typed at a game.
pub struct Language {
    grammar: Vec<String>,
    vocabulary: Vec<String>,
    /// The words of its things' names.
    names: BTreeSet<String>,
    pub glossary: Glossary,
}

impl Language {
    pub fn of(story: &Story, index: &Index) -> Self {
        let lines = index.registry("library", "grammar").iter().filter_map(|line| line.get("line"));
        let names = index.registry("world", "definitions").iter().filter_map(|it| it.get("name")?.as_str());
        let dictionary = Dictionary::at(story.bytes(), story.address_in_header(header::DICTIONARY)).unwrap();
        let spelling = |(address, _)| story.codec().string_at(story.bytes(), address).unwrap();
        Self {
            grammar: lines.filter_map(Datum::as_str).map(str::to_owned).collect(),
            vocabulary: dictionary.entries().map(spelling).collect(),
            names: names.flat_map(words_in).collect(),
            glossary: Glossary::of(index),
        }
    }

    pub fn is_verb(&self, word: &str) -> bool {
        self.grammar
            .iter()
            .any(|line| line.split(' ').next().is_some_and(|verbs| verbs.split('/').any(|it| it == word)))
    }

    pub fn typist(&self, seed: u64) -> Typist<'_> {
        Typist { random: Pcg32::seed_from_u64(seed), language: self, recent: Vec::new() }
    }
}

/// Types mostly what the grammar allows, about what the story has just named.
pub struct Typist<'a> {
    random: Pcg32,
    language: &'a Language,
    recent: Vec<String>,
}

impl Typist<'_> {
    pub fn notice(&mut self, reply: &str) {
        // The first line is the command itself.
        for word in reply.lines().skip(1).flat_map(words_in).filter(|word| self.language.names.contains(word))
        {
            self.recent.retain(|old| *old != word);
            self.recent.push(word);
        }
        self.recent.drain(..self.recent.len().saturating_sub(RECENT_WORDS));
    }

    pub fn line(&mut self) -> String {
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
            12 => format!(
                "{} {} {} {}",
                self.language.glossary.word("put"),
                self.phrase(),
                self.one_of("in on"),
                self.noun()
            ),
            _ => self.command(),
        }
    }

    fn command(&mut self) -> String {
        let line = self.language.grammar[self.below(self.language.grammar.len())].replace(',', " ,");
        line.split_whitespace().map(|part| self.fill(part)).collect::<Vec<_>>().join(" ")
    }

    fn fill(&mut self, part: &str) -> String {
        match part {
            "[direction]" => self.one_of("n s e w ne nw se sw u d in out"),
            "[number]" => self.one_of("0 1 2 3 two -1 32767 99999"),
            _ if part.starts_with('[') => self.phrase(),
            _ => self.pick(&part.replace('/', " ")).to_owned(),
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
        self.language.vocabulary[self.below(self.language.vocabulary.len())].clone()
    }

    /// The game's own word for one of these English ones.
    fn one_of(&mut self, words: &str) -> String {
        self.language.glossary.word(self.pick(words)).to_owned()
    }

    fn pick<'w>(&mut self, words: &'w str) -> &'w str {
        let words: Vec<_> = words.split_whitespace().collect();
        words[self.below(words.len())]
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.random.next_u32() as usize % limit
    }
}
