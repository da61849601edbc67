//! Values, scopes, and the ways to leave a form.

use std::cell::RefCell;
use std::rc::Rc;

use super::iterators::Cursor;
use crate::random_programs::tree::{Form, Node};

#[derive(Clone)]
pub enum Value {
    /// A number, a bool, a character or an object.
    Word(i16),
    Void,
    Keyword(Rc<str>),
    Table(Rc<Table>),
    /// A function, an accessor, an iterator or a script, the program's own or built in.
    Named(Rc<str>),
    Closure(Node, Scope),
    Text(Node, Scope),
    /// The name of an iterator, and its arguments.
    Iterator(Rc<str>, Vec<Value>),
    Cursor(Rc<RefCell<Cursor>>),
}

pub struct Table {
    pub elements: RefCell<Vec<i16>>,
    pub holds_bytes: bool,
}

pub type Outcome<T = Value> = Result<T, Exit>;

pub enum Exit {
    Break,
    Continue,
    Return(Value),
    Throw(String, Value),
    /// The running script has been stopped.
    Stopped,
    /// A fault, or something that the language leaves open.
    Undefined(String),
}

pub fn undefined<T>(reason: impl Into<String>) -> Outcome<T> {
    Err(Exit::Undefined(reason.into()))
}

impl Value {
    pub const NIL: Value = Value::Word(0);

    pub fn bool(truth: bool) -> Value {
        Value::Word(truth.into())
    }

    pub fn table(elements: Vec<i16>, holds_bytes: bool) -> Value {
        Value::Table(Rc::new(Table { elements: elements.into(), holds_bytes }))
    }

    pub fn is_true(&self) -> bool {
        !matches!(self, Value::Word(0) | Value::Void)
    }

    pub fn word(&self) -> Outcome<i16> {
        match self {
            Value::Word(word) => Ok(*word),
            Value::Void => Ok(0),
            _ => undefined("a number is needed"),
        }
    }

    pub fn object(&self) -> Outcome<i16> {
        if self.is_true() { self.word() } else { undefined("an object is needed") }
    }

    pub fn as_table(&self) -> Outcome<&Table> {
        if let Value::Table(table) = self { Ok(table) } else { undefined("a table is needed") }
    }

    pub fn equals(&self, other: &Value) -> Outcome<bool> {
        match (self, other) {
            (Value::Keyword(a), Value::Keyword(b)) => Ok(a == b),
            (Value::Table(a), Value::Table(b)) => Ok(Rc::ptr_eq(a, b)),
            (Value::Named(a), Value::Named(b)) => Ok(a == b),
            (Value::Named(_), Value::Closure(..)) | (Value::Closure(..), Value::Named(_)) => Ok(false),
            (Value::Text(a, _), Value::Text(b, _)) if is_plain(a) && is_plain(b) => {
                Ok(a.to_string() == b.to_string())
            }
            (Value::Text(a, _), Value::Text(b, _)) | (Value::Closure(a, _), Value::Closure(b, _)) => {
                Ok(std::ptr::eq(a.items(), b.items()))
            }
            _ => Ok(self.word()? == other.word()?),
        }
    }
}

/// Whether a text has no braces.
fn is_plain(text: &Node) -> bool {
    text.items().iter().all(|part| matches!(part.form, Form::Prose(_)))
}

impl Table {
    pub fn index(&self, index: &Value) -> Outcome<usize> {
        match usize::try_from(index.word()?) {
            Ok(index) if index < self.elements.borrow().len() => Ok(index),
            _ => undefined("an index is out of range"),
        }
    }
}

/// The locals in sight, newest first. Closures share them.
#[derive(Clone, Default)]
pub struct Scope(Option<Rc<(String, RefCell<Value>, Scope)>>);

impl Scope {
    pub fn with(&self, name: &str, value: Value) -> Scope {
        Scope(Some(Rc::new((name.into(), value.into(), self.clone()))))
    }

    pub fn find(&self, name: &str) -> Option<&RefCell<Value>> {
        let (own, value, outer) = &**self.0.as_ref()?;
        if own == name { Some(value) } else { outer.find(name) }
    }
}
