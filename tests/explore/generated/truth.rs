//! Breadth-first search of every command and every outcome of chance. It shares no code with the
//! explorer, and makes none of its reductions.

use std::collections::{HashMap, VecDeque};

use super::player::{Player, Position};

pub struct Truth {
    /// In the order in which they were reached.
    nodes: Vec<Node>,
    numbers: HashMap<Position, usize>,
    pub has_chance: bool,
}

struct Node {
    position: Position,
    /// A shortest way here, given the luck.
    route: String,
    /// The nodes that lead here in one move.
    sources: Vec<usize>,
    can_win: bool,
}

impl Truth {
    pub fn search(player: &mut Player, commands: &[String]) -> Result<Truth, String> {
        let mut truth = Truth { nodes: Vec::new(), numbers: HashMap::new(), has_chance: false };
        let (start, snapshot) = player.opening.clone();
        let mut queue = VecDeque::from([(truth.add(&start, String::new()), snapshot)]);
        while let Some((from, snapshot)) = queue.pop_front() {
            for command in commands {
                let mut throws = Some(Vec::new());
                while let Some(rigged) = throws {
                    player.machine.rewind(&snapshot);
                    player.machine.rig_random(&rigged);
                    let position = player.enter(command)?;
                    truth.has_chance |= !player.machine.rigged_ranges().is_empty();
                    throws = next_throws(rigged, player.machine.rigged_ranges());
                    if !truth.numbers.contains_key(&position) {
                        let new = truth.add(&position, format!("{} {command}.", truth.nodes[from].route));
                        if matches!(position, Position::InPlay(_)) {
                            queue.push_back((new, player.machine.snapshot()));
                        }
                    }
                    truth.nodes[truth.numbers[&position]].sources.push(from);
                }
            }
        }
        truth.mark_winnable();
        Ok(truth)
    }

    /// The way to a win, if there is one.
    pub fn win(&self) -> Option<&str> {
        Some(self.nodes[*self.numbers.get(&Position::Won)?].route.trim())
    }

    /// The way to a dead end, if there is one. A game that cannot be won has none.
    pub fn dead_end(&self) -> Option<&str> {
        let node = self.nodes.iter().find(|node| self.is_dead_end(&node.position))?;
        Some(node.route.trim())
    }

    pub fn has_reached(&self, position: &Position) -> bool {
        self.numbers.contains_key(position)
    }

    pub fn is_dead_end(&self, position: &Position) -> bool {
        let is_in_play = matches!(position, Position::InPlay(_));
        self.nodes[0].can_win && is_in_play && !self.nodes[self.numbers[position]].can_win
    }

    fn add(&mut self, position: &Position, route: String) -> usize {
        self.numbers.insert(position.clone(), self.nodes.len());
        self.nodes.push(Node { position: position.clone(), route, sources: Vec::new(), can_win: false });
        self.nodes.len() - 1
    }

    fn mark_winnable(&mut self) {
        let mut waiting = Vec::from_iter(self.numbers.get(&Position::Won).copied());
        while let Some(number) = waiting.pop() {
            let node = &mut self.nodes[number];
            if !node.can_win {
                node.can_win = true;
                waiting.extend(&node.sources);
            }
        }
    }
}

/// Counts like an odometer through the results of the draws that a move made. One not rigged gave 1.
fn next_throws(mut throws: Vec<u16>, ranges: &[u16]) -> Option<Vec<u16>> {
    throws.resize(ranges.len(), 1);
    while let Some(last) = throws.pop() {
        if last < ranges[throws.len()] {
            throws.push(last + 1);
            return Some(throws);
        }
    }
    None
}
