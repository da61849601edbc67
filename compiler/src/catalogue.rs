//! The records of an index: `expand` fills them, and `index` and the formatter read them.

use crate::diagnostic::Diagnostic;
use crate::source::{FileId, Sources, Span};

/// All that is known of a source once its macros have run. A source with errors, or one that is
/// half typed, still has an index.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Index {
    pub sources: Sources,
    /// Those of reading and expanding. Kinds are not checked.
    pub diagnostics: Vec<Diagnostic>,
    /// Everything else here names a definition by its place in this list.
    pub definitions: Vec<Definition>,
    /// What the entry module can mention without a qualifier.
    pub visible: Vec<usize>,
    /// Each name where it is written, definitions included, in order of position.
    pub references: Vec<Reference>,
    pub registries: Vec<Registry>,
    /// The keywords of the story, without their colons. The first has the value 1.
    pub keywords: Vec<String>,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Definition {
    pub name: String,
    pub module: String,
    pub sort: Sort,
    /// A call with its parameters, or else the name alone.
    pub usage: String,
    /// Empty if there is no docstring.
    pub doc: String,
    /// Where its name is written, and the top-level form that made it. None if it is built in.
    pub span: Option<Span>,
    pub form: Option<Span>,
    pub is_exported: bool,
    /// A macro's template gave it its name, so that no other code can mention it.
    pub is_hidden: bool,
    /// An object's number in the story.
    pub object: Option<u16>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Sort {
    SpecialForm,
    Macro,
    Function,
    Iterator,
    Script,
    Test,
    Constant,
    Global,
    Table,
    Attribute,
    Property,
    Object,
    Context,
    ComptimeFunction,
    ComptimeValue,
    Registry,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Reference {
    /// For a `:key` or a `module/name`, the name alone.
    pub span: Span,
    pub target: Referent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Referent {
    /// Where it is bound.
    Local(Span),
    Definition(usize),
    /// The file that a `use` or an `include` names.
    File(FileId),
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Registry {
    pub name: String,
    pub module: String,
    pub entries: Vec<Datum>,
}

/// A value of the compile-time Lisp.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Datum {
    /// Where it was written, or the author's macro call that made it.
    pub span: Span,
    pub shape: Shape,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Shape {
    Nil,
    Bool(bool),
    Int(i64),
    Char(char),
    /// Without its colon.
    Keyword(String),
    /// With what it names at top level. A constant that names an object is followed.
    Symbol(String, Option<usize>),
    String(String),
    /// A string with braces: its strings and forms.
    Text(Vec<Datum>),
    List(Vec<Datum>),
    Brackets(Vec<Datum>),
    Map(Vec<(Datum, Datum)>),
    /// A function, a registry, or something too large to copy.
    Opaque,
}

/// A string as it is written.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Literal {
    pub span: Span,
    /// The stretches between its braces.
    pub pieces: Vec<String>,
}

impl Sort {
    /// What the manual calls it.
    pub fn noun(self) -> &'static str {
        match self {
            Self::SpecialForm => "special form",
            Self::Macro => "macro",
            Self::Function => "function",
            Self::Iterator => "iterator",
            Self::Script => "script",
            Self::Test => "test",
            Self::Constant => "constant",
            Self::Global => "global",
            Self::Table => "table",
            Self::Attribute => "attribute",
            Self::Property => "property",
            Self::Object => "object",
            Self::Context => "context",
            Self::ComptimeFunction => "compile-time function",
            Self::ComptimeValue => "compile-time value",
            Self::Registry => "registry",
        }
    }

    /// Whether only macros can use it.
    pub fn is_comptime(self) -> bool {
        matches!(self, Self::ComptimeFunction | Self::ComptimeValue | Self::Registry)
    }
}

impl Datum {
    /// In a map, the value of the keyword with this name, unless it is nil.
    pub fn get(&self, key: &str) -> Option<&Datum> {
        let Shape::Map(entries) = &self.shape else { return None };
        let (_, value) =
            entries.iter().find(|(it, _)| matches!(&it.shape, Shape::Keyword(name) if name == key))?;
        (!matches!(value.shape, Shape::Nil)).then_some(value)
    }

    /// The elements of a list, of brackets or of a text, and otherwise none.
    pub fn items(&self) -> &[Datum] {
        match &self.shape {
            Shape::List(items) | Shape::Brackets(items) | Shape::Text(items) => items,
            _ => &[],
        }
    }

    /// A string without braces, or the spelling of a keyword or a symbol.
    pub fn as_str(&self) -> Option<&str> {
        match &self.shape {
            Shape::String(text) | Shape::Keyword(text) | Shape::Symbol(text, _) => Some(text),
            _ => None,
        }
    }

    /// The definition that a symbol names.
    pub fn definition(&self) -> Option<usize> {
        if let Shape::Symbol(_, definition) = self.shape { definition } else { None }
    }
}
