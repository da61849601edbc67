//! The line being typed, and the earlier ones.
//!
//! A ready-made line editor would own the screen and block until Enter. This one must give way to
//! timers and terminating keys, and be drawn inside either window.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

#[derive(Default)]
pub struct Editor {
    line: Vec<char>,
    cursor: usize,
    max_length: usize,
    history: Vec<Vec<char>>,
    /// Which line of the history is on show. One past the last stands for `draft`.
    recalled: usize,
    draft: Vec<char>,
}

impl Editor {
    pub fn begin(&mut self, preloaded: &str, max_length: usize) {
        self.max_length = max_length;
        self.recalled = self.history.len();
        self.replace(preloaded.chars().collect());
    }

    pub fn finish(&mut self) -> String {
        if !self.line.is_empty() && self.history.last() != Some(&self.line) {
            self.history.push(self.line.clone());
        }
        self.cursor = 0;
        self.line.drain(..).collect()
    }

    /// The text before the cursor, and the text from it onwards.
    pub fn halves(&self) -> (String, String) {
        let (before, after) = self.line.split_at(self.cursor);
        (before.iter().collect(), after.iter().collect())
    }

    pub fn is_end_of_input(&self, event: KeyEvent) -> bool {
        self.line.is_empty() && event.code == KeyCode::Char('d') && event.modifiers == KeyModifiers::CONTROL
    }

    pub fn press(&mut self, event: KeyEvent) {
        use KeyCode::*;
        const CONTROL: KeyModifiers = KeyModifiers::CONTROL;
        const ALT: KeyModifiers = KeyModifiers::ALT;
        let (previous, next) = (self.cursor.saturating_sub(1), self.line.len().min(self.cursor + 1));
        match (event.code, event.modifiers) {
            (Left, CONTROL | ALT) | (Char('b'), ALT) => self.cursor = self.word_start(),
            (Right, CONTROL | ALT) | (Char('f'), ALT) => self.cursor = self.word_end(),
            (Left, _) | (Char('b'), CONTROL) => self.cursor = previous,
            (Right, _) | (Char('f'), CONTROL) => self.cursor = next,
            (Home, _) | (Char('a'), CONTROL) => self.cursor = 0,
            (End, _) | (Char('e'), CONTROL) => self.cursor = self.line.len(),
            (Backspace, ALT) | (Char('w'), CONTROL) => self.delete(self.word_start(), self.cursor),
            (Backspace, _) | (Char('h'), CONTROL) => self.delete(previous, self.cursor),
            (Delete, _) | (Char('d'), CONTROL) => self.delete(self.cursor, next),
            (Char('u'), CONTROL) => self.delete(0, self.cursor),
            (Char('k'), CONTROL) => self.delete(self.cursor, self.line.len()),
            (Up, _) | (Char('p'), CONTROL) => self.recall(self.recalled.saturating_sub(1)),
            (Down, _) | (Char('n'), CONTROL) => self.recall(self.history.len().min(self.recalled + 1)),
            _ => {
                if let Some(character) = typed(event).filter(|_| self.line.len() < self.max_length) {
                    self.line.insert(self.cursor, character);
                    self.cursor += 1;
                }
            }
        }
    }

    fn delete(&mut self, start: usize, end: usize) {
        self.line.drain(start..end);
        self.cursor = start;
    }

    fn recall(&mut self, index: usize) {
        if self.recalled == self.history.len() {
            self.draft = self.line.clone();
        }
        self.recalled = index;
        self.replace(self.history.get(index).unwrap_or(&self.draft).clone());
    }

    fn replace(&mut self, line: Vec<char>) {
        self.line = line;
        self.line.truncate(self.max_length);
        self.cursor = self.line.len();
    }

    fn word_start(&self) -> usize {
        let starts_word = |&at: &usize| self.line[at - 1] == ' ' && self.line[at] != ' ';
        (1..self.cursor).rfind(starts_word).unwrap_or(0)
    }

    fn word_end(&self) -> usize {
        let ends_word = |&at: &usize| self.line[at - 1] != ' ' && self.line[at] == ' ';
        (self.cursor + 1..self.line.len()).find(ends_word).unwrap_or(self.line.len())
    }
}

/// The character that a key types. Control and Alt together are how some keyboards report AltGr.
pub fn typed(event: KeyEvent) -> Option<char> {
    let held = |modifier| event.modifiers.contains(modifier);
    let plain = held(KeyModifiers::CONTROL) == held(KeyModifiers::ALT);
    event.code.as_char().filter(|character| plain && !character.is_control())
}
