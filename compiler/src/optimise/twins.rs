//! Merges blocks that do the same. `select` shares endings too, but only here can the tests that
//! led to them go on to merge or vanish.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use crate::graph::{Args, BlockId, Exit, Function, Op, Place, Program, StringId, Var};

type Code = (Vec<(Option<Place>, Op, Args)>, Exit);

/// The blocks must be in reverse post-order. True if any two were merged.
pub(super) fn merge_blocks(program: &Program, function: &mut Function) -> bool {
    let is_private = private_vars(function);
    let mut stand_ins: IndexVec<BlockId, BlockId> = function.blocks.indices().collect();
    let mut known: FxHashMap<Code, BlockId> = FxHashMap::default();
    let mut strings: FxHashMap<&str, StringId> = FxHashMap::default();
    for id in function.blocks.indices().skip(1).rev() {
        let mut block = function.blocks[id].clone();
        block.exit.successors_mut().for_each(|next| *next = stand_ins[*next]);
        // Variables that no other block sees are named by their order of appearance.
        let mut renamed: FxHashMap<Var, Var> = FxHashMap::default();
        block.rename_vars(|var| {
            let fresh = Var::new(function.var_count + renamed.len());
            if is_private[var] { *renamed.entry(var).or_insert(fresh) } else { var }
        });
        let instructions = block.instructions.into_iter().map(|instruction| {
            let op = match instruction.op {
                Op::Print(string) => Op::Print(*strings.entry(&program.strings[string]).or_insert(string)),
                op => op,
            };
            (instruction.dest, op, instruction.args)
        });
        stand_ins[id] = *known.entry((instructions.collect(), block.exit)).or_insert(id);
    }
    let changed = known.len() + 1 < function.blocks.len();
    for next in function.blocks.iter_mut().flat_map(|block| block.exit.successors_mut()) {
        *next = stand_ins[*next];
    }
    changed
}

/// The variables that one block both writes and reads, in that order, and no other block reads.
fn private_vars(function: &Function) -> IndexVec<Var, bool> {
    let mut is_private = index_vec![true; function.var_count];
    let mut written_in = index_vec![None; function.var_count];
    for (id, block) in function.blocks.iter_enumerated() {
        let steps = block.instructions.iter().map(|it| (&it.args[..], it.dest_var()));
        for (args, dest) in steps.chain([(block.exit.args(), None)]) {
            args.iter()
                .filter_map(|arg| arg.var())
                .for_each(|var| is_private[var] &= written_in[var] == Some(id));
            dest.into_iter().for_each(|var| written_in[var] = Some(id));
        }
    }
    is_private
}
