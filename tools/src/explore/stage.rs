//! Makes the keys to press in a game that uses `stage`.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use zlisp_compiler::debug_map::Name;
use zlisp_compiler::index::{Datum, Shape};
use zlisp_vm::Key;

use super::front_end::{FrontEnd, Move, Offer, Prompt, Purpose, Wish};
use super::interests::{Form, Forms};
use super::player::MOST_INSTRUCTIONS;
use super::repertoire::{self, Repertoire};
use super::view::View;
use super::world::{DIRECTIONS, Object, Variable, World, strings_in};
use crate::play::{Player, Step};

pub struct Stage<'a> {
    world: &'a World<'a>,
    repertoire: Repertoire<'a>,
    verbs: BTreeMap<&'a str, Verb>,
    exits: BTreeMap<Object, Vec<&'static str>>,
    /// The globals that hold the routines that say what the letters and the digits stand for.
    finders: [Variable; 2],
}

struct Verb {
    key: char,
    label: String,
    /// The word before its second object, if it can have one.
    link: Option<String>,
}

const EXIT_KEYS: &str = "1234567890-=";

/// In place of an action: keys that make no sentence, by their labels.
const WAIT: &str = "wait a second";
const TICK: &str = "wait a tick";
const SKIP: &str = "skip the scene";
const SWITCH: &str = "switch character";

impl<'a> Stage<'a> {
    pub fn new(world: &'a World) -> Stage<'a> {
        let verb = |record: &'a Datum| {
            let Shape::Char(key) = record.get("key")?.shape else { return None };
            let text = |key| record.get(key).map(|it| strings_in(it).to_lowercase());
            Some((record.get("action")?.as_str()?, Verb { key, label: text("label")?, link: text("link") }))
        };
        let verbs: BTreeMap<_, _> = world.registry("verbs").iter().filter_map(verb).collect();
        let forms_of = |verb: &Verb| {
            (1..=1 + usize::from(verb.link.is_some()))
                .map(|object_count| Form { object_count, ..Form::default() })
                .collect()
        };
        let mut forms: Forms =
            verbs.iter().map(|(action, verb)| (action.to_string(), forms_of(verb))).collect();
        forms.insert("go".into(), BTreeSet::from([Form { has_direction: true, ..Form::default() }]));
        let (repertoire, exits) = (Repertoire::new(world, forms), repertoire::exits(world));
        Stage {
            world,
            repertoire,
            verbs,
            exits,
            finders: ["choice-finder", "exit-finder"].map(|name| world.global(name)),
        }
    }

    /// What the library's verbs give an effect.
    fn standard(&self, view: &View, things: &[Object]) -> Vec<Wish<'static>> {
        let (is, is_not, player) =
            (|x, flag| view.may_be(x, flag), |x, flag| view.may_not_be(x, flag), view.player());
        let exits = self.exits.get(&view.here()).into_iter().flatten();
        let mut wishes: Vec<_> = exits.map(|word| Wish { word, ..Wish::new("go", [0; 2]) }).collect();
        let mut wish = |action, objects, is_possible: bool| {
            wishes.extend(is_possible.then(|| Wish::new(action, objects)))
        };
        for &x in things {
            let (alone, key) = ([x, 0], view.field("key", x));
            wish("take", alone, is_not(x, "fixed?") && is_not(x, "person?") && view.may_be_out_of(x, player));
            wish("use", [key, x], is(x, "locked?") && things.contains(&key));
            wish("open", alone, is(x, "openable?") && is_not(x, "open?"));
            wish("close", alone, is(x, "openable?") && is(x, "open?"));
            if is(x, "playable?") {
                wish("talk", alone, true);
                things.iter().for_each(|&gift| wish("give", [gift, x], view.may_be_in(gift, player)));
            }
        }
        wishes
    }

    fn sentence(&self, wish: Wish, offer: &Offer, memory: &[u8]) -> Option<(String, Vec<char>)> {
        if wish.action == "go" {
            let key =
                EXIT_KEYS.chars().zip(&offer.ways).find(|(_, way)| **way == wish.word).map(|found| found.0);
            return Some((format!("go {}", wish.word), vec![key?]));
        }
        let letter = |object| {
            ('a'..='z')
                .chain('A'..='Z')
                .zip(&offer.things)
                .find(|(_, it)| **it == object)
                .map(|found| found.0)
        };
        let (verb, [noun, second]) = (self.verbs.get(wish.action)?, wish.objects);
        let mut label = format!("{} {}", verb.label, self.world.unique_name(noun));
        let mut keys = vec![verb.key, letter(noun)?];
        match &verb.link {
            Some(link) if second != 0 => {
                label += &format!(" {link} {}", self.world.unique_name(second));
                keys.push(letter(second)?);
            }
            Some(_) if self.world.parent(memory, noun) == self.world.player.get(memory) => keys.push('.'),
            _ => {}
        }
        Some((label, keys))
    }
}

impl FrontEnd for Stage<'_> {
    fn offer(&self, player: &mut Player) -> Offer {
        let [things, ways] = self.finders.map(|finder| {
            let routine = finder.get(player.machine.memory());
            (0..)
                .map_while(|index| {
                    player.value_of(routine, &[index], MOST_INSTRUCTIONS).ok().filter(|&it| it != 0)
                })
                .collect::<Vec<_>>()
        });
        let way = |keyword: u16| {
            DIRECTIONS.into_iter().find(|&way| {
                self.world.map.keywords.get(usize::from(keyword) - 1).is_some_and(|it| **it == *way)
            })
        };
        Offer { things, ways: ways.into_iter().filter_map(way).collect() }
    }

    fn wishes(&self, view: &View, things: &[Object]) -> Vec<(Wish<'_>, Purpose)> {
        let plain = |action, purpose| (Wish::new(action, [0; 2]), purpose);
        if self.world.cutscenes.get(view.memory) != 0 {
            return vec![plain(SKIP, Purpose::Wait)];
        }
        let mut wishes = vec![plain(WAIT, Purpose::Wait), plain(TICK, Purpose::Rare)];
        let has_cast = self.world.objects().any(|it| it != view.player() && view.may_be(it, "playable?"));
        wishes.extend(has_cast.then(|| plain(SWITCH, Purpose::Useful)));
        let things: Vec<_> = things.iter().copied().filter(|&it| it != view.player()).collect();
        for (wish, purpose) in self.repertoire.wishes(view, &things, |_, things| self.standard(view, things))
        {
            // The entry for a pair may stand in either of its things, but the first must be carried.
            let [x, y] = wish.objects;
            let pairs = [[x, y], [y, x]]
                .into_iter()
                .filter(|pair| x != y && y != 0 && view.may_be_in(pair[0], view.player()));
            wishes.extend(
                pairs.chain((y == 0).then_some([x, 0])).map(|objects| (Wish { objects, ..wish }, purpose)),
            );
        }
        wishes.retain(|(wish, _)| wish.actor == 0);
        wishes
    }

    fn spell(&self, wish: Wish, purpose: Purpose, offer: &Offer, memory: &[u8]) -> Vec<Move> {
        let (label, keys) = match wish.action {
            TICK => return vec![Move::new(TICK, Step::Wait(Duration::from_millis(100)), purpose)],
            WAIT => (WAIT.into(), vec!['z']),
            SKIP => (SKIP.into(), vec!['.']),
            SWITCH => (SWITCH.into(), vec!['x']),
            _ => match self.sentence(wish, offer, memory) {
                Some(sentence) => sentence,
                None => return Vec::new(),
            },
        };
        let step = Step::Keys(keys.into_iter().map(Key::Character).collect());
        vec![Move { has_objects: wish.object_count() > 0, ..Move::new(label, step, purpose) }]
    }

    fn prompt(&self, functions: &[&str], wants_line: bool) -> Prompt {
        match wants_line {
            true => Prompt::OtherLine,
            false if functions.starts_with(&["read-key-within", "play"]) => Prompt::Command,
            false => Prompt::OtherKey,
        }
    }

    fn is_scratch(&self, name: &Name) -> bool {
        self.world
            .library_file(name.span)
            .is_some_and(|file| ["stage/panel.zl", "stage/sentences.zl"].contains(&file))
    }

    fn needs_visits(&self) -> bool {
        false
    }

    fn misunderstood(&self, _: &Move, _: &[u8]) -> bool {
        false
    }

    fn reductions(&self) -> Vec<String> {
        let mut reductions = self.repertoire.reductions();
        reductions.push("no time passes while a sentence is built, and a wait lasts a whole second".into());
        reductions
    }

    fn blind_spots(&self) -> Vec<String> {
        Vec::new()
    }
}
