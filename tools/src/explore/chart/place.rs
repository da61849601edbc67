//! How far across the page each slot goes.
//!
//! Slots that should be in a straight line are tied into a stack, which moves as one. Stacks are then
//! drawn towards what they are joined to, and pushed apart where they overlap, until they settle.

use std::collections::BTreeMap;

use super::grid::{Grid, Slot};

pub const BOX_WIDTH: i32 = 156;
const BOX_GAP: i32 = 22;
const LINE_GAP: i32 = 16;

const ROUNDS: usize = 300;

/// A pull to the middle, without which a long chart wanders sideways. A line pulls with 1.
const GRAVITY: f32 = 0.15;

/// Two stacks that are neighbours in some row, and the least distance between their centres.
struct Spacing {
    left: usize,
    right: usize,
    least: f32,
}

/// In pixels, from no edge in particular.
pub fn centres(grid: &Grid) -> Vec<i32> {
    let breadth_of = |row: &Vec<usize>| row.iter().map(|&slot| breadth(&grid.slots[slot])).sum();
    let widest_row: i32 = grid.rows.iter().map(breadth_of).max().unwrap_or(0);
    // Tall stacks that lean on one another spread far sideways, so they are cut until the chart is narrow.
    let mut tallest = grid.rows.len().max(1);
    loop {
        let centres = settle(grid, &stacks(grid, tallest));
        let spread = centres.iter().max().unwrap_or(&0) - centres.iter().min().unwrap_or(&0);
        if tallest == 1 || spread <= widest_row * 3 / 2 {
            return centres;
        }
        tallest /= 2;
    }
}

fn settle(grid: &Grid, stacks: &[usize]) -> Vec<i32> {
    let spacings = spacings(grid, stacks);
    let mut pulls: BTreeMap<usize, Vec<usize>> = stacks.iter().map(|&stack| (stack, Vec::new())).collect();
    for (slot, &stack) in grid.slots.iter().zip(stacks) {
        let others = slot.above.iter().chain(&slot.below).map(|&other| stacks[other]);
        pulls.entry(stack).or_default().extend(others.filter(|&other| other != stack));
    }
    let mut places = vec![0.0; stacks.len()];
    for _ in 0..ROUNDS {
        let before = places.clone();
        for (&stack, others) in &pulls {
            let sum: f32 = others.iter().map(|&other| before[other]).sum();
            places[stack] = before[stack].midpoint(sum / (others.len() as f32 + GRAVITY));
        }
        push_apart(&mut places, &spacings);
    }
    stacks.iter().map(|&stack| places[stack].round() as i32).collect()
}

/// Names each slot's stack by the slot at its top. No two stacks cross.
fn stacks(grid: &Grid, tallest: usize) -> Vec<usize> {
    let columns = grid.columns();
    let mut stacks = Vec::from_iter(0..grid.slots.len());
    for (number, row) in grid.rows.iter().enumerate() {
        if number % tallest == 0 {
            continue;
        }
        let mut lines = Vec::new();
        for &lower in row {
            for &upper in &grid.slots[lower].above {
                lines.extend(rank(grid, upper, lower, &columns).map(|rank| (rank, upper, lower)));
            }
        }
        lines.sort_unstable();
        let mut tied: Vec<(usize, usize)> = Vec::new();
        for (_, upper, lower) in lines {
            let is_clear = |&(other_upper, other_lower): &(usize, usize)| {
                let side = columns[upper].cmp(&columns[other_upper]);
                side.is_ne() && side == columns[lower].cmp(&columns[other_lower])
            };
            if tied.iter().all(is_clear) {
                tied.push((upper, lower));
                stacks[lower] = stacks[upper];
            }
        }
    }
    stacks
}

/// How a line ranks among those that should be upright, the least first.
fn rank(grid: &Grid, upper: usize, lower: usize, columns: &[usize]) -> Option<u8> {
    let (top, bottom) = (&grid.slots[upper], &grid.slots[lower]);
    let is_middle = |slot: usize, among: &[usize]| {
        2 * among.iter().filter(|&&other| columns[other] < columns[slot]).count() + 1 == among.len()
    };
    if !top.is_box && !bottom.is_box {
        Some(0)
    } else if is_middle(lower, &top.below) && is_middle(upper, &bottom.above) {
        Some(if top.is_box && bottom.is_box { 1 } else { 2 })
    } else {
        None
    }
}

/// Every spacing to the left of a stack comes before any to its right.
fn spacings(grid: &Grid, stacks: &[usize]) -> Vec<Spacing> {
    let mut to_the_right = vec![BTreeMap::new(); stacks.len()];
    let mut unmet = vec![0; stacks.len()];
    for pair in grid.rows.iter().flat_map(|row| row.windows(2)) {
        let (left, right) = (stacks[pair[0]], stacks[pair[1]]);
        let least = to_the_right[left].entry(right).or_insert_with(|| {
            unmet[right] += 1;
            0
        });
        *least = (breadth(&grid.slots[pair[0]]) / 2 + breadth(&grid.slots[pair[1]]) / 2).max(*least);
    }
    let mut ready = Vec::from_iter((0..stacks.len()).filter(|&stack| unmet[stack] == 0));
    let mut spacings = Vec::new();
    while let Some(left) = ready.pop() {
        for (&right, &least) in &to_the_right[left] {
            spacings.push(Spacing { left, right, least: least as f32 });
            unmet[right] -= 1;
            if unmet[right] == 0 {
                ready.push(right);
            }
        }
    }
    spacings
}

fn breadth(slot: &Slot) -> i32 {
    if slot.is_box { BOX_WIDTH + BOX_GAP } else { LINE_GAP }
}

/// Pushing only to the right leaves no overlap, as does pushing only to the left. So does their mean.
fn push_apart(places: &mut [f32], spacings: &[Spacing]) {
    let mut rightward = places.to_vec();
    for &Spacing { left, right, least } in spacings {
        rightward[right] = rightward[right].max(rightward[left] + least);
    }
    for &Spacing { left, right, least } in spacings.iter().rev() {
        places[left] = places[left].min(places[right] - least);
    }
    for (place, other) in places.iter_mut().zip(rightward) {
        *place = place.midpoint(other);
    }
}
