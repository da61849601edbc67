//! What the explorer says of a game, and whether that is true.

use std::fs;

use libtest_mimic::Failed;
use support::{feed, squeeze, zlisp};

use super::player::{Player, Position};
use super::truth::Truth;

pub struct Claims {
    pub report: String,
    findings: Vec<Finding>,
}

/// A saved transcript.
struct Finding {
    /// As in the file's name, such as `dead-end`.
    kind: String,
    /// Commands, and lines that set the seed.
    steps: Vec<String>,
}

impl Claims {
    pub fn ask(source: &str) -> Result<Claims, Failed> {
        let folder = tempfile::tempdir()?;
        fs::write(folder.path().join("game.zl"), source)?;
        let mut command = zlisp();
        command.current_dir(&folder).args(["explore", "game.zl", "--time", "1h", "--save", "."]);
        let output = feed(&mut command, "");
        let report = String::from_utf8([output.stdout, output.stderr].concat())?;

        let mut findings = Vec::new();
        for entry in fs::read_dir(&folder)? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            let middle = name.strip_prefix("game.").and_then(|it| it.strip_suffix(".transcript"));
            if let Some((kind, _)) = middle.and_then(|it| it.rsplit_once('-')) {
                findings
                    .push(Finding { kind: kind.into(), steps: steps_in(&fs::read_to_string(entry.path())?) });
            }
        }
        findings.sort_by_key(|finding| (finding.steps.len(), finding.steps.clone()));
        Ok(Claims { report, findings })
    }

    pub fn is_complete(&self) -> bool {
        self.says("The search was complete")
    }

    pub fn check(&self, truth: &Truth, player: &mut Player) -> Result<(), String> {
        if !self.says(" 0 faults") {
            return Err("the search did not end, or it met a fault".into());
        }
        for finding in &self.findings {
            let about = |problem| format!("the {} \"{}\" {problem}", finding.kind, finding.steps.join(". "));
            finding.check(truth, player).map_err(about)?;
        }
        if let Some(route) = truth.win() {
            if self.says("no win is possible") {
                return Err(format!("it says that no win is possible, but this wins: {route}"));
            }
            if self.is_complete() && !self.has_saved("win") {
                return Err(format!("a complete search missed this win: {route}"));
            }
        }
        match truth.dead_end() {
            Some(route) if self.is_complete() && !self.has_saved("dead-end") => {
                Err(format!("a complete search missed this dead end: {route}"))
            }
            _ => Ok(()),
        }
    }

    fn says(&self, text: &str) -> bool {
        squeeze(&self.report).contains(text)
    }

    fn has_saved(&self, kind: &str) -> bool {
        self.findings.iter().any(|finding| finding.kind == kind)
    }
}

impl Finding {
    fn check(&self, truth: &Truth, player: &mut Player) -> Result<(), String> {
        let end = player.follow(&self.steps)?;
        if !truth.has_reached(&end) {
            return Err(format!("leads to {end:?}, which the game's list of commands does not"));
        }
        match &*self.kind {
            "win" if end != Position::Won => Err("does not win".into()),
            "win" if !truth.has_chance => self.needs_every_move(player),
            "ending" if end != Position::Lost => Err("does not lose".into()),
            "dead-end" | "likely-dead-end" if !truth.is_dead_end(&end) => Err("is not a dead end".into()),
            _ => Ok(()),
        }
    }

    fn needs_every_move(&self, player: &mut Player) -> Result<(), String> {
        for index in 0..self.steps.len() {
            let mut shorter = self.steps.clone();
            let left_out = shorter.remove(index);
            if !left_out.starts_with('@') && player.follow(&shorter)? == Position::Won {
                return Err(format!("does not need move {}, \"{left_out}\"", index + 1));
            }
        }
        Ok(())
    }
}

fn steps_in(transcript: &str) -> Vec<String> {
    let mut steps = Vec::new();
    for line in transcript.lines() {
        if let Some(command) = line.strip_prefix("> ") {
            steps.push(command.into());
        } else if line.starts_with("@seed ") {
            steps.push(line.into());
        }
    }
    steps
}
