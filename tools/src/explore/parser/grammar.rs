//! A way to type each action, taken from the grammar in force.

use std::collections::BTreeMap;

use zlisp_compiler::index::{Datum, Shape};

use crate::explore::interests::Form;
use crate::explore::world::{World, is_true, list, option, strings_in};

pub struct Grammar {
    /// By action.
    pub patterns: BTreeMap<String, Vec<Pattern>>,
    /// The lines that have a token whose words only the author's code knows.
    pub untypeable: Vec<String>,
    /// The variables that `:one-of` tokens fill.
    pub token_variables: Vec<String>,
}

/// One line of grammar, with one of its words in each place.
pub struct Pattern {
    parts: Vec<Part>,
    pub form: Form,
    /// Whether a token takes only some objects.
    pub is_narrow: bool,
    pub wants_known_room: bool,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Part {
    Word(String),
    /// 0 is the noun, and 1 the second noun.
    Object(usize),
    Direction,
    Number,
    Topic,
    OneOf(Vec<String>),
}

impl Grammar {
    pub fn new(world: &World) -> Grammar {
        let named = |token: &'_ Datum| token.get("name").and_then(Datum::as_str).map(str::to_owned);
        let tokens: BTreeMap<_, _> =
            world.registry("tokens-defined").iter().filter_map(|it| Some((named(it)?, it))).collect();
        let variables = tokens.iter().filter(|(_, token)| option(token, "one-of").is_some());
        let token_variables = variables.map(|(name, _)| name.clone()).collect();
        let mut untypeable = Vec::new();

        // For each action and each set of slots: the first line that takes any object, that no other hides,
        // and that is in the library's familiar words.
        let mut chosen: BTreeMap<_, (Pattern, [bool; 3])> = BTreeMap::new();
        let mut earlier: Vec<(&str, Vec<Vec<&str>>)> = Vec::new();
        // The library's lines that name the present room only give LOOK other wordings.
        let names_here = |line: &Datum| {
            list(line, "parts").iter().any(|part| part.get("token").and_then(Datum::as_str) == Some("here"))
        };
        for line in world
            .registry("grammar")
            .iter()
            .filter(|line| !(is_true(line.get("library?")) && names_here(line)))
        {
            let action = line.get("action").and_then(Datum::as_str).unwrap_or_default();
            let cells = cells(line);
            let is_free =
                |verb: &str| !earlier.iter().any(|(other, old)| *other != action && hides(old, verb, &cells));
            let free_verb = cells.first().and_then(|verbs| verbs.iter().copied().find(|verb| is_free(verb)));
            let Some((pattern, slots)) = Pattern::new(world, line, free_verb, &tokens) else {
                untypeable.extend(line.get("line").map(strings_in));
                continue;
            };
            let (key, flaws) = (
                (action, slots),
                [
                    pattern.is_narrow,
                    free_verb.is_none() && line.get("verbs").is_some(),
                    !is_true(line.get("library?")),
                ],
            );
            if chosen.get(&key).is_none_or(|old| flaws < old.1) {
                chosen.insert(key, (pattern, flaws));
            }
            earlier.push((action, cells));
        }
        let mut patterns: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for ((action, _), (pattern, _)) in chosen {
            patterns.entry(action.to_owned()).or_default().push(pattern);
        }
        Grammar { patterns, untypeable, token_variables }
    }

    pub fn patterns_of(&self, action: &str) -> impl Iterator<Item = &Pattern> + use<'_> {
        self.patterns.get(action).into_iter().flatten()
    }
}

impl Pattern {
    /// Also gives what it has in common with the lines that can stand for it.
    fn new(
        world: &World,
        line: &Datum,
        verb: Option<&str>,
        tokens: &BTreeMap<String, &Datum>,
    ) -> Option<(Pattern, Vec<String>)> {
        let mut slots = Vec::new();
        let mut pattern =
            Pattern { parts: Vec::new(), form: Form::default(), is_narrow: false, wants_known_room: false };
        let first_word = |words: &Datum| words.items().first()?.as_str().map(str::to_owned);
        pattern.parts.extend(
            line.get("verbs").and_then(|verbs| verb.map(str::to_owned).or(first_word(verbs))).map(Part::Word),
        );
        for part in list(line, "parts") {
            let Some(name) = part.get("token").and_then(Datum::as_str) else {
                pattern.parts.push(Part::Word(first_word(part.get("words")?)?));
                continue;
            };
            let token = tokens.get(name)?;
            let part = match (option(token, "one-of"), option(token, "parse"), name) {
                (Some(choices), ..) => {
                    let spellings = choices.items().iter().step_by(2).filter_map(Datum::as_str);
                    Part::OneOf(
                        spellings.filter_map(|words| words.split('/').next()).map(str::to_owned).collect(),
                    )
                }
                (_, Some(reader), _)
                    if world.is_authors(reader) || !matches!(reader.shape, Shape::Symbol(..)) =>
                {
                    return None;
                }
                (_, Some(_), "direction") => Part::Direction,
                (_, Some(_), "number") => Part::Number,
                (_, Some(_), "topic") => Part::Topic,
                (_, Some(_), _) => return None,
                (_, None, _) => {
                    pattern.form.looks_anywhere |= is_true(option(token, "anywhere?"));
                    pattern.is_narrow |= option(token, "where").is_some() || pattern.form.looks_anywhere;
                    pattern.wants_known_room |= name == "room";
                    let slot = pattern.form.object_count ^ usize::from(is_true(line.get("reversed?")));
                    pattern.form.wants_person[slot] = name == "person";
                    pattern.form.object_count += 1;
                    Part::Object(slot)
                }
            };
            pattern.form.has_direction |= part == Part::Direction;
            pattern.form.has_topic |= part == Part::Topic;
            let is_usual = matches!(part, Part::Object(_)) && !is_special(world, token);
            slots.push(if is_usual { "object".into() } else { name.into() });
            pattern.parts.push(part);
        }
        slots.sort();
        Some((pattern, slots))
    }

    /// Every command that comes of putting each of `choices(part)` in each part.
    pub fn commands(&self, choices: impl Fn(&Part) -> Vec<String>) -> Vec<String> {
        self.parts.iter().fold(vec![String::new()], |mut commands, part| {
            let add = |command: &mut String, word: &str| {
                command.extend((!command.is_empty() && word != ",").then_some(' '));
                command.push_str(word);
            };
            let words = match part {
                Part::Word(word) => {
                    commands.iter_mut().for_each(|command| add(command, word));
                    return commands;
                }
                Part::OneOf(words) => words.clone(),
                _ => choices(part),
            };
            let pairs =
                commands.iter().flat_map(|command| words.iter().map(move |word| (command.clone(), word)));
            pairs
                .map(|(mut command, word)| {
                    add(&mut command, word);
                    command
                })
                .collect()
        })
    }

    pub fn has(&self, part: &Part) -> bool {
        self.parts.contains(part)
    }
}

/// Whether a token takes objects out of scope, or by a test of the author's.
fn is_special(world: &World, token: &Datum) -> bool {
    is_true(option(token, "anywhere?")) || option(token, "where").is_some_and(|test| world.is_authors(test))
}

/// The words that can stand in each place of a line. A token's place has none.
fn cells(line: &Datum) -> Vec<Vec<&str>> {
    let parts = list(line, "parts").iter().map(|part| part.get("words"));
    let cells = line.get("verbs").map(Some).into_iter().chain(parts);
    cells
        .map(|words| words.map_or(&[][..], Datum::items).iter().filter_map(Datum::as_str).collect())
        .collect()
}

/// Whether the line `old` would take a command that begins with `verb` and is typed for `new`.
fn hides(old: &[Vec<&str>], verb: &str, new: &[Vec<&str>]) -> bool {
    let fits =
        |(old, new): (&Vec<&str>, &Vec<&str>)| new.first().map_or(old.is_empty(), |word| old.contains(word));
    old.len() == new.len() && old[0].contains(&verb) && old.iter().zip(new).skip(1).all(fits)
}
