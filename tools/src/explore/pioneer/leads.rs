//! The states in which something new was seen, and which of them is to be probed next.

use rustc_hash::{FxHashMap, FxHashSet};

use super::facts::Facts;
use crate::explore::graph::{Graph, NodeId};
use crate::model::Object;

/// By room, in the order that those had their first leads.
#[derive(Default)]
pub struct Leads {
    sites: Vec<Site>,
    known: FxHashSet<NodeId>,
    /// Those that have been shortened, or need not be.
    shortened: FxHashSet<NodeId>,
}

struct Site {
    room: Object,
    /// By their headway, and then with the newest last.
    leads: Vec<Lead>,
    /// How many probes it has had since its last lead.
    spent: usize,
    /// How many of its leads have been probed with each aim, so that all aims get their turn.
    tries: FxHashMap<usize, usize>,
}

struct Lead {
    id: NodeId,
    /// How late the newest of the rooms that it has seen was found, and its score.
    headway: (Option<NodeId>, i16),
    /// How many of its edges have been probed, and with which aims.
    edges: usize,
    aims: FxHashSet<usize>,
}

/// A state in which every move is to be tried: one of the graph's, or one in which a fact has been made true.
pub struct Probe {
    pub from: NodeId,
    pub aim: Option<usize>,
}

/// The room that is *n*th by its headway has a share of 1 in *n* plus this.
const EVENNESS: usize = 2;

/// Of a room's leads that have all been followed up, so many are kept for the aims that are found later.
const KEPT: usize = 3;

/// In aims that have been tried.
const STUBBORN: usize = 60;

impl Leads {
    pub fn add(&mut self, graph: &Graph, id: NodeId) {
        let Some(state) = graph[id].state().filter(|_| self.known.insert(id)) else { return };
        let (world, memory, room) = (graph.game.world, state.memory(), graph[id].room);
        let visits =
            graph.first_in_room.iter().filter(|&(&it, _)| it == room || world.is_visited(&memory, it));
        let headway = (visits.map(|(_, &first)| first).max(), world.score(&memory));
        let index = self.sites.iter().position(|site| site.room == room).unwrap_or_else(|| {
            self.sites.push(Site { room, leads: Vec::new(), spent: 0, tries: FxHashMap::default() });
            self.sites.len() - 1
        });
        let site = &mut self.sites[index];
        let place = site.leads.partition_point(|lead| lead.headway <= headway);
        if place == site.leads.len() {
            site.spent = 0;
        }
        site.leads.insert(place, Lead { id, headway, edges: 0, aims: FxHashSet::default() });
    }

    pub fn add_shortened(&mut self, graph: &Graph, id: NodeId) {
        self.shortened.insert(id);
        self.add(graph, id);
    }

    /// Of the leads with the most headway, those that many probes have not helped. Each is given once.
    pub fn take_stubborn(&mut self) -> Vec<NodeId> {
        let leads = || self.sites.iter().filter_map(|site| site.leads.last());
        let most = leads().map(|lead| lead.headway).max();
        let stubborn = leads().filter(|lead| Some(lead.headway) == most && lead.aims.len() >= STUBBORN);
        stubborn.map(|lead| lead.id).filter(|&id| self.shortened.insert(id)).collect()
    }

    /// The best of each room.
    pub fn best(&self) -> Vec<NodeId> {
        self.sites.iter().filter_map(|site| Some(site.leads.last()?.id)).collect()
    }

    /// The way on is likeliest to be in a room that is new, or in which something new has just happened.
    pub fn next_probe(&mut self, graph: &Graph, facts: &Facts) -> Option<Probe> {
        let mut sites = Vec::from_iter(&mut self.sites);
        sites.sort_by_key(|site| site.leads.last().map(|lead| lead.headway));
        let mut sites: Vec<_> = sites.into_iter().rev().enumerate().collect();
        sites.sort_by_key(|(age, site)| (site.spent + 1) * (age + EVENNESS));
        sites.into_iter().find_map(|(_, site)| site.next_probe(graph, facts))
    }
}

impl Site {
    fn next_probe(&mut self, graph: &Graph, facts: &Facts) -> Option<Probe> {
        self.spent += 1;
        for lead in self.leads.iter_mut().rev() {
            let edge = graph[lead.id].edges.get(lead.edges);
            let untried = (0..facts.aims.len()).rev().filter(|aim| !lead.aims.contains(aim));
            let aim =
                untried.min_by_key(|aim| facts.aims[*aim].doubt() * (1 + self.tries.get(aim).unwrap_or(&0)));
            // The two sorts take turns.
            if let Some(edge) = edge.filter(|_| aim.is_none() || lead.edges <= lead.aims.len()) {
                lead.edges += 1;
                return Some(Probe { from: edge.to, aim: None });
            }
            if let Some(aim) = aim {
                lead.aims.insert(aim);
                *self.tries.entry(aim).or_default() += 1;
                return Some(Probe { from: lead.id, aim: Some(aim) });
            }
        }
        self.leads.drain(..self.leads.len().saturating_sub(KEPT));
        None
    }
}
