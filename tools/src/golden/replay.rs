//! Plays a transcript, and writes what it should have said.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};

use super::dropped::{self, Dropped};
use super::failure::Failure;
use super::game::{Game, Pair};
use super::session::{Reply, Session};
use super::transcript::{self, Passage, Printed, Reader, SyntaxError};
use super::{Verdict, Wishes, read_script, why};
use crate::play::Playable;
use crate::play::{Settings, Step};
use crate::{Environment, line_ends};

/// With `bless`, a transcript that differs is rewritten, but only once all of it has played. If `only`
/// some turns are to be blessed, the others keep their text.
pub fn test(game: &Game, path: &Path, wishes: Wishes, only: Option<&[usize]>) -> Result<Verdict> {
    let Wishes { bless, force, why, .. } = wishes;
    let as_saved = read_script(&*game.environment, path)?;
    let text = line_ends::as_line_feeds(&as_saved);
    let misread = |error: SyntaxError| Failure::at(path, error.line, error.message);
    let mut reader = Reader::new(&text).map_err(misread)?;
    let mut pair = Pair::new(game, reader.settings, reader.uses_lisp())?;
    let mut blessed = Writer::new(&reader.header);
    let mut differs = false;
    let mut dropped = Vec::new();

    let (mut line, mut what) = (reader.line(), "the opening".to_owned());
    let mut outcome = pair.start();
    let settings = reader.settings;
    for turn in 0.. {
        game.warn_of_stack(&mut pair.checked);
        let explained = |failure| why::explained(failure, game, settings, &pair.steps, why);
        let reply = outcome.map_err(|failure| explained(failure.during(path, line, &what)))?;
        let lines = reply.lines();
        let printed = Printed { lines: &lines, prompt: reply.prompt() };
        if turn == 0 {
            reader.detect_bare_commands(printed, reply.wants_key);
        }
        let passage = reader.passage(printed);
        if passage.lines.iter().map(|line| line.1).eq(lines.iter().copied()) {
            blessed.reply(&reply);
        } else if !bless {
            let failure = Failure::at(path, line, format!("{what} differs"));
            return Err(explained(failure.with_diff(&passage.lines, &lines).with_bless_hint()).into());
        } else if only.is_none_or(|turns| turns.contains(&turn)) {
            differs = true;
            dropped.extend(dropped::find(&passage.lines, &lines, reply.wants_line));
            blessed.reply(&reply);
        } else {
            blessed.keep(&passage);
        }
        let written = reader.step().map_err(misread)?;
        blessed.step(&passage.comments, written.as_ref().map(|written| written.text.as_str()));
        let Some(written) = written else { break };
        line = written.line;
        what = format!("the reply to `{}`", written.text.lines().next().unwrap_or_default());
        outcome = pair.play(&written.step);
    }
    if !differs {
        return Ok(Verdict::Passed);
    }
    if !force {
        refuse_to_drop_input(path, &dropped)?;
    }
    let blessed = line_ends::like(&as_saved, &blessed.finish());
    game.environment.write(path, blessed.as_bytes())?;
    if !dropped.is_empty() {
        let lines: String = dropped.iter().map(|it| format!("\n{:>6} - {}", it.line, it.text)).collect();
        game.warn(format!(
            "blessing took these lines out of {}, as the story no longer prints them:{lines}",
            path.display()
        ));
    }
    Ok(Verdict::Blessed)
}

fn refuse_to_drop_input(path: &Path, dropped: &[Dropped]) -> Result<()> {
    let mut report = String::new();
    for Dropped { line, text, remedy } in dropped {
        if let Some(remedy) = remedy {
            let message =
                format!("`{text}` is read as the story's text, so blessing would drop it: {remedy}");
            report += &Failure::at(path, *line, message).to_string();
        }
    }
    ensure!(report.is_empty(), "{report}The transcript is unchanged. `--bless --force` drops such lines.");
    Ok(())
}

/// Plays the steps, and gives their transcript. It ends early at a fault.
pub fn record(playable: &Playable, settings: Settings, comments: &[String], steps: &[Step]) -> String {
    write_up(Session::new(playable, settings), settings, comments, steps).0
}

/// The same for a source, and for steps that may evaluate Lisp. A fault is an error.
pub fn record_source(
    environment: Arc<dyn Environment>,
    source: &Path,
    settings: Settings,
    steps: &[Step],
) -> Result<String> {
    let game = Game::new(environment, source, false);
    let session = if steps.iter().any(|step| matches!(step, Step::Eval(_))) {
        Session::open(&game, settings, true)?
    } else {
        Session::new(game.build(settings.target, true)?, settings)
    };
    match write_up(session, settings, &[], steps) {
        (text, None) => Ok(text),
        (_, Some(fault)) => {
            bail!("these steps fail when they are played from the start\n{}", fault.trim_end())
        }
    }
}

/// Gives the transcript, and the fault that ended it.
fn write_up(
    mut session: Session,
    settings: Settings,
    comments: &[String],
    steps: &[Step],
) -> (String, Option<String>) {
    let mut header: Vec<String> = comments.iter().map(|comment| format!("# {comment}")).collect();
    header.extend(settings.header());
    let mut writer = Writer::new(&header.iter().map(String::as_str).collect::<Vec<_>>());
    let mut reply = session.start();
    for step in steps {
        if reply.fault.is_some() {
            break;
        }
        writer.reply(&reply);
        writer.step(&[], Some(&step.to_string()));
        reply = session.play(step);
    }
    writer.reply(&reply);
    (writer.finish(), reply.fault)
}

struct Writer {
    text: String,
    /// Whether the last thing written was the story's text.
    after_text: bool,
}

impl Writer {
    fn new(header: &[&str]) -> Writer {
        let lines = header.iter().chain(header.first().map(|_| &""));
        Writer { text: lines.map(|line| format!("{line}\n")).collect(), after_text: false }
    }

    fn reply(&mut self, reply: &Reply) {
        self.text.extend(reply.body().lines().map(|line| transcript::escape(line) + "\n"));
        // A game sets its own prompt apart, or chooses not to.
        self.after_text = !reply.lines().is_empty() && reply.prompt().is_none_or(str::is_empty);
    }

    fn keep(&mut self, passage: &Passage) {
        self.text.extend(passage.lines.iter().map(|line| transcript::escape(line.1) + "\n"));
        self.after_text = !passage.lines.is_empty();
    }

    fn step(&mut self, comments: &[&str], step: Option<&str>) {
        if self.after_text && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
        self.text.extend(comments.iter().copied().chain(step).map(|line| format!("{line}\n")));
    }

    fn finish(self) -> String {
        let text = self.text.trim_end();
        // A last `>` is read as the closing prompt, so an empty command there needs one after it.
        format!("{text}\n{}", if text.lines().next_back() == Some(">") { ">\n" } else { "" })
    }
}
