use std::{env, fs};

use support::{feed, play, project_file, zlisp};
use zlisp_compiler::Loader;
use zlisp_compiler::index::{Index, Sort};

use super::Case;

pub const CASES: &[Case] = &[
    ("reference-is-current", reference_is_current),
    ("every-export-is-documented", every_export_is_documented),
    ("names", names),
    ("an-authors-source", an_authors_source),
    ("mistakes", mistakes),
];

fn doc(args: &[&str]) -> String {
    play(zlisp().arg("doc").args(args), "")
}

fn libraries() -> impl Iterator<Item = &'static str> {
    zlisp_stdlib::files().filter_map(|(path, _)| path.strip_suffix(".zl")).filter(|name| !name.contains('/'))
}

fn reference_is_current() {
    let folder = project_file("docs/reference");
    let pages = libraries().map(|library| (format!("{library}.md"), doc(&["--markdown", library])));
    let pages: Vec<_> = pages.chain([("README.md".into(), doc(&["--markdown"]))]).collect();
    for (name, page) in &pages {
        if env::var_os("BLESS").is_some() {
            fs::write(folder.join(name), page).unwrap();
        }
        let is_current = fs::read_to_string(folder.join(name)).is_ok_and(|saved| saved == *page);
        assert!(is_current, "docs/reference/{name} is out of date: run `BLESS=1 cargo test --test all doc/`");
    }
    assert_eq!(fs::read_dir(folder).unwrap().count(), pages.len(), "docs/reference has a page of no library");
}

struct Bundled;

impl Loader for Bundled {
    fn library(&self, path: &str) -> Option<&str> {
        zlisp_stdlib::file(path)
    }

    fn file(&self, _: &str) -> Result<String, String> {
        Err("there are only libraries".into())
    }
}

/// The special forms and the built-in functions are visible beside every library. An object can have no docstring.
fn every_export_is_documented() {
    let mut bare = Vec::new();
    for library in libraries() {
        let index = Index::of_libraries(&[library], &Bundled);
        let visible: Vec<_> = index.visible.iter().map(|&id| &index.definitions[id]).collect();
        assert!(visible.iter().any(|it| it.sort == Sort::SpecialForm));
        let lacking = visible.iter().filter(|it| it.doc.is_empty() && it.sort != Sort::Object);
        bare.extend(lacking.map(|it| format!("{library}/{}", it.name)));
    }
    assert!(bare.is_empty(), "these have no docstring: {bare:?}");
}

fn names() {
    assert!(doc(&["->>"]).starts_with("(->> x step…)  special form in core\n  Passes"));
    let three = doc(&["take"]);
    assert!(three.starts_with("(take n xs)  iterator in core"), "{three}");
    assert!(three.contains(":take  action in adventure") && three.contains("compile-time function in core"));
    assert!(doc(&["/"]).starts_with("(/ n m…)  built-in function in core"));
    assert!(doc(&[":lit?"]).starts_with("(lit? o)  attribute in adventure"));
    assert!(doc(&[":start"]).starts_with("(story "));
    assert!(doc(&["adventure/print"]).starts_with("(print &rest"));
}

fn an_authors_source() {
    let source = project_file("tests/editing/story/main.zl");
    let source = source.to_str().unwrap();
    assert_eq!(doc(&["doubled", source]), "(doubled n)  function in main\n  Twice `n`.\n");
    let page = doc(&[source]);
    assert!(page.contains("In pounds.") && page.contains("lamp  object") && !page.contains("lit?"), "{page}");
}

fn mistakes() {
    for (args, said) in [
        (&["decendants"][..], "did you mean `descendants`"),
        (&["map", "missing.zl"], "cannot read `missing.zl`"),
    ] {
        let output = feed(zlisp().arg("doc").args(args), "");
        assert_eq!(output.status.code(), Some(1));
        assert!(String::from_utf8_lossy(&output.stderr).contains(said), "{output:?}");
    }
}
