//! The control-flow graph: what `lower` gives, `optimise` improves and `select` takes.
//!
//! Every value is one 16-bit word. Variables are mutable, as the machine's are, so there are no
//! phi nodes and copying a block needs no repair. A variable that is read before it is written
//! holds anything at all: state machines have such paths, though no run takes them. So a
//! variable's only definition need not dominate its uses.

mod access;
mod flow;
mod generic;
mod liveness;
pub(crate) mod pairs;
mod reach;
mod text;
mod verify;

use std::sync::Arc;

use index_vec::{IndexVec, define_index_type, index_vec};
use smallvec::SmallVec;
use zlisp_zcode::Opcode;

pub(crate) use self::access::args_of;
pub(crate) use self::flow::Predecessors;
pub(crate) use self::generic::{Expectation, Generic};
pub(crate) use self::liveness::Liveness;
pub(crate) use self::reach::Reach;
pub(crate) use self::text::function_text;
#[cfg(test)]
pub(crate) use self::text::program_text;
pub(crate) use self::verify::verify;
use crate::kind::Kind;
use crate::meaning::Meaning;
use crate::options::Options;
use crate::source::Span;
use crate::tree::Roles;
pub(crate) use crate::tree::{FieldId, FlagId, GlobalId, ObjectId, TableId, Width};

define_index_type! { pub(crate) struct FunctionId = u32; }
define_index_type! { pub(crate) struct BlockId = u32; }
define_index_type! { pub(crate) struct Var = u32; }
define_index_type! { pub(crate) struct StringId = u32; }
define_index_type! { pub(crate) struct WordId = u32; }
define_index_type! { pub(crate) struct OriginId = u32; }

/// A whole story. Anything here may be unused; only what the roots reach is linked, except that
/// every object is.
#[derive(Clone)]
pub(crate) struct Program {
    pub options: Options,
    /// The story calls this and then quits.
    pub main: FunctionId,
    pub functions: IndexVec<FunctionId, Function>,
    pub globals: IndexVec<GlobalId, Global>,
    pub tables: IndexVec<TableId, Table>,
    pub flags: IndexVec<FlagId, Flag>,
    pub fields: IndexVec<FieldId, Field>,
    /// An object's value is its index plus one. Children start in this order.
    pub objects: IndexVec<ObjectId, Object>,
    /// A keyword's value is its index plus one. Only the debug map needs the names.
    pub keywords: Vec<Arc<str>>,
    /// Any Unicode text; `\n` is a new line. Two entries may be equal, but two that are used as
    /// values never are.
    pub strings: IndexVec<StringId, Arc<str>>,
    /// No two are equal once truncated in the default alphabet.
    pub words: IndexVec<WordId, Word>,
    /// The dictionary's word separators.
    pub separators: Arc<str>,
    pub origins: IndexVec<OriginId, Origin>,
    /// For each source file, by `FileId`: whether it belongs to a bundled library.
    pub is_library_file: Vec<bool>,
    /// Only its globals, tables and field have the same numbers here as in the tree.
    pub roles: Arc<Roles>,
}

/// The tree's `Name`, in a form that threads can share.
#[derive(Clone, Debug)]
pub(crate) struct Name {
    pub text: Arc<str>,
    pub module: Arc<str>,
    pub span: Span,
    pub call_site: Span,
}

#[derive(Clone, Debug)]
pub(crate) struct Function {
    /// Several functions may share one name: they were specialised from one definition.
    pub name: Name,
    /// A direct call gives exactly these. A call by value gives no more; missing ones are 0.
    pub params: Vec<Var>,
    /// Every variable's index is below this.
    pub var_count: usize,
    /// The first is the entry, and may be jumped to.
    pub blocks: IndexVec<BlockId, Block>,
    /// The host finds the function in the debug map under this name, so it is a root, keeps its
    /// parameters and result, and is never inlined or merged.
    pub export: Option<Arc<str>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Block {
    pub instructions: Vec<Instruction>,
    pub exit: Exit,
    pub exit_origin: OriginId,
}

/// Reads all its arguments, does its operation, then writes `dest`.
#[derive(Debug)]
pub(crate) struct Instruction {
    /// None if the operation gives nothing, or its result is not wanted.
    pub dest: Option<Place>,
    pub op: Op,
    pub args: Args,
    pub origin: OriginId,
}

impl Clone for Instruction {
    /// A `SmallVec` clones its elements one by one, which takes several times as long.
    #[inline]
    fn clone(&self) -> Self {
        Self::new(self.dest, self.op, &self.args, self.origin)
    }
}

pub(crate) type Args = SmallVec<[Operand; 3]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Place {
    Var(Var),
    Global(GlobalId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Operand {
    Var(Var),
    Global(GlobalId),
    Const(Const),
}

/// Only a `Number` can be zero. Two different constants of one variant are different words, except
/// for `InTable`, since tables may overlap, and `Char`, since two may have one stand-in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Const {
    /// Also nil, a bool, an ASCII character, a keyword, an object or a script.
    Number(i16),
    /// The ZSCII code of a character outside ASCII, which the linker chooses.
    Char(char),
    /// A text without braces. A text with braces is a `Function`.
    String(StringId),
    Function(FunctionId),
    /// The address of element 0.
    Table(TableId),
    /// That address plus a number of bytes. Only the optimiser's last passes make these.
    InTable(TableId, i16),
    /// The address of a dictionary entry.
    Word(WordId),
    /// The dictionary's address.
    Dictionary,
    /// A number that still has its kind. None is left after `lower`.
    Literal(Kind, i16),
    /// A literal that was cast or worked out from the number of a thing, such as an object.
    Numbered(Kind, Meaning, i16),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    Copy,
    Add,
    Sub,
    Mul,
    /// This and `Rem` truncate. With a zero divisor, as with a nil object or an index out of range
    /// below, anything may happen: a checked build has called a check first.
    Div,
    Rem,
    And,
    Or,
    Not,
    /// Logical, leftwards by a count from -15 to 15. Never made for version 3.
    Shift,
    /// `table index`. The table may be any address.
    Load(Width),
    /// `table index value`. It writes only tables and the header.
    Store(Width),
    /// `table`: the word before element 0 of a table that is `measured`.
    Len,
    Parent,
    Child,
    Sibling,
    /// `object holder`
    Move,
    Remove,
    /// `object`
    Field(FieldId),
    /// `object value`, on any object.
    SetField(FieldId),
    /// `object`
    SetFlag(FlagId, bool),
    /// Any number of arguments.
    Call(FunctionId),
    /// `function argument…`. Calling nil gives nil.
    CallValue,
    Print(StringId),
    /// `text`: prints a `String`, calls a `Function`, or does nothing for nil.
    PrintText,
    /// Any opcode that does not branch and has no operation above: `print_num`, `random`, `read`,
    /// `save_undo`… It may read any table and, for the status line of version 3, anything. It
    /// writes only tables and the header. It may call a function that it is given (timed input).
    /// `catch` names the current call, so a function that holds one is never inlined; `throw`
    /// leaves through any number of calls, whose writes to memory must have been done by then.
    Machine(Opcode),
    /// None is left after `lower`. Until then it may do anything.
    Generic(Generic),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Exit {
    Jump(BlockId),
    Branch {
        test: Test,
        args: Args,
        yes: BlockId,
        no: BlockId,
    },
    /// The labels are distinct.
    Switch {
        value: Operand,
        cases: Vec<(Const, BlockId)>,
        default: BlockId,
    },
    Return(Operand),
    /// Control never gets here: the last instruction quits, throws, or calls a function that does.
    Unreachable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Test {
    /// The first argument equals one of the others, of which there may be any number.
    Equal,
    /// Signed.
    Less,
    Greater,
    /// `object holder`
    In,
    /// `object`
    Flag(FlagId),
    /// An opcode that branches, with its result, if it also stores one: `test`, `scan_table`,
    /// `verify`, `save` on version 3…
    Machine(Opcode, Option<Place>),
}

#[derive(Clone, Debug)]
pub(crate) struct Global {
    pub name: Name,
    pub initial: Const,
    /// The machine reads this as global 0, 1 or 2, for the status line of version 3. It is a root.
    pub status_slot: Option<u8>,
}

#[derive(Clone, Debug)]
pub(crate) struct Table {
    pub name: Name,
    /// What `Len` counts.
    pub width: Width,
    /// Each with the width that it is stored in. A byte is a `Number` below 256, or a `Char`.
    pub contents: Vec<(Width, Const)>,
    /// Whether it must be in dynamic memory. A checked build tells a read-only table by its address.
    pub writable: bool,
    /// Whether a `Len` of something that is not constant may meet it.
    pub measured: bool,
    /// What its bytes stand for, if `defpairs` made it.
    pub pairs: Option<Arc<pairs::Pairs>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Flag {
    pub name: Name,
    /// The objects that start with it, in order.
    pub holders: Vec<ObjectId>,
}

#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub name: Name,
    pub default: Const,
    /// In order of object.
    pub values: Vec<(ObjectId, Const)>,
}

#[derive(Clone, Debug)]
pub(crate) struct Object {
    pub name: Name,
    /// What `print_obj` prints.
    pub printed_name: StringId,
    pub parent: Option<ObjectId>,
}

#[derive(Clone, Debug)]
pub(crate) struct Word {
    pub text: Arc<str>,
    /// What follows the encoded text in its entry. Every entry is padded with zeros to the longest.
    pub data: Vec<(Width, Const)>,
    /// Named by `(dictionary …)`: in the story whether or not any code mentions it.
    pub listed: bool,
}

/// Where an instruction came from, through any inlining.
#[derive(Clone, Debug)]
pub(crate) struct Origin {
    pub span: Span,
    /// For a macro's own code, the outermost macro call; otherwise `span`.
    pub call_site: Span,
    /// The definition that the code stands in.
    pub function: Arc<str>,
    /// The call that was replaced by that definition's body.
    pub inlined_at: Option<OriginId>,
}

impl Const {
    pub const NIL: Self = Self::Number(0);

    /// Its value, unless the linker chooses that.
    pub fn number(self) -> Option<i16> {
        match self {
            Self::Number(number) | Self::Literal(_, number) | Self::Numbered(_, _, number) => Some(number),
            _ => None,
        }
    }
}

impl Operand {
    pub const NIL: Self = Self::Const(Const::NIL);

    pub fn number(value: i16) -> Self {
        Self::Const(Const::Number(value))
    }
}

impl From<Place> for Operand {
    fn from(place: Place) -> Self {
        match place {
            Place::Var(var) => Self::Var(var),
            Place::Global(global) => Self::Global(global),
        }
    }
}

impl Function {
    pub const ENTRY: BlockId = BlockId::from_raw_unchecked(0);

    /// A function of one empty block.
    pub fn new(name: Name, origin: OriginId) -> Self {
        let blocks = index_vec![Block::new(Exit::Unreachable, origin)];
        Self { name, params: Vec::new(), var_count: 0, blocks, export: None }
    }

    pub fn new_var(&mut self) -> Var {
        self.var_count += 1;
        Var::new(self.var_count - 1)
    }
}

impl Table {
    /// What `len` gives.
    pub fn length(&self) -> u16 {
        (self.contents.iter().map(|element| element.0.size()).sum::<usize>() / self.width.size()) as u16
    }
}

impl Block {
    pub fn new(exit: Exit, exit_origin: OriginId) -> Self {
        Self { instructions: Vec::new(), exit, exit_origin }
    }
}

impl Exit {
    /// A block appears once for each edge to it.
    #[inline]
    pub fn successors(&self) -> SmallVec<[BlockId; 2]> {
        match self {
            Self::Jump(to) => SmallVec::from_buf_and_len([*to; 2], 1),
            Self::Branch { yes, no, .. } => [*yes, *no].into(),
            Self::Switch { .. } => self.targets().collect(),
            Self::Return(_) | Self::Unreachable => SmallVec::new(),
        }
    }

    /// The same, one at a time.
    #[inline]
    pub fn targets(&self) -> impl Iterator<Item = BlockId> {
        (0..self.edge_count()).map(|edge| self.successor(edge))
    }

    #[inline]
    pub fn successors_mut(&mut self) -> impl Iterator<Item = &mut BlockId> {
        let (cases, first, second): (&mut [_], _, _) = match self {
            Self::Jump(to) => (&mut [], Some(to), None),
            Self::Branch { yes, no, .. } => (&mut [], Some(yes), Some(no)),
            Self::Switch { cases, default, .. } => (cases, Some(default), None),
            Self::Return(_) | Self::Unreachable => (&mut [], None, None),
        };
        cases.iter_mut().map(|case| &mut case.1).chain(first).chain(second)
    }

    #[inline]
    pub fn args(&self) -> &[Operand] {
        match self {
            Self::Branch { args, .. } => args,
            Self::Switch { value, .. } | Self::Return(value) => std::slice::from_ref(value),
            Self::Jump(_) | Self::Unreachable => &[],
        }
    }

    #[inline]
    pub fn args_mut(&mut self) -> &mut [Operand] {
        match self {
            Self::Branch { args, .. } => args,
            Self::Switch { value, .. } | Self::Return(value) => std::slice::from_mut(value),
            Self::Jump(_) | Self::Unreachable => &mut [],
        }
    }
}
