//! Turns each script into a state machine, and lays out the slots that the scheduler walks.
//!
//! A script's function becomes its *entry*, which only pushes a record on a slot, and a *step*,
//! which takes the record and a state, runs to the next wait and gives the state to resume in, or
//! 0 at the end. The scheduler in `core` describes slots and records from its side.

use index_vec::{IndexVec, index_vec};

use super::records::{Step, Stops};
use super::{Lowering, count, function_of};
use crate::diagnostic::Diagnostic;
use crate::graph::{
    Block, BlockId, Const, Exit, Function, FunctionId, Generic, Instruction, Liveness, Op, Operand, Place,
    Var, Width,
};
use crate::optimise;
use crate::problem::Problem;
use crate::runtime::{Routine, Store, Variable};
use crate::specialise::with_stack;

/// The words before a record's variables: the caller's record, the step and the state.
pub(crate) const RECORD_HEAD: usize = 3;
/// The words before a slot's records: the script, the slot's size, the top record and the pause.
pub(crate) const SLOT_HEAD: usize = 4;

#[derive(Clone, Copy)]
enum Depth {
    Unmeasured,
    Measuring,
    /// The words for a script's record and those of the scripts that it may call.
    Words(usize),
}

impl Lowering<'_> {
    pub fn lower_scripts(&mut self) -> Result<(), Vec<Diagnostic>> {
        let mut record_words = index_vec![0; self.awaits.len()];
        for id in self.awaits.indices() {
            if self.is_script(id) {
                record_words[id] = self.split_script(id);
            }
        }
        let mut depths = index_vec![Depth::Unmeasured; self.awaits.len()];
        let mut slot_words = vec![None; self.scripts.len()];
        for &(script, body) in &self.inferred.starts {
            let depth =
                self.depth(function_of(body), &record_words, &mut depths).map_err(|error| vec![*error])?;
            slot_words[script] = slot_words[script].max(Some(SLOT_HEAD + depth));
        }
        let (mut slots, mut slot_count) = (Vec::new(), 0);
        for (index, (script, words)) in self.scripts.iter().zip(slot_words).enumerate() {
            for words in std::iter::repeat_n(words, script.instances).flatten() {
                let head = [index + 1, words * 2].map(|number| Const::Number(number as i16));
                slots.extend(head.into_iter().chain(std::iter::repeat(Const::NIL)).take(words));
                slot_count += 1;
            }
        }
        self.store(Store::Slots).contents = slots.into_iter().map(|word| (Width::Word, word)).collect();
        self.program.globals[Variable::SlotCount.id(&self.program.roles)].initial =
            Const::Number(slot_count as i16);
        Ok(())
    }

    fn depth(
        &self,
        script: FunctionId,
        record_words: &IndexVec<FunctionId, usize>,
        depths: &mut IndexVec<FunctionId, Depth>,
    ) -> Result<usize, Box<Diagnostic>> {
        if let Depth::Words(words) = depths[script] {
            return Ok(words);
        }
        depths[script] = Depth::Measuring;
        let mut deepest = 0;
        for &(callee, origin) in &self.awaits[script] {
            if matches!(depths[callee], Depth::Measuring) {
                let message =
                    format!("the script `{}` is recursive", self.program.functions[callee].name.text);
                let problem = Problem::new(origin, message, "this call leads back to it").note(
                    "A script's frame has a fixed size. Use a `while` loop, or `start!` the other script instead \
                     of calling it.",
                );
                return Err(problem.diagnose(&self.program, std::iter::empty()).into());
            }
            deepest = deepest.max(with_stack(|| self.depth(callee, record_words, depths))?);
        }
        depths[script] = Depth::Words(record_words[script] + deepest);
        Ok(record_words[script] + deepest)
    }

    /// Leaves the entry under the script's own number, and gives the size of its record in words.
    fn split_script(&mut self, id: FunctionId) -> usize {
        let mut as_written = None;
        // Copies that are tidied away need no room in the record.
        if !self.program.options.open {
            let mut copy = self.program.functions[id].clone();
            let waits = split_at_waits(&mut copy);
            as_written = Some(Stops::of(&copy, &waits, &Liveness::of(&copy)));
            optimise::tidy(&mut self.program, id);
        }
        let origin = self.program.functions[id].blocks[Function::ENTRY].exit_origin;
        let entry = Function::new(self.program.functions[id].name.clone(), origin);
        let mut step = std::mem::replace(&mut self.program.functions[id], entry);
        let waits = split_at_waits(&mut step);
        let liveness = Liveness::of(&step);
        let arguments: Vec<_> = step
            .params
            .iter()
            .map(|&param| liveness.is_live_in(Function::ENTRY, param).then_some(param))
            .collect();
        let mut kept: Vec<_> = waits
            .iter()
            .flat_map(|wait| liveness.live_in(wait.1))
            .chain(arguments.iter().flatten())
            .copied()
            .collect();
        kept.sort();
        kept.dedup();
        let stops = Stops::of(&step, &waits, &liveness);
        let held = &self.inferred.instances[id.index()].vars;
        self.steps.push(Step {
            function: self.program.functions.next_idx(),
            words: kept.len(),
            waits: as_written.as_ref().unwrap_or(&stops).waits(&self.program),
            states: match &as_written {
                Some(as_written) => as_written.states(Some(&stops), &kept, held, &self.program),
                None => stops.states(None, &kept, held, &self.program),
            },
        });
        self.make_step(&mut step, &waits, &kept);
        let step = self.program.functions.push(step);

        let (push, words) = (self.routine(Routine::PushRecord), RECORD_HEAD + kept.len());
        let entry = &mut self.program.functions[id];
        let record = Place::Var(entry.new_var());
        let args = [Operand::Const(Const::Function(step)), count(words * 2)];
        let mut instructions = vec![Instruction::new(Some(record), Op::Call(push), &args, origin)];
        for argument in arguments {
            let param = entry.new_var();
            entry.params.push(param);
            if let Some(index) = argument.and_then(|argument| kept.binary_search(&argument).ok()) {
                let args = [record.into(), count(RECORD_HEAD + index), Operand::Var(param)];
                instructions.push(Instruction::new(None, Op::Store(Width::Word), &args, origin));
            }
        }
        entry.blocks[Function::ENTRY] =
            Block { instructions, exit: Exit::Return(Operand::NIL), exit_origin: origin };
        words
    }

    /// One prologue loads the record and one epilogue stores it, which is smaller than doing either
    /// at each wait.
    fn make_step(&self, step: &mut Function, waits: &[(BlockId, BlockId)], kept: &[Var]) {
        let origin = step.blocks[Function::ENTRY].exit_origin;
        let mut is_assigned = vec![false; step.var_count];
        for block in &mut step.blocks {
            block.dests().filter_map(Place::var).for_each(|var| is_assigned[var.index()] = true);
            if let Exit::Return(result) = &mut block.exit {
                let result = std::mem::replace(result, Operand::NIL);
                let dest = Some(self.variable(Variable::ScriptResult));
                block.instructions.push(Instruction::new(dest, Op::Copy, &[result], block.exit_origin));
            }
        }
        let (record, state) = (step.new_var(), step.new_var());
        step.params = vec![record, state];
        let (mut loads, mut stores) = (Vec::new(), Vec::new());
        for (index, &var) in kept.iter().enumerate() {
            let args = [Operand::Var(record), count(RECORD_HEAD + index), Operand::Var(var)];
            loads.push(Instruction::new(Some(Place::Var(var)), Op::Load(Width::Word), &args[..2], origin));
            if is_assigned[var.index()] {
                stores.push(Instruction::new(None, Op::Store(Width::Word), &args, origin));
            }
        }
        let epilogue = step.blocks.push(Block {
            instructions: stores,
            exit: Exit::Return(Operand::Var(state)),
            exit_origin: origin,
        });
        let mut cases = Vec::new();
        for (index, &(before, after)) in waits.iter().enumerate() {
            let block = &mut step.blocks[before];
            block.instructions.push(Instruction::new(
                Some(Place::Var(state)),
                Op::Copy,
                &[count(index + 1)],
                block.exit_origin,
            ));
            block.exit = Exit::Jump(epilogue);
            cases.push((Const::Number(index as i16 + 1), after));
        }
        let start = step.blocks.push(step.blocks[Function::ENTRY].clone());
        let targets = step.blocks.iter_mut().flat_map(|block| block.exit.successors_mut());
        targets.filter(|target| **target == Function::ENTRY).for_each(|target| *target = start);
        let exit = Exit::Switch { value: Operand::Var(state), cases, default: start };
        step.blocks[Function::ENTRY] = Block { instructions: loads, exit, exit_origin: origin };
    }
}

/// Gives each wait as the block that ends there and the block that goes on from there.
fn split_at_waits(function: &mut Function) -> Vec<(BlockId, BlockId)> {
    let mut waits = Vec::new();
    for original in function.blocks.indices() {
        let mut current = original;
        for instruction in std::mem::take(&mut function.blocks[original].instructions) {
            if instruction.op != Op::Generic(Generic::Wait) {
                function.blocks[current].instructions.push(instruction);
                continue;
            }
            let after = function.blocks.next_idx();
            let block = &mut function.blocks[current];
            let exit = std::mem::replace(&mut block.exit, Exit::Jump(after));
            let exit_origin = std::mem::replace(&mut block.exit_origin, instruction.origin);
            function.blocks.push(Block::new(exit, exit_origin));
            waits.push((std::mem::replace(&mut current, after), after));
        }
    }
    waits
}
