//! Asking about the game in play: why a turn went as it did, and the REPL's line.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::rc::Rc;

use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};

use super::place::place;
use super::plain;
use super::playthrough::{Playthrough, perform};
use super::scene::Camera;
use crate::explain::{Account, Depth, Explainer, NO_ROOM_FOR_NOTES, Witness, Witnessed};
use crate::live::{Effects, Live};
use crate::play::{Host, Step};
use crate::project::Report;
use crate::repl::{Console, Sitting};

/// Those of the REPL's commands that change nothing. The studio has controls of its own for the others.
const QUESTIONS: [&str; 9] =
    [",why", ",when", ",tree", ",show", ",scripts", ",screen", ",doc", ",expand", ",disasm"];

pub fn explain(playthrough: &mut Playthrough, turn: usize) -> Result<Value> {
    let (account, explainer, live) = follow(playthrough, turn)?;
    let mut sources = BTreeMap::new();
    for quotation in &account.quotations {
        if let Some(span) = quotation.span {
            sources.entry(&quotation.source).or_insert_with(|| place(live.program().sources(), span));
        }
    }
    Ok(json!({
        "short": account.told(Depth::Short),
        "full": account.told(Depth::Full),
        "sources": sources,
        "note": (!explainer.has_notes()).then_some(NO_ROOM_FOR_NOTES),
    }))
}

/// Where some of the characters that a turn printed come from. Null if that is not known.
pub fn trace(playthrough: &mut Playthrough, turn: usize, printed: Range<usize>) -> Result<Value> {
    let (account, explainer, live) = follow(playthrough, turn)?;
    let found = account.quotations.iter().rfind(|it| it.start <= printed.start).and_then(|quotation| {
        let span = explainer.text_behind(quotation, printed)?;
        Some(json!({ "source": quotation.source, "place": place(live.program().sources(), span) }))
    });
    Ok(json!(found))
}

/// Plays a turn again with a witness, since following every turn would slow each replay.
fn follow(playthrough: &mut Playthrough, turn: usize) -> Result<(Account, Rc<Explainer>, Live)> {
    let step = playthrough.step(turn)?.cloned();
    ensure!(!matches!(step, Some(Step::Eval(_))), "this step is Lisp, and not a command");
    let mut live = playthrough.before(turn)?;
    let explainer = match playthrough.explainer.take().filter(|it| it.is_for(&live)) {
        Some(explainer) => explainer,
        None => Explainer::of(&live)?,
    };
    playthrough.explainer = Some(explainer.clone());
    let mut witness = Witness::new(explainer.clone());
    let host = &mut Witnessed { host: &mut playthrough.camera(), witness: &mut witness };
    // The page already shows any fault.
    _ = perform(&mut live, step.as_ref(), host);
    Ok((witness.testify(&live.player.machine).account, explainer, live))
}

pub fn evaluate(playthrough: &mut Playthrough, text: &str) -> Result<Value> {
    let mut camera = playthrough.camera();
    let mut scene = None;
    if text.starts_with(',') {
        let name = text.split_whitespace().next().unwrap_or_default();
        ensure!(QUESTIONS.contains(&name), "this line takes Lisp, and {}", QUESTIONS.join(" "));
        let (earlier, live, steps) = playthrough.since_last_edit()?;
        Sitting::after(live, earlier, &steps, &mut Paper(&mut playthrough.camera()))?
            .obey(text, &mut Paper(&mut camera));
        if name == ",when" && earlier > 0 {
            camera.warn("this tells only of the turns since play was last carried across an edit");
        }
    } else {
        let mut effects = Effects::default();
        playthrough.live.atomically(|live| live.evaluate(text, &mut camera, &mut effects))?;
        if effects.are_lasting() {
            scene = Some(playthrough.add_lisp(text));
        }
    }
    for warning in std::mem::take(&mut camera.warnings) {
        camera.value(&format!("; {warning}"));
    }
    Ok(json!({ "printed": plain(&camera.text()), "scene": scene }))
}

/// Takes down the REPL's answers too.
struct Paper<'a>(&'a mut Camera);

impl Host for Paper<'_> {
    fn print(&mut self, text: &str) {
        self.0.print(text);
    }

    fn value(&mut self, value: &str) {
        self.0.value(value);
    }

    fn remark(&mut self, remark: &str) {
        self.0.value(&format!("; {remark}"));
    }

    fn warn(&mut self, warning: &str) {
        self.0.warn(warning);
    }

    fn go_on(&mut self, instructions: u64) -> Result<()> {
        self.0.go_on(instructions)
    }
}

impl Console for Paper<'_> {
    fn lines(&mut self, text: &str) {
        self.0.value(text.trim_end());
    }

    fn echo(&mut self, _: &str) {}

    fn report(&mut self, report: &Report) {
        self.lines(&report.text);
    }

    fn write_transcript(&mut self, _: &Path, _: &str, _: bool) -> Result<()> {
        bail!("a question writes no file")
    }
}
