//! Lisp beside a story file that has no source.
//!
//! Such a story has no room for the variables that compiled code needs, and may have none for the
//! code. So the Lisp runs in a story of its own, with as many objects. For as long as an expression
//! runs, that story's object table is a copy of the guest's.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;
use std::sync::Arc;

use anyhow::{Result, ensure};
use zlisp_compiler::live::{Program, quoted};
use zlisp_compiler::{DebugMap, Options, Target};
use zlisp_vm::Machine;
use zlisp_zcode::dictionary::Dictionary;
use zlisp_zcode::object::{Layout, Link};
use zlisp_zcode::text::Codec;
use zlisp_zcode::{header, put_word, word_at};

use super::{Files, Live, Player};
use crate::Environment;
use crate::play::Playable;
use crate::play::Symbols;

#[derive(Clone)]
pub(super) struct Guest {
    pub player: Player,
    copy: std::rc::Rc<TableCopy>,
}

/// The guest's object table, laid out afresh. Names are encoded again, without its abbreviations.
struct TableCopy {
    bytes: Vec<u8>,
    /// The parts that can change: where each is in the guest, and its offset here.
    parts: Vec<(Range<usize>, usize)>,
    /// The offset of each word that points at a list of properties, and of that list.
    pointers: Vec<(usize, usize)>,
}

const ENTRY: &str = "<story>";
const OBJECTS: &str = "story-objects";
const GLOBALS: &str = "story-globals";
const GLOBAL_COUNT: usize = 240;

impl Live {
    /// For a story whose source cannot be had. It has not begun to run.
    pub fn open_story(
        environment: Arc<dyn Environment>,
        playable: &Playable,
        mut options: Options,
        machine_options: zlisp_vm::Options,
    ) -> Result<Live> {
        let player = Player::new(playable, machine_options);
        let machine = &player.machine;
        options.target = if machine.story().version() <= 3 { Target::Z3 } else { Target::Z5 };
        let copy = TableCopy::of(machine, options.target.version());
        let files = Files::with(environment, ENTRY, &source(machine, copy.bytes.len())?);
        let (mut live, _) = Live::of(ENTRY, files, options, machine_options)?;
        live.guest = Some(Guest { player, copy: copy.into() });
        Ok(live)
    }
}

impl Guest {
    pub fn restart(&mut self, options: zlisp_vm::Options) {
        let playable = Playable { story: self.player.machine.story().clone(), symbols: Symbols::default() };
        self.player = Player::new(&playable, options);
    }

    /// Makes the Lisp's story look for its objects in the copy.
    pub fn prepare(&self, story: &mut zlisp_compiler::Story) -> Result<()> {
        let map = &story.debug;
        ensure!(
            map.flags.is_empty()
                && map.objects.len() == usize::from(self.player.machine.object_count())
                && map.fields.iter().all(|field| field.property().is_none()),
            "a story file has no room for more objects or attributes, and room for only a few `defprop`s"
        );
        put_word(&mut story.bytes, header::OBJECTS, address(map, OBJECTS) as u16);
        Ok(())
    }

    pub fn copy_in(&self, program: &Program, machine: &mut Machine) {
        let (start, memory) = (address(&program.story().debug, OBJECTS), machine.memory_mut());
        memory[start..][..self.copy.bytes.len()].copy_from_slice(&self.copy.bytes);
        for (range, to) in self.parts(program) {
            memory[to..][..range.len()].copy_from_slice(&self.player.machine.memory()[range]);
        }
        for &(pointer, list) in &self.copy.pointers {
            put_word(memory, start + pointer, (start + list) as u16);
        }
    }

    /// Leaves the copy blank, so that it counts for nothing when the Lisp's story is built again.
    pub fn copy_out(&mut self, program: &Program, machine: &mut Machine) {
        let (map, memory) = (&program.story().debug, machine.memory_mut());
        for (range, from) in self.parts(program) {
            if let Some(part) = self.player.machine.memory_mut().get_mut(range.clone()) {
                part.copy_from_slice(&memory[from..][..range.len()]);
            }
        }
        memory[address(map, OBJECTS)..][..self.copy.bytes.len()].fill(0);
        memory[address(map, GLOBALS)..][..2 * GLOBAL_COUNT].fill(0);
    }

    pub fn describe(&self, object: u16) -> String {
        let name = self.player.machine.object_name(object).unwrap_or_default();
        format!("#<{object}{}{name}>", if name.is_empty() { "" } else { " " })
    }

    /// Each part of the guest that is copied, and the address of its copy.
    fn parts(&self, program: &Program) -> Vec<(Range<usize>, usize)> {
        let (map, story) = (&program.story().debug, self.player.machine.story());
        let objects = address(map, OBJECTS);
        // A story with few globals may keep something else in the rest of their room.
        let start = story.address_in_header(header::GLOBALS);
        let ends = [start + 2 * GLOBAL_COUNT, story.dynamic_size()];
        let others = self.copy.parts.iter().map(|part| part.0.start).filter(|&other| other >= start);
        let globals = start..others.chain(ends).min().unwrap_or(start).max(start);
        let parts = self.copy.parts.iter().map(|(range, offset)| (range.clone(), objects + offset));
        [(globals, address(map, GLOBALS))].into_iter().chain(parts).collect()
    }
}

fn address(map: &DebugMap, table: &str) -> usize {
    map.tables.iter().find(|it| &*it.name.text == table).map_or(0, |table| table.address.into())
}

impl TableCopy {
    fn of(machine: &Machine, version: u8) -> TableCopy {
        let (layout, codec, count) = (Layout::of(version), Codec::new(version), machine.object_count());
        let (memory, table) = (machine.memory(), machine.story().address_in_header(header::OBJECTS));
        let bytes = vec![0; layout.entry_offset(count + 1)];
        let mut copy = TableCopy { bytes, parts: Vec::new(), pointers: Vec::new() };
        copy.parts.extend((count > 0).then(|| (table..table + layout.entry_offset(1), 0)));
        for object in 1..=count {
            let entry = layout.entry_offset(object);
            copy.parts.push((table + entry..table + entry + layout.properties_offset(), entry));
            copy.pointers.push((entry + layout.properties_offset(), copy.bytes.len()));

            let name = machine.object_name(object).unwrap_or_default();
            let name: Vec<u8> = name.chars().take(80).map(|it| codec.zscii(it).unwrap_or(b'?')).collect();
            let name = if name.is_empty() { name } else { codec.encode(&name) };
            copy.bytes.push((name.len() / 2) as u8);
            copy.bytes.extend(name);
            for property in machine.properties(object) {
                let range = property.address..property.address + property.length;
                let Some(data) = memory.get(range.clone()) else { break };
                layout.write_property_header(property.number, property.length, &mut copy.bytes);
                copy.parts.push((range, copy.bytes.len()));
                copy.bytes.extend(data);
            }
            copy.bytes.push(0);
        }
        copy
    }
}

/// The Lisp's own story.
fn source(machine: &Machine, copy_size: usize) -> Result<String> {
    let mut text = include_str!("guest.zl").to_owned();
    writeln!(text, "(deftable {OBJECTS} {})\n(deftable {GLOBALS} {GLOBAL_COUNT})", copy_size.div_ceil(2))?;
    let mut names = String::new();
    for object in 1..=machine.object_count() {
        writeln!(text, "(defobject object-{object} \"\")")?;
        writeln!(names, "({object} {})", quoted(&machine.object_name(object).unwrap_or_default()))?;
    }
    let mut words = String::new();
    for (word, objects) in objects_by_word(machine) {
        let objects: Vec<_> = objects.iter().map(u16::to_string).collect();
        writeln!(words, "({} ({}))", quoted(&word), objects.join(" "))?;
    }
    writeln!(text, "(defcomptime object-names '({names}))\n(defcomptime object-words '({words}))")?;
    Ok(text)
}

/// Parsers keep the words for an object in one of its properties, as addresses in the dictionary.
/// A word stands for the objects that list it earliest, and of those for the ones that begin in play.
fn objects_by_word(machine: &Machine) -> BTreeMap<String, Vec<u16>> {
    let (story, memory) = (machine.story(), machine.memory());
    let dictionary = Dictionary::at(memory, story.address_in_header(header::DICTIONARY));
    let entries: BTreeMap<usize, &[u8]> = dictionary.iter().flat_map(Dictionary::entries).collect();
    let mut ranked: BTreeMap<String, BTreeMap<_, Vec<u16>>> = BTreeMap::new();
    for object in 1..=machine.object_count() {
        let is_nowhere = machine.link(object, Link::Parent) == 0;
        for property in machine.properties(object) {
            let values =
                (0..property.length / 2).filter_map(|index| word_at(memory, property.address + 2 * index));
            let words: Vec<usize> = values.map(usize::from).collect();
            if words.iter().all(|word| entries.contains_key(word)) {
                let words = words.into_iter().filter_map(|word| story.codec().string_at(memory, word).ok());
                for (place, word) in words.enumerate() {
                    ranked.entry(word).or_default().entry((place, is_nowhere)).or_default().push(object);
                }
            }
        }
    }
    ranked.into_iter().filter_map(|(word, mut ranks)| Some((word, ranks.pop_first()?.1))).collect()
}
