//! The tools must not depend on what is private to the library. Here every private function, variable and
//! file has another name, and each tool must still give the same answers.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use libtest_mimic::{Failed, Trial};
use regex::{Captures, Regex};
use support::folder::Folder;
use support::{feed, play, project_file, stories};
use zlisp_compiler::Target;
use zlisp_compiler::index::{Definition, Sort};

/// Each game, with what is typed at its REPL.
const GAMES: [(&str, &str); 5] = [
    (
        "examples/adventure.zl",
        "> take mat\n> north\n> ring bell\n,scripts\n,reload\n,tree\n> z\n,back\n,show player\n(in-scope)",
    ),
    ("tests/explore/two-characters.zl", ",key x 1 t a\n,reload\n,tree\n,screen\n,back\n(children player)"),
    ("tests/explore/eaten-key.zl", ""),
    ("tests/explore/burning-lamp.zl", ""),
    ("tests/explore/own-words.zl", ""),
];

const SUFFIX: &str = "-anew";

/// Each file of the library by its usual path, with its text after the renaming.
static RENAMED: LazyLock<Vec<(&str, String)>> = LazyLock::new(|| {
    let names = PrivateNames::find();
    zlisp_stdlib::files().map(|(path, text)| (path, names.rename_in(path, text))).collect()
});

pub fn trials() -> Vec<Trial> {
    GAMES.map(|(game, entries)| Trial::test(game, move || check(game, entries))).into()
}

fn check(game: &str, entries: &str) -> Result<(), Failed> {
    let source = fs::read_to_string(project_file(game))?;
    let library = tempfile::tempdir()?;
    let usual = answers(&source, entries, library.path());
    for part in ["win: ", "The search was complete", "passed, 0 failed", "digraph"] {
        assert!(usual.contains(part), "{part:?} is not in:\n{usual}");
    }

    for (path, text) in RENAMED.iter() {
        let renamed = library.path().join(renamed_path(path));
        fs::create_dir_all(renamed.parent().unwrap())?;
        fs::write(renamed, text)?;
        if renamed_path(path) != *path {
            // It would otherwise still be there, among the bundled files.
            fs::create_dir_all(library.path().join(path).parent().unwrap())?;
            fs::write(library.path().join(path), "(this file has been renamed")?;
        }
    }
    let folder = Folder::with(&source);
    let listing = play(folder.zlisp("disasm game.zl").env("ZLISP_STDLIB", library.path()), "");
    assert!(listing.contains(SUFFIX), "the renamed library is not in use");

    let renamed = answers(&source, entries, library.path());
    assert!(usual == renamed, "{}", similar::TextDiff::from_lines(&usual, &renamed).unified_diff());
    Ok(())
}

/// All that the tools say of a game, with the files of `library` in place of the bundled ones.
fn answers(source: &str, entries: &str, library: &Path) -> String {
    let folder = Folder::with(source);
    let mut said = String::new();
    for (arguments, input) in [
        ("explore game.zl --time 1h --save .", ""),
        ("test --coverage", ""),
        ("map game.zl --dot", ""),
        ("repl game.zl", entries),
        ("build game.zl", ""),
    ] {
        let output = feed(folder.zlisp(arguments).env("ZLISP_STDLIB", library), input);
        said += &String::from_utf8_lossy(&[output.stdout, output.stderr].concat());
    }
    said += &folder.text("game.dot");
    for bytes in folder.read("game.z5").chunks(32) {
        said += &format!("{bytes:02x?}\n");
    }
    let timings = Regex::new(r"(?m)in [0-9.]+ s|^.* states, [0-9]+ MB, [0-9]+ s.*\n").unwrap();
    timings.replace_all(&said, "").into_owned()
}

#[derive(Default)]
struct PrivateNames {
    /// No public name is spelt like one of these, so they are renamed in every file.
    unique: BTreeSet<String>,
    /// The others, by module.
    shadowing: BTreeMap<String, BTreeSet<String>>,
    module_of_file: BTreeMap<String, String>,
}

impl PrivateNames {
    fn find() -> PrivateNames {
        let libraries: Vec<_> = zlisp_stdlib::files().filter_map(|(path, _)| library_name(path)).collect();
        let mut options = stories::options(Target::Z5, true);
        options.exploring = true;
        let indexes: Vec<_> =
            libraries.iter().map(|name| stories::index(&format!("(use {name})"), options)).collect();
        let mut names = PrivateNames::default();
        // A library's first file may define nothing, and still mention what its other files do.
        names.module_of_file.extend(libraries.iter().map(|name| (format!("{name}.zl"), name.to_string())));
        for index in &indexes {
            for definition in index.definitions.iter().filter(|it| can_be_renamed(it)) {
                let Some(span) = definition.span else { continue };
                let Definition { name, module, .. } = definition;
                names.module_of_file.insert(index.sources.name(span.file).into(), module.clone());
                let public: Vec<_> = indexes.iter().flat_map(|index| index.lookup(name)).collect();
                if public.is_empty() {
                    names.unique.insert(name.clone());
                } else if public.iter().all(|it| it.module != *module) {
                    names.shadowing.entry(module.clone()).or_default().insert(name.clone());
                }
            }
        }
        assert!(names.unique.len() > 500);
        names
    }

    fn rename_in(&self, path: &str, text: &str) -> String {
        let shadowing = self.module_of_file.get(path).and_then(|module| self.shadowing.get(module));
        // The first alternatives are passed over: a comment, a character, an opcode, a kind and a library.
        let token = Regex::new(r#";.*|#\\.[a-z]*|\((zop|as|use) \S+|[^\s()\[\]{}"'`,@;]+"#).unwrap();
        let rename = |found: &Captures| {
            let name = found[0].rsplit('/').next().unwrap_or_default();
            let is_private = self.unique.contains(name) || shadowing.is_some_and(|it| it.contains(&found[0]));
            let is_name = !found[0].starts_with([';', '#', '(', ':']);
            format!("{}{}", &found[0], if is_name && is_private { SUFFIX } else { "" })
        };
        let mut renamed = String::new();
        for (is_code, stretch) in stretches(text) {
            renamed += &if is_code { token.replace_all(stretch, rename) } else { stretch.into() };
        }
        let file_name = Regex::new(r#"\((include|use) "([^"]+)"\)"#).unwrap();
        let rename_file = |found: &Captures| format!("({} \"{}\")", &found[1], with_new_names(&found[2]));
        file_name.replace_all(&renamed, rename_file).into_owned()
    }
}

/// A flag or a field is also named by keywords, and an object's identifier shows in the REPL.
fn can_be_renamed(definition: &Definition) -> bool {
    !definition.is_hidden && !matches!(definition.sort, Sort::Attribute | Sort::Property | Sort::Object)
}

/// Divides a source where its strings, and the braces in them, begin and end. True goes with code.
fn stretches(text: &str) -> Vec<(bool, &str)> {
    let mut stretches = Vec::new();
    let mut is_code = true;
    let mut start = 0;
    let mut characters = text.char_indices();
    while let Some((offset, character)) = characters.next() {
        match character {
            '\\' => _ = characters.next(),
            ';' if is_code => _ = characters.find(|it| it.1 == '\n'),
            '}' if !is_code => {}
            '"' | '{' | '}' => {
                stretches.push((is_code, &text[start..offset]));
                start = offset;
                is_code = !is_code;
            }
            _ => {}
        }
    }
    stretches.push((is_code, &text[start..]));
    stretches
}

fn library_name(path: &str) -> Option<&str> {
    path.strip_suffix(".zl").filter(|name| !name.contains('/'))
}

fn renamed_path(path: &str) -> String {
    if library_name(path).is_some() { path.into() } else { with_new_names(path) }
}

fn with_new_names(path: &str) -> String {
    let parts: Vec<_> =
        path.split('/').map(|part| if part == ".." { part.into() } else { format!("new-{part}") }).collect();
    parts.join("/")
}
