//! Makes a small game from a seed: `ways` joins the rooms, `puzzles` makes the conditions that bar
//! them, and `hazards` adds what can go wrong. Nothing here knows whether the result can be won.

mod hazards;
mod puzzles;
mod ways;

use super::dice::Dice;
use super::game::{Game, WON};

const ROOMS: [&str; 5] = ["hall", "yard", "cellar", "attic", "garden"];
const THINGS: [&str; 4] = ["coin", "apple", "ring", "bone"];

/// A game that might have more states than this is passed over, to keep the search cheap.
const MOST_STATES: usize = 1200;

struct Inventor<'a> {
    dice: &'a mut Dice,
    game: Game,
    /// Each is joined to an earlier one, so what lies earlier is likelier to be in reach.
    rooms: &'static [&'static str],
    things: Vec<Thing>,
    containers: Vec<&'static str>,
    /// The room and the direction of each exit.
    exits: Vec<(usize, &'static str)>,
    /// Whether it may have what is meant to be irreversible. Other games have dead ends only by accident.
    is_cruel: bool,
    is_timed: bool,
    /// How many values the doors, switches and counters can have between them.
    settings: usize,
}

#[derive(Clone, Copy)]
struct Thing {
    name: &'static str,
    room: usize,
    can_be_dropped: bool,
}

pub fn game(seed: u64) -> Game {
    let mut dice = Dice::new(seed);
    // These make a game large, so they are settled first, or few games that had them would be kept.
    let (is_cruel, room_count) = (dice.percent(55), dice.between(2, ROOMS.len()));
    let is_timed = is_cruel && dice.percent(35);
    loop {
        let mut inventor = Inventor {
            dice: &mut dice,
            game: Game::default(),
            rooms: &ROOMS[..room_count],
            things: Vec::new(),
            containers: Vec::new(),
            exits: Vec::new(),
            is_cruel,
            is_timed,
            settings: 1,
        };
        inventor.invent();
        if inventor.most_states() <= MOST_STATES {
            return inventor.game;
        }
    }
}

impl Inventor<'_> {
    fn invent(&mut self) {
        for room in self.rooms {
            self.game.define("room", room);
        }
        self.game.state.push("(as int here)".into());
        self.game.allow("wait");
        if self.dice.percent(35) {
            self.chest();
        }
        let count = self.dice.between(1, THINGS.len());
        let has_lamp = count > 1 && self.dice.percent(30);
        let has_bag = count > 2 && self.dice.percent(25);
        for name in &THINGS[..count - usize::from(has_lamp) - usize::from(has_bag)] {
            // The first puzzle needs something to be solved with.
            let room = if self.things.is_empty() { 0 } else { self.any_room() };
            self.portable("thing", name, room);
        }
        if has_bag {
            let room = self.any_room();
            self.portable("container", "bag", room);
            self.containers.push("bag");
        }
        if has_lamp {
            self.darkness();
        }
        self.join_rooms();
        self.goal();
        self.hazards();
        for thing in &self.things {
            for container in self.containers.iter().filter(|&&it| it != thing.name) {
                self.game.allow(format!("put {} in {container}", thing.name));
            }
        }
    }

    fn portable(&mut self, kind: &'static str, name: &'static str, room: usize) {
        let mut thing = Thing { name, room, can_be_dropped: self.dice.percent(70) };
        let mut place = self.rooms[room];
        if self.dice.percent(15) {
            (place, thing.room) = ("player", 0);
        } else if self.game.has("chest") && self.dice.percent(30) {
            (place, thing.room) = ("chest", 0);
        }
        self.game.define(kind, name);
        self.game.add(name, format!(":in {place}"));
        if !thing.can_be_dropped {
            self.game.add(name, "(before :drop (refuse \"You may need it.\"))");
        }
        self.game.state.push(format!("(as int (parent {name}))"));
        self.game.allow(format!("take {name}"));
        self.game.allow(format!("drop {name}"));
        self.things.push(thing);
    }

    fn chest(&mut self) {
        let room = self.room_before(1);
        self.fixture("container", "chest", room);
        self.game.add("chest", ":fixed? true");
        self.containers.push("chest");
        if self.dice.percent(50) {
            self.game.add("chest", ":open? false");
            self.openable("chest");
        }
        if self.dice.percent(30) {
            self.game.add("chest", ":capacity 1");
        }
    }

    fn darkness(&mut self) {
        let dark = self.dice.between(1, self.rooms.len() - 1);
        self.game.add(self.rooms[dark], ":dark? true");
        let room = self.room_before(dark);
        self.portable("thing", "lamp", room);
        self.game.watch("(lit? lamp)");
        if self.dice.percent(40) {
            return self.game.add("lamp", ":lit? true");
        }
        self.game.add("lamp", ":lamp? true");
        self.game.watch("(on? lamp)");
        self.game.allow("switch on lamp");
        self.game.allow("switch off lamp");
        self.settings *= 2;
    }

    fn goal(&mut self) {
        let count = self.rooms.len();
        let mut test = self.condition(count);
        if self.dice.percent(35) {
            test = format!("(and {test} {})", self.condition(count));
        }
        let win = format!("(finish! \"{WON}\" :won true)");
        // To win at the start, one must usually go there and back.
        let room = if self.dice.percent(35) { 0 } else { count - 1 };
        if self.dice.percent(50) {
            self.game.add(self.rooms[room], format!("(on-enter :when {test} {win})"));
        } else {
            self.fixture("scenery", "bell", room);
            self.game.add("bell", format!("(instead :push :when {test} {win})"));
            self.game.allow("push bell");
        }
    }

    fn fixture(&mut self, kind: &'static str, name: &'static str, room: usize) {
        self.game.define(kind, name);
        self.game.add(name, format!(":in {}", self.rooms[room]));
    }

    fn openable(&mut self, name: &str) {
        self.game.watch(&format!("(open? {name})"));
        self.game.allow(format!("open {name}"));
        self.game.allow(format!("close {name}"));
        self.settings *= 2;
    }

    fn any_room(&mut self) -> usize {
        self.dice.below(self.rooms.len())
    }

    /// Now and then it is any room, which may put a key behind its own door.
    fn room_before(&mut self, room: usize) -> usize {
        if self.dice.percent(5) { self.any_room() } else { self.dice.below(room) }
    }

    fn any_thing(&mut self) -> &'static str {
        self.dice.pick(&self.things).name
    }

    /// Where there is none, or now and then, it is any thing.
    fn thing_before(&mut self, room: usize) -> &'static str {
        let mut near = self.things.clone();
        near.retain(|thing| thing.room < room);
        if near.is_empty() || self.dice.percent(5) { self.any_thing() } else { self.dice.pick(&near).name }
    }

    fn can_be_dropped(&self, name: &str) -> bool {
        self.things.iter().any(|thing| thing.name == name && thing.can_be_dropped)
    }

    /// A rough bound.
    fn most_states(&self) -> usize {
        let mut states = self.rooms.len() * self.settings;
        for thing in &self.things {
            let floors = if thing.can_be_dropped { self.rooms.len() } else { 1 };
            states *= floors + 1 + self.containers.len();
        }
        states
    }
}
