//! Gives each temporary a slot, shared with others that are never live at the same time.
//!
//! The first fifteen slots are the routine's locals. `spill` finds homes for any more.

use std::cmp::Reverse;

use zlisp_zcode::Opcode;

use super::code::{Body, Instr, Value};
use super::flow::{Live, LiveSet};

pub(super) const MAX_LOCALS: usize = 15;

/// The slot of each temporary. With `locals_are_free`, a temporary that starts as zero gets a
/// slot to itself, which the machine clears.
pub(super) fn allocate(body: &Body, live: &Live, locals_are_free: bool) -> Vec<usize> {
    let mut graph = Interference::of(body, live);
    graph.coalesce();
    // Order of appearance needs the fewest slots; if even that is too many, the busiest go first.
    let mut order = graph.in_order_of_appearance();
    if locals_are_free {
        order.sort_by_key(|&temp| graph.nodes[temp].starts_as_zero);
    }
    let mut slots = graph.colour(&order, locals_are_free.then_some(body.params.len()));
    if slots.iter().any(|&slot| slot >= MAX_LOCALS) {
        order.sort_by_key(|&temp| Reverse(graph.nodes[temp].weight));
        slots = graph.colour(&order, None);
    }
    slots
}

struct Interference {
    nodes: Vec<Node>,
    /// Pairs that would like to share a slot, with how much.
    affinities: Vec<(u64, usize, usize)>,
    appearances: Vec<usize>,
}

#[derive(Clone, Default)]
struct Node {
    neighbours: Vec<usize>,
    merged_into: Option<usize>,
    /// The slot that a parameter arrives in.
    fixed: Option<usize>,
    weight: u64,
    starts_as_zero: bool,
}

impl Interference {
    fn of(body: &Body, live: &Live) -> Self {
        let mut nodes = vec![Node::default(); body.temp_count];
        for (slot, &param) in body.params.iter().enumerate().filter(|&(_, &param)| live.on_entry[param]) {
            nodes[param].fixed = Some(slot);
        }
        let mut affinities = Vec::new();
        let mut set = LiveSet::new(body.temp_count);
        for ((block, live_after), depth) in body.blocks.iter().zip(&live.after).zip(body.loop_depths()) {
            let weight = 1 << (3 * depth.min(8));
            set.reset(live_after);
            for instr in block.instrs.iter().rev() {
                if let Some(dest) = instr.dest.and_then(Value::temp) {
                    set.remove(dest);
                    let source = instr.as_copy().map(|copy| copy.1);
                    for &other in set.members().iter().filter(|&&other| source != Some(temp(other))) {
                        nodes[dest].neighbours.push(other);
                        nodes[other].neighbours.push(dest);
                    }
                    nodes[dest].weight += weight;
                    nodes[dest].starts_as_zero |= source == Some(Value::ZERO) && depth == 0;
                    affinities.extend(affinity(instr).map(|(gain, other)| (gain * weight, dest, other)));
                }
                for read in instr.args.iter().filter_map(|arg| arg.temp()) {
                    nodes[read].weight += weight;
                    set.insert(read);
                }
            }
        }
        for node in &mut nodes {
            node.neighbours.sort_unstable();
            node.neighbours.dedup();
        }
        let mentioned = body.instrs().flat_map(|instr| instr.args.iter().chain(&instr.dest));
        Self { nodes, affinities, appearances: mentioned.filter_map(|value| value.temp()).collect() }
    }

    fn coalesce(&mut self) {
        let mut affinities = std::mem::take(&mut self.affinities);
        affinities.sort_by_key(|affinity| Reverse(affinity.0));
        for (_, a, b) in affinities {
            let mut pair = [self.find(a), self.find(b)];
            pair.sort_by_key(|&temp| self.nodes[temp].neighbours.len());
            let [small, large] = pair;
            if small == large || !self.can_merge(small, large) {
                continue;
            }
            let merged = Node { merged_into: Some(large), ..Node::default() };
            let small = std::mem::replace(&mut self.nodes[small], merged);
            let large = &mut self.nodes[large];
            large.neighbours.extend(small.neighbours);
            large.fixed = large.fixed.or(small.fixed);
            large.weight += small.weight;
            large.starts_as_zero |= small.starts_as_zero;
        }
    }

    fn can_merge(&mut self, a: usize, b: usize) -> bool {
        let both_fixed = self.nodes[a].fixed.is_some() && self.nodes[b].fixed.is_some();
        !both_fixed
            && (0..self.nodes[a].neighbours.len())
                .all(|index| self.find(self.nodes[a].neighbours[index]) != b)
    }

    fn find(&mut self, mut temp: usize) -> usize {
        while let Some(parent) = self.nodes[temp].merged_into {
            self.nodes[temp].merged_into = self.nodes[parent].merged_into.or(Some(parent));
            temp = parent;
        }
        temp
    }

    fn in_order_of_appearance(&mut self) -> Vec<usize> {
        let mut seen = vec![false; self.nodes.len()];
        let classes = std::mem::take(&mut self.appearances).into_iter().map(|temp| self.find(temp));
        classes.filter(|&class| !std::mem::replace(&mut seen[class], true)).collect()
    }

    /// `first_clear` is the first slot that no argument can have filled.
    fn colour(&mut self, order: &[usize], first_clear: Option<usize>) -> Vec<usize> {
        let classes: Vec<usize> = (0..self.nodes.len()).map(|temp| self.find(temp)).collect();
        let mut slots: Vec<Option<usize>> = self.nodes.iter().map(|node| node.fixed).collect();
        let mut untouched = first_clear.unwrap_or(MAX_LOCALS);
        let mut taken = Vec::new();
        for &class in order {
            let node = &self.nodes[class];
            let slot = node.fixed.unwrap_or_else(|| {
                if node.starts_as_zero && untouched < MAX_LOCALS {
                    return untouched;
                }
                taken.clear();
                taken.extend(node.neighbours.iter().filter_map(|&other| slots[classes[other]]));
                taken.sort_unstable();
                taken.dedup();
                taken.iter().enumerate().take_while(|&(slot, &used)| slot == used).count()
            });
            slots[class] = Some(slot);
            untouched = untouched.max(slot + 1);
        }
        classes.into_iter().map(|class| slots[class].unwrap_or(0)).collect()
    }
}

/// The operand whose slot the result should share, and the bytes that this saves.
fn affinity(instr: &Instr) -> Option<(u64, usize)> {
    match (instr.opcode, &instr.args[..]) {
        (Opcode::Store, [source]) => Some((3, source.temp()?)),
        (Opcode::Add | Opcode::Sub, [source, Value::Number(1)]) => Some((2, source.temp()?)),
        _ => None,
    }
}

fn temp(index: usize) -> Value {
    Value::Temp(index as u32)
}
