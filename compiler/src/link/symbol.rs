//! Names for addresses that are not known yet, and the bytes that mention them.

use std::ops::Range;

use index_vec::define_index_type;

use crate::debug_map::{Name, PartKind};
use crate::graph::{FieldId, FunctionId, ObjectId, OriginId, StringId, TableId, WordId};
use crate::select::Needs;
use crate::select::code::Value;

define_index_type! { pub(crate) struct TextId = u32; }
define_index_type! { pub(crate) struct ColumnId = u32; }

/// A symbol's value plus an offset, which wraps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Address {
    pub symbol: Symbol,
    pub offset: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Symbol {
    Routine(RoutineKey),
    /// A string that is a value.
    String(StringId),
    /// The lowest string that is a value.
    Strings,
    /// A text that several instructions print, by its byte address.
    NearText(TextId),
    /// The same, by its packed address.
    FarText(TextId),
    Abbreviation(u8),
    Table(TableId),
    /// Where object 0 would be in a table that has an entry for each object.
    Column(ColumnId),
    JumpTable(u32),
    Word(WordId),
    Properties(ObjectId),
    Cells,
    Objects,
    Dictionary,
    Abbreviations,
    Alphabets,
    HeaderExtension,
    UnicodeTable,
    /// The first instruction.
    Start,
    /// Spare static memory for the tables of appended code.
    Room,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum RoutineKey {
    Function(FunctionId),
    /// Prints a text value that cannot be a string.
    Text(StringId),
    /// Prints a value that may be a string or a routine.
    PrintText,
    /// Prints any object's name, when some do not fit the object table.
    PrintName,
    /// Gives a field that few objects have, when no property number is left for it.
    Field(FieldId),
}

/// Bytes that stay together in the story.
#[derive(Clone)]
pub(super) struct Chunk {
    pub bytes: Vec<u8>,
    /// The words that wait for an address, by offset.
    pub fixups: Vec<(usize, Address)>,
    /// By offset, which may lie before the first byte.
    pub labels: Vec<(Symbol, isize)>,
    pub kind: PartKind,
    pub name: Option<Name>,
    /// For a routine.
    pub listing: Listing,
}

/// What the debug map needs to know of a routine's bytes.
#[derive(Clone, Default)]
pub(super) struct Listing {
    /// The offset of each instruction.
    pub origins: Vec<(usize, Option<OriginId>)>,
    pub text_size: usize,
    pub needs: Needs,
}

impl Symbol {
    /// What its byte address is divided by.
    pub fn unit(self, packing: usize) -> usize {
        match self {
            Self::Routine(_) | Self::String(_) | Self::Strings | Self::FarText(_) => packing,
            Self::Abbreviation(_) => 2,
            _ => 1,
        }
    }
}

impl RoutineKey {
    pub fn of(value: Value) -> Option<Self> {
        match value {
            Value::Address(Address { symbol: Symbol::Routine(key), offset: 0 }) => Some(key),
            _ => None,
        }
    }
}

impl From<Symbol> for Value {
    fn from(symbol: Symbol) -> Self {
        Self::Address(Address { symbol, offset: 0 })
    }
}

impl From<RoutineKey> for Value {
    fn from(key: RoutineKey) -> Self {
        Symbol::Routine(key).into()
    }
}

impl Chunk {
    pub fn new(kind: PartKind, name: Option<Name>) -> Self {
        let (bytes, fixups, labels) = Default::default();
        Self { bytes, fixups, labels, kind, name, listing: Listing::default() }
    }

    /// A chunk that starts at `symbol`.
    pub fn labelled(kind: PartKind, symbol: Symbol, bytes: Vec<u8>) -> Self {
        Self { bytes, labels: vec![(symbol, 0)], ..Self::new(kind, None) }
    }

    pub fn padding(size: usize) -> Self {
        Self { bytes: vec![0; size], ..Self::new(PartKind::Padding, None) }
    }

    /// Names the address that lies `back` bytes before the next byte.
    pub fn label(&mut self, symbol: Symbol, back: usize) {
        self.labels.push((symbol, self.bytes.len() as isize - back as isize));
    }

    pub fn push_word(&mut self, value: Value) {
        match value {
            Value::Number(number) => self.bytes.extend(number.to_be_bytes()),
            Value::Address(address) => {
                self.fixups.push((self.bytes.len(), address));
                self.bytes.extend([0, 0]);
            }
            _ => unreachable!("data is constant"),
        }
    }

    pub fn push_byte(&mut self, value: Value) {
        let Value::Number(number) = value else { unreachable!("a byte is a number") };
        self.bytes.push(number as u8);
    }

    /// Adds part of another chunk's bytes, with their fixups.
    pub fn extend(&mut self, other: &Self, range: Range<usize>) {
        let first = other.fixups.partition_point(|fixup| fixup.0 < range.start);
        let within = other.fixups[first..].iter().take_while(|fixup| fixup.0 < range.end);
        let start = self.bytes.len();
        self.fixups.extend(within.map(|&(offset, address)| (start + offset - range.start, address)));
        self.bytes.extend(&other.bytes[range]);
    }

    /// What its address must be a multiple of.
    pub fn alignment(&self, packing: usize) -> usize {
        self.labels.iter().map(|label| label.0.unit(packing)).max().unwrap_or(1)
    }
}

pub(super) fn total_size<'a>(chunks: impl IntoIterator<Item = &'a Chunk>) -> usize {
    chunks.into_iter().map(|chunk| chunk.bytes.len()).sum()
}
