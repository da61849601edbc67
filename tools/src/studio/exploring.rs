//! A search, with its progress sent to the page.

use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};
use zlisp_compiler::index::Index;

use super::folder::Folder;
use super::{Host, plain, told};
use crate::explore::{self, Limits, Progress, Remarks, Supervisor, Wishes};
use crate::golden::{self, Script};
use crate::play::{Playable, Settings, Step};

#[derive(Deserialize)]
pub struct Order {
    entry: String,
    seconds: u32,
    chart: bool,
}

struct Watch<'a> {
    host: &'a dyn Host,
    started: Duration,
    last_report: Mutex<Duration>,
}

/// As much as `zlisp explore` takes unless it is told otherwise.
const MOST_BYTES: usize = 1 << 30;
const TIME_BETWEEN_REPORTS: Duration = Duration::from_millis(250);

pub fn explore(folder: &Folder, order: &Order) -> Result<Value> {
    let source = Path::new(&order.entry);
    let (playable, _) = Playable::open(folder, source, explore::options(), None)?;
    let index = Index::new(&order.entry, folder, explore::options(), &[]);
    let mut wishes = Wishes { transcripts: Vec::new(), chart: order.chart };
    let mut remarks = String::new();
    for path in folder.scripts_of(source).iter().filter(|path| !golden::is_regtest(path)) {
        match Script::open(folder, path, &playable) {
            Ok(script) => wishes.transcripts.push(script),
            Err(error) => remarks += &format!("{}; the search went on without it\n\n", told(&error)),
        }
    }

    let watch = Watch { host: &*folder.host, started: folder.host.now(), last_report: Mutex::default() };
    let limits = Limits::new(Duration::from_secs(order.seconds.into()), MOST_BYTES, &watch);
    let findings = explore::explore(&playable, &index, &wishes, limits)?;
    let mut listed = Vec::new();
    for (kind, findings) in findings.by_kind() {
        for finding in findings {
            listed.push(json!({
                "kind": kind,
                "title": finding.title,
                "paragraphs": finding.paragraphs(),
                "settings": Settings { seed: finding.seed, ..Settings::default() }.header().join("\n"),
                "steps": Vec::from_iter(finding.steps.iter().map(Step::to_string)),
            }));
        }
    }
    // The report names the command's flags, which the studio has not.
    remarks += &plain(&Remarks(&findings).to_string())
        .replace("`--time`", "its time limit")
        .replace("`--memory`", "its memory limit");
    Ok(json!({
        "findings": listed,
        "summary": findings.summary(),
        "remarks": remarks,
        "chart": findings.chart,
    }))
}

impl Supervisor for Watch<'_> {
    fn elapsed(&self) -> Duration {
        self.host.now().saturating_sub(self.started)
    }

    fn is_interrupted(&self) -> bool {
        self.host.should_stop()
    }

    fn note(&self, Progress { phase, states, has_win, .. }: Progress) {
        let elapsed = self.elapsed();
        let mut last_report = self.last_report.lock().unwrap_or_else(PoisonError::into_inner);
        if elapsed >= *last_report + TIME_BETWEEN_REPORTS {
            *last_report = elapsed;
            let progress = json!({ "phase": phase, "states": states, "hasWin": has_win, "seconds": elapsed.as_secs_f64() });
            self.host.report(&json!({ "progress": progress }).to_string());
        }
    }
}
