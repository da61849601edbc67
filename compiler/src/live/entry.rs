//! Text as it is being typed: where its forms end, and what its parts are.

use std::ops::Range;

use crate::read::{self, Atom, Shape, Syntax};
use crate::source::FileId;
use crate::specialise::with_stack;

/// A stretch of text that an editor may colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Part {
    /// A list or brackets, from its opener to its closer or else the end.
    Form,
    /// The name at the head of a list.
    Head,
    /// A number, a character or a keyword.
    Constant,
    /// A string's quotes and characters.
    String,
    /// Code within a string.
    Braces,
    Comment,
}

/// The top-level forms of `text`, or the whole of it if it cannot be read.
pub fn split_forms(text: &str) -> Vec<&str> {
    let reading = read::read(FileId::new(0), text);
    if !reading.errors.is_empty() {
        return vec![text];
    }
    reading.forms.iter().map(|form| &text[form.span.range()]).collect()
}

/// Whether all that is wrong with `text` is a bracket or a string that is still open.
pub fn is_unfinished(text: &str) -> bool {
    let errors = read::read(FileId::new(0), text).errors;
    !errors.is_empty() && errors.iter().all(|error| error.message.ends_with("is never closed"))
}

/// Each part comes before those inside it.
pub fn parts(text: &str) -> Vec<(Range<usize>, Part)> {
    let reading = read::read(FileId::new(0), text);
    let mut parts = Vec::new();
    reading.forms.iter().for_each(|form| add_parts(form, false, &mut parts));
    parts.extend(reading.comments.iter().map(|span| (span.range(), Part::Comment)));
    parts
}

fn add_parts(syntax: &Syntax, is_head: bool, parts: &mut Vec<(Range<usize>, Part)>) {
    let (part, inner) = match &syntax.shape {
        Shape::Atom(Atom::Symbol(_)) => (is_head.then_some(Part::Head), &[][..]),
        Shape::Atom(Atom::Characters(_)) => (None, &[][..]),
        Shape::Atom(_) => (Some(Part::Constant), &[][..]),
        Shape::List(inner) | Shape::Brackets(inner) => (Some(Part::Form), &inner[..]),
        Shape::Prefixed(_, inner) => (None, std::slice::from_ref(&**inner)),
        Shape::String(inner) => (Some(Part::String), &inner[..]),
        Shape::Braces(inner) => (Some(Part::Braces), &inner[..]),
    };
    parts.extend(part.map(|part| (syntax.span.range(), part)));
    for (index, form) in inner.iter().enumerate() {
        with_stack(|| add_parts(form, index == 0 && matches!(syntax.shape, Shape::List(_)), parts));
    }
}
