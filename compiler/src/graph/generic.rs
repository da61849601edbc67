//! The operations that `specialise` leaves for `lower`, because their code depends on kinds or on
//! the whole program.

use super::{FunctionId, Op};
use crate::kind::Kind;
use crate::meaning::{Class, Form, Meaning};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Generic {
    /// `value`
    As(Kind),
    /// `value`: printed by its kind.
    Print,
    /// `value`: handed to the host with its kind.
    Reveal,
    /// `value`: the number of the `Signal` for its kind.
    KindOf,
    /// `table index`: a word or a byte, by the table's kind.
    At,
    /// `table index value`: gives as much of the number as the element keeps.
    SetAt,
    /// `table`
    Len,
    /// An error if the kinds rule it out; in a checked build, a test as well.
    Expect(Expectation),
    /// `script argument…`: fills the slot that has just been claimed. The function is the script's
    /// body, if it is known.
    Start(Option<FunctionId>),
    /// Gives control back to the scheduler, which resumes the script here.
    Wait,
    /// `step record state`: runs a script up to its next wait, and gives the state to resume in.
    Resume,
    /// `tag value`: begins a throw.
    Throw,
    /// `tag`: the value that was thrown.
    Caught,
    /// `tag…`: follows a call inside a `catch` of these tags, and tells whether it threw. In a
    /// cursor the tags are only those that some `advance!` catches, so they are not `certain`.
    Threw { certain: bool },
    /// Ends the message of a fault, and the story.
    Fault,
    /// Leaves the function, towards the nearest `catch`.
    Unwind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Expectation {
    /// `value`
    Object,
    /// `object holder`: the holder is not the object, nor inside it.
    Movable,
    /// `value`: not zero.
    Divisor,
    /// `value`: at least 1.
    RandomRange,
    /// `value`
    Script,
}

impl Op {
    /// What the result of this arithmetic stands for. `constant` is the right operand, if that is known.
    pub fn meaning(self, left: Meaning, right: Meaning, constant: Option<i16>) -> Meaning {
        let left = left.cast(Kind::Int);
        let right = right.cast(Kind::Int);
        let both = left.join(right);
        match (self, constant.filter(|_| !right.has_things())) {
            (Op::Add | Op::Sub, Some(0)) => left,
            (Op::Sub, Some(1)) if left.is_counted() => left.in_form(Form::LessOne),
            (Op::Div, Some(8)) if left.is_counted() => left.in_form(Form::Byte),
            (Op::Rem, Some(8)) | (Op::And, Some(7)) if left.is_counted() => left.in_form(Form::Bit),
            (Op::And | Op::Or | Op::Not, _) if both.form == Form::Mask => both,
            // The distance between two addresses.
            (Op::Sub, _) if right.classes().any(Class::is_address) => Meaning::PLAIN,
            _ => both.worked_out(),
        }
    }
}
