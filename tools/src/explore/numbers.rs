//! The numbers to type where a command takes one.

use std::collections::BTreeSet;

use regex::Regex;
use zlisp_zcode::{Opcode, Operand};

use crate::model::{GameModel, NumberUse, Variable};

pub struct Numbers {
    /// Whether the author's code only compares the number with constants, so that a few stand for all.
    pub are_all: bool,
    written: BTreeSet<i16>,
    /// The author's globals, one of which may hold a secret code.
    secrets: Vec<Variable>,
}

impl Numbers {
    pub fn new(model: &GameModel) -> Numbers {
        let world = &model.world;
        let mut limits = vec![0];
        let mut are_all = true;
        let operand = match world.number {
            NumberUse::Unread => None,
            NumberUse::In(variable) if let Some(number) = world.in_instructions(variable) => {
                Some(Operand::Variable(number))
            }
            _ => {
                are_all = false;
                None
            }
        };
        for instruction in world.instructions() {
            let operands = instruction.operands();
            if !operand.is_some_and(|it| operands.contains(&it))
                || model.code.is_librarys_own(instruction.address)
            {
                continue;
            }
            let constants: Vec<_> = operands.iter().filter_map(|it| Some(it.constant()? as i16)).collect();
            let is_test = matches!(
                instruction.opcode,
                Opcode::Je | Opcode::Jl | Opcode::Jg | Opcode::Jz | Opcode::PrintNum
            );
            are_all &= is_test && constants.len() + 1 == operands.len();
            limits.extend(constants);
        }

        let mut numbers = Numbers { are_all, written: BTreeSet::new(), secrets: Vec::new() };
        for limit in limits {
            numbers.written.extend([limit.saturating_sub(1), limit, limit.saturating_add(1)]);
        }
        if !are_all {
            numbers.add_guesses(model);
        }
        numbers
    }

    pub fn worth_trying(&self, memory: &[u8]) -> BTreeSet<i16> {
        let mut numbers = self.written.clone();
        numbers.extend(self.secrets.iter().map(|secret| secret.get(memory) as i16));
        numbers
    }

    fn add_guesses(&mut self, model: &GameModel) {
        let sources = model.sources;
        let digits = Regex::new(r"-?\b[0-9]+\b").expect("it is valid");
        self.written.extend(0..=10);
        for file in sources.ids().filter(|&file| !sources.is_library(file)) {
            let found = digits.find_iter(sources.text(file));
            self.written.extend(found.filter_map(|it| it.as_str().parse::<i16>().ok()));
        }
        let authors = model.world.map.globals.iter().filter(|it| !sources.is_library(it.name.span.file));
        self.secrets.extend(authors.map(|global| Variable(global.address)));
    }
}
