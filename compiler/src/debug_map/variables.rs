//! Reads and writes a story's variables in an image of its memory.
//!
//! `memory` starts at address 0. A read needs static memory too; a write needs only dynamic memory.
//! A read gives `None`, and a write `false`, where the story has no place for the value.

use zlisp_zcode::object::Layout;
use zlisp_zcode::{header, word_at};

use super::Name;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Global {
    pub name: Name,
    /// The byte address of its word.
    pub address: usize,
    #[doc(hidden)]
    pub support: Option<Support>,
    /// Among all that the source defines. So too for flags and fields.
    pub(crate) index: usize,
    pub(crate) texts: Texts,
}

/// Which sort of text the code is ready to find in a global or a field.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Texts {
    Either,
    Strings,
    Routines,
}

#[derive(Clone, Debug)]
pub struct Flag {
    pub name: Name,
    pub(crate) index: usize,
    /// The address of the first object's byte, and the distance to the next object's.
    pub(crate) first: usize,
    pub(crate) stride: usize,
    pub(crate) mask: u8,
    pub(crate) count: usize,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: Name,
    pub(crate) index: usize,
    pub(crate) texts: Texts,
    pub(crate) storage: FieldStorage,
    pub(crate) count: usize,
}

#[derive(Clone, Debug)]
pub(crate) enum FieldStorage {
    Property(u8),
    /// Entries of `size` bytes, with object 0 at `base`.
    Column {
        base: usize,
        size: usize,
    },
    Fixed(Vec<u16>),
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Table {
    pub name: Name,
    /// The address of element 0, which is the table's value.
    pub address: u16,
    /// In elements.
    pub length: u16,
    pub holds_bytes: bool,
    pub writable: bool,
    #[doc(hidden)]
    pub support: Option<Support>,
}

/// What a global or a table of `core` does for compiled code.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Support {
    /// It carries a value across one call, throw or step of a script, and means nothing afterwards.
    Scratch,
    /// It counts the slots of the scripts, or points at one during a tick or a `start!`.
    Scheduler,
    /// The one table that holds every running script.
    ScriptSlots,
    /// Only the checks read it.
    Checks,
    /// A version 3 interpreter shows it on the status line.
    StatusLine,
}

/// An address, and how many bytes the value there has.
type Slot = (usize, usize);

impl Global {
    pub fn get(&self, memory: &[u8]) -> Option<u16> {
        read(memory, (self.address, 2))
    }

    pub fn set(&self, memory: &mut [u8], value: u16) -> bool {
        write(memory, (self.address, 2), value)
    }
}

impl Flag {
    pub fn get(&self, memory: &[u8], object: u16) -> Option<bool> {
        Some(read(memory, self.slot(object)?)? & u16::from(self.mask) != 0)
    }

    pub fn set(&self, memory: &mut [u8], object: u16, on: bool) -> bool {
        let Some(slot) = self.slot(object) else { return false };
        let mask = u16::from(self.mask);
        read(memory, slot).is_some_and(|old| write(memory, slot, if on { old | mask } else { old & !mask }))
    }

    /// Its number, if it is one of the machine's attributes.
    pub fn attribute(&self, memory: &[u8]) -> Option<u16> {
        let first_entry = object_table(memory) + Layout::of(*memory.first()?).entry_offset(1);
        (self.stride > 1).then(|| (8 * (self.first - first_entry)) as u16 + self.mask.leading_zeros() as u16)
    }

    fn slot(&self, object: u16) -> Option<Slot> {
        Some((self.first + self.stride * index(object, self.count)?, 1))
    }
}

impl Field {
    pub fn get(&self, memory: &[u8], object: u16) -> Option<u16> {
        let index = index(object, self.count)?;
        match (self.slot(memory, object), &self.storage) {
            (Some(slot), _) => read(memory, slot),
            (None, FieldStorage::Property(number)) => {
                word_at(memory, object_table(memory) + 2 * usize::from(number - 1))
            }
            (None, FieldStorage::Fixed(values)) => Some(values[index]),
            (None, FieldStorage::Column { .. }) => None,
        }
    }

    pub fn set(&self, memory: &mut [u8], object: u16, value: u16) -> bool {
        self.get(memory, object) == Some(value)
            || self.slot(memory, object).is_some_and(|slot| write(memory, slot, value))
    }

    /// Its number, if it is one of the machine's properties.
    pub fn property(&self) -> Option<u8> {
        if let FieldStorage::Property(number) = self.storage { Some(number) } else { None }
    }

    pub(crate) fn slot(&self, memory: &[u8], object: u16) -> Option<Slot> {
        index(object, self.count)?;
        match self.storage {
            FieldStorage::Column { base, size } => Some((base + size * usize::from(object), size)),
            FieldStorage::Fixed(_) => None,
            FieldStorage::Property(number) => {
                let layout = Layout::of(*memory.first()?);
                let entry = object_table(memory) + layout.entry_offset(object);
                let list = usize::from(word_at(memory, entry + layout.properties_offset())?);
                let first = layout.property_at(memory, list + 1 + 2 * usize::from(*memory.get(list)?));
                std::iter::successors(first, |it| layout.property_at(memory, it.address + it.length))
                    .take_while(|property| property.number >= number)
                    .find(|property| property.number == number)
                    .map(|property| (property.address, property.length))
            }
        }
    }
}

impl Table {
    pub fn get(&self, memory: &[u8], index: u16) -> Option<u16> {
        read(memory, self.slot(index)?)
    }

    pub fn set(&self, memory: &mut [u8], index: u16, value: u16) -> bool {
        self.slot(index).is_some_and(|slot| write(memory, slot, value))
    }

    fn slot(&self, index: u16) -> Option<Slot> {
        let size = if self.holds_bytes { 1 } else { 2 };
        (index < self.length).then(|| (usize::from(self.address) + size * usize::from(index), size))
    }
}

fn index(object: u16, count: usize) -> Option<usize> {
    usize::from(object).checked_sub(1).filter(|&index| index < count)
}

fn object_table(memory: &[u8]) -> usize {
    header::field(memory, header::OBJECTS).into()
}

fn read(memory: &[u8], (address, size): Slot) -> Option<u16> {
    Some(memory.get(address..address + size)?.iter().fold(0, |value, &byte| value << 8 | u16::from(byte)))
}

fn write(memory: &mut [u8], (address, size): Slot, value: u16) -> bool {
    let is_dynamic = address + size <= usize::from(header::field(memory, header::STATIC_MEMORY));
    match memory.get_mut(address..address + size) {
        Some(bytes) if is_dynamic && (size == 2 || value < 256) => {
            bytes.copy_from_slice(&value.to_be_bytes()[2 - size..]);
            true
        }
        _ => false,
    }
}
