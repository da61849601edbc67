//! The layout of the object table and of property lists (section 12).

use crate::word_at;

/// The sizes and limits of a version's object table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Layout {
    pub max_objects: u16,
    pub attributes: u16,
    /// The highest property number, and so the number of default values that open the table.
    pub properties: u16,
    pub max_property_length: usize,
    pub entry_size: usize,
    /// The size of a parent, sibling or child link.
    pub link_size: usize,
}

/// The three links of an entry, in their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    Parent,
    Sibling,
    Child,
}

/// One block of a property list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Property {
    /// 0 marks the end of the list.
    pub number: u8,
    /// The address of its data.
    pub address: usize,
    pub length: usize,
}

impl Layout {
    #[inline]
    pub const fn of(version: u8) -> Layout {
        if version <= 3 {
            Layout {
                max_objects: 255,
                attributes: 32,
                properties: 31,
                max_property_length: 8,
                entry_size: 9,
                link_size: 1,
            }
        } else {
            Layout {
                max_objects: 65535,
                attributes: 48,
                properties: 63,
                max_property_length: 64,
                entry_size: 14,
                link_size: 2,
            }
        }
    }

    /// Where an object's entry lies, from the start of the table. Objects count from 1.
    #[inline]
    pub fn entry_offset(self, object: u16) -> usize {
        2 * usize::from(self.properties) + usize::from(object) * self.entry_size - self.entry_size
    }

    /// Where a link lies within an entry.
    #[inline]
    pub fn link_offset(self, link: Link) -> usize {
        usize::from(self.attributes / 8) + link as usize * self.link_size
    }

    /// Where the address of the property table lies within an entry.
    #[inline]
    pub fn properties_offset(self) -> usize {
        self.entry_size - 2
    }

    /// The byte of an entry that holds an attribute, and its mask.
    #[inline]
    pub fn attribute_bit(attribute: u16) -> (usize, u8) {
        (usize::from(attribute / 8), 0x80 >> (attribute % 8))
    }

    /// Writes the one or two bytes that come before a property's data.
    pub fn write_property_header(self, number: u8, length: usize, out: &mut Vec<u8>) {
        debug_assert!((1..=self.max_property_length).contains(&length));
        let length = length as u8;
        match length {
            _ if self.link_size == 1 => out.push((length - 1) << 5 | number),
            1 | 2 => out.push((length - 1) << 6 | number),
            _ => out.extend([0x80 | number, 0x80 | (length & 63)]),
        }
    }

    /// Reads the property whose header is at `address`.
    #[inline]
    pub fn property_at(self, memory: &[u8], address: usize) -> Option<Property> {
        let first = *memory.get(address)?;
        let (size, last) = if self.link_size == 2 && first & 0x80 != 0 {
            (2, *memory.get(address + 1)? | 0x80)
        } else {
            (1, first)
        };
        Some(Property {
            number: first & self.properties as u8,
            address: address + size,
            length: self.property_length(last),
        })
    }

    /// The length of a property, from the byte just before its data.
    #[inline]
    pub fn property_length(self, size_byte: u8) -> usize {
        usize::from(match size_byte {
            _ if self.link_size == 1 => (size_byte >> 5) + 1,
            ..0x80 => (size_byte >> 6) + 1,
            _ => (size_byte.wrapping_sub(1) & 63) + 1,
        })
    }

    /// How many objects the table at `table` holds. No story says so: by convention the entries
    /// end where the first property table begins.
    pub fn count(self, memory: &[u8], table: usize) -> u16 {
        let mut end = memory.len();
        for object in 1..=self.max_objects {
            let entry = table + self.entry_offset(object);
            let properties = word_at(memory, entry + self.properties_offset()).unwrap_or(0);
            let properties = usize::from(properties);
            let within_table = (table..entry + self.entry_size).contains(&properties);
            if entry + self.entry_size > end || properties == 0 || within_table {
                return object - 1;
            }
            if properties > table {
                end = end.min(properties);
            }
        }
        self.max_objects
    }
}
