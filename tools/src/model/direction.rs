//! The ways out of a room.

/// Opposites are side by side.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Direction {
    North,
    South,
    East,
    West,
    Northeast,
    Southwest,
    Northwest,
    Southeast,
    Up,
    Down,
    Inside,
    Outside,
}

/// With the library's keys, in the same order.
const DIRECTIONS: [(Direction, &str); 12] = [
    (Direction::North, "north"),
    (Direction::South, "south"),
    (Direction::East, "east"),
    (Direction::West, "west"),
    (Direction::Northeast, "northeast"),
    (Direction::Southwest, "southwest"),
    (Direction::Northwest, "northwest"),
    (Direction::Southeast, "southeast"),
    (Direction::Up, "up"),
    (Direction::Down, "down"),
    (Direction::Inside, "inside"),
    (Direction::Outside, "outside"),
];

impl Direction {
    pub fn all() -> impl Iterator<Item = Direction> {
        DIRECTIONS.into_iter().map(|entry| entry.0)
    }

    pub(super) fn named(key: &str) -> Option<Direction> {
        Direction::all().find(|direction| direction.name() == key)
    }

    /// As the author writes it, without its colon.
    pub fn name(self) -> &'static str {
        DIRECTIONS[self as usize].1
    }

    pub fn opposite(self) -> Direction {
        DIRECTIONS[self as usize ^ 1].0
    }
}
