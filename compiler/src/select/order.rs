//! Puts blocks in one line, so that few jumps are needed and most branches are short.

use std::ops::Range;

use zlisp_zcode::Opcode;

use super::code::{Body, Instr, Next, Provenance};
use super::{Line, Link, Target, chains};
use crate::link::text::Texts;

/// Costs are counted in quarters of a byte.
const BYTE: usize = 4;
/// What the time of a jump is worth, by the number of loops around it.
const JUMP_TIME: [usize; 3] = [1, 6, 12];
/// Each trial measures the whole routine, so the search stops after measuring this many blocks.
const SEARCH_EFFORT: usize = 150_000;

/// With `search`, the first order is then improved by moving runs of blocks.
pub(super) fn lay_out(body: &Body, texts: &Texts, search: bool) -> Vec<Line> {
    let size = |instrs: &[Instr]| instrs.iter().map(|instr| texts.likely_size(instr)).sum();
    let sizes: Vec<usize> = body.blocks.iter().map(|block| size(&block.instrs)).collect();
    let depths = body.loop_depths();
    let order = chains::of(body, &sizes, &depths).concat();
    let exits = (0..sizes.len()).map(|block| lone_exit(body, block).map(Instr::size)).collect();
    let is_return = body.blocks.iter().map(|block| block.as_return().is_some()).collect();
    let mut layout = Layout { body, starts: vec![0; sizes.len()], sizes, depths, exits, is_return, order };
    if search {
        layout.search();
    }
    layout.lines()
}

struct Layout<'a> {
    body: &'a Body,
    sizes: Vec<usize>,
    depths: Vec<u32>,
    /// The size of each block that can be copied in place of a jump to it.
    exits: Vec<Option<usize>>,
    is_return: Vec<bool>,
    order: Vec<usize>,
    /// About where each block starts, as of the last `measure`.
    starts: Vec<usize>,
}

/// How a block leads to its successors.
#[derive(Clone, Copy, Default)]
struct Ending {
    /// The outcome on which it branches, and where to.
    branch: Option<(bool, usize)>,
    /// Where it must then jump, if not to the next block.
    jump: Option<usize>,
    cost: usize,
}

impl Layout<'_> {
    /// Tries to bring the ends of each costly edge together, and keeps each move that helps.
    fn search(&mut self) {
        let mut best = self.measure();
        let mut effort = 0;
        let mut improved = best > 0;
        while std::mem::take(&mut improved) {
            for place in 0..self.order.len() {
                let moves = self.moves(place);
                for (range, split) in moves.iter().cloned() {
                    effort += self.order.len();
                    if effort > SEARCH_EFFORT {
                        return;
                    }
                    self.order[range.clone()].rotate_left(split - range.start);
                    let cost = self.measure();
                    if cost < best {
                        (best, improved) = (cost, true);
                        break;
                    }
                    self.order[range.clone()].rotate_right(split - range.start);
                }
                if !moves.is_empty() {
                    self.place_blocks();
                }
            }
        }
    }

    /// Each move exchanges the two parts of a range of places. The entry stays first.
    fn moves(&self, from: usize) -> Vec<(Range<usize>, usize)> {
        let mut moves = Vec::new();
        if self.ending(from).cost == 0 {
            return moves;
        }
        for block in self.body.blocks[self.order[from]].next.successors() {
            let to = self.order.iter().position(|&other| other == block);
            let Some(to) = to.filter(|&to| to != from + 1 && to != from && !self.is_return[block]) else {
                continue;
            };
            let (own, other) = (self.chain_at(from), self.chain_at(to));
            let relocations = [
                (to..other.end, from + 1),
                (own.start..from + 1, to),
                (other.clone(), own.end),
                (own, other.start),
                (to..to + 1, from + 1),
                (from..from + 1, to),
            ];
            for (run, before) in relocations {
                let exchange = match before {
                    _ if before < run.start => (before..run.end, run.start),
                    _ if before > run.end => (run.start..before, run.end),
                    _ => continue,
                };
                if exchange.0.start > 0 && !moves.contains(&exchange) {
                    moves.push(exchange);
                }
            }
        }
        moves
    }

    /// The places of the blocks that fall into one another, around this one.
    fn chain_at(&self, place: usize) -> Range<usize> {
        let start =
            (0..place).rev().find(|&before| !self.falls_through(before)).map_or(0, |before| before + 1);
        start..(place..).find(|&last| !self.falls_through(last)).unwrap_or(place) + 1
    }

    fn falls_through(&self, place: usize) -> bool {
        match (&self.body.blocks[self.order[place]].next, self.order.get(place + 1)) {
            (Next::Goto(to), Some(following)) => to == following,
            (Next::Branch { yes, no }, Some(following)) => yes == following || no == following,
            _ => false,
        }
    }

    fn measure(&mut self) -> usize {
        self.place_blocks();
        (0..self.order.len()).map(|place| self.ending(place).cost).sum()
    }

    fn place_blocks(&mut self) {
        let mut address = 0;
        for (place, &block) in self.order.iter().enumerate() {
            self.starts[block] = address;
            let jumps = self.body.blocks[block].next != Next::Stop && !self.falls_through(place);
            address += self.sizes[block] + if jumps { 3 } else { 0 };
        }
    }

    fn ending(&self, place: usize) -> Ending {
        let from = self.order[place];
        let end = self.starts[from] + self.sizes[from];
        let is_within = |to: usize, reach: usize| (end..end + reach).contains(&self.starts[to]);
        let going = |to: usize| match self.exits[to] {
            _ if self.order.get(place + 1) == Some(&to) => Ending::default(),
            Some(size) => Ending { branch: None, jump: Some(to), cost: size * BYTE },
            None => {
                let size = if is_within(to, 250) { 2 } else { 3 };
                let time = JUMP_TIME[self.depths[from].min(self.depths[to]).min(2) as usize];
                Ending { branch: None, jump: Some(to), cost: size * BYTE + time }
            }
        };
        let branching = |when: bool, taken: usize, onward: Ending| {
            let is_long = !self.is_return[taken] && !is_within(taken, 60);
            Ending { branch: Some((when, taken)), cost: onward.cost + usize::from(is_long) * BYTE, ..onward }
        };
        match self.body.blocks[from].next {
            Next::Goto(to) => going(to),
            Next::Branch { yes, no } => {
                let senses = [branching(true, yes, going(no)), branching(false, no, going(yes))];
                senses[usize::from(senses[1].cost < senses[0].cost)]
            }
            Next::Table(..) | Next::Stop => Ending::default(),
        }
    }

    fn lines(mut self) -> Vec<Line> {
        self.place_blocks();
        let mut lines: Vec<Line> = Vec::new();
        let mut firsts = vec![0; self.sizes.len()];
        for (place, &id) in self.order.iter().enumerate() {
            firsts[id] = lines.len();
            let (block, ending) = (&self.body.blocks[id], self.ending(place));
            lines.extend(block.instrs.iter().map(|instr| Line { instr: instr.clone(), link: Link::None }));
            match (lines.last_mut(), &block.next, ending.branch) {
                (Some(last), Next::Table(table, targets), _) => {
                    last.link = Link::Table(*table, targets.clone())
                }
                (Some(last), _, Some((when, to))) => {
                    let target = self.body.blocks[to].as_return().map_or(Target::Line(to), Target::Return);
                    last.link = Link::Branch(when, target);
                }
                _ => {}
            }
            let origin = block.instrs.last().map_or(Provenance(None), |instr| instr.origin);
            lines.extend(ending.jump.map(|to| match lone_exit(self.body, to) {
                Some(exit) => Line { instr: exit.clone(), link: Link::None },
                None => Line { instr: Instr::new(Opcode::Jump, &[], None, origin), link: Link::Jump(to) },
            }));
        }
        lines.iter_mut().for_each(|line| line.link.retarget(|block| firsts[block]));
        lines
    }
}

/// The block's only instruction, if it leaves the routine and is no larger than a jump to it.
fn lone_exit(body: &Body, block: usize) -> Option<&Instr> {
    match (&body.blocks[block].next, &body.blocks[block].instrs[..]) {
        (Next::Stop, [exit]) if exit.text.is_none() && exit.size() <= 2 => Some(exit),
        _ => None,
    }
}
