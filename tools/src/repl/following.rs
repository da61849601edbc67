//! Playing and evaluating with a witness at hand, so that `,why` and `,when` have something to tell.

use std::rc::Rc;

use anyhow::{Result, ensure};

use super::history::Told;
use super::sitting::Sitting;
use crate::explain::{Change, Explainer, Testimony, Witness, Witnessed};
use crate::live::{Effects, Live};
use crate::play::{Host, Step};

impl Sitting {
    /// With no step, it begins the game.
    pub(super) fn take_turn(&mut self, step: Option<Step>, host: &mut dyn Host) -> Result<()> {
        let changes = self.follow(step.as_ref(), host)?;
        self.history.add_turn(step, changes, || (self.live.shelve(), self.account.clone()));
        Ok(())
    }

    /// Plays a step, and keeps its account.
    pub(super) fn follow(&mut self, step: Option<&Step>, host: &mut dyn Host) -> Result<Vec<Change>> {
        let act = |live: &mut Live, host: &mut dyn Host| match step {
            Some(step) => live.perform(step, host),
            None => live.begin(host),
        };
        let Some(mut witness) = self.witness()? else {
            return self.live.atomically(|live| act(live, host)).map(|()| Vec::new());
        };
        self.live.atomically(|live| {
            let outcome = act(live, &mut Witnessed { host, witness: &mut witness });
            let Testimony { account, changes } = witness.testify(&live.player.machine);
            self.account = Some(Rc::new(Told { step: step.cloned(), account, has_failed: outcome.is_err() }));
            outcome.map(|()| changes)
        })
    }

    fn witness(&mut self) -> Result<Option<Witness>> {
        self.has_source().then(|| self.explainer().map(Witness::new)).transpose()
    }

    pub(super) fn explainer(&mut self) -> Result<Rc<Explainer>> {
        ensure!(self.has_source(), "this needs a source: `zlisp repl FILE.zl`");
        let explainer = match self.explainer.take().filter(|it| it.is_for(&self.live)) {
            Some(explainer) => explainer,
            None => Explainer::of(&self.live)?,
        };
        Ok(self.explainer.insert(explainer).clone())
    }

    pub(super) fn evaluate(&mut self, text: &str, host: &mut dyn Host, effects: &mut Effects) -> Result<()> {
        let before = self.live.player.machine.memory().to_vec();
        let outcome = self.live.evaluate(text, host, effects);
        if effects.are_lasting() {
            // Another build keeps its values elsewhere.
            let changes = if effects.is_rebuilt { Vec::new() } else { self.changes_since(&before) };
            self.history.add_lisp(text, &effects.changes, changes);
        }
        outcome
    }

    /// If there can be no witness, the next command or `,when` says why.
    fn changes_since(&mut self, memory: &[u8]) -> Vec<Change> {
        let Ok(Some(mut witness)) = self.witness() else { return Vec::new() };
        witness.begin_at(memory);
        witness.catch_up(&self.live.player.machine, "as it was typed here");
        witness.testify(&self.live.player.machine).changes
    }
}
