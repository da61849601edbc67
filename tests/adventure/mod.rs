//! Tests of the adventure library that no transcript can hold.

mod ceiling;
mod glossary;
mod languages;
mod manual;
mod soak;
mod typist;
mod undo;
mod versions;
mod why;

use std::fs;
use std::path::Path;

use libtest_mimic::Trial;
use zlisp_compiler::Target;

/// The library's own test games that have the most going on. They try version 3, which has code of its own.
const TEST_GAMES: [&str; 7] = ["extras", "hooks", "names", "people", "trust", "voice", "world"];

pub fn trials() -> Vec<Trial> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let is_parser_game = |file: &Path| {
        file.extension().is_some_and(|it| it == "zl")
            && fs::read_to_string(file).is_ok_and(|text| text.contains("(use adventure)"))
    };
    let mut games = Vec::new();
    for (folder, target) in [("examples", Target::Z5), ("tests/extensions", Target::Z3)] {
        let files = fs::read_dir(root.join(folder)).unwrap().map(|entry| entry.unwrap().path());
        games.extend(files.filter(|file| is_parser_game(file)).map(|file| (file, target)));
    }
    games.sort_by(|a, b| a.0.cmp(&b.0));
    games.extend(TEST_GAMES.map(|name| (root.join(format!("tests/games/{name}.zl")), Target::Z3)));
    let in_languages =
        languages::CODES.map(|code| [format!("languages/{code}"), format!("languages/{code}-extensions")]);
    let in_languages = in_languages.concat();
    games.extend(in_languages.iter().map(|name| (root.join(format!("tests/games/{name}.zl")), Target::Z3)));

    let mut trials = vec![
        Trial::test("manual::lists_every_reply", manual::lists_every_reply),
        Trial::test("manual::gives_replies_that_can_be_copied", manual::gives_replies_that_can_be_copied),
        Trial::test("manual::lists_every_line_of_grammar", manual::lists_every_line_of_grammar),
        Trial::test("undo::is_offered_only_if_it_works", undo::is_offered_only_if_it_works),
        Trial::test("soak::a_large_game", ceiling::holds_in_a_large_game),
        Trial::test("soak::what_is_elsewhere_costs_little", ceiling::what_is_elsewhere_costs_little),
    ];
    for game in ["extras", "hooks", "own-names", "trust"].map(String::from).into_iter().chain(in_languages) {
        trials.push(Trial::test(format!("versions::{game}"), move || {
            versions::plays_alike_on_version_3(&game)
        }));
    }
    for code in languages::CODES {
        trials
            .push(Trial::test(format!("languages::large::{code}"), || languages::a_large_game_builds(code)));
        trials.push(Trial::test(format!("languages::cost::{code}"), || {
            languages::costs_little_more_than_english(code)
        }));
        trials.push(Trial::test(format!("languages::whole::{code}"), || languages::leaves_nothing_out(code)));
    }
    for suffix in ["", "-de", "-es", "-fr"] {
        trials.push(Trial::test(format!("languages::explore{suffix}"), || {
            languages::is_won_by_explore(suffix)
        }));
    }
    trials.extend(games.iter().cloned().map(|(game, target)| {
        let name = game.strip_prefix(root).unwrap().with_extension("");
        Trial::test(format!("why::{}", name.display()), move || why::accounts_for_all(&game, target))
    }));
    trials.extend(games.into_iter().map(|(game, target)| {
        let name = game.strip_prefix(root).unwrap().with_extension("");
        Trial::test(format!("soak::{}", name.display()), move || soak::survives(&game, target))
    }));
    trials
}
