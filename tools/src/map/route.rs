//! Finding a line for each link, on a lattice that is finer than the grid of rooms.
//!
//! A compass exit leaves its room at that side or corner. Up, down, in and out, and the head of a
//! one-way arrow, use whichever spare port suits. A line is straight if it can be, and otherwise the
//! cheapest that passes through no room.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::geometry::{Point, within};
use super::{Compass, Link, Map, Way};

/// From a room's centre to its corner, and to the centre of the next room. The gaps are square, so
/// that diagonal neighbours' corners face each other.
pub const HALF_ROOM: Point = Point::new(4, 2);
const PITCH: Point = Point::new(12, 8);

/// From a room's centre, each with the way that it faces.
const SPARE_PORTS: [(Point, Point); 8] = [
    (Point::new(2, -2), Point::new(0, -1)),
    (Point::new(2, 2), Point::new(0, 1)),
    (Point::new(-2, -2), Point::new(0, -1)),
    (Point::new(-2, 2), Point::new(0, 1)),
    (Point::new(4, -1), Point::new(1, 0)),
    (Point::new(-4, -1), Point::new(-1, 0)),
    (Point::new(4, 1), Point::new(1, 0)),
    (Point::new(-4, 1), Point::new(-1, 0)),
];

const STEP: i32 = 10;
const DIAGONAL_STEP: i32 = 15;
/// For each eighth of a turn.
const TURN: i32 = 12;
const CROSSING: i32 = 70;
const GRAZING: i32 = 6;
/// A line that costs more is too long or too tangled to follow by eye.
const DEAREST: i32 = 1100;
const MOST_VISITS: usize = 12_000;

/// Where a line meets a room, and the way that it leaves.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Port {
    pub at: Point,
    pub facing: Point,
}

pub enum Route {
    /// Every point of it, from `from` to `to`.
    Line(Vec<Point>),
    /// It is drawn as two ends with one number.
    Broken(Port, Port),
}

pub struct Routes {
    pub centres: Vec<Point>,
    /// In the order of the map's own lists.
    pub links: Vec<Route>,
    pub stubs: Vec<Port>,
}

#[derive(Default)]
struct Lattice {
    centres: Vec<Point>,
    cells: FxHashSet<Point>,
    /// The points that a line or a mark has, or that one will need.
    used: FxHashSet<Point>,
    /// The points of labels, which no other line should cross.
    marked: FxHashSet<Point>,
}

impl Routes {
    pub fn find(map: &Map, cells: &[Point]) -> Routes {
        let centres = cells.iter().map(|cell| Point::new(cell.x * PITCH.x, cell.y * PITCH.y)).collect();
        let mut lattice = Lattice { centres, cells: cells.iter().copied().collect(), ..Lattice::default() };
        let ends = map.links.iter().flat_map(|link| [(link.from, Some(link.out)), (link.to, link.back)]);
        for (room, way) in ends.chain(map.stubs.iter().map(|stub| (stub.room, Some(stub.way)))) {
            if let Some(step) = way.and_then(|way| way.direction.step()) {
                let port = lattice.compass_port(room, step);
                lattice.used.extend([port.at, port.at + step]);
            }
        }

        let mut links: Vec<_> = map.links.iter().map(|link| lattice.straight(link)).collect();
        let (pointed, others): (Vec<_>, Vec<_>) =
            (0..map.stubs.len()).partition(|&it| map.stubs[it].way.direction.step().is_some());
        let mut stubs = vec![None; map.stubs.len()];
        let mut place_stubs = |lattice: &mut Lattice, indices: Vec<usize>| {
            for index in indices {
                stubs[index] = Some(lattice.dead_end(map.stubs[index].room, Some(map.stubs[index].way)));
            }
        };
        place_stubs(&mut lattice, pointed);
        let mut bent: Vec<_> = (0..links.len()).filter(|&index| links[index].is_none()).collect();
        bent.sort_by_key(|&index| (cells[map.links[index].to] - cells[map.links[index].from]).blocks());
        for index in bent {
            links[index] = Some(lattice.bent(&map.links[index]));
        }
        place_stubs(&mut lattice, others);
        Routes {
            centres: lattice.centres,
            links: links.into_iter().flatten().collect(),
            stubs: stubs.into_iter().flatten().collect(),
        }
    }
}

impl Lattice {
    fn compass_port(&self, room: usize, step: Point) -> Port {
        Port { at: self.centres[room] + Point::new(step.x * HALF_ROOM.x, step.y * HALF_ROOM.y), facing: step }
    }

    /// The ports that an end of a link may use. With no `way`, it is the head of an arrow.
    fn ports(&self, room: usize, way: Option<Way>) -> Vec<Port> {
        if let Some(step) = way.and_then(|way| way.direction.step()) {
            return vec![self.compass_port(room, step)];
        }
        let mut all: Vec<_> =
            SPARE_PORTS.map(|(at, facing)| Port { at: self.centres[room] + at, facing }).into();
        all.extend(Point::STEPS.iter().filter(|_| way.is_none()).map(|&step| self.compass_port(room, step)));
        let is_free = |port: &&Port| !self.used.contains(&(port.at + port.facing));
        let free: Vec<_> = all.iter().filter(is_free).copied().collect();
        if free.is_empty() { all } else { free }
    }

    /// Whether a point is in a room, or within `margin` of one.
    fn is_in_room(&self, point: Point, margin: i32) -> bool {
        let nearest = |at: i32, pitch: i32| (at + pitch / 2).div_euclid(pitch);
        let cell = Point::new(nearest(point.x, PITCH.x), nearest(point.y, PITCH.y));
        (point.x - cell.x * PITCH.x).abs() <= HALF_ROOM.x + margin
            && (point.y - cell.y * PITCH.y).abs() <= HALF_ROOM.y + margin
            && self.cells.contains(&cell)
    }

    fn straight(&mut self, link: &Link) -> Option<Route> {
        let step = link.out.direction.step()?;
        let (start, end) = (self.compass_port(link.from, step).at, self.compass_port(link.to, -step).at);
        let is_faced = match link.back {
            Some(back) => back.direction.step() == Some(-step),
            None => !self.used.contains(&end),
        };
        let gap = end - start;
        if !is_faced || gap != step * gap.steps() || start.towards(end).any(|point| self.is_in_room(point, 0))
        {
            return None;
        }
        Some(self.claim(link, [start].into_iter().chain(start.towards(end)).chain([end]).collect()))
    }

    fn bent(&mut self, link: &Link) -> Route {
        match self.search(&self.ports(link.from, Some(link.out)), &self.ports(link.to, link.back)) {
            Some(points) => self.claim(link, points),
            None => {
                Route::Broken(self.dead_end(link.from, Some(link.out)), self.dead_end(link.to, link.back))
            }
        }
    }

    fn claim(&mut self, link: &Link, points: Vec<Point>) -> Route {
        self.used.extend(&points);
        for (way, point) in [(Some(link.out), points[1]), (link.back, points[points.len() - 2])] {
            if way.and_then(Way::tag).is_some() {
                self.marked.extend(within(Point::new(1, 0)).map(|offset| point + offset));
            }
        }
        self.marked.extend(link.door.as_ref().map(|_| points[points.len() / 2]));
        Route::Line(points)
    }

    /// A port for a short line that ends in a mark.
    fn dead_end(&mut self, room: usize, way: Option<Way>) -> Port {
        let climb = way.map_or(0, |way| way.direction.climb());
        let crowding = |port: &Port| {
            let around = within(Point::new(1, 1)).map(|offset| port.at + port.facing * 2 + offset);
            let others = around.filter(|point| self.used.contains(point)).count() as i32;
            3 * others + climb * port.facing.y + 2 * port.facing.x.abs()
        };
        let port = self.ports(room, way).into_iter().min_by_key(crowding).expect("a room has ports");
        let points = [port.at + port.facing, port.at + port.facing * 2];
        self.used.extend(points);
        self.marked.extend(points);
        port
    }

    /// A*, over each point with the heading by which it is reached.
    fn search(&self, starts: &[Port], ends: &[Port]) -> Option<Vec<Point>> {
        let heading_of = |step: Point| Point::STEPS.iter().position(|&it| it == step).unwrap_or_default();
        let estimate = |point: Point| {
            let to_end = |end: &Port| {
                let gap = end.at + end.facing - point;
                STEP * gap.steps() + (DIAGONAL_STEP - STEP) * (gap.blocks() - gap.steps())
            };
            ends.iter().map(to_end).min().unwrap_or_default()
        };
        let mut came_from = FxHashMap::default();
        let mut open = BinaryHeap::new();
        for port in starts {
            let state = (port.at + port.facing, heading_of(port.facing));
            open.push(Reverse((estimate(state.0), 0, state, (port.at, state.1))));
        }
        while let Some(Reverse((total, cost, state @ (point, heading), before))) = open.pop() {
            if total > DEAREST || came_from.len() > MOST_VISITS {
                break;
            }
            if came_from.contains_key(&state) {
                continue;
            }
            came_from.insert(state, before);
            if self.is_in_room(point, 0) {
                let states = std::iter::successors(Some(state), |state| came_from.get(state).copied());
                let mut points: Vec<_> = states.map(|state| state.0).collect();
                points.reverse();
                return Some(points);
            }
            for turn in -2..=2_i32 {
                let heading = (heading as i32 + turn).rem_euclid(8) as usize;
                let step = Point::STEPS[heading];
                let Some(price) = self.price(point, step, ends) else { continue };
                let (next, cost) = (point + step, cost + price + TURN * turn.abs());
                let left = if self.is_in_room(next, 0) { 0 } else { estimate(next) };
                open.push(Reverse((cost + left, cost, (next, heading), state)));
            }
        }
        None
    }

    /// The cost of one step, unless it enters a room by anything but one of `ends`.
    fn price(&self, point: Point, step: Point, ends: &[Port]) -> Option<i32> {
        let next = point + step;
        if self.is_in_room(next, 0) {
            return ends.contains(&Port { at: next, facing: -step }).then_some(0);
        }
        if ends.iter().any(|end| end.at + end.facing == next) {
            return Some(if step.blocks() == 2 { DIAGONAL_STEP } else { STEP });
        }
        let corners = [point + Point::new(step.x, 0), point + Point::new(0, step.y)];
        let prices = [
            (true, if step.blocks() == 2 { DIAGONAL_STEP } else { STEP }),
            (self.used.contains(&next), CROSSING),
            (step.blocks() == 2 && corners.iter().all(|corner| self.used.contains(corner)), CROSSING),
            // To run along another line is worse than to cross it.
            (self.used.contains(&next) && self.used.contains(&point), 2 * CROSSING),
            (self.marked.contains(&next), 3 * CROSSING),
            (self.is_in_room(next, 1), GRAZING),
        ];
        Some(prices.iter().filter(|price| price.0).map(|price| price.1).sum())
    }
}
