//! What a source defines and mentions, and what its macros recorded: for editors and other tools.

use crate::diagnostic::Diagnostic;
use crate::kind::Kind;
use crate::options::Options;
use crate::read;
use crate::source::{FileId, Loader, Sources, Span};
use crate::{expand, kinds, specialise};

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

impl Index {
    /// Indexes the author's file `entry` and all that it uses. `additions` are further source
    /// texts for the entry module; a form in one replaces an earlier one that defines the same name.
    pub fn new(entry: &str, loader: &dyn Loader, options: Options, additions: &[String]) -> Self {
        expand::index(entry, loader, options, additions)
    }

    /// Indexes a source that does nothing but use these libraries.
    pub fn of_libraries(names: &[impl AsRef<str>], loader: &dyn Loader) -> Self {
        let uses: Vec<_> = names.iter().map(|name| format!("(use {})", name.as_ref())).collect();
        Self::new("", &expand::LibrariesAlone(loader), Options::default(), &uses)
    }

    /// The entries of a registry: none if the source has no such registry.
    pub fn registry(&self, module: &str, name: &str) -> &[Datum] {
        let found = self.registries.iter().find(|it| it.module == module && it.name == name);
        found.map_or(&[], |registry| &registry.entries)
    }

    /// What `name` or `module/name` means in the entry module. An object, a function and a
    /// compile-time function may all have one name.
    pub fn lookup<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Definition> {
        let visible = self.visible.iter().map(|&id| &self.definitions[id]).filter(move |it| it.name == name);
        let qualified = name.split_once('/');
        let is_named = move |it: &&Definition| !it.is_hidden && qualified == Some((&it.module, &it.name));
        visible.chain(self.definitions.iter().filter(is_named))
    }

    /// Every string of a file in order, with those that stand in the braces of another.
    pub fn literals(&self, file: FileId) -> Vec<Literal> {
        self.pick_forms(file, |form| {
            let read::Shape::String(parts) = &form.shape else { return None };
            let pieces = parts.iter().filter_map(|part| match &part.shape {
                read::Shape::Atom(read::Atom::Characters(piece)) => Some(piece.to_string()),
                _ => None,
            });
            Some(Literal { span: form.span, pieces: pieces.collect() })
        })
    }

    /// Where each keyword of a file is written, without its colon, in order.
    pub fn keywords_in(&self, file: FileId) -> Vec<Span> {
        self.pick_forms(file, |form| {
            let is_keyword = matches!(form.shape, read::Shape::Atom(read::Atom::Keyword(_)));
            is_keyword.then_some(Span { start: form.span.start + 1, ..form.span })
        })
    }

    fn pick_forms<T>(&self, file: FileId, pick: impl Fn(&read::Syntax) -> Option<T>) -> Vec<T> {
        let reading = read::read(file, self.sources.text(file));
        let (mut picked, mut unseen) = (Vec::new(), Vec::from_iter(reading.forms.iter().rev()));
        while let Some(form) = unseen.pop() {
            picked.extend(pick(form));
            match &form.shape {
                read::Shape::Atom(_) => {}
                read::Shape::Prefixed(_, inner) => unseen.push(inner),
                read::Shape::List(parts)
                | read::Shape::Brackets(parts)
                | read::Shape::Braces(parts)
                | read::Shape::String(parts) => unseen.extend(parts.iter().rev()),
            }
        }
        picked
    }

    /// The name that a byte offset is in, or just after.
    pub fn reference_at(&self, file: FileId, offset: u32) -> Option<Reference> {
        let after = self.references.partition_point(|it| (it.span.file, it.span.start) <= (file, offset));
        let span = self.references[..after].last()?.span;
        let first = self.references.partition_point(|it| it.span < span);
        (span.file == file && offset <= span.end).then(|| self.references[first])
    }
}

/// Expands the macro call in `text`, as if it stood in the entry module, until it is no macro
/// call, or by one step if `once`. Gives the result laid out as source, or else the errors.
pub fn macroexpand(
    entry: &str,
    loader: &dyn Loader,
    options: Options,
    additions: &[String],
    text: &str,
    once: bool,
) -> Result<String, (Vec<Diagnostic>, Sources)> {
    let mut sources = Sources::new();
    expand::macroexpand(entry, loader, options, &mut sources, additions, text, once)
        .map_err(|errors| (errors, sources))
}

/// The kind that a global, a property or a table holds, or each kind that a function gives. `name`
/// is a definition's span in an index of the same source. There are none if the story has an error,
/// or does not use the definition.
pub fn kinds_at(entry: &str, loader: &dyn Loader, options: Options, name: Span) -> Vec<Kind> {
    let infer = || {
        let tree = expand::expand(entry, loader, options, &mut Sources::new()).program?;
        let specialised = specialise::specialise(&tree, &[tree.main?], options).ok()?;
        Some((kinds::infer(&specialised).ok()?, specialised.program))
    };
    let Some((inferred, program)) = infer() else { return Vec::new() };
    let globals = program.globals.iter().map(|it| it.name.span).zip(inferred.kinds.globals);
    let fields = program.fields.iter().map(|it| it.name.span).zip(inferred.kinds.fields);
    let tables = program.tables.iter().map(|it| it.name.span).zip(inferred.kinds.tables);
    let results = inferred.instances.iter().map(|it| (program.functions[it.template].name.span, it.result));
    let all = globals.chain(fields).chain(tables).chain(results);
    let mut kinds: Vec<_> = all.filter(|&(span, _)| span == name).map(|(_, kind)| kind).collect();
    kinds.sort();
    kinds.dedup_by_key(|kind| kind.name());
    kinds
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
