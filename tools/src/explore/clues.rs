//! Notices when the author's code does something for the first time: it takes a new branch, or a number that it
//! compares with a limit comes nearer to that. A move that is refused for a new reason changes nothing, so this
//! is the only sign that a search is getting warmer.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard};

use rustc_hash::{FxHashMap, FxHashSet};
use zlisp_vm::Machine;
use zlisp_zcode::{Instruction, Opcode, Operand, Target, Variable};

use super::POISONED;
use super::game::Game;
use super::walker::Observer;
use crate::threads;

pub struct Clues<'a> {
    game: &'a Game<'a>,
    /// The instructions of the author's rules and awards, and those that the author's branches lead to.
    watched: Vec<usize>,
    /// Those of them that have run.
    reached: Mutex<FxHashSet<usize>>,
    /// The comparisons, by their addresses.
    gauges: FxHashMap<usize, Instruction>,
    /// How near each has come to its limit, from below and from above.
    nearest: Mutex<FxHashMap<(usize, bool), u16>>,
    /// For each thread, whether it has met a clue since it last asked.
    news: Vec<AtomicBool>,
}

impl<'a> Clues<'a> {
    pub fn new(game: &'a Game) -> Clues<'a> {
        let mut watched: Vec<_> =
            game.model.landmarks.iter().flat_map(|it| it.instructions.clone()).collect();
        let mut gauges = FxHashMap::default();
        for instruction in game.authors_instructions() {
            let Some(branch) = instruction.branch else { continue };
            watched.push(instruction.next);
            if let Target::Address(address) = branch.target {
                watched.push(address);
            }
            if is_gauge(game, &instruction) {
                gauges.insert(instruction.address, instruction);
            }
        }
        let news = (0..threads::count()).map(|_| AtomicBool::new(false)).collect();
        Clues { game, watched, reached: Mutex::default(), gauges, nearest: Mutex::default(), news }
    }

    pub fn breakpoints(&self) -> Vec<usize> {
        self.watched.iter().chain(self.gauges.keys()).copied().collect()
    }

    pub fn reached(&self) -> MutexGuard<'_, FxHashSet<usize>> {
        self.reached.lock().expect(POISONED)
    }

    /// Whether this thread has met any since it last asked.
    pub fn take_news(&self) -> bool {
        self.news[threads::index()].swap(false, Ordering::Relaxed)
    }

    /// What was nearest may have been so in a state that could get no nearer.
    pub fn forget_records(&self) {
        self.nearest.lock().expect(POISONED).clear();
    }

    fn is_nearer(&self, machine: &Machine, gauge: &Instruction) -> bool {
        let [value, limit] = machine.peek_operands(gauge).map(u16::cast_signed);
        let mut nearest = self.nearest.lock().expect(POISONED);
        let record = nearest.entry((gauge.address, value < limit)).or_insert(u16::MAX);
        let is_nearer = value.abs_diff(limit) < *record;
        *record = value.abs_diff(limit).min(*record);
        is_nearer
    }
}

impl Observer for &Clues<'_> {
    fn at_breakpoint(&mut self, machine: &mut Machine) -> bool {
        let address = machine.address();
        if self.game.model.front_end.signals.contains_key(&address) {
            return true;
        }
        let mut is_news = self.reached().insert(address);
        match self.gauges.get(&address) {
            Some(gauge) => is_news |= self.is_nearer(machine, gauge),
            None => machine.set_breakpoint(address, false),
        }
        self.news[threads::index()].fetch_or(is_news, Ordering::Relaxed);
        true
    }
}

/// A global is part of the state, and is seen to change without being one.
fn is_gauge(game: &Game, instruction: &Instruction) -> bool {
    let [Operand::Variable(Variable(..16)), limit] = instruction.operands() else { return false };
    let origin = game.world.map.origins_at(instruction.address).next();
    match instruction.opcode {
        _ if limit.constant() <= Some(1) => false,
        Opcode::Jl | Opcode::Jg => true,
        // The library's are mostly of objects and actions.
        Opcode::Je => origin.is_some_and(|origin| !game.model.sources.is_library(origin.span.file)),
        _ => false,
    }
}
