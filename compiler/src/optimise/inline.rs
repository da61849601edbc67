//! Replaces a call by the callee's body, where that saves bytes or costs few in a loop.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use super::calls::{CallGraph, direct_callees, needs_own_frame};
use super::cost;
use super::sets::VarSet;
use crate::graph::{
    Block, BlockId, Exit, Function, FunctionId, Instruction, Liveness, Op, Origin, OriginId, Place, Program,
    Var,
};

/// A routine's locals. Beyond these, values must be spilled.
const LOCALS: usize = 15;
/// A larger body gains little by inlining, and would be optimised again at each level of a chain.
const MAX_BYTES: usize = 600;
/// A loop of at most this many blocks is likely to go round often, and to run most of its code.
const TIGHT_LOOP: usize = 24;
/// The bytes that it is worth to save a call and its return there.
const LOOP_ALLOWANCE: usize = 10;
/// A body that stands where it is called shares tests and endings with its caller, which no estimate sees.
const LAST_CALL_ALLOWANCE: usize = 8;

pub(super) struct Inliner {
    call_counts: IndexVec<FunctionId, usize>,
    is_private: IndexVec<FunctionId, bool>,
    /// The functions that are finished and may be inlined.
    candidates: IndexVec<FunctionId, Option<Candidate>>,
}

#[derive(Clone, Copy)]
struct Candidate {
    /// Without the returns.
    bytes: usize,
    /// How many ways lead to a return.
    returns: usize,
    /// The most variables that are live at once, if it has been needed.
    pressure: Option<usize>,
}

impl Inliner {
    pub fn new(program: &Program, calls: &CallGraph) -> Self {
        Self {
            call_counts: calls.call_counts.clone(),
            is_private: program.functions.indices().map(|id| calls.knows_all_calls(program, id)).collect(),
            candidates: index_vec![None; program.functions.len()],
        }
    }

    /// Lets a function's callers inline it from now on.
    pub fn offer(&mut self, program: &Program, id: FunctionId) {
        let function = &program.functions[id];
        if self.call_counts[id] == 0
            || function.export.is_some()
            || needs_own_frame(function)
            || direct_callees(function).any(|callee| callee == id)
        {
            return;
        }
        let is_bare_return =
            |block: &Block| block.instructions.is_empty() && matches!(block.exit, Exit::Return(_));
        let (mut bytes, mut returns) = (0, 0);
        for block in &function.blocks {
            bytes += cost::instructions(program, &block.instructions);
            match block.exit {
                Exit::Return(_) => returns += usize::from(!block.instructions.is_empty()),
                ref exit => {
                    bytes += cost::exit(exit);
                    returns +=
                        exit.successors().iter().filter(|&&it| is_bare_return(&function.blocks[it])).count();
                }
            }
        }
        self.candidates[id] = (bytes <= MAX_BYTES).then_some(Candidate { bytes, returns, pressure: None });
    }

    /// Inlines the worthwhile calls in a function. True if there were any.
    pub fn inline_calls(&mut self, program: &mut Program, id: FunctionId) -> bool {
        // `lower/throws.rs` says why a catching frame must stay apart from what it calls.
        if program.functions[id].catches() {
            return false;
        }
        let sites = self.choose_sites(program, id);
        for &(block, index) in &sites {
            let Op::Call(callee) = program.functions[id].blocks[block].instructions[index].op else {
                continue;
            };
            let body = program.functions[callee].clone();
            self.call_counts[callee] = self.call_counts[callee].saturating_sub(1);
            if self.call_counts[callee] > 0 || !self.is_private[callee] {
                direct_callees(&body).for_each(|inner| self.call_counts[inner] += 1);
            }
            splice(&mut program.functions[id], block, index, body, &mut program.origins);
        }
        !sites.is_empty()
    }

    /// Within a block, the later calls come first.
    fn choose_sites(&mut self, program: &Program, id: FunctionId) -> Vec<(BlockId, usize)> {
        let function = &program.functions[id];
        let allowances = allowances(program, function);
        let mut sites = Vec::new();
        for (block_id, block) in function.blocks.iter_enumerated() {
            let indices = (0..block.instructions.len()).rev();
            sites.extend(
                indices
                    .filter(|&it| self.is_worthwhile(program, block, it, allowances[block_id]))
                    .map(|it| (block_id, it)),
            );
        }
        if sites.is_empty() {
            return sites;
        }
        let mut chosen = Vec::new();
        walk_live_sets(function, |block, index, live| {
            let call = &function.blocks[block].instructions[index];
            if let Op::Call(callee) = call.op
                && sites.binary_search_by(|site| site.0.cmp(&block).then(index.cmp(&site.1))).is_ok()
                && let Some(candidate) = &mut self.candidates[callee]
            {
                let pressure =
                    *candidate.pressure.get_or_insert_with(|| pressure(&program.functions[callee]));
                let shared =
                    call.args.iter().filter(|arg| arg.var().is_none_or(|var| live.contains(var))).count();
                if pressure <= shared + 1 || live.members().len() + pressure < LOCALS {
                    chosen.push((block, index));
                }
            }
        });
        chosen
    }

    fn is_worthwhile(&self, program: &Program, block: &Block, index: usize, allowance: usize) -> bool {
        let call = &block.instructions[index];
        let Op::Call(callee) = call.op else { return false };
        let Some(Candidate { bytes, returns, .. }) = self.candidates[callee] else { return false };
        let is_last = index + 1 == block.instructions.len();
        let is_joined = match (&program.functions[callee].blocks.raw[..], block.instructions.get(index + 1)) {
            ([only], Some(next)) => {
                only.instructions.last().is_some_and(|it| cost::are_joined(program, it, next))
            }
            _ => false,
        };
        let bytes = if is_joined { bytes.saturating_sub(cost::PRINT) } else { bytes };
        // A branch can return in its shortest form, but may need a longer one to get to the caller's code.
        let extra_returns = returns.saturating_sub(1);
        let copy = match block.exit {
            Exit::Return(_) if is_last => bytes,
            Exit::Branch { ref args, .. }
                if is_last && args.first().copied() == call.dest.map(Into::into) =>
            {
                (bytes + extra_returns).saturating_sub(if returns > 1 { 3 } else { 0 })
            }
            _ => bytes + extra_returns * if call.dest.is_some() { 3 } else { 1 },
        };
        let call_bytes = cost::instruction(program, call);
        let count = self.call_counts[callee];
        let saved = if self.is_private[callee] { bytes + cost::ROUTINE + 1 } else { 0 };
        let total = count * call_bytes + saved + if count == 1 { allowance + LAST_CALL_ALLOWANCE } else { 0 };
        copy <= call_bytes + allowance || count > 0 && count * copy <= total
    }
}

/// For each block, the bytes that inlining a call may add. The blocks should be in reverse post-order.
fn allowances(program: &Program, function: &Function) -> IndexVec<BlockId, usize> {
    let mut allowances = index_vec![0; function.blocks.len()];
    let is_back_edge = |from: BlockId, to: BlockId| to <= from && from.index() - to.index() < TIGHT_LOOP;
    for (last, block) in function.blocks.iter_enumerated().filter(|_| !program.options.checked) {
        for head in block.exit.successors().into_iter().filter(|&next| is_back_edge(last, next)) {
            if !gains_by_inlining(&function.blocks.raw[head.index()..=last.index()]) {
                continue;
            }
            // Only the blocks that lead back to the head are in the loop.
            allowances[last] = LOOP_ALLOWANCE;
            for id in (head.index()..last.index()).rev().map(BlockId::new) {
                let goes_on = |&next: &BlockId| id < next && next <= last && allowances[next] > 0;
                if function.blocks[id].exit.successors().iter().any(goes_on) {
                    allowances[id] = allowances[last];
                }
            }
        }
    }
    allowances
}

/// A walk of the forest may go round very often. Any other loop must be left with no call.
fn gains_by_inlining(blocks: &[Block]) -> bool {
    let ops = || blocks.iter().flat_map(|block| &block.instructions).map(|instruction| instruction.op);
    ops().any(|op| op == Op::Sibling) || ops().filter(|op| matches!(op, Op::Call(_))).count() <= 1
}

/// Calls `visit` with the variables that are live across each instruction, last instruction first.
fn walk_live_sets(function: &Function, mut visit: impl FnMut(BlockId, usize, &VarSet)) {
    let liveness = Liveness::bounded(function);
    let mut live = VarSet::new(function.var_count);
    for (id, block) in function.blocks.iter_enumerated() {
        live.clear();
        liveness.untraced().iter().take(LOCALS).for_each(|&var| live.insert(var));
        let read_by_exit = block.exit.args().iter().filter_map(|arg| arg.var());
        liveness.live_out(function, id).into_iter().chain(read_by_exit).for_each(|var| live.insert(var));
        for (index, instruction) in block.instructions.iter().enumerate().rev() {
            instruction.dest_var().into_iter().for_each(|var| live.remove(var));
            visit(id, index, &live);
            instruction.args.iter().filter_map(|arg| arg.var()).for_each(|var| live.insert(var));
        }
    }
}

fn pressure(function: &Function) -> usize {
    let mut most = function.params.len();
    walk_live_sets(function, |_, _, live| most = most.max(live.members().len() + 1));
    most
}

fn splice(
    caller: &mut Function,
    at: BlockId,
    index: usize,
    body: Function,
    origins: &mut IndexVec<OriginId, Origin>,
) {
    let (first_var, first_block) = (caller.var_count, caller.blocks.next_idx());
    let rename = |var: Var| var + first_var;
    let continuation = first_block + body.blocks.len();
    caller.var_count += body.var_count;

    let block = &mut caller.blocks[at];
    let after = block.instructions.split_off(index + 1);
    let call = block.instructions.pop().expect("the call is in the block");
    for (&param, &arg) in body.params.iter().zip(&call.args) {
        block.instructions.push(Instruction::new(
            Some(Place::Var(rename(param))),
            Op::Copy,
            &[arg],
            call.origin,
        ));
    }
    let exit = std::mem::replace(&mut block.exit, Exit::Jump(first_block));
    let exit_origin = std::mem::replace(&mut block.exit_origin, call.origin);

    let mut rebased = FxHashMap::default();
    for mut block in body.blocks {
        block.rename_vars(rename);
        block.exit.successors_mut().for_each(|next| *next += first_block);
        for origin in block.instructions.iter_mut().map(|it| &mut it.origin).chain([&mut block.exit_origin]) {
            *origin = rebase(*origin, call.origin, origins, &mut rebased);
        }
        if let Exit::Return(value) = block.exit {
            let result =
                call.dest.map(|dest| Instruction::new(Some(dest), Op::Copy, &[value], block.exit_origin));
            block.instructions.extend(result);
            block.exit = Exit::Jump(continuation);
        }
        caller.blocks.push(block);
    }
    caller.blocks.push(Block { instructions: after, exit, exit_origin });
}

/// The same origin, with `call` at the outer end of its chain of inlined calls.
fn rebase(
    origin: OriginId,
    call: OriginId,
    origins: &mut IndexVec<OriginId, Origin>,
    rebased: &mut FxHashMap<OriginId, OriginId>,
) -> OriginId {
    let mut chain = Vec::new();
    let mut link = Some(origin);
    while let Some(inner) = link.filter(|inner| !rebased.contains_key(inner)) {
        chain.push(inner);
        link = origins[inner].inlined_at;
    }
    let mut outer = link.map_or(call, |known| rebased[&known]);
    for inner in chain.into_iter().rev() {
        outer = origins.push(Origin { inlined_at: Some(outer), ..origins[inner].clone() });
        rebased.insert(inner, outer);
    }
    outer
}
