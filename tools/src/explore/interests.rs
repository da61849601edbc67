//! What the author's rules and actions are about: which commands they could notice.

use std::collections::{BTreeMap, BTreeSet};

use zlisp_compiler::index::{Datum, Shape, Sort};

use super::world::{Object, World, alternatives, list, object_named, option, options, strings_in};

/// Some commands that run the author's code. Wherever a list is empty, anything will do.
#[derive(Clone, Default)]
pub struct Interest {
    pub actions: Vec<String>,
    /// For the noun and the second noun. Object 0 stands for there being none.
    pub objects: [Vec<Object>; 2],
    pub directions: Vec<String>,
    pub topics: Vec<String>,
    /// The room that the player must be in, or 0.
    pub room: Object,
    /// For a rule about orders: to whom.
    pub actors: Option<Vec<Object>>,
    /// It was written for any action, and `actions` are a sample.
    pub is_sample: bool,
    /// Its code seems to do nothing but print.
    pub is_mute: bool,
    /// Its own code mentions `second`.
    pub reads_second: bool,
    pub looks_anywhere: bool,
}

impl Interest {
    /// A quick test, which rules out most interests in most states.
    pub fn may_concern(&self, things: &[Object]) -> bool {
        let is_at_hand = |wanted: &Vec<Object>| {
            wanted.is_empty() || wanted.iter().any(|it| *it == 0 || things.contains(it))
        };
        self.looks_anywhere || self.is_sample || self.objects.iter().all(is_at_hand)
    }
}

/// The ways in which the player can ask for each action.
pub type Forms = BTreeMap<String, BTreeSet<Form>>;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Form {
    pub object_count: usize,
    /// Whether an object may be out of scope.
    pub looks_anywhere: bool,
    pub wants_person: [bool; 2],
    pub has_direction: bool,
    pub has_topic: bool,
}

/// How far the author's code can tell a portable thing from any other.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Notice {
    Named,
    /// Only a rule about things in general can see it.
    Plain,
    Inert,
}

/// The keys of a definition that give a thing no part in any puzzle.
const PLAIN_KEYS: &str =
    "kind in words description initial article pronoun plural? proper? plural-name edible? wearable?";

/// The actions that stand for all others if they can: they need no light, and have no effect.
const SAMPLES: [&str; 6] = ["wait", "jump", "touch", "push", "go", "throw"];

pub fn interests(world: &World, forms: &Forms) -> Vec<Interest> {
    let about = |action: &str| Interest { actions: vec![action.into()], ..Interest::default() };
    let mut interests: Vec<_> =
        world.registry("rules-written").iter().flat_map(|rule| of_rule(world, forms, rule)).collect();
    for record in world.registry("actions") {
        if let Some(action) = record.get("action").filter(|it| world.is_authors(it)).and_then(Datum::as_str) {
            interests.push(Interest {
                is_mute: is_mute(world, list(record, "body")),
                reads_second: true,
                ..about(action)
            });
        }
    }

    // The braces of a description are code, which may have effects.
    for (&object, record) in &world.records {
        let text = record.get("description").filter(|text| !matches!(text.shape, Shape::String(_)));
        if text.is_some() || world.mentions_outside_keys("description") {
            let is_mute = text.is_some_and(|text| is_mute(world, std::slice::from_ref(text)));
            interests.push(match world.is_a(object, "room") {
                true => Interest { room: object, is_mute, ..about("look") },
                false => Interest { objects: [vec![object], vec![]], is_mute, ..about("examine") },
            });
        }
    }
    interests.extend(actions_named_in_code(world, forms).map(about));
    interests
}

/// By object number.
pub fn notices(world: &World, forms: &Forms, interests: &[Interest]) -> Vec<Notice> {
    let takes_anything = |interest: &Interest| {
        let mut forms = interest.actions.iter().filter_map(|action| forms.get(action)).flatten();
        forms.any(|form| interest.objects[..form.object_count].iter().any(Vec::is_empty))
    };
    let sees_all = world.has_walks() || interests.iter().any(takes_anything);
    let owners: BTreeSet<_> =
        world.registry("rules-written").iter().filter_map(|rule| owner(world, rule)).collect();
    let is_plain_option = |(key, value): (&str, &Datum)| {
        PLAIN_KEYS.split(' ').any(|plain| plain == key) && !matches!(value.shape, Shape::Text(_))
    };
    let is_plain = |object: Object| {
        world.records.get(&object).is_some_and(|record| {
            matches!(list(record, "kinds"), [kind] if kind.as_str() == Some("thing"))
                && options(record).all(is_plain_option)
                && ["name", "description"]
                    .iter()
                    .filter_map(|key| record.get(key))
                    .all(|it| matches!(it.shape, Shape::String(_)))
                && !owners.contains(&object)
                && !world.mentions_object(object)
        })
    };
    let notice = |object| match (is_plain(object), sees_all) {
        (false, _) => Notice::Named,
        (true, true) => Notice::Plain,
        (true, false) => Notice::Inert,
    };
    std::iter::once(0).chain(world.objects()).map(notice).collect()
}

pub fn owner(world: &World, rule: &Datum) -> Option<Object> {
    object_named(world.index, rule.get("owner")?)
}

fn of_rule(world: &World, forms: &Forms, rule: &Datum) -> Vec<Interest> {
    let owner = owner(world, rule);
    let given = |key| option(rule, key).map_or(&[][..], alternatives);
    let names =
        |forms: &[Datum]| forms.iter().filter_map(Datum::as_str).map(str::to_owned).collect::<Vec<_>>();
    let is_direction = |form: &Datum| matches!(form.shape, Shape::Keyword(_));
    let object = |form: &Datum| match &form.shape {
        Shape::Nil => Some(0),
        Shape::Symbol(name, _) if name == "self" => owner,
        _ => object_named(world.index, form),
    };
    // With a test or a variable among them, any object may match.
    let objects = |key| {
        let each = given(key).iter().map(|form| if is_direction(form) { Some(0) } else { object(form) });
        each.collect::<Option<Vec<_>>>().filter(|_| !given(key).iter().all(is_direction)).unwrap_or_default()
    };
    let topic = |form: &Datum| match object(form) {
        Some(object) => vec![world.typed_name(object)],
        None => strings_in(form).to_lowercase().split([' ', '/']).map(str::to_owned).collect(),
    };
    let code = || list(rule, "body").iter().chain(given("when"));
    let mut interest = Interest {
        reads_second: !given("with").is_empty()
            || code().any(|form| has_symbol(form, &|name, _| name == "second")),
        actions: names(list(rule, "actions")),
        objects: [objects("of"), objects("with")],
        directions: if given("of").iter().all(is_direction) { names(given("of")) } else { Vec::new() },
        topics: given("about").iter().flat_map(topic).collect(),
        room: 0,
        actors: option(rule, "by").map(|_| objects("by")),
        is_sample: false,
        looks_anywhere: false,
        is_mute: is_mute(world, list(rule, "body")) && is_mute(world, given("when")),
    };
    match (owner, rule.get("role").and_then(Datum::as_str)) {
        (Some(room), _) if world.is_a(room, "room") => interest.room = room,
        (Some(owner), Some("noun")) => interest.objects[0] = vec![owner],
        (Some(owner), Some("second")) => interest.objects[1] = vec![owner],
        _ => {}
    }
    let stage = rule.get("stage").and_then(Datum::as_str).unwrap_or_default();
    match stage {
        "choice" => return vec![Interest { actions: vec!["talk".into()], is_mute: false, ..interest }],
        "before" | "instead" | "after" => {}
        _ if code().any(|form| has_symbol(form, &|name, _| ["noun", "second"].contains(&name))) => {}
        _ => return Vec::new(),
    }
    if interest.actions.is_empty() {
        let sees_second = interest.reads_second || world.mentions("second");
        interest.actions = sample(forms, &names(given("except")), sees_second);
        interest.is_sample = true;
    }
    // A rule whose `:by` is a test may be meant for the player too.
    let for_player = interest
        .actors
        .as_ref()
        .is_some_and(Vec::is_empty)
        .then(|| Interest { actors: None, ..interest.clone() });
    for_player.into_iter().chain([interest]).collect()
}

/// One action of each form. A rule for any action cannot tell the others from these, unless its
/// code names them.
fn sample(forms: &Forms, excepted: &[String], has_pairs: bool) -> Vec<String> {
    let mut covered = BTreeSet::new();
    let candidates = SAMPLES.iter().filter_map(|&action| forms.get_key_value(action)).chain(forms);
    let mut adds = |form: &Form| {
        (has_pairs || form.object_count < 2) && covered.insert((form.object_count, form.has_direction))
    };
    let chosen = candidates.filter(|(action, forms)| {
        !excepted.contains(action) && forms.iter().filter(|it| adds(it)).count() > 0
    });
    chosen.map(|(action, _)| action.clone()).collect()
}

/// Code that looks at `action` may be waiting for any action whose keyword is written outside the
/// head of a rule.
fn actions_named_in_code<'a>(world: &'a World, forms: &'a Forms) -> impl Iterator<Item = &'a str> {
    let sources = &world.index.sources;
    let heads = world.registry("rules-written").iter().flat_map(|rule| list(rule, "actions"));
    let heads: BTreeSet<_> = heads.map(|it| (it.span.file, it.span.start as usize)).collect();
    let is_named = move |action: &&str| {
        let keyword = format!(":{action}");
        sources.ids().filter(|&file| !sources.is_library(file)).any(|file| {
            let text = sources.text(file);
            text.match_indices(&keyword).any(|(start, _)| {
                let goes_on = text[start + keyword.len()..]
                    .starts_with(|c: char| c.is_alphanumeric() || "-?".contains(c));
                !goes_on && !heads.contains(&(file, start))
            })
        })
    };
    forms.keys().map(String::as_str).filter(|_| world.mentions("action")).filter(is_named)
}

/// A wrong answer only delays a move: it is never left out for this.
fn is_mute(world: &World, code: &[Datum]) -> bool {
    let may_act = |name: &str, definition: Option<usize>| {
        let definition = definition.map(|id| &world.index.definitions[id]);
        let is_authors_code = definition.is_some_and(|it| {
            matches!(it.sort, Sort::Function | Sort::Macro | Sort::Script | Sort::Iterator)
                && it.span.is_some_and(|span| !world.index.sources.is_library(span.file))
        });
        is_authors_code
            || name.ends_with('!')
            || name.starts_with("try")
            || ["obey", "zop", "description"].contains(&name)
    };
    !code.iter().any(|form| has_symbol(form, &may_act))
}

fn has_symbol(form: &Datum, is_wanted: &dyn Fn(&str, Option<usize>) -> bool) -> bool {
    match &form.shape {
        Shape::Symbol(name, definition) => is_wanted(name, *definition),
        Shape::Opaque => true,
        _ => form.items().iter().any(|inner| has_symbol(inner, is_wanted)),
    }
}
