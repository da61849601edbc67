//! Deaths, losses and limits.

use super::super::game::LOST;
use super::Inventor;

impl Inventor<'_> {
    pub(super) fn hazards(&mut self) {
        if self.dice.percent(25) {
            self.death();
        }
        if self.is_cruel && self.dice.percent(50) {
            self.loss();
        }
        // Never both: what TAKE ALL took would depend on the order of things, which is no part of a state.
        if self.is_timed {
            self.clock();
        } else if self.things.len() > 1 && self.dice.percent(30) {
            let most = self.dice.between(1, self.things.len() - 1);
            self.game.forms.push(format!("(at-start (set! (capacity player) {most}))"));
        }
    }

    fn death(&mut self) {
        let room = self.dice.between(1, self.rooms.len() - 1);
        let (room, thing) = (self.rooms[room], self.thing_before(room));
        let rule = match self.dice.below(3) {
            0 => format!("on-enter :when (not (carried? {thing}))"),
            1 if self.game.has("lamp") => "each-turn :when (not (light?))".into(),
            _ => {
                self.game.allow("jump");
                "instead :jump".into()
            }
        };
        self.game.add(room, format!("({rule} (finish! \"{LOST}\"))"));
    }

    fn loss(&mut self) {
        let (thing, room) = (self.any_thing(), self.any_room());
        match self.dice.below(5) {
            0 => {
                self.game.add(thing, ":edible? true");
                self.game.allow(format!("eat {thing}"));
            }
            1 => {
                self.game.add(thing, "(instead :attack (remove! self) (println \"It breaks.\"))");
                self.game.allow(format!("attack {thing}"));
            }
            2 => self.game.add(self.rooms[room], "(after :drop (remove! noun) (println \"It sinks.\"))"),
            3 => {
                let den = self.dice.pick(self.rooms);
                let theft = format!("(on-enter :when (carried? {thing}) (move! {thing} {den}))");
                self.game.add(self.rooms[room], theft);
            }
            _ => {
                self.fixture("container", "well", room);
                self.containers.push("well");
                self.game.add("well", ":fixed? true");
                self.game.add("well", "(after :put-in :with self (remove! noun) (println \"Splash.\"))");
            }
        }
    }

    fn clock(&mut self) {
        // Where turns count, these do what single commands cannot.
        self.game.allow("take all");
        self.game.allow("drop all");
        let mut limit = self.rooms.len() + self.dice.between(3, 8);
        if self.game.has("lamp") && self.dice.percent(70) {
            limit -= 1;
            self.game.variable("fuel", limit);
            let burn = "(each-turn :when (lit? lamp) (set! fuel (max 0 (- fuel 1))) \
                        (when (= fuel 0) (set! (lit? lamp) false)))";
            self.game.forms.push(burn.into());
        } else if self.dice.percent(40) {
            let room = self.dice.pick(self.rooms);
            self.game.variable("fuse", 0);
            self.game.add(room, "(on-enter :when (= fuse 0) (set! fuse 1))");
            let burn =
                format!("(each-turn :when (> fuse 0) (when (> (inc! fuse) {limit}) (finish! \"{LOST}\")))");
            self.game.forms.push(burn);
        } else {
            self.game.state.push(format!("(min turns {limit})"));
            self.game.forms.push(match self.dice.percent(50) {
                true => format!("(each-turn :when (>= turns {limit}) (finish! \"{LOST}\"))"),
                false => format!("(before :go :when (>= turns {limit}) (refuse \"The tide is in.\"))"),
            });
        }
        self.settings *= limit;
    }
}
