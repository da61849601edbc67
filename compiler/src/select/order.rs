//! Puts blocks in one line, so that few jumps are needed and most branches are short.

use std::cmp::Reverse;

use zlisp_zcode::Opcode;

use super::code::{Body, Instr, Next, Provenance};
use super::flow::Edges;
use super::{Line, Link, Target};
use crate::link::text::Texts;

pub(super) fn lay_out(body: &Body, texts: &Texts) -> Vec<Line> {
    let sizes: Vec<usize> = body
        .blocks
        .iter()
        .map(|block| block.instrs.iter().map(|instr| texts.likely_size(instr)).sum())
        .collect();
    let order: Vec<usize> = chains(body, &sizes).concat();
    flatten(body, &order)
}

/// Runs of blocks that fall into one another, in a good order. The entry comes first.
fn chains(body: &Body, sizes: &[usize]) -> Vec<Vec<usize>> {
    let count = body.blocks.len();
    let predecessors = body.predecessors();
    let depths = body.loop_depths();
    let regions = region_sizes(&predecessors, sizes);
    // A branch is short if it skips the smaller of its two sides.
    let nearest_first = |next: &Next| {
        let mut successors = next.successors();
        successors.sort_by_key(|&to| (predecessors[to].len() > 1, regions[to]));
        successors
    };
    let mut order = body.reverse_post_order(nearest_first);
    let mut needed: Vec<bool> = body.blocks.iter().map(|block| block.as_return().is_none()).collect();
    needed[0] = true;
    for block in body.blocks.iter().filter(|block| matches!(block.next, Next::Table(..))) {
        block.next.successors().into_iter().for_each(|to| needed[to] = true);
    }
    order.retain(|&block| needed[block]);

    let mut edges = Vec::new();
    for (rank, &from) in order.iter().enumerate() {
        let next = &body.blocks[from].next;
        for (choice, to) in nearest_first(next).into_iter().filter(|&to| needed[to]).enumerate() {
            let depth = depths[from].min(depths[to]) + 1;
            let priority = match next {
                Next::Goto(_) => (depth, 2),
                Next::Branch { .. } if to <= from => (0, 0),
                Next::Branch { .. } => (depth, 1 - choice),
                _ => continue,
            };
            edges.push((Reverse((priority, rank)), from, to));
        }
    }
    edges.sort_unstable();

    let (mut follower, mut is_follower) = (vec![None; count], vec![false; count]);
    // For the first and the last block of a chain, the block at its other end.
    let mut other_end: Vec<usize> = (0..count).collect();
    for (_, from, to) in edges {
        if to != 0 && follower[from].is_none() && !is_follower[to] && other_end[from] != to {
            (follower[from], is_follower[to]) = (Some(to), true);
            let (first, last) = (other_end[from], other_end[to]);
            (other_end[first], other_end[last]) = (last, first);
        }
    }
    let firsts = order.into_iter().filter(|&block| !is_follower[block]);
    firsts.map(|first| std::iter::successors(Some(first), |&block| follower[block]).collect()).collect()
}

/// For each block, the size of all that can be reached only through it.
fn region_sizes(predecessors: &[Edges], sizes: &[usize]) -> Vec<usize> {
    let mut dominators = vec![0; sizes.len()];
    for block in 1..sizes.len() {
        let forward = predecessors[block].iter().copied().filter(|&from| from < block);
        let common = forward.reduce(|mut a, mut b| {
            while a != b {
                (a, b) = (a.min(b), dominators[a.max(b)]);
            }
            a
        });
        dominators[block] = common.unwrap_or(0);
    }
    let mut regions = sizes.to_vec();
    (1..sizes.len()).rev().for_each(|block| regions[dominators[block]] += regions[block]);
    regions
}

fn flatten(body: &Body, order: &[usize]) -> Vec<Line> {
    let mut lines: Vec<Line> = Vec::new();
    let mut starts = vec![0; body.blocks.len()];
    for (place, &id) in order.iter().enumerate() {
        starts[id] = lines.len();
        let block = &body.blocks[id];
        lines.extend(block.instrs.iter().map(|instr| Line { instr: instr.clone(), link: Link::None }));
        let following = order.get(place + 1).copied();
        let (link, onward) = match block.next {
            Next::Goto(to) => (Link::None, Some(to)),
            Next::Branch { yes, no } => {
                let (when, taken, onward) = branch_sense(body, yes, no, following);
                let target = body.blocks[taken].as_return().map_or(Target::Line(taken), Target::Return);
                (Link::Branch(when, target), Some(onward))
            }
            Next::Table(table, ref targets) => (Link::Table(table, targets.clone()), None),
            Next::Stop => (Link::None, None),
        };
        if let (Some(last), true) = (lines.last_mut(), link != Link::None) {
            last.link = link;
        }
        if let Some(to) = onward.filter(|&to| Some(to) != following) {
            let origin = block.instrs.last().map_or(Provenance(None), |instr| instr.origin);
            lines.push(match lone_exit(body, to) {
                Some(exit) => Line { instr: exit.clone(), link: Link::None },
                None => Line { instr: Instr::new(Opcode::Jump, &[], None, origin), link: Link::Jump(to) },
            });
        }
    }
    lines.iter_mut().for_each(|line| line.link.retarget(|block| starts[block]));
    lines
}

/// The outcome on which to branch, the block to branch to, and the block to go on to otherwise.
fn branch_sense(body: &Body, yes: usize, no: usize, following: Option<usize>) -> (bool, usize, usize) {
    let cost_of_going = |to: usize| match lone_exit(body, to) {
        _ if Some(to) == following => 0,
        Some(exit) => exit.size(),
        None => 3,
    };
    // Otherwise branch to the earlier block, which may be the top of a loop.
    if (cost_of_going(no), yes) <= (cost_of_going(yes), no) { (true, yes, no) } else { (false, no, yes) }
}

/// The block's only instruction, if it leaves the routine and is no larger than a jump to it.
fn lone_exit(body: &Body, block: usize) -> Option<&Instr> {
    match (&body.blocks[block].next, &body.blocks[block].instrs[..]) {
        (Next::Stop, [exit]) if exit.text.is_none() && exit.size() <= 2 => Some(exit),
        _ => None,
    }
}
