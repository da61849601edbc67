//! The systematic search: every state that needs no idle move, then those that need one, and so on.
//!
//! Taking back what was dropped returns to an earlier layer, so a layer's number is how many things
//! can be out of place at one time. This is what keeps ten things in ten rooms from drowning it.

use rustc_hash::FxHashSet;

use super::graph::{Edge, Graph, NodeId};
use super::limits::Halt;
use super::trial::Care;
use crate::model::Priority;

#[derive(Default)]
pub struct Layers {
    /// The states of the finished layers and then of the present one, each layer nearest first.
    pub states: Vec<NodeId>,
    /// Where each finished layer ends.
    ends: Vec<usize>,
    seen: FxHashSet<NodeId>,
    /// How many states have had their useful moves followed, and how many their idle ones.
    followed: [usize; 2],
    /// How many have had every outcome of chance followed.
    every_outcome: usize,
}

/// After the second layer, another is begun only while there are fewer states than this.
const FEW: usize = 3000;

const STRIDE: usize = 1024;

impl Layers {
    /// Has these states join the first layer, as the openings do, and those on the way to a win.
    pub fn include(&mut self, ids: impl IntoIterator<Item = NodeId>) {
        let count = self.states.len();
        self.states.extend(ids.into_iter().filter(|&id| self.seen.insert(id)));
        if self.states.len() > count {
            self.ends.clear();
            self.followed[1] = 0;
        }
    }

    /// Goes on from wherever it was halted, until it has `most` states. In a game that has not been won, it
    /// tries every layer.
    pub fn search(&mut self, graph: &mut Graph, most: usize) -> Result<(), Halt> {
        loop {
            self.deepen(graph, most)?;
            if !self.is_complete()
                || !graph.game.has_chance
                || self.every_outcome == self.states.len()
                || self.states.len() >= most
            {
                return Ok(());
            }
            // A few seeds may have missed an outcome, and all that follows it.
            let ids = self.states[self.every_outcome..].to_vec();
            graph.expand(&ids, Priority::Rare, Care::Full)?;
            self.every_outcome = self.states.len();
            let is_missed = |edge: &&Edge| edge.priority <= Priority::Useful;
            self.include(ids.iter().flat_map(|&id| &graph[id].edges).filter(is_missed).map(|edge| edge.to));
        }
    }

    /// Whether every outcome of chance has been tried in every state.
    pub fn has_every_outcome(&self) -> bool {
        self.every_outcome == self.states.len()
    }

    fn deepen(&mut self, graph: &mut Graph, most: usize) -> Result<(), Halt> {
        while !self.is_whole() && self.states.len() < most {
            if self.is_complete() && self.finished() >= FEW && (graph.has_win() || graph.is_hopeless()) {
                break;
            }
            while self.followed[1] < self.finished() {
                self.follow(graph, Priority::Idle, self.finished())?;
            }
            while self.followed[0] < self.states.len() {
                if self.states.len() >= most {
                    return Ok(());
                }
                self.follow(graph, Priority::Useful, self.states.len())?;
            }
            self.ends.push(self.states.len());
        }
        Ok(())
    }

    /// Whether there is no state in any further layer.
    pub fn is_whole(&self) -> bool {
        matches!(self.ends[..], [.., earlier, last] if earlier == last)
    }

    pub fn is_complete(&self) -> bool {
        self.ends.len() >= 2
    }

    /// How many idle moves the last finished layer allows.
    pub fn depth(&self) -> usize {
        self.ends.len().saturating_sub(1)
    }

    /// How many states the finished layers have.
    pub fn finished(&self) -> usize {
        self.ends.last().copied().unwrap_or(0)
    }

    fn follow(&mut self, graph: &mut Graph, batch: Priority, end: usize) -> Result<(), Halt> {
        let followed = &mut self.followed[usize::from(batch == Priority::Idle)];
        let ids = self.states[*followed..end.min(*followed + STRIDE)].to_vec();
        graph.expand(&ids, batch, Care::Full)?;
        *followed += ids.len();
        let edges = ids.iter().flat_map(|&id| &graph[id].edges).filter(|edge| edge.priority.batch() == batch);
        self.states.extend(edges.map(|edge| edge.to).filter(|&to| self.seen.insert(to)));
        Ok(())
    }
}
