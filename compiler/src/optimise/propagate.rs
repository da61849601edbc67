//! Carries facts forward through a function, and simplifies each instruction and exit by them.
//!
//! This one pass does constant and copy propagation, common subexpressions, redundant stores and
//! known tests. Every variable keeps the value that it had at every point, so the facts stay true
//! while the function changes.

use index_vec::{IndexVec, index_vec};
use zlisp_zcode::Opcode;

use super::effects::{Effects, is_pure_test, test_writes};
use super::facts::Facts;
use super::usage::Usage;
use super::{cost, fold, thread};
use crate::graph::{
    Args, Block, BlockId, Exit, Function, Instruction, Liveness, Op, Operand, Place, Program, Test, Var,
};

/// After this many losses, a block's facts may only shrink, so that the analysis ends.
const GENERALISATIONS: u8 = 8;

/// True if anything changed.
pub(super) fn propagate(program: &Program, effects: &Effects, function: &mut Function) -> bool {
    let mut changed = false;
    let usage = Usage::of(function);
    for operand in function.blocks.iter_mut().flat_map(Block::operands_mut) {
        if let Some(constant) = operand.var().and_then(|var| usage.constant(var)) {
            *operand = Operand::Const(constant);
            changed = true;
        }
    }
    let simplifier = Simplifier { program, effects, usage, liveness: Liveness::of(function) };
    let order = function.reverse_post_order();
    let mut outcomes =
        simplifier.analyse(function, &order, |block, var| simplifier.liveness.is_live_in(block, var));
    for (block, outcome) in function.blocks.iter_mut().zip(&mut outcomes) {
        if let Some(simpler) = outcome.as_mut().and_then(|outcome| outcome.simpler.take()) {
            *block = simpler;
            changed = true;
        }
    }
    let at_exits = outcomes.into_iter().map(|outcome| Some(outcome?.at_exit)).collect();
    thread::thread_jumps(&simplifier, function, &order, &at_exits) || changed
}

/// Reads the forest again where an earlier read is only copied or tested for nil. That costs no
/// more than the copy or the test, and may leave the earlier read dead. If it does not,
/// `propagate` undoes this.
pub(super) fn sink_forest_reads(program: &Program, effects: &Effects, function: &mut Function) -> bool {
    if !function.instructions().any(|it| matches!(it.op, Op::Child | Op::Sibling | Op::Parent)) {
        return false;
    }
    let simplifier =
        Simplifier { program, effects, usage: Usage::of(function), liveness: Liveness::of(function) };
    let outcomes = simplifier.analyse(function, &function.reverse_post_order(), |_, _| true);
    let mut changed = false;
    for (block, outcome) in function.blocks.iter_mut().zip(outcomes) {
        let Some(Outcome { at_entry: mut facts, .. }) = outcome else { continue };
        for instruction in &mut block.instructions {
            let is_copy = instruction.op == Op::Copy && instruction.args[0].var().is_some();
            let step = is_copy.then(|| facts.forest_step_to(instruction.args[0])).flatten();
            facts.execute(instruction, effects);
            if let Some((op, object)) = step {
                (instruction.op, instruction.args[0]) = (op, object);
                changed = true;
            }
        }
        if let Exit::Branch { test: Test::Equal, args, .. } = &block.exit
            && let [tested @ Operand::Var(var), Operand::NIL] = args[..]
            && block.instructions.last().and_then(Instruction::dest_var) != Some(var)
            && let Some((op @ (Op::Child | Op::Sibling), object)) = facts.forest_step_to(tested)
        {
            block.instructions.push(Instruction::new(
                Some(Place::Var(var)),
                op,
                &[object],
                block.exit_origin,
            ));
            changed = true;
        }
    }
    changed
}

pub(super) struct Simplifier<'a> {
    pub program: &'a Program,
    pub effects: &'a Effects,
    pub usage: Usage,
    pub liveness: Liveness,
}

/// What the analysis found for a block that may run.
#[derive(Clone, Default)]
struct Outcome {
    at_entry: Facts,
    at_exit: Facts,
    simpler: Option<Block>,
    losses: u8,
}

impl Simplifier<'_> {
    /// Starts from the hope that no block runs, and visits each again until its facts hold.
    fn analyse(
        &self,
        function: &Function,
        order: &[BlockId],
        is_wanted: impl Fn(BlockId, Var) -> bool,
    ) -> IndexVec<BlockId, Option<Outcome>> {
        let mut outcomes: IndexVec<BlockId, Option<Outcome>> = index_vec![None; function.blocks.len()];
        let mut is_stale = index_vec![false; function.blocks.len()];
        outcomes[Function::ENTRY] = Some(Outcome::default());
        is_stale[Function::ENTRY] = true;
        while is_stale.iter().any(|&stale| stale) {
            for &id in order {
                if !std::mem::take(&mut is_stale[id]) {
                    continue;
                }
                let mut facts = outcomes[id].get_or_insert_default().at_entry.clone();
                let simpler = self.block(&mut facts, &function.blocks[id]);
                let exit = &simpler.as_ref().unwrap_or(&function.blocks[id]).exit;
                for (edge, next) in exit.successors().into_iter().enumerate() {
                    let mut along = self.along_edge(&facts, exit, edge);
                    along.prune(|var| is_wanted(next, var));
                    match &mut outcomes[next] {
                        Some(known) => {
                            if known.at_entry.meet(&along, known.losses < GENERALISATIONS) {
                                known.losses = known.losses.saturating_add(1);
                                is_stale[next] = true;
                            }
                        }
                        unvisited => {
                            *unvisited = Some(Outcome { at_entry: along, ..Outcome::default() });
                            is_stale[next] = true;
                        }
                    }
                }
                let outcome = outcomes[id].get_or_insert_default();
                (outcome.at_exit, outcome.simpler) = (facts, simpler);
            }
        }
        outcomes
    }

    /// Steps the facts up to the block's exit. Gives a simpler block, if there is one.
    pub fn block(&self, facts: &mut Facts, block: &Block) -> Option<Block> {
        let mut simpler: Option<Vec<Instruction>> = None;
        for (index, original) in block.instructions.iter().enumerate() {
            let instruction = self.instruction(facts, original);
            let is_same =
                instruction.as_ref().is_some_and(|it| it.op == original.op && it.args == original.args);
            if !is_same && simpler.is_none() {
                simpler = Some(block.instructions[..index].to_vec());
            }
            if let Some(instruction) = instruction {
                facts.execute(&instruction, self.effects);
                if let Some(simpler) = &mut simpler {
                    simpler.push(instruction);
                }
            }
        }
        let last = simpler.as_ref().unwrap_or(&block.instructions).last();
        let exit = if last.is_some_and(ends_story_or_throws) {
            Exit::Unreachable
        } else {
            self.exit(facts, &block.exit)
        };
        (simpler.is_some() || exit != block.exit).then(|| Block {
            instructions: simpler.unwrap_or_else(|| block.instructions.clone()),
            exit,
            exit_origin: block.exit_origin,
        })
    }

    /// The facts after taking one of the exit's successors.
    pub fn along_edge(&self, facts: &Facts, exit: &Exit, edge: usize) -> Facts {
        let mut facts = facts.clone();
        match exit {
            Exit::Branch { test, args, .. } => {
                facts.assume(*test, args, edge == 0);
                facts.clobber(test_writes(*test), self.effects);
                if let Some(dest) = exit.dest() {
                    facts.overwrite(dest, self.effects);
                }
            }
            Exit::Switch { value, cases, .. } => match cases.get(edge) {
                Some(case) => facts.assume(Test::Equal, &[*value, Operand::Const(case.0)], true),
                None => {
                    for case in cases.iter().take(4) {
                        facts.assume(Test::Equal, &[*value, Operand::Const(case.0)], false);
                    }
                }
            },
            _ => {}
        }
        facts
    }

    /// None if the instruction would change nothing.
    fn instruction(&self, facts: &Facts, original: &Instruction) -> Option<Instruction> {
        let known: Args = original.args.iter().map(|&arg| facts.leader(arg)).collect();
        let args = original.args.iter().zip(&known).map(|(&arg, &leader)| self.better(arg, leader)).collect();
        let mut instruction = Instruction { args, ..*original };
        let is_redundant = match (original.op, &known[..]) {
            (Op::SetField(field), &[object, value]) => {
                facts.result(Op::Field(field), &[object]) == Some(value)
            }
            (Op::SetFlag(flag, value), _) => facts.decide(Test::Flag(flag), &known) == Some(value),
            (Op::PrintText, &[Operand::NIL]) => true,
            _ => false,
        };
        if is_redundant {
            return None;
        }
        let op = original.op;
        if let Some(value) = fold::value(self.program, op, &known).or_else(|| facts.result(op, &known)) {
            if facts.leader(original.dest?.into()) == value {
                return None;
            }
            if op != Op::Copy {
                instruction = Instruction::new(original.dest, Op::Copy, &[value], original.origin);
            }
        } else {
            if matches!(op, Op::CallValue | Op::PrintText) && known[0].constant().is_some() {
                instruction.args[0] = known[0];
            }
            // An update in place may become `inc`, so it keeps its own name for the operand.
            if matches!(op, Op::Add | Op::Sub) && original.dest.map(Operand::from) == Some(original.args[0]) {
                instruction.args[0] = original.args[0];
            }
            fold::normalise(self.program, &mut instruction);
        }
        Some(instruction)
    }

    /// Chooses between an operand and its leader.
    fn better(&self, operand: Operand, leader: Operand) -> Operand {
        let may_vanish = operand.var().is_some_and(|var| self.usage.is_written_once(var));
        match leader {
            Operand::Const(_) if !cost::is_wide(leader) => leader,
            Operand::Var(_) | Operand::Global(_) if may_vanish => leader,
            _ => operand,
        }
    }

    fn exit(&self, facts: &Facts, original: &Exit) -> Exit {
        let mut exit = original.clone();
        for arg in exit.args_mut() {
            *arg = self.better(*arg, facts.leader(*arg));
        }
        match &mut exit {
            Exit::Branch { test, args, yes, no } if is_pure_test(*test) => {
                if let Some(outcome) = facts.decide(*test, args) {
                    return Exit::Jump(if outcome { *yes } else { *no });
                }
                if *test == Test::Equal && args.len() > 2 {
                    let subject = args[0];
                    let possible =
                        args[1..].iter().filter(|&&it| facts.decide(Test::Equal, &[subject, it]).is_none());
                    *args = [subject].into_iter().chain(possible.copied()).collect();
                }
                if let [Operand::Const(_), Operand::Var(_) | Operand::Global(_)] = args[..]
                    && let Some(mirrored) = mirror(*test)
                {
                    *test = mirrored;
                    args.swap(0, 1);
                }
            }
            Exit::Switch { value, cases, default } => {
                let outcome = |label| facts.decide(Test::Equal, &[*value, Operand::Const(label)]);
                if let Some(case) = cases.iter().find(|case| outcome(case.0) == Some(true)) {
                    return Exit::Jump(case.1);
                }
                cases.retain(|case| outcome(case.0).is_none());
                if cases.is_empty() {
                    return Exit::Jump(*default);
                }
            }
            _ => {}
        }
        exit
    }
}

/// The test that means the same with its two arguments exchanged.
fn mirror(test: Test) -> Option<Test> {
    match test {
        Test::Equal => Some(Test::Equal),
        Test::Less => Some(Test::Greater),
        Test::Greater => Some(Test::Less),
        _ => None,
    }
}

pub(super) fn ends_story_or_throws(instruction: &Instruction) -> bool {
    matches!(instruction.op, Op::Machine(Opcode::Quit | Opcode::Restart | Opcode::Throw))
}
