//! The program as `expand` gives it: core forms only, with every name resolved.
//!
//! Macros have gone, and so have `when`, `unless`, `cond`, `->`, `->>`, `wait-until`,
//! `comptime` and `at-link`. Closures, iterators and scripts are still here.

use std::rc::Rc;

use index_vec::{IndexVec, define_index_type};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use zlisp_zcode::Opcode;

use crate::kind::Kind;
use crate::source::Span;

define_index_type! { pub(crate) struct FunctionId = u32; }
define_index_type! { pub(crate) struct LocalId = u32; }
define_index_type! { pub(crate) struct ConstantId = u32; }
define_index_type! { pub(crate) struct GlobalId = u32; }
define_index_type! { pub(crate) struct TableId = u32; }
define_index_type! { pub(crate) struct FlagId = u32; }
define_index_type! { pub(crate) struct FieldId = u32; }
define_index_type! {
    /// An object's number is its index plus one.
    pub(crate) struct ObjectId = u32;
}
define_index_type! {
    /// A keyword's value is its index plus one.
    pub(crate) struct KeywordId = u32;
}

#[derive(Default)]
pub(crate) struct Program {
    /// Every `defn`, `defiter`, `defscript`, `deftest`, `fn` and text with braces. Scripts are in
    /// order of definition.
    pub functions: IndexVec<FunctionId, Function>,
    pub locals: IndexVec<LocalId, Name>,
    pub constants: IndexVec<ConstantId, Variable>,
    pub globals: IndexVec<GlobalId, Variable>,
    pub tables: IndexVec<TableId, Table>,
    pub flags: IndexVec<FlagId, Name>,
    /// The value of a field is its default.
    pub fields: IndexVec<FieldId, Variable>,
    /// In source order.
    pub objects: IndexVec<ObjectId, Object>,
    pub keywords: IndexVec<KeywordId, Rc<str>>,
    pub roles: Roles,
    pub main: Option<FunctionId>,
    /// The function that `(on-resume f)` names.
    pub on_resume: Option<FunctionId>,
    /// The function that `(on-upgrade f)` names.
    pub on_upgrade: Option<FunctionId>,
    /// It saves the game, and then calls one of those two.
    pub upgrade_entry: Option<FunctionId>,
    pub renames: Vec<Rename>,
    pub tests: Vec<FunctionId>,
    /// The functions that a tool calls, with their labels.
    pub exports: Vec<(FunctionId, String)>,
    /// For each source file, by `FileId`: whether it belongs to a bundled library.
    pub is_library_file: Vec<bool>,
}

/// The definition of `core` that fills each role of `runtime`, by the role's keyword.
pub(crate) type Roles = FxHashMap<&'static str, Definition>;

/// One `(renamed old new)`. A schema and a state store it as it is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Rename {
    pub old: String,
    pub new: String,
    pub is_keyword: bool,
}

/// A name where it is defined.
#[derive(Clone, Debug)]
pub(crate) struct Name {
    /// As it was written.
    pub text: Rc<str>,
    /// The module whose top-level form made it.
    pub module: Rc<str>,
    pub span: Span,
    /// For a name that a macro made, the outermost macro call; otherwise `span`.
    pub call_site: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Definition {
    Function(FunctionId),
    Constant(ConstantId),
    Global(GlobalId),
    Table(TableId),
    Flag(FlagId),
    Field(FieldId),
    Object(ObjectId),
    Primitive(Primitive),
}

pub(crate) struct Function {
    /// A `fn` or a text takes the name of the definition that it stands in, and its own span.
    pub name: Name,
    pub role: Role,
    /// Those with a default come last. A default sees the parameters before it.
    pub params: Vec<(LocalId, Option<Expr>)>,
    pub body: Expr,
}

#[derive(Debug)]
pub(crate) enum Role {
    Function,
    Lambda,
    /// A string with braces. Its body is a call of `print`.
    Text,
    Iterator,
    Script {
        instances: Option<Expr>,
    },
}

pub(crate) struct Variable {
    pub name: Name,
    /// Any expression; `specialise` reports one that is not constant.
    pub value: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Width {
    Byte,
    Word,
}

pub(crate) struct Table {
    /// A literal takes the name of the definition that it stands in, and its own span.
    pub name: Name,
    pub width: Width,
    pub contents: Contents,
}

pub(crate) enum Contents {
    /// `deftable` and `defbytes`: writable, of this size.
    Zeroed(Expr),
    /// `[a b]` and `(bytes a (wide b))`: read-only.
    Literal(Vec<(Width, Expr)>),
    /// `defpairs`: writable. Its rows, its columns, the pairs that hold at first, and its layout.
    Pairs(Box<[Expr; 4]>),
}

pub(crate) struct Object {
    pub name: Name,
    /// A text, with or without braces.
    pub printed_name: Expr,
    pub parent: Option<Expr>,
    /// Each flag and field at most once.
    pub flags: Vec<(FlagId, Expr)>,
    pub fields: Vec<(FieldId, Expr)>,
}

pub(crate) type DictionaryEntry = (Rc<str>, Vec<(Width, Expr)>);

#[derive(Debug)]
pub(crate) struct Expr {
    /// Where the form is written: for a macro's own code, in its template.
    pub span: Span,
    /// For a macro's own code, the outermost macro call that produced it; otherwise `span`.
    pub call_site: Span,
    pub form: Form,
}

#[derive(Debug)]
pub(crate) enum Form {
    Nil,
    Bool(bool),
    Int(i16),
    Char(char),
    Keyword(KeywordId),
    /// A string without braces.
    String(Rc<str>),
    /// `(word "lamp")`, in lower case.
    Word(Rc<str>),
    /// `(dictionary …)`: its separators, and each word with its constant data.
    Dictionary {
        separators: Rc<str>,
        entries: Vec<DictionaryEntry>,
    },
    Local(LocalId),
    /// A top-level name. A table literal is a `Definition::Table` too.
    Definition(Definition),
    /// A `fn`, or a string with braces. Its body may mention the locals around it.
    Closure(FunctionId),
    /// Binds in sequence.
    Let(Vec<(LocalId, Expr)>, Box<Expr>),
    /// Nil if it is empty.
    Do(Vec<Expr>),
    /// `if`, `when`, `unless` and `cond`: the first clause whose test holds, or else the last part.
    If(Vec<(Expr, Expr)>, Option<Box<Expr>>),
    And(Vec<Expr>),
    Or(Vec<Expr>),
    Case(Box<Expr>, Vec<(Vec<Expr>, Expr)>, Option<Box<Expr>>),
    While(Box<Expr>, Box<Expr>),
    /// At least one binding. No source sees the loop's own variables.
    For(Vec<(LocalId, Expr)>, Box<Expr>),
    /// `expand` has checked that this and the next four stand where they may.
    Break,
    Continue,
    Return(Option<Box<Expr>>),
    Yield(Box<Expr>),
    Wait(Box<Expr>),
    Catch(KeywordId, Box<Expr>),
    Throw(KeywordId, Option<Box<Expr>>),
    /// `(%on-throw body cleanup)`: `cleanup` runs only when a `throw` passes out of `body`.
    OnThrow(Box<Expr>, Box<Expr>),
    Set(Place, Box<Expr>),
    /// `inc!`, or `dec!` if `down`.
    Step {
        place: Place,
        by: Option<Box<Expr>>,
        down: bool,
    },
    /// Of a function, a primitive, a flag, a field or any other value. `specialise` checks the
    /// number of arguments, as does `expand` when the head is a name.
    Call(Box<Expr>, Vec<Expr>),
    As(Kind, Box<Expr>),
    Assert(Box<Expr>, Option<Box<Expr>>),
    Zop(Opcode, Vec<Expr>),
}

#[derive(Debug)]
pub(crate) enum Place {
    Local(LocalId),
    Global(GlobalId),
    Element(Box<Expr>, Box<Expr>),
    /// `(accessor object)`. The accessor is a flag or a field, or a local or constant that names one.
    Access(Box<Expr>, Box<Expr>),
}

macro_rules! primitives {
    ($($variant:ident $name:literal $least:literal $most:expr;)*) => {
        /// The built-in functions. Each can be passed as a value. Those whose names start with `%`
        /// are visible only in `core`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum Primitive { $($variant),* }

        impl Primitive {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }

            /// The least and the most arguments that it takes.
            pub fn arity(self) -> (usize, usize) {
                match self { $(Self::$variant => ($least, $most)),* }
            }
        }
    };
}

const MANY: usize = usize::MAX;

primitives! {
    Add "+" 0 MANY;
    Subtract "-" 1 MANY;
    Multiply "*" 0 MANY;
    Divide "/" 2 MANY;
    Rem "rem" 2 2;
    Mod "mod" 2 2;
    Min "min" 1 MANY;
    Max "max" 1 MANY;
    Abs "abs" 1 1;
    Equal "=" 2 MANY;
    NotEqual "not=" 2 MANY;
    Less "<" 2 MANY;
    LessOrEqual "<=" 2 MANY;
    Greater ">" 2 MANY;
    GreaterOrEqual ">=" 2 MANY;
    Not "not" 1 1;
    BitAnd "bit-and" 2 MANY;
    BitOr "bit-or" 2 MANY;
    BitXor "bit-xor" 2 MANY;
    BitNot "bit-not" 1 1;
    ShiftLeft "shift-left" 2 2;
    ShiftRight "shift-right" 2 2;
    Random "random" 1 1;
    At "at" 2 2;
    Len "len" 1 1;
    Parent "parent" 1 1;
    Child "child" 1 1;
    Sibling "sibling" 1 1;
    In "in?" 2 2;
    Move "move!" 2 2;
    Remove "remove!" 1 1;
    Print "print" 0 MANY;
    Println "println" 0 MANY;
    Cursor "cursor" 1 1;
    Advance "advance!" 1 1;
    Current "current" 1 1;
    Start "start!" 1 MANY;
    ObjectCount "%object-count" 0 0;
    Checked "%checked?" 0 0;
    Version "%version" 0 0;
    ExpectScript "%expect-script" 1 1;
    IfIterator "%if-iterator" 3 3;
    Resume "%resume" 3 3;
    Reveal "%reveal" 1 1;
    KindOf "%kind-of" 1 1;
}
