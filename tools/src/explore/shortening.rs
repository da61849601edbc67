//! Shortens the ways to endings, until no single move can be left out.

use std::collections::BTreeMap;

use super::graph::{Graph, NodeId, Transition};
use super::limits::Halt;
use super::moves::Turn;
use super::routes;
use super::spots::Image;
use super::walker::{Ending, Outcome, State};
use crate::model::Object;
use crate::threads;

/// By the ending's state.
#[derive(Default)]
pub struct ShortWays(BTreeMap<NodeId, Vec<Transition>>);

struct Trimming<'t, 'a> {
    graph: &'t Graph<'a>,
    way: &'t [Transition],
    target: Target<'t>,
    /// The places in `way` of the moves that are left.
    kept: Vec<usize>,
}

#[derive(Clone, Copy)]
enum Target<'t> {
    Ending(Ending),
    /// Any state that passes this, once the moves have all been made.
    State(&'t (dyn Fn(&Image) -> bool + Sync)),
}

/// From each state, this many of the next returns to its room are tried as places to cut to.
const CUTS: usize = 6;

impl ShortWays {
    pub fn to(&self, ending: NodeId) -> Option<&[Transition]> {
        self.0.get(&ending).map(Vec::as_slice)
    }

    /// Wins come first. The graph gains the ways that are found.
    pub fn shorten_all(&mut self, graph: &mut Graph) -> Result<(), Halt> {
        let mut endings = Vec::from_iter(graph.endings.values().copied());
        endings.sort_by_key(|&id| !graph[id].is_winnable);
        for ending in endings {
            let mut length = self.to(ending).map_or(usize::MAX, <[_]>::len);
            loop {
                let way = routes::shortest(graph, &graph.start_ids(), |id| id == ending);
                if way.len() >= length {
                    break;
                }
                length = self.shorten(graph, &way, true)?.len();
            }
        }
        Ok(())
    }

    /// Gives the places of the moves that are needed. The way must lead to an ending. It is kept only if this is thorough.
    pub fn shorten(
        &mut self,
        graph: &mut Graph,
        way: &[Transition],
        is_thorough: bool,
    ) -> Result<Vec<usize>, Halt> {
        let Some((last, ending)) = way.last().and_then(|it| Some((it.edge.to, graph[it.edge.to].ending()?)))
        else {
            return Ok(Vec::new());
        };
        let mut trimming =
            Trimming { graph, way, target: Target::Ending(ending), kept: (0..way.len()).collect() };
        let result = trimming.trim(is_thorough);
        let (turns, kept) = (trimming.turns(), trimming.kept);
        let short = graph.follow(way[0].from, &turns);
        result?;
        if is_thorough
            && short.last().is_some_and(|it| it.edge.to == last)
            && self.to(last).is_none_or(|old| short.len() < old.len())
        {
            self.0.insert(last, short);
        }
        Ok(kept)
    }
}

/// Cuts what it quickly can from a way that need only end in a state which `is_as_good`.
pub fn shorten_to(
    graph: &mut Graph,
    way: &[Transition],
    is_as_good: &(dyn Fn(&Image) -> bool + Sync),
) -> Result<Vec<Transition>, Halt> {
    let mut trimming =
        Trimming { graph, way, target: Target::State(is_as_good), kept: (0..way.len()).collect() };
    trimming.trim(false)?;
    let turns = trimming.turns();
    Ok(graph.follow(way[0].from, &turns))
}

impl Trimming<'_, '_> {
    fn turns(&self) -> Vec<Turn> {
        self.kept.iter().map(|&index| self.way[index].edge.turn.clone()).collect()
    }

    fn trim(&mut self, is_thorough: bool) -> Result<(), Halt> {
        self.pass(true)?;
        while is_thorough && self.pass(false)? {}
        Ok(())
    }

    /// True if it left anything out. It goes backwards, so that a move goes before those that it needed.
    /// A hasty pass also cuts out round trips, but gives up a cut as soon as any later move goes wrong.
    fn pass(&mut self, is_hasty: bool) -> Result<bool, Halt> {
        let length = self.kept.len();
        let mut states = self.states();
        self.kept.truncate(states.len());
        while let Some((state, room)) = states.pop() {
            self.graph.check(0)?;
            let first = states.len();
            let returns = (first + 2..self.kept.len()).filter(|&later| self.room_before(later) == room);
            let cuts: Vec<_> =
                [first + 1].into_iter().chain(returns.take(if is_hasty { CUTS } else { 0 })).collect();
            if let Some(&cut) = threads::find_last(&cuts, |&cut| self.arrives(&state, cut, is_hasty)) {
                self.kept.drain(first..cut);
            }
        }
        Ok(self.kept.len() < length)
    }

    /// The state and the room before each move, until the game ends.
    fn states(&self) -> Vec<(State, Object)> {
        let mut states = Vec::new();
        let Some(state) = self.graph[self.way[0].from].state() else { return states };
        let mut walker = self.graph.trials.walkers.own();
        walker.load(state);
        for &index in &self.kept {
            states.push((walker.state(), self.graph.game.world.room.get(walker.memory())));
            let played = walker.replay(&self.way[index].edge.turn, &mut &self.graph.trials.clues);
            if played.is_some_and(|it| !matches!(it.outcome, Outcome::Playing)) {
                break;
            }
        }
        states
    }

    /// Whether the moves from `first` on still reach the target.
    fn arrives(&self, state: &State, first: usize, is_hasty: bool) -> bool {
        let mut walker = self.graph.trials.walkers.own();
        walker.load(state);
        for place in first..self.kept.len() {
            if is_hasty && self.graph.game.world.room.get(walker.memory()) != self.room_before(place) {
                return false;
            }
            let turn = &self.way[self.kept[place]].edge.turn;
            let played = walker.replay(turn, &mut &self.graph.trials.clues);
            if is_hasty && played.as_ref().is_none_or(|played| played.verdict.is_none()) {
                return false;
            }
            match played.map(|played| played.outcome) {
                None | Some(Outcome::Playing) => {}
                Some(Outcome::Ended(ending)) => {
                    return matches!(self.target, Target::Ending(it) if it == ending);
                }
                Some(_) => return false,
            }
        }
        matches!(self.target, Target::State(is_as_good) if is_as_good(&Image::new(self.graph.game, walker.memory())))
    }

    fn room_before(&self, place: usize) -> Object {
        self.graph[self.way[self.kept[place]].from].room
    }
}
