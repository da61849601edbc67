//! Runs the examples in the README and the manual.
//!
//! | a block marked | must |
//! |---|---|
//! | `lisp` | compile |
//! | `lisp continued` | compile when added to the page's last program; a definition replaces one of its name |
//! | `lisp fragment` | be readable |
//! | `lisp error` | fail to compile |
//! | `output` | be exactly what the last program prints |
//! | `listing` | be a routine of the last program's plain build, wherever it is placed |
//! | `transcript` | be part of what the last program prints when given the block's commands |
//! | `transcript continued` | be the same, after the commands of the page's last transcript |

use std::fs;
use std::path::Path;

use libtest_mimic::{Failed, Trial};
use support::{feed, play, squeeze, zlisp};

struct Block {
    mark: String,
    line: usize,
    text: String,
}

pub fn trials() -> Vec<Trial> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let pages = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut pages: Vec<_> = pages.filter(|page| page.extension().is_some_and(|it| it == "md")).collect();
    pages.push(root.join("README.md"));
    pages.sort();
    let mut trials = Vec::new();
    for page in pages {
        let (name, text) =
            (page.file_name().unwrap().to_string_lossy().into_owned(), fs::read_to_string(&page).unwrap());
        let (blocks, mut program) = (blocks(&text), String::new());
        let mut commands = String::new();
        for (index, block) in blocks.iter().enumerate() {
            match block.mark.as_str() {
                "lisp" => program = block.text.clone(),
                "lisp continued" => program = continued(&program, &block.text),
                "transcript" => commands = commands_in(&block.text),
                "transcript continued" => commands += &commands_in(&block.text),
                "lisp fragment" | "lisp error" | "output" | "listing" => {}
                _ => continue,
            }
            let is_run = |next: &Block| next.mark == "output" || next.mark.starts_with("transcript");
            if matches!(block.mark.as_str(), "lisp" | "lisp continued")
                && blocks.get(index + 1).is_some_and(is_run)
            {
                continue;
            }
            let (mark, text, program) = (block.mark.clone(), block.text.clone(), program.clone());
            let (name, commands) = (format!("{name}:{}", block.line), commands.clone());
            trials.push(Trial::test(name, move || check(&mark, &text, &program, &commands)));
        }
        trials.push(Trial::test(format!("{name}:links"), move || links_lead_somewhere(&page, &text)));
    }
    trials
}

fn check(mark: &str, text: &str, program: &str, commands: &str) -> Result<(), Failed> {
    let scratch = tempfile::tempdir()?;
    let source = scratch.path().join("example.zl");
    let errors = |program: &str| {
        fs::write(&source, program).unwrap();
        let output = feed(zlisp().arg("check").arg(&source), "");
        (!output.status.success()).then(|| String::from_utf8_lossy(&output.stderr).into_owned())
    };
    let whole_errors = |program: &str| match errors(program) {
        Some(report) if report.contains("no `main`") => errors(&format!("{program}\n(defn main [] nil)")),
        other => other,
    };
    fs::write(&source, program)?;
    let fault = match mark {
        "lisp fragment" => errors(&format!("(defn main [] (comptime (empty? '({text}\n))))")),
        "lisp error" => whole_errors(text).is_none().then(|| "it compiles".into()),
        "output" => Some(play(zlisp().args(["run", "--seed", "1"]).arg(&source), ""))
            .filter(|printed| printed != text),
        "listing" => {
            let listing = play(zlisp().args(["disasm", "--plain"]).arg(&source), "");
            let is_shown = listing.split("\n\n").any(|routine| relabelled(routine) == relabelled(text));
            (!is_shown).then_some(listing)
        }
        // Keys, waits and screens need the golden tests' own player, and so a whole transcript.
        "transcript" if text.lines().any(|line| line.starts_with('@')) => {
            fs::write(source.with_extension("transcript"), text)?;
            play(zlisp().arg("test").arg(&source), "");
            None
        }
        "transcript" | "transcript continued" => {
            let printed = play(zlisp().args(["run", "--seed", "1"]).arg(&source), commands);
            (!squeeze(&printed).contains(&squeeze(text))).then_some(printed)
        }
        _ => whole_errors(program),
    };
    fault.map_or(Ok(()), |fault| Err(fault.into()))
}

/// Numbers the addresses in the order in which they appear.
fn relabelled(listing: &str) -> String {
    let mut addresses = std::collections::BTreeMap::new();
    let label = |found: &regex::Captures| {
        let next = addresses.len();
        addresses.entry(found[0].to_owned()).or_insert(next).to_string()
    };
    regex::Regex::new(r"\b[0-9a-f]{4}\b").unwrap().replace_all(listing.trim_end(), label).into_owned()
}

fn commands_in(transcript: &str) -> String {
    transcript
        .lines()
        .filter_map(|line| line.strip_prefix("> ").or((line == ">").then_some("")))
        .flat_map(|line| [line, "\n"])
        .collect()
}

fn blocks(page: &str) -> Vec<Block> {
    let (mut blocks, mut lines) = (Vec::new(), page.lines().enumerate());
    while let Some((index, line)) = lines.next() {
        if let Some(mark) = line.strip_prefix("```") {
            let body = lines.by_ref().map(|entry| entry.1).take_while(|line| *line != "```");
            blocks.push(Block {
                mark: mark.into(),
                line: index + 1,
                text: body.flat_map(|line| [line, "\n"]).collect(),
            });
        }
    }
    blocks
}

fn continued(program: &str, addition: &str) -> String {
    let forms = |text: &str| -> Vec<String> {
        format!("\n{text}").split("\n(").skip(1).map(|form| format!("({form}\n")).collect()
    };
    let name = |form: &str| {
        let mut words = form.split_whitespace();
        match (words.next()?, words.next()?) {
            ("(story", _) => Some("(story".to_owned()),
            (_, name) => name.starts_with(char::is_alphabetic).then(|| name.to_owned()),
        }
    };
    let mut all = forms(program);
    for form in forms(addition) {
        match all.iter().position(|old| name(old).is_some() && name(old) == name(&form)) {
            Some(index) => all[index] = form,
            None => all.push(form),
        }
    }
    all.concat()
}

fn links_lead_somewhere(page: &Path, text: &str) -> Result<(), Failed> {
    let link = regex::Regex::new(r"\]\(([\w./-]+)(#[^)]*)?\)")?;
    let targets = link.captures_iter(text).map(|found| found[1].to_owned());
    let missing: Vec<_> = targets.filter(|target| !page.parent().unwrap().join(target).exists()).collect();
    if missing.is_empty() { Ok(()) } else { Err(format!("no such files: {missing:?}").into()) }
}
