//! `run --why` changes nothing of a game's own transcript, and tells where every word of it came from.

use std::path::Path;

use libtest_mimic::Failed;
use regex::Regex;
use support::{feed, zlisp};
use zlisp_compiler::Target;

use super::soak::walkthroughs;

pub fn accounts_for_all(game: &Path, target: Target) -> Result<(), Failed> {
    let mut commands = walkthroughs(game)?.into_iter().max_by_key(Vec::len).unwrap_or_default();
    // These would use the disk.
    commands.retain(|command| !["save", "restore", "script"].iter().any(|verb| command.contains(verb)));
    let run = |more: &[&str]| {
        let target = format!("z{}", target.version());
        let mut command = zlisp();
        command.arg("run").arg(game).args(["--seed", "1", "--target", &target]).args(more);
        feed(&mut command, commands.join("\n"))
    };
    let (plain, explained) = (run(&[]), run(&["--why=full"]));
    let (printed, account) = (String::from_utf8(explained.stdout)?, String::from_utf8(explained.stderr)?);
    assert_eq!(printed, String::from_utf8(plain.stdout)?);

    let mut told = String::new();
    for found in Regex::new(r#"(?m)^; +"(.*)" comes from (.*)\.$"#)?.captures_iter(&account) {
        let has_words = found[1].contains(char::is_alphanumeric);
        assert!(!has_words || &found[2] != "the library", "{}", &found[0]);
        told += &found[1];
    }
    // What follows a prompt was typed.
    let replies = Regex::new(r"(?m)> .*$")?.replace_all(&printed, "");
    let letters = |text: &str| text.replace(|it: char| !it.is_alphanumeric(), "");
    assert_eq!(letters(&told), letters(&replies));
    Ok(())
}
