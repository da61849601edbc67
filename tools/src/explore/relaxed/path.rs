//! One way through a question or a move.
//!
//! A cell is given a value only when an instruction is about to read it. Each such choice is noted, so
//! that the next path can make another.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use zlisp_vm::Machine;
use zlisp_zcode::Opcode;

use super::cells::{Cell, Cells, Domains};
use super::sites::{Asker, Site, Sites};
use crate::explore::features::hash;
use crate::explore::moves::Move;
use crate::explore::walker::{Ending, Identity, Observer, State, Verdict, Walker};
use crate::model::{Object, Prompt};

/// What a state has besides its floating cells.
pub struct Moment {
    pub state: State,
    /// The floating cells that have one value here: those that say where the player is.
    pub pins: Vec<(Cell, u16)>,
}

/// What the paths of one task choose from.
pub struct Possibilities<'p> {
    pub cells: &'p Cells<'p>,
    pub sites: &'p Sites<'p>,
    pub domains: &'p Domains,
}

/// What the paths of one task have found.
#[derive(Default)]
pub struct Discoveries {
    pub values: FxHashSet<(Cell, u16)>,
    pub moments: BTreeMap<Identity, Moment>,
    pub endings: Vec<Ending>,
    pub in_scope: Vec<Object>,
    pub offered: Vec<Move>,
    /// What the task would have to be done again for, if that gained a value.
    pub consulted: FxHashSet<Cell>,
    /// How many ran a move.
    pub paths: usize,
    /// Something happened that the proof cannot account for.
    pub is_beyond_proof: bool,
}

/// Counts through every series of choices, as an odometer does.
#[derive(Default)]
pub struct Choices {
    /// Each choice, and how many options it had.
    series: Vec<(usize, usize)>,
    /// How many of them the present path has made.
    made: usize,
}

/// While a move is read, its things are put in hand. This is how to put them back.
pub struct Staging {
    /// The entries of the objects, as they were.
    objects: Vec<u8>,
    /// Any other byte that counts, with its address.
    bytes: Vec<(usize, u8)>,
}

pub struct Path<'p> {
    possibilities: &'p Possibilities<'p>,
    choices: &'p mut Choices,
    pub discoveries: &'p mut Discoveries,
    staging: Option<&'p Staging>,
    settled: FxHashSet<Cell>,
    /// Each thing and holder that have been decided to be apart.
    apart: FxHashSet<(Object, Object)>,
    /// Its choices contradict each other, or it plays another move than was meant.
    pub is_dropped: bool,
}

impl<'p> Path<'p> {
    pub fn new(
        possibilities: &'p Possibilities,
        moment: &Moment,
        staging: Option<&'p Staging>,
        choices: &'p mut Choices,
        discoveries: &'p mut Discoveries,
    ) -> Path<'p> {
        let settled = moment.pins.iter().map(|&(cell, _)| cell).collect();
        Path {
            possibilities,
            choices,
            discoveries,
            staging,
            settled,
            apart: FxHashSet::default(),
            is_dropped: false,
        }
    }

    pub fn is_staged(&self) -> bool {
        self.staging.is_some()
    }

    /// Notes the values and the moment that a move has led to.
    pub fn arrive(&mut self, walker: &mut Walker) {
        let Possibilities { cells, domains, .. } = self.possibilities;
        for &cell in &self.settled {
            let value = cells.get(walker.memory(), cell);
            let is_known = domains.get(&cell).map_or(cells.first(cell) == value, |old| old.contains(&value));
            if !is_known {
                self.discoveries.values.insert((cell, value));
            }
        }
        let is_placed = |object| {
            self.settled.contains(&Cell::Parent(object)) || !domains.contains_key(&Cell::Parent(object))
        };
        let (identity, moment) = Moment::of(cells, walker, is_placed);
        self.discoveries.moments.entry(identity).or_insert(moment);
    }

    /// Settles whatever the next instruction will read or write.
    pub fn prepare_at(&mut self, machine: &mut Machine) {
        if let Some(site) = self.possibilities.sites.watched.get(&machine.address()) {
            self.prepare(machine, site);
        }
    }

    fn prepare(&mut self, machine: &mut Machine, site: &Site) {
        let cells = self.possibilities.cells;
        for &variable in &site.reads {
            self.read(machine, Cell::Global(variable), site);
        }
        self.settled.extend(site.writes.map(Cell::Global).filter(|&cell| cells.floats(cell)));
        let [first, second] = machine.peek_operands(&site.instruction);
        match site.instruction.opcode {
            Opcode::TestAttr => self.read(machine, Cell::Attribute(first, second), site),
            Opcode::Jin | Opcode::GetParent => self.read(machine, Cell::Parent(first), site),
            Opcode::GetChild => self.walk(machine, first),
            Opcode::SetAttr | Opcode::ClearAttr => self.write(Cell::Attribute(first, second)),
            Opcode::InsertObj | Opcode::RemoveObj => self.write(Cell::Parent(first)),
            Opcode::Random
                if first as i16 > 1 && !cells.game.model.code.only_varies_wording(machine.address()) =>
            {
                machine.rig_random(&[1 + self.choices.choose(first.into()) as u16]);
            }
            _ => {}
        }
    }

    fn write(&mut self, cell: Cell) {
        if !self.is_staged() && self.possibilities.cells.floats(cell) {
            self.settled.insert(cell);
        }
    }

    fn read(&mut self, machine: &mut Machine, cell: Cell, site: &Site) {
        let Possibilities { cells, sites, domains } = self.possibilities;
        let is_staged = self.is_staged() && !matches!(cell, Cell::Global(_));
        if is_staged && (matches!(cell, Cell::Parent(_)) || domains.contains_key(&cell)) {
            // A token's test would see the things where they were staged, and one value of each flag.
            self.discoveries.is_beyond_proof |= matches!(sites.asker(machine), Asker::Author);
        }
        if !cells.floats(cell) || self.settled.contains(&cell) {
            return;
        }
        self.discoveries.consulted.insert(cell);
        let instruction = &site.instruction;
        // As `inc` does.
        let may_write = matches!(cell, Cell::Global(it) if instruction.opcode.is_indirect() || instruction.store == Some(it));
        match domains.get(&cell).filter(|_| !is_staged) {
            Some(values) if may_write || !matches!(sites.asker(machine), Asker::Nobody) => {
                let value = values[self.choices.choose(values.len())];
                self.settle(machine, cell, value);
            }
            None if may_write => _ = self.settled.insert(cell),
            _ => {}
        }
    }

    fn settle(&mut self, machine: &mut Machine, cell: Cell, value: u16) {
        let cells = self.possibilities.cells;
        if let Cell::Parent(thing) = cell {
            let is_circular = value == thing || cells.game.world.is_within(machine.memory(), value, thing);
            self.is_dropped |= is_circular || self.apart.contains(&(thing, value));
        }
        if !self.is_dropped {
            cells.set(machine, cell, value);
            self.settled.insert(cell);
        }
    }

    /// Decides which things are in a holder whose contents are about to be gone through.
    fn walk(&mut self, machine: &mut Machine, holder: Object) {
        let Possibilities { cells, sites, domains } = self.possibilities;
        let model = cells.game.model;
        let asker = sites.asker(machine);
        let is_authors = matches!(asker, Asker::Author);
        if self.is_staged() {
            self.discoveries.is_beyond_proof |= is_authors;
            return;
        }
        let sought = match asker {
            Asker::Nobody | Asker::Seeker(None) => return,
            Asker::Seeker(flag) => flag,
            Asker::Author | Asker::Library => None,
        };
        self.discoveries.consulted.insert(if sought.is_some() {
            Cell::AnyObject
        } else {
            Cell::Contents(holder)
        });
        let may_be_here =
            |it: &Object| domains.get(&Cell::Parent(*it)).is_some_and(|places| places.contains(&holder));
        let mut floating: Vec<_> = model.world.objects().filter(may_be_here).collect();
        if is_authors && !floating.is_empty() && model.state.ordered.contains(&holder) {
            let fixed = model.world.children(machine.memory(), holder).filter(|it| !floating.contains(it));
            self.discoveries.is_beyond_proof |= floating.len() + fixed.count() > 1;
        }
        floating
            .retain(|&it| !self.settled.contains(&Cell::Parent(it)) && !self.apart.contains(&(it, holder)));
        if let Some(flag) = sought.filter(|_| !floating.is_empty()) {
            let bringers = cells.bringers(domains, machine.memory(), flag);
            floating.retain(|thing| bringers.contains(thing));
        }
        for thing in floating {
            if self.choices.choose(2) == 0 {
                self.apart.insert((thing, holder));
            } else {
                self.settle(machine, Cell::Parent(thing), holder);
            }
        }
    }
}

impl Observer for Path<'_> {
    fn at_breakpoint(&mut self, machine: &mut Machine) -> bool {
        let Some(site) = self.possibilities.sites.watched.get(&machine.address()) else { return true };
        if site.is_between_rules {
            return false;
        }
        self.prepare(machine, site);
        !self.is_dropped && !self.discoveries.is_beyond_proof
    }

    fn at_verdict(&mut self, machine: &mut Machine, verdict: Verdict) -> bool {
        if let Some(staging) = self.staging.take() {
            let memory = machine.memory_mut();
            memory[self.possibilities.cells.objects()].copy_from_slice(&staging.objects);
            for &(address, byte) in &staging.bytes {
                memory[address] = byte;
            }
        }
        // That other move is a task of its own.
        self.is_dropped |= verdict == Verdict::AsAnotherMove;
        !self.is_dropped
    }
}

impl Choices {
    /// Readies the next path. False if there is none.
    pub fn advance(&mut self) -> bool {
        self.made = 0;
        while let Some((chosen, count)) = self.series.pop() {
            if chosen + 1 < count {
                self.series.push((chosen + 1, count));
                return true;
            }
        }
        false
    }

    fn choose(&mut self, count: usize) -> usize {
        if self.made == self.series.len() {
            self.series.push((0, count));
        }
        self.made += 1;
        self.series[self.made - 1].0
    }
}

impl Staging {
    pub fn new(cells: &Cells, before: &[u8], staged: &[u8]) -> Staging {
        let objects = cells.objects();
        let mut bytes = Vec::new();
        for (address, (&old, &new)) in before.iter().zip(staged).enumerate() {
            if old != new && !objects.contains(&address) && cells.game.relevance.mask(address) != 0 {
                bytes.push((address, old));
            }
        }
        Staging { objects: before[objects].to_vec(), bytes }
    }
}

impl Moment {
    /// Takes the floating cells out of a walker's state. `is_placed` says whose place is settled.
    pub fn of(cells: &Cells, walker: &mut Walker, is_placed: impl Fn(Object) -> bool) -> (Identity, Moment) {
        let world = cells.game.world;
        let is_asking = !matches!(walker.prompt(), None | Some(Prompt::Command));
        let memory = walker.memory();
        let player = world.player.get(memory);
        let outwards = std::iter::once(player).chain(world.ancestors(memory, player));
        let placed = outwards.take_while(|&it| is_placed(it)).map(Cell::Parent);
        let mut pinned: Vec<_> = placed.filter(|&cell| cells.floats(cell)).collect();
        if is_asking {
            pinned.extend(world.action.iter().filter_map(|&it| world.in_instructions(it)).map(Cell::Global));
        }
        let pins: Vec<_> = pinned.into_iter().map(|cell| (cell, cells.get(memory, cell))).collect();
        cells.reset(walker.machine().memory_mut());
        let identity = walker.identity() ^ Identity::from(hash(&pins));
        (identity, Moment { state: walker.state(), pins })
    }
}
