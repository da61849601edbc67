//! A game's rooms, doors and exits, read without running it.

use std::collections::{BTreeMap, HashMap};

use zlisp_compiler::index::{Datum, Index};

use super::Story;
use super::exits::{self, Exit};
use super::records::{Registry, has_flag, is_a, on_one_line, option, records, text_of};

/// A room or a door, by the number of its definition in the index.
pub type PlaceId = usize;

pub struct Geography {
    /// In order of definition.
    pub rooms: Vec<Room>,
    pub doors: BTreeMap<PlaceId, Door>,
    pub exits: Vec<Exit>,
}

pub struct Room {
    pub id: PlaceId,
    pub identifier: String,
    /// Its identifier, if its name cannot be told from the source.
    pub name: String,
    pub is_dark: bool,
    pub is_start: bool,
}

pub struct Door {
    pub name: String,
    pub is_locked: bool,
}

impl Geography {
    pub fn of(index: &Index) -> Geography {
        let mut things = HashMap::new();
        let mut rooms = Vec::new();
        let mut doors = BTreeMap::new();
        for record in records(index, Registry::Things) {
            let Some(id) = record.get("id").and_then(Datum::definition) else { continue };
            things.insert(id, record);
            let identifier = index.definitions[id].name.clone();
            let name = name_of(index, record).unwrap_or_else(|| identifier.clone());
            if is_a(record, "door") {
                doors.insert(id, Door { name: name.clone(), is_locked: has_flag(record, "locked?") });
            }
            if is_a(record, "room") {
                rooms.push(Room {
                    id,
                    identifier,
                    name,
                    is_dark: has_flag(record, "dark?"),
                    is_start: false,
                });
            }
        }
        // The player may begin on a bed, in a room.
        let holder = |id: &usize| option(things.get(id)?, "in")?.definition();
        let mut holders = std::iter::successors(Story::of(index).start, holder).take(things.len());
        if let Some(start) = holders.find_map(|id| rooms.iter().position(|room| room.id == id)) {
            rooms[start].is_start = true;
        }
        let room_ids = rooms.iter().map(|room| room.id).collect();
        let exits = exits::read(index, room_ids, doors.keys().copied().collect());
        Geography { rooms, doors, exits }
    }
}

fn name_of(index: &Index, record: &Datum) -> Option<String> {
    let name = on_one_line(&text_of(index, record.get("name")?)?);
    Some(name).filter(|name| !matches!(name.as_str(), "" | "…"))
}
