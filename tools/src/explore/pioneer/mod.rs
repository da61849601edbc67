//! Looks for a win where the novelty search has stalled, as a player who is stuck would: by taking each thing, in
//! each of its states, to each place where something is still to be done.
//!
//! The `leads` are the states in which something new was seen. A probe makes one of the `facts` true again, by the
//! means of a repair, comes back, and tries every move. Only a probe that finds something is kept in the graph.

mod deadlines;
mod facts;
mod leads;

use std::rc::Rc;
use std::time::Duration;

use rustc_hash::{FxHashMap, FxHashSet};

use self::facts::{Fact, Facts};
use self::leads::{Leads, Probe};
use super::features::hash;
use super::game::Game;
use super::graph::{Graph, NodeId};
use super::limits::Halt;
use super::moves::{Move, Turn};
use super::novelty::{Goal, NoveltySearch, SearchEnd};
use super::repair::{Deed, Deeds, Effort, Means, Position, QUICK};
use super::spots::{Image, Spot};
use super::trial::Care;
use super::walker::Outcome;
use crate::model::Priority;
use crate::threads;

pub struct Pioneer {
    deeds: Deeds,
    facts: Facts,
    leads: Leads,
    /// How many of the graph's clues have been made leads.
    clues: usize,
    /// How often each move has been studied in each room.
    studied: FxHashMap<u64, usize>,
    studied_states: FxHashSet<NodeId>,
}

/// The way to a state in which some move does something new, and those of its moves that gave clues.
struct Find {
    turns: Vec<Turn>,
    clues: Vec<Move>,
}

/// How many probes are made side by side, and how many states studied.
const STRIDE: usize = 32;

const EFFORT: Effort = Effort { per_step: 800, ..QUICK };

/// A thing may be at the end of a long chain of puzzles.
const FETCHING: Effort = Effort { per_step: 3000, depth: 10, ..QUICK };

/// A move is studied this often in a room, and after that only where it does something new.
const MOST_STUDIES: usize = 3;

/// From a new room, the novelty search goes on until so many batches have had no clue.
const PATIENCE: usize = 250;

impl Pioneer {
    pub fn new(game: &Game) -> Pioneer {
        Pioneer {
            deeds: Deeds::default(),
            facts: Facts::new(game),
            leads: Leads::default(),
            clues: 0,
            studied: FxHashMap::default(),
            studied_states: FxHashSet::default(),
        }
    }

    /// It ends at a win, or soon after the search has been going `until` a time.
    pub fn run(
        &mut self,
        graph: &mut Graph,
        novelty: &mut NoveltySearch,
        until: Duration,
    ) -> Result<SearchEnd, Halt> {
        let ids = 0..graph.nodes.len() as NodeId;
        let ids = ids.filter(|&id| !graph[id].edges.is_empty() && !self.studied_states.contains(&id));
        self.study(graph, &Vec::from_iter(ids))?;
        while !graph.has_win() {
            let rooms = graph.first_in_room.len();
            self.gain_time(graph)?;
            self.open_leads(graph)?;
            let next_probe = || self.leads.next_probe(graph, &self.facts);
            let probes: Vec<_> = std::iter::from_fn(next_probe).take(STRIDE).collect();
            if probes.is_empty() {
                return Ok(SearchEnd::Exhausted);
            }
            self.make(graph, &probes)?;
            if graph.first_in_room.len() > rooms {
                graph.trials.clues.forget_records();
                let from = Vec::from_iter(graph.first_in_room.values().copied().max());
                novelty
                    .search(graph, &Goal { patience: PATIENCE, ..Goal::new(&from, &|it| it.has_win()) })?;
                self.study(graph, &novelty.last_tried)?;
            }
            if graph.limits.elapsed() >= until {
                return Ok(SearchEnd::OverBudget);
            }
        }
        Ok(SearchEnd::Reached)
    }

    /// The furthest that it has got in each room.
    pub fn best(&self) -> Vec<NodeId> {
        self.leads.best()
    }

    fn make(&mut self, graph: &mut Graph, probes: &[Probe]) -> Result<(), Halt> {
        let finds = threads::map(probes, |probe| self.probe(graph, probe));
        let mut ids = Vec::new();
        for (probe, (find, is_reached)) in probes.iter().zip(finds) {
            if let (Some(aim), Some(is_reached)) = (probe.aim, is_reached) {
                self.facts.aims[aim].note(is_reached);
            }
            let Some(Find { turns, clues }) = find else { continue };
            let id = graph.follow(probe.from, &turns).last().map_or(probe.from, |last| last.edge.to);
            graph.clues.extend(clues.into_iter().map(|chosen| (id, chosen)));
            ids.push(id);
        }
        self.open(graph, &ids)
    }

    fn gain_time(&mut self, graph: &mut Graph) -> Result<(), Halt> {
        for id in self.leads.take_stubborn() {
            if let Some(sooner) = deadlines::sooner(graph, &self.deeds, id)? {
                self.leads.add_shortened(graph, sooner);
            }
        }
        Ok(())
    }

    fn open_leads(&mut self, graph: &mut Graph) -> Result<(), Halt> {
        let mut ids = self.leads.best();
        ids.retain(|&id| !graph[id].has_tried(Priority::Useful) || !graph[id].has_tried(Priority::Idle));
        self.open(graph, &ids)
    }

    /// Tries all the moves of some states.
    fn open(&mut self, graph: &mut Graph, ids: &[NodeId]) -> Result<(), Halt> {
        graph.expand(ids, Priority::Useful, Care::Hasty)?;
        graph.expand(ids, Priority::Idle, Care::Hasty)?;
        self.study(graph, ids)
    }

    /// Takes in what the moves of some states do, and makes a lead of each that is news.
    fn study(&mut self, graph: &Graph, ids: &[NodeId]) -> Result<(), Halt> {
        let mut leads = Vec::new();
        for (id, chosen) in &graph.clues[self.clues..] {
            let edges = graph[*id].edges.iter().filter(|edge| edge.turn.worded.chosen == *chosen);
            leads.extend(edges.map(|edge| edge.to).take(1).chain([*id]));
        }
        self.clues = graph.clues.len();
        leads.sort_unstable();
        leads.dedup();
        self.deeds.watch(graph, &leads);
        for ids in ids.chunks(STRIDE) {
            for (deed, news) in threads::map(ids, |&id| self.deeds_of(graph, id)).into_iter().flatten() {
                *self.studied.entry(hash((deed.room, &deed.turn.worded.chosen))).or_default() += 1;
                for fact in news {
                    let doer = (deed.effect.contains(&fact) && !deed.is_wait).then_some(deed.player);
                    leads.extend(self.facts.add(graph.game, fact, doer).then_some(deed.to));
                }
                self.deeds.add(&deed.into());
            }
            self.studied_states.extend(ids);
            graph.check(0)?;
        }
        leads.sort_unstable();
        leads.into_iter().for_each(|id| self.leads.add(graph, id));
        Ok(())
    }

    /// Those that are worth studying, each with the facts that it is the first to make true.
    fn deeds_of(&self, graph: &Graph, id: NodeId) -> Vec<(Deed, Vec<(Spot, u16)>)> {
        let Some(before) = Position::of(graph, id, 0) else { return Vec::new() };
        let (mut edges, mut all_news) = (Vec::new(), Vec::new());
        for edge in &graph[id].edges {
            let Some(after) = Position::of(graph, edge.to, 0) else { continue };
            let news = self.facts.news(graph.game, &self.deeds.drift, &before.image, &after.image);
            let studies = self.studied.get(&hash((before.room, &edge.turn.worded.chosen)));
            if !news.is_empty() || studies < Some(&MOST_STUDIES) {
                edges.push(edge.clone());
                all_news.push(news);
            }
        }
        Deed::all_of(graph, &self.deeds.drift, id, &edges).into_iter().zip(all_news).collect()
    }

    /// Also gives whether its aim was reached, if it had to try.
    fn probe(&self, graph: &Graph, &Probe { from, aim }: &Probe) -> (Option<Find>, Option<bool>) {
        let Some(start) = Position::of(graph, from, 0).filter(|_| graph.check(0).is_ok()) else {
            return (None, None);
        };
        let fact = match aim.map(|aim| self.facts.aims[aim].fact) {
            None => return (self.look_round(graph, &start, from), None),
            Some(Fact::Value(spot, _)) if self.deeds.drift.has(spot) => return (None, Some(false)),
            Some(fact) if fact.holds(graph.game, &start) => return (None, None),
            Some(fact) => fact,
        };
        let effort = if matches!(fact, Fact::Carried(_)) { FETCHING } else { EFFORT };
        let mut means = Means::new(graph, &self.deeds, effort);
        match means.within(effort.per_step, |means| fact.make_true(means, &start)) {
            Ok(Some(at)) => (self.look_round(graph, &at, from), Some(true)),
            _ => (means.win.map(|turns| Find { turns, clues: Vec::new() }), Some(false)),
        }
    }

    /// `number` chooses the seeds.
    fn look_round(&self, graph: &Graph, at: &Rc<Position>, number: u32) -> Option<Find> {
        let game = graph.game;
        let try_moves =
            |priority| graph.trials.try_moves(&at.state, number, priority, Care::Hasty, &|_| false);
        let mut batch = try_moves(Priority::Useful);
        if self.facts.wants_placing(game, at) {
            batch.trials.extend(try_moves(Priority::Idle).trials);
        }
        let mut is_news = !batch.clues.is_empty();
        for trial in batch.trials {
            is_news |= match trial.arrival.and_then(|arrival| arrival.state) {
                Some(state) => {
                    let after = Image::new(game, &state.memory());
                    !self.facts.news(game, &self.deeds.drift, &at.image, &after).is_empty()
                }
                None => matches!(trial.outcome, Outcome::Ended(it) if !graph.endings.contains_key(&it)),
            };
        }
        is_news.then(|| Find { turns: at.turns(), clues: batch.clues })
    }
}
