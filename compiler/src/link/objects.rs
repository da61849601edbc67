//! The object table, with its defaults and property lists.

use rustc_hash::FxHashMap;
use zlisp_zcode::object::Layout;
use zlisp_zcode::text::pack;

use super::chunk::Chunk;
use super::tables::push_element;
use crate::debug_map::PartKind;
use crate::plan::Plan;
use crate::plan::storage::{Entry, FlagHome, blank_status_object, number};
use crate::plan::symbol::{Symbol, Value};

/// The entries, then the property lists. `names` are encoded.
pub(super) fn chunks<'a>(plan: &Plan, names: impl Iterator<Item = &'a [u8]>) -> [Chunk; 2] {
    let [mut entries, mut lists] = [entries(plan), property_lists(plan, names)];
    if blank_status_object(plan).is_some_and(|number| usize::from(number) > plan.program.objects.len()) {
        let list = Symbol::Properties(plan.program.objects.next_idx());
        entries.bytes.resize(entries.bytes.len() + Layout::of(plan.version).properties_offset(), 0);
        entries.push_word(list.into());
        lists.label(list, 0);
        lists.bytes.extend([&[1], &blank_name()[..], &[0]].concat());
    }
    [entries, lists]
}

/// Frotz prints `object#7` for the usual encoding of an empty name, so this has other padding.
fn blank_name() -> Vec<u8> {
    pack(&[4, 4, 4])
}

/// How far before its first byte the table begins: the defaults that no property uses are
/// whatever comes before it.
pub(super) fn overhang(plan: &Plan) -> usize {
    2 * (usize::from(Layout::of(plan.version).properties) - plan.storage.properties.len())
}

fn entries(plan: &Plan) -> Chunk {
    let (objects, layout) = (&plan.program.objects, Layout::of(plan.version));
    let mut chunk = Chunk::new(PartKind::Objects, None);
    chunk.label(Symbol::Objects, overhang(plan));
    plan.storage
        .properties
        .iter()
        .rev()
        .for_each(|property| chunk.push_word(plan.constant(property.default)));

    let mut attributes = vec![[0; 6]; objects.len()];
    for (flag, home) in plan.program.flags.iter().zip(&plan.storage.flags) {
        if let FlagHome::Attribute(attribute) = *home {
            let (byte, mask) = Layout::attribute_bit(attribute);
            flag.holders.iter().for_each(|holder| attributes[holder.index()][byte] |= mask);
        }
    }
    let (mut siblings, mut children) = (vec![0; objects.len()], vec![0; objects.len()]);
    for (id, object) in objects.iter_enumerated().rev() {
        if let Some(parent) = object.parent {
            siblings[id.index()] = std::mem::replace(&mut children[parent.index()], number(id));
        }
    }
    for (id, object) in objects.iter_enumerated() {
        chunk.bytes.extend(&attributes[id.index()][..usize::from(layout.attributes / 8)]);
        for link in [object.parent.map_or(0, number), siblings[id.index()], children[id.index()]] {
            chunk.bytes.extend(&link.to_be_bytes()[2 - layout.link_size..]);
        }
        chunk.push_word(Symbol::Properties(id).into());
    }
    chunk
}

fn property_lists<'a>(plan: &Plan, names: impl Iterator<Item = &'a [u8]>) -> Chunk {
    let layout = Layout::of(plan.version);
    let mut properties: Vec<Vec<(u8, Entry)>> = vec![Vec::new(); plan.program.objects.len()];
    for (number, property) in (1..=layout.properties as u8).rev().zip(&plan.storage.properties) {
        property.entries.iter().for_each(|&entry| properties[entry.object].push((number, entry)));
    }
    let (empty, blank) = (pack(&[]), blank_name());
    let mut lists = Chunk::new(PartKind::Properties, None);
    let mut constant_lists = FxHashMap::default();
    for ((id, name), properties) in plan.program.objects.indices().zip(names).zip(properties) {
        let name = match name {
            _ if plan.keeps_names_apart() => &[],
            _ if name == empty => &blank[..],
            _ => name,
        };
        let mut list = Chunk::new(PartKind::Properties, None);
        list.push_byte(Value::Number(name.len() as u16 / 2));
        list.bytes.extend(name);
        for (number, entry) in &properties {
            layout.write_property_header(*number, entry.width.size(), &mut list.bytes);
            push_element(&mut list, plan, (entry.width, entry.value));
        }
        list.bytes.push(0);

        let end = lists.bytes.len();
        let start = match plan.saves_bytes() && properties.iter().all(|(_, entry)| !entry.is_written) {
            true => *constant_lists.entry((list.bytes.clone(), list.fixups.clone())).or_insert(end),
            false => end,
        };
        lists.label(Symbol::Properties(id), end - start);
        if start == end {
            lists.extend(&list, 0..list.bytes.len());
        }
    }
    lists
}
