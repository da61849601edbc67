//! Makes the commands to try in a game that uses `adventure`. `grammar` says how to type an action.

mod grammar;
mod numbers;
mod standard;

use std::collections::BTreeMap;

use zlisp_compiler::debug_map::Name;
use zlisp_compiler::index::{Datum, Shape};

use self::grammar::{Grammar, Part, Pattern};
use self::numbers::Numbers;
use super::front_end::{FrontEnd, Move, Offer, Prompt, Purpose, Wish};
use super::interests::{self, Forms};
use super::repertoire::{self, Repertoire};
use super::view::View;
use super::world::{Object, Variable, World, is_true, object_named, option, strings_in};
use crate::play::Player;

pub struct Parser<'a> {
    world: &'a World<'a>,
    repertoire: Repertoire<'a>,
    grammar: Grammar,
    numbers: Numbers,
    /// By object number.
    names: Vec<String>,
    exits: BTreeMap<Object, Vec<&'static str>>,
    /// The numbers of the lines that each person's menu can have.
    choices: BTreeMap<Object, Vec<String>>,
    /// For each room, the commands that examine those of its `:scenery` words that run code.
    details: BTreeMap<Object, Vec<String>>,
    question: Variable,
    trouble: Variable,
    in_the_dark: Variable,
    talking_to: Variable,
}

/// In place of an action: the wish's word is the whole command.
const VERBATIM: &str = "";

const WHICH_QUESTION: u16 = 1;

/// Orders and menus are typed in other ways, and GO TO only does what GO does.
const LEFT_OUT: [&str; 3] = ["give-order", "menu-choice", "go-to"];

impl<'a> Parser<'a> {
    pub fn new(world: &'a World) -> Parser<'a> {
        let latest: BTreeMap<_, _> = world
            .registry("actions")
            .iter()
            .filter_map(|it| Some((it.get("action")?.as_str()?, it)))
            .collect();
        let is_left_out = |action: &str| {
            let record =
                latest.get(action).filter(|it| it.get("action").is_some_and(|name| !world.is_authors(name)));
            let has_rules = || {
                world
                    .registry("rules-written")
                    .iter()
                    .flat_map(|it| it.get("actions"))
                    .flat_map(Datum::items)
                    .any(|it| it.as_str() == Some(action))
            };
            LEFT_OUT.contains(&action)
                || record.is_some_and(|it| is_true(option(it, "meta?"))) && !has_rules()
                || ["quit", "restart", "undo"].contains(&action)
        };
        let mut grammar = Grammar::new(world);
        grammar.patterns.retain(|action, _| !is_left_out(action));
        let forms: Forms = grammar
            .patterns
            .iter()
            .map(|(action, patterns)| (action.clone(), patterns.iter().map(|it| it.form).collect()))
            .collect();

        let mut choices: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for rule in world
            .registry("rules-written")
            .iter()
            .filter(|it| it.get("stage").and_then(Datum::as_str) == Some("choice"))
        {
            let numbers = choices.entry(interests::owner(world, rule).unwrap_or(0)).or_default();
            numbers.push((numbers.len() + 1).to_string());
        }
        let mut details: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for detail in world
            .registry("details")
            .iter()
            .filter(|it| it.get("description").is_some_and(|it| matches!(it.shape, Shape::Text(_))))
        {
            let words = detail.get("name").map(strings_in).unwrap_or_default().to_lowercase();
            let name = words.split('/').next().unwrap_or_default();
            let commands = grammar
                .patterns_of("examine")
                .flat_map(|pattern| pattern.commands(|_| vec![name.to_owned()]));
            details
                .entry(detail.get("room").and_then(|it| object_named(world.index, it)).unwrap_or(0))
                .or_default()
                .extend(commands);
        }
        Parser {
            world,
            repertoire: Repertoire::new(world, forms),
            grammar,
            numbers: Numbers::new(world),
            names: std::iter::once(0).chain(world.objects()).map(|object| world.typed_name(object)).collect(),
            exits: repertoire::exits(world),
            choices,
            details,
            question: world.global("question"),
            trouble: world.global("trouble"),
            in_the_dark: world.global("in-the-dark?"),
            talking_to: world.global("talking-to"),
        }
    }

    fn commands(&self, pattern: &Pattern, wish: Wish, memory: &[u8]) -> Vec<String> {
        pattern.commands(|part| match part {
            Part::Object(slot) => {
                vec![self.names[usize::from(wish.objects[(*slot).min(wish.object_count() - 1)])].clone()]
            }
            Part::Number => {
                self.numbers.worth_trying(self.world, memory).iter().map(i16::to_string).collect()
            }
            _ => vec![wish.word.to_owned()],
        })
    }
}

impl FrontEnd for Parser<'_> {
    fn offer(&self, player: &mut Player) -> Offer {
        Offer {
            things: View { world: self.world, memory: player.machine.memory(), domains: None }.scope(),
            ways: Vec::new(),
        }
    }

    fn wishes(&self, view: &View, things: &[Object]) -> Vec<(Wish<'_>, Purpose)> {
        let verbatim = |word, purpose| (Wish { word, ..Wish::new(VERBATIM, [0; 2]) }, purpose);
        let mut wishes = vec![(Wish::new("wait", [0; 2]), Purpose::Wait)];
        // Waiting may have been given another meaning, so these stand by to pass a turn.
        if self.repertoire.has_interest_in("wait") || self.grammar.patterns_of("wait").next().is_none() {
            wishes.extend(
                ["look", "inventory", "think"].map(|action| (Wish::new(action, [0; 2]), Purpose::Useful)),
            );
        }
        let menu = self.choices.get(&self.talking_to.get(view.memory)).into_iter().flatten();
        wishes.extend(
            menu.chain(self.details.get(&view.here()).into_iter().flatten())
                .map(|line| verbatim(line, Purpose::Useful)),
        );
        let exits = self.exits.get(&view.here()).map_or(&[][..], Vec::as_slice);
        let named: Vec<_> =
            things.iter().copied().filter(|&it| !self.names[usize::from(it)].is_empty()).collect();
        wishes.extend(
            self.repertoire
                .wishes(view, &named, |actor, things| standard::wishes(view, things, actor, exits)),
        );
        // These save turns. A generous proof has no need to.
        if view.domains.is_none() {
            wishes.extend(["take all", "drop all"].map(|line| verbatim(line, Purpose::Rare)));
        }
        wishes
    }

    fn spell(&self, wish: Wish, purpose: Purpose, _: &Offer, memory: &[u8]) -> Vec<Move> {
        if wish.action == VERBATIM {
            return vec![Move { may_not_fit: true, ..Move::line(wish.word, purpose) }];
        }
        let fits = |pattern: &&Pattern| {
            let form = pattern.form;
            form.object_count == wish.object_count()
                && (form.has_direction || form.has_topic) != wish.word.is_empty()
        };
        let mut moves = Vec::new();
        for pattern in self.grammar.patterns_of(wish.action).filter(fits) {
            moves.extend(self.commands(pattern, wish, memory).into_iter().map(|command| {
                let line = if wish.actor == 0 {
                    command
                } else {
                    format!("{}, {command}", self.names[usize::from(wish.actor)])
                };
                Move {
                    has_objects: wish.object_count() > 0,
                    is_guess: !self.numbers.is_exact && pattern.has(&Part::Number),
                    may_not_fit: pattern.is_narrow,
                    ..Move::line(line, purpose)
                }
            }));
        }
        moves
    }

    fn prompt(&self, functions: &[&str], wants_line: bool) -> Prompt {
        match wants_line {
            false => Prompt::OtherKey,
            true if functions.contains(&"yes-or-no?") => Prompt::YesOrNo,
            true if functions.contains(&"read-line!") => Prompt::Command,
            true => Prompt::OtherLine,
        }
    }

    fn is_scratch(&self, name: &Name) -> bool {
        self.grammar.token_variables.iter().any(|variable| **variable == *name.text)
    }

    fn needs_visits(&self) -> bool {
        self.grammar.patterns.values().flatten().any(|pattern| pattern.wants_known_room)
    }

    fn misunderstood(&self, chosen: &Move, memory: &[u8]) -> bool {
        // A command that fits no line can be taken for the start of a longer one.
        let is_excused = chosen.may_not_fit || self.in_the_dark.get(memory) != 0;
        let question = self.question.get(memory);
        question == WHICH_QUESTION || !is_excused && (question != 0 || self.trouble.get(memory) != 0)
    }

    fn reductions(&self) -> Vec<String> {
        let mut reductions = self.repertoire.reductions();
        reductions
            .push("a command names single things and one topic, and nothing is undone or restored".into());
        reductions
    }

    fn blind_spots(&self) -> Vec<String> {
        let untypeable =
            self.grammar.untypeable.iter().map(|line| format!("it cannot tell what to type for \"{line}\""));
        let reads_words = self.grammar.untypeable.is_empty() && self.world.mentions("typed-word");
        untypeable
            .chain(reads_words.then(|| "it cannot tell which words `typed-word` is waiting for".into()))
            .collect()
    }
}
