//! The game's tests, turn by turn.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use serde_json::{Value, json};

use super::folder::{Folder, name_of};
use super::{plain, told};
use crate::golden::{self, Review};
use crate::play::Step;

pub fn test(folder: Arc<Folder>, entry: &str) -> Result<Value> {
    let scripts = folder.scripts_of(entry.as_ref());
    let Review { transcripts, others, coverage, warnings } =
        golden::review(folder, entry.as_ref(), &scripts)?;
    let mut told_transcripts = Vec::new();
    for transcript in transcripts {
        let mut turns = Vec::new();
        for turn in transcript.turns {
            turns.push(json!({
                "step": turn.step.as_ref().map(Step::to_string),
                "line": turn.line,
                "expected": turn.expected,
                "actual": turn.actual,
                "fault": turn.fault.as_deref().map(plain),
            }));
        }
        told_transcripts.push(json!({
            "file": name_of(&transcript.path),
            "settings": transcript.settings.header().join("\n"),
            "turns": turns,
            "problem": transcript.problem.as_ref().map(told),
        }));
    }
    let others: Vec<_> = others
        .iter()
        .map(|it| json!({ "name": it.name, "failure": it.result.as_ref().err().map(told) }))
        .collect();
    let unreached: BTreeMap<_, _> =
        coverage.unreached_lines().into_iter().map(|(file, lines)| (name_of(file), lines)).collect();
    Ok(json!({
        "transcripts": told_transcripts,
        "others": others,
        "coverage": coverage.summary(),
        "unreached": unreached,
        "warnings": warnings,
    }))
}

/// Gives the new text of each transcript that changes.
pub fn bless(folder: &Arc<Folder>, entry: &str, turns: &[(PathBuf, Vec<usize>)]) -> Result<Value> {
    let outcome = golden::bless_turns(folder.clone(), entry.as_ref(), turns);
    let written = folder.take_written();
    outcome.map(|()| json!(written))
}
