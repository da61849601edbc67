//! How a running expression shows its value to the host.

use crate::kind::Kind;

/// The name under which an open story exports the routine that takes signals.
pub(crate) const EXPORT: &str = "reveal";

/// What one call of `Program::signal_routine` says, in its first argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Signal {
    /// The second argument is a value of this kind.
    Value(Kind),
    /// The elements of an iterator follow.
    Elements,
    /// What the story prints next is a text's characters. The second argument is 0 if it is nil.
    Text,
    /// What the story prints next stands for a value that has no word.
    Description,
    /// Ends the latest of the three above.
    End,
}

const SIGNALS: [Signal; 20] = {
    use Kind::*;
    use Signal::Value;
    [
        Signal::Elements,
        Signal::Text,
        Signal::Description,
        Signal::End,
        Value(Never),
        Value(Nil),
        Value(Void),
        Value(Zero),
        Value(Int),
        Value(Bool),
        Value(Char),
        Value(Symbol),
        Value(Object),
        Value(Text),
        Value(Word),
        Value(Table),
        Value(Bytes),
        Value(Function),
        Value(Script),
        Value(Any),
    ]
};

impl Signal {
    pub fn with_code(code: u16) -> Option<Self> {
        SIGNALS.get(usize::from(code)).copied()
    }

    pub(crate) fn code(self) -> i16 {
        SIGNALS.iter().position(|&signal| signal == self).expect("every signal is listed") as i16
    }
}
