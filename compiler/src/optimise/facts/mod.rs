//! What is known at one point in a function.
//!
//! Places that hold the same value form a class with one *leader*, which is a constant if there is
//! one. Every other fact speaks only of leaders. The list is short, so that a copy for each block
//! and a search for each operand are both cheap.

mod meet;
mod questions;
mod steps;

use super::effects::{Effects, Region, Regions, test_reads};
use crate::graph::{Const, Op, Operand, Test};

const CAPACITY: usize = 40;
const UNUSED: Operand = Operand::NIL;

#[derive(Clone, Default)]
pub(super) struct Facts {
    /// Oldest first.
    list: Vec<Fact>,
    /// Has the `bit` of every place that is mentioned, so that most searches need not begin.
    places: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Fact {
    terms: [Operand; 3],
    relation: Relation,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Relation {
    /// `place leader`
    Same,
    /// `argument argument result`: doing the operation again would give this.
    Gives(Op),
    /// `argument argument`. Never `Greater`, nor an `Equal` or `In` that holds.
    Tested(Test, bool),
    /// `object holder`
    NilOrChild,
}

const GLOBAL_BITS: u64 = 0xFFFF << 48;

fn bit(operand: Operand) -> u64 {
    match operand {
        Operand::Var(var) => 1 << (var.index() % 48),
        Operand::Global(global) => 1 << (48 + global.index() % 16),
        Operand::Const(_) => 0,
    }
}

impl Facts {
    /// A list that includes every fact that mentions the operand.
    fn about(&self, operand: Operand) -> &[Fact] {
        if bit(operand) & !self.places == 0 { &self.list } else { &[] }
    }

    fn add(&mut self, fact: Fact) {
        if self.list.len() >= CAPACITY {
            // A state machine's constants matter most, and must last through the body of a loop.
            let oldest = self.list.iter().position(|fact| !fact.is_constant());
            self.list.remove(oldest.unwrap_or(0));
        }
        self.places |= fact.places();
        self.list.push(fact);
    }

    fn retain(&mut self, mut keep: impl FnMut(&Fact) -> bool) {
        self.places = 0;
        self.list.retain(|fact| {
            let is_kept = keep(fact);
            self.places |= if is_kept { fact.places() } else { 0 };
            is_kept
        });
    }

    /// Adds a fact about any members of classes, unless it is known.
    fn learn(&mut self, fact: Fact) {
        if fact.is_same() {
            self.unify(fact.terms[0], fact.terms[1]);
        } else if !self.proves(&fact) {
            self.add(Fact { terms: fact.terms.map(|term| self.leader(term)), ..fact });
        }
    }

    fn unify(&mut self, a: Operand, b: Operand) {
        let (a, b) = (self.leader(a), self.leader(b));
        let (member, leader) = (a.min(b), a.max(b));
        if member != leader && member.constant().is_none() {
            if !self.about(member).is_empty() {
                self.substitute(member, leader);
                self.retain(|fact| !fact.is_trivial());
            }
            self.add(Fact::new(Relation::Same, member, leader));
        }
    }

    /// If the place leads a class, another member takes over what is known of it.
    fn forget(&mut self, place: Operand) {
        if self.about(place).is_empty() {
            return;
        }
        match self.list.iter().position(|fact| fact.is_same() && fact.terms[1] == place) {
            Some(index) => {
                let heir = self.list.remove(index).terms[0];
                self.substitute(place, heir);
            }
            None => self.retain(|fact| !fact.mentions(place)),
        }
    }

    fn substitute(&mut self, old: Operand, new: Operand) {
        for term in self.list.iter_mut().flat_map(|fact| &mut fact.terms) {
            if *term == old {
                *term = new;
                self.places |= bit(new);
            }
        }
    }
}

impl Fact {
    fn new(relation: Relation, a: Operand, b: Operand) -> Self {
        Self { relation, terms: [a, b, UNUSED] }
    }

    fn nonzero(value: Operand) -> Self {
        Self::new(Relation::Tested(Test::Equal, false), value, Operand::NIL)
    }

    fn places(&self) -> u64 {
        bit(self.terms[0]) | bit(self.terms[1]) | bit(self.terms[2])
    }

    fn mentions(&self, place: Operand) -> bool {
        self.terms.contains(&place)
    }

    fn is_same(&self) -> bool {
        matches!(self.relation, Relation::Same)
    }

    fn is_constant(&self) -> bool {
        self.is_same() && self.terms[1].constant().is_some()
    }

    fn is_trivial(&self) -> bool {
        matches!(
            (self.relation, self.terms),
            (Relation::Tested(Test::Equal | Test::Less, _), [Operand::Const(_), Operand::Const(_), _])
                | (Relation::NilOrChild, [Operand::Const(Const::NIL), ..])
        )
    }

    fn reads<'a>(&self, effects: &'a Effects) -> Regions<'a> {
        match self.relation {
            Relation::Same => Regions::None,
            Relation::Gives(op) => effects.reads(op),
            Relation::Tested(test, _) => test_reads(test),
            Relation::NilOrChild => Regions::One(Region::FOREST),
        }
    }
}

fn pair(args: &[Operand]) -> Option<[Operand; 2]> {
    match *args {
        [] => Some([UNUSED; 2]),
        [a] => Some([a, UNUSED]),
        [a, b] => Some([a, b]),
        _ => None,
    }
}
