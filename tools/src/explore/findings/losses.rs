//! Says, in the author's terms, which step of a route fails after a dead end, and what it lacks.

use zlisp_compiler::debug_map::{Name, without_number};

use crate::explore::game::Game;
use crate::explore::repair::{Failure, Guide, Lack, Obstacle};
use crate::explore::spots::Spot;
use crate::model::{Object, ObjectKind};
use crate::play::bytes_of;

/// How many lacks of one step are named.
const MOST_LACKS: usize = 2;

/// The first that lacks something which the author would know, or else the first. There must be one.
pub fn most_telling<'f>(game: &Game, failures: &'f [Failure]) -> &'f Failure {
    let is_telling = |failure: &&Failure| match &failure.obstacle {
        Obstacle::Lacks(lacks) => lacks.iter().any(|lack| lack_in_words(game, lack).is_some()),
        Obstacle::NoWay(..) => true,
    };
    failures.iter().find(is_telling).unwrap_or(&failures[0])
}

/// Such as "step 97, `put painting in case`: the painting is gone (game.transcript:512)".
pub fn describe(game: &Game, guides: &[Guide], failure: &Failure) -> String {
    let guide = &guides[failure.guide];
    let leg = &guide.legs[failure.leg];
    let command =
        leg.origin.as_ref().and_then(|it| it.command.as_ref()).unwrap_or(&leg.deed.turn.worded.label);
    let reason = match &failure.obstacle {
        Obstacle::Lacks(lacks) => {
            let mut reasons: Vec<_> = lacks.iter().filter_map(|lack| lack_in_words(game, lack)).collect();
            reasons.dedup();
            reasons.truncate(MOST_LACKS);
            match reasons.is_empty() {
                true if failure.spots().contains(&Spot::Scripts) => {
                    "a script has moved on, or is not running".into()
                }
                true => "it no longer does what it did".into(),
                false => reasons.join(", and "),
            }
        }
        &Obstacle::NoWay(from, to) => {
            format!("no way was found from {} to {}", game.world.name(from), game.world.name(to))
        }
    };
    match (&guide.name, &leg.origin) {
        (Some(name), Some(origin)) => {
            format!("step {}, `{command}`: {reason} ({name}:{})", origin.number, origin.line)
        }
        _ => format!("step {} of the win, `{command}`: {reason}", failure.leg + 1),
    }
}

/// None if it is only in the library's own workings.
fn lack_in_words(game: &Game, &Lack { spot, wanted, found, wants_carried, .. }: &Lack) -> Option<String> {
    let world = game.world;
    Some(match spot {
        Spot::Place(thing) => {
            let thing_name = noun(game, thing);
            let is = if world.is_plural(thing) { "are" } else { "is" };
            match (found, wants_carried) {
                (0, _) => format!("{thing_name} {is} gone"),
                (_, Some(false)) => format!("{thing_name} {is} being carried"),
                _ if wanted == 0 || game.model.state.fixtures.contains(&thing) => {
                    format!("{thing_name} {is} still there")
                }
                _ if world.kind(found).is_none() => format!("{thing_name} {is} with the player"),
                _ if world.kind(found) == Some(ObjectKind::Person) => {
                    format!("{thing_name} {is} with {}", noun(game, found))
                }
                _ if world.is_supporter(found) => format!("{thing_name} {is} on {}", noun(game, found)),
                _ => format!("{thing_name} {is} in {}", noun(game, found)),
            }
        }
        _ => {
            let (name, owner) = variable(game, spot)?;
            let is_flag = name.text.ends_with('?') || matches!(spot, Spot::Flag(..));
            if game.model.sources.is_library(name.span.file) && !(is_flag && owner.is_some()) {
                return None;
            }
            let owner = owner.map_or(String::new(), |owner| format!(" of {}", noun(game, owner)));
            let name = without_number(&name.text);
            match is_flag {
                true => format!("`{name}`{owner} is {}", found != 0),
                false => {
                    format!("`{name}`{owner} is {}, where the route had {}", found as i16, wanted as i16)
                }
            }
        }
    })
}

/// The name of the variable that a spot is part of, and the object that has it.
fn variable<'a>(game: &Game<'a>, spot: Spot) -> Option<(&'a Name, Option<Object>)> {
    let (map, memory) = (game.world.map, game.world.story.bytes());
    let (address, bits) = match spot {
        Spot::Flag(_, address, bit) => (usize::from(address), bit),
        Spot::Global(address) | Spot::Byte(address) => (usize::from(address), 0xff),
        Spot::Place(_) | Spot::Scripts => return None,
    };
    if let Some(global) = map.globals.iter().find(|it| it.address == address) {
        return Some((&global.name, None));
    }
    // Only the map knows how flags and fields are laid out, so it is asked what a change there alters.
    let mut altered = memory.to_vec();
    altered[address] ^= bits;
    for object in game.world.objects() {
        let flag = map.flags.iter().find(|it| it.get(memory, object) != it.get(&altered, object));
        let field = || map.fields.iter().find(|it| it.get(memory, object) != it.get(&altered, object));
        if let Some(name) = flag.map(|it| &it.name).or_else(|| field().map(|it| &it.name)) {
            return Some((name, Some(object)));
        }
    }
    let table = map.tables.iter().find(|it| bytes_of(it).contains(&address))?;
    Some((&table.name, None))
}

/// A name with a capital is taken to need no article.
fn noun(game: &Game, object: Object) -> String {
    match game.world.name(object) {
        name if name.starts_with(char::is_uppercase) => name.into(),
        name => format!("the {name}"),
    }
}
