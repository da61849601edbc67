//! Version 3 has a parser's plumbing of its own, and must still give the same replies.

use std::fs;

use libtest_mimic::Failed;
use support::{feed, project_file, zlisp};

/// Plays the transcripts of a game in `tests/games` with `@target z3` put before each, but for a `.z5.transcript`.
pub fn plays_alike_on_version_3(game: &str) -> Result<(), Failed> {
    let (source, scratch) = (project_file(format!("tests/games/{game}.zl")), tempfile::tempdir()?);
    fs::write(scratch.path().join(source.file_name().unwrap()), format!("(include {source:?})"))?;
    let mut count = 0;
    for entry in fs::read_dir(source.parent().unwrap())? {
        let file = entry?.path();
        if file.file_prefix() == source.file_prefix()
            && file.extension().is_some_and(|it| it == "transcript")
            && !file.to_string_lossy().ends_with(".z5.transcript")
        {
            let transcript = format!("@target z3\n{}", fs::read_to_string(&file)?);
            fs::write(scratch.path().join(file.file_name().unwrap()), transcript)?;
            count += 1;
        }
    }
    let output = feed(zlisp().arg("test").env("NO_COLOR", "1").current_dir(&scratch), "");
    let report = String::from_utf8([output.stdout, output.stderr].concat())?;
    if count > 0 && report.contains(&format!("{count} passed, 0 failed")) {
        Ok(())
    } else {
        Err(report.into())
    }
}
