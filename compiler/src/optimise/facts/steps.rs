//! How the facts change as code runs.

use smallvec::SmallVec;
use zlisp_zcode::Opcode;

use super::term::{GLOBAL_BITS, Term};
use super::{Fact, Facts, Relation, UNUSED, pair};
use crate::graph::{Exit, Instruction, Op, Operand, Place, Test, Var};
use crate::optimise::effects::{Effects, Region, Regions, test_writes};

/// Names an instruction's result while its `dest` still holds the old value.
const RESULT: Term = Term::FRESH;
/// How many values that a many-way test has ruled out are remembered.
const MAX_EXCLUSIONS: usize = 4;

impl Facts {
    pub fn execute(&mut self, instruction: &Instruction, effects: &Effects) {
        let op = instruction.op;
        let args = pair(&instruction.args).map(|[a, b]| [self.lead(a), self.lead(b)]);
        match (op, effects.writes(instruction), args) {
            (_, Regions::None, _) => match (instruction.dest, args) {
                (Some(dest), None) => self.overwrite(dest, effects),
                (Some(Place::Var(var)), Some(args)) if !args.contains(&Term::of(Operand::Var(var))) => {
                    self.forget(Term::of(Operand::Var(var)));
                    self.note_result(op, args, Term::of(Operand::Var(var)));
                }
                (Some(dest), Some(args)) => {
                    self.note_result(op, args, RESULT);
                    self.overwrite(dest, effects);
                    self.substitute(RESULT, Term::of(dest.into()));
                }
                (None, _) => {}
            },
            (Op::Move | Op::Remove, _, Some([moved, holder])) => self.note_move(moved, holder, effects),
            (_, written, _) => {
                self.clobber(written, effects);
                self.note_write(op, args);
                instruction.dest.into_iter().for_each(|dest| self.overwrite(dest, effects));
            }
        }
    }

    /// Takes one of the exit's successors.
    pub fn take_edge(&mut self, exit: &Exit, edge: usize, effects: &Effects) {
        match exit {
            Exit::Branch { test, args, .. } => {
                self.assume(*test, args, edge == 0);
                self.clobber(test_writes(*test), effects);
                exit.dest().into_iter().for_each(|dest| self.overwrite(dest, effects));
                if let Test::Machine(Opcode::ScanTable, Some(found)) = *test {
                    self.assume(Test::Equal, &[found.into(), Operand::NIL], edge != 0);
                }
            }
            Exit::Switch { value, cases, .. } => match cases.get(edge) {
                Some(case) => self.unify(Term::of(*value), Term::of(Operand::Const(case.0))),
                None => {
                    for case in cases.iter().take(MAX_EXCLUSIONS) {
                        self.assume(Test::Equal, &[*value, Operand::Const(case.0)], false);
                    }
                }
            },
            _ => {}
        }
    }

    /// Drops what no later code can ask about. A dead variable stays while it holds the result of
    /// an operation that may be done again.
    pub fn prune(&mut self, is_live: impl Fn(Var) -> bool) {
        let is_dead = |term: &Term| term.var().is_some_and(|var| !is_live(var));
        let mut index = 0;
        while let Some(fact) = self.list.get(index) {
            match fact.terms[..2].iter().filter(|_| fact.is_same()).find(|term| is_dead(term)) {
                Some(&dead) if dead == fact.terms[0] => _ = self.list.remove(index),
                Some(&dead) => self.forget(dead),
                None => index += 1,
            }
        }
        let mut results: SmallVec<[Term; 16]> = SmallVec::new();
        self.retain(|fact| {
            let can_be_asked = fact.terms[..2].iter().all(|term| !is_dead(term) || results.contains(term));
            if can_be_asked && matches!(fact.relation, Relation::Gives(_)) {
                results.push(fact.terms[2]);
            }
            can_be_asked
        });
    }

    fn overwrite(&mut self, place: Place, effects: &Effects) {
        if let Place::Global(global) = place {
            let written = Region::global(global);
            self.retain(|fact| !fact.reads(effects).contains(written));
        }
        self.forget(Term::of(place.into()));
    }

    /// Forgets whatever a write to these regions may change.
    fn clobber(&mut self, written: Regions, effects: &Effects) {
        if matches!(written, Regions::None) {
            return;
        }
        self.retain(|fact| !fact.reads(effects).overlaps(written));
        if self.places & GLOBAL_BITS != 0 && !matches!(written, Regions::One(_)) {
            let is_written =
                |term: &Term| term.global().is_some_and(|it| written.contains(Region::global(it)));
            while let Some(global) = self.list.iter().flat_map(|fact| fact.terms).find(is_written) {
                self.forget(global);
            }
        }
    }

    fn assume(&mut self, test: Test, args: &[Operand], outcome: bool) {
        let tested = |test, a, b| Fact::new(Relation::Tested(test, outcome), a, b);
        match (test, outcome, args, pair(args)) {
            (Test::Equal, true, [_, _], Some([a, b])) => self.unify(a, b),
            (Test::Equal, true, &[subject, ref others @ ..], _)
                if others.iter().all(|&other| self.is_nonzero(self.lead(Term::of(other)))) =>
            {
                self.learn(Fact::nonzero(Term::of(subject)));
            }
            (Test::Equal, false, &[subject, ref others @ ..], _) => {
                for &other in others.iter().take(MAX_EXCLUSIONS) {
                    self.learn(tested(test, Term::of(subject), Term::of(other)));
                }
            }
            (Test::In, true, _, Some([object, holder])) => {
                self.learn(Fact::new(Relation::NilOrChild, object, holder));
                self.learn(Fact::nonzero(object));
            }
            (Test::Greater, _, _, Some([a, b])) => self.learn(tested(Test::Less, b, a)),
            (Test::Less | Test::In | Test::Flag(_), _, _, Some([a, b])) => self.learn(tested(test, a, b)),
            _ => {}
        }
    }

    fn note_result(&mut self, op: Op, [a, b]: [Term; 2], result: Term) {
        let family = |object, holder| Fact::new(Relation::NilOrChild, object, holder);
        let mut families: SmallVec<[Fact; 2]> = SmallVec::new();
        match op {
            Op::Copy => return self.add(Fact::new(Relation::Same, result, a)),
            Op::Child => families.push(family(result, a)),
            Op::Parent => {
                let next = self.given(Op::Sibling, a, UNUSED);
                families.extend(next.into_iter().chain([a]).map(|object| family(object, result)));
            }
            Op::Sibling => families.extend(self.holders(a).map(|holder| family(result, holder))),
            _ => {}
        }
        self.add(Fact { relation: Relation::Gives(op), terms: [a, b, result] });
        families.iter().for_each(|&fact| self.add(fact));
    }

    fn note_write(&mut self, op: Op, args: Option<[Term; 2]>) {
        match (op, args) {
            (Op::SetField(field), Some([object, value])) => {
                self.learn(Fact {
                    relation: Relation::Gives(Op::Field(field)),
                    terms: [object, UNUSED, value],
                });
            }
            (Op::SetFlag(flag, value), Some([object, _])) => {
                self.learn(Fact::new(Relation::Tested(Test::Flag(flag), value), object, UNUSED));
            }
            // A result that is used again after a `wait` would have to be kept in the script's frame.
            (Op::Generic(_), _) => self.retain(|fact| !matches!(fact.relation, Relation::Gives(_))),
            _ => {}
        }
    }

    /// An object that is known to be another than the moved one keeps its holder.
    fn note_move(&mut self, moved: Term, holder: Term, effects: &Effects) {
        if let Some(next) = self.given(Op::Sibling, moved, UNUSED) {
            self.learn(Fact::new(Relation::Tested(Test::Equal, false), next, moved));
        }
        let stays = |fact: &&Fact| {
            fact.relation == Relation::NilOrChild && self.equal(fact.terms[0], moved) == Some(false)
        };
        let unmoved: SmallVec<[Fact; 4]> = self.list.iter().filter(stays).copied().collect();
        self.clobber(Regions::One(Region::FOREST), effects);
        unmoved.into_iter().for_each(|fact| self.add(fact));
        self.learn(Fact::new(Relation::NilOrChild, moved, holder));
    }
}
