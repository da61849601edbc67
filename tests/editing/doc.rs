use std::{env, fs};

use crate::support::{feed, play, zlisp};
use crate::{Case, project_file};

pub const CASES: &[Case] = &[
    ("reference-is-current", reference_is_current),
    ("every-export-is-documented", every_export_is_documented),
    ("names", names),
    ("unknown-name", unknown_name),
];

fn doc(args: &[&str]) -> String {
    play(zlisp().arg("doc").args(args), "")
}

fn libraries() -> impl Iterator<Item = &'static str> {
    zlisp_stdlib::files().filter_map(|(path, _)| path.strip_suffix(".zl")).filter(|name| !name.contains('/'))
}

fn reference_is_current() {
    for library in libraries() {
        let (path, page) = (project_file(&format!("docs/reference/{library}.md")), doc(&[library]));
        if env::var_os("BLESS").is_some() {
            fs::write(&path, &page).unwrap();
        }
        let is_current = fs::read_to_string(&path).is_ok_and(|saved| saved == page);
        assert!(is_current, "{} is out of date: run `BLESS=1 cargo test --test editing doc`", path.display());
    }
}

fn every_export_is_documented() {
    let pages: String = libraries().map(|library| doc(&[library])).collect();
    let is_bare =
        |line: &&str| line.starts_with("- ") && !line.ends_with('\\') && !line.ends_with("*object*");
    assert_eq!(pages.lines().filter(is_bare).collect::<Vec<_>>(), [""; 0]);
}

fn names() {
    assert!(doc(&["->>"]).starts_with("(->> x step…)  special form in core\nPasses"));
    assert!(doc(&["/"]).starts_with("(/ n m…)  built-in function in core"));
    let both = doc(&["map"]);
    assert!(
        both.starts_with("(map f xs)  iterator in core") && both.contains("compile-time function in core")
    );
    assert!(doc(&[":lit?"]).starts_with("(lit? o)  attribute in adventure"));
    let source = project_file("tests/editing/story/main.zl");
    assert_eq!(doc(&["doubled", source.to_str().unwrap()]), "(doubled n)  function in main\nTwice `n`.\n");
}

fn unknown_name() {
    let output = feed(zlisp().args(["doc", "decendants"]), "");
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("did you mean `descendants`"));
}
