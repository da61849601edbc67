//! The limits that stay the author's concern, the header, and the debug map's view of memory.

use libtest_mimic::{Failed, Trial};
use support::stories::{TARGETS, build, options, play};
use zlisp_compiler::Options;
use zlisp_compiler::Target::{self, Z3, Z5, Z8};
use zlisp_zcode::header::{self, flags_2};

use super::programs::{HIDE, each, many_objects, noise};

type Test = fn() -> Result<(), Failed>;

pub fn trials() -> Vec<Trial> {
    let tests: [(&str, Test); 10] = [
        ("too many objects for version 3", too_many_objects),
        ("too much dynamic memory", too_much_dynamic_memory),
        ("too many read-only tables", too_many_tables),
        ("too long a file", too_long_a_file),
        ("characters that a target lacks", missing_characters),
        ("opcodes that a target lacks", missing_opcodes),
        ("quotes and dashes as ASCII", ascii),
        ("the header", header_fields),
        ("the release and the IFID of a game", identity),
        ("the debug map reaches every variable", variables_by_name),
    ];
    tests.into_iter().map(|(name, test)| Trial::test(name, test)).collect()
}

fn refused(source: &str, target: Target, phrases: &[&str]) -> Result<(), Failed> {
    refused_as(source, options(target, false), phrases)
}

fn refused_as(source: &str, options: Options, phrases: &[&str]) -> Result<(), Failed> {
    let report = build(source, options).err().ok_or("the story was built")?;
    match phrases.iter().find(|phrase| !report.contains(**phrase)) {
        Some(phrase) => Err(format!("{phrase:?} is missing from:\n{report}").into()),
        None => Ok(()),
    }
}

fn prints(source: &str, target: Target, expected: &str) -> Result<(), Failed> {
    assert_eq!(play(&build(source, options(target, false))?.bytes, [])?.text, expected);
    Ok(())
}

fn too_many_objects() -> Result<(), Failed> {
    refused(&many_objects(256), Z3, &["256 objects", "--target z5"])
}

fn too_much_dynamic_memory() -> Result<(), Failed> {
    let source = |words: usize| {
        format!(
            "{HIDE} (deftable big {words}) (deftable small 2000)
             (defn main []
               (set! (at big (hide {last})) 3) (set! (at small (hide 1999)) 4)
               (print (at big (hide {last})) (at small (hide 1999))))",
            last = words - 1
        )
    };
    TARGETS.into_iter().try_for_each(|target| prints(&source(30_000), target, "34"))?;
    refused(&source(31_000), Z8, &["dynamic memory", "62000 bytes: table `big`", "4000 bytes: table `small`"])
}

fn too_many_tables() -> Result<(), Failed> {
    let source = format!(
        "{HIDE} (deftable scratch 25000) (defconst squares [{}])
         (defn main [] (set! (at scratch (hide 1)) 1) (print (at squares (at scratch (hide 1)))))",
        each(0..9000, |i| i.to_string())
    );
    refused(&source, Z5, &["objects, tables and dictionary", "`scratch`", "`squares`"])
}

fn too_long_a_file() -> Result<(), Failed> {
    let source = |kilobytes: i32| {
        let prints = each(0..kilobytes / 2, |i| format!("(print \"{}\" (hide 1))", noise(i, 2048)));
        format!("{HIDE} (defn main [] (unless (hide 1) {prints}) (print \"end\"))")
    };
    // Checked builds, since they spend no time on abbreviations.
    refused_as(
        &source(140),
        options(Z3, true),
        &["version 3 allows 131070", "it fits `--target z5`", "strings"],
    )?;
    refused_as(&source(270), options(Z3, true), &["it fits `--target z8`"])?;
    let checked = build(&source(270), options(Z5, true))?;
    assert_eq!((checked.bytes[0], &*play(&checked.bytes, [])?.text), (8, "end"));
    refused_as(&source(540), options(Z8, true), &["no target is large enough"])
}

fn missing_characters() -> Result<(), Failed> {
    let source = |text: &str| format!("(defn main []\n  (print \"{text}\"))");
    prints(&source("“é’s” – so—…"), Z3, "\"é's\" - so--...")?;
    refused(&source("Ω"), Z3, &["no character `Ω`", "main.zl:2:"])?;
    refused(&source("😀"), Z5, &["U+1F600", "main.zl:2:"])
}

fn ascii() -> Result<(), Failed> {
    let source = "(defobject o \"Ann’s\") (defglobal c #\\‘)
                  (defn main [] (print \"“é” – so—… «{o}» \" (= c #\\’)))";
    for target in TARGETS {
        let mut options = options(target, false);
        options.ascii = true;
        let story = build(source, options)?.bytes;
        assert_eq!(play(&story, [])?.text, "\"é\" - so--... <<Ann's>> true");
        assert_eq!(header::field(&story, header::EXTENSION), 0, "it needs no table of characters");
    }
    Ok(())
}

fn identity() -> Result<(), Failed> {
    let ifid = "5C1E0B6A-93D7-4A52-8F0C-7E41B2D9A368";
    let games = [
        ("adventure", ":time [9 0]) (forget-action :version", Z3),
        ("adventure", "", Z5),
        ("stage", ":player ada) (person ada \"Ada\" :playable? true", Z5),
    ];
    for ((library, more, target), checked) in games.into_iter().flat_map(|game| [(game, false), (game, true)])
    {
        let source = format!(
            "(use {library}) (room hall \"Hall\") (story \"T\" :start hall :release 7 :ifid \"{ifid}\" {more})"
        );
        let story = build(&source, options(target, checked))?.bytes;
        assert_eq!(header::field(&story, header::RELEASE), 7, "{source}");
        assert!(String::from_utf8_lossy(&story).contains(&format!("UUID://{ifid}//")), "{source}");
    }
    Ok(())
}

fn missing_opcodes() -> Result<(), Failed> {
    refused("(defn main []\n  (zop set_text_style 2))", Z3, &["set_text_style", "main.zl:2:"])
}

fn header_fields() -> Result<(), Failed> {
    for target in TARGETS {
        let story = build("(defn main [] (print \"x\"))", options(target, false))?;
        let bytes = &story.bytes;
        assert_eq!(bytes[header::VERSION], target.version());
        assert_eq!(header::length(bytes), Some(bytes.len()));
        assert_eq!(header::field(bytes, header::CHECKSUM), header::checksum(bytes));
        assert_eq!(header::field(bytes, header::FLAGS_2), 0);
        assert_eq!(story.debug.parts.iter().map(|part| part.size).sum::<usize>(), bytes.len());
    }
    let story = build("(defn main [] (zop save_undo) (zop set_colour 1 1))", options(Z5, false))?;
    assert_eq!(header::field(&story.bytes, header::FLAGS_2), flags_2::UNDO | flags_2::COLOURS);
    let story = build("(defn main [] (zop storew 0 1 300) (zop storeb 0 1 2))", options(Z3, false))?;
    assert_eq!((header::field(&story.bytes, header::RELEASE), story.bytes[header::FLAGS_1]), (300, 2));
    play(&story.bytes, [])?;
    Ok(())
}

fn variables_by_name() -> Result<(), Failed> {
    let source = format!(
        "{} {} (defprop size 7) (defbytes marks 4) (defobject a \"a\") (defobject b \"b\" :size 9 :f59? true)
         (defn main [] (print g299 (f0? a) (f59? a) (f59? b) (size a) (size b) (at marks 2)))",
        each(0..300, |i| format!("(defglobal g{i} {i})")),
        each(0..60, |i| format!("(defattr f{i}?)")),
    );
    let mut open = options(Z5, true);
    open.open = true;
    let mut story = build(&source, open)?;
    let (map, memory) = (&story.debug, &mut story.bytes);
    let module = &*map.objects[0].module;
    let [a, b] = ["a", "b"].map(|name| map.object(module, name).unwrap());
    let (global, size) = (map.global(module, "g299").unwrap(), map.field(module, "size").unwrap());
    let [first, last] = ["f0?", "f59?"].map(|name| map.flag(module, name).unwrap());
    assert_eq!((global.get(memory), size.get(memory, a), size.get(memory, b)), (Some(299), Some(7), Some(9)));
    assert_eq!(
        (last.get(memory, a), last.get(memory, b), last.get(memory, 3)),
        (Some(false), Some(true), None)
    );
    assert!(global.set(memory, 1) && first.set(memory, a, true) && size.set(memory, a, 500));
    assert!(last.set(memory, a, true) && last.set(memory, b, false));
    assert!(map.table(module, "marks").unwrap().set(memory, 2, 6));
    assert_eq!(play(memory, [])?.text, "1truetruefalse50096");
    Ok(())
}
