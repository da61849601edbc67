//! The operations that `specialise` leaves for `lower`, because their code depends on kinds or on
//! the whole program.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Generic {
    /// `ticks`: suspends the script.
    Wait,
}

/// The kind of a literal number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Literal {
    Nil,
    Void,
    Int,
    Bool,
    Char,
    Symbol,
    Object,
    Script,
}
