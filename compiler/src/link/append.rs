//! Adds code to an open story that may be running. Its dynamic memory keeps its layout.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use zlisp_zcode::dictionary::Dictionary;
use zlisp_zcode::header;
use zlisp_zcode::text::Codec;

use super::chunk::Chunk;
use super::image::Image;
use super::text::{Encoded, Sharing};
use super::{Story, assemble, describe, tables};
use crate::debug_map::Memory;
use crate::diagnostic::Diagnostic;
use crate::graph::{FieldId, Program};
use crate::plan::Plan;
use crate::plan::cells::Cells;
use crate::plan::storage::{FieldHome, Storage};
use crate::plan::symbol::Symbol;
use crate::plan::texts::Texts;
use crate::select::select;

const SPARE_ARGUMENTS: usize = 12;
const SPARE_SPILLS: usize = 32;
/// Static memory for the tables of appended code.
const ROOM: usize = 2048;
const TIGHT_ROOM: usize = 64;

/// What an open story remembers for the code that joins it.
#[derive(Clone, Debug)]
pub(super) struct Opening {
    storage: Arc<Storage>,
    cells: Cells,
    /// Of the data that code reaches without naming it.
    addresses: FxHashMap<Symbol, usize>,
    room: Range<usize>,
    is_tight: bool,
}

/// Links `program` after the last byte of `base`, which must be open.
///
/// The two share their globals, flags, fields and objects. Every function, text and table that the
/// program names is linked afresh, so it should name those of `base` by their numbers. An error
/// means that the story must be built again to hold the program.
pub(crate) fn append(base: &Story, program: &Program) -> Result<Story, Vec<Diagnostic>> {
    let (Some(opening), Some(codec)) = (&base.opening, Codec::of_story(&base.bytes)) else {
        return Err(no_room("more code"));
    };
    let mut plan =
        Plan::without_storage(program, base.bytes[header::VERSION], opening.is_tight, Some(codec))?;
    plan.storage = (*opening.storage).clone();
    check_storage(&plan)?;

    let mut texts = Texts::default();
    let mut routines = select(&plan, &mut opening.cells.clone(), &mut texts)?;
    let sharing = Sharing::choose(&plan, &routines, &mut texts);
    let encoded = Encoded::of(&plan, &texts, &sharing.copies(&routines));
    let shared = sharing.apply(&mut routines, &encoded, false);
    let code = assemble::routines(&plan, &routines, &encoded, &mut Vec::new())?;
    let new_tables = program.tables.indices().filter(|&id| plan.reach.tables[id]);
    let new_tables: Vec<Chunk> = new_tables.map(|id| tables::table(&plan, id)).collect();

    let mut image = Image::starting_at(base.bytes.len(), plan.version);
    image.addresses = opening.addresses.clone();
    find_words(&plan, &base.bytes, &mut image)?;
    let mut room = opening.room.clone();
    for table in &new_tables {
        image.place_at(room.start, table, Memory::Static);
        room.start += table.bytes.len();
    }
    code.iter().chain(&shared).for_each(|chunk| image.place(chunk, Memory::High));
    if room.start > room.end || image.end > header::max_length(plan.version) {
        return Err(no_room("more code or tables"));
    }

    let mut story = base.clone();
    image.write(&mut story.bytes);
    // The header keeps its checksum, by which a saved game knows its story.
    describe::code(&mut story.debug, &plan, &image);
    story.values = describe::values(&plan, &image);
    story.opening = Some(Opening { room, ..opening.clone() });
    Ok(story)
}

/// Sets aside the cells and the static memory that later code may need.
pub(super) fn reserve(plan: &Plan, cells: &mut Cells) -> Chunk {
    cells.argument(SPARE_ARGUMENTS - 1);
    cells.freeze(SPARE_SPILLS);
    Chunk { labels: vec![(Symbol::Room, 0)], ..Chunk::padding(room_size(plan)) }
}

fn room_size(plan: &Plan) -> usize {
    if plan.is_tight { TIGHT_ROOM } else { ROOM }
}

impl Opening {
    pub fn of(plan: &Plan, cells: Cells, image: &Image) -> Self {
        let mut addresses = image.addresses.clone();
        addresses
            .retain(|symbol, _| matches!(symbol, Symbol::Cells | Symbol::Column(_) | Symbol::Dictionary));
        let start = image.addresses[&Symbol::Room];
        let room = start..start + room_size(plan);
        Self { storage: Arc::new(plan.storage.clone()), cells, addresses, room, is_tight: plan.is_tight }
    }
}

fn check_storage(plan: &Plan) -> Result<(), Vec<Diagnostic>> {
    let (program, reach, storage) = (plan.program, &plan.reach, &plan.storage);
    let is_new = |used: &[bool], known: usize| used.iter().skip(known).any(|&is_used| is_used);
    if is_new(&reach.globals.raw, storage.globals.len())
        || is_new(&reach.flags.raw, storage.flags.len())
        || is_new(&reach.fields.raw, storage.fields.len())
        || program.tables.iter().zip(&reach.tables).any(|(table, &is_used)| is_used && table.writable)
    {
        return Err(no_room("more variables"));
    }
    match storage.fields.indices().find(|&field| reach.fields[field] && !allows_writes(plan, field)) {
        Some(field) => Err(no_room(&format!("a new value of `{}`", program.fields[field].name.text))),
        None => Ok(()),
    }
}

fn allows_writes(plan: &Plan, field: FieldId) -> bool {
    let uses = &plan.survey.fields[field];
    match (plan.storage.fields[field], plan.storage.properties.iter().find(|it| it.field == field)) {
        _ if !uses.is_written() => true,
        (FieldHome::Column(column, _), _) => plan.storage.columns[column],
        (_, Some(property)) => {
            let has_it =
                |&number: &u16| property.entries.iter().any(|it| it.object + 1 == usize::from(number));
            !uses.written_anywhere && uses.written_on.iter().all(has_it)
        }
        _ => false,
    }
}

fn find_words(plan: &Plan, story: &[u8], image: &mut Image) -> Result<(), Vec<Diagnostic>> {
    let dictionary = Dictionary::at(story, image.addresses[&Symbol::Dictionary]);
    for (id, text) in tables::words(plan) {
        let found = dictionary.and_then(|it| it.find(&plan.charset.codec.dictionary_key(&text)));
        let address = found.ok_or_else(|| no_room(&format!("the word `{}`", plan.program.words[id].text)))?;
        image.addresses.insert(Symbol::Word(id), address);
    }
    Ok(())
}

fn no_room(what: &str) -> Vec<Diagnostic> {
    vec![Diagnostic::error(format!("the running story has no room for {what}"))]
}
