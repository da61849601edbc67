//! A puzzle dependency chart: what must be done before what, from the top of the page down.
//!
//! `rows` drops the arrows that others imply and puts each box in a row. `grid` gives an arrow a slot
//! in each row that it passes, `order` sorts the rows so that few arrows cross, `place` spaces them
//! out, and `svg` draws it all.

mod grid;
mod order;
mod place;
mod rows;
mod svg;
#[cfg(test)]
mod tests;

pub struct Chart {
    pub title: String,
    /// In the order of the winning route.
    pub boxes: Vec<Puzzle>,
}

pub struct Puzzle {
    pub commands: Vec<String>,
    pub room: String,
    pub sort: Sort,
    /// Earlier boxes, by their indexes. It may name those that it needs only by way of others.
    pub needs: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    /// It gets a thing.
    Find,
    /// It changes the world.
    Deed,
    /// It first reaches a place.
    Passage,
    Win,
}

impl Chart {
    pub fn svg(&self) -> String {
        let arrows = rows::Arrows::new(&self.boxes);
        let mut grid = grid::Grid::new(&arrows, &arrows.rows());
        order::untangle(&mut grid);
        svg::write(self, &arrows, &grid, &place::centres(&grid))
    }
}

pub fn is_our_chart(text: &str) -> bool {
    crate::map::is_ours(text) && text.contains("\n.need { ")
}
