//! Arranges tests for the machine's instructions that do several things at once.

use rustc_hash::FxHashSet;

use super::shape;
use crate::graph::{BlockId, Const, Exit, Function, Instruction, Op, Operand, Test};

/// Copies a test to the end of a block that jumps to it, when the block's last instruction can
/// branch on its own result. At the foot of a loop, this is loop rotation.
pub(super) fn pull_tests(function: &mut Function) {
    for id in function.blocks.indices() {
        let block = &function.blocks[id];
        let (Exit::Jump(next), Some(last)) = (&block.exit, block.instructions.last()) else { continue };
        let next = &function.blocks[*next];
        if next.instructions.is_empty() && fuses(last, &next.exit) {
            (function.blocks[id].exit, function.blocks[id].exit_origin) =
                (next.exit.clone(), next.exit_origin);
        }
    }
}

fn fuses(instruction: &Instruction, exit: &Exit) -> bool {
    let Exit::Branch { test, args, .. } = exit else { return false };
    let (Some(result), &[tested, bound]) = (instruction.dest.map(Operand::from), &args[..]) else {
        return false;
    };
    let is_number = bound.as_number().is_some();
    tested == result
        && match (instruction.op, test) {
            (Op::Child | Op::Sibling, Test::Equal) => bound == Operand::NIL,
            (Op::Add, Test::Less | Test::Greater) if instruction.args[0] == result => {
                match instruction.args[1].as_number() {
                    Some(1) => is_number || *test == Test::Greater,
                    Some(-1) => is_number || *test == Test::Less,
                    _ => false,
                }
            }
            _ => false,
        }
}

/// Makes one many-way test of a chain of tests for equality.
pub(super) fn join_tests(function: &mut Function) {
    let order = function.reverse_post_order();
    let mut entries = shape::entry_counts(function, &order);
    for id in order {
        if entries[id] == 0 {
            continue;
        }
        let mut follower = |function: &Function, next: BlockId, fits: &dyn Fn(&Exit) -> bool| {
            let block = &function.blocks[next];
            let is_link = entries[next] == 1 && block.instructions.is_empty() && fits(&block.exit);
            is_link.then(|| {
                entries[next] = 0;
                block.exit.clone()
            })
        };
        while let Exit::Branch { test: Test::Equal, args, yes, no } = &function.blocks[id].exit
            && let Some(next) = follower(function, *no, &|exit| alternatives(exit, args[0], *yes).is_some())
        {
            let more = alternatives(&next, args[0], *yes).unwrap_or_default();
            if let Exit::Branch { args, no, .. } = &mut function.blocks[id].exit {
                args.extend(more);
                *no = next.successors()[1];
            }
        }

        let Some((value, mut cases, mut default)) = as_switch(&function.blocks[id].exit) else { continue };
        let (first, own_count) = (cases[0].0, cases.len());
        let continues = |exit: &Exit| {
            as_switch(exit)
                .is_some_and(|(tested, cases, _)| tested == value && are_comparable(first, cases[0].0))
        };
        while let Some((_, more, onward)) =
            follower(function, default, &continues).as_ref().and_then(as_switch)
        {
            cases.extend(more);
            default = onward;
        }
        if cases.len() > own_count {
            let mut labels = FxHashSet::default();
            cases.retain(|case| labels.insert(case.0));
            function.blocks[id].exit = Exit::Switch { value, cases, default };
        }
    }
}

/// What else an exit compares `subject` with, on its way to `target`.
fn alternatives(exit: &Exit, subject: Operand, target: BlockId) -> Option<Vec<Operand>> {
    match exit {
        Exit::Branch { test: Test::Equal, args, yes, .. } if *yes == target => match args[..] {
            [first, ref others @ ..] if first == subject => Some(others.to_vec()),
            [other, second] if second == subject => Some(vec![other]),
            _ => None,
        },
        _ => None,
    }
}

type Switch = (Operand, Vec<(Const, BlockId)>, BlockId);

/// An exit as a switch with at least one label, all of one sort.
fn as_switch(exit: &Exit) -> Option<Switch> {
    let switch: Switch = match exit {
        Exit::Switch { value, cases, default } => (*value, cases.clone(), *default),
        Exit::Branch { test: Test::Equal, args, yes, no } => {
            (args[0], args[1..].iter().map(|arg| Some((arg.constant()?, *yes))).collect::<Option<_>>()?, *no)
        }
        _ => return None,
    };
    let first = switch.1.first()?.0;
    switch.1.iter().all(|case| are_comparable(first, case.0)).then_some(switch)
}

/// Whether constants of these sorts are equal words only when they are the same constant.
fn are_comparable(a: Const, b: Const) -> bool {
    std::mem::discriminant(&a) == std::mem::discriminant(&b) && !matches!(a, Const::Table(_))
}
