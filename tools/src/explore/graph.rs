//! The states found so far, the moves between them, and which of them can lead to a win.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Game;
use super::front_end::{Move, Purpose};
use super::player::{Ending, Identity, Landing, Seed, State, Turn};
use super::trial::{Batch, Trial, Trials};
use super::watch::{Halt, Watch};
use super::world::Object;
use crate::play::Crash;
use crate::threads;

pub type NodeId = u32;

pub struct Graph<'a> {
    pub game: &'a Game<'a>,
    pub watch: Watch,
    pub trials: Trials<'a>,
    pub nodes: Vec<Node>,
    /// One state for each way in which chance opened the story, with its seed.
    pub starts: Vec<(NodeId, Seed)>,
    pub endings: BTreeMap<Ending, NodeId>,
    /// By where it stopped.
    pub faults: BTreeMap<usize, Fault>,
    pub first_in_room: BTreeMap<Object, NodeId>,
    /// The commands that the story did not understand as they were meant.
    pub misunderstood: BTreeSet<Arc<str>>,
    pub opens_by_chance: bool,
    pub met_chance: bool,
    /// Whether some input could only be guessed at.
    pub met_guess: bool,
    pub moves_played: u64,
    ids: FxHashMap<Identity, NodeId>,
    labels: FxHashSet<Arc<str>>,
    size: usize,
}

pub struct Node {
    pub place: Place,
    pub room: Object,
    /// How many moves led to it when it was found.
    pub depth: u32,
    /// The author has said that a dead end here is intended.
    pub is_excused: bool,
    /// It is not in a cutscene, nor at a question.
    pub has_control: bool,
    pub is_winnable: bool,
    /// Why no win can follow, if that has been shown.
    pub proof: Option<Proof>,
    /// Something could be done here that the search cannot try.
    pub is_blind: bool,
    /// Moves that change nothing are left out, as is a second way to one state.
    pub edges: Vec<Edge>,
    sources: Vec<NodeId>,
    /// Which batches of moves have been tried, by purpose.
    expanded: [bool; 4],
}

pub enum Place {
    Playing(State),
    Ended(Ending),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Proof {
    Exhaustive,
    Generous,
}

#[derive(Clone)]
pub struct Edge {
    pub to: NodeId,
    pub turn: Turn,
    pub purpose: Purpose,
    pub has_objects: bool,
}

pub struct Fault {
    /// None for a story that ran without end.
    pub crash: Option<Crash>,
    /// None if it is in the opening.
    pub from: Option<NodeId>,
    pub turn: Turn,
}

/// A story that begins with chance is opened with each seed from 1 to this.
const OPENINGS: Seed = 8;

/// How many states are expanded between looks at the clock.
const STRIDE: usize = 64;

impl<'a> Graph<'a> {
    pub fn new(game: &'a Game, watch: Watch) -> Graph<'a> {
        let mut graph = Graph {
            game,
            watch,
            trials: Trials::new(game),
            nodes: Vec::new(),
            starts: Vec::new(),
            endings: BTreeMap::new(),
            faults: BTreeMap::new(),
            first_in_room: BTreeMap::new(),
            misunderstood: BTreeSet::new(),
            opens_by_chance: false,
            met_chance: false,
            met_guess: false,
            moves_played: 0,
            ids: FxHashMap::default(),
            labels: FxHashSet::default(),
            size: 0,
        };
        for seed in 1..=OPENINGS {
            let start = graph.land(None, graph.trials.open(seed));
            let start = start.filter(|id| graph.starts.iter().all(|start| start.0 != *id));
            graph.starts.extend(start.map(|id| (id, seed)));
            graph.opens_by_chance = graph.met_chance && game.has_chance;
            if !graph.opens_by_chance {
                break;
            }
        }
        graph
    }

    /// Tries one batch of the moves of each state.
    pub fn expand(&mut self, ids: &[NodeId], purpose: Purpose) -> Result<(), Halt> {
        let fresh: Vec<_> = ids.iter().copied().filter(|&id| !self[id].expanded[purpose as usize]).collect();
        self.check(0)?;
        for ids in fresh.chunks(STRIDE) {
            let is_known = |identity| self.ids.contains_key(&identity);
            let try_moves =
                |&id: &NodeId| Some(self.trials.try_moves(self[id].state()?, id, purpose, &is_known));
            let batches: Vec<Batch> = threads::map(ids, |id| try_moves(id).unwrap_or_default());
            for (&id, batch) in ids.iter().zip(batches) {
                batch.trials.into_iter().for_each(|trial| _ = self.land(Some(id), trial));
                self.moves_played += batch.played;
                self.met_guess |= batch.has_guess;
                let node = &mut self.nodes[id as usize];
                node.is_blind |= batch.is_blind || batch.has_guess;
                node.expanded[purpose as usize] = true;
            }
            self.check(0)?;
        }
        Ok(())
    }

    /// Plays one move, if it is on offer and leads anywhere.
    pub fn step(&mut self, from: NodeId, turn: &Turn) -> Option<NodeId> {
        if let Some(edge) = self[from].edges.iter().find(|edge| edge.turn == *turn) {
            return Some(edge.to);
        }
        let trial = self.trials.try_turn(self[from].state()?, turn)?;
        self.moves_played += 1;
        self.land(Some(from), trial)
    }

    /// Where waiting leads, if it changes anything.
    pub fn wait(&mut self, from: NodeId) -> Option<NodeId> {
        if !self[from].expanded[Purpose::Useful as usize] {
            let batch = self.trials.try_moves(self[from].state()?, from, Purpose::Wait, &|_| false);
            batch.trials.into_iter().for_each(|trial| _ = self.land(Some(from), trial));
            self.moves_played += batch.played;
        }
        self[from].edges.iter().find(|edge| edge.purpose == Purpose::Wait).map(|edge| edge.to)
    }

    pub fn begin(&mut self, phase: &'static str, share: f64) {
        self.watch.begin(phase, share, self.size);
    }

    /// Says whether the phase must end. `extra` is the memory that some search holds for itself.
    pub fn check(&mut self, extra: usize) -> Result<(), Halt> {
        self.watch.check(self.nodes.len(), self.size + extra)
    }

    pub fn find(&self, identity: Identity) -> Option<NodeId> {
        self.ids.get(&identity).copied()
    }

    /// A marked win or else, in a game that marks none, an ending with the best score so far.
    pub fn is_win(&self, ending: Ending) -> bool {
        if self.game.marks_wins { ending.won } else { self.endings.keys().all(|it| it.score <= ending.score) }
    }

    pub fn has_win(&self) -> bool {
        self.endings.keys().any(|&ending| self.is_win(ending))
    }

    /// Whether every opening that was found is past winning.
    pub fn is_hopeless(&self) -> bool {
        self.starts.iter().all(|start| self[start.0].proof.is_some())
    }

    pub fn start_ids(&self) -> Vec<NodeId> {
        self.starts.iter().map(|start| start.0).collect()
    }

    /// Marks a state, and all that lead to it, as winnable.
    pub fn mark_winnable(&mut self, id: NodeId) {
        let mut waiting = vec![id];
        while let Some(id) = waiting.pop() {
            let node = &mut self.nodes[id as usize];
            if !std::mem::replace(&mut node.is_winnable, true) {
                waiting.extend(&node.sources);
            }
        }
    }

    /// Marks a state, and all that it leads to, as past winning.
    pub fn mark_dead(&mut self, id: NodeId, proof: Proof) {
        let mut waiting = vec![id];
        while let Some(id) = waiting.pop() {
            let node = &mut self.nodes[id as usize];
            if node.proof.is_none() && node.state().is_some() {
                node.proof = Some(proof);
                waiting.extend(node.edges.iter().map(|edge| edge.to));
            }
        }
    }

    /// Takes a trial into the graph, and gives the state that it reached.
    fn land(&mut self, from: Option<NodeId>, trial: Trial) -> Option<NodeId> {
        let Move { label, purpose, has_objects, .. } = &trial.chosen;
        let label = self.labels.get(label.as_str()).cloned().unwrap_or_else(|| label.as_str().into());
        self.labels.insert(label.clone());
        self.misunderstood.extend(trial.misunderstood.then(|| label.clone()));
        self.met_chance |= trial.seed.is_some();
        let turn = Turn { label, seed: trial.seed, is_typed: trial.chosen.is_typed() };
        let depth = from.map_or(0, |from| self[from].depth + 1);
        let (address, crash) = match trial.landing {
            Landing::Fault(crash) => (self.game.blame(&crash), Some(crash)),
            Landing::Stuck => (0, None),
            _ => {
                let known = self.ids.get(&trial.identity).copied();
                let to = known.or_else(|| Some(self.add(trial.identity, Node { depth, ..trial.node? })))?;
                let edge = Edge { to, turn, purpose: *purpose, has_objects: *has_objects };
                from.into_iter().for_each(|from| self.connect(from, edge.clone()));
                return Some(to);
            }
        };
        if self.faults.get(&address).is_none_or(|old| old.from.is_some_and(|old| self[old].depth >= depth)) {
            self.faults.insert(address, Fault { crash, from, turn });
        }
        None
    }

    fn add(&mut self, identity: Identity, node: Node) -> NodeId {
        let (id, ending) = (self.nodes.len() as NodeId, node.ending());
        self.first_in_room.entry(node.room).or_insert(id);
        self.ids.insert(identity, id);
        // Both tables grow by doubling, and each allocation has its own overhead.
        self.size += 2 * (size_of::<Node>() + size_of::<(Identity, NodeId)>())
            + 64
            + node.state().map_or(0, State::size);
        self.nodes.push(node);
        if let Some(ending) = ending {
            if !self.game.marks_wins && self.endings.keys().all(|it| it.score < ending.score) {
                self.nodes.iter_mut().for_each(|node| node.is_winnable = false);
            }
            self.endings.insert(ending, id);
            self.nodes[id as usize].is_winnable = self.is_win(ending);
        }
        id
    }

    fn connect(&mut self, from: NodeId, edge: Edge) {
        let to = edge.to;
        if to == from || self[from].edges.iter().any(|old| old.to == to && old.purpose <= edge.purpose) {
            return;
        }
        self.size += 2 * (size_of::<Edge>() + size_of::<NodeId>());
        self.nodes[from as usize].edges.push(edge);
        self.nodes[to as usize].sources.push(from);
        if self[to].is_winnable {
            self.mark_winnable(from);
        }
    }
}

impl std::ops::Index<NodeId> for Graph<'_> {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id as usize]
    }
}

impl Node {
    pub fn new(place: Place, game: &Game, memory: &[u8]) -> Node {
        let world = game.world;
        Node {
            has_control: matches!(&place, Place::Playing(state) if state.is_at_command())
                && world.cutscenes.get(memory) == 0,
            place,
            room: world.here.get(memory),
            depth: 0,
            is_excused: world.unwinnable.get(memory) != 0,
            is_winnable: false,
            proof: None,
            is_blind: false,
            edges: Vec::new(),
            sources: Vec::new(),
            expanded: [false; 4],
        }
    }

    pub fn state(&self) -> Option<&State> {
        if let Place::Playing(state) = &self.place { Some(state) } else { None }
    }

    pub fn ending(&self) -> Option<Ending> {
        if let Place::Ended(ending) = self.place { Some(ending) } else { None }
    }

    /// It is still in play, and is not known either to be winnable or to be past winning.
    pub fn is_open(&self) -> bool {
        self.state().is_some() && !self.is_winnable && self.proof.is_none()
    }
}
