//! Proves that a state cannot be won even if nothing is ever lost.
//!
//! Each global, flag and place is a `cell`, which keeps every value that it has ever had: a key that
//! is dropped is also still in hand, and a door that is shut is also still open. The real story
//! plays every move with every combination that it asks about (`paths`), until no cell gains a
//! value. Real play can do no more than this, so if this has not won, nothing will.

mod cells;
mod paths;
mod sites;

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use self::cells::Cells;
pub use self::cells::{Cell, Domains};
use self::paths::{Deed, Findings, Moment, Paths};
use self::sites::Sites;
use super::front_end::{self, Prompt, Purpose, Wish};
use super::graph::{Graph, NodeId};
use super::player::{Identity, Walkers};
use super::view::View;
use super::watch::Halt;
use super::world::Object;
use super::{Game, repertoire};
use crate::threads;

pub struct Prover<'a> {
    game: &'a Game<'a>,
    sites: Sites,
    players: Walkers<'a>,
    exits: BTreeMap<Object, Vec<&'static str>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Generosity {
    Full,
    /// Globals keep to one value at a time. This takes longer, but a score or a count cannot run away.
    Things,
}

/// One proof under way.
struct Attempt<'a> {
    cells: Cells<'a>,
    domains: Domains,
    moments: Vec<Moment>,
    known: FxHashSet<Identity>,
    tasks: Vec<(usize, Deed<'a>)>,
    wished: FxHashSet<(usize, Wish<'a>)>,
    /// The tasks to do again when a cell gains a value.
    readers: FxHashMap<Cell, BTreeSet<usize>>,
    due: BTreeSet<usize>,
    paths: usize,
}

/// Past any of these, it gives up.
const MOST_PATHS: usize = 600_000;
const MOST_VALUES: usize = 1000;

/// A counter with more values than this is given at once all that it could come to.
const FEW_VALUES: usize = 4;

const STRIDE: usize = 128;

impl<'a> Prover<'a> {
    pub fn new(game: &'a Game) -> Prover<'a> {
        let cells = Cells::new(game, Vec::new(), Generosity::Full);
        let sites = Sites::new(game.world, |variable| cells.floats(Cell::Global(variable)));
        let players = Walkers::new(game, &Vec::from_iter(sites.watched.keys().copied()));
        Prover { game, sites, players, exits: repertoire::exits(game.world) }
    }

    /// False means that it might be won, or that the proof was too hard.
    pub fn is_hopeless(&self, graph: &mut Graph, id: NodeId, generosity: Generosity) -> Result<bool, Halt> {
        let world = self.game.world;
        // A thing's later siblings cannot be decided without knowing its order.
        let Some(state) = graph[id].state().filter(|_| self.game.can_prove && !world.mentions("sibling"))
        else {
            return Ok(false);
        };
        let mut player = self.players.own();
        player.load(state);
        let mut attempt = Attempt::new(Cells::new(self.game, player.memory().to_vec(), generosity));
        let first = Moment::of(&attempt.cells, &mut player, &|_| true);
        drop(player);
        attempt.take_in(None, Findings { moments: [first].into(), ..Findings::default() });
        // A floating score says nothing of how good an ending is.
        let knows_score = self.game.marks_wins || generosity == Generosity::Things;
        while attempt.renew_wishes() {
            for tasks in Vec::from_iter(std::mem::take(&mut attempt.due)).chunks(STRIDE) {
                graph.check(attempt.size())?;
                let found: Vec<_> = threads::map(tasks, |&task| self.run(&attempt, task));
                for (&task, findings) in tasks.iter().zip(found) {
                    let may_win = findings.endings.iter().any(|&ending| !knows_score || graph.is_win(ending));
                    if may_win || findings.is_lost || !attempt.take_in(Some(task), findings) {
                        return Ok(false);
                    }
                }
            }
        }
        Ok(true)
    }

    fn run(&self, attempt: &Attempt, task: usize) -> Findings {
        let (moment, deed) = &attempt.tasks[task];
        let (moment, mut player) = (&attempt.moments[*moment], self.players.own());
        player.load(&moment.state);
        let ways = self.exits.get(&self.game.world.here.get(player.memory())).map_or(&[][..], Vec::as_slice);
        Paths { cells: &attempt.cells, sites: &self.sites, domains: &attempt.domains, ways }.follow(
            &mut player,
            moment,
            deed,
        )
    }
}

impl<'a> Attempt<'a> {
    fn new(cells: Cells<'a>) -> Attempt<'a> {
        let (domains, moments, known, tasks, wished, readers, due) = Default::default();
        Attempt { cells, domains, moments, known, tasks, wished, readers, due, paths: 0 }
    }

    /// False if the proof has grown too large.
    fn take_in(&mut self, task: Option<usize>, findings: Findings) -> bool {
        self.paths += findings.paths;
        for cell in findings.consulted {
            self.readers.entry(cell).or_default().extend(task);
        }
        for (identity, moment) in findings.moments {
            if self.known.insert(identity) {
                let prompt = moment.state.prompt();
                let answers = front_end::answers(prompt).into_iter().map(Deed::Answer);
                answers
                    .chain((prompt == Prompt::Midway).then_some(Deed::GoOn))
                    .for_each(|deed| self.add(self.moments.len(), deed));
                self.moments.push(moment);
            }
        }
        BTreeSet::from_iter(findings.values).into_iter().all(|(cell, value)| self.widen(cell, value))
            && self.paths < MOST_PATHS
    }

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
        // A thing that begins to float is also no longer surely where it was.
        let places =
            values.iter().filter(|_| matches!(cell, Cell::Parent(_))).map(|&place| Cell::Contents(place));
        let seekers = (!matches!(cell, Cell::Global(_))).then_some(Cell::Contents(0));
        for changed in places.chain(seekers).chain([cell]) {
            self.due.extend(self.readers.get(&changed).into_iter().flatten());
        }
        values.len() <= MOST_VALUES
    }

    /// Adds what can now be wished for. False if there is nothing left to do.
    fn renew_wishes(&mut self) -> bool {
        let game = self.cells.game;
        let wishes_in = |moment: &Moment| {
            let memory = self.cells.with_pins(&moment.state, &moment.pins);
            let view = View { world: game.world, memory: &memory, domains: Some(&self.domains) };
            if moment.state.is_at_command() {
                game.front_end.wishes(&view, &view.scope())
            } else {
                Vec::new()
            }
        };
        let wishes: Vec<Vec<(Wish, Purpose)>> = threads::map(&self.moments, wishes_in);
        for (moment, wishes) in wishes.into_iter().enumerate() {
            for (wish, _) in wishes {
                if self.wished.insert((moment, wish)) {
                    self.add(moment, Deed::Wish(wish));
                }
            }
        }
        !self.due.is_empty()
    }

    fn add(&mut self, moment: usize, deed: Deed<'a>) {
        self.due.insert(self.tasks.len());
        self.tasks.push((moment, deed));
    }

    fn size(&self) -> usize {
        600 * self.moments.len() + 800 * self.tasks.len()
    }
}
