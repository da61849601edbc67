//! The world of the game in play: its objects, its scripts and its map.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use zlisp_compiler::Kind;
use zlisp_compiler::debug_map::without_number;
use zlisp_zcode::object::Link;

use super::place::place;
use super::playthrough::Playthrough;
use crate::map::{self, Map};
use crate::model;

pub fn world(playthrough: &Playthrough) -> Value {
    let (live, index) = (&playthrough.live, playthrough.index());
    let (machine, debug) = (&live.player.machine, &live.program().story().debug);
    let mut names = BTreeMap::new();
    for definition in &index.definitions {
        names.extend(definition.object.zip(definition.span));
    }
    let mut objects = Vec::new();
    for object in 1..=debug.objects.len() as u16 {
        let own_name = names.get(&object).filter(|span| !index.sources.is_library(span.file));
        objects.push(json!({
            "name": without_number(&live.describe(Kind::Object, object)),
            "title": without_number(&live.player.symbols.printed_name(machine, object).unwrap_or_default()),
            "parent": machine.link(object, Link::Parent),
            "properties": live.properties(object, index),
            "place": own_name.map(|&span| place(&index.sources, span)),
        }));
    }
    let [player, room] = model::whereabouts(debug, index, machine.memory());
    let scripts = live.program().running_scripts(machine.memory());
    json!({ "objects": objects, "scripts": scripts, "player": player, "room": room })
}

/// Null for a game with no rooms.
pub fn map(playthrough: &Playthrough) -> Value {
    // An exit that is worked out in play is drawn from the rooms that it mentions, which only a whole index knows.
    let map = Map::of(&playthrough.live.source().index());
    json!(map.has_rooms().then(|| json!({ "svg": map::svg(&map), "rooms": map.room_ids() })))
}
