//! The manual's tables of replies and of grammar say what the library has, and nothing else.

use std::collections::BTreeSet;
use std::path::Path;

use libtest_mimic::Failed;
use support::stories;
use zlisp_compiler::Target;
use zlisp_compiler::index::{Datum, Index};

pub fn lists_every_reply() -> Result<(), Failed> {
    let mut keys = BTreeSet::new();
    for index in [Target::Z3, Target::Z5].map(library) {
        keys.extend(index.registry("replies", "messages").iter().map(|it| format!(":{}", field(it, "key"))));
    }
    let listed = rows(include_str!("../../docs/replies.md")).map(|row| row[0].to_owned());
    same(&keys, &listed.collect())
}

pub fn gives_replies_that_can_be_copied() -> Result<(), Failed> {
    let mut game =
        String::from("(use adventure) (use extra-commands) (story \"T\" :start hall) (room hall \"Hall\")");
    for line in include_str!("../../docs/replies.md").lines().filter(|line| line.starts_with("| `:")) {
        let cells: Vec<_> = line.split('|').map(str::trim).collect();
        let is_for_version_3 = ["`:darkness-status`", "`:saved-or-restored`"].contains(&cells[1]);
        if cells[3].starts_with('`') && !is_for_version_3 {
            let [key, text] = [cells[1], cells[3]].map(|cell| cell.split('`').nth(1).unwrap());
            game += &format!("(defmessage {key} {text})\n");
        }
    }
    stories::build(&game, stories::options(Target::Z5, true))?;
    Ok(())
}

pub fn lists_every_line_of_grammar() -> Result<(), Failed> {
    let mut lines = BTreeSet::new();
    let index = library(Target::Z5);
    let grammars =
        index.registry("replies", "contributions").iter().filter(|it| field(it, "sort") == "grammar");
    for entry in grammars.flat_map(|grammar| list(grammar, "entries")) {
        let action = field(entry, "action");
        lines.extend(list(entry, "lines").iter().map(|line| format!(":{action} {}", line.as_str().unwrap())));
    }
    let (_, tables) = include_str!("../../docs/actions.md").split_once("## The library's actions").unwrap();
    let mut listed = BTreeSet::new();
    for row in rows(tables) {
        listed.extend(row[1..].iter().map(|line| format!("{} {line}", row[0])));
    }
    same(&lines, &listed)
}

fn library(target: Target) -> Index {
    let game = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/games/extras.zl");
    stories::index_file(&game, stories::options(target, true))
}

fn field<'a>(record: &'a Datum, key: &str) -> &'a str {
    record.get(key).and_then(Datum::as_str).unwrap()
}

fn list<'a>(record: &'a Datum, key: &str) -> &'a [Datum] {
    record.get(key).unwrap().items()
}

/// What stands in backquotes, for each row of a table that begins with a keyword.
fn rows(page: &str) -> impl Iterator<Item = Vec<&str>> {
    page.lines()
        .filter(|line| line.starts_with("| `:"))
        .map(|row| row.split('`').skip(1).step_by(2).collect())
}

fn same(library: &BTreeSet<String>, manual: &BTreeSet<String>) -> Result<(), Failed> {
    if library == manual {
        return Ok(());
    }
    Err(format!("the manual lacks {:?}, and should not have {:?}", library - manual, manual - library).into())
}
