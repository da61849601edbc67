//! Comparisons, and choices among many labels: by `je`, by range, by halving or by a jump table.

use rustc_hash::FxHashMap;
use zlisp_zcode::Opcode;

use super::code::{Next, Value};
use super::translate::Translator;
use crate::plan::symbol::{Address, Symbol};

/// Beyond this many tests in a row, halving the cases is worth its four bytes.
const LONGEST_CHAIN: usize = 12;
/// Two range checks, a load and a jump.
const TABLE_OVERHEAD: usize = 16;
/// From this many neighbouring labels on, two comparisons are smaller than `je`.
const SHORTEST_RANGE: usize = 4;

type Case = (Value, usize);

enum Check {
    OneOf(Vec<Value>),
    Range(Value, Value),
}

impl Translator<'_, '_> {
    /// `jl` or `jg`, turned round if that makes a constant small.
    pub fn compare(&mut self, opcode: Opcode, left: Value, right: Value, yes: usize, no: usize) {
        match (opcode, right) {
            (Opcode::Jl, Value::Number(256)) => self.branch(Opcode::Jg, &[left, Value::Number(255)], no, yes),
            (Opcode::Jg, Value::Number(u16::MAX)) => self.branch(Opcode::Jl, &[left, Value::ZERO], no, yes),
            _ => self.branch(opcode, &[left, right], yes, no),
        }
    }

    pub fn switch(&mut self, value: Value, cases: Vec<Case>, default: usize) {
        let cases = cases.into_iter().filter(|case| case.1 != default);
        let (mut numbers, others): (Vec<Case>, Vec<Case>) = cases.partition(|case| signed(case).is_some());
        numbers.sort_by_key(signed);
        numbers.dedup();
        if numbers.len() < SHORTEST_RANGE {
            numbers.extend(others);
            return self.chain(value, checks(&numbers), default);
        }
        let rest = self.new_block();
        self.search(value, &numbers, rest);
        self.current = rest;
        self.chain(value, checks(&others), default);
    }

    /// The labels are numbers, in order.
    fn search(&mut self, value: Value, cases: &[Case], default: usize) {
        let checks = checks(cases);
        let [low, high] = [&cases[0], &cases[cases.len() - 1]].map(|case| signed(case).unwrap_or(0));
        let table_size = TABLE_OVERHEAD + 2 * (usize::from(high.abs_diff(low)) + 1);
        let chain_size: usize = checks.iter().map(|check| check.0.size()).sum();
        if table_size <= chain_size && self.selector.plan.allows_jump_tables() {
            self.jump_table(value, cases, (low, high), default);
        } else if checks.len() > LONGEST_CHAIN {
            let (lower, upper) = cases.split_at(cases.len() / 2);
            let (below, above) = (self.new_block(), self.new_block());
            self.compare(Opcode::Jl, value, upper[0].0, below, above);
            for (block, half) in [(below, lower), (above, upper)] {
                self.current = block;
                self.search(value, half, default);
            }
        } else {
            self.chain(value, checks, default);
        }
    }

    fn chain(&mut self, value: Value, checks: Vec<(Check, usize)>, default: usize) {
        let count = checks.len();
        self.end(Next::Goto(default));
        for (index, (check, to)) in checks.into_iter().enumerate() {
            let otherwise = if index + 1 == count { default } else { self.new_block() };
            match check {
                Check::OneOf(labels) => match (value, &labels[..]) {
                    (tested, [Value::ZERO]) | (Value::ZERO, &[tested]) => {
                        self.branch(Opcode::Jz, &[tested], to, otherwise);
                    }
                    _ => self.branch(Opcode::Je, &[&[value], &labels[..]].concat(), to, otherwise),
                },
                Check::Range(low, high) => self.within(value, low, high, to, otherwise),
            }
            self.current = otherwise;
        }
    }

    fn within(&mut self, value: Value, low: Value, high: Value, yes: usize, no: usize) {
        let not_below = self.new_block();
        self.compare(Opcode::Jl, value, low, no, not_below);
        self.current = not_below;
        self.compare(Opcode::Jg, value, high, no, yes);
    }

    fn jump_table(&mut self, value: Value, cases: &[Case], (low, high): (i16, i16), default: usize) {
        let mut targets = vec![default; usize::from(high.abs_diff(low)) + 1];
        for case in cases {
            targets[usize::from(signed(case).unwrap_or(low).abs_diff(low))] = case.1;
        }
        let inside = self.new_block();
        self.within(value, cases[0].0, cases[cases.len() - 1].0, inside, default);
        self.current = inside;
        let table = self.selector.new_jump_table();
        // No table lies so low that this much below it would wrap round.
        let (skipped, index) = match low {
            0..=255 => (2 * low as u16, value),
            _ => (0, self.temporary(Opcode::Sub, &[value, cases[0].0])),
        };
        let base = Address { symbol: Symbol::JumpTable(table), offset: skipped.wrapping_neg() };
        let offset = self.temporary(Opcode::Loadw, &[Value::Address(base), index]);
        self.emit(Opcode::Jump, &[offset], None);
        self.end(Next::Table(table, targets));
    }
}

/// Gathers the labels of each target into as few checks as possible.
fn checks(cases: &[Case]) -> Vec<(Check, usize)> {
    let mut checks: Vec<(Check, usize)> = Vec::new();
    let mut unfilled = FxHashMap::default();
    let adjoin = |a: &Case, b: &Case| {
        a.1 == b.1 && signed(a).zip(signed(b)).is_some_and(|(a, b)| a.checked_add(1) == Some(b))
    };
    for run in cases.chunk_by(adjoin) {
        if run.len() >= SHORTEST_RANGE {
            checks.push((Check::Range(run[0].0, run[run.len() - 1].0), run[0].1));
            continue;
        }
        for &(label, to) in run {
            match unfilled.get(&to).and_then(|&index: &usize| checks.get_mut(index)) {
                Some((Check::OneOf(labels), _)) if labels.len() < 3 => labels.push(label),
                _ => {
                    unfilled.insert(to, checks.len());
                    checks.push((Check::OneOf(vec![label]), to));
                }
            }
        }
    }
    checks
}

impl Check {
    fn size(&self) -> usize {
        let extra = |label: &Value| usize::from(label.is_large());
        match self {
            Self::OneOf(labels) if labels.len() == 1 => 4 + 2 * extra(&labels[0]),
            Self::OneOf(labels) => 4 + labels.len() + labels.iter().map(extra).sum::<usize>(),
            Self::Range(low, high) => 8 + 2 * (extra(low) + extra(high)),
        }
    }
}

fn signed(case: &Case) -> Option<i16> {
    match case.0 {
        Value::Number(number) => Some(number as i16),
        _ => None,
    }
}
