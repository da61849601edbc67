//! `set!`, `inc!` and `dec!`.

use super::builder::Builder;
use super::value::{Value, What, literal};
use crate::graph::{self, FieldId, FlagId, Generic, Op, Operand};
use crate::kind::Kind;
use crate::tree::{Expr, Place};

/// A place whose operands have been evaluated.
#[derive(Clone, Copy)]
pub(super) enum Location {
    Variable(graph::Place),
    Element(Operand, Operand),
    Flag(FlagId, Operand),
    Field(FieldId, Operand),
}

impl<'t> Builder<'_, 't> {
    pub fn set(&mut self, place: &'t Place, value: &'t Expr) -> Value {
        let (location, word) = (self.locate(place), self.word(value));
        location.into_iter().for_each(|location| self.write(location, word));
        Value::VOID
    }

    pub fn step(&mut self, place: &'t Place, by: Option<&'t Expr>, down: bool) -> Value {
        let Some(location) = self.locate(place) else { return Value::NEVER };
        let old = self.read(location);
        let by = by.map_or(literal(Kind::Int, 1), |by| self.word(by));
        let new = self.compute(if down { Op::Sub } else { Op::Add }, &[old, by]);
        if let Location::Element(table, index) = location {
            return Value::Word(self.generic(Generic::SetAt, &[table, index, new]));
        }
        self.write(location, new);
        Value::Word(new)
    }

    pub fn locate(&mut self, place: &'t Place) -> Option<Location> {
        match place {
            Place::Local(local) => match self.binding(*local) {
                Value::Word(cell) => Some(Location::Variable(cell.place()?)),
                Value::Static(_) => None,
            },
            Place::Global(global) => Some(Location::Variable(graph::Place::Global(*global))),
            Place::Element(table, index) => Some(Location::Element(self.word(table), self.word(index))),
            Place::Access(accessor, object) => {
                let (accessor, object) = (self.value(accessor), self.value(object));
                let [object] = self.objects(vec![object]);
                match &accessor {
                    Value::Static(found) if let What::Flag(flag) = found.what => {
                        Some(Location::Flag(flag, object))
                    }
                    Value::Static(found) if let What::Field(field) = found.what => {
                        Some(Location::Field(field, object))
                    }
                    _ if accessor.is_never() => None,
                    _ => {
                        let problem = self.problem(
                            "this cannot be assigned",
                            "the function is not an attribute or a property",
                        );
                        self.fail(problem.note(
                            "Pass the name of a `defattr` or a `defprop` directly, without storing it.",
                        ));
                        None
                    }
                }
            }
        }
    }

    fn read(&mut self, location: Location) -> Operand {
        match location {
            Location::Variable(place) => self.compute(Op::Copy, &[place.into()]),
            Location::Element(table, index) => self.generic(Generic::At, &[table, index]),
            Location::Field(field, object) => self.compute(Op::Field(field), &[object]),
            Location::Flag(flag, object) => {
                let truth = self
                    .materialise(|this, yes, no| this.test_flag(flag, vec![Value::Word(object)], yes, no));
                self.stored(truth)
            }
        }
    }

    fn write(&mut self, location: Location, word: Operand) {
        match location {
            Location::Variable(place) => self.push(Some(place), Op::Copy, &[word]),
            Location::Element(table, index) => {
                self.perform(Op::Generic(Generic::SetAt), &[table, index, word])
            }
            Location::Field(field, object) => self.perform(Op::SetField(field), &[object, word]),
            Location::Flag(flag, object) => {
                if let Some(truth) = Value::Word(word).truth() {
                    return self.perform(Op::SetFlag(flag, truth), &[object]);
                }
                let (raise, clear, after) = (self.new_block(), self.new_block(), self.new_block());
                self.branch_on_value(&Value::Word(word), raise, clear);
                for (block, truth) in [(raise, true), (clear, false)] {
                    self.current = block;
                    self.perform(Op::SetFlag(flag, truth), &[object]);
                    self.jump(after);
                }
                self.current = after;
            }
        }
    }
}
