//! Where each exit may lead, as far as its source shows.

use std::collections::{BTreeSet, HashMap};

use zlisp_compiler::index::{Datum, Index, Referent, Shape, Sort};

use super::records::{Registry, is_nothing, records, text_of};
use super::{Direction, PlaceId};

pub struct Exit {
    pub room: PlaceId,
    pub direction: Direction,
    /// Whether it is anything but the name of a room or a door.
    pub is_conditional: bool,
    /// The rooms and doors that it gives, or is likely to.
    pub targets: BTreeSet<PlaceId>,
    /// Whether it may also give a variable's value, or a function's result.
    pub is_opaque: bool,
    /// The rooms and doors that it hands to such a function.
    arguments: BTreeSet<PlaceId>,
    /// Those that the function or the variable's definition mentions.
    mentions: BTreeSet<PlaceId>,
}

struct Reader<'a> {
    index: &'a Index,
    rooms: BTreeSet<PlaceId>,
    doors: BTreeSet<PlaceId>,
}

pub(super) fn read(index: &Index, rooms: BTreeSet<PlaceId>, doors: BTreeSet<PlaceId>) -> Vec<Exit> {
    let reader = Reader { index, rooms, doors };
    let mut exits: Vec<_> = records(index, Registry::Exits).iter().filter_map(|it| reader.exit(it)).collect();
    guess_targets(&mut exits);
    exits
}

impl Reader<'_> {
    fn is_place(&self, id: &usize) -> bool {
        self.rooms.contains(id) || self.doors.contains(id)
    }

    fn exit(&self, record: &Datum) -> Option<Exit> {
        let form = record.get("to")?;
        let mut exit = Exit {
            room: record.get("room")?.definition().filter(|room| self.rooms.contains(room))?,
            direction: Direction::named(record.get("direction")?.as_str()?)?,
            is_conditional: !form.definition().is_some_and(|id| self.is_place(&id)),
            targets: BTreeSet::new(),
            is_opaque: false,
            arguments: BTreeSet::new(),
            mentions: BTreeSet::new(),
        };
        self.follow(form, &mut exit);
        Some(exit)
    }

    /// Notes what `form` may give. Tests are passed over.
    fn follow(&self, form: &Datum, exit: &mut Exit) {
        let items = form.items();
        let after = |count: usize| items.get(count..).unwrap_or_default();
        let clauses = |count| after(count).iter().filter_map(|clause| clause.items().last()).collect();
        let results: Vec<&Datum> = match (&form.shape, items.first().and_then(Datum::as_str)) {
            (Shape::List(_), Some("if")) => after(2).iter().collect(),
            (Shape::List(_), Some("or")) => after(1).iter().collect(),
            (Shape::List(_), Some("and" | "when" | "unless" | "do" | "let")) => {
                Vec::from_iter(after(1).last())
            }
            (Shape::List(_), Some("cond")) => clauses(1),
            (Shape::List(_), Some("case")) => clauses(2),
            (Shape::List(_), Some("refuse" | "print" | "println" | "finish!")) => return,
            (Shape::List(_) | Shape::Symbol(..), _) if !is_nothing(form) => return self.note(form, exit),
            _ => return,
        };
        results.into_iter().for_each(|result| self.follow(result, exit));
    }

    fn note(&self, result: &Datum, exit: &mut Exit) {
        if let Some(id) = result.definition().filter(|id| self.is_place(id)) {
            exit.targets.insert(id);
            return;
        }
        let named = result.items().first().unwrap_or(result).definition();
        if matches!(result.shape, Shape::Symbol(..)) && text_of(self.index, result).is_some() {
            return;
        }
        exit.is_opaque = true;
        let is_elsewhere = |id: &usize| self.is_place(id) && *id != exit.room;
        let arguments = result.items().iter().flat_map(|item| item.items().iter().chain([item]));
        exit.arguments.extend(arguments.filter_map(Datum::definition).filter(is_elsewhere));
        exit.mentions.extend(named.into_iter().flat_map(|id| self.mentioned_by(id)).filter(is_elsewhere));
    }

    /// What is named in an author's function or variable.
    fn mentioned_by(&self, id: usize) -> impl Iterator<Item = usize> {
        let index = self.index;
        let definition = &index.definitions[id];
        let form = definition.form.filter(|form| !index.sources.is_library(form.file));
        let references = form.filter(|_| definition.sort != Sort::Object).into_iter().flat_map(|form| {
            let first = index.references.partition_point(|it| it.span < form);
            index.references[first..].iter().take_while(move |it| form.contains(it.span))
        });
        references.filter_map(|it| if let Referent::Definition(id) = it.target { Some(id) } else { None })
    }
}

/// Gives targets to opaque exits, from the places that they mention and from the exits that face them.
fn guess_targets(exits: &mut [Exit]) {
    let by_side: HashMap<_, _> = exits.iter().map(|it| (it.room, it.direction)).zip(0..).collect();
    let facing = |exit: &Exit, room: usize| by_side.get(&(room, exit.direction.opposite())).copied();
    for index in 0..exits.len() {
        let exit = &exits[index];
        let may_lead_back = |room: &usize| {
            let back = facing(exit, *room).map(|back| &exits[back]);
            back.is_some_and(|back| back.is_opaque || back.targets.contains(&exit.room))
        };
        let mut guesses = exit.arguments.clone();
        guesses.extend(exit.mentions.iter().copied().filter(may_lead_back));
        if guesses.is_empty() {
            guesses = exit.mentions.clone();
        }
        exits[index].targets.extend(guesses);
    }
    for index in 0..exits.len() {
        let (exit, room) = (&exits[index], exits[index].room);
        for back in exit.targets.iter().filter_map(|&target| facing(exit, target)).collect::<Vec<_>>() {
            if exits[back].is_opaque && exits[back].room != room {
                exits[back].targets.insert(room);
            }
        }
    }
}
