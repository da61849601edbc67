//! The systematic search: every state that needs no idle move, then those that need one, and so on.
//!
//! Taking back what was dropped returns to an earlier layer, so a layer's number is how many things
//! can be out of place at one time. This is what keeps ten things in ten rooms from drowning it.

use rustc_hash::FxHashSet;

use super::graph::{Graph, NodeId};
use super::limits::Halt;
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
}

/// After the second layer, another is begun only while there are fewer states than this.
const FEW: usize = 3000;

const STRIDE: usize = 1024;

impl Layers {
    pub fn new(graph: &Graph) -> Layers {
        Layers {
            states: graph.start_ids(),
            seen: graph.start_ids().into_iter().collect(),
            ..Layers::default()
        }
    }

    /// Goes on from wherever it was halted. In a game that has not been won, it tries every layer.
    pub fn search(&mut self, graph: &mut Graph) -> Result<(), Halt> {
        while !self.is_whole() {
            if self.is_complete() && self.finished() >= FEW && (graph.has_win() || graph.is_hopeless()) {
                break;
            }
            while self.followed[1] < self.finished() {
                self.follow(graph, Priority::Idle, self.finished())?;
            }
            while self.followed[0] < self.states.len() {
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
        graph.expand(&ids, batch)?;
        *followed += ids.len();
        let edges = ids.iter().flat_map(|&id| &graph[id].edges).filter(|edge| edge.priority.batch() == batch);
        self.states.extend(edges.map(|edge| edge.to).filter(|&to| self.seen.insert(to)));
        Ok(())
    }
}
