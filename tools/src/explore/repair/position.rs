//! A state that is being played from, outside the graph.

use std::rc::Rc;

use crate::explore::graph::{Graph, NodeId};
use crate::explore::moves::Turn;
use crate::explore::spots::Image;
use crate::explore::trial::Trial;
use crate::explore::walker::{Identity, State};
use crate::model::Object;

pub struct Position {
    pub state: State,
    pub image: Image,
    pub room: Object,
    /// None for one of the graph's own.
    pub identity: Option<Identity>,
    /// The leg of the route that was next when it was reached.
    pub leg: usize,
    pub came_by: Option<(Rc<Position>, Turn)>,
}

impl Position {
    pub fn of(graph: &Graph, id: NodeId, leg: usize) -> Option<Rc<Position>> {
        let node = &graph[id];
        let state = node.state()?.clone();
        let image = Image::new(graph.game, &state.memory());
        Some(Rc::new(Position { state, image, room: node.room, identity: None, leg, came_by: None }))
    }

    /// None unless the story is still in play.
    pub fn after(self: &Rc<Position>, graph: &Graph, trial: Trial, leg: usize) -> Option<Rc<Position>> {
        let arrival = trial.arrival?;
        let state = arrival.state?;
        Some(Rc::new(Position {
            image: Image::new(graph.game, &state.memory()),
            state,
            room: arrival.room,
            identity: Some(trial.identity),
            leg,
            came_by: Some((self.clone(), Turn { worded: trial.worded.into(), seed: trial.seed })),
        }))
    }

    /// From the graph's own state to this.
    pub fn trail(self: &Rc<Position>) -> Vec<Rc<Position>> {
        let earlier = |it: &Rc<Position>| it.came_by.as_ref().map(|(earlier, _)| earlier.clone());
        let mut trail: Vec<_> = std::iter::successors(Some(self.clone()), earlier).collect();
        trail.reverse();
        trail
    }

    pub fn turns(self: &Rc<Position>) -> Vec<Turn> {
        self.trail().iter().filter_map(|it| Some(it.came_by.as_ref()?.1.clone())).collect()
    }
}

impl Drop for Position {
    /// A long trail would otherwise be dropped by as deep a recursion.
    fn drop(&mut self) {
        let mut next = self.came_by.take();
        while let Some(mut earlier) = next.and_then(|(earlier, _)| Rc::into_inner(earlier)) {
            next = earlier.came_by.take();
        }
    }
}
