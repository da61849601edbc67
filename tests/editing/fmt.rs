use std::fs;

use rand_pcg::Pcg32;
use rand_pcg::rand_core::Rng;
use support::{feed, play, program, project_file, unspaced, zlisp};
use zlisp_compiler::Sources;
use zlisp_compiler::format::{Style, format};

use super::Case;

pub const CASES: &[Case] = &[
    ("restores-indentation", restores_indentation),
    ("tidies-spaces", tidies_spaces),
    ("keeps-line-endings", keeps_line_endings),
    ("random-layouts-settle", random_layouts_settle),
    ("keeps-the-story", keeps_the_story),
    ("checks-and-rewrites-a-folder", checks_and_rewrites_a_folder),
    ("an-interruption-leaves-nothing", an_interruption_leaves_nothing),
];

fn formatted(text: &str) -> String {
    let once = play(zlisp().args(["fmt", "-"]), text);
    assert_eq!(play(zlisp().args(["fmt", "-"]), &once), once, "formatting again changed it");
    once
}

fn with_margin(text: &str, margin: &str) -> String {
    text.lines().map(|line| format!("{margin}{}\n", line.trim_start())).collect()
}

fn restores_indentation() {
    let text = include_str!("indented.txt");
    assert_eq!(formatted(&with_margin(text, "")), text);
    assert_eq!(formatted(&with_margin(text, "\t ")), text);
}

fn tidies_spaces() {
    assert_eq!(
        formatted("\n\n( f(g)[ 1\t2 ]\"a\"' x , @y #\\  );c  \n\n"),
        "\n\n(f (g) [1 2] \"a\" 'x , @y #\\ ) ;c\n"
    );
    assert_eq!(formatted("  (f) ; one\n      ; two\n ; three"), "(f) ; one\n    ; two\n; three\n");
    // A name from another file may be a macro or a function, so the author's choice stands.
    let unknown = "(do (a (mine 1\n         2)\n       (mine 1\n             2)))\n";
    assert_eq!(formatted(unknown).lines().nth(1).unwrap().len(), "         2)".len());
    assert_eq!(formatted(" \n"), "");
}

fn keeps_line_endings() {
    assert_eq!(
        formatted("\u{feff}(defn f []\r\n\"a\r\nb\") ; c\r\n"),
        "\u{feff}(defn f []\r\n  \"a\r\n   b\") ; c\r\n"
    );
    assert_eq!(formatted("(defn f [] ; c\r1)"), "(defn f [] ; c\r  1)\r");
}

fn random_layouts_settle() {
    let formatted = |text: &str| {
        let mut sources = Sources::new();
        let file = sources.add("random.zl", text, false);
        format(&sources, file, &Style::default()).unwrap_or_else(|_| panic!("cannot read:\n{text}"))
    };
    let mut random = Pcg32::new(1, 1);
    for _ in 0..500 {
        let text = format!("{}{}", random_forms(&mut random, 4), random_gap(&mut random));
        let once = formatted(&text);
        assert_eq!(formatted(&once), once, "from:\n{text}");
        assert_eq!(unspaced(&once), unspaced(&text));
    }
}

fn pick<'a>(random: &mut Pcg32, choices: &[&'a str]) -> &'a str {
    choices[random.next_u32() as usize % choices.len()]
}

fn random_gap(random: &mut Pcg32) -> String {
    let gaps = [" ", " ", "   ", "\t", "\n", "\n  ", "\r\n     ", "\n\n", " ; a\n", "; b \n ", "\n   ;; c\n"];
    (0..1 + random.next_u32() % 2).map(|_| pick(random, &gaps)).collect()
}

fn random_forms(random: &mut Pcg32, depth: u32) -> String {
    let mut text = String::new();
    for _ in 0..1 + random.next_u32() % 3 {
        text += &random_gap(random);
        text += pick(random, &["", "", "", "'", ", ", ",@"]);
        let (before, after) = match random.next_u32() % 6 {
            _ if depth == 0 => ("", ""),
            0 | 1 => (pick(random, &["(", "(let", "(case", "(f", "(mine", "(é日"]), ")"),
            2 => ("[", " ]"),
            3 => (
                "\"Some prose that \n runs on for long enough to be near the margin, when it is deep {",
                "}\n\"",
            ),
            _ => ("", ""),
        };
        text += &match before {
            "" => pick(random, &["x", ":key", "12", "#\\(", "#\\;", "\"a\n\n b\"", "\"\""]).into(),
            _ => format!("{before}{}{after}", random_forms(random, depth - 1)),
        };
    }
    text
}

/// A checked story holds line numbers, so it is the stricter test.
fn keeps_the_story() {
    let folder = tempfile::tempdir().unwrap();
    let (source, story) = (folder.path().join("copy.zl"), folder.path().join("copy.z5"));
    let built = |text: &str, flags: &[&str]| {
        fs::write(&source, text).unwrap();
        play(zlisp().arg("build").arg(&source).args(flags), "");
        fs::read(&story).unwrap()
    };
    let cases = ["reading/folding", "reading/braces", "reading/literals", "macros/texts"];
    let paths = cases.map(|case| format!("tests/language/{case}.zl"));
    let texts = paths.iter().map(String::as_str).chain(["examples/forest.zl"]);
    let texts = texts.map(|path| fs::read_to_string(project_file(path)).unwrap());
    for text in texts.chain(["(defn main [] (print \"a\n\r b \r\r\n c\"))".into()]) {
        let untidy = format!("\n \n{}\n\n", with_margin(&text, "\t"));
        for flags in [&[][..], &["--debug"]] {
            assert!(built(&untidy, flags) == built(&formatted(&untidy), flags), "{flags:?} changed:\n{text}");
        }
        assert!(built(&text, &[]) == built(&formatted(&text), &[]), "it changed:\n{text}");
    }
}

fn checks_and_rewrites_a_folder() {
    let folder = tempfile::tempdir().unwrap();
    let files = [("broken.zl", "(defn f [\n1"), ("déjà vu.zl", "(defn f []\n1)"), ("notes.txt", "(a\nb)")];
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    let contents = || files.map(|(name, _)| fs::read_to_string(folder.path().join(name)).unwrap());
    let run = |args: &[&str]| feed(zlisp().arg("fmt").args(args).current_dir(&folder), "");

    let checked = run(&["--check", "déjà vu.zl"]);
    assert_eq!(checked.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&checked.stdout).contains("+  1)"));
    assert_eq!(contents(), files.map(|(_, text)| text));

    assert_eq!(run(&["notes.txt"]).status.code(), Some(1));
    assert_eq!(run(&["missing.zl"]).status.code(), Some(1));
    let rewritten = run(&[]);
    assert_eq!(rewritten.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&rewritten.stderr).contains("broken.zl:1:9"));
    assert_eq!(contents(), [files[0].1, "(defn f []\n  1)\n", files[2].1]);
    assert!(run(&["--check", "déjà vu.zl"]).status.success());
}

fn an_interruption_leaves_nothing() {
    const FILES: usize = 300;
    let (untidy, tidy) = ("(defn main []\n(println 1))\n", "(defn main []\n  (println 1))\n");
    for signal in ["INT", "TERM"].into_iter().filter(|_| cfg!(unix)) {
        let folder = tempfile::tempdir().unwrap();
        let paths: Vec<_> = (0..FILES).map(|number| folder.path().join(format!("{number:03}.zl"))).collect();
        paths.iter().for_each(|path| fs::write(path, untidy).unwrap());
        let mut fmt = zlisp().arg("fmt").arg(folder.path()).spawn().unwrap();
        while fs::read_to_string(&paths[0]).unwrap() == untidy && fmt.try_wait().unwrap().is_none() {}
        feed(program("sh").args(["-c", "kill -$0 $1", signal, &fmt.id().to_string()]), "");
        fmt.wait().unwrap();
        assert_eq!(fs::read_dir(&folder).unwrap().count(), FILES);
        assert!(paths.iter().all(|path| [untidy, tidy].contains(&&*fs::read_to_string(path).unwrap())));
    }
}
