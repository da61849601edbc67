//! What follows from the facts.

use zlisp_zcode::Opcode;

use super::{Fact, Facts, Relation, Term, UNUSED, pair};
use crate::graph::{Op, Operand, Test, Var, Width};
use crate::optimise::fold;

impl Facts {
    #[inline]
    pub fn leader(&self, operand: Operand) -> Operand {
        if operand.constant().is_some() { operand } else { self.lead(Term::of(operand)).operand() }
    }

    #[inline]
    pub(super) fn lead(&self, term: Term) -> Term {
        if term.bit() & self.places == 0 {
            return term;
        }
        self.list
            .iter()
            .find(|fact| fact.terms[0] == term && fact.is_same())
            .map_or(term, |fact| fact.terms[1])
    }

    /// What already holds the result of an operation on these leaders.
    pub fn result(&self, op: Op, args: &[Operand]) -> Option<Operand> {
        let [a, b] = pair(args)?;
        self.given(op, a, b).map(Term::operand)
    }

    pub(super) fn given(&self, op: Op, a: Term, b: Term) -> Option<Term> {
        let commutes = fold::commutes(op);
        let is_match = |fact: &&Fact| {
            (fact.relates(a, b) || commutes && fact.relates(b, a)) && fact.relation == Relation::Gives(op)
        };
        self.about(a).iter().find(is_match).map(|fact| fact.terms[2])
    }

    /// A step in the forest that would give this value again.
    pub fn forest_step_to(&self, value: Operand) -> Option<(Op, Operand)> {
        let value = self.lead(Term::of(value));
        self.about(value).iter().rev().find_map(|fact| match fact.relation {
            Relation::Gives(op @ (Op::Child | Op::Sibling | Op::Parent))
                if fact.terms[2] == value && !value.is_constant() =>
            {
                Some((op, fact.terms[0].operand()))
            }
            _ => None,
        })
    }

    /// The variables that hold a known constant.
    pub fn constant_vars(&self) -> impl Iterator<Item = Var> {
        self.list.iter().filter(|fact| fact.is_constant()).filter_map(|fact| fact.terms[0].var())
    }

    pub fn decide(&self, test: Test, args: &[Operand]) -> Option<bool> {
        if matches!(test, Test::Equal) {
            let subject = self.lead(Term::of(args[0]));
            let mut outcome = Some(false);
            for &other in &args[1..] {
                match self.equal(subject, self.lead(Term::of(other))) {
                    Some(true) => return Some(true),
                    Some(false) => {}
                    None => outcome = None,
                }
            }
            return outcome;
        }
        let [a, b] = pair(args)?;
        self.outcome(test, self.lead(a), self.lead(b))
    }

    /// Of a test of two leaders.
    fn outcome(&self, test: Test, a: Term, b: Term) -> Option<bool> {
        match test {
            Test::Equal => self.equal(a, b),
            Test::Less => self.less(a, b),
            Test::Greater => self.less(b, a),
            Test::In if self.is_nil_or_child(a, b) && self.is_nonzero(a) => Some(true),
            Test::In
                if self.holders(a).any(|holder| self.equal(holder, b) == Some(false))
                    && self.is_nonzero(a) =>
            {
                Some(false)
            }
            Test::In => self.tested(test, a, b).or_else(|| self.equal(self.given(Op::Parent, a, UNUSED)?, b)),
            Test::Machine(Opcode::Test, _) => {
                let (bits, mask) = (a.as_number()?, b.as_number()?);
                Some(bits & mask == mask)
            }
            _ => self.tested(test, a, b),
        }
    }

    #[inline]
    pub(super) fn lists(&self, fact: &Fact) -> bool {
        fact.places() & !self.places == 0 && self.list.contains(fact)
    }

    pub(super) fn proves(&self, fact: &Fact) -> bool {
        if self.lists(fact) {
            return true;
        }
        let (a, b) = (self.lead(fact.terms[0]), self.lead(fact.terms[1]));
        match fact.relation {
            Relation::Same => a == b,
            Relation::Gives(op) => self.given(op, a, b) == Some(self.lead(fact.terms[2])),
            Relation::Tested(test, outcome) => self.outcome(test, a, b) == Some(outcome),
            Relation::NilOrChild => self.is_nil_or_child(a, b),
        }
    }

    pub(super) fn is_nonzero(&self, value: Term) -> bool {
        self.equal(value, Term::NIL) == Some(false)
    }

    pub(super) fn equal(&self, a: Term, b: Term) -> Option<bool> {
        if a == b {
            return Some(true);
        }
        if a.is_constant()
            && let (Operand::Const(a), Operand::Const(b)) = (a.operand(), b.operand())
        {
            return fold::are_distinct(a, b).then_some(false);
        }
        let differs = |fact: &Fact| {
            (fact.relates(a, b) || fact.relates(b, a))
                && matches!(
                    fact.relation,
                    Relation::Tested(Test::Equal, false) | Relation::Tested(Test::Less, true)
                )
        };
        let are_apart = || {
            let (a, b) = (self.bounds(a), self.bounds(b));
            a.1 < b.0 || b.1 < a.0
        };
        (self.about(a).iter().any(differs) || are_apart()).then_some(false)
    }

    fn less(&self, a: Term, b: Term) -> Option<bool> {
        let (of_a, of_b) = (self.bounds(a), self.bounds(b));
        if a == b || of_a.0 >= of_b.1 || self.tested(Test::Less, b, a) == Some(true) {
            Some(false)
        } else if of_a.1 < of_b.0 {
            Some(true)
        } else {
            self.tested(Test::Less, a, b)
        }
    }

    /// The least and the greatest value that a leader may have.
    fn bounds(&self, value: Term) -> (i16, i16) {
        if let Some(number) = value.as_number() {
            return (number, number);
        }
        let (mut low, mut high) = (i16::MIN, i16::MAX);
        if value.is_constant() {
            return (low, high);
        }
        for fact in self.about(value).iter().filter(|fact| fact.mentions(value)) {
            let [a, b, result] = fact.terms;
            let (at_least, at_most) = match fact.relation {
                Relation::Tested(Test::Less, true) if a == value => {
                    (low, b.as_number().unwrap_or(i16::MAX).saturating_sub(1))
                }
                Relation::Tested(Test::Less, true) if b == value => {
                    (a.as_number().unwrap_or(i16::MIN).saturating_add(1), high)
                }
                Relation::Tested(Test::Less, false) if a == value => (b.as_number().unwrap_or(low), high),
                Relation::Tested(Test::Less, false) if b == value => (low, a.as_number().unwrap_or(high)),
                Relation::Gives(Op::Load(Width::Byte)) if result == value => (0, 255),
                Relation::Gives(Op::And) if result == value => match b.as_number() {
                    Some(mask @ 0..) => (0, mask),
                    _ => continue,
                },
                _ => continue,
            };
            (low, high) = (low.max(at_least), high.min(at_most));
        }
        (low, high)
    }

    fn tested(&self, test: Test, a: Term, b: Term) -> Option<bool> {
        self.about(a).iter().filter(|fact| fact.relates(a, b)).find_map(|fact| match fact.relation {
            Relation::Tested(known, outcome) if known == test => Some(outcome),
            _ => None,
        })
    }

    /// What the object is in, unless it is nil.
    pub(super) fn holders(&self, object: Term) -> impl Iterator<Item = Term> {
        let is_match =
            move |fact: &&Fact| fact.terms[0] == object && matches!(fact.relation, Relation::NilOrChild);
        self.about(object).iter().filter(is_match).map(|fact| fact.terms[1])
    }

    fn is_nil_or_child(&self, object: Term, holder: Term) -> bool {
        object == Term::NIL || self.holders(object).any(|known| known == holder)
    }
}
