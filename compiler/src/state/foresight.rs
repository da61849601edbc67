//! What games of one story would lose in another, found by importing all that play could have changed.

use rustc_hash::FxHashSet;

use super::FORMAT;
use super::exported::{Call, Changed, Running, State, Value};
use super::import::{Loss, import_as};
use super::name::Thing;
use super::schema::{Home, Place, Schema, Sort, Step, Storage};

/// A range of allowed values that is longer than this stands for "any number", and says nothing of play.
const MOST_VALUES: usize = 256;

/// `story` is the one that `new` describes. Each loss is one that some game may have, and few will have all.
pub fn foresee(old: &Schema, old_story: &[u8], new: &Schema, story: &[u8]) -> Result<Vec<Loss>, String> {
    old.check(old_story)?;
    let names: FxHashSet<_> = new.things.iter().map(|thing| (thing.class, &thing.name)).collect();
    let lasting: Vec<_> =
        old.things.iter().filter(|thing| names.contains(&(thing.class, &thing.name))).collect();
    let state = State {
        format: FORMAT,
        checksum: old.checksum,
        renames: old.renames.clone(),
        things: old.things.clone(),
        places: old.places.iter().map(|place| possible_changes(old, &lasting, place)).collect(),
        moved: (1..=old.parents.len() as u16).map(|object| (object, 0)).collect(),
        holders: Vec::new(),
        scripts: old.steps.iter().flat_map(|step| possible_runs(old, step)).collect(),
    };
    import_as(new, &state, &mut story.to_vec(), true)
}

fn possible_changes(schema: &Schema, lasting: &[&Thing], place: &Place) -> Changed {
    let mut values = Vec::new();
    let candidates = possible_values(schema, lasting, place);
    for (index, first) in place.first_values() {
        let is_fixed = place.fixed.iter().any(|indices| indices.contains(&index));
        if !place.is_written || is_fixed || place.cell(index).is_none() {
            continue;
        }
        // Whether a value can be carried seldom depends on the index, so only the first tries them all.
        let wanted = if values.is_empty() { candidates.len() } else { 1 };
        let changes = candidates.iter().filter(|&&value| Some(value) != first).take(wanted);
        values.extend(changes.map(|&value| (index, value)));
    }
    Changed { about: place.about.clone(), values, is_forgotten: place.storage == Storage::Forgotten }
}

/// All that the old build knew the place to be limited to, or else a sample of the `lasting` things.
fn possible_values(schema: &Schema, lasting: &[&Thing], place: &Place) -> Vec<u16> {
    if place.about.sort == Sort::Flag || place.about.pairs.is_some() {
        return vec![0, 1];
    }
    let meaning = place.about.holds.meaning;
    let is_meant = |&word: &u16| {
        let is_it = |thing: &Thing| thing.number == word && meaning.has(thing.class);
        word == 0 || meaning.may_be_plain() || schema.things.iter().any(is_it)
    };
    for allowed in place.allowed.iter().filter(|allowed| allowed.classes.is_empty()) {
        let mut words: Vec<u16> = allowed.words.iter().cloned().flatten().take(MOST_VALUES + 1).collect();
        if words.len() <= MOST_VALUES {
            words.retain(is_meant);
            return words;
        }
    }
    // One value other than the first is enough to show that the place has gone, or holds another kind.
    if !meaning.has_things() {
        return vec![1, 2];
    }
    let samples = lasting.iter().filter(|thing| meaning.has(thing.class));
    samples.take(2).map(|thing| thing.number).collect()
}

/// The script at each of its waits. One that only others call is tried as they would call it.
fn possible_runs(schema: &Schema, step: &Step) -> Vec<Running> {
    let instances = schema.slots.iter().filter(|slot| slot.script == step.script).count();
    let mut runs = Vec::new();
    for state in &step.states {
        let Some(wait) = state.wait else { continue };
        let mut variables = Vec::new();
        for variable in &state.variables {
            let word = match variable.home {
                Home::Word(_) => Some(0),
                Home::Constant(word) => Some(word),
                Home::Nowhere => None,
            };
            variables.push(Value { name: variable.name, holds: variable.holds, word });
        }
        let calls = vec![Call { script: step.script, wait, waits: step.waits.clone(), variables }];
        runs.push(Running { script: step.script, instance: instances.checked_sub(1), pause: 0, calls });
    }
    runs
}
