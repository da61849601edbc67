//! Checks the rules of the graph that its types cannot.

use std::ops::RangeInclusive;

use rustc_hash::FxHashSet;

use super::{
    Block, Const, Exit, Function, Instruction, Op, Operand, OriginId, Program, Reach, Test, function_text,
};

/// Checks the data and every reachable function. The error shows the function at fault.
pub(crate) fn verify(program: &Program) -> Result<(), String> {
    program.data().try_for_each(|constant| check_constant(program, constant))?;
    for field in &program.fields {
        require(field.values.is_sorted_by(|a, b| a.0 < b.0), "a field's values are out of order")?;
    }
    for flag in &program.flags {
        require(flag.holders.is_sorted_by(|a, b| a < b), "a flag's holders are out of order")?;
    }
    for id in Reach::of(program).function_ids() {
        let function = &program.functions[id];
        check_function(program, function)
            .map_err(|fault| format!("{fault}\n{}", function_text(program, id)))?;
    }
    Ok(())
}

fn check_function(program: &Program, function: &Function) -> Result<(), String> {
    require(!function.blocks.is_empty(), "there is no entry block")?;
    let mut params = FxHashSet::default();
    let is_sound =
        function.params.iter().all(|param| param.index() < function.var_count && params.insert(param));
    require(is_sound, "a parameter is repeated or out of range")?;
    for (id, block) in function.blocks.iter_enumerated() {
        check_block(program, function, block).map_err(|fault| format!("in b{}, {fault}", id.index()))?;
    }
    Ok(())
}

fn check_block(program: &Program, function: &Function, block: &Block) -> Result<(), String> {
    for operand in block.operands().copied().chain(block.dests().map(Operand::from)) {
        match operand {
            Operand::Var(var) => require(var.index() < function.var_count, "a variable is out of range")?,
            Operand::Global(global) => require(global.index() < program.globals.len(), "no such global")?,
            Operand::Const(constant) => check_constant(program, constant)?,
        }
    }
    for instruction in &block.instructions {
        check_instruction(program, instruction).map_err(|fault| format!("{:?}: {fault}", instruction.op))?;
    }
    check_origin(program, block.exit_origin)?;
    require(
        block.exit.successors().iter().all(|next| next.index() < function.blocks.len()),
        "no such block",
    )?;
    match &block.exit {
        Exit::Branch { test, args, .. } => {
            let count = match test {
                Test::Equal => 2..=usize::MAX,
                Test::Less | Test::Greater | Test::In => 2..=2,
                Test::Flag(_) => 1..=1,
                Test::Machine(..) => 0..=8,
            };
            check_count(count, args)
        }
        Exit::Switch { cases, .. } => {
            let mut labels = FxHashSet::default();
            require(cases.iter().all(|case| labels.insert(case.0)), "a label is repeated")?;
            cases.iter().try_for_each(|case| check_constant(program, case.0))
        }
        Exit::Jump(_) | Exit::Return(_) | Exit::Unreachable => Ok(()),
    }
}

fn check_instruction(program: &Program, instruction: &Instruction) -> Result<(), String> {
    let (count, may_give) = match instruction.op {
        Op::Copy | Op::Not | Op::Len | Op::Parent | Op::Child | Op::Sibling | Op::Field(_) => (1..=1, true),
        Op::Shift if program.options.target.version() < 5 => return Err("not in this version".into()),
        Op::Add | Op::Sub | Op::Mul | Op::Div | Op::Rem | Op::And | Op::Or | Op::Shift | Op::Load(_) => {
            (2..=2, true)
        }
        Op::Store(_) => (3..=3, false),
        Op::Move | Op::SetField(_) => (2..=2, false),
        Op::Remove | Op::SetFlag(..) | Op::PrintText => (1..=1, false),
        Op::Print(_) => (0..=0, false),
        Op::Call(callee) => {
            let count = program.functions[callee].params.len();
            (count..=count, true)
        }
        Op::CallValue => (1..=usize::MAX, true),
        Op::Machine(_) => (0..=8, true),
        Op::Generic(_) => return Err("it should have been lowered".into()),
    };
    require(may_give || instruction.dest.is_none(), "it gives no result")?;
    check_origin(program, instruction.origin)?;
    check_count(count, &instruction.args)
}

fn check_constant(program: &Program, constant: Const) -> Result<(), String> {
    let is_sound = match constant {
        Const::Number(_) | Const::Char(_) | Const::Dictionary => true,
        Const::String(string) => string.index() < program.strings.len(),
        Const::Function(function) => function.index() < program.functions.len(),
        Const::Table(table) | Const::InTable(table, _) => table.index() < program.tables.len(),
        Const::Word(word) => word.index() < program.words.len(),
        Const::Literal(..) | Const::Numbered(..) => false,
    };
    if is_sound { Ok(()) } else { Err(format!("{constant:?} cannot be linked")) }
}

fn check_origin(program: &Program, origin: OriginId) -> Result<(), String> {
    require(origin.index() < program.origins.len(), "no such origin")
}

fn check_count(count: RangeInclusive<usize>, args: &[Operand]) -> Result<(), String> {
    require(count.contains(&args.len()), "the number of arguments is wrong")
}

fn require(holds: bool, fault: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(fault.into()) }
}
