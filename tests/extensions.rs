//! What every bundled extension must hold to. One is a library that has an `extension` form, and its games are
//! `tests/extensions/NAME.zl` and `NAME-….zl`, which `games` plays and `adventure` soaks.

use std::fs;
use std::path::{Path, PathBuf};

use libtest_mimic::{Failed, Trial};
use regex::{Captures, Regex};
use support::{feed, project_file, stories, zlisp};
use walkdir::WalkDir;
use zlisp_compiler::Target;

/// A transcript with one of these depends on what version 3 lacks.
const BEYOND_VERSION_3: [&str; 7] = ["> undo", "> save", "> restore", "UNDO", "@target", "@screen", "@key"];

type Check = fn(&str) -> Result<(), Failed>;

pub fn trials() -> Vec<Trial> {
    let checks: [(&str, Check); 4] = [
        ("works as an author's own module", works_as_an_authors_own),
        ("plays alike on version 3", plays_alike_on_version_3),
        ("costs nothing until it is used", costs_nothing_until_used),
        ("has a chapter with its replies", has_a_chapter),
    ];
    let mut trials = Vec::new();
    for name in extensions() {
        for (title, check) in checks {
            let name = name.clone();
            trials.push(Trial::test(format!("{name} {title}"), move || check(&name)));
        }
    }
    trials
}

fn files_in(folder: &str) -> Vec<PathBuf> {
    let entries = WalkDir::new(project_file(folder)).max_depth(1).sort_by_file_name().into_iter().flatten();
    entries.map(|entry| entry.into_path()).filter(|path| path.is_file()).collect()
}

fn stem(file: &Path) -> &str {
    file.file_prefix().and_then(|it| it.to_str()).unwrap_or_default()
}

fn extensions() -> Vec<String> {
    let is_one = |file: &&PathBuf| fs::read_to_string(file).is_ok_and(|text| text.contains("\n(extension :"));
    files_in("stdlib/zl").iter().filter(is_one).map(|file| stem(file).to_owned()).collect()
}

/// The sources and transcripts of the extension's games.
fn cases(name: &str) -> Vec<PathBuf> {
    let mut files = files_in("tests/extensions");
    files.retain(|file| stem(file) == name || stem(file).starts_with(&format!("{name}-")));
    assert!(files.iter().any(|file| is_transcript(file)), "tests/extensions has no transcript for it");
    files
}

fn is_transcript(file: &Path) -> bool {
    file.extension().is_some_and(|it| it == "transcript")
}

/// The files that are the extension's alone, from the top of the library.
fn own_files(name: &str) -> Vec<PathBuf> {
    let library = project_file("stdlib/zl");
    let mut files = vec![library.join(format!("{name}.zl")), library.join(format!("english/{name}.zl"))];
    files.extend(WalkDir::new(library.join(name)).into_iter().flatten().map(|entry| entry.into_path()));
    files.retain(|file| file.is_file());
    files.iter().map(|file| file.strip_prefix(&library).unwrap().to_owned()).collect()
}

fn test_in(folder: &Path, flags: &[&str]) -> Result<(), Failed> {
    let output = feed(zlisp().arg("test").args(flags).env("NO_COLOR", "1").current_dir(folder), "");
    let report = String::from_utf8([output.stdout, output.stderr].concat())?;
    let has_warning = report.replace("warning: blessing", "").contains("warning");
    if output.status.success() && !has_warning { Ok(()) } else { Err(report.into()) }
}

/// An author's file can reach no private name, file or built-in of the library, so this proves that none is used.
fn works_as_an_authors_own(name: &str) -> Result<(), Failed> {
    let (folder, names) = (tempfile::tempdir()?, extensions());
    let by_name = Regex::new(&format!(r"(?m)^\(use ({})\)", names.join("|")))?;
    let copy = |from: PathBuf, to: PathBuf| -> std::io::Result<()> {
        let text = fs::read_to_string(from)?;
        let by_path =
            |found: &Captures| format!("(use {:?})", folder.path().join(format!("own/{}.zl", &found[1])));
        fs::create_dir_all(to.parent().unwrap())?;
        fs::write(to, by_name.replace_all(&text, by_path).as_bytes())
    };
    for file in names.iter().flat_map(|name| own_files(name)) {
        copy(project_file("stdlib/zl").join(&file), folder.path().join("own").join(&file))?;
    }
    for file in cases(name) {
        copy(file.clone(), folder.path().join("games").join(file.file_name().unwrap()))?;
    }
    test_in(&folder.path().join("games"), &[])
}

fn plays_alike_on_version_3(name: &str) -> Result<(), Failed> {
    let folder = tempfile::tempdir()?;
    let mut expected = Vec::new();
    for file in cases(name) {
        let (mut text, copy) = (fs::read_to_string(&file)?, folder.path().join(file.file_name().unwrap()));
        if is_transcript(&file) {
            if BEYOND_VERSION_3.iter().any(|sign| text.contains(sign)) {
                continue;
            }
            text.insert_str(0, "@target z3\n\n");
            expected.push((copy.clone(), text.clone()));
        }
        fs::write(copy, text)?;
    }
    assert!(!expected.is_empty(), "none of its transcripts suits version 3");
    test_in(folder.path(), &["--bless", "--force"])?;
    // Version 3 has plainer quotation marks and dashes.
    let words = |text: &str| text.replace(|it: char| !(it.is_alphanumeric() || it == '\n'), "");
    for (file, text) in expected {
        let (expected, played) = (words(&text), words(&fs::read_to_string(&file)?));
        let difference = similar::TextDiff::from_lines(&expected, &played).unified_diff().to_string();
        assert!(difference.is_empty(), "{}:\n{difference}", file.display());
    }
    Ok(())
}

fn costs_nothing_until_used(name: &str) -> Result<(), Failed> {
    let is_front_end =
        fs::read_to_string(project_file(format!("stdlib/zl/{name}.zl")))?.contains("(declare :version");
    let game = "(story \"Bare\" :start cell) (room cell \"Cell\" :north cell) (thing cup \"cup\" :in cell)";
    let size = |uses: String| {
        stories::build(&format!("{uses} {game}"), stories::options(Target::Z5, false))
            .map(|it| it.bytes.len())
    };
    if is_front_end {
        // It cannot go unused, but it must bring no parser with it.
        assert!(size(format!("(use {name})"))? < size("(use adventure)".into())? / 2);
    } else {
        assert_eq!(size(format!("(use adventure) (use {name})"))?, size("(use adventure)".into())?);
    }
    Ok(())
}

fn has_a_chapter(name: &str) -> Result<(), Failed> {
    let chapter = fs::read_to_string(project_file(format!("docs/{name}.md")))?;
    assert!(chapter.contains(&format!("(use {name})")) && chapter.contains("```transcript"));
    let english =
        fs::read_to_string(project_file(format!("stdlib/zl/english/{name}.zl"))).unwrap_or_default();
    for key in Regex::new(r"(?m)^  (:[a-z-]+) ")?.captures_iter(&english) {
        assert!(chapter.contains(&format!("`{}`", &key[1])), "the chapter lacks the reply {}", &key[1]);
    }
    Ok(())
}
