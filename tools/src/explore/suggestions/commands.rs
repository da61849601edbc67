//! Reads out of a sentence the commands that it suggests. The language's own words all come from [`Prose`].

use std::ops::Range;

use super::sentences::Sentence;
use crate::model::prose::{Line, Part, Phrase, Prose};

/// A verb that a sentence suggests.
pub struct Hint<'a> {
    verb: &'a str,
    /// Where the verb stands among the sentence's words.
    pub place: usize,
    cue: Range<usize>,
    is_passive: bool,
}

/// How many articles and unknown adjectives may come before a name.
const MOST_BEFORE_A_NAME: usize = 2;

pub fn hints<'a>(prose: &'a Prose, sentence: &Sentence) -> Vec<Hint<'a>> {
    let mut hints = Vec::new();
    for (place, word) in sentence.words.iter().enumerate() {
        for phrase in &prose.phrases {
            if let Some(verb) = phrase.forms.get(word)
                && let Some(cue) = cue_before(prose, phrase, sentence, place)
            {
                hints.push(Hint { verb, place, cue, is_passive: phrase.is_passive });
            }
        }
    }
    hints
}

/// The names that stand among some words.
pub fn names(prose: &Prose, words: &[String]) -> Vec<String> {
    let runs = words.split(|word| !prose.name_words.contains(word));
    runs.filter_map(|run| Some(run[..name_length(prose, run)?].join(" "))).collect()
}

impl Hint<'_> {
    /// The command that has the most of the sentence's words. `owner` names the thing that the text belongs to.
    pub fn command(&self, prose: &Prose, sentence: &Sentence, owner: Option<&str>) -> Option<String> {
        let mut rest = &sentence.words[self.place + 1..sentence.clause_at(self.place).end];
        // In some languages the verb comes last.
        let between = &sentence.words[self.cue.end..self.place];
        if rest.is_empty() && !names(prose, between).is_empty() {
            rest = between;
        }
        let implied = self.implied_thing(prose, sentence, owner);
        let mut best: Option<(usize, String)> = None;
        for line in prose.lines.iter().filter(|line| line.verbs.iter().any(|verb| verb == self.verb)) {
            if let Some((used, command)) = self.fit(prose, line, rest, implied.as_deref())
                && best.as_ref().is_none_or(|(most, _)| used > *most)
            {
                best = Some((used, command));
            }
        }
        best.map(|(_, command)| command)
    }

    /// The thing that is meant if none follows the verb.
    fn implied_thing(&self, prose: &Prose, sentence: &Sentence, owner: Option<&str>) -> Option<String> {
        let clause = sentence.clause_at(self.place);
        if self.is_passive {
            let subject = &sentence.words[clause.start..self.cue.start];
            if !subject.is_empty() && !subject.iter().any(|word| prose.back_references.contains(word)) {
                return names(prose, subject).into_iter().next();
            }
        }
        names(prose, &sentence.words[..self.cue.start]).into_iter().next().or(owner.map(String::from))
    }

    /// The command that a line makes of the words after the verb, and how many of them it uses.
    fn fit(
        &self,
        prose: &Prose,
        line: &Line,
        words: &[String],
        implied: Option<&str>,
    ) -> Option<(usize, String)> {
        let mut command = vec![self.verb.to_owned()];
        let mut implied = implied;
        let mut used = 0;
        let mut has_thing = false;
        for part in &line.parts {
            let rest = &words[used..];
            let (length, typed) = match part {
                Part::OneOf(choices) => (1, rest.first().filter(|word| choices.contains(word))?.clone()),
                Part::Thing if self.is_passive && !has_thing => (0, implied.take()?.into()),
                Part::Thing => match rest.first() {
                    Some(word) if prose.back_references.contains(word) => (1, implied.take()?.into()),
                    Some(_) => name_at_start(prose, rest)?,
                    None if has_thing || self.cue.is_empty() => return None,
                    None => (0, implied.take()?.into()),
                },
            };
            has_thing |= matches!(part, Part::Thing);
            used += length;
            command.push(typed);
        }
        // In "put it on the list", the last word of "put [thing] on" belongs to what follows.
        let is_cut_short = matches!(line.parts.last(), Some(Part::OneOf(_)))
            && words.get(used).is_some_and(|word| !prose.phrase_enders.contains(word));
        if is_cut_short {
            return None;
        }
        // With no thing, only a cue shows that the word is a verb, and what follows may change its sense.
        let stands_alone = !self.is_passive && !self.cue.is_empty() && used == words.len();
        (has_thing || stands_alone).then(|| (used, command.join(" ")))
    }
}

fn cue_before(prose: &Prose, phrase: &Phrase, sentence: &Sentence, place: usize) -> Option<Range<usize>> {
    let start = sentence.clause_at(place).start;
    let is_denied = |range: Range<usize>| sentence.words[range].iter().any(|it| prose.deniers.contains(it));
    for end in (start.max(place.saturating_sub(phrase.gap))..=place).rev() {
        for cue in &phrase.cues {
            let is_there = if cue.is_empty() { end == 0 } else { sentence.words[start..end].ends_with(cue) };
            if is_there && !is_denied(start..end - cue.len()) && !is_denied(end..place) {
                return Some(end - cue.len()..end);
            }
        }
    }
    None
}

/// The name that the words begin with, and how many of them it takes to reach its end.
fn name_at_start(prose: &Prose, words: &[String]) -> Option<(usize, String)> {
    for (start, word) in words.iter().enumerate().take(MOST_BEFORE_A_NAME + 1) {
        if prose.phrase_enders.contains(word) || prose.deniers.contains(word) {
            break;
        }
        if let Some(length) = name_length(prose, &words[start..]) {
            return Some((start + length, words[start..start + length].join(" ")));
        }
    }
    None
}

/// A name reaches to the last noun among the words of names that `words` begin with.
fn name_length(prose: &Prose, words: &[String]) -> Option<usize> {
    let run = words.iter().take_while(|word| prose.name_words.contains(*word)).count();
    words[..run].iter().rposition(|word| prose.nouns.contains(word)).map(|last| last + 1)
}
