//! What sort of thing a run-time word stands for.

/// A kind, as the manual lists them, with the few that stand for "nothing yet".
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Kind {
    /// No value ever arrives. This and the next three each fit every later kind.
    Never,
    Nil,
    Void,
    /// An element of a table in which nothing is stored: it prints as a number.
    Zero,
    Int,
    Bool,
    Char,
    Symbol,
    Object,
    Text,
    Word,
    Table,
    Bytes,
    Function,
    Script,
    Any,
}

impl Kind {
    /// Whether this is only ever nil, and so may stand wherever another kind is wanted.
    pub(crate) fn is_blank(self) -> bool {
        self <= Self::Zero
    }

    pub(crate) fn join(self, other: Self) -> Self {
        if self == other || self.is_blank() || other.is_blank() { self.max(other) } else { Self::Any }
    }

    /// The name that `as` and the manual use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Never | Self::Nil => "nil",
            Self::Void => "void",
            Self::Zero | Self::Int => "int",
            Self::Bool => "bool",
            Self::Char => "char",
            Self::Symbol => "symbol",
            Self::Object => "object",
            Self::Text => "text",
            Self::Word => "word",
            Self::Table => "table",
            Self::Bytes => "bytes",
            Self::Function => "function",
            Self::Script => "script",
            Self::Any => "any",
        }
    }

    /// For the middle of a sentence.
    pub(crate) fn described(self) -> &'static str {
        match self {
            Self::Never | Self::Nil | Self::Void => "nil",
            Self::Zero | Self::Int => "a number",
            Self::Bool => "a bool",
            Self::Char => "a character",
            Self::Symbol => "a keyword",
            Self::Object => "an object",
            Self::Text => "a text",
            Self::Word => "a dictionary word",
            Self::Table => "a table",
            Self::Bytes => "a table of bytes",
            Self::Function => "a function",
            Self::Script => "a script",
            Self::Any => "a value of any kind",
        }
    }
}
