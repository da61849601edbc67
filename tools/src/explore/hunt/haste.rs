//! A player who has missed a step goes on with the others, and one of those may do harm when it comes too early.

use rustc_hash::FxHashSet;

use super::errands::{Stand, Stumble, Way};
use crate::explore::features::hash;
use crate::explore::graph::Graph;
use crate::explore::repair::{Deed, Means, PASSIVE, Playbook, Position};
use crate::explore::spots::Spot;

/// With the leg at `stand` left out, the later steps whose moves then do something that the route never does.
pub fn surprises(graph: &Graph, playbook: &Playbook, stand: Stand) -> Vec<Stumble> {
    let (game, legs) = (graph.game, &playbook.guides[stand.guide].legs);
    let usual = FxHashSet::from_iter(legs.iter().flat_map(|leg| &leg.deed.effect));
    let mut means = Means::new(graph, &playbook.deeds, PASSIVE);
    let mut found = Vec::new();
    let Some(mut at) = Position::of(graph, stand.id, stand.leg) else { return found };
    for (index, leg) in legs.iter().enumerate().skip(stand.leg + 1) {
        let deed = &leg.deed;
        if !leg.is_needed || !deed.changes_world() || deed.player != at.image.player(game) {
            continue;
        }
        let room = if deed.changes_player(game) { at.room } else { deed.room };
        let Ok(Some(before)) = means.within(PASSIVE.per_step, |means| means.travel(&at, room)) else {
            continue;
        };
        let Ok(Some(after)) = means.play(&before, &deed.turn) else { continue };
        let changes = playbook.deeds.drift.lasting_differences(game, &before.image, &after.image);
        let mut unusual = Vec::new();
        for &spot in &changes {
            let fact = (spot, after.image.value(game, spot));
            if !usual.contains(&fact) && !game.is_whereabouts(spot, &after.image) && !is_count_of(deed, spot)
            {
                unusual.push(fact);
            }
        }
        if !unusual.is_empty() {
            let way = Way { from: stand.id, turns: before.turns() };
            found.push(Stumble { way, leg: index, key: hash(("surprise", deed.signature(), unusual)) });
            at = before;
            continue;
        }
        if !changes.is_empty() {
            means.shut.clear();
        }
        at = after;
    }
    found
}

/// A count that the deed adds to may have begun from elsewhere.
fn is_count_of(deed: &Deed, spot: Spot) -> bool {
    spot.can_count() && deed.value_given(spot).is_some()
}
