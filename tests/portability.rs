//! Gives the commands of each example's transcripts to dfrotz and to ifvms (`zvm`), on every target that
//! the example fits, and compares what they print with what our machine prints.
//!
//! A transcript is left out if it draws a random number, or does more than type commands.

#[path = "support/stories.rs"]
mod stories;
mod support;

use std::fs;
use std::path::Path;

use libtest_mimic::{Arguments, Failed};
use stories::TARGETS;
use zlisp_compiler::Target;

/// These ask for a file, which each interpreter does in its own way.
const FILE_COMMANDS: [&str; 5] = ["save", "restore", "script", "transcript", "unscript"];

fn main() {
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples");
    let entries = walkdir::WalkDir::new(examples).sort_by_file_name().into_iter().flatten();
    let files: Vec<_> = entries.map(|entry| entry.into_path()).collect();
    let with =
        |wanted: &'static str| files.iter().filter(move |it| it.extension().is_some_and(|it| it == wanted));

    let mut trials = Vec::new();
    for source in with("zl") {
        let is_its =
            |it: &&_| Path::parent(it) == source.parent() && it.file_prefix() == source.file_prefix();
        let scripts: Vec<Script> =
            with("transcript").map(|it| &**it).filter(is_its).filter_map(Script::read).collect();
        for program in ["dfrotz", "zvm"].into_iter().filter(|_| !scripts.is_empty()) {
            let name = format!("{} on {program}", source.file_stem().unwrap().display());
            let (source, scripts) = (source.clone(), scripts.clone());
            trials.push(support::trial(name, &[program], move || agrees(&source, &scripts, program)));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

#[derive(Clone)]
struct Script {
    name: String,
    commands: Vec<String>,
}

impl Script {
    fn read(path: &Path) -> Option<Self> {
        let text = fs::read_to_string(path).unwrap();
        let is_step = |line: &str| ["@key", "@wait", "@eval", "@slot"].iter().any(|it| line.starts_with(it));
        let typed = text.trim_end().trim_end_matches('>').lines().filter_map(|line| line.strip_prefix('>'));
        let commands: Vec<String> = typed.map(|command| command.trim().into()).collect();
        let uses_files = commands.iter().any(|command| FILE_COMMANDS.contains(&command.as_str()));
        let name = path.file_name()?.display().to_string();
        (!uses_files && !text.lines().any(is_step)).then_some(Self { name, commands })
    }
}

fn agrees(source: &Path, scripts: &[Script], program: &str) -> Result<(), Failed> {
    let folder = tempfile::tempdir()?;
    let mut compared = 0;
    for target in TARGETS {
        let story = match stories::build_file(source, stories::options(target, false)) {
            Err(report) if target == Target::Z3 && report.contains("--target z5") => continue,
            built => built?.bytes,
        };
        let file = folder.path().join(format!("story.z{}", target.version()));
        fs::write(&file, &story)?;
        for Script { name, commands } in scripts {
            let ours = stories::play(&story, commands.iter().map(String::as_str))?;
            if ours.machine.random_draws() == 0 {
                let theirs = play_on(program, &file, commands);
                compare(&ours.text, &theirs, commands)
                    .map_err(|fault| format!("{name}, {target:?}: {fault}"))?;
                compared += 1;
            }
        }
    }
    if compared == 0 { Err("every transcript draws a random number".into()) } else { Ok(()) }
}

fn play_on(program: &str, story: &Path, commands: &[String]) -> String {
    let mut command = support::program(program);
    match program {
        "dfrotz" => command = support::dfrotz_with(&["-Z", "3"], story),
        _ => _ = command.arg(story),
    }
    let output = support::feed(command.env("LC_ALL", "C.UTF-8"), commands.join("\n") + "\n");
    String::from_utf8_lossy(&output.stdout).into()
}

/// Each of our replies must appear in their output, whole and in order. They may echo commands or
/// not, and may show a status line in between.
fn compare(ours: &str, theirs: &str, commands: &[String]) -> Result<(), String> {
    let bare = |text: &str| text.split_whitespace().collect::<String>();
    let (theirs, mut ours, mut position) = (bare(theirs), ours, 0);
    for command in commands.iter().map(Some).chain([None]) {
        let echo = command.and_then(|command| ours.split_once(&format!("> {command}\n")));
        let (reply, rest) = echo.unwrap_or((ours.trim_end().trim_end_matches('>'), ""));
        let Some(skipped) = theirs[position..].find(&bare(reply)) else {
            let instead: String = theirs[position..].chars().take(reply.len() + 200).collect();
            return Err(format!("this is missing:\n{reply}\nfrom this:\n{instead}"));
        };
        (position, ours) = (position + skipped + bare(reply).len(), rest);
    }
    Ok(())
}
