//! A game's rooms and the ways between them, and drawing them.
//!
//! `links` pairs the exits that lead to each other. `floors` lays out each set of rooms that compass
//! directions join, `place` puts those sets on one grid, `route` finds a line for each link, and
//! `svg` draws it all.

mod dot;
mod floors;
pub(crate) mod geometry;
pub(crate) mod labels;
mod links;
mod place;
mod route;
pub(crate) mod svg;

pub use dot::write as dot;
use geometry::Point;
pub use svg::write as svg;

use crate::model::Direction;

pub struct Map {
    title: Option<String>,
    rooms: Vec<Room>,
    links: Vec<Link>,
    stubs: Vec<Stub>,
}

struct Room {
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

/// How a direction is drawn.
trait Compass {
    fn label(self) -> &'static str;

    /// The step on a page. Up, down, in and out have none.
    fn step(self) -> Option<Point>;

    /// 1 for up, -1 for down, and otherwise 0.
    fn climb(self) -> i32;
}

impl Compass for Direction {
    fn label(self) -> &'static str {
        match self {
            Direction::North => "N",
            Direction::South => "S",
            Direction::East => "E",
            Direction::West => "W",
            Direction::Northeast => "NE",
            Direction::Southwest => "SW",
            Direction::Northwest => "NW",
            Direction::Southeast => "SE",
            Direction::Up => "up",
            Direction::Down => "down",
            Direction::Inside => "in",
            Direction::Outside => "out",
        }
    }

    fn step(self) -> Option<Point> {
        Some(match self {
            Direction::North => Point::new(0, -1),
            Direction::South => Point::new(0, 1),
            Direction::East => Point::new(1, 0),
            Direction::West => Point::new(-1, 0),
            Direction::Northeast => Point::new(1, -1),
            Direction::Southwest => Point::new(-1, 1),
            Direction::Northwest => Point::new(-1, -1),
            Direction::Southeast => Point::new(1, 1),
            Direction::Up | Direction::Down | Direction::Inside | Direction::Outside => return None,
        })
    }

    fn climb(self) -> i32 {
        i32::from(self == Direction::Up) - i32::from(self == Direction::Down)
    }
}

impl Way {
    fn directions(self) -> impl Iterator<Item = Direction> {
        let others = Direction::all().filter(move |&it| self.synonyms >> it as u16 & 1 != 0);
        [self.direction].into_iter().chain(others)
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
