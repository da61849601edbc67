//! Writes what play has changed into another story.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::FORMAT;
use super::exported::{Changed, State};
use super::numbers::{Numbers, members, thing_at};
use super::pairing::pair;
use super::renaming::renamed;
use super::schema::{About, Allowed, Cell, Place, Schema, Sort};
use crate::graph::pairs::Layout;
use crate::kind::Kind;
use crate::meaning::{Class, Form, Meaning};

/// Something of play that the new story lacks, or may have wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Loss {
    pub sentence: String,
    pub concern: Concern,
}

/// Who would want to know of a loss.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Concern {
    /// It is of a library's own workings.
    Nobody,
    /// The source no longer has it, which whoever has just edited the source knows.
    Player,
    Everybody,
}

impl Concern {
    fn of_values(about: &About) -> Concern {
        match about.sort {
            // A library's flags and fields describe the author's objects.
            Sort::Flag | Sort::Field => Concern::Everybody,
            Sort::Global | Sort::Table => Concern::Everybody.unless_librarys(about),
        }
    }

    fn unless_librarys(self, about: &About) -> Concern {
        if about.is_librarys { Concern::Nobody } else { self }
    }
}

const NEVER_HAS_IT: &str = "the new story is built on its never having that value";

/// For one flag.
const MOST_FORECASTS: usize = 3;

pub(super) struct Importer<'a> {
    pub schema: &'a Schema,
    pub state: &'a State,
    pub memory: &'a mut [u8],
    pub numbers: Numbers<'a>,
    pub losses: Vec<Loss>,
    /// The state is a guess, which knows what a table or a field may hold but not where.
    is_forecast: bool,
}

/// `memory` is the dynamic memory of the schema's story, which may have been played: all that the state
/// does not mention goes back to its first value. After an error it is as it was.
pub fn import(schema: &Schema, state: &State, memory: &mut [u8]) -> Result<Vec<Loss>, String> {
    import_as(schema, state, memory, false)
}

pub(super) fn import_as(
    schema: &Schema,
    state: &State,
    memory: &mut [u8],
    is_forecast: bool,
) -> Result<Vec<Loss>, String> {
    if state.format != FORMAT {
        return Err(format!("the state has format {}, and only {FORMAT} is known", state.format));
    }
    schema.check(memory)?;
    let state = &*renamed(state, schema);
    let mut importer = Importer {
        schema,
        state,
        memory,
        numbers: Numbers::between(state, schema),
        losses: Vec::new(),
        is_forecast,
    };
    importer.places();
    importer.forest();
    importer.scripts();
    let mut told = FxHashSet::default();
    importer.losses.retain(|loss| told.insert(loss.sentence.clone()));
    Ok(importer.losses)
}

impl Importer<'_> {
    pub fn report(&mut self, sentence: String, concern: Concern) {
        self.losses.push(Loss { sentence, concern });
    }

    /// Where the old story kept no record, what the new one has done so far is the better guess.
    fn reset_places(&mut self, pairs: &[Option<usize>]) {
        let mut is_known = vec![true; self.schema.places.len()];
        for (changed, found) in self.state.places.iter().zip(pairs) {
            if let Some(found) = *found {
                is_known[found] = !changed.is_forgotten;
            }
        }
        for (place, _) in self.schema.places.iter().zip(is_known).filter(|entry| entry.1) {
            for (index, first) in place.first_values() {
                if let (Some(cell), Some(first)) = (place.cell(index), first) {
                    cell.write(self.memory, first);
                }
            }
        }
    }

    fn places(&mut self) {
        let Self { state, schema, .. } = *self;
        let sort = |about: &About| (about.sort, about.is_librarys);
        let old: Vec<_> = state.places.iter().map(|it| (sort(&it.about), &it.about.name)).collect();
        let new: Vec<_> = schema.places.iter().map(|it| (sort(&it.about), &it.about.name)).collect();
        let pairs = pair(&old, &new);
        let taken: FxHashSet<usize> = pairs.iter().flatten().copied().collect();
        let unpaired = (0..new.len()).filter(|index| !taken.contains(index));
        let unpaired: FxHashSet<_> = unpaired.map(|index| (new[index].0, &new[index].1.text)).collect();
        self.reset_places(&pairs);
        for (index, changed) in state.places.iter().enumerate() {
            let about = &changed.about;
            match pairs[index].map(|found| &schema.places[found]) {
                Some(place) if changed.is_forgotten && place.is_kept() => {
                    let reason = "the old story had no use for it, and kept no record";
                    // Most of a library's flags are of no use to most stories.
                    let is_of_use = !(schema.keeps_all && about.is_librarys);
                    self.lose(
                        title(about),
                        reason,
                        if is_of_use { Concern::of_values(about) } else { Concern::Nobody },
                    );
                }
                _ if changed.values.is_empty() => {}
                Some(place) if about.pairs.is_some() || place.about.pairs.is_some() => {
                    self.pairs(changed, place)
                }
                Some(place) if about.is_set() => self.set(changed, place),
                Some(place) => self.values(changed, place),
                None if unpaired.contains(&(sort(about), &about.name.text)) => {
                    let concern = Concern::Everybody.unless_librarys(about);
                    self.lose(title(about), "there is no telling which it now is", concern);
                }
                None => {
                    let concern = Concern::Player.unless_librarys(about);
                    self.lose(title(about), "it is no longer in the story", concern);
                }
            }
        }
    }

    fn values(&mut self, Changed { about, values, .. }: &Changed, place: &Place) {
        let is_of_objects = matches!(about.sort, Sort::Flag | Sort::Field);
        let concern = Concern::of_values(about);
        let mut carried = Vec::new();
        let earlier_losses = self.losses.len();
        for &(index, word) in values {
            if self.is_forecast
                && about.sort == Sort::Flag
                && self.losses.len() >= earlier_losses + MOST_FORECASTS
            {
                break;
            }
            let new_index = match self.numbers.index(index, about.index) {
                Ok(new_index) => new_index,
                Err(_) if is_of_objects => {
                    self.report_gone(index);
                    continue;
                }
                Err(reason) => {
                    self.lose(&self.element(about, index), &reason, concern);
                    continue;
                }
            };
            let word = self.numbers.value(word, about.held_at(index), place.about.held_at(new_index));
            match word.and_then(|word| self.write(place, new_index, word)) {
                Ok(()) => carried.push(index),
                Err(reason) => self.lose(&self.element(about, index), &reason, concern),
            }
        }
        if let Some(reason) = self.doubt(about, &carried, place) {
            self.report(format!("`{}` may now be wrong: {reason}", title(about)), concern);
        }
    }

    /// Why values that have been carried as they were may not mean what they did.
    fn doubt(&self, about: &About, carried: &[u16], place: &Place) -> Option<String> {
        let index = thing_at(*carried.first()?, about.index).1;
        if let Some(doubt) = self.numbers.doubt(index) {
            return Some(format!("its indices were {doubt}"));
        }
        if let Some(doubt) = carried.iter().find_map(|&it| self.numbers.doubt(about.held_at(it).meaning)) {
            return Some(format!("it was {doubt}"));
        }
        // The elements of a queue wrap around at its end, and the rows of a grid are as long as it is wide.
        let has_layout = !about.heads.is_empty() || index.form != Form::Itself;
        let is_resized = about.sort == Sort::Table && about.indices != place.about.indices;
        (has_layout && is_resized).then(|| "its size has changed, and its elements have not moved".into())
    }

    fn set(&mut self, Changed { about, values, .. }: &Changed, place: &Place) {
        let meaning = about.index.in_form(Form::Itself);
        let mut bytes: BTreeMap<u16, u16> = BTreeMap::new();
        for member in values.iter().flat_map(|&(index, bits)| members(index, bits)) {
            let outcome = self.numbers.index(member, meaning).and_then(|number| {
                let bits = bytes.entry(number / 8).or_default();
                self.write(place, number / 8, *bits | 1 << (number % 8))?;
                *bits |= 1 << (number % 8);
                Ok(())
            });
            if let Err(reason) = outcome {
                let member = self.numbers.describe(member, meaning);
                self.report(
                    format!("`{}` could not keep {member}: {reason}", title(about)),
                    Concern::Everybody.unless_librarys(about),
                );
            }
        }
    }

    fn pairs(&mut self, Changed { about, values, .. }: &Changed, place: &Place) {
        let (Some(old), Some(new)) = (&about.pairs, &place.about.pairs) else {
            return self.lose(title(about), "it is now another sort of table", Concern::of_values(about));
        };
        for &(index, word) in values {
            let Some((a, b)) = old.objects_at(index) else { continue };
            let (Some(first), Some(second)) = (self.successor(a), self.successor(b)) else { continue };
            let mut orders = vec![(first, second)];
            orders.extend((old.layout == Layout::Triangle).then_some((second, first)));
            for (first, second) in orders {
                let outcome = match new.index_of(first, second) {
                    Some(index) => self.write_pair(place, index, word),
                    None if word == 0 => Ok(()),
                    None => Err("the new story has no room for that pair".into()),
                };
                if let Err(reason) = outcome {
                    let pair = format!("({} {} {})", title(about), self.object_name(a), self.object_name(b));
                    self.lose(
                        if self.is_forecast { title(about) } else { &pair },
                        &reason,
                        Concern::of_values(about),
                    );
                }
            }
        }
    }

    /// Reports an object that has none.
    fn successor(&mut self, object: u16) -> Option<u16> {
        let found = self.numbers.successor(Class::Object, object);
        if found.is_none() {
            self.report_gone(object);
        }
        found
    }

    /// What the code takes for granted is of the whole byte that holds the pair.
    fn write_pair(&mut self, place: &Place, index: u16, word: u16) -> Result<(), String> {
        let is_possible = match place.cell(index) {
            Some(cell) => {
                let mut byte = [self.memory[usize::from(cell.0)]];
                Cell(0, cell.1).write(&mut byte, word);
                let is_allowed = place.allowed.iter().all(|allowed| self.allows(allowed, byte[0].into()));
                is_allowed && cell.write(self.memory, word)
            }
            None => place.is_written,
        };
        if is_possible || place.first_value(index) == Some(word) { Ok(()) } else { Err(NEVER_HAS_IT.into()) }
    }

    fn write(&mut self, place: &Place, index: u16, word: u16) -> Result<(), String> {
        let is_first = place.first_value(index) == Some(word);
        let is_fixed = place.fixed.iter().any(|indices| indices.contains(&index));
        let is_allowed = || !is_fixed && place.allowed.iter().all(|allowed| self.allows(allowed, word));
        if !(is_first || self.is_forecast && is_known_roughly(place) || is_allowed()) {
            return Err(NEVER_HAS_IT.into());
        }
        match place.cell(index) {
            Some(cell) if cell.write(self.memory, word) => Ok(()),
            None if is_first || !place.is_kept() => Ok(()),
            _ => Err("the new story has no room for it".into()),
        }
    }

    fn allows(&self, Allowed { words, classes }: &Allowed, word: u16) -> bool {
        words.iter().any(|range| range.contains(&word))
            || self.schema.things.iter().any(|thing| thing.number == word && classes.contains(&thing.class))
    }

    fn lose(&mut self, what: &str, reason: &str, concern: Concern) {
        self.report(format!("`{what}` was not carried over: {reason}"), concern);
    }

    pub fn report_gone(&mut self, object: u16) {
        self.report(format!("`{}` is no longer in the story", self.object_name(object)), Concern::Player);
    }

    pub fn object_name(&self, object: u16) -> String {
        self.numbers.describe(object, Meaning::of(Kind::Object))
    }

    /// As the author would read it.
    fn element(&self, about: &About, index: u16) -> String {
        let name = title(about);
        match about.sort {
            Sort::Global => name.into(),
            Sort::Table | Sort::Field if self.is_forecast => name.into(),
            Sort::Table if about.index.form != Form::Itself => format!("(at {name} {index})"),
            Sort::Table => format!("(at {name} {})", self.numbers.describe(index, about.index)),
            Sort::Flag | Sort::Field => format!("({name} {})", self.object_name(index)),
        }
    }
}

/// Whether two builds' ideas of the values that it can have may differ for no good reason.
fn is_known_roughly(Place { about, is_written, .. }: &Place) -> bool {
    let is_exact = match about.sort {
        Sort::Flag => !about.is_librarys,
        _ => matches!(about.holds.kind, Kind::Int | Kind::Bool | Kind::Symbol),
    };
    *is_written && !is_exact
}

fn title(about: &About) -> &str {
    about.title.as_ref().unwrap_or(&about.name.text)
}
