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
    let mut trials = support::trials!["": the_smallest_game_is_small, the_choice_game_is_small, a_crowded_room_is_small_and_quick, walks_are_quick, the_generated_game_plays_and_is_the_same_each_time];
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
    assert_ceiling("bytes", size as u64, 12_500);
}

fn the_choice_game_is_small() {
    let source = support::project_file("examples/number-please.zl");
    let story = stories::build_file(&source, stories::options(Target::Z5, false)).unwrap();
    assert_ceiling("bytes", story.bytes.len() as u64, 13_200);
}

fn a_crowded_room_is_small_and_quick() {
    let (crowd, furnished) =
        (include_str!("../../benches/stories/crowd.zl"), include_str!("../../benches/stories/furnished.zl"));
    for (name, source, target, bytes, instructions) in [
        ("crowd", crowd, Target::Z5, 15_400, 12_850),
        ("furnished", furnished, Target::Z5, 20_500, 16_000),
        ("furnished", furnished, Target::Z3, 23_300, 18_480),
    ] {
        let story = plain(source, target);
        let play =
            stories::play(&story, include_str!("../../benches/stories/crowd.commands").lines()).unwrap();
        assert!(play.text.contains("It is a ring.") && play.text.contains("red ball"), "{}", play.text);
        let what = format!("{name}, {target:?}");
        assert_ceiling(&format!("{what}, bytes"), story.len() as u64, bytes);
        assert_ceiling(
            &format!("{what}, instructions"),
            play.machine.instructions() - play.opening,
            instructions,
        );
    }
}

fn walks_are_quick() {
    let play = stories::play(&plain(include_str!("../../benches/stories/walks.zl"), Target::Z5), []).unwrap();
    assert_eq!(play.text, "11935\n");
    assert_ceiling("instructions", play.machine.instructions(), 40_000);
}

fn the_generated_game_plays_and_is_the_same_each_time() {
    let story = plain(&big_game::source(20), Target::Z8);
    assert!(story == plain(&big_game::source(20), Target::Z8));
    let text = stories::play(&story, ["west", "listen", "take all"]).unwrap().text;
    assert!(text.contains("You hear") && text.contains("gives off"), "{text}");
}
