//! The object table in play (section 12).
//!
//! Shipped games ask about object 0 and about attributes that do not exist. Such questions get the
//! answer 0, and such changes are ignored.

use zlisp_zcode::object::{Layout, Link, Property};

use crate::fault::{FaultKind, Outcome};
use crate::memory::{byte, set_byte, set_word, word};

#[derive(Clone, Copy)]
pub(crate) struct Objects {
    pub table: usize,
    pub layout: Layout,
}

impl Objects {
    #[inline(always)]
    pub fn link(self, memory: &[u8], object: u16, link: Link) -> Outcome<u16> {
        if object == 0 {
            return Ok(0);
        }
        let address = self.entry(object) + self.layout.link_offset(link);
        let value = match self.layout.link_size {
            1 => byte(memory, address).map(u16::from),
            _ => word(memory, address),
        };
        value.or(Err(FaultKind::BadObject(object)))
    }

    #[inline(always)]
    pub fn remove(self, dynamic: &mut [u8], object: u16) -> Outcome {
        let parent = self.link(dynamic, object, Link::Parent)?;
        if parent == 0 {
            return Ok(());
        }
        let (mut holder, mut link) = (parent, Link::Child);
        for _ in 0..=self.layout.max_objects {
            let held = self.link(dynamic, holder, link)?;
            if held == object {
                let sibling = self.link(dynamic, object, Link::Sibling)?;
                self.set_link(dynamic, holder, link, sibling)?;
            }
            if held == object || held == 0 {
                self.set_link(dynamic, object, Link::Parent, 0)?;
                return self.set_link(dynamic, object, Link::Sibling, 0);
            }
            (holder, link) = (held, Link::Sibling);
        }
        Err(FaultKind::ObjectCycle(parent))
    }

    #[inline(always)]
    pub fn insert(self, dynamic: &mut [u8], object: u16, parent: u16) -> Outcome {
        if object == 0 || parent == 0 {
            return Ok(());
        }
        self.remove(dynamic, object)?;
        let sibling = self.link(dynamic, parent, Link::Child)?;
        self.set_link(dynamic, object, Link::Parent, parent)?;
        self.set_link(dynamic, object, Link::Sibling, sibling)?;
        self.set_link(dynamic, parent, Link::Child, object)
    }

    #[inline(always)]
    pub fn attribute(self, memory: &[u8], object: u16, attribute: u16) -> Outcome<bool> {
        if object == 0 || attribute >= self.layout.attributes {
            return Ok(false);
        }
        let (offset, mask) = Layout::attribute_bit(attribute);
        let flags = memory.get(self.entry(object) + offset);
        Ok(flags.ok_or(FaultKind::BadObject(object))? & mask != 0)
    }

    #[inline(always)]
    pub fn set_attribute(self, dynamic: &mut [u8], object: u16, attribute: u16, on: bool) -> Outcome {
        if object != 0 && attribute < self.layout.attributes {
            let (offset, mask) = Layout::attribute_bit(attribute);
            let flags = dynamic.get_mut(self.entry(object) + offset);
            let flags = flags.ok_or(FaultKind::BadObject(object))?;
            *flags = if on { *flags | mask } else { *flags & !mask };
        }
        Ok(())
    }

    /// The address of the object's encoded name, unless it has none.
    pub fn name(self, memory: &[u8], object: u16) -> Outcome<Option<usize>> {
        if object == 0 {
            return Ok(None);
        }
        let table = self.property_table(memory, object)?;
        Ok((byte(memory, table)? != 0).then_some(table + 1))
    }

    #[inline(always)]
    pub fn property(self, memory: &[u8], object: u16, number: u16) -> Outcome<Option<Property>> {
        if object == 0 || number == 0 {
            return Ok(None);
        }
        let mut property = self.first_property(memory, object)?;
        while u16::from(property.number) > number {
            property = self.property_after(memory, property)?;
        }
        Ok((u16::from(property.number) == number).then_some(property))
    }

    #[inline(always)]
    pub fn property_value(self, memory: &[u8], object: u16, number: u16) -> Outcome<u16> {
        match self.property(memory, object, number)? {
            Some(Property { address, length: 1, .. }) => byte(memory, address).map(u16::from),
            Some(Property { address, .. }) => word(memory, address),
            None if object == 0 || number == 0 || number > self.layout.properties => Ok(0),
            None => word(memory, self.table + 2 * usize::from(number - 1)),
        }
    }

    #[inline(always)]
    pub fn set_property(self, dynamic: &mut [u8], object: u16, number: u16, value: u16) -> Outcome {
        match self.property(dynamic, object, number)? {
            Some(Property { address, length: 1, .. }) => set_byte(dynamic, address, value as u8),
            Some(Property { address, .. }) => set_word(dynamic, address, value),
            None if object == 0 => Ok(()),
            None => Err(FaultKind::MissingProperty { object, property: number }),
        }
    }

    #[inline(always)]
    pub fn property_length(self, memory: &[u8], address: u16) -> Outcome<u16> {
        let Some(size_byte) = usize::from(address).checked_sub(1) else { return Ok(0) };
        Ok(self.layout.property_length(byte(memory, size_byte)?) as u16)
    }

    pub fn next_property(self, memory: &[u8], object: u16, number: u16) -> Outcome<u16> {
        let next = match self.property(memory, object, number)? {
            _ if object == 0 => return Ok(0),
            Some(property) => self.property_after(memory, property)?,
            None if number == 0 => self.first_property(memory, object)?,
            None => return Err(FaultKind::MissingProperty { object, property: number }),
        };
        Ok(next.number.into())
    }

    #[inline(always)]
    pub fn first_property(self, memory: &[u8], object: u16) -> Outcome<Property> {
        let table = self.property_table(memory, object)?;
        self.property_at(memory, table + 1 + 2 * usize::from(byte(memory, table)?))
    }

    #[inline(always)]
    pub fn property_after(self, memory: &[u8], property: Property) -> Outcome<Property> {
        self.property_at(memory, property.address + property.length)
    }

    #[inline(always)]
    fn property_at(self, memory: &[u8], address: usize) -> Outcome<Property> {
        self.layout.property_at(memory, address).ok_or(FaultKind::BadRead(address))
    }

    #[inline(always)]
    fn property_table(self, memory: &[u8], object: u16) -> Outcome<usize> {
        let table = word(memory, self.entry(object) + self.layout.properties_offset());
        table.map(usize::from).or(Err(FaultKind::BadObject(object)))
    }

    #[inline(always)]
    fn set_link(self, dynamic: &mut [u8], object: u16, link: Link, value: u16) -> Outcome {
        let address = self.entry(object) + self.layout.link_offset(link);
        let written = match self.layout.link_size {
            1 => set_byte(dynamic, address, value as u8),
            _ => set_word(dynamic, address, value),
        };
        written.or(Err(FaultKind::BadObject(object)))
    }

    #[inline(always)]
    fn entry(self, object: u16) -> usize {
        self.table + self.layout.entry_offset(object)
    }
}
