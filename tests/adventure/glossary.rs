//! The little that the tests know of each language.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use zlisp_compiler::index::Index;

/// The words of English's own files that the other languages print too.
const HOMOGRAPHS: [(&str, &str); 3] = [
    ("de", "zlisp bitten die hand hat her lied lose man minus moment rang rest verb was wind"),
    ("es", "zlisp come comes dice has intro sale"),
    (
        "fr",
        "zlisp air arrive chose direction file long met moment note notes pardon part phrase place point points possible pour question questions rang score version",
    ),
];

pub struct Glossary {
    own_words: BTreeMap<String, String>,
    /// What the story must never print.
    english: BTreeSet<String>,
}

impl Glossary {
    pub fn of(index: &Index) -> Glossary {
        let stated =
            index.registry("world", "stories").first().and_then(|story| story.get("language")?.as_str());
        let code = stated.unwrap_or("en");
        let mut rows =
            include_str!("glossary.txt").lines().skip(1).map(|row| Vec::from_iter(row.split_whitespace()));
        let column = rows.next().unwrap().iter().position(|heading| code.starts_with(heading)).unwrap();
        let own_words = rows.map(|row| (row[0].replace('_', " "), row[column].replace('_', " "))).collect();

        let mut english = BTreeSet::new();
        if let Some((_, shared)) = HOMOGRAPHS.iter().find(|(language, _)| *language == code) {
            for file in fs::read_dir(support::project_file("stdlib/zl/english")).unwrap() {
                english.extend(words_in(&fs::read_to_string(file.unwrap().path()).unwrap()));
            }
            english.retain(|word| word.len() > 2 && word.bytes().all(|it| it.is_ascii_lowercase()));
            english.retain(|word| !shared.split_whitespace().any(|it| it == word));
        }
        Glossary { own_words, english }
    }

    pub fn is_english(&self) -> bool {
        self.english.is_empty()
    }

    /// The language's word for an English one. Any other stays as it is.
    pub fn word<'a>(&'a self, english: &'a str) -> &'a str {
        self.own_words.get(english).map_or(english, String::as_str)
    }

    /// The first English word in `reply`. Its first line was typed, and the parser quotes only what was or could be.
    pub fn english_in(&self, reply: &str) -> Option<String> {
        let said = reply.split_once('\n').map_or("", |(_, said)| said);
        said.split(['«', '»']).step_by(2).flat_map(words_in).find(|word| self.english.contains(word))
    }
}

pub fn words_in(text: &str) -> impl Iterator<Item = String> {
    text.split(|it: char| !it.is_alphanumeric()).filter(|it| !it.is_empty()).map(str::to_lowercase)
}
