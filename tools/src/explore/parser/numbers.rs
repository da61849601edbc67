//! The numbers to type where a command takes one.

use std::collections::BTreeSet;

use regex::Regex;
use zlisp_zcode::{Opcode, Operand};

use crate::explore::world::World;

pub struct Numbers {
    written: BTreeSet<i16>,
    /// Whether the author's code only compares `number` with constants, so that these stand for all.
    pub is_exact: bool,
}

impl Numbers {
    pub fn new(world: &World) -> Numbers {
        let number = world.variable(world.global("number")).map(Operand::Variable);
        let (mut limits, mut is_exact) = (vec![0], true);
        for instruction in
            world.instructions().filter(|it| number.is_some_and(|number| it.operands().contains(&number)))
        {
            let constants: Vec<_> =
                instruction.operands().iter().filter_map(|it| Some(it.constant()? as i16)).collect();
            let is_test = matches!(
                instruction.opcode,
                Opcode::Je | Opcode::Jl | Opcode::Jg | Opcode::Jz | Opcode::PrintNum
            );
            // The library saves it, and picks from a menu with it.
            let is_librarys = |function: &str| function == "attempt" || function.contains("menu-choice");
            if !world.map.origins_at(instruction.address).any(|origin| is_librarys(&origin.function)) {
                is_exact &= is_test && constants.len() + 1 == instruction.operands().len();
                limits.extend(constants);
            }
        }
        let near = |limit: i16| [-1, 0, 1].map(|step| limit.saturating_add(step));
        let mut written: BTreeSet<_> = limits.into_iter().flat_map(near).collect();
        if !is_exact {
            let (sources, digits) = (&world.index.sources, Regex::new(r"-?\b[0-9]+\b").expect("it is valid"));
            let texts =
                sources.ids().filter(|&file| !sources.is_library(file)).map(|file| sources.text(file));
            let found = texts.flat_map(|text| digits.find_iter(text));
            written.extend(found.filter_map(|it| it.as_str().parse::<i16>().ok()).chain(0..=10));
        }
        Numbers { written, is_exact }
    }

    /// A guess also tries the values of the author's globals, one of which may be a secret code.
    pub fn worth_trying(&self, world: &World, memory: &[u8]) -> BTreeSet<i16> {
        let globals = world
            .map
            .globals
            .iter()
            .filter(|it| !self.is_exact && !world.index.sources.is_library(it.name.span.file));
        globals
            .filter_map(|global| Some(global.get(memory)? as i16))
            .chain(self.written.iter().copied())
            .collect()
    }
}
