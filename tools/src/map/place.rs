//! Putting every room in a cell of one grid. A floor goes near those that it has stairs to, and
//! parts of the map that nothing joins go side by side.

use std::collections::{HashMap, HashSet, VecDeque};

use super::floors::{self, Bearing};
use super::geometry::{Point, bounds, ring};
use super::{Compass, Link, Map};

/// How much further to look for a better place for a floor, in cells, once one is found.
const SEARCH: i32 = 3;

/// Rooms that have their cells.
#[derive(Default)]
struct Island {
    rooms: Vec<usize>,
    occupied: HashSet<Point>,
    /// The cells that links pass through.
    crossed: HashSet<Point>,
}

/// The cell of each room.
pub fn cells(map: &Map) -> Vec<Point> {
    let mut links_of = vec![Vec::new(); map.rooms.len()];
    for link in &map.links {
        links_of[link.from].push(link);
        links_of[link.to].push(link);
    }
    let mut cells = vec![None; map.rooms.len()];
    let mut islands = Vec::new();
    let start = map.rooms.iter().position(|room| room.is_start);
    for first in start.into_iter().chain(0..map.rooms.len()) {
        let (mut island, mut waiting) = (Island::default(), VecDeque::from([first]));
        while let Some(room) = waiting.pop_front() {
            if cells[room].is_none() {
                let floor = Floor::around(room, &links_of);
                waiting.extend(floor.stairs.iter().map(|stair| stair.beyond));
                island.add(&floor, &mut cells);
            }
        }
        islands.extend((!island.rooms.is_empty()).then_some(island));
    }
    let mut cells: Vec<_> = cells.into_iter().map(Option::unwrap_or_default).collect();
    shelve(&islands, &mut cells);
    cells
}

struct Floor {
    rooms: Vec<usize>,
    cells: Vec<Point>,
    crossed: Vec<Point>,
    stairs: Vec<Stair>,
}

/// A link from a floor that has no compass direction.
struct Stair {
    cell: Point,
    beyond: usize,
    /// 1 if it leads up, and -1 if down.
    climb: i32,
}

impl Floor {
    fn around(first: usize, links_of: &[Vec<&Link>]) -> Floor {
        let mut rooms = vec![first];
        let mut numbers = HashMap::from([(first, 0)]);
        let (mut links, mut next) = (Vec::new(), 0);
        while let Some(&room) = rooms.get(next) {
            for &link in links_of[room].iter().filter(|link| link.bearing().is_some()) {
                let other = link.from + link.to - room;
                let number = *numbers.entry(other).or_insert_with(|| {
                    rooms.push(other);
                    rooms.len() - 1
                });
                links.extend((number > next).then_some(link));
            }
            next += 1;
        }
        let bearing = |link: &&Link| {
            let is_firm = link.back.is_some_and(|back| back.direction == link.out.direction.opposite());
            Some(Bearing { from: numbers[&link.from], to: numbers[&link.to], step: link.bearing()?, is_firm })
        };
        let mut bearings: Vec<_> = links.iter().filter_map(bearing).collect();
        bearings.sort_by_key(|bearing| !bearing.is_firm);
        let cells = floors::lay_out(rooms.len(), &bearings);

        let mut stairs = Vec::new();
        for (&room, &cell) in rooms.iter().zip(&cells) {
            for link in links_of[room].iter().filter(|link| link.bearing().is_none()) {
                let climb = link.out.direction.climb() * if link.from == room { 1 } else { -1 };
                stairs.push(Stair { cell, beyond: link.from + link.to - room, climb });
            }
        }
        let crossed = bearings.iter().flat_map(|it| cells[it.from].towards(cells[it.to])).collect();
        Floor { rooms, cells, crossed, stairs }
    }
}

impl Island {
    fn add(&mut self, floor: &Floor, cells: &mut [Option<Point>]) {
        let stairs: Vec<_> =
            floor.stairs.iter().filter_map(|stair| Some((stair, cells[stair.beyond]?))).collect();
        let centre = stairs.first().map_or(Point::ZERO, |(stair, beyond)| *beyond - stair.cell);
        let fitting =
            |radius| ring(radius).map(move |offset| centre + offset).filter(|&it| self.has_room(floor, it));
        let nearest = (0..).find(|&radius| fitting(radius).next().is_some()).unwrap_or_default();
        let offsets = (nearest..=nearest + SEARCH).flat_map(fitting);
        let offset = offsets.min_by_key(|&offset| self.cost(floor, offset, &stairs)).unwrap_or_default();

        for (&room, &cell) in floor.rooms.iter().zip(&floor.cells) {
            cells[room] = Some(cell + offset);
            self.occupied.insert(cell + offset);
        }
        self.rooms.extend(&floor.rooms);
        self.crossed.extend(floor.crossed.iter().map(|&cell| cell + offset));
        self.crossed.extend(stairs.iter().flat_map(|(stair, beyond)| beyond.towards(stair.cell + offset)));
    }

    fn has_room(&self, floor: &Floor, offset: Point) -> bool {
        let is_free = |cell: &Point| !self.occupied.contains(&(*cell + offset));
        floor.cells.iter().chain(&floor.crossed).all(is_free)
            && floor.cells.iter().all(|&cell| !self.crossed.contains(&(cell + offset)))
    }

    /// Stairs should be short and clear and go the right way, and floors should not seem to be one.
    fn cost(&self, floor: &Floor, offset: Point, stairs: &[(&Stair, Point)]) -> i32 {
        let of_stair = |(stair, beyond): &(&Stair, Point)| {
            let (cell, gap) = (stair.cell + offset, *beyond - stair.cell - offset);
            let is_blocked =
                |cell: &Point| self.occupied.contains(cell) || floor.cells.contains(&(*cell - offset));
            let blocked = cell.towards(*beyond).filter(is_blocked).count() as i32;
            let wrong_way = stair.climb.abs() + stair.climb * gap.y.signum();
            3 * gap.blocks() + 6 * blocked + 5 * wrong_way
        };
        let beside = floor.cells.iter().flat_map(|&cell| Point::STEPS.map(|step| cell + offset + step));
        let crowding = beside.filter(|cell| self.occupied.contains(cell)).count() as i32;
        stairs.iter().map(of_stair).sum::<i32>() + crowding
    }
}

/// Sets the islands in rows, on a page that is roughly square.
fn shelve(islands: &[Island], cells: &mut [Point]) {
    let corners: Vec<_> = islands.iter().map(|it| bounds(it.rooms.iter().map(|&room| cells[room]))).collect();
    let sizes = corners.iter().map(|&(least, most)| most - least + Point::new(1, 1));
    let area: i32 = sizes.clone().map(|size| size.x * size.y).sum();
    let width = sizes.clone().map(|size| size.x).fold(area.isqrt().max(4), i32::max);
    let (mut next, mut bottom) = (Point::ZERO, 0);
    for ((island, (least, _)), size) in islands.iter().zip(&corners).zip(sizes) {
        if next.x + size.x > width {
            next = Point::new(0, bottom);
        }
        island.rooms.iter().for_each(|&room| cells[room] = cells[room] - *least + next);
        next.x += size.x;
        bottom = bottom.max(next.y + size.y);
    }
}
