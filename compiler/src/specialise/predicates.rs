//! The built-in functions that give a bool. They are branches first, and values only when needed.

use super::builder::Builder;
use super::value::{Value, What, literal, number_of};
use crate::graph::{BlockId, Expectation, FlagId, Generic, Op, Operand, Test};
use crate::kind::Kind;
use crate::tree::Primitive;

pub(super) fn is_predicate(primitive: Primitive) -> bool {
    use Primitive::*;
    matches!(primitive, Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual | Not | In | Advance)
}

impl Builder<'_, '_> {
    pub fn branch_on_call(
        &mut self,
        callee: Value,
        args: Vec<Value>,
        yes: BlockId,
        no: BlockId,
    ) -> Option<bool> {
        let known = match &callee {
            Value::Static(found) if (self.arity(found).0..=self.arity(found).1).contains(&args.len()) => {
                Some(found.what)
            }
            _ => None,
        };
        match known {
            Some(What::Flag(flag)) => self.test_flag(flag, args, yes, no),
            Some(What::Primitive(primitive)) if is_predicate(primitive) => {
                self.predicate(primitive, args, yes, no)
            }
            _ => {
                let value = self.apply(callee, args);
                self.branch_on_value(&value, yes, no)
            }
        }
    }

    /// The bool that tells which way `test` went.
    pub fn materialise(&mut self, test: impl FnOnce(&mut Self, BlockId, BlockId) -> Option<bool>) -> Value {
        let (yes, no, after) = (self.new_block(), self.new_block(), self.new_block());
        let (known, result) = (test(self, yes, no), self.function.new_var());
        for (block, truth) in [(yes, 1), (no, 0)] {
            self.current = block;
            if known.is_none() {
                self.assign(result, literal(Kind::Bool, truth));
            }
            self.jump(after);
        }
        self.current = after;
        known.map_or(Value::Word(Operand::Var(result)), |truth| Value::literal(Kind::Bool, truth.into()))
    }

    pub fn test_flag(&mut self, flag: FlagId, args: Vec<Value>, yes: BlockId, no: BlockId) -> Option<bool> {
        let object = self.objects::<1>(args);
        self.branch_on(Test::Flag(flag), &object, yes, no);
        None
    }

    pub fn predicate(
        &mut self,
        primitive: Primitive,
        mut args: Vec<Value>,
        yes: BlockId,
        no: BlockId,
    ) -> Option<bool> {
        match primitive {
            Primitive::Not => self.branch_on_value(&args[0], no, yes).map(|truth| !truth),
            Primitive::In => {
                let objects = self.objects::<2>(args);
                self.branch_on(Test::In, &objects, yes, no);
                None
            }
            Primitive::Advance => {
                self.advance(args.remove(0), yes, no);
                None
            }
            Primitive::Less => self.chain(Test::Less, true, args, yes, no),
            Primitive::Greater => self.chain(Test::Greater, true, args, yes, no),
            Primitive::LessOrEqual => self.chain(Test::Greater, false, args, yes, no),
            Primitive::GreaterOrEqual => self.chain(Test::Less, false, args, yes, no),
            Primitive::NotEqual => self.chain(Test::Equal, true, args, no, yes).map(|truth| !truth),
            _ => self.chain(Test::Equal, true, args, yes, no),
        }
    }

    /// Goes to `yes` if `test` gives `wanted` for each argument and the next.
    fn chain(
        &mut self,
        test: Test,
        wanted: bool,
        args: Vec<Value>,
        yes: BlockId,
        no: BlockId,
    ) -> Option<bool> {
        let words: Vec<_> = args.into_iter().map(|arg| self.stored(arg)).collect();
        if let Some(numbers) = words.iter().map(|&word| number_of(word)).collect::<Option<Vec<_>>>() {
            let holds = numbers.windows(2).all(|pair| match test {
                Test::Less => (pair[0] < pair[1]) == wanted,
                Test::Greater => (pair[0] > pair[1]) == wanted,
                _ => pair[0] == pair[1],
            });
            return self.branch_on_value(&Value::literal(Kind::Bool, holds.into()), yes, no);
        }
        for (index, pair) in words.windows(2).enumerate() {
            let next = if index + 2 == words.len() { yes } else { self.new_block() };
            let (if_true, if_false) = if wanted { (next, no) } else { (no, next) };
            self.branch_on(test, pair, if_true, if_false);
            if next != yes {
                self.current = next;
            }
        }
        None
    }

    /// The words of `N` arguments that must be objects.
    pub fn objects<const N: usize>(&mut self, args: Vec<Value>) -> [Operand; N] {
        let count = self.unit.tree.objects.len();
        std::array::from_fn(|index| {
            let word = self.stored(args[index].clone());
            let is_known = number_of(word).is_some_and(|number| {
                word == literal(Kind::Object, number) && (1..=count).contains(&(number as usize))
            });
            if !is_known {
                self.perform(Op::Generic(Generic::Expect(Expectation::Object)), &[word]);
            }
            word
        })
    }
}
