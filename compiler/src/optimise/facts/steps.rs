//! How the facts change as code runs.

use smallvec::{SmallVec, smallvec};
use zlisp_zcode::Opcode;

use super::{Fact, Facts, GLOBAL_BITS, Relation, UNUSED, pair};
use crate::graph::{Exit, Instruction, Op, Operand, Place, Test, Var};
use crate::optimise::effects::{Effects, Region, Regions, test_writes};

/// Names an instruction's result while its `dest` still holds the old value.
const RESULT: Operand = Operand::Var(Var::from_raw_unchecked(u32::MAX));
/// How many values that a many-way test has ruled out are remembered.
const MAX_EXCLUSIONS: usize = 4;

impl Facts {
    pub fn execute(&mut self, instruction: &Instruction, effects: &Effects) {
        let op = instruction.op;
        let args: SmallVec<[Operand; 4]> = instruction.args.iter().map(|&arg| self.leader(arg)).collect();
        match (op, effects.writes(instruction)) {
            (_, Regions::None) => match instruction.dest {
                Some(Place::Var(var)) if !args.contains(&Operand::Var(var)) => {
                    self.forget(Operand::Var(var));
                    self.note_result(op, &args, Operand::Var(var));
                }
                Some(dest) => {
                    self.note_result(op, &args, RESULT);
                    self.overwrite(dest, effects);
                    self.substitute(RESULT, dest.into());
                }
                None => {}
            },
            (Op::Move | Op::Remove, _) => self.note_move(args[0], args.get(1).copied(), effects),
            (_, written) => {
                self.clobber(written, effects);
                self.note_write(op, &args);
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
                Some(case) => self.unify(*value, Operand::Const(case.0)),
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
        let is_dead = |term: &Operand| term.var().is_some_and(|var| !is_live(var));
        let mut index = 0;
        while let Some(fact) = self.list.get(index) {
            match fact.terms[..2].iter().filter(|_| fact.is_same()).find(|term| is_dead(term)) {
                Some(&dead) if dead == fact.terms[0] => _ = self.list.remove(index),
                Some(&dead) => self.forget(dead),
                None => index += 1,
            }
        }
        let mut results: SmallVec<[Operand; 16]> = SmallVec::new();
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
        self.forget(place.into());
    }

    /// Forgets whatever a write to these regions may change.
    fn clobber(&mut self, written: Regions, effects: &Effects) {
        if matches!(written, Regions::None) {
            return;
        }
        self.retain(|fact| !fact.reads(effects).overlaps(written));
        if self.places & GLOBAL_BITS != 0 && !matches!(written, Regions::One(_)) {
            let is_written =
                |term: &Operand| matches!(*term, Operand::Global(it) if written.contains(Region::global(it)));
            while let Some(global) = self.list.iter().flat_map(|fact| fact.terms).find(is_written) {
                self.forget(global);
            }
        }
    }

    fn assume(&mut self, test: Test, args: &[Operand], outcome: bool) {
        let tested = |test, a, b| Fact::new(Relation::Tested(test, outcome), a, b);
        match (test, outcome, args) {
            (Test::Equal, true, &[a, b]) => self.unify(a, b),
            (Test::Equal, true, [subject, others @ ..])
                if others.iter().all(|&other| self.is_nonzero(self.leader(other))) =>
            {
                self.learn(Fact::nonzero(*subject));
            }
            (Test::Equal, false, [subject, others @ ..]) => {
                others
                    .iter()
                    .take(MAX_EXCLUSIONS)
                    .for_each(|&other| self.learn(tested(test, *subject, other)));
            }
            (Test::In, true, &[object, holder]) => {
                self.learn(Fact::new(Relation::NilOrChild, object, holder));
                self.learn(Fact::nonzero(object));
            }
            (Test::Greater, _, &[a, b]) => self.learn(tested(Test::Less, b, a)),
            (Test::Less | Test::In, _, &[a, b]) => self.learn(tested(test, a, b)),
            (Test::Flag(_), _, &[object]) => self.learn(tested(test, object, UNUSED)),
            _ => {}
        }
    }

    fn note_result(&mut self, op: Op, args: &[Operand], result: Operand) {
        let Some([a, b]) = pair(args) else { return };
        let family = |object, holder| Fact::new(Relation::NilOrChild, object, holder);
        let families: SmallVec<[Fact; 2]> = match op {
            Op::Copy => return self.add(Fact::new(Relation::Same, result, a)),
            Op::Child => smallvec![family(result, a)],
            Op::Parent => {
                let next = self.result(Op::Sibling, &[a]);
                next.into_iter().chain([a]).map(|object| family(object, result)).collect()
            }
            Op::Sibling => self.holders(a).map(|holder| family(result, holder)).collect(),
            _ => SmallVec::new(),
        };
        self.add(Fact { relation: Relation::Gives(op), terms: [a, b, result] });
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
            // A result that is used again after a `wait` would have to be kept in the script's frame.
            (Op::Generic(_), _) => self.retain(|fact| !matches!(fact.relation, Relation::Gives(_))),
            _ => {}
        }
    }

    /// An object that is known to be another than the moved one keeps its holder.
    fn note_move(&mut self, moved: Operand, holder: Option<Operand>, effects: &Effects) {
        if let Some(next) = self.result(Op::Sibling, &[moved]) {
            self.assume(Test::Equal, &[next, moved], false);
        }
        let stays = |fact: &&Fact| {
            fact.relation == Relation::NilOrChild && self.equal(fact.terms[0], moved) == Some(false)
        };
        let unmoved: SmallVec<[Fact; 4]> = self.list.iter().filter(stays).copied().collect();
        self.clobber(Regions::One(Region::FOREST), effects);
        unmoved.into_iter().for_each(|fact| self.add(fact));
        self.learn(Fact::new(Relation::NilOrChild, moved, holder.unwrap_or(Operand::NIL)));
    }
}
