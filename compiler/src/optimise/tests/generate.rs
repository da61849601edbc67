//! Makes a random program.

use index_vec::index_vec;
use rand_pcg::Pcg32;
use rand_pcg::rand_core::{Rng, SeedableRng};
use zlisp_zcode::Opcode;

use crate::graph::*;
use crate::options::Options;
use crate::source::{FileId, Span};

const FUNCTIONS: usize = 4;
const OBJECTS: usize = 5;
/// Of the variables and the globals alike, the first few hold numbers and the rest objects.
const NUMBERS: usize = 3;
const PLACES: usize = 6;
const STATE: Var = Var::from_raw_unchecked(PLACES as u32);
const ORIGIN: OriginId = OriginId::from_raw_unchecked(0);

pub(super) fn program(seed: u64) -> Program {
    let mut maker =
        Maker { random: Pcg32::seed_from_u64(seed), function: Function::new(name("f", 0), ORIGIN), id: 0 };
    let span = name("", 0).span;
    let options = Options {
        checked: seed.is_multiple_of(7),
        open: seed.is_multiple_of(11),
        verify: true,
        ..Options::default()
    };
    let global = |index| Global {
        name: name("g", index),
        initial: Const::Number(index as i16 % 4),
        status_slot: None,
    };
    let table = |index| Table {
        name: name("t", index),
        width: Width::Word,
        contents: (0..4).map(|it| (Width::Word, Const::Number(it * index as i16))).collect(),
        writable: index < 2,
        measured: false,
        pairs: None,
    };
    let object = |index: usize| Object {
        name: name("o", index),
        printed_name: StringId::new(0),
        parent: (index > 0).then(|| ObjectId::new(index / 3)),
    };
    let firsts = |count| (0..count).map(ObjectId::new);
    let flag = |index| Flag { name: name("flag", index), holders: firsts(index * 2).collect() };
    let field = |index| Field {
        name: name("field", index),
        default: Const::NIL,
        values: firsts(index * 2).map(|object| (object, Const::Number(2))).collect(),
    };
    Program {
        options,
        main: FunctionId::new(0),
        functions: (0..FUNCTIONS).map(|id| maker.function(id)).collect(),
        globals: (0..PLACES).map(global).collect(),
        tables: (0..3).map(table).collect(),
        flags: (0..2).map(flag).collect(),
        fields: (0..2).map(field).collect(),
        objects: (0..OBJECTS).map(object).collect(),
        keywords: Vec::new(),
        strings: index_vec!["a".into(), "b".into()],
        words: index_vec![],
        separators: "".into(),
        origins: index_vec![Origin { span, call_site: span, function: "f".into(), inlined_at: None }],
        is_library_file: vec![false],
        roles: Default::default(),
    }
}

fn name(stem: &str, index: usize) -> Name {
    let span = Span::new(FileId::new(0), 0, 0);
    Name { text: format!("{stem}{index}").into(), module: "".into(), span, call_site: span }
}

struct Maker {
    random: Pcg32,
    function: Function,
    id: usize,
}

impl Maker {
    fn below(&mut self, limit: usize) -> usize {
        self.random.next_u32() as usize % limit
    }

    fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn function(&mut self, id: usize) -> Function {
        self.id = id;
        self.function = Function::new(name("f", id), ORIGIN);
        self.function.var_count = PLACES + 1;
        if id > 0 {
            self.function.params = vec![Var::new(0), Var::new(NUMBERS)];
        }
        let count = 2 + self.below(10);
        self.function.blocks.resize(count, Block::new(Exit::Unreachable, ORIGIN));
        for var in (0..=PLACES).map(Var::new) {
            if !self.function.params.contains(&var) {
                let value = 1 + self.below(3) as i16;
                self.emit(Function::ENTRY, Some(Place::Var(var)), Op::Copy, &[Operand::number(value)]);
            }
        }
        if id == 0 || self.below(2) == 0 {
            self.emit(Function::ENTRY, Some(Place::Var(Var::new(1))), Op::Machine(Opcode::Random), &[]);
        }
        for index in 0..count {
            let mut block = BlockId::new(index);
            for _ in 0..self.one_of(&[0, 0, 1, 1, 2, 3, 6]) {
                block = self.statement(block);
            }
            self.exit(block, index, count);
        }
        self.function.clone()
    }

    fn emit(&mut self, block: BlockId, dest: Option<Place>, op: Op, args: &[Operand]) {
        self.function.blocks[block].instructions.push(Instruction::new(dest, op, args, ORIGIN));
    }

    fn place(&mut self, first: usize) -> Place {
        let index = first + self.below(NUMBERS);
        if self.below(4) == 0 { Place::Global(GlobalId::new(index)) } else { Place::Var(Var::new(index)) }
    }

    fn number(&mut self) -> Operand {
        match self.below(3) {
            0 => Operand::number(self.one_of(&[0, 0, 1, 1, 2, 3, -1, 255, 256, i16::MAX, i16::MIN])),
            _ => self.place(0).into(),
        }
    }

    fn object(&mut self) -> Operand {
        match self.below(6) {
            0 => Operand::number(1 + self.below(OBJECTS) as i16),
            _ => self.place(NUMBERS).into(),
        }
    }

    /// Goes on in a new block if the object is not nil, and otherwise to `otherwise`.
    fn guard(&mut self, block: BlockId, object: Operand, otherwise: BlockId) -> BlockId {
        let no = self.function.blocks.push(Block::new(Exit::Jump(otherwise), ORIGIN));
        let args = [object, Operand::NIL][..].into();
        self.function.blocks[block].exit = Exit::Branch { test: Test::Equal, args, yes: otherwise, no };
        no
    }

    /// Gives the block in which to go on.
    fn statement(&mut self, block: BlockId) -> BlockId {
        let (number, holder) = (Some(self.place(0)), Some(self.place(NUMBERS)));
        let (a, b, object) = (self.number(), self.number(), self.object());
        let temporary = Place::Var(self.function.new_var());
        match self.below(16) {
            0 => self.emit(block, number, Op::Copy, &[a]),
            1 => self.emit(block, holder, Op::Copy, &[object]),
            2 | 3 => {
                let ops = [Op::Add, Op::Add, Op::Sub, Op::Mul, Op::And, Op::Or];
                let (first, second, c) = (self.one_of(&ops), self.one_of(&ops), self.number());
                self.emit(block, Some(temporary), first, &[a, b]);
                self.emit(block, number, second, &[temporary.into(), c]);
            }
            4 => {
                let state = Operand::number(self.below(3) as i16);
                self.emit(block, Some(Place::Var(STATE)), Op::Copy, &[state]);
            }
            5 | 6 => {
                let printed = self.one_of(&[a, object]);
                self.emit(block, None, Op::Machine(Opcode::PrintNum), &[printed]);
            }
            7 => {
                let table = self.below(3);
                let mut address = Operand::Const(Const::Table(TableId::new(table)));
                if self.below(5) == 0 {
                    let pointer = Place::Var(self.function.new_var());
                    self.emit(block, Some(pointer), Op::Copy, &[address]);
                    address = pointer.into();
                }
                let offset = self.one_of(&[0, 0, 1, 2]);
                self.emit(
                    block,
                    Some(temporary),
                    Op::And,
                    &[a, Operand::number(if offset == 0 { 3 } else { 1 })],
                );
                self.emit(block, Some(temporary), Op::Add, &[temporary.into(), Operand::number(offset)]);
                if table < 2 && self.below(2) == 0 {
                    self.emit(block, None, Op::Store(Width::Word), &[address, temporary.into(), b]);
                } else {
                    self.emit(block, number, Op::Load(Width::Word), &[address, temporary.into()]);
                }
            }
            8 | 9 if self.id + 1 < FUNCTIONS => {
                let callee = FunctionId::new(self.id + 1 + self.below(FUNCTIONS - self.id - 1));
                let dest = self.one_of(&[number, None]);
                if self.below(6) == 0 {
                    self.emit(
                        block,
                        dest,
                        Op::CallValue,
                        &[Operand::Const(Const::Function(callee)), a, object],
                    );
                } else {
                    self.emit(block, dest, Op::Call(callee), &[a, object]);
                }
            }
            10 => self.emit(block, None, Op::Print(StringId::new(self.id % 2)), &[]),
            _ => {
                let after = self.function.blocks.push(Block::new(Exit::Unreachable, ORIGIN));
                let guarded = self.guard(block, object, after);
                let (field, flag) = (FieldId::new(self.below(2)), FlagId::new(self.below(2)));
                match self.below(11) {
                    0 | 1 => self.emit(guarded, holder, Op::Child, &[object]),
                    2 | 3 => self.emit(guarded, holder, Op::Sibling, &[object]),
                    4 | 5 => self.emit(guarded, holder, Op::Parent, &[object]),
                    6 => self.emit(guarded, number, Op::Field(field), &[object]),
                    7 => self.emit(guarded, None, Op::SetField(field), &[object, a]),
                    8 => self.emit(guarded, None, Op::SetFlag(flag, a < b), &[object]),
                    9 => self.emit(guarded, None, Op::Remove, &[object]),
                    _ => {
                        let dest = self.object();
                        self.emit(guarded, None, Op::Move, &[object, dest]);
                    }
                }
                return after;
            }
        }
        block
    }

    fn exit(&mut self, mut block: BlockId, index: usize, count: usize) {
        let (a, b, object, other) = (self.number(), self.number(), self.object(), self.object());
        if index + 1 == count {
            for global in 0..self.below(PLACES) {
                self.emit(
                    block,
                    None,
                    Op::Machine(Opcode::PrintNum),
                    &[Operand::Global(GlobalId::new(global))],
                );
            }
            self.function.blocks[block].exit = Exit::Return(a);
            return;
        }
        let onward = BlockId::new(index + 1);
        let ahead = BlockId::new(index + 1 + self.below(count - index - 1));
        let anywhere = BlockId::new(self.below(count));
        let (yes, no) =
            self.one_of(&[(onward, ahead), (ahead, onward), (anywhere, onward), (onward, anywhere)]);
        let branch = |test, args: &[Operand]| Exit::Branch { test, args: args.into(), yes, no };
        let exit = match self.below(12) {
            0 | 1 => Exit::Jump(ahead),
            2 => branch(Test::Equal, &[a, b]),
            3 => branch(Test::Equal, &[a, b, Operand::number(2)]),
            4 => branch(Test::Less, &[a, b]),
            5 => branch(Test::Greater, &[a, b]),
            6 => branch(Test::Equal, &[object, other]),
            7 | 8 => {
                let cases = vec![(Const::Number(0), yes), (Const::Number(1), no)];
                Exit::Switch { value: self.one_of(&[a, Operand::Var(STATE)]), cases, default: ahead }
            }
            9 => {
                block = self.guard(block, object, onward);
                branch(Test::Flag(FlagId::new(self.below(2))), &[object])
            }
            _ => {
                block = self.guard(block, object, onward);
                branch(Test::In, &[object, other])
            }
        };
        self.function.blocks[block].exit = exit;
    }
}
