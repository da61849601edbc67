//! What is left to try where no known deed will do: waiting, and a short search.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::{Cut, Means, Tried};
use crate::explore::repair::{Deed, Position};
use crate::explore::spots::{Image, Spot};
use crate::explore::trial::Care;
use crate::model::Priority;

/// What it costs to list a state's moves, counted in moves.
const LISTING: usize = 20;

impl Means<'_, '_> {
    pub(super) fn wait_for(&mut self, start: &Rc<Position>, deed: &Deed) -> Tried {
        let mut at = start.clone();
        for _ in 0..self.effort.patience {
            let Some(next) = self.wait(&at)? else { break };
            at = next;
            if deed.is_done(self.graph.game, &at.image) {
                return Ok(Some(at));
            }
            if let Some(next) = self.attempt(&at, deed)? {
                return Ok(Some(next));
            }
        }
        Ok(None)
    }

    /// What is being brought is in the way of a deed, so something else must be let go.
    pub(super) fn make_room(&mut self, start: &Rc<Position>, deed: &Deed, kept: Spot) -> Tried {
        let game = self.graph.game;
        self.search(start, &start.image, true, &mut |means, at| {
            let is_kept = at.image.value(game, kept) == start.image.value(game, kept);
            if is_kept && at.room == deed.room { means.attempt(at, deed) } else { Ok(None) }
        })
    }

    /// Tries every move, first from the states that are most like `example`, until `finish` succeeds from one.
    pub(super) fn search(
        &mut self,
        start: &Rc<Position>,
        example: &Image,
        tries_idle: bool,
        finish: &mut dyn FnMut(&mut Self, &Rc<Position>) -> Tried,
    ) -> Tried {
        let (graph, drift) = (self.graph, &self.deeds.drift);
        if let Some(done) = finish(self, start)? {
            return Ok(Some(done));
        }
        let mut positions = vec![start.clone()];
        let mut waiting = BinaryHeap::from([Reverse((0, 0, 0))]);
        let mut seen = FxHashSet::from_iter(start.identity);
        for _ in 0..self.effort.breadth {
            let Some(Reverse((_, depth, index))) = waiting.pop() else { break };
            let at = positions[index].clone();
            let mut found = Vec::new();
            let batches = if tries_idle || self.effort.is_dogged && depth == 0 { 2 } else { 1 };
            for &batch in &[Priority::Useful, Priority::Idle][..batches] {
                let trials = graph
                    .trials
                    .try_moves(&at.state, self.work as u32, batch, Care::Hasty, &|_| false)
                    .trials;
                self.spend(LISTING + trials.len())?;
                for trial in trials.into_iter().filter(|trial| seen.insert(trial.identity)) {
                    found.extend(self.arrive(&at, trial)?);
                }
            }
            if self.effort.is_dogged || depth == 0 {
                self.add_sequels(&at, &mut found)?;
            }
            let distance = |it: &Position| drift.lasting_differences(graph.game, example, &it.image).len();
            found.sort_by_cached_key(|it| distance(it));
            for next in found {
                if let Some(done) = finish(self, &next)? {
                    return Ok(Some(done));
                }
                waiting.push(Reverse((distance(&next) + depth, depth + 1, positions.len())));
                positions.push(next);
            }
        }
        Ok(None)
    }

    /// A move that starts a script may have its effect only after a while.
    fn add_sequels(&mut self, from: &Rc<Position>, found: &mut Vec<Rc<Position>>) -> Result<(), Cut> {
        let game = self.graph.game;
        let running = |at: &Position| at.image.running_scripts(game).len();
        let starters: Vec<_> = found.iter().filter(|it| running(it) > running(from)).cloned().collect();
        for mut at in starters {
            for _ in 0..self.effort.patience {
                let Some(next) = self.wait(&at)? else { break };
                at = next;
                if running(&at) <= running(from) {
                    found.push(at);
                    break;
                }
            }
        }
        Ok(())
    }
}
