//! Winning routes, with what each of their steps is for.

use std::sync::Arc;

use super::QUICK;
use super::deeds::{Deed, Deeds, Drift};
use super::means::Means;
use super::position::Position;
use crate::explore::game::Game;
use crate::explore::graph::{Graph, NodeId, Transition};
use crate::explore::spots::{Image, Spot};
use crate::explore::transcripts::Origin;
use crate::threads;

/// All that is known of how to win.
#[derive(Default)]
pub struct Playbook {
    pub deeds: Deeds,
    pub guides: Vec<Guide>,
}

/// A winning route, before it has been studied.
pub struct Plan {
    /// Of its transcript, if it has one.
    pub name: Option<String>,
    pub steps: Vec<PlannedStep>,
}

pub struct PlannedStep {
    pub transition: Transition,
    /// False if the route wins without it.
    pub is_needed: bool,
    pub origin: Option<Origin>,
}

pub struct Guide {
    pub name: Option<String>,
    pub legs: Vec<Leg>,
}

pub struct Leg {
    pub deed: Arc<Deed>,
    /// Of the state that it is made in.
    pub image: Image,
    pub is_needed: bool,
    pub origin: Option<Origin>,
}

/// How many turns are waited in a route's states, to see what changes by itself.
const WATCH: usize = 12;

impl Plan {
    pub fn of(way: &[Transition]) -> Plan {
        let step = |transition: &Transition| PlannedStep {
            transition: transition.clone(),
            is_needed: true,
            origin: None,
        };
        Plan { name: None, steps: way.iter().map(step).collect() }
    }
}

impl Playbook {
    /// Takes in what the known moves of some states do, and gives that for each.
    pub fn learn_from(&mut self, graph: &Graph, ids: &[NodeId]) -> Vec<Vec<Arc<Deed>>> {
        let found = threads::map(ids, |&id| {
            Vec::from_iter(
                Deed::all_of(graph, &self.deeds.drift, id, &graph[id].edges).into_iter().map(Arc::new),
            )
        });
        found.iter().flatten().for_each(|deed| self.deeds.add(deed));
        found
    }

    pub fn new(graph: &Graph, plans: Vec<Plan>) -> Playbook {
        let mut playbook = Playbook::default();
        let steps = plans.first().map_or(&[][..], |plan| &plan.steps);
        playbook.deeds.watch(graph, &Vec::from_iter(steps.iter().map(|step| step.transition.from)));
        for plan in plans {
            let guide = Guide::new(graph, &playbook.deeds.drift, plan);
            guide.legs.iter().for_each(|leg| playbook.deeds.add(&leg.deed));
            playbook.guides.extend((!guide.legs.is_empty()).then_some(guide));
        }
        playbook
    }
}

impl Guide {
    pub fn new(graph: &Graph, drift: &Drift, Plan { name, steps }: Plan) -> Guide {
        let deeds = threads::map(&steps, |PlannedStep { transition: Transition { from, edge }, .. }| {
            let deed = Deed::all_of(graph, drift, *from, std::slice::from_ref(edge)).pop()?;
            Some((Arc::new(deed), Image::new(graph.game, &graph[*from].state()?.memory())))
        });
        let mut legs = Vec::new();
        for (PlannedStep { is_needed, origin, .. }, (deed, image)) in
            steps.into_iter().zip(deeds.into_iter().flatten())
        {
            legs.push(Leg { deed, image, is_needed, origin });
        }
        Guide { name, legs }
    }

    /// The leg whose state is most like this one.
    pub fn nearest(&self, game: &Game, deeds: &Deeds, image: &Image) -> usize {
        let distance =
            |&leg: &usize| deeds.drift.lasting_differences(game, &self.legs[leg].image, image).len();
        (0..self.legs.len()).min_by_key(distance).unwrap_or(0)
    }
}

impl Deeds {
    /// Learns what drifts, by waiting in some states.
    pub fn watch(&mut self, graph: &Graph, ids: &[NodeId]) {
        for changes in threads::map(ids, |&id| changes_by_waiting(graph, id)) {
            self.drift.learn(changes);
        }
    }
}

fn changes_by_waiting(graph: &Graph, id: NodeId) -> Vec<(Spot, u16)> {
    let deeds = Deeds::default();
    let mut means = Means::new(graph, &deeds, QUICK);
    let mut changes = Vec::new();
    let Some(mut at) = Position::of(graph, id, 0) else { return changes };
    for _ in 0..WATCH {
        let Ok(Some(next)) = means.wait(&at) else { break };
        changes.extend(Drift::candidates(graph.game, &at.image, &next.image));
        at = next;
    }
    changes
}
