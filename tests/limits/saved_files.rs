//! Sources and transcripts, as editors really save them, give what clean ones give.

use std::fs;
use std::path::Path;

use libtest_mimic::{Failed, Trial};
use support::{feed, play, zlisp};

type Rewrite = fn(&str) -> String;

const FILES: [(&str, &str); 3] = [
    (
        "main.zl",
        "; A comment.\n(use screen)\n(include \"côté cour.zl\")\n\n(defn main []\n        (println greeting #\\é)\n        \
         (print \"> \")\n        (read-line)\n        (println (count (line-characters))))\n; The end.\n",
    ),
    ("côté cour.zl", "(defconst greeting \"One\n        line.\n        \n        Caf\")\n"),
    ("main.transcript", "One line.\n\nCafé\n> hello\n5\n"),
];

const HABITS: [(&str, Rewrite); 5] = [
    ("CRLF", |text| text.replace('\n', "\r\n")),
    ("a byte-order mark", |text| format!("\u{feff}{text}")),
    ("tabs", |text| text.replace("        ", "\t")),
    ("no final newline", |text| text.trim_end().into()),
    ("all of those", |text| {
        format!("\u{feff}{}", text.trim_end().replace("        ", "\t").replace('\n', "\r\n"))
    }),
];

pub fn trials() -> Vec<Trial> {
    let same = HABITS
        .map(|(name, habit)| Trial::test(format!("files saved with {name}"), move || same_result(habit)));
    let refused = FILES.map(|(file, _)| Trial::test(format!("{file} is not UTF-8"), move || not_utf_8(file)));
    same.into_iter().chain(refused).collect()
}

fn write_all(folder: &Path, habit: fn(&str) -> String) -> Result<(), Failed> {
    fs::create_dir_all(folder)?;
    Ok(FILES.into_iter().try_for_each(|(name, text)| fs::write(folder.join(name), habit(text)))?)
}

fn same_result(habit: fn(&str) -> String) -> Result<(), Failed> {
    let scratch = tempfile::tempdir()?;
    let result = |folder: &str, habit| -> Result<_, Failed> {
        let folder = scratch.path().join(folder);
        write_all(&folder, habit)?;
        play(zlisp().arg("build").arg(folder.join("main.zl")), "");
        let report = play(zlisp().arg("test").arg(&folder), "");
        assert!(report.contains("1 passed"), "{report}");
        Ok(fs::read(folder.join("main.z5"))?)
    };
    assert!(
        result("clean", |text| text.into())? == result("mes histoires/été", habit)?,
        "the stories differ"
    );
    Ok(())
}

fn not_utf_8(file: &str) -> Result<(), Failed> {
    let folder = tempfile::tempdir()?;
    write_all(folder.path(), |text| text.into())?;
    fs::write(folder.path().join(file), b"; Caf\xe9\n")?;
    let output = feed(zlisp().arg("test").current_dir(&folder), "");
    let report = String::from_utf8([output.stdout, output.stderr].concat())?;
    assert!(
        output.status.code() == Some(1) && report.contains(file) && report.contains("not UTF-8"),
        "{report}"
    );
    Ok(())
}
