//! Reads what play has changed.

use std::collections::BTreeSet;

use super::exported::{Changed, State};
use super::name::Thing;
use super::numbers::{members, thing_at};
use super::schema::{Place, Schema, Storage};
use super::{FORMAT, forest, scripts};
use crate::meaning::{Class, Form, Meaning};

/// `memory` is that of the schema's story, from address 0 to at least the end of dynamic memory.
pub fn export(schema: &Schema, memory: &[u8]) -> Result<State, String> {
    schema.check(memory)?;
    let (moved, holders) = forest::changes(schema, memory);
    let mut state = State {
        format: FORMAT,
        checksum: schema.checksum,
        renames: schema.renames.clone(),
        things: Vec::new(),
        places: changed_places(schema, memory),
        moved,
        holders,
        scripts: scripts::running(schema, memory),
    };
    state.things = Mentions::of(&state).with_namesakes(&schema.things);
    Ok(state)
}

fn changed_places(schema: &Schema, memory: &[u8]) -> Vec<Changed> {
    let changes: Vec<_> = schema.places.iter().map(|place| changed_values(place, memory)).collect();
    let mut wanted = BTreeSet::new();
    for (place, values) in schema.places.iter().zip(&changes) {
        if !values.is_empty() || place.storage == Storage::Forgotten {
            wanted.insert(&place.about.name.text);
        }
    }
    let mut changed = Vec::new();
    for (place, values) in schema.places.iter().zip(changes) {
        if wanted.contains(&place.about.name.text) {
            let is_forgotten = place.storage == Storage::Forgotten;
            changed.push(Changed { about: place.about.clone(), values, is_forgotten });
        }
    }
    changed
}

fn changed_values(place: &Place, memory: &[u8]) -> Vec<(u16, u16)> {
    let mut values = Vec::new();
    for (index, first) in place.first_values() {
        if let Some(value) = place.cell(index).map(|cell| cell.read(memory))
            && Some(value) != first
        {
            values.push((index, value));
        }
    }
    values
}

/// The things that a state's words may stand for.
#[derive(Default)]
struct Mentions {
    things: BTreeSet<(Class, u16)>,
    whole_classes: BTreeSet<Class>,
}

impl Mentions {
    fn of(state: &State) -> Self {
        let mut mentions = Self::default();
        for Changed { about, values, .. } in &state.places {
            for &(index, word) in values {
                if let Some((first, second)) = about.pairs.as_ref().and_then(|it| it.objects_at(index)) {
                    mentions.things.extend([(Class::Object, first), (Class::Object, second)]);
                    continue;
                }
                if about.is_set() {
                    for member in members(index, word) {
                        mentions.add(member, about.index.in_form(Form::Itself));
                    }
                    continue;
                }
                let (number, meaning) = thing_at(index, about.index);
                mentions.add(number, meaning);
                mentions.add(word, about.held_at(index).meaning);
            }
        }
        for &(object, holder) in &state.moved {
            mentions.things.extend([(Class::Object, object), (Class::Object, holder)]);
        }
        for (holder, children) in &state.holders {
            mentions.things.extend(children.iter().chain([holder]).map(|&object| (Class::Object, object)));
        }
        for running in &state.scripts {
            mentions.things.insert((Class::Script, running.script));
            for call in &running.calls {
                mentions.things.insert((Class::Script, call.script));
                for value in &call.variables {
                    mentions.add(value.word.unwrap_or(0), value.holds.meaning);
                }
            }
        }
        mentions
    }

    fn add(&mut self, word: u16, meaning: Meaning) {
        for class in meaning.classes() {
            if meaning.form == Form::Itself {
                self.things.insert((class, word));
            } else if !class.is_address() {
                // Such a word is still right only if all of them keep their numbers.
                self.whole_classes.insert(class);
            }
        }
    }

    fn with_namesakes(&self, all: &[Thing]) -> Vec<Thing> {
        let mut wanted = BTreeSet::new();
        for thing in all {
            if self.whole_classes.contains(&thing.class) || self.things.contains(&(thing.class, thing.number))
            {
                wanted.insert((thing.class, &thing.name.text));
            }
        }
        all.iter().filter(|thing| wanted.contains(&(thing.class, &thing.name.text))).cloned().collect()
    }
}
