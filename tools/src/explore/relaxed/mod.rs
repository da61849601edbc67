//! Proves that a state cannot be won even if nothing is ever lost.
//!
//! Each global, flag and place is a `cell`, which keeps every value that it has ever had: a key that
//! is dropped is also still in hand, and a door that is shut is also still open. The real story
//! answers every question and plays every move (`tasks`) with every combination that it asks about
//! (`path`), until no cell gains a value. Real play can do no more than this, so if this has not won,
//! nothing will.

mod cells;
mod path;
mod sites;
mod tasks;

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

pub use self::cells::Relaxation;
use self::cells::{Cell, Cells, Domains};
use self::path::{Discoveries, Moment, Possibilities};
use self::sites::Sites;
use self::tasks::Task;
use super::game::Game;
use super::graph::{Graph, NodeId};
use super::limits::Halt;
use super::moves::{self, Move};
use super::walker::{Identity, Walkers};
use crate::model::{Object, Prompt};
use crate::threads;

pub struct Prover<'a> {
    game: &'a Game<'a>,
    sites: Sites<'a>,
    walkers: Walkers<'a>,
}

/// One proof under way. Moments and tasks are known by their places in their lists.
struct Attempt<'a> {
    cells: Cells<'a>,
    domains: Domains,
    moments: Vec<KnownMoment>,
    identities: FxHashSet<Identity>,
    /// Each with its moment.
    tasks: Vec<(usize, Task)>,
    /// The tasks to do again when a cell gains a value.
    readers: FxHashMap<Cell, BTreeSet<usize>>,
    due: BTreeSet<usize>,
    paths: usize,
}

struct KnownMoment {
    moment: Moment,
    /// All that may be in scope.
    scope: Vec<Object>,
    /// The tasks to do again when that grows.
    offer_tasks: Vec<usize>,
    offered: FxHashSet<Move>,
}

/// Past any of these, it gives up.
const MOST_PATHS: usize = 600_000;
const MOST_VALUES: usize = 1000;

/// A counter with more values than this is given at once all that it could come to.
const FEW_VALUES: usize = 4;

/// How many tasks are done side by side.
const STRIDE: usize = 128;

impl<'a> Prover<'a> {
    pub fn new(game: &'a Game) -> Prover<'a> {
        let cells = Cells::new(game, Vec::new(), Relaxation::Full);
        let sites = Sites::new(game.model, |variable| cells.floats(Cell::Global(variable)));
        let walkers = Walkers::new(game, &Vec::from_iter(sites.watched.keys().copied()));
        Prover { game, sites, walkers }
    }

    /// False means that it might be won, or that the proof was too hard.
    pub fn is_hopeless(&self, graph: &Graph, id: NodeId, relaxation: Relaxation) -> Result<bool, Halt> {
        let Some(state) = graph[id].state() else { return Ok(false) };
        // A thing's later siblings cannot be decided without knowing its order.
        if !self.game.can_prove() || self.game.model.code.author_reads_siblings {
            return Ok(false);
        }
        let mut attempt = {
            let mut walker = self.walkers.own();
            walker.load(state);
            let mut attempt = Attempt::new(Cells::new(self.game, walker.memory().to_vec(), relaxation));
            let (identity, moment) = Moment::of(&attempt.cells, &mut walker, |_| true);
            if !attempt.add_moment(identity, moment) {
                return Ok(false);
            }
            attempt
        };
        // A floating score says nothing of how good an ending is.
        let knows_score = self.game.marks_wins || relaxation == Relaxation::ObjectsOnly;
        while !attempt.due.is_empty() {
            for tasks in Vec::from_iter(std::mem::take(&mut attempt.due)).chunks(STRIDE) {
                graph.check(attempt.size())?;
                let found = threads::map(tasks, |&task| self.run(graph, &attempt, task));
                graph.check(0)?;
                for (&task, discoveries) in tasks.iter().zip(found) {
                    let may_win =
                        discoveries.endings.iter().any(|&ending| !knows_score || graph.is_win(ending));
                    if may_win || discoveries.is_beyond_proof || !attempt.take_in(task, discoveries) {
                        return Ok(false);
                    }
                }
            }
        }
        Ok(true)
    }

    fn run(&self, graph: &Graph, attempt: &Attempt, task: usize) -> Discoveries {
        let (moment, task) = &attempt.tasks[task];
        let KnownMoment { moment, scope, .. } = &attempt.moments[*moment];
        let possibilities =
            Possibilities { cells: &attempt.cells, sites: &self.sites, domains: &attempt.domains };
        task.run(&possibilities, &mut self.walkers.own(), moment, scope, &|| graph.check(0).is_err())
    }
}

impl<'a> Attempt<'a> {
    fn new(cells: Cells<'a>) -> Attempt<'a> {
        Attempt {
            cells,
            domains: Domains::default(),
            moments: Vec::new(),
            identities: FxHashSet::default(),
            tasks: Vec::new(),
            readers: FxHashMap::default(),
            due: BTreeSet::new(),
            paths: 0,
        }
    }

    /// False if the proof cannot go on.
    fn take_in(&mut self, task: usize, discoveries: Discoveries) -> bool {
        let moment = self.tasks[task].0;
        self.paths += discoveries.paths;
        for cell in discoveries.consulted {
            self.readers.entry(cell).or_default().insert(task);
        }
        if !discoveries.in_scope.is_empty() {
            self.due.extend(&self.moments[moment].offer_tasks);
        }
        for thing in discoveries.in_scope {
            self.moments[moment].scope.push(thing);
            self.add_offer_task(moment, thing);
        }
        for chosen in discoveries.offered {
            if self.moments[moment].offered.insert(chosen.clone()) {
                self.add_task(moment, Task::Play(chosen));
            }
        }
        let mut can_go_on = self.paths < MOST_PATHS;
        for (identity, moment) in discoveries.moments {
            can_go_on &= self.add_moment(identity, moment);
        }
        for (cell, value) in BTreeSet::from_iter(discoveries.values) {
            can_go_on &= self.widen(cell, value);
        }
        can_go_on
    }

    /// False if its moves can only be guessed at.
    fn add_moment(&mut self, identity: Identity, moment: Moment) -> bool {
        if !self.identities.insert(identity) {
            return true;
        }
        let index = self.moments.len();
        let prompt = moment.state.prompt();
        self.moments.push(KnownMoment {
            moment,
            scope: Vec::new(),
            offer_tasks: Vec::new(),
            offered: FxHashSet::default(),
        });
        match prompt {
            None => self.add_task(index, Task::RunOn),
            Some(Prompt::Command) => {
                self.add_task(index, Task::FindScope);
                self.add_offer_task(index, 0);
            }
            Some(prompt) => {
                for answer in moves::answers(self.cells.game, prompt) {
                    if answer.is_guess {
                        return false;
                    }
                    self.add_task(index, Task::Play(answer.chosen));
                }
            }
        }
        true
    }

    /// False if the cell has too many values.
    fn widen(&mut self, cell: Cell, value: u16) -> bool {
        let values = self.domains.entry(cell).or_insert_with(|| vec![self.cells.first(cell)]);
        if values.contains(&value) {
            return true;
        }
        values.push(value);
        if let Some(counter) = self.cells.counter(cell).filter(|_| values.len() > FEW_VALUES) {
            let more = counter.onwards(value as i16).map(|it| it as u16).filter(|it| !values.contains(it));
            values.extend(more.take(MOST_VALUES).collect::<Vec<_>>());
        }
        let mut changed = vec![cell];
        if matches!(cell, Cell::Parent(_)) {
            // A thing that begins to float is also no longer surely where it was.
            changed.extend(values.iter().map(|&holder| Cell::Contents(holder)));
        }
        if !matches!(cell, Cell::Global(_)) {
            changed.push(Cell::AnyObject);
        }
        for cell in changed {
            self.due.extend(self.readers.get(&cell).into_iter().flatten());
        }
        values.len() <= MOST_VALUES
    }

    fn add_offer_task(&mut self, moment: usize, thing: Object) {
        self.moments[moment].offer_tasks.push(self.tasks.len());
        self.add_task(moment, Task::FindMoves(thing));
    }

    fn add_task(&mut self, moment: usize, task: Task) {
        self.due.insert(self.tasks.len());
        self.tasks.push((moment, task));
    }

    /// Roughly, in bytes.
    fn size(&self) -> usize {
        600 * self.moments.len() + 800 * self.tasks.len()
    }
}
