//! The same random graphs, linked and run on the machine. Ballast pushes their variables,
//! arguments, globals and flags past the machine's limits.

use zlisp_vm::{Machine, Stop};
use zlisp_zcode::Opcode;

use super::{generate, interpret};
use crate::graph::*;
use crate::options::Target;

#[test]
fn random_graphs_run_alike_on_the_machine() {
    let count = std::env::var("ZLISP_GRAPHS").map_or(900, |count| count.parse().unwrap());
    let mut compared = 0;
    for seed in 0..count {
        let mut program = generate::program(seed);
        program.options.target = [Target::Z3, Target::Z5, Target::Z8][seed as usize % 3];
        fix_input(&mut program, seed as i16 % 4);
        if interpret::run(&program, 0, 3_000).is_none() {
            continue;
        }
        if seed % 5 == 0 {
            crate::optimise::optimise(&mut program);
        }
        if seed % 2 == 0 {
            add_variables(&mut program);
        }
        if seed % 13 == 0 {
            add_globals_and_flags(&mut program);
        }
        let expected = interpret::run(&program, 0, 1_000_000).unwrap();
        let story = crate::link::link(&program).unwrap();
        let mut machine = Machine::new(&zlisp_vm::Story::load(&story.bytes).unwrap(), Default::default());
        let stop = machine.run(10_000_000).map_err(|fault| fault.to_string());
        let actual = (stop, machine.take_text());
        assert!(
            actual == (Ok(Stop::Quit), expected.clone()),
            "seed {seed}: {actual:?}, not {expected:?}\n{}",
            program_text(&program),
        );
        compared += 1;
    }
    assert!(compared > count / 4, "too few of the graphs have a defined meaning: {compared}");
}

fn instructions(program: &mut Program) -> impl Iterator<Item = &mut Instruction> {
    let blocks = program.functions.iter_mut().flat_map(|function| &mut function.blocks);
    blocks.flat_map(|block| &mut block.instructions)
}

fn fix_input(program: &mut Program, input: i16) {
    for instruction in instructions(program).filter(|it| it.op == Op::Machine(Opcode::Random)) {
        *instruction =
            Instruction::new(instruction.dest, Op::Copy, &[Operand::number(input)], instruction.origin);
    }
}

/// Thirteen more parameters, which come first and are busier than the rest.
fn add_variables(program: &mut Program) {
    const COUNT: i16 = 13;
    for instruction in instructions(program) {
        let first = usize::from(instruction.op == Op::CallValue);
        if matches!(instruction.op, Op::Call(_) | Op::CallValue) {
            instruction.args.insert_many(first, (0..COUNT).map(Operand::number));
        }
    }
    let main = program.main;
    for (_, function) in program.functions.iter_mut_enumerated().filter(|function| function.0 != main) {
        let ballast: Vec<Var> = (0..COUNT).map(|_| function.new_var()).collect();
        function.params.splice(0..0, ballast.iter().copied());
        for block in &mut function.blocks {
            for &var in &ballast {
                let (dest, args) = (Some(Place::Var(var)), [Operand::Var(var), Operand::number(1)]);
                block.instructions.insert(0, Instruction::new(dest, Op::Add, &args, block.exit_origin));
                if matches!(block.exit, Exit::Return(_)) {
                    let print = Op::Machine(Opcode::PrintNum);
                    block.instructions.push(Instruction::new(None, print, &args[..1], block.exit_origin));
                }
            }
        }
    }
}

/// An exported function that never runs makes the new ones the busiest.
fn add_globals_and_flags(program: &mut Program) {
    let (name, origin) = (program.functions[program.main].name.clone(), OriginId::new(0));
    let mut function = Function { export: Some("ballast".into()), ..Function::new(name.clone(), origin) };
    let mut uses = Vec::new();
    for _ in 0..240 {
        let global =
            program.globals.push(Global { name: name.clone(), initial: Const::NIL, status_slot: None });
        uses.push(Instruction::new(
            Some(Place::Global(global)),
            Op::Add,
            &[Operand::Global(global); 2],
            origin,
        ));
    }
    for _ in 0..48 {
        let flag = program.flags.push(Flag { name: name.clone(), holders: Vec::new() });
        uses.push(Instruction::new(None, Op::SetFlag(flag, true), &[Operand::number(1)], origin));
    }
    function.blocks[Function::ENTRY].instructions = vec![uses; 10].concat();
    program.functions.push(function);
}
