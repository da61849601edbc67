//! Finds where the author wrote a sentence that the story has printed.

use rustc_hash::FxHashMap;

use super::sentences::{Sentence, sentences};
use crate::model::prose::{Prose, Text};

/// The author's sentences, or their stretches between braces, by their first words.
pub struct Authorship<'a>(FxHashMap<String, Vec<(Vec<String>, &'a Text)>>);

impl<'a> Authorship<'a> {
    pub fn new(prose: &'a Prose) -> Authorship<'a> {
        let mut stretches: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for text in &prose.texts {
            for line in text.literal.pieces.iter().flat_map(|piece| piece.lines()) {
                for Sentence { words, .. } in sentences(line) {
                    stretches.entry(words[0].clone()).or_default().push((words, text));
                }
            }
        }
        Authorship(stretches)
    }

    /// The text that has the longest stretch of the sentence around the word at `place`.
    pub fn source_of(&self, sentence: &Sentence, place: usize) -> Option<&'a Text> {
        // One word alone may be a name, or a line of grammar.
        let mut longest = 1;
        let mut source = None;
        for start in 0..=place {
            for (words, text) in self.beginning_with(&sentence.words[start]) {
                if words.len() > longest.max(place - start) && sentence.words[start..].starts_with(words) {
                    longest = words.len();
                    source = Some(*text);
                }
            }
        }
        source
    }

    pub fn has_whole(&self, sentence: &Sentence) -> bool {
        self.beginning_with(&sentence.words[0]).iter().any(|(words, _)| *words == sentence.words)
    }

    fn beginning_with(&self, word: &str) -> &[(Vec<String>, &'a Text)] {
        self.0.get(word).map_or(&[], Vec::as_slice)
    }
}
