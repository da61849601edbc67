//! The places where the author's code compares a worked-out number with a limit, such as a weight with 20.
//!
//! No variable holds such a number, so only by reading it there can a search tell that it is getting warmer.

use rustc_hash::FxHashMap;
use zlisp_vm::Machine;
use zlisp_zcode::{Instruction, Opcode, Operand, Variable};

use crate::model::GameModel;

/// By address.
pub struct Gauges(FxHashMap<usize, Instruction>);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Reading {
    pub address: u32,
    pub value: u16,
}

impl Gauges {
    pub fn new(model: &GameModel) -> Gauges {
        let is_gauge = |instruction: &Instruction| {
            let origin = model.world.map.origins_at(instruction.address).next();
            matches!(instruction.opcode, Opcode::Jl | Opcode::Jg)
                && matches!(instruction.operands(), [Operand::Variable(Variable(..16)), limit] if limit.constant() > Some(1))
                && origin.is_some_and(|origin| !model.sources.is_library(origin.call_site.file))
        };
        Gauges(model.world.instructions().filter(is_gauge).map(|it| (it.address, it)).collect())
    }

    pub fn addresses(&self) -> impl Iterator<Item = usize> {
        self.0.keys().copied()
    }

    /// None if the machine is not at one.
    pub fn read(&self, machine: &Machine) -> Option<Reading> {
        let instruction = self.0.get(&machine.address())?;
        Some(Reading { address: instruction.address as u32, value: machine.peek_operands(instruction)[0] })
    }
}
