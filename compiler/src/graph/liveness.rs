//! Which variables may still be read, at the start of each block.
//!
//! Each variable is traced back from its reads, so the cost is the total length of the live ranges,
//! however many short-lived temporaries there are.

use index_vec::{IndexVec, index_vec};
use smallvec::SmallVec;

use super::{BlockId, Function, Place, Var};

/// A variable may always be live in this many blocks.
const SHORT_RANGE: usize = 32;
/// `Liveness::bounded` traces longer ranges for this many steps, and this many more for each block.
const STEPS: usize = 20_000;
const STEPS_PER_BLOCK: usize = 24;

pub(crate) struct Liveness {
    live_in: IndexVec<BlockId, SmallVec<[Var; 8]>>,
    /// In ascending order.
    untraced: Vec<Var>,
}

impl Liveness {
    pub fn of(function: &Function) -> Self {
        Self::trace(function, usize::MAX)
    }

    /// Takes linear time, even for a thousand nested loops, by giving up on some long ranges when
    /// there are very many. Those variables are `untraced`.
    pub fn bounded(function: &Function) -> Self {
        Self::trace(function, STEPS + STEPS_PER_BLOCK * function.blocks.len())
    }

    fn trace(function: &Function, mut steps: usize) -> Self {
        let (mut exposed_reads, mut writes) =
            (Vec::with_capacity(2 * function.blocks.len()), Vec::with_capacity(function.var_count));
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
        let mut live_in: IndexVec<BlockId, SmallVec<[Var; 8]>> =
            function.blocks.iter().map(|_| SmallVec::new()).collect();
        let mut untraced = Vec::new();
        if exposed_reads.is_empty() {
            return Self { live_in, untraced };
        }
        writes.retain(|&(var, _)| last_read[var].is_some());
        exposed_reads.sort_unstable();
        writes.sort_unstable();

        let predecessors = function.predecessors();
        let mut written_here = index_vec![None; function.blocks.len()];
        let mut writes = writes.into_iter().peekable();
        let [mut pending, mut range] = std::array::from_fn(|_| Vec::with_capacity(function.blocks.len()));
        for reads in exposed_reads.chunk_by(|a, b| a.0 == b.0) {
            let var = reads[0].0;
            while let Some((_, block)) = writes.next_if(|write| write.0 == var) {
                written_here[block] = Some(var);
            }
            pending.extend(reads.iter().map(|read| read.1));
            range.clear();
            while let Some(block) = pending.pop() {
                if live_in[block].last() == Some(&var) {
                    continue;
                }
                if range.len() >= SHORT_RANGE {
                    if steps == 0 {
                        range.iter().for_each(|&block: &BlockId| _ = live_in[block].pop());
                        untraced.push(var);
                        pending.clear();
                        break;
                    }
                    steps -= 1;
                }
                live_in[block].push(var);
                range.push(block);
                pending.extend(predecessors[block].iter().filter(|&&from| written_here[from] != Some(var)));
            }
        }
        Self { live_in, untraced }
    }

    /// The variables that may be live anywhere. The lists below leave them out.
    pub fn untraced(&self) -> &[Var] {
        &self.untraced
    }

    /// In ascending order.
    pub fn live_in(&self, block: BlockId) -> &[Var] {
        &self.live_in[block]
    }

    pub fn is_live_in(&self, block: BlockId, var: Var) -> bool {
        self.live_in[block].binary_search(&var).is_ok() || self.untraced.binary_search(&var).is_ok()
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
