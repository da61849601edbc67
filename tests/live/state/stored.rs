//! Schemas and states as files.

use std::fs;

use libtest_mimic::Trial;
use rand_pcg::Pcg32;
use rand_pcg::rand_core::SeedableRng;
use regex::Regex;
use support::stories::options;
use zlisp_compiler::Target;
use zlisp_tools::play::{Player, Step};
use zlisp_tools::state::{self, Schema, State, Stored};

use super::edits::below;
use super::{ENTRY, Files, Release, cases, reply};

pub fn trials() -> Vec<Trial> {
    support::trials!("state/":
        asking_for_a_schema_changes_no_byte,
        both_read_back_as_they_were,
        a_file_of_format_1_still_reads,
        another_format_is_refused,
        another_storys_schema_is_refused,
        damage_never_panics_or_half_writes,
    )
}

/// The old and the new files of the case that has some of everything.
fn sources() -> [Files; 2] {
    let case = fs::read_to_string(support::project_file("tests/live/state/cases/everything.txt")).unwrap();
    cases::sources(&case).map(|source| Files::of(&source))
}

fn releases() -> [Release; 2] {
    sources().map(|files| files.build(options(Target::Z5, false)).unwrap())
}

fn played(release: &Release) -> Player {
    let mut player = release.start().unwrap();
    reply(&mut player, &Step::Line("p".into())).unwrap();
    player
}

fn asking_for_a_schema_changes_no_byte() {
    let files = Files::read(&support::project_file("tests/live/state/market.zl")).unwrap();
    let plain = options(Target::Z5, false);
    let without = zlisp_compiler::compile(ENTRY, &files, plain);
    let (with, _) = zlisp_compiler::compile_with_schema(ENTRY, &files, plain);
    assert!(with.story.unwrap().bytes == without.story.unwrap().bytes);
}

fn both_read_back_as_they_were() {
    let [files, _] = sources();
    let schema = zlisp_compiler::compile_with_schema(ENTRY, &files, options(Target::Z5, false)).1.unwrap();
    assert_eq!(Schema::from_json(schema.to_json().as_bytes()).unwrap(), schema);
    let [old, _] = releases();
    let state = state::export(&schema, &played(&old).machine).unwrap();
    assert_eq!(State::from_json(state.to_json().as_bytes()).unwrap(), state);
}

/// Players keep such files, so this one is never made again.
fn a_file_of_format_1_still_reads() {
    let [old, new] = releases();
    let stored = fs::read(support::project_file("tests/live/state/format-1.json")).unwrap();
    let mut player = new.start().unwrap();
    assert_eq!(
        state::import(&new.schema, &State::from_json(&stored).unwrap(), &mut player.machine).unwrap(),
        []
    );
    let (mut expected, _) = new.succeed(&old, &played(&old)).unwrap();
    let show = Step::Line("s".into());
    assert_eq!(reply(&mut player, &show).unwrap(), reply(&mut expected, &show).unwrap());
}

fn another_format_is_refused() {
    let later = br#"{"format": 2, "all": "else is different"}"#;
    let error = Schema::from_json(later).unwrap_err();
    assert_eq!(error.to_string(), "the schema has format 2, and this zlisp reads only format 1");
    let error = State::from_json(later).unwrap_err();
    assert_eq!(error.to_string(), "the state has format 2, and this zlisp reads only format 1");
    for damaged in ["", "[]", "{}", r#"{"format": 1}"#, r#"{"format": "1"}"#] {
        assert_eq!(State::from_json(damaged.as_bytes()).unwrap_err().to_string(), "the state is damaged");
    }
}

fn another_storys_schema_is_refused() {
    let [old, new] = releases();
    let mut player = played(&old);
    let error = state::export(&new.schema, &player.machine).unwrap_err();
    assert_eq!(error.to_string(), "the schema is that of another story");
    let error = state::import(&new.schema, &old.export(&player).unwrap(), &mut player.machine).unwrap_err();
    assert_eq!(error.to_string(), "the schema is that of another story");
}

fn damage_never_panics_or_half_writes() {
    const NUMBERS: [&str; 8] = ["0", "1", "2", "7", "255", "256", "9000", "65535"];
    let [old, new] = releases();
    let start = new.start().unwrap();
    let texts = [new.schema.to_json(), old.export(&played(&old)).unwrap().to_json()];
    let number = Regex::new(r"\b\d+\b").unwrap();
    let numbers =
        texts.each_ref().map(|text| number.find_iter(text).map(|it| it.range()).collect::<Vec<_>>());
    let mut random = Pcg32::seed_from_u64(1);
    let mut refusals = 0;
    for round in 0..1500 {
        let mut texts = texts.clone();
        let range = numbers[round % 2][below(&mut random, numbers[round % 2].len())].clone();
        texts[round % 2].replace_range(range, NUMBERS[below(&mut random, NUMBERS.len())]);
        let (Ok(schema), Ok(state)) =
            (Schema::from_json(texts[0].as_bytes()), State::from_json(texts[1].as_bytes()))
        else {
            continue;
        };
        let mut machine = start.machine.clone();
        if state::import(&schema, &state, &mut machine).is_err() {
            assert!(machine.memory() == start.machine.memory());
            refusals += 1;
        }
        _ = state::export(&schema, &machine);
    }
    assert!(refusals > 0);
}
