//! Jump threading: where one way into a block settles a test further on, that way gets its own
//! copy of the code in between, and skips the test.
//!
//! This turns a bool that is stored and tested again into a branch, and a state machine into the
//! loops that it stands for.

use index_vec::{IndexVec, index_vec};

use super::cost;
use super::facts::Facts;
use super::propagate::Simplifier;
use crate::graph::{Block, BlockId, Exit, Function, Instruction, Operand, Var};

/// The bytes that may be copied to skip a test of a state variable, whose stores then vanish too.
const STATE_ALLOWANCE: usize = 10;
/// The same for a test of anything else that was just set to a constant.
const CONSTANT_ALLOWANCE: usize = 4;
const MAX_BLOCKS: usize = 12;
const MAX_INSTRUCTIONS: usize = 12;
const MAX_FORKS: usize = 2;

/// `at_exits` has the facts before the exit of each block that may run. True if anything changed.
pub(super) fn thread_jumps(
    simplifier: &Simplifier,
    function: &mut Function,
    order: &[BlockId],
    at_exits: &IndexVec<BlockId, Option<Facts>>,
) -> bool {
    let mut entries = index_vec![0_u32; function.blocks.len()];
    let mut is_loop_head = index_vec![false; function.blocks.len()];
    let mut is_passed = index_vec![false; function.blocks.len()];
    entries[Function::ENTRY] = 1;
    for &id in order.iter().filter(|&&id| at_exits[id].is_some()) {
        is_passed[id] = true;
        for next in function.blocks[id].exit.successors() {
            entries[next] += 1;
            is_loop_head[next] |= is_passed[next];
        }
    }

    let mut detours = Vec::new();
    let mut search = Search { simplifier, function, is_loop_head, path: Vec::new(), copied: Vec::new() };
    for &id in order {
        let Some(facts) = &at_exits[id] else { continue };
        let exit = &function.blocks[id].exit;
        for (edge, next) in exit.successors().into_iter().enumerate() {
            if entries[next] > 1 && search.may_enter(next) {
                let facts = simplifier.along_edge(facts, exit, edge);
                detours
                    .extend(search.follow(next, facts, Progress::default()).map(|detour| (id, edge, detour)));
            }
        }
    }
    let changed = !detours.is_empty();
    for (id, edge, detour) in detours {
        let start = detour.build(function);
        *function.blocks[id].exit.successor_mut(edge) = start;
    }
    changed
}

/// A copy of a block, with the copies that some of its edges lead to.
struct Detour {
    block: Block,
    onward: Vec<(usize, Detour)>,
}

impl Detour {
    fn build(mut self, function: &mut Function) -> BlockId {
        for (edge, detour) in self.onward {
            *self.block.exit.successor_mut(edge) = detour.build(function);
        }
        function.blocks.push(self.block)
    }
}

struct Search<'a> {
    simplifier: &'a Simplifier<'a>,
    function: &'a Function,
    is_loop_head: IndexVec<BlockId, bool>,
    path: Vec<BlockId>,
    /// The instructions along `path`.
    copied: Vec<Instruction>,
}

#[derive(Clone, Copy, Default)]
struct Progress {
    /// The tests that were copied because they are not settled, and their bytes.
    forks: usize,
    fork_bytes: usize,
    /// Copying on from here would unroll a loop.
    has_entered_loop: bool,
}

impl Search<'_> {
    fn may_enter(&self, id: BlockId) -> bool {
        let block = &self.function.blocks[id];
        let effects = block.instructions.iter().filter(|it| !self.simplifier.effects.is_pure(it));
        !matches!(block.exit, Exit::Return(_) | Exit::Unreachable)
            && self.path.len() < MAX_BLOCKS
            && self.copied.len() + block.instructions.len() <= MAX_INSTRUCTIONS
            && effects.map(|it| cost::instruction(self.simplifier.program, it)).sum::<usize>()
                <= STATE_ALLOWANCE
            && !self.path.contains(&id)
    }

    /// The longest detour from this block that ends by skipping a test, and is worth its bytes.
    fn follow(&mut self, id: BlockId, mut facts: Facts, mut progress: Progress) -> Option<Detour> {
        let original = &self.function.blocks[id];
        let simpler = self.simplifier.block(&mut facts, original);
        let block = simpler.as_ref().unwrap_or(original);
        progress.has_entered_loop |= self.is_loop_head[id];
        let copied_before = self.copied.len();
        self.path.push(id);
        self.copied.extend_from_slice(&block.instructions);

        let mut onward = Vec::new();
        let mut is_worthwhile = false;
        match block.exit {
            Exit::Jump(next) => {
                is_worthwhile = self
                    .allowance(&original.exit, &facts, progress)
                    .is_some_and(|allowance| progress.fork_bytes + self.copied_bytes(next) <= allowance);
                if self.may_enter(next) {
                    onward.extend(self.follow(next, facts, progress).map(|detour| (0, detour)));
                }
            }
            Exit::Branch { yes, no, .. } if progress.forks < MAX_FORKS => {
                progress.forks += 1;
                progress.fork_bytes += cost::exit(&block.exit);
                for (edge, next) in [yes, no].into_iter().enumerate() {
                    if onward.is_empty() && self.knows_live_state(&facts, next) && self.may_enter(next) {
                        let facts = self.simplifier.along_edge(&facts, &block.exit, edge);
                        onward.extend(self.follow(next, facts, progress).map(|detour| (edge, detour)));
                    }
                }
            }
            _ => {}
        }
        self.path.pop();
        self.copied.truncate(copied_before);
        (is_worthwhile || !onward.is_empty())
            .then(|| Detour { block: simpler.unwrap_or_else(|| original.clone()), onward })
    }

    /// The bytes that it is worth to skip this exit.
    fn allowance(&self, exit: &Exit, facts: &Facts, progress: Progress) -> Option<usize> {
        let subject = *exit.args().first()?;
        Some(match subject {
            Operand::Var(var) if self.simplifier.usage.is_state(var) => STATE_ALLOWANCE,
            _ if !progress.has_entered_loop && facts.leader(subject).constant().is_some() => {
                CONSTANT_ALLOWANCE
            }
            _ => 0,
        })
    }

    fn knows_live_state(&self, facts: &Facts, block: BlockId) -> bool {
        let Simplifier { usage, liveness, .. } = self.simplifier;
        facts.constant_vars().any(|var| usage.is_state(var) && liveness.is_live_in(block, var))
    }

    /// The size of the copied instructions that will not turn out dead.
    fn copied_bytes(&self, destination: BlockId) -> usize {
        let Simplifier { program, effects, liveness, .. } = self.simplifier;
        let mut read: Vec<Var> = Vec::new();
        let mut bytes = 0;
        for instruction in self.copied.iter().rev() {
            let is_dead = effects.is_pure(instruction)
                && instruction
                    .dest_var()
                    .is_some_and(|var| !read.contains(&var) && !liveness.is_live_in(destination, var));
            if !is_dead {
                bytes += cost::instruction(program, instruction);
                read.extend(instruction.args.iter().filter_map(|arg| arg.var()));
            }
        }
        bytes
    }
}
