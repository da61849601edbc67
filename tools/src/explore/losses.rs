//! Says, in the author's terms, which step of a route fails after a dead end, and what it lacks.

use zlisp_compiler::debug_map::without_number;

use super::game::Game;
use super::repair::{Failure, Guide, Lack, Obstacle};
use super::spots::Spot;
use crate::model::{Object, ObjectKind};

/// Such as "step 97, `put painting in case`: the painting is gone (game.transcript:512)".
pub fn describe(game: &Game, guides: &[Guide], failure: &Failure) -> String {
    let guide = &guides[failure.guide];
    let leg = &guide.legs[failure.leg];
    let command =
        leg.origin.as_ref().and_then(|it| it.command.as_ref()).unwrap_or(&leg.deed.turn.worded.label);
    let reason = match &failure.obstacle {
        Obstacle::Lacks(lacks) if lacks.is_empty() => "it no longer does what it did".into(),
        Obstacle::Lacks(lacks) => {
            let mut reasons: Vec<_> = lacks.iter().map(|lack| lack_in_words(game, lack)).collect();
            reasons.dedup();
            reasons.join(", and ")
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

fn lack_in_words(game: &Game, &Lack { spot, wanted, found, wants_carried }: &Lack) -> String {
    let world = game.world;
    match spot {
        Spot::Place(thing) => {
            let thing_name = noun(game, thing);
            match (found, wants_carried) {
                (0, _) => format!("{thing_name} is gone"),
                (_, Some(false)) => format!("{thing_name} is being carried"),
                _ if wanted == 0 || game.model.state.fixtures.contains(&thing) => {
                    format!("{thing_name} is still there")
                }
                _ if world.kind(found) == Some(ObjectKind::Person) => {
                    format!("{thing_name} is with {}", noun(game, found))
                }
                _ => format!("{thing_name} is in {}", noun(game, found)),
            }
        }
        Spot::Scripts => "a script has moved on, or is not running".into(),
        _ => {
            let (name, owner) = variable(game, spot).unwrap_or(("a value", None));
            let owner = owner.map_or(String::new(), |owner| format!(" of {}", noun(game, owner)));
            let name = without_number(name);
            match name.ends_with('?') || matches!(spot, Spot::Flag(..)) {
                true => format!("`{name}`{owner} is {}", found != 0),
                false => {
                    format!("`{name}`{owner} is {}, where the route had {}", found as i16, wanted as i16)
                }
            }
        }
    }
}

/// The name of the variable that a spot is part of, and the object that has it.
fn variable<'a>(game: &Game<'a>, spot: Spot) -> Option<(&'a str, Option<Object>)> {
    let (map, memory) = (game.world.map, game.world.story.bytes());
    let (address, bits) = match spot {
        Spot::Flag(_, address, bit) => (usize::from(address), bit),
        Spot::Global(address) | Spot::Byte(address) => (usize::from(address), 0xff),
        Spot::Place(_) | Spot::Scripts => return None,
    };
    if let Some(global) = map.globals.iter().find(|it| it.address == address) {
        return Some((&global.name.text, None));
    }
    // Only the map knows how flags and fields are laid out, so it is asked what a change there alters.
    let mut altered = memory.to_vec();
    altered[address] ^= bits;
    for object in game.world.objects() {
        let flag = map.flags.iter().find(|it| it.get(memory, object) != it.get(&altered, object));
        let field = || map.fields.iter().find(|it| it.get(memory, object) != it.get(&altered, object));
        if let Some(name) = flag.map(|it| &it.name).or_else(|| field().map(|it| &it.name)) {
            return Some((&name.text, Some(object)));
        }
    }
    let table = map.tables.iter().find(|it| crate::play::bytes_of(it).contains(&address))?;
    Some((&table.name.text, None))
}

/// A name with a capital is taken to need no article.
fn noun(game: &Game, object: Object) -> String {
    match game.world.name(object) {
        name if name.starts_with(char::is_uppercase) => name.into(),
        name => format!("the {name}"),
    }
}
