//! Acts out a Markdown page in a folder of its own, block by block.
//!
//! | a block marked | does |
//! |---|---|
//! | `lisp file=NAME`, or any other language | writes that file |
//! | `diff file=NAME` | edits it |
//! | `console` | runs each `$ ` command and each `zlisp> ` entry, which must print what follows it |
//!
//! An entry goes on in lines that are indented as far as its prompt. A `^C` interrupts the entry,
//! once it has printed a line. `[…]` matches any text. `BLESS=1` rewrites the output that differs.

use std::fs;
use std::path::Path;

use libtest_mimic::Failed;
use regex::Regex;

use super::bless::compare_or_bless;
use super::shell::Shell;

const PROMPT: &str = "zlisp> ";
const INDENT: &str = "       ";

pub fn check(path: &Path) -> Result<(), Failed> {
    let (page, mut shell) = (fs::read_to_string(path)?, Shell::new()?);
    let (mut acted, mut lines) = (String::new(), page.split_inclusive('\n'));
    while let Some(line) = lines.next() {
        acted += line;
        let Some(mark) = line.strip_prefix("```").map(str::trim) else { continue };
        let body: Vec<&str> = lines.by_ref().take_while(|line| *line != "```\n").collect();
        match mark.split_once(" file=") {
            Some(("diff", name)) => {
                shell.write(name, &edited(&fs::read_to_string(shell.path(name))?, &body)?)?
            }
            Some((_, name)) => shell.write(name, &body.concat())?,
            None => {}
        }
        acted += &if mark == "console" { console(&body, &mut shell)? } else { body.concat() };
        acted += "```\n";
    }
    shell.leave_repl()?;
    compare_or_bless(path, &page, &acted)
}

fn edited(text: &str, diff: &[&str]) -> Result<String, Failed> {
    let without = |sign| -> String {
        diff.iter().filter(|line| !line.starts_with(sign)).map(|line| &line[1..]).collect()
    };
    let (old, new) = (without('+'), without('-'));
    match old.as_str() {
        "" => Ok(format!("{text}{new}")),
        _ if text.matches(&old).count() == 1 => Ok(text.replace(&old, &new)),
        _ => Err(format!("the file does not have exactly one:\n{old}").into()),
    }
}

/// Gives the block as it really goes.
fn console(block: &[&str], shell: &mut Shell) -> Result<String, Failed> {
    let mut acted = String::new();
    for step in block.chunk_by(|_, next| !next.starts_with("$ ") && !next.starts_with(PROMPT)) {
        let length = 1 + step[1..].iter().take_while(|line| line.starts_with(INDENT)).count();
        let (input, expected) = (step[..length].concat(), step[length..].concat());
        let printed = match input.strip_prefix("$ ") {
            Some(command) => shell.run(command)?,
            None => shell.enter(&input.replace(INDENT, "")[PROMPT.len()..], expected.contains("^C\n"))?,
        };
        let pattern: Vec<_> = expected.split("[…]").map(regex::escape).collect();
        let is_expected = Regex::new(&format!("(?s)^{}$", pattern.join(".*")))?.is_match(&printed);
        acted += &(input + if is_expected { &expected } else { &printed });
    }
    Ok(acted)
}
