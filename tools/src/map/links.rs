//! Making the map's links from a game's exits.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use zlisp_compiler::index::Index;

use super::{Compass, Door, Link, Map, Room, Stub, StubEnd, Way};
use crate::model::{Exit, Geography, PlaceId, Story};

struct Joiner<'a> {
    geography: &'a Geography,
    /// Each room's place in the map's list.
    rooms: HashMap<PlaceId, usize>,
}

/// One way from a room to a room.
#[derive(Clone, Copy)]
struct Passage {
    from: usize,
    to: usize,
    way: Way,
    door: Option<PlaceId>,
}

impl Map {
    pub fn of(index: &Index) -> Map {
        let geography = &Geography::of(index);
        let joiner =
            Joiner { geography, rooms: geography.rooms.iter().map(|room| room.id).zip(0..).collect() };
        let (passages, stubs) = joiner.passages(&geography.exits);
        Map {
            title: Story::of(index).title.and_then(|title| title.on_one_line()),
            rooms: rooms_of(geography),
            links: joiner.links(passages),
            stubs,
        }
    }

    /// The rooms' identifiers, in the order in which they are drawn.
    pub(crate) fn room_ids(&self) -> Vec<String> {
        self.rooms.iter().map(|room| room.id.clone()).collect()
    }

    pub fn has_rooms(&self) -> bool {
        !self.rooms.is_empty()
    }
}

fn rooms_of(geography: &Geography) -> Vec<Room> {
    let mut uses = HashMap::<&str, usize>::new();
    for room in &geography.rooms {
        *uses.entry(&room.name).or_default() += 1;
    }
    let mut rooms = Vec::new();
    for room in &geography.rooms {
        let id = room.identifier.clone();
        let name = if uses[&*room.name] > 1 { format!("{} ({id})", room.name) } else { room.name.clone() };
        rooms.push(Room { id, name, is_dark: room.is_dark, is_start: room.is_start });
    }
    rooms
}

impl Joiner<'_> {
    fn passages(&self, exits: &[Exit]) -> (Vec<Passage>, Vec<Stub>) {
        let mut sides = HashMap::<PlaceId, BTreeSet<PlaceId>>::new();
        for exit in exits {
            for door in exit.targets.iter().filter(|id| self.geography.doors.contains_key(id)) {
                sides.entry(*door).or_default().insert(exit.room);
            }
        }
        let (mut passages, mut stubs) = (Vec::new(), Vec::new());
        for exit in exits {
            let from = self.rooms[&exit.room];
            let way = Way { direction: exit.direction, is_conditional: exit.is_conditional, synonyms: 0 };
            let count = passages.len();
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
                Some(other) => other.way.synonyms |= 1 << it.way.direction as u16,
                None => alike.push(it),
            }
        }
        let link = |out: Passage, back: Option<Passage>| {
            let door = out.door.map(|id| &self.geography.doors[&id]);
            let door = door.map(|it| Door { name: it.name.clone(), is_locked: it.is_locked });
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
