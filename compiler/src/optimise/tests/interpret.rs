//! Runs the graphs that `generate` makes, and what the optimiser makes of them.

use zlisp_zcode::Opcode;

use crate::graph::*;

/// What the program prints. None if it does something undefined, or takes too many steps.
pub(super) fn run(program: &Program, input: i16, steps: usize) -> Option<String> {
    let objects = program.objects.len() + 1;
    let mut machine = Machine {
        program,
        globals: program.globals.iter().map(|global| word(global.initial)).collect(),
        tables: program
            .tables
            .iter()
            .map(|table| table.contents.iter().map(|it| word(it.1)).collect())
            .collect(),
        fields: program.fields.iter().map(|field| vec![word(field.default); objects]).collect(),
        flags: vec![vec![false; objects]; program.flags.len()],
        children: vec![Vec::new(); objects],
        output: String::new(),
        input,
        steps,
    };
    for (values, field) in machine.fields.iter_mut().zip(&program.fields) {
        field.values.iter().for_each(|(object, value)| values[object.index() + 1] = word(*value));
    }
    for (values, flag) in machine.flags.iter_mut().zip(&program.flags) {
        flag.holders.iter().for_each(|object| values[object.index() + 1] = true);
    }
    for (id, object) in program.objects.iter_enumerated() {
        object
            .parent
            .into_iter()
            .for_each(|parent| machine.children[parent.index() + 1].push(id.index() + 1));
    }
    machine.call(program.main, &[])?;
    Some(machine.output)
}

const FIRST_ADDRESS: usize = 1000;
const TABLE_BYTES: usize = 100;

fn word(constant: Const) -> i16 {
    match constant {
        Const::Number(number) => number,
        Const::Function(function) => (FIRST_ADDRESS + function.index()) as i16,
        Const::Table(table) => (FIRST_ADDRESS + TABLE_BYTES * table.index()) as i16,
        Const::InTable(table, offset) => word(Const::Table(table)) + offset,
        other => unimplemented!("{other:?}"),
    }
}

struct Machine<'a> {
    program: &'a Program,
    globals: Vec<i16>,
    tables: Vec<Vec<i16>>,
    fields: Vec<Vec<i16>>,
    flags: Vec<Vec<bool>>,
    children: Vec<Vec<usize>>,
    output: String,
    input: i16,
    steps: usize,
}

impl Machine<'_> {
    fn call(&mut self, id: FunctionId, args: &[i16]) -> Option<i16> {
        let function = &self.program.functions[id];
        let mut vars = vec![-12345; function.var_count];
        function.params.iter().zip(args).for_each(|(param, &arg)| vars[param.index()] = arg);
        let mut block = &function.blocks[Function::ENTRY];
        loop {
            self.steps = self.steps.checked_sub(1 + block.instructions.len())?;
            for instruction in &block.instructions {
                let result = self.operate(instruction.op, &self.read(&instruction.args, &vars))?;
                match instruction.dest {
                    Some(Place::Var(var)) => vars[var.index()] = result,
                    Some(Place::Global(global)) => self.globals[global.index()] = result,
                    None => {}
                }
            }
            let args = self.read(block.exit.args(), &vars);
            block = &function.blocks[match &block.exit {
                Exit::Jump(next) => *next,
                Exit::Branch { test, yes, no, .. } => *if self.test(*test, &args)? { yes } else { no },
                Exit::Switch { cases, default, .. } => {
                    cases.iter().find(|case| word(case.0) == args[0]).map_or(*default, |case| case.1)
                }
                Exit::Return(_) => return Some(args[0]),
                Exit::Unreachable => return None,
            }];
        }
    }

    fn read(&self, args: &[Operand], vars: &[i16]) -> Vec<i16> {
        let read = |arg: &Operand| match *arg {
            Operand::Var(var) => vars[var.index()],
            Operand::Global(global) => self.globals[global.index()],
            Operand::Const(constant) => word(constant),
        };
        args.iter().map(read).collect()
    }

    fn object(&self, value: i16) -> Option<usize> {
        usize::try_from(value).ok().filter(|object| (1..self.children.len()).contains(object))
    }

    fn parent(&self, object: usize) -> usize {
        self.children.iter().position(|children| children.contains(&object)).unwrap_or(0)
    }

    fn test(&self, test: Test, args: &[i16]) -> Option<bool> {
        Some(match test {
            Test::Equal => args[1..].contains(&args[0]),
            Test::Less => args[0] < args[1],
            Test::Greater => args[0] > args[1],
            Test::In => self.parent(self.object(args[0])?) as i16 == args[1],
            Test::Flag(flag) => self.flags[flag.index()][self.object(args[0])?],
            Test::Machine(Opcode::Test, None) => args[0] & args[1] == args[1],
            Test::Machine(..) => unimplemented!("{test:?}"),
        })
    }

    fn operate(&mut self, op: Op, args: &[i16]) -> Option<i16> {
        let [a, b, c] = [0, 1, 2].map(|index| args.get(index).copied().unwrap_or(0));
        let (object, address) = (self.object(a), (a as usize).wrapping_sub(FIRST_ADDRESS));
        let byte = address.wrapping_add_signed(2 * b as isize);
        let (table, element) = (byte / TABLE_BYTES, byte % TABLE_BYTES / 2);
        match op {
            Op::Copy => return Some(a),
            Op::Add => return Some(a.wrapping_add(b)),
            Op::Sub => return Some(a.wrapping_sub(b)),
            Op::Mul => return Some(a.wrapping_mul(b)),
            Op::And => return Some(a & b),
            Op::Or => return Some(a | b),
            Op::Load(_) => return Some(self.tables[table][element]),
            Op::Field(field) => return Some(self.fields[field.index()][object?]),
            Op::Parent => return Some(self.parent(object?) as i16),
            Op::Child => return Some(self.children[object?].first().map_or(0, |&child| child as i16)),
            Op::Sibling => {
                let mut later =
                    self.children[self.parent(object?)].iter().skip_while(|&&it| Some(it) != object);
                return Some(later.nth(1).map_or(0, |&sibling| sibling as i16));
            }
            Op::Call(callee) => return self.call(callee, args),
            Op::CallValue => return self.call(FunctionId::new(address), &args[1..]),
            Op::Machine(Opcode::Random) => {
                self.input = (self.input * 5 + 3) % 7;
                return Some(self.input % 4);
            }
            Op::Store(_) => self.tables[table][element] = c,
            Op::SetField(field) => self.fields[field.index()][object?] = b,
            Op::SetFlag(flag, value) => self.flags[flag.index()][object?] = value,
            Op::Move | Op::Remove => {
                let (object, holder) = (object?, self.object(b));
                let mut above =
                    std::iter::successors(holder, |&it| Some(self.parent(it)).filter(|&it| it != 0));
                if op == Op::Move && (holder.is_none() || above.any(|it| it == object)) {
                    return None;
                }
                self.children.iter_mut().for_each(|children| children.retain(|&child| child != object));
                holder.into_iter().for_each(|holder| self.children[holder].insert(0, object));
            }
            Op::Print(string) => self.output += &self.program.strings[string],
            Op::Machine(Opcode::PrintNum) => self.output += &a.to_string(),
            other => unimplemented!("{other:?}"),
        }
        Some(0)
    }
}
