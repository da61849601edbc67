//! The ways in which a running story can go wrong.

use std::fmt;

use zlisp_zcode::instruction::DecodeError;
use zlisp_zcode::text::TextError;

/// An error that stopped the story, and the address of the instruction that made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    pub address: usize,
    pub kind: FaultKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FaultKind {
    DivisionByZero,
    StackOverflow,
    StackUnderflow,
    ReturnFromMain,
    BadThrow,
    BadInstruction(DecodeError),
    BadRead(usize),
    BadWrite(usize),
    BadRoutine(usize),
    BadVariable(u16),
    BadObject(u16),
    MissingProperty { object: u16, property: u16 },
    ObjectCycle(u16),
    BadText(TextError),
    BadDictionary(usize),
    StreamsTooDeep,
}

pub(crate) type Outcome<T = ()> = Result<T, FaultKind>;

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, at address {:04x}", self.kind, self.address)
    }
}

impl fmt::Display for FaultKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::DivisionByZero => write!(f, "division by zero"),
            Self::StackOverflow => write!(f, "stack overflow"),
            Self::StackUnderflow => write!(f, "a value was taken from an empty stack"),
            Self::ReturnFromMain => write!(f, "a return from outside any routine"),
            Self::BadThrow => write!(f, "a throw to a routine that is not running"),
            Self::BadInstruction(error) => write!(f, "{error}"),
            Self::BadRead(at) => write!(f, "a read of {at:04x}, past the end of the story"),
            Self::BadWrite(at) => write!(f, "a write to {at:04x}, outside dynamic memory"),
            Self::BadRoutine(at) => write!(f, "a call to {at:04x}, which is not a routine"),
            Self::BadVariable(number) => write!(f, "there is no variable {number}"),
            Self::BadObject(object) => write!(f, "there is no object {object}"),
            Self::MissingProperty { object, property } => {
                write!(f, "object {object} has no property {property}")
            }
            Self::ObjectCycle(parent) => {
                write!(f, "the object table has a cycle among the children of object {parent}")
            }
            Self::BadText(TextError::NestedAbbreviation) => {
                write!(f, "an abbreviation uses another abbreviation")
            }
            Self::BadText(_) => write!(f, "a text runs past the end of the story"),
            Self::BadDictionary(at) => {
                write!(f, "the dictionary at {at:04x} runs past the end of the story")
            }
            Self::StreamsTooDeep => write!(f, "output stream 3 is nested more than 16 deep"),
        }
    }
}

impl std::error::Error for Fault {}
