//! The account of a reply that a test did not expect.

use anyhow::{Result, bail};

use super::failure::Failure;
use super::game::Game;
use super::session::Recorder;
use crate::explain::{Depth, Explainer, NO_ROOM_FOR_NOTES, Witness, Witnessed};
use crate::play::{Settings, Step};

/// `steps` end with the one that went wrong. With no `depth`, the account is only offered.
pub fn explained(
    failure: Failure,
    game: &Game,
    settings: Settings,
    steps: &[Step],
    depth: Option<Depth>,
) -> Failure {
    let Some(depth) = depth else {
        return match steps.last() {
            Some(Step::Eval(_) | Step::Screen) => failure,
            _ => failure.with_note("`zlisp test --why` explains how this reply came about."),
        };
    };
    match account(game, settings, steps, depth) {
        Ok(account) if account.is_empty() => failure.with_note("\nNothing happened in that step."),
        Ok(account) => failure.with_note(&format!("\n\x1b[1mWhy:\x1b[0m\n{account}")),
        Err(error) => failure.with_note(&format!("It cannot be explained: {error:#}")),
    }
}

fn account(game: &Game, settings: Settings, steps: &[Step], depth: Depth) -> Result<String> {
    let mut live = game.live(settings, true, true)?;
    let last = steps.split_last();
    match last {
        Some((Step::Eval(_), _)) => bail!("it is Lisp, and not a command"),
        Some((_, earlier)) => {
            live.begin(&mut Recorder::default())?;
            earlier.iter().try_for_each(|step| live.perform(step, &mut Recorder::default()))?;
        }
        None => {}
    }
    let explainer = Explainer::of(&live)?;
    let mut witness = Witness::new(explainer.clone());
    let host = &mut Witnessed { host: &mut Recorder::default(), witness: &mut witness };
    // The failure already tells of any fault.
    _ = match last {
        Some((step, _)) => live.perform(step, host),
        None => live.begin(host),
    };
    let account = witness.testify(&live.player.machine).account.told(depth);
    Ok(if explainer.has_notes() { account } else { format!("{account}({NO_ROOM_FOR_NOTES})") })
}
