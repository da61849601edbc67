//! Divides text into sentences, clauses and words.

pub struct Sentence {
    /// As it was written, on one line.
    pub text: String,
    /// In small letters.
    pub words: Vec<String>,
    /// The places of the words that follow a comma or the like.
    breaks: Vec<usize>,
}

impl Sentence {
    fn new(text: &str) -> Sentence {
        let (mut words, mut breaks) = (Vec::new(), Vec::new());
        let plain = text.to_lowercase().replace('’', "'");
        for clause in plain.split([',', ';', ':', '—', '–', '(', ')', '"', '“', '”', '„', '«', '»'])
        {
            breaks.push(words.len());
            for word in clause.split(|c: char| !(c.is_alphanumeric() || matches!(c, '-' | '\''))) {
                let word = word.trim_matches(['-', '\'']);
                if !word.is_empty() {
                    words.push(word.to_owned());
                }
            }
        }
        Sentence { text: text.split_whitespace().collect::<Vec<_>>().join(" "), words, breaks }
    }

    /// The places of the words of the clause that has the word at `place`.
    pub fn clause_at(&self, place: usize) -> std::ops::Range<usize> {
        let start = self.breaks.iter().copied().rfind(|&it| it <= place).unwrap_or(0);
        let end = self.breaks.iter().copied().find(|&it| it > place).unwrap_or(self.words.len());
        start..end
    }
}

pub fn sentences(text: &str) -> Vec<Sentence> {
    let mut found = Vec::new();
    let mut start = 0;
    let mut is_ending = false;
    for (offset, character) in text.char_indices() {
        // A closing quotation mark stays with its sentence.
        if is_ending && character.is_whitespace() {
            found.push(Sentence::new(&text[start..offset]));
            start = offset;
        }
        is_ending = matches!(character, '.' | '!' | '?')
            || is_ending && !character.is_alphanumeric() && !character.is_whitespace();
    }
    found.push(Sentence::new(&text[start..]));
    found.retain(|sentence| !sentence.words.is_empty());
    found
}
