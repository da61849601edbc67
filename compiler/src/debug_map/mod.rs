//! What is where in a story file: it leads from addresses and values back to the source, and lets
//! a host read and write a running story's variables by name.

mod variables;

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

pub use self::variables::{Field, Flag, Global, Support, Table};
pub(crate) use self::variables::{FieldStorage, Texts};
use crate::source::Span;

/// Only what the story uses is listed, unless it was built `open`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DebugMap {
    /// In order of address.
    pub routines: Vec<Routine>,
    pub globals: Vec<Global>,
    /// The machine's globals, counted from 0, that hold constants to make the code shorter, each with
    /// a description of its constant.
    pub constant_globals: Vec<(u8, String)>,
    pub flags: Vec<Flag>,
    pub fields: Vec<Field>,
    pub tables: Vec<Table>,
    /// An object's number is its index plus one.
    pub objects: Vec<Name>,
    /// The printed names that the object table does not hold whole, by the object's number.
    pub names_apart: BTreeMap<u16, Arc<str>>,
    /// A keyword's value is its index plus one.
    pub keywords: Vec<Arc<str>>,
    /// The texts without braces, by value.
    pub strings: BTreeMap<u16, Arc<str>>,
    /// The dictionary words, by value.
    pub words: BTreeMap<u16, Arc<str>>,
    /// Accounts for every byte of the story as it was built.
    pub parts: Vec<Part>,
    pub(crate) origins: Vec<Origin>,
    /// The address of each instruction in order, with the index of its origin.
    pub(crate) instructions: Vec<(usize, Option<usize>)>,
}

/// A name where it is defined.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Name {
    pub text: Arc<str>,
    pub module: Arc<str>,
    pub span: Span,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Routine {
    /// Several routines may share one name: they were specialised from one definition.
    pub name: Name,
    /// The name that the host calls it by.
    pub export: Option<Arc<str>>,
    /// Its packed address, which is its value as a function.
    pub value: u16,
    /// Its bytes, from the count of its locals on.
    pub range: Range<usize>,
    /// Whether it can be called other than by name.
    pub is_value: bool,
    /// Its locals, and the most values that it has pushed at once.
    pub stack_words: usize,
    /// The values of the routines that it calls by name.
    pub callees: Vec<u16>,
    pub calls_values: bool,
}

/// Where an instruction came from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Origin {
    pub span: Span,
    /// For a macro's own code, the outermost macro call; otherwise `span`.
    pub call_site: Span,
    /// The definition that the code stands in.
    pub function: Arc<str>,
    pub(crate) inlined_at: Option<usize>,
}

/// Some of the story's bytes, and what they are for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Part {
    pub kind: PartKind,
    pub name: Option<Name>,
    pub memory: Memory,
    /// The padding between all the other parts is given the address of the end.
    pub address: usize,
    pub size: usize,
    /// How much of `size` is encoded text that the code prints.
    pub text_size: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum PartKind {
    Code,
    Text,
    Abbreviations,
    Alphabets,
    Dictionary,
    Table,
    Objects,
    Properties,
    Field,
    Flags,
    Globals,
    Header,
    Padding,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    Dynamic,
    Static,
    High,
}

impl DebugMap {
    /// Where the instruction that covers `address` came from: its own place first, then each
    /// call that was replaced by the code, outwards.
    pub fn origins_at(&self, address: usize) -> impl Iterator<Item = &Origin> {
        let before = &self.instructions[..self.instructions.partition_point(|entry| entry.0 <= address)];
        let routine = self.routine_at(address);
        let own = before.last().filter(|entry| routine.is_some_and(|it| it.range.contains(&entry.0)));
        let origin = |index: Option<usize>| index.map(|index| &self.origins[index]);
        std::iter::successors(origin(own.and_then(|entry| entry.1)), move |inner| origin(inner.inlined_at))
    }

    /// The address of every instruction, in order.
    pub fn instruction_addresses(&self) -> impl Iterator<Item = usize> {
        self.instructions.iter().map(|entry| entry.0)
    }

    /// The routine that covers a byte address.
    pub fn routine_at(&self, address: usize) -> Option<&Routine> {
        let index = self.routines.partition_point(|routine| routine.range.end <= address);
        self.routines.get(index).filter(|routine| routine.range.contains(&address))
    }

    /// The routine that a function value stands for.
    pub fn function(&self, value: u16) -> Option<&Routine> {
        let index = self.routines.binary_search_by_key(&value, |routine| routine.value).ok()?;
        Some(&self.routines[index])
    }

    /// The latest routine that was exported under this name.
    pub fn export(&self, name: &str) -> Option<&Routine> {
        self.routines.iter().rfind(|routine| routine.export.as_deref() == Some(name))
    }

    pub fn global(&self, module: &str, name: &str) -> Option<&Global> {
        self.globals.iter().find(|global| global.name.is(module, name))
    }

    pub fn flag(&self, module: &str, name: &str) -> Option<&Flag> {
        self.flags.iter().find(|flag| flag.name.is(module, name))
    }

    pub fn field(&self, module: &str, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name.is(module, name))
    }

    pub fn table(&self, module: &str, name: &str) -> Option<&Table> {
        self.tables.iter().find(|table| table.name.is(module, name))
    }

    /// An object's number.
    pub fn object(&self, module: &str, name: &str) -> Option<u16> {
        (1..).zip(&self.objects).find(|(_, object)| object.is(module, name)).map(|found| found.0)
    }
}

impl Name {
    fn is(&self, module: &str, text: &str) -> bool {
        *self.text == *text && *self.module == *module
    }
}

impl fmt::Display for PartKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Code => "function",
            Self::Text => "strings",
            Self::Abbreviations => "abbreviations",
            Self::Alphabets => "alphabets",
            Self::Dictionary => "dictionary",
            Self::Table => "table",
            Self::Objects => "objects",
            Self::Properties => "names and properties",
            Self::Field => "field",
            Self::Flags => "flags",
            Self::Globals => "globals",
            Self::Header => "header",
            Self::Padding => "padding",
        })
    }
}

/// A name without the number that `gensym` adds, which means nothing to an author.
#[doc(hidden)]
pub fn without_number(name: &str) -> &str {
    name.rsplit_once('#').filter(|parts| parts.1.parse::<u32>().is_ok()).map_or(name, |parts| parts.0)
}
