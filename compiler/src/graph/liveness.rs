//! Which variables may still be read, at the start of each block.
//!
//! Each variable is traced back from its reads, so the cost is the total length of the live ranges,
//! however many short-lived temporaries there are.

use index_vec::{IndexVec, index_vec};
use smallvec::SmallVec;

use super::{BlockId, Function, Place, Var};

pub(crate) struct Liveness {
    live_in: IndexVec<BlockId, SmallVec<[Var; 8]>>,
}

impl Liveness {
    pub fn of(function: &Function) -> Self {
        let (mut exposed_reads, mut writes) = (Vec::new(), Vec::new());
        let mut last_written = index_vec![None; function.var_count];
        let mut last_read = index_vec![None; function.var_count];
        for (id, block) in function.blocks.iter_enumerated() {
            let steps =
                block.instructions.iter().map(|instruction| (&instruction.args[..], instruction.dest));
            for (args, dest) in steps.chain([(block.exit.args(), block.exit.dest())]) {
                for var in args.iter().filter_map(|arg| arg.var()) {
                    if last_written[var] != Some(id) && last_read[var].replace(id) != Some(id) {
                        exposed_reads.push((var, id));
                    }
                }
                if let Some(Place::Var(var)) = dest
                    && last_written[var].replace(id) != Some(id)
                {
                    writes.push((var, id));
                }
            }
        }
        writes.retain(|&(var, _)| last_read[var].is_some());
        exposed_reads.sort_unstable();
        writes.sort_unstable();

        let predecessors = function.predecessors();
        let mut live_in: IndexVec<BlockId, SmallVec<[Var; 8]>> =
            index_vec![SmallVec::new(); function.blocks.len()];
        let mut written_here = index_vec![None; function.blocks.len()];
        let mut writes = writes.into_iter().peekable();
        let mut pending = Vec::new();
        for reads in exposed_reads.chunk_by(|a, b| a.0 == b.0) {
            let var = reads[0].0;
            while let Some((_, block)) = writes.next_if(|write| write.0 == var) {
                written_here[block] = Some(var);
            }
            pending.extend(reads.iter().map(|read| read.1));
            while let Some(block) = pending.pop() {
                if live_in[block].last() != Some(&var) {
                    live_in[block].push(var);
                    pending
                        .extend(predecessors[block].iter().filter(|&&from| written_here[from] != Some(var)));
                }
            }
        }
        Self { live_in }
    }

    /// In ascending order.
    pub fn live_in(&self, block: BlockId) -> &[Var] {
        &self.live_in[block]
    }

    pub fn is_live_in(&self, block: BlockId, var: Var) -> bool {
        self.live_in[block].binary_search(&var).is_ok()
    }

    /// What is live after the block's exit has read its operands, in ascending order.
    pub fn live_out(&self, function: &Function, block: BlockId) -> SmallVec<[Var; 16]> {
        let successors = function.blocks[block].exit.successors();
        let mut live: SmallVec<_> = successors.iter().flat_map(|&next| self.live_in(next)).copied().collect();
        if successors.len() > 1 {
            live.sort_unstable();
            live.dedup();
        }
        live
    }
}
