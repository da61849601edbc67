//! The Harbour Light is one game in four languages. Its transcripts have the same commands in each.

use std::fs;
use std::path::PathBuf;

use libtest_mimic::Failed;
use support::{feed, project_file, stories, zlisp};
use zlisp_compiler::Target;

use super::soak::walkthroughs;

pub const CODES: [&str; 3] = ["de", "es", "fr"];
const MOST_MORE_BYTES: usize = 4_000;

fn game(suffix: &str) -> PathBuf {
    project_file(format!("examples/harbour-light{suffix}.zl"))
}

/// The size of the story, and the instructions of its winning path.
fn measure(suffix: &str, target: Target) -> Result<(usize, u64), Failed> {
    let story = stories::build_file(&game(suffix), stories::options(target, false))?.bytes;
    let play = stories::play(&story, walkthroughs(&game(suffix))?[0].iter().map(String::as_str))?;
    assert!(play.text.contains("***"), "{}", play.text);
    Ok((story.len(), play.machine.instructions()))
}

pub fn costs_little_more_than_english(code: &str) -> Result<(), Failed> {
    for target in [Target::Z3, Target::Z5] {
        let (english, own) = (measure("", target)?, measure(&format!("-{code}"), target)?);
        println!("{target:?}, bytes and instructions: {english:?} in English, {own:?} in {code}");
        assert!(own.0 <= english.0 + MOST_MORE_BYTES && 2 * own.1 <= 3 * english.1, "{own:?}, {english:?}");
    }
    Ok(())
}

/// It is copied, so that there is no transcript to learn from.
pub fn is_won_by_explore(suffix: &str) -> Result<(), Failed> {
    let folder = tempfile::tempdir()?;
    fs::create_dir(folder.path().join("harbour-light"))?;
    fs::copy(project_file("examples/harbour-light/rules.zl"), folder.path().join("harbour-light/rules.zl"))?;
    fs::copy(game(suffix), folder.path().join("game.zl"))?;
    let output = feed(zlisp().args(["explore", "game.zl", "--time", "1h"]).current_dir(&folder), "");
    let report = String::from_utf8(output.stdout)?;
    assert!(output.status.success() && report.contains("1 win, 0 other endings, 0 dead ends"), "{report}");
    Ok(())
}

/// A reply or an action that a language leaves out would be a warning.
pub fn leaves_nothing_out(code: &str) -> Result<(), Failed> {
    for part in ["", "-extensions", "-stage", "-choices"] {
        let output = feed(
            zlisp().arg("check").arg(project_file(format!("tests/games/languages/{code}{part}.zl"))),
            "",
        );
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    }
    Ok(())
}

/// Every name has its forms worked out while compiling, and a large game must be given the steps for that.
pub fn a_large_game_builds(code: &str) -> Result<(), Failed> {
    let (module, name, command, reply) = match code {
        "de" => ("german", "roter @", "untersuche den roten @", "Am roten @ ist"),
        "es" => ("spanish", "@ rojo", "examina el @ rojo", "en el @ rojo."),
        _ => ("french", "@ vert", "examine le @ vert", "Le @ vert n'a"),
    };
    let syllable = |n: usize| ["ba", "ko", "lu", "mi", "ra", "te", "fo", "gu", "pi", "da"][n % 10];
    let with_noun = |text: &str, n: usize| {
        text.replace('@', &format!("Z{}{}{}l", syllable(n), syllable(n / 10), syllable(n / 100)))
    };
    let mut source = format!("(use adventure) (use extra-commands) (use {module}) (story \"X\" :start r0)");
    for room in 0..50 {
        let entries = (0..10).map(|n| format!("\"{} (m)\" \"X.\"", with_noun(name, 500 + room * 10 + n)));
        source += &format!("(room r{room} \"R\" :scenery [{}])\n", String::from_iter(entries));
    }
    for n in 0..500 {
        source += &format!("(thing t{n} \"{}\" :gender :m :in r{})\n", with_noun(name, n), n % 50);
    }
    let story = stories::build(&source, stories::options(Target::Z5, false))?.bytes;
    let text = stories::play(&story, [&*with_noun(command, 450)])?.text;
    assert!(text.contains(&with_noun(reply, 450)), "{text}");
    Ok(())
}
