//! The built-in functions. Arithmetic on constants is folded here because constants need it.

use super::builder::Builder;
use super::predicates::is_predicate;
use super::value::{Value, What, literal, meaning_of, number_of, numbered};
use crate::graph::{Const, Expectation, Generic, Op, Operand, Test};
use crate::kind::Kind;
use crate::runtime::Helper;
use crate::tree::{Primitive, Role};
use zlisp_zcode::Opcode;

fn int(number: i16) -> Operand {
    literal(Kind::Int, number)
}

impl Builder<'_, '_> {
    pub fn primitive(&mut self, primitive: Primitive, mut args: Vec<Value>) -> Value {
        let options = self.unit.program.options;
        match primitive {
            _ if is_predicate(primitive) => {
                self.materialise(|this, yes, no| this.predicate(primitive, args, yes, no))
            }
            Primitive::Parent | Primitive::Child | Primitive::Sibling => {
                let op = match primitive {
                    Primitive::Parent => Op::Parent,
                    Primitive::Child => Op::Child,
                    _ => Op::Sibling,
                };
                let object = self.objects::<1>(args);
                Value::Word(self.compute(op, &object))
            }
            Primitive::Move => {
                let objects = self.objects::<2>(args);
                self.expect(Expectation::Movable, &objects);
                self.perform(Op::Move, &objects);
                Value::VOID
            }
            Primitive::Remove => {
                let object = self.objects::<1>(args);
                self.perform(Op::Remove, &object);
                Value::VOID
            }
            Primitive::Print | Primitive::Println => {
                args.into_iter().for_each(|arg| self.print_value(arg));
                if primitive == Primitive::Println {
                    self.print_string("\n");
                }
                Value::VOID
            }
            Primitive::Reveal => {
                self.reveal(args.remove(0));
                Value::VOID
            }
            Primitive::Cursor => self.cursor(args.remove(0)),
            Primitive::Current => self.current_element(args.remove(0)),
            // It chooses between two functions, so that only the one which suits the value is compiled.
            Primitive::IfIterator => {
                let is_iterator = matches!(&args[0], Value::Static(value) if value.what == What::Iterator);
                args.remove(if is_iterator { 1 } else { 2 })
            }
            Primitive::Start => self.start(args),
            Primitive::ObjectCount => Value::Word(int(self.unit.tree.objects.len() as i16)),
            Primitive::Checked => Value::literal(Kind::Bool, options.checked.into()),
            Primitive::Version => Value::Word(int(options.target.version().into())),
            _ => {
                let words: Vec<_> = args.into_iter().map(|arg| self.stored(arg)).collect();
                Value::Word(self.on_words(primitive, &words))
            }
        }
    }

    fn on_words(&mut self, primitive: Primitive, words: &[Operand]) -> Operand {
        match (primitive, words) {
            (Primitive::Add, []) => int(0),
            (Primitive::Multiply, []) => int(1),
            (Primitive::Subtract, &[value]) => self.binary(Primitive::Subtract, int(0), value),
            (Primitive::Abs, &[value]) => {
                let negated = self.binary(Primitive::Subtract, int(0), value);
                self.binary(Primitive::Max, value, negated)
            }
            (Primitive::BitNot, &[value]) => match number_of(value) {
                Some(number) => numbered(Kind::Int, meaning_of(value).worked_out(), !number),
                None => self.compute(Op::Not, &[value]),
            },
            (Primitive::Random, _) => {
                self.expect(Expectation::RandomRange, words);
                let drawn = self.compute(Op::Machine(Opcode::Random), words);
                self.cast(drawn, Kind::Int)
            }
            (Primitive::ExpectScript, _) => {
                self.expect(Expectation::Script, words);
                literal(Kind::Void, 0)
            }
            (Primitive::Resume, _) => {
                let state = self.generic(Generic::Resume, words);
                self.watch_for_throw();
                state
            }
            (Primitive::KindOf, _) => self.generic(Generic::KindOf, words),
            (Primitive::At, &[table, index]) => {
                self.constant_element(table, index).unwrap_or_else(|| self.generic(Generic::At, words))
            }
            (Primitive::Len, &[table]) => match table {
                Operand::Const(Const::Table(id)) => int(self.table_length(id)),
                _ => self.generic(Generic::Len, words),
            },
            (_, &[only]) => self.binary(Primitive::Add, only, int(0)),
            _ => words[1..].iter().fold(words[0], |left, &right| self.binary(primitive, left, right)),
        }
    }

    fn binary(&mut self, primitive: Primitive, left: Operand, right: Operand) -> Operand {
        if let Some(number) = number_of(left).zip(number_of(right)).and_then(|(a, b)| fold(primitive, a, b)) {
            let op = match primitive {
                Primitive::Add => Op::Add,
                Primitive::Subtract => Op::Sub,
                Primitive::Divide => Op::Div,
                Primitive::Rem | Primitive::Mod => Op::Rem,
                _ => Op::Mul,
            };
            return numbered(
                Kind::Int,
                op.meaning(meaning_of(left), meaning_of(right), number_of(right)),
                number,
            );
        }
        let both = [left, right];
        if matches!(primitive, Primitive::Divide | Primitive::Rem | Primitive::Mod)
            && number_of(right).is_none_or(|divisor| divisor == 0)
        {
            self.expect(Expectation::Divisor, &[right]);
        }
        match primitive {
            Primitive::Add => self.compute(Op::Add, &both),
            Primitive::Subtract => self.compute(Op::Sub, &both),
            Primitive::Multiply => self.compute(Op::Mul, &both),
            Primitive::Divide => self.compute(Op::Div, &both),
            Primitive::Rem => self.compute(Op::Rem, &both),
            Primitive::BitAnd => self.compute(Op::And, &both),
            Primitive::BitOr => self.compute(Op::Or, &both),
            Primitive::BitXor => {
                let parts = [self.compute(Op::Or, &both), self.compute(Op::And, &both)];
                self.compute(Op::Sub, &parts)
            }
            Primitive::Mod => match number_of(right) {
                Some(divisor @ 1..) if divisor.count_ones() == 1 => {
                    self.compute(Op::And, &[left, int(divisor - 1)])
                }
                _ => self.runtime_word(Helper::Modulo, both),
            },
            Primitive::Min => self.extreme(Test::Less, left, right),
            Primitive::Max => self.extreme(Test::Greater, left, right),
            Primitive::ShiftRight => {
                let places = self.binary(Primitive::Subtract, int(0), right);
                self.shift(left, places)
            }
            _ => self.shift(left, right),
        }
    }

    fn extreme(&mut self, beats: Test, left: Operand, right: Operand) -> Operand {
        let (result, replace, after) = (self.function.new_var(), self.new_block(), self.new_block());
        let first = self.cast(left, Kind::Int);
        self.assign(result, first);
        self.branch_on(beats, &[right, left], replace, after);
        self.current = replace;
        let second = self.cast(right, Kind::Int);
        self.assign(result, second);
        self.enter(after);
        Operand::Var(result)
    }

    fn shift(&mut self, value: Operand, places: Operand) -> Operand {
        match number_of(places) {
            Some(places @ 0..16) => self.compute(Op::Mul, &[value, int(1 << places)]),
            Some(-15..0) if self.unit.program.options.target.version() >= 5 => {
                self.compute(Op::Shift, &[value, places])
            }
            _ => self.runtime_word(Helper::Shift, [value, places]),
        }
    }

    fn runtime_word(&mut self, helper: Helper, args: [Operand; 2]) -> Operand {
        let result = self.call_runtime(helper.id(&self.unit.tree.roles), args.map(Value::Word).into());
        self.stored(result)
    }

    fn expect(&mut self, expectation: Expectation, words: &[Operand]) {
        self.perform(Op::Generic(Generic::Expect(expectation)), words);
    }

    pub fn cast(&mut self, word: Operand, kind: Kind) -> Operand {
        match number_of(word) {
            // A script's literal says which script it is, so only nil can become one.
            Some(number)
                if number == 0 || !matches!(kind, Kind::Script | Kind::Any | Kind::Table | Kind::Bytes) =>
            {
                numbered(kind, meaning_of(word), number)
            }
            Some(number) if self.is_constant && word != literal(Kind::Script, number) => {
                numbered(kind, meaning_of(word), number)
            }
            _ if self.is_constant => word,
            _ => self.generic(Generic::As(kind), &[word]),
        }
    }

    pub fn print_string(&mut self, text: &str) {
        let string = self.unit.string(&text.into());
        self.perform(Op::Print(string), &[]);
    }

    pub fn print_value(&mut self, value: Value) {
        let found = match value {
            Value::Word(Operand::Const(Const::String(string))) => {
                return self.perform(Op::Print(string), &[]);
            }
            Value::Word(Operand::Const(Const::Char(character))) => {
                return self.print_string(&character.to_string());
            }
            Value::Word(Operand::Const(Const::Literal(Kind::Never | Kind::Nil | Kind::Void, _))) => return,
            Value::Word(word) => {
                self.perform(Op::Generic(Generic::Print), &[word]);
                return self.watch_for_throw();
            }
            Value::Static(found) => found,
        };
        let advice = match found.what {
            What::Closure(id) if matches!(self.unit.tree.functions[id].role, Role::Text) => {
                let call = self.make_static(What::Call, vec![Value::Static(found)]);
                self.call(&call, None);
                return;
            }
            What::Closure(id) if matches!(self.unit.tree.functions[id].role, Role::Lambda) => {
                "Call it, and print what it gives.".into()
            }
            What::Iterator => "To list its elements, write `(print-list xs)`.".into(),
            What::Cursor(_) => "Its element is `(current c)`.".into(),
            _ => {
                let name = self.unit.name_of(&found).text;
                let (call, braces) = match self.arity(&found).0 {
                    0 => (name.to_string(), format!("({name})")),
                    _ => (format!("{name} …"), format!("{name} …")),
                };
                format!("To call it, write `({call})`; in a text, `{{{braces}}}`.")
            }
        };
        let description = self.describe(&found);
        let problem =
            self.problem(format!("{description} cannot be printed"), format!("{description} is printed"));
        self.fail(problem.note(advice));
    }
}

fn fold(primitive: Primitive, left: i16, right: i16) -> Option<i16> {
    let shifted = |places: i32| match places {
        0..16 => (left as u16) << places,
        -15..0 => (left as u16) >> -places,
        _ => 0,
    } as i16;
    Some(match primitive {
        Primitive::Divide | Primitive::Rem | Primitive::Mod if right == 0 => return None,
        Primitive::Add => left.wrapping_add(right),
        Primitive::Subtract => left.wrapping_sub(right),
        Primitive::Multiply => left.wrapping_mul(right),
        Primitive::Divide => left.wrapping_div(right),
        Primitive::Rem => left.wrapping_rem(right),
        Primitive::Mod => match left.wrapping_rem(right) {
            remainder if remainder != 0 && (remainder < 0) != (right < 0) => remainder + right,
            remainder => remainder,
        },
        Primitive::Min => left.min(right),
        Primitive::Max => left.max(right),
        Primitive::BitAnd => left & right,
        Primitive::BitOr => left | right,
        Primitive::BitXor => left ^ right,
        Primitive::ShiftLeft => shifted(right.into()),
        Primitive::ShiftRight => shifted(-i32::from(right)),
        _ => return None,
    })
}
