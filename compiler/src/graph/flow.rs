//! The shape of a function's graph: edges, order and reach.

use index_vec::{IndexVec, index_vec};
use smallvec::SmallVec;

use super::{Block, BlockId, Exit, Function};

/// A block appears once for each edge from it.
pub(crate) type Predecessors = IndexVec<BlockId, SmallVec<[BlockId; 4]>>;

impl Function {
    /// Counts edges from unreachable blocks too, but not the call's edge to the entry.
    pub fn predecessors(&self) -> Predecessors {
        let mut predecessors: Predecessors = self.blocks.iter().map(|_| SmallVec::new()).collect();
        for (id, block) in self.blocks.iter_enumerated() {
            for successor in block.exit.successors() {
                predecessors[successor].push(id);
            }
        }
        predecessors
    }

    /// The reachable blocks, each before its successors except along the back edge of a loop.
    pub fn reverse_post_order(&self) -> Vec<BlockId> {
        let mut order = Vec::with_capacity(self.blocks.len());
        let mut seen = index_vec![false; self.blocks.len()];
        seen[Self::ENTRY] = true;
        let edges = |block: BlockId| (block, self.blocks[block].exit.edge_count());
        let mut path = Vec::with_capacity(self.blocks.len());
        path.push(edges(Self::ENTRY));
        while let Some((block, remaining)) = path.last_mut() {
            if *remaining == 0 {
                order.push(*block);
                path.pop();
                continue;
            }
            *remaining -= 1;
            let next = self.blocks[*block].exit.successor(*remaining);
            if !std::mem::replace(&mut seen[next], true) {
                path.push(edges(next));
            }
        }
        order.reverse();
        order
    }

    /// Renumbers the blocks that are left, keeping their order. True if any was dropped.
    pub fn drop_unreachable_blocks(&mut self) -> bool {
        let mut kept = self.reverse_post_order();
        if kept.len() == self.blocks.len() {
            return false;
        }
        kept.sort_unstable();
        self.reorder_blocks(&kept);
        true
    }

    /// Makes a block the new entry, and has it jump to the old one.
    pub fn prepend(&mut self, mut block: Block) {
        let moved = self.blocks.next_idx();
        for successor in self.blocks.iter_mut().flat_map(|block| block.exit.successors_mut()) {
            if *successor == Self::ENTRY {
                *successor = moved;
            }
        }
        block.exit = Exit::Jump(moved);
        let old_entry = std::mem::replace(&mut self.blocks[Self::ENTRY], block);
        self.blocks.push(old_entry);
    }

    /// Keeps only these blocks, in this order. They must include all their own successors, and the
    /// first becomes the entry.
    pub fn reorder_blocks(&mut self, order: &[BlockId]) {
        let mut old: IndexVec<BlockId, _> = std::mem::take(&mut self.blocks).into_iter().map(Some).collect();
        let mut renumbered = index_vec![Self::ENTRY; old.len()];
        self.blocks.reserve(order.len());
        for &id in order {
            renumbered[id] = self.blocks.push(old[id].take().expect("a block is listed once"));
        }
        for block in &mut self.blocks {
            for successor in block.exit.successors_mut() {
                *successor = renumbered[*successor];
            }
        }
    }
}
