//! Chooses what is worth trying: whatever the library gives an effect, and whatever could run the
//! author's code. Any other command only passes a turn.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use zlisp_compiler::index::Datum;

use super::front_end::{Purpose, Wish};
use super::interests::{self, Form, Forms, Interest, Notice};
use super::view::View;
use super::world::{DIRECTIONS, Object, World, object_named};

pub struct Repertoire<'a> {
    world: &'a World<'a>,
    forms: Forms,
    interests: Vec<Interest>,
    /// By object number.
    notices: Vec<Notice>,
}

/// Stands for any topic that no rule is about.
const DULL_TOPIC: &str = "nothing";

/// The actions that undo something or put something down.
const IDLE_ACTIONS: [&str; 8] =
    ["drop", "put-in", "put-on", "give", "close", "lock", "take-off", "switch-off"];

impl<'a> Repertoire<'a> {
    pub fn new(world: &'a World, forms: Forms) -> Repertoire<'a> {
        let mut interests = interests::interests(world, &forms);
        let looks_anywhere =
            |action: &String| forms.get(action).is_some_and(|forms| forms.iter().any(|it| it.looks_anywhere));
        interests.iter_mut().for_each(|it| it.looks_anywhere = it.actions.iter().any(looks_anywhere));
        Repertoire { world, notices: interests::notices(world, &forms, &interests), forms, interests }
    }

    /// `standard` gives what the library lets an actor do with some things.
    pub fn wishes(
        &self,
        view: &View,
        things: &[Object],
        standard: impl Fn(Object, &[Object]) -> Vec<Wish<'static>>,
    ) -> Vec<(Wish<'_>, Purpose)> {
        let things: Vec<_> =
            things.iter().copied().filter(|&it| self.notices[usize::from(it)] != Notice::Inert).collect();
        let (player, here) = (view.player(), view.here());
        // Of two commands with one result the first is reported, so the library's come first.
        let (mut wishes, mut places) = (Vec::new(), FxHashMap::default());
        let mut add = |actor, wish, interest| {
            let (wish, purpose) = (
                Wish { actor: if actor == player { 0 } else { actor }, ..wish },
                self.purpose(wish, interest),
            );
            let place = *places.entry(wish).or_insert(wishes.len());
            wishes.extend((place == wishes.len()).then_some((wish, purpose)));
            wishes[place].1 = purpose.min(wishes[place].1);
        };
        standard(player, &things).into_iter().for_each(|wish| add(player, wish, None));
        for interest in
            self.interests.iter().filter(|it| [0, here].contains(&it.room) && it.may_concern(&things))
        {
            let actors = match &interest.actors {
                None => vec![player],
                Some(named) => {
                    let is_meant =
                        |it: &Object| named.contains(it) || named.is_empty() && view.may_be(*it, "person?");
                    things.iter().copied().filter(is_meant).collect()
                }
            };
            for actor in actors {
                // A rule for any order may let the actor obey.
                let obeyed =
                    if interest.is_sample && actor != player { standard(actor, &things) } else { Vec::new() };
                self.wishes_of(view, interest, &things)
                    .into_iter()
                    .chain(obeyed)
                    .for_each(|wish| add(actor, wish, Some(interest)));
            }
        }
        wishes
    }

    /// Whether the author's code may run for `action`.
    pub fn has_interest_in(&self, action: &str) -> bool {
        self.interests.iter().any(|interest| interest.actions.iter().any(|it| it == action))
    }

    pub fn reductions(&self) -> Vec<String> {
        let inert = self.world.objects().filter(|&it| self.notices[usize::from(it)] == Notice::Inert);
        let inert: Vec<_> = inert.map(|it| self.world.name(it)).collect();
        let mut reductions = vec![
            "a command that the library gives no effect, and that no rule is about, counts as waiting".into(),
        ];
        reductions.extend(
            (!inert.is_empty()).then(|| {
                format!("things that no rule can observe stay where they are: {}", inert.join(", "))
            }),
        );
        reductions
    }

    fn wishes_of<'s>(&'s self, view: &View, interest: &'s Interest, things: &[Object]) -> Vec<Wish<'s>> {
        let mut wishes = Vec::new();
        for (action, form) in interest
            .actions
            .iter()
            .flat_map(|action| self.forms.get(action).into_iter().flatten().map(move |it| (action, it)))
        {
            let [nouns, seconds] =
                [0, 1].map(|slot| self.fillers(view, &interest.objects[slot], slot, form, things));
            let or_else = |own: &'s [String], usual: &[&'s str]| {
                if own.is_empty() { usual.to_vec() } else { own.iter().map(String::as_str).collect() }
            };
            let words = match form {
                Form { has_direction: true, .. } => or_else(&interest.directions, &DIRECTIONS),
                Form { has_topic: true, .. } => or_else(&interest.topics, &[DULL_TOPIC]),
                _ => vec![""],
            };
            for (&noun, &second) in
                nouns.iter().flat_map(|noun| seconds.iter().map(move |second| (noun, second)))
            {
                wishes.extend(words.iter().map(|word| Wish {
                    actor: 0,
                    action,
                    objects: [noun, second],
                    word,
                }));
            }
        }
        wishes
    }

    fn fillers(
        &self,
        view: &View,
        wanted: &[Object],
        slot: usize,
        form: &Form,
        things: &[Object],
    ) -> Vec<Object> {
        let all: Vec<_> = match (slot < form.object_count, form.looks_anywhere) {
            (false, _) => vec![0],
            (true, true) => self.world.records.keys().copied().collect(),
            (true, false) => things
                .iter()
                .copied()
                .filter(|&it| !form.wants_person[slot] || view.may_be(it, "person?"))
                .collect(),
        };
        all.into_iter().filter(|it| wanted.is_empty() || wanted.contains(it)).collect()
    }

    fn purpose(&self, wish: Wish, interest: Option<&Interest>) -> Purpose {
        let is_named = interest
            .is_some_and(|it| !it.objects[0].is_empty() && !it.is_sample || !it.objects[1].is_empty());
        // The action can do without a second noun, and the rule shows no interest in one.
        let has_single =
            || self.forms.get(wish.action).is_some_and(|forms| forms.iter().any(|it| it.object_count == 1));
        let is_padded = wish.objects[1] != 0 && interest.is_some_and(|it| !it.reads_second) && has_single();
        if is_padded && interest.is_some_and(|it| it.is_mute || !self.world.mentions("second")) {
            return Purpose::Rare;
        }
        let is_idle = is_padded
            || interest.is_some_and(|it| it.is_mute)
            || wish.objects.iter().any(|&it| self.notices[usize::from(it)] == Notice::Plain)
            || IDLE_ACTIONS.contains(&wish.action) && !is_named;
        if is_idle { Purpose::Idle } else { Purpose::Useful }
    }
}

/// The directions in which each room has an exit, in the library's order.
pub fn exits(world: &World) -> BTreeMap<Object, Vec<&'static str>> {
    let mut exits: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for way in DIRECTIONS {
        let leading = world
            .registry("exits")
            .iter()
            .filter(|it| it.get("direction").and_then(Datum::as_str) == Some(way));
        leading
            .filter_map(|it| object_named(world.index, it.get("room")?))
            .for_each(|room| exits.entry(room).or_default().push(way));
    }
    exits
}
