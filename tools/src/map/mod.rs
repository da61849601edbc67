//! A game's rooms and the ways between them, and drawing them.
//!
//! `exits` works out where each exit leads. `floors` lays out each set of rooms that compass
//! directions join, `place` puts those sets on one grid, `route` finds a line for each link, and
//! `svg` draws it all.

mod dot;
mod exits;
mod floors;
mod geometry;
mod labels;
mod place;
mod route;
mod svg;

pub use dot::write as dot;
use geometry::Point;
pub use svg::write as svg;

pub struct Map {
    pub title: Option<String>,
    pub rooms: Vec<Room>,
    links: Vec<Link>,
    stubs: Vec<Stub>,
}

pub struct Room {
    id: String,
    /// With the identifier after it, if another room has the same.
    name: String,
    is_dark: bool,
    is_start: bool,
}

/// An exit from one room to another, together with the exit that comes back, if there is one.
struct Link {
    /// Rooms, by their places in the map's list.
    from: usize,
    to: usize,
    out: Way,
    back: Option<Way>,
    door: Option<Door>,
}

#[derive(Clone, Copy)]
struct Way {
    direction: Direction,
    is_conditional: bool,
    /// A bit for each of up, down, in and out that goes the same way.
    synonyms: u16,
}

#[derive(Clone)]
struct Door {
    name: String,
    is_locked: bool,
}

/// An exit that leads to no other room.
struct Stub {
    room: usize,
    way: Way,
    end: StubEnd,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum StubEnd {
    /// It only prints a text.
    Refusal,
    /// It is an expression, and could lead anywhere.
    Unknown,
    SameRoom,
}

/// A place in `DIRECTIONS`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Direction(usize);

/// The key, the label, and the step on a page. Opposites are side by side.
const DIRECTIONS: [(&str, &str, Option<Point>); 12] = [
    ("north", "N", Some(Point::new(0, -1))),
    ("south", "S", Some(Point::new(0, 1))),
    ("east", "E", Some(Point::new(1, 0))),
    ("west", "W", Some(Point::new(-1, 0))),
    ("northeast", "NE", Some(Point::new(1, -1))),
    ("southwest", "SW", Some(Point::new(-1, 1))),
    ("northwest", "NW", Some(Point::new(-1, -1))),
    ("southeast", "SE", Some(Point::new(1, 1))),
    ("up", "up", None),
    ("down", "down", None),
    ("inside", "in", None),
    ("outside", "out", None),
];

impl Direction {
    fn named(key: &str) -> Option<Direction> {
        DIRECTIONS.iter().position(|direction| direction.0 == key).map(Direction)
    }

    fn name(self) -> &'static str {
        DIRECTIONS[self.0].0
    }

    fn label(self) -> &'static str {
        DIRECTIONS[self.0].1
    }

    /// Up, down, in and out have none.
    fn step(self) -> Option<Point> {
        DIRECTIONS[self.0].2
    }

    fn opposite(self) -> Direction {
        Direction(self.0 ^ 1)
    }

    /// 1 for up, -1 for down, and otherwise 0.
    fn climb(self) -> i32 {
        i32::from(self.name() == "up") - i32::from(self.name() == "down")
    }
}

impl Way {
    fn directions(self) -> impl Iterator<Item = Direction> {
        let others = (0..DIRECTIONS.len()).filter(move |index| self.synonyms >> index & 1 != 0);
        [self.direction].into_iter().chain(others.map(Direction))
    }

    /// The labels of the directions that a line's own course cannot show.
    fn tag(self) -> Option<String> {
        let labels: Vec<_> =
            self.directions().filter(|it| it.step().is_none()).map(Direction::label).collect();
        (!labels.is_empty()).then(|| labels.join("/"))
    }

    fn name(self) -> String {
        self.directions().map(Direction::name).collect::<Vec<_>>().join(" or ")
    }
}

impl Link {
    /// Which way `to` should lie from `from`, by the compass.
    fn bearing(&self) -> Option<Point> {
        let back = self.back.and_then(|back| back.direction.step()).map(|step| -step);
        match (self.out.direction.step(), back) {
            // A way that goes north and comes back west has turned a corner.
            (Some(out), Some(back)) if out + back != Point::ZERO => Some((out + back).signum()),
            (out, back) => out.or(back),
        }
    }
}

/// Whether the text is a map in either form, as any release draws it.
pub fn is_ours(text: &str) -> bool {
    text.starts_with("<svg ") && text.contains("<rect class=\"paper\" ")
        || text.starts_with("digraph ")
            && text.contains("node [shape=box, style=rounded, fontname=Helvetica]")
}
