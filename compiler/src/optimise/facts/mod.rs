//! What is known at one point in a function.
//!
//! Places that hold the same value form a class with one *leader*, which is a constant if there is
//! one. Every other fact speaks only of leaders. The list is short, so that a copy for each block
//! and a search for each operand are both cheap.

mod meet;
mod questions;
mod steps;
mod term;

use self::term::Term;
use super::effects::{Effects, Region, Regions, test_reads};
use crate::graph::{Op, Operand, Test};

const CAPACITY: usize = 40;
const UNUSED: Term = Term::NIL;

#[derive(Default)]
pub(super) struct Facts {
    /// Oldest first.
    list: Vec<Fact>,
    /// Has the `bit` of every place that is mentioned, so that most searches need not begin.
    places: u64,
}

#[derive(Clone, Copy)]
struct Fact {
    terms: [Term; 3],
    relation: Relation,
}

impl PartialEq for Fact {
    /// Most facts differ in their first term.
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        let [a, b, c] = other.terms;
        self.relates(a, b) && self.terms[2] == c && self.relation == other.relation
    }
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

impl Clone for Facts {
    /// A copy is about to learn more, so it starts with room for that.
    fn clone(&self) -> Self {
        let mut list = Vec::with_capacity(self.list.len() + 8);
        list.extend_from_slice(&self.list);
        Self { list, places: self.places }
    }
}

impl Facts {
    /// A list that includes every fact that mentions the term.
    #[inline]
    fn about(&self, term: Term) -> &[Fact] {
        if term.bit() & !self.places == 0 { &self.list } else { &[] }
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

    fn retain(&mut self, keep: impl FnMut(&Fact) -> bool) {
        let count = self.list.len();
        self.list.retain(keep);
        if self.list.len() < count {
            self.places = self.list.iter().fold(0, |places, fact| places | fact.places());
        }
    }

    /// Adds a fact about any members of classes, unless it is known.
    fn learn(&mut self, fact: Fact) {
        if fact.is_same() {
            self.unify(fact.terms[0], fact.terms[1]);
        } else if !self.proves(&fact) {
            self.add(Fact { terms: fact.terms.map(|term| self.lead(term)), ..fact });
        }
    }

    fn unify(&mut self, a: Term, b: Term) {
        let (a, b) = (self.lead(a), self.lead(b));
        let (member, leader) = (a.min(b), a.max(b));
        if member != leader && !member.is_constant() {
            if !self.about(member).is_empty() {
                self.substitute(member, leader);
                self.retain(|fact| !fact.is_trivial());
            }
            self.add(Fact::new(Relation::Same, member, leader));
        }
    }

    /// If the place leads a class, another member takes over what is known of it.
    fn forget(&mut self, place: Term) {
        if self.about(place).is_empty() {
            return;
        }
        match self.list.iter().position(|fact| fact.terms[1] == place && fact.is_same()) {
            Some(index) => {
                let heir = self.list.remove(index).terms[0];
                self.substitute(place, heir);
            }
            None => self.retain(|fact| !fact.mentions(place)),
        }
    }

    fn substitute(&mut self, old: Term, new: Term) {
        for term in self.list.iter_mut().flat_map(|fact| &mut fact.terms) {
            if *term == old {
                *term = new;
                self.places |= new.bit();
            }
        }
    }
}

impl Fact {
    fn new(relation: Relation, a: Term, b: Term) -> Self {
        Self { relation, terms: [a, b, UNUSED] }
    }

    fn nonzero(value: Term) -> Self {
        Self::new(Relation::Tested(Test::Equal, false), value, Term::NIL)
    }

    /// Whether its first two terms are these.
    #[inline]
    fn relates(&self, a: Term, b: Term) -> bool {
        self.terms[0] == a && self.terms[1] == b
    }

    #[inline]
    fn places(&self) -> u64 {
        self.terms[0].bit() | self.terms[1].bit() | self.terms[2].bit()
    }

    #[inline]
    fn mentions(&self, place: Term) -> bool {
        self.terms[0] == place || self.terms[1] == place || self.terms[2] == place
    }

    fn is_same(&self) -> bool {
        matches!(self.relation, Relation::Same)
    }

    fn is_constant(&self) -> bool {
        self.is_same() && self.terms[1].is_constant()
    }

    fn is_trivial(&self) -> bool {
        let [a, b, _] = self.terms;
        match self.relation {
            Relation::Tested(Test::Equal | Test::Less, _) => a.is_constant() && b.is_constant(),
            Relation::NilOrChild => a == Term::NIL,
            _ => false,
        }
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

/// The arguments of an operation that a fact can hold.
#[inline]
fn pair(args: &[Operand]) -> Option<[Term; 2]> {
    match *args {
        [] => Some([UNUSED; 2]),
        [a] => Some([Term::of(a), UNUSED]),
        [a, b] => Some([Term::of(a), Term::of(b)]),
        _ => None,
    }
}
