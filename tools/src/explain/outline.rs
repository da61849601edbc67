//! An account as it is being written: the headings that are still open, and the sentence that is being printed.

use rustc_hash::FxHashSet;

use super::account::{Account, Line, Quotation, Sort};
use super::blame::Caller;
use super::printing::{Provenance, Sentence};
use crate::model::notes::{Note, Section};

#[derive(Default)]
pub(super) struct Outline {
    lines: Vec<Line>,
    /// Outermost first.
    open: Vec<Open>,
    /// One tick after another shares a heading.
    last_closed: Option<Closed>,
    /// The line that a note can go on from.
    latest: Option<usize>,
    /// With its line.
    sentence: Option<(usize, Sentence)>,
    quotations: Vec<Quotation>,
    /// How many characters have been printed.
    printed: usize,
    said_once: FxHashSet<String>,
    /// The objects that notes have lately named, the latest last.
    mentioned: Vec<u16>,
}

struct Open {
    section: Section,
    /// Its heading, or else where its lines begin.
    start: usize,
    /// The level of its lines.
    level: usize,
    /// It is over once fewer routines than this are running, as after a `refuse`.
    call_depth: usize,
    action: Option<Action>,
}

#[derive(Clone, Copy)]
struct Closed {
    number: i64,
    start: usize,
    end: usize,
}

pub(super) struct Action {
    pub name: String,
    /// The author's code that was running when it began.
    pub caller: Option<Caller>,
}

const MOST_LINES: usize = 20_000;
const MOST_MENTIONS: usize = 8;

impl Outline {
    pub fn is_full(&self) -> bool {
        self.lines.len() >= MOST_LINES
    }

    pub fn add_here(&mut self, text: String, is_full: bool, sort: Sort) -> Option<usize> {
        if self.is_full() {
            return None;
        }
        self.add(self.level(), text, is_full, sort);
        Some(self.lines.len() - 1)
    }

    pub fn add(&mut self, level: usize, text: String, is_full: bool, sort: Sort) {
        self.lines.push(Line { level, text, is_full, sort });
    }

    pub fn note(&mut self, note: &Note, text: String) {
        let sort = if note.is_alike { Sort::Alike } else { Sort::Note };
        // Such a note may come in the middle of another, from a rule that the other's values have run.
        if note.is_said_once {
            if self.said_once.insert(text.clone()) {
                self.add_here(text, note.is_full, sort);
            }
        } else {
            self.latest = self.add_here(text, note.is_full, sort);
        }
    }

    pub fn go_on(&mut self, text: &str) {
        if let Some(line) = self.latest.and_then(|latest| self.lines.get_mut(latest)) {
            line.text += text;
        }
    }

    pub fn open(
        &mut self,
        mut section: Section,
        heading: String,
        is_full: bool,
        call_depth: usize,
        action: Option<Action>,
    ) {
        let mut start = self.lines.len();
        let resumed = self.last_closed.filter(|it| it.number == section.number && it.end == start);
        if let Some(resumed) = resumed.filter(|_| section.needs_lines) {
            start = resumed.start;
        } else if section.has_heading {
            self.end_sentence();
            start = self.lines.len();
            self.latest = self.add_here(heading, is_full, Sort::Note);
            section.has_heading = self.latest.is_some();
        }
        let level = self.level() + usize::from(section.has_heading);
        self.open.push(Open { section, start, level, call_depth, action });
    }

    pub fn end(&mut self, number: i64, ending: &str, sets_aside: bool) {
        let Some(position) = self.open.iter().rposition(|open| open.section.number == number) else { return };
        let Open { section, start, .. } = self.open[position];
        if section.has_heading {
            self.lines[start].text += ending;
        }
        for line in self.lines[start..].iter_mut().filter(|_| sets_aside) {
            line.is_full |= matches!(line.sort, Sort::Note | Sort::Alike);
        }
        while self.open.len() > position {
            self.close();
        }
    }

    pub fn leave_calls(&mut self, call_depth: usize) {
        while self.open.last().is_some_and(|open| open.call_depth > call_depth) {
            self.close();
        }
    }

    /// The innermost that is running.
    pub fn action(&self) -> Option<&Action> {
        self.open.iter().rev().find_map(|open| open.action.as_ref())
    }

    pub fn mention(&mut self, object: u16) {
        if self.mentioned.len() == MOST_MENTIONS {
            self.mentioned.remove(0);
        }
        self.mentioned.push(object);
    }

    pub fn mentioned(&self) -> &[u16] {
        &self.mentioned
    }

    pub fn print(&mut self, text: &str, provenance: Provenance) {
        // A closing quotation mark may yet follow a full stop.
        if text.contains(char::is_alphanumeric) && self.sentence.as_ref().is_some_and(|it| it.1.has_stop()) {
            self.end_sentence();
        }
        if self.sentence.is_none() && !text.trim().is_empty() {
            let line = self.add_here(String::new(), false, Sort::Printed(String::new()));
            self.sentence = line.map(|line| (line, Sentence::at(self.printed)));
        }
        self.printed += text.chars().count();
        if let Some((_, sentence)) = &mut self.sentence {
            sentence.add(text, provenance);
            if text.ends_with('\n') {
                self.end_sentence();
            }
        }
    }

    pub fn finish(mut self) -> Account {
        self.end_sentence();
        self.leave_calls(0);
        if self.is_full() {
            self.add(0, format!("The account stops here, at {MOST_LINES} lines."), false, Sort::Note);
        }
        Account { lines: self.lines, quotations: self.quotations }
    }

    fn level(&self) -> usize {
        self.open.last().map_or(0, |open| open.level)
    }

    fn close(&mut self) {
        let Some(Open { section, start, .. }) = self.open.pop() else { return };
        if section.has_heading {
            self.end_sentence();
            if section.needs_lines && self.lines.len() == start + 1 {
                self.lines.pop();
            } else {
                self.last_closed = Some(Closed { number: section.number, start, end: self.lines.len() });
            }
        }
    }

    /// Sentences in a row from one source share a line.
    fn end_sentence(&mut self) {
        let Some((at, sentence)) = self.sentence.take() else { return };
        let text = format!("comes from {}.", sentence.source());
        self.quotations.push(Quotation {
            start: sentence.start,
            text: sentence.text.clone(),
            source: sentence.source().into(),
            span: sentence.span(),
            pieces: sentence.pieces,
        });
        let is_last = at + 1 == self.lines.len();
        if let ([.., earlier], [line, ..]) = self.lines.split_at_mut(at)
            && let Sort::Printed(printed) = &mut earlier.sort
            && is_last
            && earlier.text == text
            && earlier.level == line.level
        {
            *printed += &format!(" {}", sentence.text);
            self.lines.pop();
            return;
        }
        // Such as the prompt.
        self.lines[at].is_full = !sentence.text.contains(char::is_alphanumeric);
        self.lines[at].text = text;
        self.lines[at].sort = Sort::Printed(sentence.text);
    }
}
