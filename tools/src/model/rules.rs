//! A game's rules: what each is for, and the order in which they are tried.

use rustc_hash::FxHashMap;
use zlisp_compiler::debug_map::without_number;
use zlisp_compiler::index::{Datum, Index, Shape, Sort};
use zlisp_compiler::live::split_forms;

use super::contract::Contract;
use super::keywords::{self, Action};
use super::landmarks;
use super::records::{Registry, has_flag, is_a, option, records, shortened};

pub struct Rules<'a> {
    index: &'a Index,
    /// In the order in which they are tried.
    all: Vec<Rule<'a>>,
    /// The record of each room and thing, by its definition.
    things: FxHashMap<usize, &'a Datum>,
    /// The latest of each name.
    actions: FxHashMap<String, Action>,
}

pub struct Rule<'a> {
    /// Such as "`instead :take` in coal (game.zl:8)".
    pub title: String,
    record: &'a Datum,
    /// The definition that it stands in.
    owner: Option<usize>,
    holder: Holder,
}

/// What a rule's owner must be for the rule to be tried. They are asked in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Holder {
    FirstGroup,
    Noun,
    Second,
    Actor,
    InScope,
    GroupOverRoom,
    Room,
    GroupUnderRoom,
    TopLevel,
    LastGroup,
}

const LONGEST_OPENING: usize = 70;

impl<'a> Rules<'a> {
    pub fn of(index: &'a Index) -> Rules<'a> {
        let with_id = |record: &'a Datum| Some((record.get("id")?.definition()?, record));
        let things: FxHashMap<_, _> = records(index, Registry::Things).iter().filter_map(with_id).collect();
        let mut all = Vec::new();
        for record in records(index, Registry::Rules) {
            let owner = record.get("owner").and_then(Datum::definition);
            let holder = match (owner.and_then(|id| things.get(&id)), word(record, "role")) {
                (None, _) => match word(record, "order") {
                    Some("first") => Holder::FirstGroup,
                    Some("over-room") => Holder::GroupOverRoom,
                    Some("under-room") => Holder::GroupUnderRoom,
                    Some("last") => Holder::LastGroup,
                    _ => Holder::TopLevel,
                },
                (Some(thing), _) if is_a(thing, "room") => Holder::Room,
                (_, Some("noun")) => Holder::Noun,
                (_, Some("second")) => Holder::Second,
                (_, Some("actor")) => Holder::Actor,
                _ => Holder::InScope,
            };
            all.push(Rule { title: title(index, record), record, owner, holder });
        }
        let stages: Vec<_> = Contract::of(index).values("stages").into_iter().map(Datum::as_str).collect();
        all.sort_by_key(|rule| (stages.iter().position(|&it| it == word(rule.record, "stage")), rule.holder));
        let actions = keywords::actions(index).into_iter().map(|it| (it.keyword.name.clone(), it)).collect();
        Rules { index, all, things, actions }
    }

    pub fn action(&self, name: &str) -> Option<&Action> {
        self.actions.get(name)
    }

    pub fn of_action(&self, name: &str) -> Vec<&Rule<'a>> {
        let is_meta = self.action(name).is_some_and(|action| action.is_meta);
        let is_for_it = |rule: &&Rule| match rule.record.get("actions") {
            Some(actions) => has_word(actions, name),
            None if is_meta || !rule.is_for_any() => false,
            None => !option(rule.record, "except").is_some_and(|others| has_word(others, name)),
        };
        self.all.iter().filter(is_for_it).collect()
    }

    /// The rules that stand in a room or a thing, that name it, or that a thing could be the noun of.
    pub fn of_object(&self, number: u16) -> Vec<&Rule<'a>> {
        let is_it = |(id, _): &(&usize, _)| self.index.definitions[**id].object == Some(number);
        let Some((&definition, thing)) = self.things.iter().find(is_it) else { return Vec::new() };
        let applies = |rule: &&Rule| {
            let values = ["of", "with", "by", "about"].into_iter().filter_map(|key| option(rule.record, key));
            rule.owner == Some(definition)
                || values.flat_map(alternatives).any(|form| form.definition() == Some(definition))
                || !is_a(thing, "room") && self.may_concern(rule, thing)
        };
        self.all.iter().filter(applies).collect()
    }

    fn may_concern(&self, rule: &Rule, thing: &Datum) -> bool {
        if rule.record.get("role").is_none() || !self.may_meet(rule, thing) {
            return false;
        }
        let passes = |key| {
            option(rule.record, key).map(|it| alternatives(it).iter().any(|it| self.may_pass(thing, it)))
        };
        let may_be_noun = rule.holder != Holder::Noun && passes("of").unwrap_or_else(|| self.has_noun(rule));
        may_be_noun || passes("with") == Some(true)
    }

    /// A room's rules never meet what is fixed in another room.
    fn may_meet(&self, rule: &Rule, thing: &Datum) -> bool {
        let is_fixed = has_flag(thing, "fixed?");
        let places = option(thing, "in").map_or(&[][..], alternatives);
        let is_other_room = |place: &Datum| {
            let record = place.definition().and_then(|id| self.things.get(&id));
            record.is_some_and(|it| is_a(it, "room")) && place.definition() != rule.owner
        };
        let stays_away =
            is_fixed && !is_a(thing, "vehicle") && !places.is_empty() && places.iter().all(is_other_room);
        !(rule.holder == Holder::Room && stays_away)
    }

    /// Whether `form` is a test, or a value found in play, that the thing might satisfy.
    fn may_pass(&self, thing: &Datum, form: &Datum) -> bool {
        let Some(definition) = form.definition().map(|id| &self.index.definitions[id]) else {
            return matches!(form.shape, Shape::List(_));
        };
        let kind = definition.name.trim_end_matches('?');
        match definition.sort {
            Sort::Object | Sort::Context => false,
            Sort::Attribute if self.things.values().any(|other| is_a(other, kind)) => {
                is_a(thing, kind) || option(thing, &definition.name).is_some()
            }
            _ => true,
        }
    }

    fn has_noun(&self, rule: &Rule) -> bool {
        let is_object =
            |word: &str| word.starts_with('[') && !["[direction]", "[number]", "[topic]"].contains(&word);
        let takes_one = |action: &Action| {
            action.grammar.is_empty() || action.grammar.iter().flat_map(|line| line.split(' ')).any(is_object)
        };
        let Some(actions) = rule.record.get("actions") else { return true };
        actions.items().iter().filter_map(|it| self.action(it.as_str()?)).any(takes_one)
    }
}

impl Rule<'_> {
    fn is_for_any(&self) -> bool {
        self.record
            .get("form")
            .is_some_and(|form| matches!(&form.shape, Shape::Keyword(word) if word == "any"))
    }

    /// Whether it lists its actions, rather than being for any.
    pub fn names_actions(&self) -> bool {
        self.record.get("actions").is_some()
    }
}

fn word<'a>(record: &'a Datum, key: &str) -> Option<&'a str> {
    record.get(key)?.as_str()
}

fn has_word(forms: &Datum, word: &str) -> bool {
    forms.items().iter().chain([forms]).any(|it| it.as_str() == Some(word))
}

fn alternatives(form: &Datum) -> &[Datum] {
    match &form.shape {
        Shape::Brackets(forms) => forms,
        _ => std::slice::from_ref(form),
    }
}

pub(super) fn title(index: &Index, record: &Datum) -> String {
    // The function's name was made up by the macro, and so has the place of the whole call.
    let form = record.get("function").unwrap_or(record).span;
    let mut opening = opening(index.sources.excerpt(form), record.get("role").is_some());
    // A game's own macro may not show what sort of rule it makes.
    let action = record.get("actions").and_then(|it| it.items().first()?.as_str());
    if let (Some(stage), Some(action)) =
        (word(record, "stage"), action.filter(|it| !opening.contains(&format!(":{it}"))))
    {
        opening = format!("{stage} :{action}` from `{opening}");
    }
    let owner = word(record, "owner").map(|owner| format!(" in {}", without_number(owner)));
    format!("`{opening}`{} ({})", owner.unwrap_or_default(), landmarks::place(&index.sources, form))
}

/// A rule as it is written, up to its body.
fn opening(written: &str, names_actions: bool) -> String {
    let forms = split_forms(written.strip_prefix('(').and_then(|it| it.strip_suffix(')')).unwrap_or(written));
    let has_subject = forms.get(1).is_some_and(|it| names_actions || !it.starts_with([':', '(', '"']));
    let mut length = forms.len().min(1 + usize::from(has_subject));
    while length + 1 < forms.len() && forms[length].starts_with(':') {
        length += 2;
    }
    shortened(&forms[..length].join(" "), LONGEST_OPENING)
}
