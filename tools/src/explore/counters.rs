//! Finds the globals whose exact value the story cannot tell, by reading all its instructions.
//!
//! A counter that only rises, and is only printed, compared with constants or divided by them, acts
//! alike for all large values with the same remainders. Without this, a count of turns makes every state new.

use std::collections::BTreeMap;

use zlisp_zcode::{Instruction, Opcode, Operand, Variable, header};

use crate::model::World;

#[derive(Clone, Copy, Default)]
pub struct Counter {
    rises: bool,
    falls: bool,
    /// The least and the greatest constant that it is compared with.
    bounds: Option<(i16, i16)>,
    /// The least common multiple of its divisors.
    period: Option<u16>,
    /// Some instruction uses its value in another way.
    is_exact: bool,
}

const LONGEST_PERIOD: u32 = 2000;

/// By address.
pub fn find(world: &World) -> BTreeMap<usize, Counter> {
    let mut counters = [Counter::default(); 256];
    for instruction in world.instructions() {
        for variable in variables_read(&instruction) {
            counters[usize::from(variable.0)].note(&instruction, variable);
        }
    }
    let addresses = (world.story.address_in_header(header::GLOBALS)..).step_by(2);
    let globals = addresses.zip(counters.into_iter().skip(16));
    globals.filter(|(_, counter)| !(counter.is_exact || counter.rises && counter.falls)).collect()
}

impl Counter {
    /// The one value that stands for all those that the story cannot tell from `value`.
    pub fn representative(self, value: i16) -> i16 {
        if self.bounds.is_none() && self.period.is_none() {
            return 0;
        }
        let (least, greatest) = self.bounds.unwrap_or_default();
        let value = i32::from(value);
        let period = i32::from(self.period.unwrap_or(1));
        // A remainder takes the sign of the value, so the bounds include 0.
        let floor = i32::from(least.min(0)) - 1;
        let ceiling = i32::from(greatest.max(0)) + 1;
        (match value {
            _ if self.rises && value > ceiling => ceiling + (value - ceiling) % period,
            _ if self.falls && value < floor => floor - (floor - value) % period,
            _ => value,
        }) as i16
    }

    /// The representatives of all that it can come to from `value`, and perhaps more.
    pub fn onwards(self, value: i16) -> impl Iterator<Item = i16> {
        let (least, greatest) = self.bounds.unwrap_or_default();
        let period = self.period.unwrap_or(1) as i16;
        let low = if self.falls { least.min(0).saturating_sub(period) } else { value };
        let high = if self.rises { greatest.max(0).saturating_add(period) } else { value };
        low..=high
    }

    fn note(&mut self, instruction: &Instruction, own: Variable) {
        let operands = instruction.operands();
        let constants: Vec<i16> = operands.iter().filter_map(constant).collect();
        let is_first = operands[0] == Operand::Variable(own);
        let is_with_constants = constants.len() + 1 == operands.len();
        let is_stored_back = instruction.store == Some(own) && is_with_constants;
        match (instruction.opcode, constants.as_slice()) {
            (Opcode::PrintNum, _) => {}
            (Opcode::Inc, _) => self.step(1),
            (Opcode::Dec, _) => self.step(-1),
            (opcode @ (Opcode::IncChk | Opcode::DecChk), &[_, limit]) => {
                self.step(if opcode == Opcode::IncChk { 1 } else { -1 });
                self.compare(limit);
            }
            (Opcode::Add, &[amount]) if is_stored_back => self.step(amount),
            (Opcode::Sub, &[amount]) if is_stored_back && is_first => self.step(amount.saturating_neg()),
            (Opcode::Jz, _) => self.compare(0),
            (Opcode::Je | Opcode::Jl | Opcode::Jg, limits) if is_with_constants => {
                for &limit in limits {
                    self.compare(limit);
                }
            }
            (Opcode::Mod, &[divisor]) if is_first && divisor > 0 => {
                let mut multiples = (0..=LONGEST_PERIOD).step_by(self.period.unwrap_or(1).into()).skip(1);
                self.period = multiples.find(|multiple| multiple % divisor as u32 == 0).map(|it| it as u16);
                self.is_exact |= self.period.is_none();
            }
            _ => self.is_exact = true,
        }
    }

    fn step(&mut self, amount: i16) {
        self.rises |= amount > 0;
        self.falls |= amount < 0;
    }

    fn compare(&mut self, limit: i16) {
        let (least, greatest) = self.bounds.unwrap_or((limit, limit));
        self.bounds = Some((least.min(limit), greatest.max(limit)));
    }
}

pub fn variables_read(instruction: &Instruction) -> impl Iterator<Item = Variable> {
    let reads_by_number =
        instruction.opcode.is_indirect() && !matches!(instruction.opcode, Opcode::Store | Opcode::Pull);
    instruction.operands().iter().enumerate().filter_map(move |(index, operand)| match *operand {
        Operand::Variable(variable) => Some(variable),
        Operand::Small(number) if index == 0 && reads_by_number => Some(Variable(number)),
        _ => None,
    })
}

pub fn variable_written(instruction: &Instruction) -> Option<Variable> {
    match (instruction.opcode, instruction.operands().first()) {
        (Opcode::Store | Opcode::Pull, Some(&Operand::Small(number))) => Some(Variable(number)),
        _ => instruction.store,
    }
}

fn constant(operand: &Operand) -> Option<i16> {
    match *operand {
        Operand::Large(value) => Some(value as i16),
        Operand::Small(value) => Some(value.into()),
        Operand::Variable(_) => None,
    }
}
