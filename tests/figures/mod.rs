//! Holds the ceilings on the exact figures of docs/performance.md, and checks each optimisation
//! and the two reports.

mod ceiling;
mod code;
mod data;
mod reports;
mod slips;

use libtest_mimic::Trial;
use support::{big_game, stories};
use zlisp_compiler::{Story, Target};

use self::ceiling::assert_ceiling;

pub fn trials() -> Vec<Trial> {
    let mut trials = support::trials!["": the_smallest_game_is_small, a_crowded_room_is_small_and_quick, walks_are_quick, the_generated_game_plays_and_is_the_same_each_time];
    for group in [code::trials, data::trials, reports::trials, slips::trials] {
        trials.extend(group());
    }
    trials
}

fn built(source: &str, target: Target) -> Story {
    stories::build(source, stories::options(target, false)).unwrap_or_else(|report| panic!("{report}"))
}

fn plain(source: &str, target: Target) -> Vec<u8> {
    built(source, target).bytes
}

fn the_smallest_game_is_small() {
    let size = plain(include_str!("../../benches/stories/minimal.zl"), Target::Z5).len();
    assert_ceiling("bytes", size as u64, 12_999);
}

fn a_crowded_room_is_small_and_quick() {
    let story = plain(include_str!("../../benches/stories/crowd.zl"), Target::Z5);
    assert_ceiling("bytes", story.len() as u64, 15_930);
    let play = stories::play(&story, include_str!("../../benches/stories/crowd.commands").lines()).unwrap();
    assert!(play.text.contains("It is a ring.") && play.text.contains("red ball"), "{}", play.text);
    let instructions = play.machine.instructions() - play.opening;
    assert_ceiling("instructions", instructions, 15_590);
}

fn walks_are_quick() {
    let play = stories::play(&plain(include_str!("../../benches/stories/walks.zl"), Target::Z5), []).unwrap();
    assert_eq!(play.text, "11935\n");
    assert_ceiling("instructions", play.machine.instructions(), 44_200);
}

fn the_generated_game_plays_and_is_the_same_each_time() {
    let story = plain(&big_game::source(20), Target::Z8);
    assert!(story == plain(&big_game::source(20), Target::Z8));
    let text = stories::play(&story, ["west", "listen", "take all"]).unwrap().text;
    assert!(text.contains("You hear") && text.contains("gives off"), "{text}");
}
