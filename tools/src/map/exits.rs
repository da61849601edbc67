//! Reading the map from a source, without running it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use zlisp_compiler::index::{Datum, Referent, Shape, Sort};

use super::{Direction, Door, Link, Map, Room, Stub, StubEnd, Way};
use crate::model::records::{Records, on_one_line};

/// Rooms and doors are known by the numbers of their definitions in the index.
struct Reader<'a> {
    records: &'a Records,
    things: HashMap<usize, &'a Datum>,
    /// Each room's place in the map's list.
    rooms: HashMap<usize, usize>,
    doors: BTreeSet<usize>,
}

struct Exit {
    room: usize,
    way: Way,
    /// The rooms and doors that it gives.
    targets: BTreeSet<usize>,
    /// Whether it may also give a variable's value, or a function's result.
    is_opaque: bool,
    /// The rooms and doors that it hands to such a function.
    arguments: BTreeSet<usize>,
    /// Those that the function or the variable's definition mentions.
    mentions: BTreeSet<usize>,
}

/// One way from a room to a room.
#[derive(Clone, Copy)]
struct Passage {
    from: usize,
    to: usize,
    way: Way,
    door: Option<usize>,
}

impl Map {
    pub fn of(records: &Records) -> Map {
        let identified = |record| Some((Datum::get(record, "id")?.definition()?, record));
        let things: Vec<_> = records.all("definitions").iter().filter_map(identified).collect();
        let of_kind = |kind| things.iter().filter(move |thing| is_a(thing.1, kind)).map(|thing| thing.0);
        let reader = Reader {
            records,
            things: things.iter().copied().collect(),
            rooms: of_kind("room").zip(0..).collect(),
            doors: of_kind("door").collect(),
        };
        let mut exits: Vec<_> = records.all("exits").iter().filter_map(|exit| reader.exit(exit)).collect();
        guess_targets(&mut exits);
        let (passages, stubs) = reader.passages(&exits);
        Map {
            title: records.story("title").and_then(|title| records.text(title)).map(|it| on_one_line(&it)),
            rooms: reader.rooms(of_kind("room")),
            links: reader.links(passages),
            stubs,
        }
    }
}

impl Reader<'_> {
    fn rooms(&self, ids: impl Iterator<Item = usize>) -> Vec<Room> {
        let holder = |id: &usize| option(self.things.get(id)?, "in")?.definition();
        let holders = std::iter::successors(self.records.story("start").and_then(Datum::definition), holder);
        let start = holders.take(self.things.len()).find(|id| self.rooms.contains_key(id));
        let room = |id: usize| Room {
            id: self.records.index.definitions[id].name.clone(),
            name: self.name(id),
            is_dark: self.has_flag(id, "dark?"),
            is_start: start == Some(id),
        };
        let mut rooms: Vec<_> = ids.map(room).collect();
        let mut uses = HashMap::<String, usize>::new();
        rooms.iter().for_each(|room| *uses.entry(room.name.clone()).or_default() += 1);
        for room in rooms.iter_mut().filter(|room| uses[&room.name] > 1) {
            room.name = format!("{} ({})", room.name, room.id);
        }
        rooms
    }

    fn name(&self, id: usize) -> String {
        let name = self.things[&id].get("name").and_then(|name| self.records.text(name));
        let name = name.map(|name| on_one_line(&name)).filter(|name| !matches!(name.as_str(), "" | "…"));
        name.unwrap_or_else(|| self.records.index.definitions[id].name.clone())
    }

    fn has_flag(&self, id: usize, flag: &str) -> bool {
        option(self.things[&id], flag).is_some_and(|value| !is_nothing(value))
    }

    fn is_place(&self, id: &usize) -> bool {
        self.rooms.contains_key(id) || self.doors.contains(id)
    }

    fn exit(&self, record: &Datum) -> Option<Exit> {
        let (room, form) = (record.get("room")?.definition()?, record.get("to")?);
        let direction = Direction::named(record.get("direction")?.as_str()?)?;
        let is_plain = form.definition().is_some_and(|id| self.is_place(&id));
        let mut exit = Exit {
            room: Some(room).filter(|room| self.rooms.contains_key(room))?,
            way: Way { direction, is_conditional: !is_plain, synonyms: 0 },
            targets: BTreeSet::new(),
            is_opaque: false,
            arguments: BTreeSet::new(),
            mentions: BTreeSet::new(),
        };
        self.follow(form, &mut exit);
        Some(exit)
    }

    /// Notes what `form` may give. Tests are passed over, as in the library's `results-of`.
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
        if matches!(result.shape, Shape::Symbol(..)) && self.records.text(result).is_some() {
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
        let index = &self.records.index;
        let definition = &index.definitions[id];
        let form = definition.form.filter(|form| !index.sources.is_library(form.file));
        let references = form.filter(|_| definition.sort != Sort::Object).into_iter().flat_map(|form| {
            let first = index.references.partition_point(|it| it.span < form);
            index.references[first..].iter().take_while(move |it| form.contains(it.span))
        });
        references.filter_map(|it| if let Referent::Definition(id) = it.target { Some(id) } else { None })
    }

    fn passages(&self, exits: &[Exit]) -> (Vec<Passage>, Vec<Stub>) {
        let mut sides = HashMap::<usize, BTreeSet<usize>>::new();
        for exit in exits {
            for door in exit.targets.intersection(&self.doors) {
                sides.entry(*door).or_default().insert(exit.room);
            }
        }
        let (mut passages, mut stubs) = (Vec::new(), Vec::new());
        for exit in exits {
            let (from, way, count) = (self.rooms[&exit.room], exit.way, passages.len());
            for target in exit.targets.iter().filter(|&&target| target != exit.room) {
                let far_side = sides.get(target).map(|rooms| rooms.iter().find(|&&room| room != exit.room));
                let door = far_side.map(|_| *target);
                let to = far_side.unwrap_or(Some(target));
                passages.extend(to.map(|to| Passage { from, to: self.rooms[to], way, door }));
            }
            let end = match () {
                () if exit.targets.contains(&exit.room) => StubEnd::SameRoom,
                () if passages.len() > count => continue,
                () if exit.is_opaque || !exit.targets.is_empty() => StubEnd::Unknown,
                () => StubEnd::Refusal,
            };
            stubs.push(Stub { room: from, way, end });
        }
        (passages, stubs)
    }

    /// Pairs each passage with one that comes back: the opposite way if it can, and else any way.
    fn links(&self, mut passages: Vec<Passage>) -> Vec<Link> {
        let mut between = BTreeMap::<_, Vec<Passage>>::new();
        passages.sort_by_key(|passage| passage.way.direction);
        for it in passages {
            let alike = between.entry((it.from.min(it.to), it.from.max(it.to), it.door)).or_default();
            let covers = |other: &&mut Passage| {
                other.from == it.from && other.way.is_conditional <= it.way.is_conditional
            };
            match alike.iter_mut().find(covers).filter(|_| it.way.direction.step().is_none()) {
                Some(other) => other.way.synonyms |= 1 << it.way.direction.0,
                None => alike.push(it),
            }
        }
        let link = |out: Passage, back: Option<Passage>| {
            let door =
                out.door.map(|id| Door { name: self.name(id), is_locked: self.has_flag(id, "locked?") });
            Link { from: out.from, to: out.to, out: out.way, back: back.map(|back| back.way), door }
        };
        let mut links = Vec::new();
        for ((first, ..), passages) in between {
            let (mut outs, mut backs): (Vec<_>, Vec<_>) =
                passages.into_iter().partition(|it| it.from == first);
            for must_oppose in [true, false] {
                outs.retain(|&out| {
                    let fits =
                        |back: &Passage| !must_oppose || back.way.direction == out.way.direction.opposite();
                    let Some(found) = backs.iter().position(fits) else { return true };
                    links.push(link(out, Some(backs.remove(found))));
                    false
                });
            }
            links.extend(outs.into_iter().chain(backs).map(|passage| link(passage, None)));
        }
        links
    }
}

/// Gives targets to opaque exits, from the places that they mention and from the exits that face them.
fn guess_targets(exits: &mut [Exit]) {
    let by_side: HashMap<_, _> = exits.iter().map(|it| (it.room, it.way.direction)).zip(0..).collect();
    let facing = |exit: &Exit, room: usize| by_side.get(&(room, exit.way.direction.opposite())).copied();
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

fn is_a(record: &Datum, kind: &str) -> bool {
    record.get("kinds").is_some_and(|kinds| kinds.items().iter().any(|it| it.as_str() == Some(kind)))
}

/// The last value that a definition gives to a key.
fn option<'a>(record: &'a Datum, key: &str) -> Option<&'a Datum> {
    let pairs = record.get("options")?.items().iter().map(Datum::items);
    pairs.rev().find(|pair| pair.first().and_then(Datum::as_str) == Some(key))?.get(1)
}

fn is_nothing(form: &Datum) -> bool {
    matches!(form.shape, Shape::Nil | Shape::Bool(false))
}
