//! Sorts each row so that few lines cross, by sweeping down and up as Sugiyama's method does.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::grid::Grid;

const SWEEPS: usize = 8;

/// Sweeps soon get stuck, so they start again from other orders: fewer, the more slots there are.
const MOST_STARTS: usize = 40;
const EFFORT: usize = 20_000;

pub fn untangle(grid: &mut Grid) {
    let (mut best, mut fewest) = (grid.rows.clone(), crossings(grid));
    for start in 0..(EFFORT / grid.slots.len().max(1)).clamp(1, MOST_STARTS) {
        if fewest == 0 {
            break;
        }
        if start > 0 {
            for row in &mut grid.rows {
                row.sort_by_key(|&slot| xxh3_64_with_seed(&(slot as u64).to_le_bytes(), start as u64));
            }
        }
        for pass in 0..SWEEPS {
            sweep(grid, (start + pass) % 2 == 0);
            swap_neighbours(grid);
            let count = crossings(grid);
            if count < fewest {
                (best, fewest) = (grid.rows.clone(), count);
            }
        }
    }
    grid.rows = best;
}

/// Sorts each row by the mean column of what its slots are joined to in the row before.
fn sweep(grid: &mut Grid, is_downward: bool) {
    let mut columns = grid.columns();
    let count = grid.rows.len();
    for step in 1..count {
        let row = &mut grid.rows[if is_downward { step } else { count - 1 - step }];
        // A slot that is joined to nothing there keeps its column.
        let (mut places, mut movers) = (Vec::new(), Vec::new());
        for (column, &slot) in row.iter().enumerate() {
            let others = if is_downward { &grid.slots[slot].above } else { &grid.slots[slot].below };
            if !others.is_empty() {
                let sum: usize = others.iter().map(|&other| columns[other]).sum();
                places.push(column);
                movers.push((sum as f32 / others.len() as f32, slot));
            }
        }
        movers.sort_by(|one, other| one.0.total_cmp(&other.0));
        for (column, (_, slot)) in places.into_iter().zip(movers) {
            row[column] = slot;
            columns[slot] = column;
        }
    }
}

/// Each swap undoes a crossing, so this ends.
fn swap_neighbours(grid: &mut Grid) {
    let mut columns = grid.columns();
    for row in &mut grid.rows {
        let mut column = 1;
        while column < row.len() {
            let (left, right) = (&grid.slots[row[column - 1]], &grid.slots[row[column]]);
            let now =
                crossed(&left.above, &right.above, &columns) + crossed(&left.below, &right.below, &columns);
            let then =
                crossed(&right.above, &left.above, &columns) + crossed(&right.below, &left.below, &columns);
            if then < now {
                columns.swap(row[column - 1], row[column]);
                row.swap(column - 1, column);
                column = (column - 1).max(1);
            } else {
                column += 1;
            }
        }
    }
}

pub fn crossings(grid: &Grid) -> usize {
    let (columns, mut count) = (grid.columns(), 0);
    for row in &grid.rows {
        let mut ends_so_far = Vec::new();
        for &slot in row {
            count += crossed(&ends_so_far, &grid.slots[slot].below, &columns);
            ends_so_far.extend(&grid.slots[slot].below);
        }
    }
    count
}

/// How often lines from the left cross lines from the right, given their far ends.
fn crossed(from_left: &[usize], from_right: &[usize], columns: &[usize]) -> usize {
    let mut count = 0;
    for &right in from_right {
        count += from_left.iter().filter(|&&left| columns[left] > columns[right]).count();
    }
    count
}
