//! Where one build keeps everything that play can change.

use std::ops::{Range, RangeInclusive};

use serde::{Deserialize, Serialize};
use zlisp_zcode::object::Layout;
use zlisp_zcode::{header, put_word, word_at};

use super::FORMAT;
use super::name::{Name, Thing};
use crate::graph::pairs::{Mark, Pairs};
use crate::kind::Kind;
use crate::lower;
use crate::meaning::{Class, Form, Held, Meaning};
use crate::tree::Rename;

/// All that is needed to read play out of a story's memory, or to write it in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schema {
    pub(super) format: u32,
    /// This and the next two are as in the story's header.
    pub(super) version: u8,
    pub(super) checksum: u16,
    pub(super) dynamic_size: u16,
    /// A checked story keeps a place whether or not it has a use for it.
    #[serde(default)]
    pub(super) keeps_all: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) renames: Vec<Rename>,
    pub(super) things: Vec<Thing>,
    pub(super) places: Vec<Place>,
    pub(super) object_table: u16,
    /// Where each object starts, from object 1 on. Siblings start in order of number.
    pub(super) parents: Vec<u16>,
    pub(super) slots: Vec<Slot>,
    pub(super) steps: Vec<Step>,
}

/// A global, a table, a flag or a field. Each is a row of values: a global's has only index 0, and those of
/// flags and fields are indexed by object.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Place {
    pub about: About,
    /// Runs of a length and a value. There is none for an address that the story lacks.
    pub first: Vec<(u16, Option<u16>)>,
    pub storage: Storage,
    /// False if the compiler can tell that play never changes it.
    pub is_written: bool,
    /// What the code takes for granted. A value other than the first must be in every one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub allowed: Vec<Allowed>,
    /// The indices at which the code takes the first value for granted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fixed: Vec<RangeInclusive<u16>>,
}

/// What a place is, wherever it is kept.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct About {
    pub sort: Sort,
    pub name: Name,
    /// What to call it between backquotes, if a macro made up its name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// A library's macro says so of a variable that it makes for its own workings, by a name that starts with `%`.
    pub is_librarys: bool,
    pub holds: Held,
    pub indices: Range<u16>,
    pub index: Meaning,
    /// The elements that hold something else, such as the count of a stack.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub heads: Vec<(u16, Meaning)>,
    /// What each index stands for, if it is a pair of objects.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pairs: Option<Pairs>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Sort {
    Global,
    Table,
    Flag,
    Field,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Storage {
    /// The story neither changes it nor needs to look at it.
    Unused,
    /// The story would change it, but has no need to look at it.
    Forgotten,
    Row {
        first: Cell,
        stride: u16,
    },
    /// By index, in order. The rest cannot be changed.
    Scattered(Vec<(u16, Cell)>),
    /// From this address, in the layout of the place's `pairs`.
    Pairs(u16),
}

/// Where one value is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Cell(pub u16, pub Size);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Size {
    Word,
    Byte,
    /// With its mask.
    Bit(u8),
    /// A byte, which counts as 1 when it has this value.
    Choice(u8),
}

/// The words in these ranges, and those of any thing of these classes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Allowed {
    pub words: Vec<RangeInclusive<u16>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub classes: Vec<Class>,
}

/// Room for one instance of a script. The scheduler in `core` describes slots and records.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Slot {
    pub script: u16,
    pub bytes: Range<u16>,
}

/// The code of a script, for one combination of kinds of argument.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Step {
    pub script: u16,
    /// What a record holds to say that it is this step's.
    pub value: u16,
    /// How many words of a record hold variables.
    pub words: u16,
    /// For each wait of the source, a hash of it and of the form before it.
    pub waits: Vec<u32>,
    /// By the number that a record holds.
    pub states: Vec<Resumption>,
}

/// Somewhere that a script goes on from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Resumption {
    /// Counted from 1, or 0 for the beginning. None if the optimiser has made it hard to tell.
    pub wait: Option<u16>,
    /// Those of the source that are still needed.
    pub variables: Vec<Variable>,
    /// False if the record also holds something that the optimiser made up.
    pub is_whole: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Variable {
    /// A hash of the forms that give it its values.
    pub name: u32,
    pub holds: Held,
    pub home: Home,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Home {
    /// Counted from the record's first variable.
    Word(u16),
    Constant(u16),
    Nowhere,
}

/// The bytes before a slot's records.
pub(super) const SLOT_HEAD: u16 = 2 * lower::SLOT_HEAD as u16;

impl Schema {
    /// Makes sure that this describes the story whose memory this is, and that every address in it is in
    /// that story's dynamic memory.
    pub fn check(&self, memory: &[u8]) -> Result<(), String> {
        if self.format != FORMAT {
            return Err(format!("the schema has format {}, and only {FORMAT} is known", self.format));
        }
        let is_its_story = memory.len() >= header::SIZE.max(self.dynamic_size.into())
            && memory[header::VERSION] == self.version
            && header::field(memory, header::CHECKSUM) == self.checksum
            && header::field(memory, header::STATIC_MEMORY) == self.dynamic_size;
        if !is_its_story {
            return Err("the schema is that of another story".into());
        }
        if self.has_sound_forest() && self.has_sound_addresses() {
            Ok(())
        } else {
            Err("the schema is damaged".into())
        }
    }

    fn has_sound_forest(&self) -> bool {
        let count = self.parents.len();
        if !matches!(self.version, 3 | 5 | 8) || count > usize::from(Layout::of(self.version).max_objects) {
            return false;
        }
        let layout = Layout::of(self.version);
        let first = usize::from(self.object_table) + layout.entry_offset(1);
        let objects = self.things.iter().filter(|thing| thing.class == Class::Object);
        (count == 0 || first + count * layout.entry_size <= usize::from(self.dynamic_size))
            && objects.map(|object| usize::from(object.number)).eq(1..=count)
            && self.parents.iter().all(|&parent| usize::from(parent) <= count)
    }

    fn has_sound_addresses(&self) -> bool {
        let is_dynamic = |Cell(address, size)| {
            let end = usize::from(address) + if size == Size::Word { 2 } else { 1 };
            usize::from(address) >= header::SIZE && end <= usize::from(self.dynamic_size)
        };
        let is_sound = |place: &Place| {
            let indices = &place.about.indices;
            let has_cells = match &place.storage {
                Storage::Unused | Storage::Forgotten => true,
                Storage::Row { .. } | Storage::Pairs(_) => {
                    indices.clone().all(|index| place.cell(index).is_some_and(is_dynamic))
                }
                Storage::Scattered(cells) => cells.iter().all(|entry| is_dynamic(entry.1)),
            };
            has_cells && place.first.iter().map(|run| usize::from(run.0)).sum::<usize>() == indices.len()
        };
        let has_room = |Slot { bytes, .. }: &Slot| {
            is_dynamic(Cell(bytes.start, Size::Word))
                && bytes.len() >= usize::from(SLOT_HEAD)
                && bytes.end <= self.dynamic_size
        };
        self.places.iter().all(is_sound) && self.slots.iter().all(has_room)
    }
}

impl Place {
    pub fn cell(&self, index: u16) -> Option<Cell> {
        if !self.about.indices.contains(&index) {
            return None;
        }
        match self.storage {
            Storage::Unused | Storage::Forgotten => None,
            Storage::Row { first: Cell(address, size), stride } => {
                let offset = (index - self.about.indices.start).checked_mul(stride)?;
                Some(Cell(address.checked_add(offset)?, size))
            }
            Storage::Pairs(address) => Cell::of_pair(self.about.pairs.as_ref()?, address, index),
            Storage::Scattered(ref cells) => {
                Some(cells[cells.binary_search_by_key(&index, |entry| entry.0).ok()?].1)
            }
        }
    }

    pub fn is_kept(&self) -> bool {
        !matches!(self.storage, Storage::Unused | Storage::Forgotten)
    }

    /// Each index, with its first value.
    pub fn first_values(&self) -> impl Iterator<Item = (u16, Option<u16>)> {
        let values = self.first.iter().flat_map(|&(length, value)| std::iter::repeat_n(value, length.into()));
        self.about.indices.clone().zip(values)
    }

    pub fn first_value(&self, index: u16) -> Option<u16> {
        let mut rest = index.checked_sub(self.about.indices.start)?;
        for &(length, value) in &self.first {
            if rest < length {
                return value;
            }
            rest -= length;
        }
        None
    }
}

impl About {
    pub fn held_at(&self, index: u16) -> Held {
        match self.heads.iter().find(|head| head.0 == index) {
            Some(&(_, meaning)) => Held { kind: Kind::Any, meaning },
            None => self.holds,
        }
    }

    /// Whether it has a bit for each thing of some class.
    pub fn is_set(&self) -> bool {
        self.index.form == Form::Byte && self.holds.meaning.form == Form::Mask
    }
}

impl Cell {
    /// In a table that starts at `address`.
    pub fn of_pair(pairs: &Pairs, address: u16, index: u16) -> Option<Cell> {
        let (offset, mark) = pairs.locate(index)?;
        let size = match mark {
            Mark::Bit(mask) => Size::Bit(mask),
            Mark::Value(value) => Size::Choice(value),
        };
        Some(Cell(address.checked_add(offset.try_into().ok()?)?, size))
    }

    pub fn read(self, memory: &[u8]) -> u16 {
        let address = usize::from(self.0);
        match self.1 {
            Size::Word => word_at(memory, address).unwrap_or(0),
            Size::Byte => memory[address].into(),
            Size::Bit(mask) => (memory[address] & mask != 0).into(),
            Size::Choice(choice) => (memory[address] == choice).into(),
        }
    }

    /// False if the value does not fit.
    pub fn write(self, memory: &mut [u8], value: u16) -> bool {
        let address = usize::from(self.0);
        match (self.1, u8::try_from(value)) {
            (Size::Word, _) => put_word(memory, address, value),
            (Size::Byte, Ok(byte)) => memory[address] = byte,
            (Size::Byte, Err(_)) => return false,
            (Size::Bit(mask), Ok(0)) => memory[address] &= !mask,
            (Size::Bit(mask), _) => memory[address] |= mask,
            (Size::Choice(choice), Ok(0)) if memory[address] != choice => {}
            (Size::Choice(_), Ok(0)) => memory[address] = 0,
            (Size::Choice(choice), _) => memory[address] = choice,
        }
        true
    }
}
