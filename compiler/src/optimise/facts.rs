//! What is known at one point in a function.
//!
//! Places that hold the same value form a class with one *leader*, which is a constant if there is
//! one. Every other fact speaks only of leaders. The list is short, so that a copy for each block
//! and a search for each operand are both cheap.

use smallvec::{SmallVec, smallvec};

use super::effects::{Effects, Region, Regions, test_reads};
use super::fold;
use crate::graph::{Const, Instruction, Op, Operand, Place, Test, Var, Width};

const CAPACITY: usize = 40;
/// Names an instruction's result while its `dest` still holds the old value.
const RESULT: Operand = Operand::Var(Var::from_raw_unchecked(u32::MAX));
const UNUSED: Operand = Operand::NIL;

#[derive(Clone, Default)]
pub(super) struct Facts(Vec<Fact>);

#[derive(Clone, Copy, PartialEq, Eq)]
struct Fact {
    relation: Relation,
    terms: [Operand; 3],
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

/// Questions.
impl Facts {
    pub fn leader(&self, operand: Operand) -> Operand {
        if operand.constant().is_some() {
            return operand;
        }
        let same =
            self.0.iter().find(|fact| fact.terms[0] == operand && matches!(fact.relation, Relation::Same));
        same.map_or(operand, |fact| fact.terms[1])
    }

    /// What already holds the result of an operation on these leaders.
    pub fn result(&self, op: Op, args: &[Operand]) -> Option<Operand> {
        let [a, b] = pair(args)?;
        let matches = |fact: &&Fact| {
            (fact.terms[..2] == [a, b] || fact.terms[..2] == [b, a] && fold::commutes(op))
                && fact.relation == Relation::Gives(op)
        };
        self.0.iter().find(matches).map(|fact| fact.terms[2])
    }

    /// A step in the forest that would give this value again.
    pub fn forest_step_to(&self, value: Operand) -> Option<(Op, Operand)> {
        let value = self.leader(value);
        self.0.iter().rev().find_map(|fact| match fact.relation {
            Relation::Gives(op @ (Op::Child | Op::Sibling | Op::Parent)) if fact.terms[2] == value => {
                Some((op, fact.terms[0]))
            }
            _ => None,
        })
    }

    /// The variables that hold a known constant.
    pub fn constant_vars(&self) -> impl Iterator<Item = Var> {
        let constants = self.0.iter().filter(|fact| fact.is_constant());
        constants.filter_map(|fact| fact.terms[0].var())
    }

    pub fn decide(&self, test: Test, args: &[Operand]) -> Option<bool> {
        if test == Test::Equal {
            let subject = self.leader(args[0]);
            let mut outcome = Some(false);
            for &other in &args[1..] {
                match self.equal(subject, self.leader(other)) {
                    Some(true) => return Some(true),
                    Some(false) => {}
                    None => outcome = None,
                }
            }
            return outcome;
        }
        let [a, b] = pair(args)?.map(|arg| self.leader(arg));
        match test {
            Test::Less => self.less(a, b),
            Test::Greater => self.less(b, a),
            Test::In if self.is_nil_or_child(a, b) && self.is_nonzero(a) => Some(true),
            Test::In => self.tested(test, a, b).or_else(|| self.equal(self.result(Op::Parent, &[a])?, b)),
            Test::Machine(zlisp_zcode::Opcode::Test, _) => {
                let (bits, mask) = (a.as_number()?, b.as_number()?);
                Some(bits & mask == mask)
            }
            _ => self.tested(test, a, b),
        }
    }

    fn equal(&self, a: Operand, b: Operand) -> Option<bool> {
        if a == b {
            return Some(true);
        }
        if let (Some(a), Some(b)) = (a.constant(), b.constant()) {
            return fold::are_distinct(a, b).then_some(false);
        }
        let differs = |fact: &Fact| {
            matches!(fact.relation, Relation::Tested(Test::Equal, false) | Relation::Tested(Test::Less, true))
                && (fact.terms[..2] == [a, b] || fact.terms[..2] == [b, a])
        };
        let are_apart = || {
            let (a, b) = (self.bounds(a), self.bounds(b));
            a.1 < b.0 || b.1 < a.0
        };
        (self.0.iter().any(differs) || are_apart()).then_some(false)
    }

    fn less(&self, a: Operand, b: Operand) -> Option<bool> {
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
    fn bounds(&self, value: Operand) -> (i16, i16) {
        if let Some(number) = value.as_number() {
            return (number, number);
        }
        let (mut low, mut high) = (i16::MIN, i16::MAX);
        for fact in &self.0 {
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

    fn tested(&self, test: Test, a: Operand, b: Operand) -> Option<bool> {
        self.0.iter().find_map(|fact| match fact.relation {
            Relation::Tested(known, outcome) if fact.terms[..2] == [a, b] && known == test => Some(outcome),
            _ => None,
        })
    }

    fn is_nonzero(&self, value: Operand) -> bool {
        self.equal(value, Operand::NIL) == Some(false)
    }

    fn is_nil_or_child(&self, object: Operand, holder: Operand) -> bool {
        object == Operand::NIL || self.0.contains(&Fact::new(Relation::NilOrChild, object, holder))
    }

    fn proves(&self, fact: &Fact) -> bool {
        if self.0.contains(fact) {
            return true;
        }
        let [a, b, result] = fact.terms.map(|term| self.leader(term));
        match fact.relation {
            Relation::Same => a == b,
            Relation::Gives(op) => self.result(op, &[a, b]) == Some(result),
            Relation::Tested(test, outcome) => self.decide(test, &[a, b]) == Some(outcome),
            Relation::NilOrChild => self.is_nil_or_child(a, b),
        }
    }
}

/// Steps forward.
impl Facts {
    pub fn execute(&mut self, instruction: &Instruction, effects: &Effects) {
        let op = instruction.op;
        let args: SmallVec<[Operand; 4]> = instruction.args.iter().map(|&arg| self.leader(arg)).collect();
        match (op, effects.writes(instruction)) {
            (Op::Copy, _) => self.add(Fact::new(Relation::Same, RESULT, args[0])),
            (_, Regions::None) if instruction.dest.is_some() => self.note_result(op, &args),
            (Op::Move | Op::Remove, _) => self.note_move(args[0], args.get(1).copied(), effects),
            // What is known across a `wait` would have to be kept in the script's frame.
            (Op::Generic(_), writes) => {
                self.clobber(writes, effects);
                self.0.retain(|fact| !matches!(fact.relation, Relation::Gives(_)));
            }
            (_, writes) => {
                self.clobber(writes, effects);
                self.note_write(op, &args);
            }
        }
        if let Some(dest) = instruction.dest {
            self.overwrite(dest, effects);
        }
        self.0.retain(|fact| !fact.mentions(RESULT));
    }

    /// Gives the place a new value: the last result noted, if there is one.
    pub fn overwrite(&mut self, place: Place, effects: &Effects) {
        if let Place::Global(global) = place {
            let written = Region::global(global);
            self.0.retain(|fact| !fact.reads(effects).contains(written));
        }
        self.forget(place.into());
        self.substitute(RESULT, place.into());
    }

    /// Forgets whatever a write to these regions may change.
    pub fn clobber(&mut self, written: Regions, effects: &Effects) {
        if matches!(written, Regions::None) {
            return;
        }
        self.0.retain(|fact| !fact.reads(effects).overlaps(written));
        let is_written =
            |term: &Operand| matches!(*term, Operand::Global(it) if written.contains(Region::global(it)));
        while let Some(global) = self.0.iter().flat_map(|fact| fact.terms).find(is_written) {
            self.forget(global);
        }
    }

    /// Takes a test to have had this outcome.
    pub fn assume(&mut self, test: Test, args: &[Operand], outcome: bool) {
        match (test, outcome, args) {
            (Test::Equal, true, &[a, b]) => self.unify(a, b),
            (Test::Equal, true, [subject, others @ ..]) => {
                if others.iter().all(|&other| self.is_nonzero(self.leader(other))) {
                    self.learn(Fact::nonzero(*subject));
                }
            }
            (Test::Equal, false, [subject, others @ ..]) => {
                for &other in others.iter().take(4) {
                    self.learn(Fact::new(Relation::Tested(test, false), *subject, other));
                }
            }
            (Test::Greater, _, &[a, b]) => self.learn(Fact::new(Relation::Tested(Test::Less, outcome), b, a)),
            (Test::In, true, &[object, holder]) => {
                self.learn(Fact::new(Relation::NilOrChild, object, holder));
                self.learn(Fact::nonzero(object));
            }
            (Test::Less | Test::In, _, &[a, b]) => {
                self.learn(Fact::new(Relation::Tested(test, outcome), a, b))
            }
            (Test::Flag(_), _, &[object]) => {
                self.learn(Fact::new(Relation::Tested(test, outcome), object, UNUSED))
            }
            _ => {}
        }
    }

    /// Drops what no later code can ask about. A dead variable stays while it holds the result of
    /// an operation that may be done again.
    pub fn prune(&mut self, is_live: impl Fn(Var) -> bool) {
        let is_dead = |term: &Operand| term.var().is_some_and(|var| !is_live(var));
        let in_class = |fact: &&Fact| matches!(fact.relation, Relation::Same);
        while let Some(dead) = self.0.iter().filter(in_class).flat_map(|fact| fact.terms).find(is_dead) {
            self.forget(dead);
        }
        let mut results: SmallVec<[Operand; 16]> = SmallVec::new();
        self.0.retain(|fact| {
            let can_be_asked = fact.terms[..2].iter().all(|term| !is_dead(term) || results.contains(term));
            if can_be_asked && matches!(fact.relation, Relation::Gives(_)) {
                results.push(fact.terms[2]);
            }
            can_be_asked
        });
    }

    /// Keeps what also holds on another path. True if anything was lost. To `generalise` is to look
    /// for weaker facts that hold on both; without it the list can only shrink.
    pub fn meet(&mut self, other: &Self, generalise: bool) -> bool {
        let Some(first_lost) = self.0.iter().position(|fact| !other.proves(fact)) else { return false };
        let mut common = Self(self.0[..first_lost].to_vec());
        common.0.extend(self.0[first_lost + 1..].iter().filter(|fact| other.proves(fact)));
        if generalise {
            let mut candidates: SmallVec<[Fact; 16]> = SmallVec::new();
            candidates
                .extend(other.0.iter().filter(|fact| !common.0.contains(fact) && self.proves(fact)).copied());
            for (side, opposite) in [(&*self, other), (other, &*self)] {
                for lost in side.0.iter().filter(|it| it.relation == Relation::Same && !common.0.contains(it))
                {
                    let weaker = side.facts_of_member(lost.terms[0], lost.terms[1]);
                    candidates.extend(weaker.filter(|fact| opposite.proves(fact)));
                }
            }
            candidates.into_iter().for_each(|fact| common.learn(fact));
        }
        *self = common;
        true
    }

    /// What is known of a leader, said of another member of its class.
    fn facts_of_member(&self, member: Operand, leader: Operand) -> impl Iterator<Item = Fact> {
        let is_constant = leader.constant().is_some();
        let nonzero = (is_constant && leader != Operand::NIL).then(|| Fact::nonzero(member));
        let about_leader = self.0.iter().filter(move |fact| !is_constant && fact.mentions(leader));
        about_leader.map(move |fact| fact.with(leader, member)).chain(nonzero)
    }

    fn note_result(&mut self, op: Op, args: &[Operand]) {
        let Some([a, b]) = pair(args) else { return };
        let family = |object, holder| Fact::new(Relation::NilOrChild, object, holder);
        let families: SmallVec<[Fact; 2]> = match op {
            Op::Child => smallvec![family(RESULT, a)],
            Op::Parent => {
                let next = self.result(Op::Sibling, &[a]);
                next.into_iter().chain([a]).map(|object| family(object, RESULT)).collect()
            }
            Op::Sibling => {
                let known =
                    self.0.iter().filter(|it| it.terms[0] == a && it.relation == Relation::NilOrChild);
                known.map(|fact| family(RESULT, fact.terms[1])).collect()
            }
            _ => SmallVec::new(),
        };
        self.add(Fact { relation: Relation::Gives(op), terms: [a, b, RESULT] });
        families.into_iter().for_each(|fact| self.add(fact));
    }

    fn note_write(&mut self, op: Op, args: &[Operand]) {
        match (op, args) {
            (Op::SetField(field), &[object, value]) => {
                self.learn(Fact {
                    relation: Relation::Gives(Op::Field(field)),
                    terms: [object, UNUSED, value],
                });
            }
            (Op::SetFlag(flag, value), _) => self.assume(Test::Flag(flag), args, value),
            _ => {}
        }
    }

    /// An object that is known to be another than the moved one keeps its holder.
    fn note_move(&mut self, moved: Operand, holder: Option<Operand>, effects: &Effects) {
        if let Some(next) = self.result(Op::Sibling, &[moved]) {
            self.learn(Fact::new(Relation::Tested(Test::Equal, false), next, moved));
        }
        let stays = |fact: &&Fact| {
            fact.relation == Relation::NilOrChild && self.equal(fact.terms[0], moved) == Some(false)
        };
        let unmoved: SmallVec<[Fact; 4]> = self.0.iter().filter(stays).copied().collect();
        self.clobber(Regions::One(Region::FOREST), effects);
        self.0.extend(unmoved);
        self.learn(Fact::new(Relation::NilOrChild, moved, holder.unwrap_or(Operand::NIL)));
    }

    fn learn(&mut self, fact: Fact) {
        if fact.relation == Relation::Same {
            self.unify(fact.terms[0], fact.terms[1]);
        } else if !self.proves(&fact) {
            self.add(Fact { terms: fact.terms.map(|term| self.leader(term)), ..fact });
        }
    }

    fn add(&mut self, fact: Fact) {
        if self.0.len() >= CAPACITY {
            // A state machine's constants matter most, and must last through the body of a loop.
            let oldest = self.0.iter().position(|fact| !fact.is_constant());
            self.0.remove(oldest.unwrap_or(0));
        }
        self.0.push(fact);
    }

    fn unify(&mut self, a: Operand, b: Operand) {
        let (a, b) = (self.leader(a), self.leader(b));
        let (member, leader) = (a.min(b), a.max(b));
        if member != leader && member.constant().is_none() {
            self.substitute(member, leader);
            self.0.retain(|fact| !fact.is_trivial());
            self.add(Fact::new(Relation::Same, member, leader));
        }
    }

    /// If the place leads a class, another member takes over what is known of it.
    fn forget(&mut self, place: Operand) {
        let led =
            self.0.iter().position(|fact| fact.terms[1] == place && matches!(fact.relation, Relation::Same));
        match led {
            Some(index) => {
                let heir = self.0.remove(index).terms[0];
                self.substitute(place, heir);
            }
            None => self.0.retain(|fact| !fact.mentions(place)),
        }
    }

    fn substitute(&mut self, old: Operand, new: Operand) {
        for term in self.0.iter_mut().flat_map(|fact| &mut fact.terms) {
            if *term == old {
                *term = new;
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

    fn with(self, old: Operand, new: Operand) -> Self {
        Self { terms: self.terms.map(|term| if term == old { new } else { term }), ..self }
    }

    fn mentions(&self, place: Operand) -> bool {
        self.terms.contains(&place)
    }

    fn is_constant(&self) -> bool {
        matches!(self.relation, Relation::Same) && self.terms[1].constant().is_some()
    }

    fn is_trivial(&self) -> bool {
        match (self.relation, self.terms) {
            (Relation::Tested(Test::Equal | Test::Less, _), [Operand::Const(_), Operand::Const(_), _]) => {
                true
            }
            (Relation::NilOrChild, [Operand::Const(Const::NIL), ..]) => true,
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

fn pair(args: &[Operand]) -> Option<[Operand; 2]> {
    match *args {
        [] => Some([UNUSED; 2]),
        [a] => Some([a, UNUSED]),
        [a, b] => Some([a, b]),
        _ => None,
    }
}
