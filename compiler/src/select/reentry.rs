//! Finds the calls through which a routine can be entered again before it has ended.

use index_vec::{IndexVec, index_vec};

use super::code::Instr;
use crate::graph::FunctionId;
use crate::plan::Plan;
use crate::plan::symbol::RoutineKey;

pub(super) struct Reentry {
    /// The functions that can lead to the routine, itself included.
    by_name: IndexVec<FunctionId, bool>,
    by_value: bool,
}

impl Reentry {
    pub fn of(plan: &Plan, key: RoutineKey) -> Self {
        let count = plan.program.functions.len();
        // Appended routines share their cells, so for them any other is as bad as themselves.
        let (RoutineKey::Function(routine), false) = (key, plan.is_appended) else {
            return Self { by_name: index_vec![true; count], by_value: true };
        };
        let mut callers: IndexVec<FunctionId, Vec<FunctionId>> = index_vec![Vec::new(); count];
        for (caller, calls) in plan.survey.functions.iter_enumerated() {
            calls.callees.iter().for_each(|&callee| callers[callee].push(caller));
        }
        let mut reentry = Self { by_name: index_vec![false; count], by_value: false };
        let mut pending = vec![routine];
        while let Some(function) = pending.pop() {
            if std::mem::replace(&mut reentry.by_name[function], true) {
                continue;
            }
            pending.extend(&callers[function]);
            let is_value = plan.is_open || plan.reach.function_values[function];
            if is_value && !std::mem::replace(&mut reentry.by_value, true) {
                pending.extend(callers.indices().filter(|&id| plan.survey.functions[id].calls_values));
            }
        }
        reentry
    }

    pub fn through(&self, instr: &Instr) -> bool {
        match instr.args.first().copied().and_then(RoutineKey::of).filter(|_| instr.opcode.calls()) {
            Some(RoutineKey::Function(callee)) => self.by_name[callee],
            Some(RoutineKey::PrintText) | None => self.by_value && instr.runs_routines(),
            Some(_) => false,
        }
    }
}
