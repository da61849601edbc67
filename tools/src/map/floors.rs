//! Laying out a floor: rooms that compass directions join.
//!
//! A link says, for each axis, that two rooms are level or that one comes before the other. It does
//! not say how far, so links stretch to close a loop or to make room. A link that contradicts
//! earlier ones is left out, and will be drawn bent.

use std::collections::{HashMap, HashSet, VecDeque};

use super::geometry::{Point, ring};

/// `to` lies this way from `from`. Rooms are numbered from 0 within the floor.
#[derive(Clone, Copy)]
pub struct Bearing {
    pub from: usize,
    pub to: usize,
    pub step: Point,
    /// Whether the way back is the opposite one. Any other link may be set aslant.
    pub is_firm: bool,
}

/// The rooms that may be moved in trying to part those that clash, in all. It bounds the time that
/// a great tangle takes; whatever still clashes then is put in the nearest free cell.
const EFFORT: usize = 400_000;
const MOST_TIGHTENINGS: usize = 8;

/// A cell for each room. Earlier bearings win over later ones.
pub fn lay_out(count: usize, bearings: &[Bearing]) -> Vec<Point> {
    let mut axes = [Axis::new(count), Axis::new(count)];
    let (mut kept, mut used_sides) = (Vec::new(), HashSet::new());
    for &bearing @ Bearing { from, to, step, is_firm } in bearings {
        let across = Point::new(step.y, step.x);
        let aslant = [step + across, step - across].into_iter().filter(|_| !is_firm && step.blocks() == 1);
        let fits = |step: &Point| {
            (is_firm || !used_sides.contains(&(from, *step)) && !used_sides.contains(&(to, -*step)))
                && axes[0].allows(from, to, step.x)
                && axes[1].allows(from, to, step.y)
        };
        if let Some(step) = [step].into_iter().chain(aslant).find(fits) {
            axes[0].require(from, to, step.x);
            axes[1].require(from, to, step.y);
            used_sides.extend([(from, step), (to, -step)]);
            kept.push(Bearing { step, ..bearing });
        }
    }
    let wanted = paced(count, &kept, bearings);
    let solve = |axes: &[Axis; 2]| {
        let xs = axes[0].solve(wanted.iter().map(|cell| cell.x));
        let ys = axes[1].solve(wanted.iter().map(|cell| cell.y));
        xs.into_iter().zip(ys).map(|(x, y)| Point::new(x, y)).collect::<Vec<_>>()
    };

    let mut cells = solve(&axes);
    let mut hopeless = HashSet::new();
    for _ in 0..EFFORT / (4 * count) {
        let Some(clash) = clashes(&cells, &kept).into_iter().find(|it| !hopeless.contains(it)) else { break };
        let trials = [(0, 1), (0, -1), (1, 1), (1, -1)].into_iter().filter_map(|(axis, sign)| {
            let (room, ends) = clash;
            ends.iter().all(|&end| axes[axis].allows(end, room, sign)).then(|| {
                let mut trial = axes.clone();
                ends.iter().for_each(|&end| trial[axis].separate(end, room, sign));
                (solve(&trial), trial)
            })
        });
        match trials.min_by_key(|(cells, _)| untidiness(cells, &kept)) {
            Some(best) => (cells, axes) = best,
            None => _ = hopeless.insert(clash),
        }
    }
    let (wished, mut taken): (HashSet<_>, _) = (cells.iter().copied().collect(), HashSet::new());
    for cell in &mut cells {
        if !taken.insert(*cell) {
            let mut nearby = (1..).flat_map(ring).map(|offset| *cell + offset);
            *cell = nearby.find(|it| !wished.contains(it) && taken.insert(*it)).expect("the grid has no end");
        }
    }
    cells
}

/// Where each room would be if every link were one cell long. Those that were kept count first.
fn paced(count: usize, kept: &[Bearing], all: &[Bearing]) -> Vec<Point> {
    let mut neighbours = vec![Vec::new(); count];
    for (is_kept, bearings) in [(true, kept), (false, all)] {
        for &Bearing { from, to, step, .. } in bearings {
            neighbours[from].push((to, step, is_kept));
            neighbours[to].push((from, -step, is_kept));
        }
    }
    let mut cells = vec![None; count];
    let (mut near, mut far) = (VecDeque::from([(0, Point::ZERO)]), Vec::new());
    while let Some((room, cell)) = near.pop_front().or_else(|| far.pop()) {
        if cells[room].is_none() {
            cells[room] = Some(cell);
            for &(next, step, is_kept) in &neighbours[room] {
                if is_kept { near.push_back((next, cell + step)) } else { far.push((next, cell + step)) }
            }
        }
    }
    cells.into_iter().map(Option::unwrap_or_default).collect()
}

/// Each room that is on top of a link, with the link's ends, or on top of a room, with that room twice.
fn clashes(cells: &[Point], bearings: &[Bearing]) -> Vec<(usize, [usize; 2])> {
    let (mut occupants, mut clashes) = (HashMap::new(), Vec::new());
    for (room, cell) in cells.iter().enumerate() {
        clashes.extend(occupants.insert(*cell, room).map(|other| (room, [other, other])));
    }
    for &Bearing { from, to, .. } in bearings {
        let in_the_way = cells[from].towards(cells[to]).filter_map(|cell| occupants.get(&cell));
        clashes.extend(in_the_way.map(|&room| (room, [from, to])));
    }
    clashes
}

fn untidiness(cells: &[Point], bearings: &[Bearing]) -> usize {
    let length: i32 = bearings.iter().map(|it| (cells[it.to] - cells[it.from]).blocks()).sum();
    let passed = bearings.iter().flat_map(|it| cells[it.from].towards(cells[it.to]));
    let mut seen = HashSet::new();
    let crossings = passed.filter(|&cell| !seen.insert(cell)).count();
    length as usize + 3 * crossings + 3 * clashes(cells, bearings).len()
}

/// What is required along one axis. Rooms that are level form a rank, named by one of them.
#[derive(Clone)]
struct Axis {
    rank: Vec<usize>,
    /// For each rank, its rooms, and the rooms that must come after it.
    members: Vec<Vec<usize>>,
    later: Vec<Vec<usize>>,
    /// The orders that links ask for, which should be as short as they can.
    springs: Vec<(usize, usize)>,
}

impl Axis {
    fn new(count: usize) -> Axis {
        Axis {
            rank: (0..count).collect(),
            members: (0..count).map(|room| vec![room]).collect(),
            later: vec![Vec::new(); count],
            springs: Vec::new(),
        }
    }

    /// Whether `to` can be after `from`, level with it or before it, for a `sign` of 1, 0 or -1.
    fn allows(&self, from: usize, to: usize, sign: i32) -> bool {
        match sign {
            _ if self.rank[from] == self.rank[to] => sign == 0,
            1 => !self.precedes(to, from),
            -1 => !self.precedes(from, to),
            _ => !self.precedes(to, from) && !self.precedes(from, to),
        }
    }

    fn precedes(&self, first: usize, second: usize) -> bool {
        let (mut seen, mut unseen) = (vec![false; self.rank.len()], vec![self.rank[first]]);
        while let Some(rank) = unseen.pop() {
            let next = self.later[rank].iter().map(|&room| self.rank[room]);
            unseen.extend(next.filter(|&next| !std::mem::replace(&mut seen[next], true)));
        }
        seen[self.rank[second]]
    }

    fn require(&mut self, from: usize, to: usize, sign: i32) {
        let (kept, merged) = (self.rank[from], self.rank[to]);
        if sign != 0 {
            self.separate(from, to, sign);
            self.springs.push(if sign > 0 { (from, to) } else { (to, from) });
        } else if kept != merged {
            let (members, later) =
                (std::mem::take(&mut self.members[merged]), std::mem::take(&mut self.later[merged]));
            members.iter().for_each(|&room| self.rank[room] = kept);
            self.members[kept].extend(members);
            self.later[kept].extend(later);
        }
    }

    fn separate(&mut self, from: usize, to: usize, sign: i32) {
        let (first, second) = if sign > 0 { (from, to) } else { (to, from) };
        self.later[self.rank[first]].push(second);
    }

    /// Starts each rank where it is wanted, pushes ranks on until all are in order, and takes up the slack.
    fn solve(&self, wanted: impl Iterator<Item = i32>) -> Vec<i32> {
        let mut at: Vec<i32> = wanted.collect();
        let ranks_after = |rank: usize| self.later[rank].iter().map(|&room| self.rank[room]);
        let mut waits = vec![0; at.len()];
        (0..at.len()).flat_map(ranks_after).for_each(|rank| waits[rank] += 1);
        let mut ready: Vec<_> = (0..at.len()).filter(|&rank| waits[rank] == 0).collect();
        while let Some(rank) = ready.pop() {
            for next in ranks_after(rank) {
                at[next] = at[next].max(at[rank] + 1);
                waits[next] -= 1;
                ready.extend((waits[next] == 0).then_some(next));
            }
        }
        let orders: Vec<_> =
            (0..at.len()).flat_map(|rank| ranks_after(rank).map(move |next| (rank, next))).collect();
        for _ in 0..MOST_TIGHTENINGS {
            if !(self.tighten(&mut at, &orders, 1) | self.tighten(&mut at, &orders, -1)) {
                break;
            }
        }
        self.rank.iter().map(|&rank| at[rank]).collect()
    }

    /// Moves ranks a step the way of `sign`, each with all that it would push, wherever that shortens
    /// the links on the whole. Gives whether any moved.
    fn tighten(&self, at: &mut [i32], orders: &[(usize, usize)], sign: i32) -> bool {
        let (mut ahead, mut pull) = (vec![Vec::new(); at.len()], vec![0; at.len()]);
        for &(first, second) in orders {
            if sign > 0 { ahead[first].push(second) } else { ahead[second].push(first) }
        }
        let mut is_stretched = vec![false; at.len()];
        for (first, second) in
            self.springs.iter().map(|&(first, second)| (self.rank[first], self.rank[second]))
        {
            pull[first] += sign;
            pull[second] -= sign;
            is_stretched[if sign > 0 { first } else { second }] |= at[second] - at[first] > 1;
        }
        let mut has_moved = false;
        let mut joined = vec![usize::MAX; at.len()];
        for leader in (0..at.len()).filter(|&rank| is_stretched[rank]) {
            let (mut group, mut next) = (vec![leader], 0);
            joined[leader] = leader;
            while let Some(&rank) = group.get(next) {
                for &other in ahead[rank].iter().filter(|&&other| at[other] == at[rank] + sign) {
                    if std::mem::replace(&mut joined[other], leader) != leader {
                        group.push(other);
                    }
                }
                next += 1;
            }
            if group.iter().map(|&rank| pull[rank]).sum::<i32>() > 0 {
                group.iter().for_each(|&rank| at[rank] += sign);
                has_moved = true;
            }
        }
        has_moved
    }
}
