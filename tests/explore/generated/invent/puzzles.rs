//! Conditions, each with the means to meet it.

use super::super::game::LOST;
use super::Inventor;

impl Inventor<'_> {
    /// A test that can usually be met in the rooms before `room`.
    pub(super) fn condition(&mut self, room: usize) -> String {
        let (thing, place) = (self.thing_before(room), self.room_before(room));
        // To part with the only thing would too often leave no win.
        let can_spare = self.things.len() > 1;
        match self.dice.below(12) {
            0 => format!("(not (carried? {}))", self.any_thing()),
            1 => format!("(or (carried? {thing}) (carried? {}))", self.any_thing()),
            2 if self.can_be_dropped(thing) => format!("(in? {thing} {})", self.rooms[place]),
            3 if !self.game.has("lever") => self.lever(place),
            4 if !self.game.has("wheel") => self.wheel(place),
            5 if !self.game.has("troll") && can_spare => self.troll(place, thing),
            6 if !self.game.has("slot") => self.slot(place, thing),
            7 if !self.game.has("die") => self.die(place),
            8 | 9 if !self.containers.is_empty() => self.stowed(thing),
            10 if self.game.has("lamp") => "(and (carried? lamp) (lit? lamp))".into(),
            _ => format!("(carried? {thing})"),
        }
    }

    fn lever(&mut self, room: usize) -> String {
        self.fixture("scenery", "lever", room);
        self.settings *= 2;
        if self.dice.percent(50) {
            self.game.add("lever", ":switchable? true");
            self.game.watch("(on? lever)");
            self.game.allow("switch on lever");
            self.game.allow("switch off lever");
            return "(on? lever)".into();
        }
        let value = self.dice.pick(&["1", "(- 1 pulled)"]);
        self.game.variable("pulled", 0);
        self.game.add("lever", format!("(instead :pull (set! pulled {value}) (println \"Clunk.\"))"));
        self.game.allow("pull lever");
        "(= pulled 1)".into()
    }

    /// In a cruel game it may be a ratchet, which can be turned too far.
    fn wheel(&mut self, room: usize) -> String {
        let most = self.dice.between(2, 3);
        let next = match self.is_cruel && self.dice.percent(50) {
            true => format!("(min (+ notch 1) {most})"),
            false => format!("(mod (+ notch 1) {})", most + 1),
        };
        self.fixture("scenery", "wheel", room);
        self.game.variable("notch", 0);
        self.game.add("wheel", format!("(instead :turn (set! notch {next}) (println \"Click.\"))"));
        self.game.allow("turn wheel");
        self.settings *= most + 1;
        format!("({} notch {})", self.dice.pick(&["=", ">="]), self.dice.between(1, most))
    }

    /// In a cruel game he may keep whatever he is given.
    fn troll(&mut self, room: usize, toll: &str) -> String {
        let only =
            if self.is_cruel && self.dice.percent(50) { String::new() } else { format!(":of {toll} ") };
        self.fixture("person", "troll", room);
        self.game.add("troll", format!("(after :give {only}:with self (println \"He grunts.\"))"));
        for thing in &self.things {
            self.game.allow(format!("give {} to troll", thing.name));
        }
        format!("(in? {toll} troll)")
    }

    fn slot(&mut self, room: usize, token: &str) -> String {
        self.fixture("container", "slot", room);
        self.containers.push("slot");
        self.game.add("slot", ":fixed? true");
        self.game.variable("paid", 0);
        self.settings *= 2;
        let loss = if self.is_cruel && self.dice.percent(60) { "(remove! noun) " } else { "" };
        let rule = format!("(after :put-in :of {token} :with self {loss}(set! paid 1) (println \"Ping.\"))");
        self.game.add("slot", rule);
        if self.dice.percent(50) {
            let rule = format!("(before :put-in :with self :when (not= noun {token}) (refuse \"No fit.\"))");
            self.game.add("slot", rule);
        }
        "(= paid 1)".into()
    }

    fn die(&mut self, room: usize) -> String {
        let otherwise = match self.dice.below(if self.is_cruel { 4 } else { 2 }) {
            0 => "(set! luck 0)".into(),
            1 => format!("(finish! \"{LOST}\")"),
            2 => "(set! luck 2)".into(),
            _ => format!("(remove! {})", self.any_thing()),
        };
        let sides = self.dice.between(2, 3);
        let throw =
            format!("(if (= (random {sides}) {}) (set! luck 1) {otherwise})", self.dice.between(1, sides));
        self.fixture("scenery", "die", room);
        self.game.variable("luck", 0);
        self.game.add("die", format!("(instead :push :when (< luck 2) (println \"It rolls.\") {throw})"));
        self.game.allow("push die");
        self.settings *= 3;
        "(= luck 1)".into()
    }

    fn stowed(&mut self, thing: &str) -> String {
        match self.dice.pick(&self.containers) {
            container if container == thing => format!("(child {container})"),
            container => format!("(in? {thing} {container})"),
        }
    }
}
