//! Trial and error burns a lamp down. Where time can run out, a lead is reached again by a shorter way.

use crate::explore::graph::{Graph, NodeId};
use crate::explore::limits::Halt;
use crate::explore::repair::{Deeds, Means, Position, QUICK};
use crate::explore::spots::{Image, Spot};
use crate::explore::{routes, shortening};
use crate::model::ObjectKind;

/// A way of fewer moves than this is not worth shortening.
const LONG: usize = 100;

/// What happens by itself between so many turns from now is taken to be a deadline.
const SOON: usize = 30;
const LATE: usize = 600;

/// A state that is as good as this one, and has more time left before a deadline.
pub fn sooner(graph: &mut Graph, deeds: &Deeds, id: NodeId) -> Result<Option<NodeId>, Halt> {
    let way = routes::shortest(graph, &graph.start_ids(), |it| it == id);
    if way.len() < LONG || !is_ahead(graph, deeds, id) {
        return Ok(None);
    }
    let Some(lead) = Position::of(graph, id, 0) else { return Ok(None) };
    let (game, goal) = (graph.game, &lead.image);
    let is_as_good = |image: &Image| {
        deeds.drift.lasting_differences(game, goal, image).into_iter().all(|spot| match spot {
            _ if game.is_whereabouts(spot, goal) => false,
            Spot::Place(thing) if goal.is_carried(game, thing) => image.is_carried(game, thing),
            Spot::Place(_) => {
                game.world.kind(goal.value(game, spot)) == Some(ObjectKind::Room)
                    && image.value(game, spot) != 0
            }
            _ => false,
        })
    };
    let short = shortening::shorten_to(graph, &way, &is_as_good)?;
    Ok(short.last().map(|last| last.edge.to))
}

/// Whether a long wait ends the game, or changes it for good.
fn is_ahead(graph: &Graph, deeds: &Deeds, id: NodeId) -> bool {
    let mut means = Means::new(graph, deeds, QUICK);
    let Some(mut at) = Position::of(graph, id, 0) else { return false };
    let mut settled = at.clone();
    for turn in 0..LATE {
        let Ok(Some(next)) = means.wait(&at) else {
            let trial = graph.trials.try_wait(&at.state, 1);
            return turn > SOON && trial.is_some_and(|it| it.arrival.is_some_and(|it| it.state.is_none()));
        };
        at = next;
        if turn == SOON {
            settled = at.clone();
        }
    }
    !deeds.drift.lasting_differences(graph.game, &settled.image, &at.image).is_empty()
}
