//! Points on a grid. `y` grows down the page.

use std::ops::{Add, Mul, Neg, Sub};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Point {
    pub x: i32,
    pub y: i32,
}

impl Point {
    pub const ZERO: Point = Point::new(0, 0);

    /// The eight steps to a neighbour, clockwise from north.
    pub const STEPS: [Point; 8] = [
        Point::new(0, -1),
        Point::new(1, -1),
        Point::new(1, 0),
        Point::new(1, 1),
        Point::new(0, 1),
        Point::new(-1, 1),
        Point::new(-1, 0),
        Point::new(-1, -1),
    ];

    pub const fn new(x: i32, y: i32) -> Point {
        Point { x, y }
    }

    pub fn signum(self) -> Point {
        Point::new(self.x.signum(), self.y.signum())
    }

    /// How many steps away it is, if a diagonal is one.
    pub fn steps(self) -> i32 {
        self.x.abs().max(self.y.abs())
    }

    /// How many steps away it is, if a diagonal is two.
    pub fn blocks(self) -> i32 {
        self.x.abs() + self.y.abs()
    }

    /// The points nearest the straight line to `end`, without its ends.
    pub fn towards(self, end: Point) -> impl Iterator<Item = Point> {
        let (gap, count) = (end - self, (end - self).steps());
        let part = move |length: i32, step: i32| (2 * length * step + count).div_euclid(2 * count);
        (1..count).map(move |step| self + Point::new(part(gap.x, step), part(gap.y, step)))
    }
}

/// The top left and bottom right corners of the least rectangle that holds some points.
pub fn bounds(points: impl IntoIterator<Item = Point>) -> (Point, Point) {
    let corners = points.into_iter().map(|point| (point, point));
    let join = |(least, most): (Point, Point), (point, _): (Point, Point)| {
        (
            Point::new(least.x.min(point.x), least.y.min(point.y)),
            Point::new(most.x.max(point.x), most.y.max(point.y)),
        )
    };
    corners.reduce(join).unwrap_or_default()
}

/// Every point that is no further from the origin, along either axis, than `corner`.
pub fn within(corner: Point) -> impl Iterator<Item = Point> {
    (-corner.y..=corner.y).flat_map(move |y| (-corner.x..=corner.x).map(move |x| Point::new(x, y)))
}

/// The points that are exactly `radius` steps from the origin.
pub fn ring(radius: i32) -> impl Iterator<Item = Point> {
    (-radius..=radius).flat_map(move |y| {
        let stride = if y.abs() == radius { 1 } else { 2 * radius as usize };
        (-radius..=radius).step_by(stride).map(move |x| Point::new(x, y))
    })
}

impl Add for Point {
    type Output = Point;

    fn add(self, other: Point) -> Point {
        Point::new(self.x + other.x, self.y + other.y)
    }
}

impl Sub for Point {
    type Output = Point;

    fn sub(self, other: Point) -> Point {
        Point::new(self.x - other.x, self.y - other.y)
    }
}

impl Neg for Point {
    type Output = Point;

    fn neg(self) -> Point {
        Point::ZERO - self
    }
}

impl Mul<i32> for Point {
    type Output = Point;

    fn mul(self, factor: i32) -> Point {
        Point::new(self.x * factor, self.y * factor)
    }
}
