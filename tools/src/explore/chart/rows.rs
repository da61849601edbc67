//! Which arrows are drawn, and which row each box is in.

use super::Puzzle;

/// More boxes than this side by side would be too wide to read.
const MOST_IN_A_ROW: usize = 7;

/// The needs that no chain of others implies.
pub struct Arrows {
    /// For each box, those that it needs.
    pub into: Vec<Vec<usize>>,
    /// For each box, those that need it.
    pub out_of: Vec<Vec<usize>>,
}

impl Arrows {
    pub fn new(boxes: &[Puzzle]) -> Arrows {
        let count = boxes.len();
        let mut arrows = Arrows { into: vec![Vec::new(); count], out_of: vec![Vec::new(); count] };
        let mut ancestors: Vec<Vec<bool>> = Vec::new();
        for (to, puzzle) in boxes.iter().enumerate() {
            let mut is_implied = vec![false; to];
            // Only a later need can imply an earlier one.
            for from in (0..to).rev() {
                if is_implied[from] || !puzzle.needs.contains(&from) {
                    continue;
                }
                is_implied[from] = true;
                for (implied, &is_ancestor) in is_implied.iter_mut().zip(&ancestors[from]) {
                    *implied |= is_ancestor;
                }
                arrows.into[to].push(from);
                arrows.out_of[from].push(to);
            }
            ancestors.push(is_implied);
        }
        arrows
    }

    /// A box goes just above the first that needs it, unless that would stretch more arrows than it
    /// shortened.
    pub fn rows(&self) -> Vec<usize> {
        let count = self.into.len();
        // Both count from the bottom.
        let (mut heights, mut sizes) = (vec![0; count], vec![0; count]);
        for index in (0..count).rev() {
            let mut height = self.out_of[index].iter().map(|&to| heights[to] + 1).max().unwrap_or(0);
            while sizes[height] == MOST_IN_A_ROW {
                height += 1;
            }
            heights[index] = height;
            sizes[height] += 1;
        }
        for index in 0..count {
            if self.into[index].len() <= self.out_of[index].len() {
                continue;
            }
            let ceiling = self.into[index].iter().map(|&from| heights[from]).min().unwrap_or(0);
            if let Some(height) = (heights[index]..ceiling).rfind(|&it| sizes[it] < MOST_IN_A_ROW) {
                sizes[heights[index]] -= 1;
                sizes[height] += 1;
                heights[index] = height;
            }
        }
        // A row may have been left empty.
        heights.iter().map(|&height| sizes[height + 1..].iter().filter(|&&size| size > 0).count()).collect()
    }
}
