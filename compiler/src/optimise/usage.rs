//! How often each variable is written and read.

use index_vec::{IndexVec, index_vec};

use crate::graph::{Const, Function, Op, Operand, Var};

pub(super) struct Usage(IndexVec<Var, Counts>);

#[derive(Clone, Copy, Default)]
struct Counts {
    /// A parameter's first value counts as one.
    writes: u32,
    constant_writes: u32,
    reads: u32,
    last_constant: Option<Const>,
}

impl Usage {
    pub fn of(function: &Function) -> Self {
        let mut counts: IndexVec<Var, _> = index_vec![Counts::default(); function.var_count];
        function.params.iter().for_each(|&param| counts[param].writes += 1);
        for block in &function.blocks {
            block.operands().filter_map(|operand| operand.var()).for_each(|var| counts[var].reads += 1);
            block.dests().filter_map(|place| place.var()).for_each(|var| counts[var].writes += 1);
            for instruction in block.instructions.iter().filter(|it| matches!(it.op, Op::Copy)) {
                if let (Some(var), Operand::Const(constant)) = (instruction.dest_var(), instruction.args[0]) {
                    counts[var].constant_writes += 1;
                    counts[var].last_constant = Some(constant);
                }
            }
        }
        Self(counts)
    }

    pub fn is_written_once(&self, var: Var) -> bool {
        self.0[var].writes == 1
    }

    pub fn is_read(&self, var: Var) -> bool {
        self.0[var].reads > 0
    }

    pub fn is_read_once(&self, var: Var) -> bool {
        self.0[var].reads == 1
    }

    /// Whether the variable only carries one result to one reader.
    pub fn is_temporary(&self, var: Var) -> bool {
        self.0[var].writes == 1 && self.0[var].reads == 1
    }

    /// Whether the variable is only ever set to constants, like the state of a state machine.
    pub fn is_state(&self, var: Var) -> bool {
        self.0[var].writes == self.0[var].constant_writes
    }

    /// The only value that the variable is given.
    pub fn constant(&self, var: Var) -> Option<Const> {
        self.0[var].last_constant.filter(|_| self.is_written_once(var))
    }
}
