//! The states found so far, the moves between them, and which of them can lead to a win.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::game::{FaultPlace, Game};
use super::limits::{Halt, Limits};
use super::moves::{Move, Seed, Turn, Worded};
use super::trial::{Arrival, Batch, Care, Trial, Trials};
use super::walker::{Ending, Identity, Outcome, State};
use crate::model::{Object, Priority};
use crate::play::Crash;
use crate::threads;

pub type NodeId = u32;

pub struct Graph<'a> {
    pub game: &'a Game<'a>,
    pub limits: Limits<'a>,
    pub trials: Trials<'a>,
    pub nodes: Vec<Node>,
    /// One for each way in which chance opened the story.
    pub starts: Vec<Start>,
    pub endings: BTreeMap<Ending, NodeId>,
    pub faults: BTreeMap<FaultPlace, Fault>,
    pub first_in_room: BTreeMap<Object, NodeId>,
    /// The moves that gave a clue, in the order that they were tried.
    pub clues: Vec<(NodeId, Move)>,
    /// The labels of the moves that the story did not understand.
    pub misunderstood: BTreeSet<String>,
    /// Why the story could not answer questions.
    pub failures: BTreeSet<String>,
    pub opens_by_chance: bool,
    pub met_chance: bool,
    /// Whether some input could only be guessed at.
    pub met_guess: bool,
    pub moves_played: u64,
    ids: FxHashMap<Identity, NodeId>,
    /// Each is shared by all the edges that have it.
    worded_moves: FxHashSet<Arc<Worded>>,
    bytes: usize,
}

pub struct Start {
    pub id: NodeId,
    pub seed: Seed,
}

pub struct Node {
    place: Place,
    pub room: Object,
    /// How many moves led to it when it was found.
    depth: u32,
    /// The author has said that a dead end here is intended.
    pub is_excused: bool,
    /// It is not in a cutscene, nor at a question.
    pub has_control: bool,
    pub is_winnable: bool,
    /// Why no win can follow, if that has been shown.
    pub proof: Option<Proof>,
    /// Something could be done here that the search cannot try.
    pub has_untried_move: bool,
    /// That is because the story did not understand it.
    has_misunderstood_move: bool,
    /// Moves that change nothing are left out, as is a second way to one state.
    pub edges: Vec<Edge>,
    sources: Vec<NodeId>,
    /// Which batches of moves have been tried, by priority.
    expanded: [Option<Care>; 4],
}

enum Place {
    Playing(State),
    Ended(Ending),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Proof {
    Exhaustive,
    Relaxed,
}

/// A move, and the state in which it is made.
#[derive(Clone)]
pub struct Transition {
    pub from: NodeId,
    pub edge: Edge,
}

#[derive(Clone)]
pub struct Edge {
    pub to: NodeId,
    pub turn: Turn,
    pub priority: Priority,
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

/// How many states are expanded side by side.
const STRIDE: usize = 64;

/// What the allocator keeps beside a node's own bytes.
const NODE_OVERHEAD: usize = 64;

impl<'a> Graph<'a> {
    pub fn new(game: &'a Game, limits: Limits<'a>) -> Graph<'a> {
        let mut graph = Graph {
            game,
            limits,
            trials: Trials::new(game),
            nodes: Vec::new(),
            starts: Vec::new(),
            endings: BTreeMap::new(),
            faults: BTreeMap::new(),
            first_in_room: BTreeMap::new(),
            clues: Vec::new(),
            misunderstood: BTreeSet::new(),
            failures: BTreeSet::new(),
            opens_by_chance: false,
            met_chance: false,
            met_guess: false,
            moves_played: 0,
            ids: FxHashMap::default(),
            worded_moves: FxHashSet::default(),
            bytes: 0,
        };
        for seed in 1..=OPENINGS {
            graph.open(seed);
            graph.opens_by_chance = graph.met_chance && game.has_chance;
            if !graph.opens_by_chance {
                break;
            }
        }
        graph
    }

    /// Tries one batch of the moves of each state.
    pub fn expand(&mut self, ids: &[NodeId], priority: Priority, care: Care) -> Result<(), Halt> {
        let fresh: Vec<_> =
            ids.iter().copied().filter(|&id| self[id].expanded[priority as usize] < Some(care)).collect();
        self.check(0)?;
        for ids in fresh.chunks(STRIDE) {
            // One state can take long in a room that is new.
            let batches = threads::map(ids, |&id| self.check(0).map(|()| self.try_moves(id, priority, care)));
            for (&id, batch) in ids.iter().zip(batches) {
                let Ok(batch) = batch else { continue };
                self.take_batch(id, priority, batch);
            }
            self.check(0)?;
        }
        Ok(())
    }

    /// Plays turns that were found elsewhere, and gives those that could be made and led anywhere.
    pub fn follow(&mut self, mut from: NodeId, turns: &[Turn]) -> Vec<Transition> {
        let mut way = Vec::new();
        for turn in turns {
            let Some(state) = self[from].state() else { break };
            let Some(mut trial) = self.trials.try_turn(state, turn) else { continue };
            // The systematic search goes by its own moves, which are classed as they are tried.
            trial.priority = Priority::Rare;
            self.moves_played += 1;
            let (turn, priority) = (Turn { seed: trial.seed, ..turn.clone() }, trial.priority);
            if let Some(to) = self.take_trial(Some(from), trial).filter(|&to| to != from) {
                way.push(Transition { from, edge: Edge { to, turn, priority } });
                from = to;
            }
        }
        way
    }

    /// The state in which the story opens with this seed, or else the first.
    pub fn start_with(&mut self, seed: u64) -> Option<NodeId> {
        let own = Seed::try_from(seed).ok().filter(|_| self.opens_by_chance).and_then(|seed| self.open(seed));
        own.or(self.starts.first().map(|start| start.id))
    }

    /// Where waiting leads, if it changes anything.
    pub fn wait(&mut self, from: NodeId) -> Option<NodeId> {
        if !self[from].has_tried(Priority::Useful) && !self[from].has_tried(Priority::Wait) {
            self.take_batch(from, Priority::Wait, self.try_moves(from, Priority::Wait, Care::Full));
        }
        self[from].edges.iter().find(|edge| edge.priority == Priority::Wait).map(|edge| edge.to)
    }

    pub fn begin_phase(&mut self, phase: &'static str, share: f64) {
        self.limits.begin_phase(phase, share, self.bytes + self.trials.lessons.size());
    }

    /// Says whether the phase must end. `extra` is the memory that some search holds for itself.
    pub fn check(&self, extra: usize) -> Result<(), Halt> {
        self.limits.check(self.nodes.len(), self.bytes + self.trials.lessons.size() + extra, self.has_win())
    }

    pub fn find(&self, identity: Identity) -> Option<NodeId> {
        self.ids.get(&identity).copied()
    }

    /// A marked win or else, in a game that marks none, an ending with the best score so far.
    pub fn is_win(&self, ending: Ending) -> bool {
        if self.game.marks_wins { ending.won } else { self.endings.keys().all(|it| it.score <= ending.score) }
    }

    pub fn is_won(&self, id: NodeId) -> bool {
        self[id].ending().is_some_and(|ending| self.is_win(ending))
    }

    pub fn has_win(&self) -> bool {
        self.endings.keys().any(|&ending| self.is_win(ending))
    }

    /// Whether every opening that was found is past winning.
    pub fn is_hopeless(&self) -> bool {
        self.starts.iter().all(|start| self.proof_to_report(start.id).is_some())
    }

    /// A relaxed proof puts a move's things in hand, and so may have understood what real play then did not.
    pub fn proof_to_report(&self, id: NodeId) -> Option<Proof> {
        let proof = self[id].proof?;
        let mut seen = FxHashSet::from_iter([id]);
        let mut waiting = vec![id];
        while let Some(id) = waiting.pop() {
            if self[id].has_misunderstood_move {
                return None;
            }
            waiting.extend(self[id].edges.iter().map(|edge| edge.to).filter(|&to| seen.insert(to)));
        }
        Some(proof)
    }

    pub fn start_ids(&self) -> Vec<NodeId> {
        self.starts.iter().map(|start| start.id).collect()
    }

    /// Marks a state, and all that lead to it, as winnable.
    pub fn mark_winnable(&mut self, id: NodeId) {
        let mut waiting = vec![id];
        while let Some(id) = waiting.pop() {
            let node = &mut self.nodes[id as usize];
            if !node.is_winnable {
                node.is_winnable = true;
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

    fn open(&mut self, seed: Seed) -> Option<NodeId> {
        let id = self.take_trial(None, self.trials.open(seed))?;
        if self.starts.iter().all(|start| start.id != id) {
            self.starts.push(Start { id, seed });
        }
        Some(id)
    }

    fn try_moves(&self, id: NodeId, priority: Priority, care: Care) -> Batch {
        let Some(state) = self[id].state() else { return Batch::default() };
        self.trials.try_moves(state, id, priority, care, &|identity| self.ids.contains_key(&identity))
    }

    fn take_batch(&mut self, from: NodeId, priority: Priority, batch: Batch) {
        let node = &mut self.nodes[from as usize];
        node.expanded[priority as usize] = Some(if batch.was_hasty { Care::Hasty } else { Care::Full });
        node.has_untried_move |= batch.is_partial();
        node.has_misunderstood_move |= !batch.misunderstood.is_empty();
        self.moves_played += batch.moves;
        self.met_guess |= batch.has_guess;
        self.clues.extend(batch.clues.into_iter().map(|chosen| (from, chosen)));
        self.misunderstood.extend(batch.misunderstood);
        self.failures.extend(batch.failure);
        for trial in batch.trials {
            self.take_trial(Some(from), trial);
        }
    }

    /// Gives the state that it reached.
    fn take_trial(&mut self, from: Option<NodeId>, trial: Trial) -> Option<NodeId> {
        self.met_chance |= trial.seed.is_some();
        let turn = Turn { worded: self.shared(trial.worded), seed: trial.seed };
        let depth = from.map_or(0, |from| self[from].depth + 1);
        let crash = match trial.outcome {
            Outcome::Fault(crash) => Some(crash),
            Outcome::Stuck => None,
            outcome => {
                let to = match self.find(trial.identity) {
                    Some(known) => known,
                    None => self.add(trial.identity, Node::new(trial.arrival?, outcome, depth)?),
                };
                if let Some(from) = from {
                    self.connect(from, Edge { to, turn, priority: trial.priority });
                }
                return Some(to);
            }
        };
        let place = self.game.place_of(crash.as_ref());
        let is_nearer = |old: &Fault| old.from.is_some_and(|old| self[old].depth >= depth);
        if self.faults.get(&place).is_none_or(is_nearer) {
            self.faults.insert(place, Fault { crash, from, turn });
        }
        None
    }

    fn shared(&mut self, worded: Worded) -> Arc<Worded> {
        if let Some(known) = self.worded_moves.get(&worded) {
            return known.clone();
        }
        let worded = Arc::new(worded);
        self.worded_moves.insert(worded.clone());
        worded
    }

    fn add(&mut self, identity: Identity, node: Node) -> NodeId {
        let id = self.nodes.len() as NodeId;
        self.first_in_room.entry(node.room).or_insert(id);
        self.ids.insert(identity, id);
        // Both tables grow by doubling.
        self.bytes += 2 * (size_of::<Node>() + size_of::<(Identity, NodeId)>());
        self.bytes += NODE_OVERHEAD + node.state().map_or(0, State::size);
        self.nodes.push(node);
        if let Some(ending) = self[id].ending() {
            let is_new_best = !self.game.marks_wins && self.endings.keys().all(|it| it.score < ending.score);
            if is_new_best {
                for node in &mut self.nodes {
                    node.is_winnable = false;
                }
            }
            self.endings.insert(ending, id);
            self.nodes[id as usize].is_winnable = self.is_win(ending);
        }
        id
    }

    fn connect(&mut self, from: NodeId, edge: Edge) {
        let to = edge.to;
        if to == from {
            return;
        }
        if let Some(old) = self.nodes[from as usize].edges.iter_mut().find(|old| old.to == to) {
            if edge.priority < old.priority {
                *old = edge;
            }
            return;
        }
        self.bytes += 2 * (size_of::<Edge>() + size_of::<NodeId>());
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
    fn new(arrival: Arrival, outcome: Outcome, depth: u32) -> Option<Node> {
        let place = match outcome {
            Outcome::Ended(ending) => Place::Ended(ending),
            _ => Place::Playing(arrival.state?),
        };
        Some(Node {
            place,
            room: arrival.room,
            depth,
            is_excused: arrival.is_excused,
            has_control: arrival.has_control,
            is_winnable: false,
            proof: None,
            has_untried_move: false,
            has_misunderstood_move: false,
            edges: Vec::new(),
            sources: Vec::new(),
            expanded: [None; 4],
        })
    }

    pub fn state(&self) -> Option<&State> {
        if let Place::Playing(state) = &self.place { Some(state) } else { None }
    }

    pub fn ending(&self) -> Option<Ending> {
        if let Place::Ended(ending) = self.place { Some(ending) } else { None }
    }

    pub fn has_tried(&self, batch: Priority) -> bool {
        self.expanded[batch as usize].is_some()
    }

    /// It is still in play, and is not known either to be winnable or to be past winning.
    pub fn is_open(&self) -> bool {
        self.state().is_some() && !self.is_winnable && self.proof.is_none()
    }
}

impl Edge {
    pub fn label(&self) -> &str {
        &self.turn.worded.label
    }
}
