//! Which of the author's texts, or which reply, a piece of printing came from.

use std::ops::Range;

use rustc_hash::FxHashMap;
use zlisp_compiler::Span;
use zlisp_compiler::index::Index;
use zlisp_compiler::live::Program;
use zlisp_vm::Machine;
use zlisp_zcode::{Instruction, Opcode};

use super::blame::{Stack, authors_part};
use crate::model::{self, Reply, landmarks};

pub(super) struct Texts {
    replies: Vec<Reply>,
    /// The texts without braces, by their letters. Such a text is a mere value, and other code prints it.
    plain: FxHashMap<String, Vec<Source>>,
    /// All the author's texts, with braces or without.
    literals: Vec<Span>,
    /// The form that defines each object.
    forms: FxHashMap<u16, Span>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    Author(Span),
    /// By its place among the replies.
    Reply(usize),
}

/// An instruction that prints.
pub(super) struct Printer {
    stack: Stack,
    sort: Printed,
}

#[derive(PartialEq, Eq)]
enum Printed {
    /// A text that the instruction holds, a number or a character.
    Own,
    /// A text that was handed to it.
    Value,
    Name,
}

/// Where a piece of printing came from.
pub(super) struct Provenance {
    /// Its own source, and then those of the texts that it was printed for, outwards.
    sources: Vec<Named>,
    /// False of punctuation that the library has put in for whoever called it.
    is_own: bool,
}

/// A source as an account speaks of it, and its text.
struct Named {
    name: String,
    span: Span,
}

/// A sentence as far as it has been printed.
#[derive(Default)]
pub(super) struct Sentence {
    pub text: String,
    /// The sources that have printed some of it themselves.
    printers: Vec<String>,
    /// How much of it each source has printed, or has had printed.
    shares: FxHashMap<String, usize>,
    /// The sources of its first piece.
    openers: Vec<String>,
    /// Where each source is written.
    spans: FxHashMap<String, Span>,
    /// How many characters the command had printed before it.
    pub start: usize,
    /// Each piece of it, by the same count, with the text that printed it.
    pub pieces: Vec<(Range<usize>, Span)>,
    length: usize,
}

impl Printer {
    /// The instruction is about to run.
    pub fn at(instruction: &Instruction, machine: &Machine, program: &Program) -> Printer {
        let sort = match instruction.opcode {
            Opcode::PrintObj => Printed::Name,
            Opcode::PrintPaddr | Opcode::PrintAddr => Printed::Value,
            // A text that is a value may have been made a routine, which is nobody's code.
            _ if program.story().debug.origins_at(instruction.address).next().is_none() => Printed::Value,
            _ => Printed::Own,
        };
        Printer { stack: Stack::of(machine), sort }
    }
}

impl Texts {
    pub fn new(index: &Index) -> Texts {
        let replies = model::replies(index);
        let mut plain: FxHashMap<String, Vec<Source>> = FxHashMap::default();
        let mut literals = Vec::new();
        for file in index.sources.ids().filter(|&file| !index.sources.is_library(file)) {
            for literal in index.literals(file) {
                literals.push(literal.span);
                if let [whole] = &literal.pieces[..] {
                    plain.entry(letters(whole)).or_default().push(Source::Author(literal.span));
                }
            }
        }
        for (number, reply) in replies.iter().enumerate() {
            if let Some(words) = &reply.words {
                plain.entry(letters(words)).or_default().push(Source::Reply(number));
            }
        }
        plain.remove("");
        let forms = index.definitions.iter().filter_map(|it| it.object.zip(it.form)).collect();
        Texts { replies, plain, literals, forms }
    }

    /// Of equal texts, it takes one that is written in the last of `subjects`, the objects that the command has been about.
    pub fn provenance(
        &self,
        text: &str,
        printer: &Printer,
        subjects: &[u16],
        program: &Program,
    ) -> Provenance {
        let Printer { stack, sort } = printer;
        let alike =
            self.plain.get(&letters(text)).filter(|_| *sort != Printed::Name).map_or(&[][..], Vec::as_slice);
        let written_in = |outer: Span| alike.iter().copied().find(|&source| self.is_within(source, outer));
        let mut sources = Vec::new();
        let mut is_own = text.contains(char::is_alphanumeric);
        let mut is_settled = false;
        for (depth, origin) in stack.origins(program).enumerate() {
            let near = written_in(origin.span)
                .or_else(|| written_in(origin.call_site))
                .filter(|_| sources.is_empty());
            is_settled |= near.is_some();
            let source = near
                .or_else(|| authors_part(origin, program).map(Source::Author))
                .or_else(|| self.reply_at(origin.span, origin.call_site).map(Source::Reply));
            is_own |= depth == 0 && source.is_some();
            sources.extend(source);
        }
        if !is_settled && (*sort == Printed::Value || sources.is_empty()) {
            let of_subject = subjects.iter().rev().find_map(|object| written_in(*self.forms.get(object)?));
            sources.splice(..0, of_subject.or(alike.first().copied()));
        }
        let mut names: Vec<Named> = Vec::new();
        for named in sources.into_iter().map(|source| self.named(source, program)) {
            if names.iter().all(|other| other.name != named.name) {
                names.push(named);
            }
        }
        Provenance { sources: names, is_own }
    }

    /// A text with braces is printed piece by piece.
    pub fn whole_text(&self, piece: Span) -> Span {
        let around = self.literals.iter().filter(|literal| literal.contains(piece));
        around.min_by_key(|literal| literal.range().len()).copied().unwrap_or(piece)
    }

    /// A text of the author's that has just these letters.
    pub fn written_as(&self, text: &str) -> Option<Span> {
        self.plain.get(&letters(text))?.iter().find_map(|source| match source {
            Source::Author(span) => Some(*span),
            Source::Reply(_) => None,
        })
    }

    fn is_within(&self, source: Source, outer: Span) -> bool {
        match source {
            Source::Author(span) => outer.contains(span),
            Source::Reply(number) => {
                let reply = &self.replies[number];
                outer.contains(reply.keyword.span) || reply.text == outer
            }
        }
    }

    /// The reply whose text has some code, or else the only one that the code asks for.
    fn reply_at(&self, span: Span, call_site: Span) -> Option<usize> {
        let holds = |text: Span| text.contains(span) || text.contains(call_site);
        let holding = self.replies.iter().position(|it| holds(it.replacement.unwrap_or(it.text)));
        let mut asked =
            (0..self.replies.len()).filter(|&it| call_site.contains(self.replies[it].keyword.span));
        let key = |number: usize| &self.replies[number].keyword.name;
        holding.or_else(|| asked.next().filter(|&first| asked.all(|it| key(it) == key(first))))
    }

    fn named(&self, source: Source, program: &Program) -> Named {
        match source {
            Source::Author(span) => Named { name: landmarks::place(program.sources(), span), span },
            Source::Reply(number) => {
                let Reply { keyword, text, replacement, .. } = &self.replies[number];
                Named { name: format!("the reply :{}", keyword.name), span: replacement.unwrap_or(*text) }
            }
        }
    }
}

impl Sentence {
    pub fn at(start: usize) -> Sentence {
        Sentence { start, ..Sentence::default() }
    }

    pub fn add(&mut self, text: &str, provenance: Provenance) {
        if self.text.is_empty() {
            self.openers = provenance.sources.iter().map(|it| it.name.clone()).collect();
        }
        self.text += text;
        let own = provenance.sources.first().filter(|_| provenance.is_own && !text.trim().is_empty());
        let start = self.start + self.length;
        self.length += text.chars().count();
        self.pieces.extend(own.map(|own| (start..self.start + self.length, own.span)));
        if let Some(own) = own.filter(|own| !self.printers.contains(&own.name)) {
            self.printers.push(own.name.clone());
        }
        for Named { name, span } in provenance.sources {
            self.spans.entry(name.clone()).or_insert(span);
            *self.shares.entry(name).or_default() += text.trim().chars().count();
        }
    }

    pub fn has_stop(&self) -> bool {
        let bare = self.text.trim_end_matches([' ', '"', '”', '’', '»', ')']);
        bare.ends_with(['.', '!', '?', '…'])
    }

    /// A reply that has a name printed in its middle answers for that too.
    pub fn source(&self) -> &str {
        self.printers
            .iter()
            .rev()
            .max_by_key(|&it| (self.openers.contains(it), self.shares[it]))
            .map_or("the library", String::as_str)
    }

    pub fn span(&self) -> Option<Span> {
        self.spans.get(self.source()).copied()
    }
}

/// Version 3 prints other quotation marks and dashes than were written.
fn letters(text: &str) -> String {
    text.chars().filter(|it| it.is_alphanumeric()).collect()
}
