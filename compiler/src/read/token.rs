//! Tokens, as the grammar takes them.

use super::{Atom, Prefix};

#[derive(Clone, Debug)]
pub(crate) struct Token<'a> {
    pub start: usize,
    pub end: usize,
    pub kind: Kind<'a>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Kind<'a> {
    Open(Bracket),
    Close(Bracket),
    Prefix(Prefix),
    Atom(Atom<'a>),
}

/// The lexer sees to it that quotes and curly brackets always match.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Bracket {
    Round,
    Square,
    Quotes,
    Curly,
}

impl Bracket {
    pub fn opener(self) -> char {
        ['(', '[', '"', '{'][self as usize]
    }

    pub fn closer(self) -> char {
        [')', ']', '"', '}'][self as usize]
    }
}
