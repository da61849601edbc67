//! Exits and doors.

use super::Inventor;

const DIRECTIONS: [[&str; 2]; 6] = [
    ["north", "south"],
    ["south", "north"],
    ["east", "west"],
    ["west", "east"],
    ["up", "down"],
    ["down", "up"],
];
const DOORS: [&str; 2] = ["gate", "hatch"];

impl Inventor<'_> {
    pub(super) fn join_rooms(&mut self) {
        for to in 1..self.rooms.len() {
            let from = if self.dice.percent(60) { to - 1 } else { self.dice.below(to) };
            self.join(from, to);
        }
        // A way round can make a one-way exit harmless.
        let (from, to) = (self.any_room(), self.any_room());
        if from > to {
            let [out, _] = self.free_directions(from, to);
            let is_barred = self.dice.percent(40);
            self.way(from, out, to, is_barred);
        }
    }

    fn join(&mut self, from: usize, to: usize) {
        let [out, back] = self.free_directions(from, to);
        let door = DOORS.into_iter().find(|door| !self.game.has(door));
        if let Some(door) = door.filter(|_| self.dice.percent(25)) {
            self.door(door, to);
            self.exit(from, out, door);
            self.exit(to, back, door);
            return;
        }
        let is_barred = self.dice.percent(45);
        self.way(from, out, to, is_barred);
        if !(self.is_cruel && self.dice.percent(25)) {
            let is_barred = self.is_cruel && self.dice.percent(15);
            self.way(to, back, from, is_barred);
        }
    }

    fn way(&mut self, from: usize, direction: &'static str, to: usize, is_barred: bool) {
        let mut value = self.rooms[to].to_owned();
        if is_barred {
            value = format!("(if {} {value} \"Not now.\")", self.condition(from.max(to)));
        }
        self.exit(from, direction, &value);
    }

    fn door(&mut self, door: &'static str, beyond: usize) {
        let key = self.thing_before(beyond);
        self.game.define("door", door);
        self.game.add(door, format!(":key {key} :locked? {}", self.dice.percent(80)));
        self.openable(door);
        self.game.watch(&format!("(locked? {door})"));
        self.game.allow(format!("unlock {door} with {key}"));
        self.game.allow(format!("lock {door} with {key}"));
        self.settings += self.settings / 2;
        if self.is_cruel && self.dice.percent(30) {
            let slam = format!("(on-enter (set! (open? {door}) false) (set! (locked? {door}) true))");
            self.game.add(self.rooms[beyond], slam);
        }
    }

    fn exit(&mut self, from: usize, direction: &'static str, value: &str) {
        self.game.add(self.rooms[from], format!(":{direction} {value}"));
        self.game.allow(direction);
        self.exits.push((from, direction));
    }

    /// The two rooms have at most five exits between them that could be in the way.
    fn free_directions(&self, from: usize, to: usize) -> [&'static str; 2] {
        let is_free = |&[out, back]: &[&str; 2]| {
            !self.exits.contains(&(from, out)) && !self.exits.contains(&(to, back))
        };
        DIRECTIONS.into_iter().find(is_free).unwrap()
    }
}
