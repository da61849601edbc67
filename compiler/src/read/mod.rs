//! From text to syntax with spans.
//!
//! `lex` makes tokens, following strings and their braces to any depth. `balance` finds and mends
//! brackets that do not match, so the grammar always accepts what it is given, and a half-typed
//! file still yields a tree.

mod balance;
mod lex;
pub(crate) mod token;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all)]
    grammar
);

use std::borrow::Cow;

use self::lex::Lexed;
use crate::diagnostic::Diagnostic;
use crate::source::{FileId, Span};
use crate::stack;

/// How deep forms may nest, as written and as macros make them.
pub(crate) const MAX_NESTING: usize = if stack::CAN_GROW { 4000 } else { 300 };

/// Reads a whole file. If there are errors, the forms are a best guess.
pub(crate) fn read(file: FileId, text: &str) -> Reading<'_> {
    let Lexed { tokens, comments, mut errors } = tokens(file, text);
    let tokens = tokens.into_iter().map(|token| (token.start, token.kind, token.end));
    let forms = grammar::FileParser::new().parse(file, tokens).unwrap_or_else(|_| {
        errors.push(Diagnostic::error("this file cannot be read").at(Span::new(file, 0, 0), ""));
        Vec::new()
    });
    Reading { forms, comments, errors }
}

/// The tokens of a whole file, mended so that its brackets match and each prefix has a form after it.
pub(crate) fn tokens(file: FileId, text: &str) -> Lexed<'_> {
    let Lexed { tokens, comments, mut errors } = lex::lex(file, text);
    let tokens = balance::balance(file, text, tokens, &mut errors);
    errors.sort_by_key(|error| error.labels.first().map(|(span, _)| span.start));
    Lexed { tokens, comments, errors }
}

pub(crate) struct Reading<'a> {
    pub forms: Vec<Syntax<'a>>,
    pub comments: Vec<Span>,
    pub errors: Vec<Diagnostic>,
}

#[derive(Debug)]
pub(crate) struct Syntax<'a> {
    pub span: Span,
    pub shape: Shape<'a>,
}

#[derive(Debug)]
pub(crate) enum Shape<'a> {
    Atom(Atom<'a>),
    List(Vec<Syntax<'a>>),
    Brackets(Vec<Syntax<'a>>),
    Prefixed(Prefix, Box<Syntax<'a>>),
    /// Its parts are `Atom::Characters` and `Braces`.
    String(Vec<Syntax<'a>>),
    Braces(Vec<Syntax<'a>>),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Atom<'a> {
    Int(i64),
    Char(char),
    /// Without its colon.
    Keyword(&'a str),
    Symbol(&'a str),
    /// A stretch of a string, with its escapes and line breaks worked out.
    Characters(Cow<'a, str>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Prefix {
    Quote,
    Template,
    Unquote,
    Splice,
}

impl Prefix {
    pub const ALL: [Self; 4] = [Self::Quote, Self::Template, Self::Unquote, Self::Splice];

    pub fn mark(self) -> &'static str {
        ["'", "`", ",", ",@"][self as usize]
    }
}
