//! Plays one move in every way that the domains allow.
//!
//! A cell is given a value only when an instruction is about to read it, and the move is played
//! again for each other value. Until then, a thing with several places is in none of them.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use zlisp_vm::Machine;
use zlisp_zcode::Opcode;

use super::cells::{Cell, Cells, Domains};
use super::sites::{Asker, Site, Sites};
use crate::explore::front_end::{Move, Offer, Prompt, Purpose, Wish};
use crate::explore::player::{Ending, Identity, Landing, State, Walker};
use crate::explore::world::Object;

/// What a state has besides its floating cells.
#[derive(Clone)]
pub struct Moment {
    pub state: State,
    /// The floating cells that have one value here: those that say where the player is.
    pub pins: Vec<(Cell, u16)>,
}

/// What to do in a moment.
#[derive(Clone)]
pub enum Deed<'a> {
    GoOn,
    Answer(Move),
    Wish(Wish<'a>),
}

#[derive(Default)]
pub struct Findings {
    pub values: FxHashSet<(Cell, u16)>,
    pub moments: BTreeMap<Identity, Moment>,
    pub endings: Vec<Ending>,
    /// What it would have to be played again for, if that gained a value.
    pub consulted: FxHashSet<Cell>,
    pub paths: usize,
    /// Something happened that it cannot account for.
    pub is_lost: bool,
}

pub struct Paths<'p> {
    pub cells: &'p Cells<'p>,
    pub sites: &'p Sites,
    pub domains: &'p Domains,
    /// The ways out of each room.
    pub ways: &'p [&'static str],
}

/// One way through a move.
struct Path<'p> {
    paths: &'p Paths<'p>,
    findings: &'p mut Findings,
    /// Each choice, and how many options it had. The first `made` have been made.
    choices: &'p mut Vec<(usize, usize)>,
    made: usize,
    settled: FxHashSet<Cell>,
    /// The things that have been decided not to be in a holder.
    apart: FxHashSet<(Object, Object)>,
    /// While a command is parsed, its things are put in hand. This is what the objects were before.
    unstaged: Option<Vec<u8>>,
    wanted: [Object; 2],
    was_understood: bool,
    is_impossible: bool,
}

const MOST_PATHS: usize = 30_000;

impl Paths<'_> {
    pub fn follow(&self, player: &mut Walker, moment: &Moment, deed: &Deed) -> Findings {
        let mut findings = Findings::default();
        let (moves, wish) = match deed {
            Deed::GoOn => (vec![None], None),
            Deed::Answer(answer) => (vec![Some(answer.clone())], None),
            Deed::Wish(wish) => {
                (self.spell(player, moment, *wish).into_iter().map(Some).collect(), Some(*wish))
            }
        };
        let staged = wish.filter(|wish| wish.object_count() > 0 || wish.actor != 0);
        for chosen in &moves {
            let (mut choices, mut was_understood) = (Vec::new(), staged.is_none());
            loop {
                let mut path = Path::new(self, &mut findings, &mut choices);
                path.play(player, moment, chosen.as_ref(), staged);
                was_understood |= path.was_understood;
                findings.paths += 1;
                findings.is_lost |=
                    findings.paths > MOST_PATHS || chosen.as_ref().is_some_and(|it| it.is_guess);
                while choices.pop_if(|(chosen, count)| *chosen + 1 == *count).is_some() {}
                match choices.last_mut() {
                    Some(last) if !findings.is_lost => last.0 += 1,
                    _ => break,
                }
            }
            findings.is_lost |= !was_understood && !chosen.as_ref().is_some_and(|it| it.may_not_fit);
        }
        findings
    }

    fn spell(&self, player: &mut Walker, moment: &Moment, wish: Wish) -> Vec<Move> {
        self.load(player, moment);
        let things = self.stage(player.machine(), wish);
        self.cells.game.front_end.spell(
            wish,
            Purpose::Useful,
            &Offer { things, ways: self.ways.to_vec() },
            player.memory(),
        )
    }

    fn load(&self, player: &mut Walker, moment: &Moment) {
        player.load(&moment.state);
        player.machine().rig_random(&[]);
        for &cell in self.domains.keys().filter(|cell| matches!(cell, Cell::Parent(_))) {
            self.cells.set(player.machine(), cell, 0);
        }
        moment.pins.iter().for_each(|&(cell, value)| self.cells.set(player.machine(), cell, value));
    }

    /// Leaves the player in a bare room with a light, holding the things of a wish. Gives those things.
    fn stage(&self, machine: &mut Machine, wish: Wish) -> Vec<Object> {
        let world = self.cells.game.world;
        let (player, here) = (world.player.get(machine.memory()), world.here.get(machine.memory()));
        let others: Vec<_> =
            [here, player].iter().flat_map(|&holder| world.children(machine.memory(), holder)).collect();
        others.into_iter().for_each(|object| self.cells.set(machine, Cell::Parent(object), 0));
        self.cells.set(machine, Cell::Parent(player), here);
        let mut raise = |object, flag| {
            world
                .attribute(flag)
                .into_iter()
                .for_each(|it| self.cells.set(machine, Cell::Attribute(object, it), 1))
        };
        raise(player, "lit?");
        let (rooms, mut things): (Vec<_>, Vec<_>) = wish
            .objects
            .into_iter()
            .chain([wish.actor])
            .filter(|it| ![0, player].contains(it))
            .partition(|&it| world.is_a(it, "room"));
        rooms.into_iter().for_each(|room| raise(room, "visited?"));
        things.dedup();
        things.iter().for_each(|&thing| raise(thing, "worn?"));
        things.iter().rev().for_each(|&thing| self.cells.set(machine, Cell::Parent(thing), player));
        things
    }
}

impl<'p> Path<'p> {
    fn new(paths: &'p Paths, findings: &'p mut Findings, choices: &'p mut Vec<(usize, usize)>) -> Path<'p> {
        let (settled, apart) = Default::default();
        Path {
            paths,
            findings,
            choices,
            made: 0,
            settled,
            apart,
            unstaged: None,
            wanted: [0; 2],
            was_understood: false,
            is_impossible: false,
        }
    }

    fn play(&mut self, player: &mut Walker, moment: &Moment, chosen: Option<&Move>, staged: Option<Wish>) {
        self.paths.load(player, moment);
        self.settled.extend(moment.pins.iter().map(|pin| pin.0));
        if let Some(wish) = staged {
            (self.unstaged, self.wanted) =
                (Some(player.memory()[self.paths.cells.objects()].to_vec()), wish.objects);
            self.paths.stage(player.machine(), wish);
        }
        // A moment between rules goes on from an instruction that has yet to be prepared for.
        if let Some(site) =
            self.paths.sites.watched.get(&player.machine().address()).filter(|_| chosen.is_none())
        {
            self.prepare(player.machine(), site);
        }
        let observer = &mut |machine: &mut Machine| self.observe(machine);
        let landing = match chosen {
            Some(chosen) => player.play(chosen, observer),
            None => player.settle(observer),
        };
        match landing {
            _ if self.is_impossible => {}
            Landing::Stuck => self.findings.is_lost = true,
            // The author's code may ask a question or end the game while its token is read.
            Landing::Ended(ending) => self.findings.endings.push(ending),
            Landing::Playing | Landing::Abandoned if self.unstaged.is_none() => self.arrive(player),
            _ => {}
        }
    }

    fn arrive(&mut self, player: &mut Walker) {
        let cells = self.paths.cells;
        let is_new = |&(cell, value): &(Cell, u16)| {
            self.paths.domains.get(&cell).map_or(cells.first(cell) != value, |old| !old.contains(&value))
        };
        let values: Vec<_> = self
            .settled
            .iter()
            .map(|&cell| (cell, cells.get(player.memory(), cell)))
            .filter(is_new)
            .collect();
        self.findings.values.extend(values);
        let is_known = |object| {
            self.settled.contains(&Cell::Parent(object))
                || !self.paths.domains.contains_key(&Cell::Parent(object))
        };
        let (identity, moment) = Moment::of(cells, player, &is_known);
        self.findings.moments.entry(identity).or_insert(moment);
    }

    /// False ends the path.
    fn observe(&mut self, machine: &mut Machine) -> bool {
        let Some(site) = self.paths.sites.watched.get(&machine.address()) else { return true };
        if let Some(objects) = self.unstaged.take_if(|_| site.follows_parsing) {
            machine.memory_mut()[self.paths.cells.objects()].copy_from_slice(&objects);
            let [_, noun, second, ..] =
                self.paths.cells.game.world.action_variables.map(|it| it.get(machine.memory()));
            self.was_understood = self.wanted.iter().all(|it| [0, noun, second].contains(it));
        }
        if site.is_between_rules {
            return false;
        }
        self.prepare(machine, site);
        !self.is_impossible && !self.findings.is_lost
    }

    /// Settles whatever the instruction will read or write.
    fn prepare(&mut self, machine: &mut Machine, site: &Site) {
        site.reads.iter().for_each(|&variable| self.read(machine, Cell::Global(variable), site));
        self.settled.extend(site.writes.map(Cell::Global).filter(|&cell| self.paths.cells.floats(cell)));
        let [first, second] = machine.peek_operands(&site.instruction);
        match site.instruction.opcode {
            Opcode::TestAttr => self.read(machine, Cell::Attribute(first, second), site),
            Opcode::Jin | Opcode::GetParent => self.read(machine, Cell::Parent(first), site),
            Opcode::GetChild => self.walk(machine, first),
            Opcode::SetAttr | Opcode::ClearAttr => self.write(Cell::Attribute(first, second)),
            Opcode::InsertObj | Opcode::RemoveObj => self.write(Cell::Parent(first)),
            Opcode::Random
                if first as i16 > 1 && !self.paths.cells.game.only_varies_wording(machine.address()) =>
            {
                machine.rig_random(&[1 + self.choose(first.into()) as u16]);
            }
            _ => {}
        }
    }

    fn write(&mut self, cell: Cell) {
        self.settled.extend((self.unstaged.is_none() && self.paths.cells.floats(cell)).then_some(cell));
    }

    fn read(&mut self, machine: &mut Machine, cell: Cell, site: &Site) {
        let Paths { cells, sites, domains, .. } = self.paths;
        let is_staged = self.unstaged.is_some() && !matches!(cell, Cell::Global(_));
        if is_staged && (matches!(cell, Cell::Parent(_)) || domains.contains_key(&cell)) {
            // A token's test would see the things where they were staged, and one value of each flag.
            self.findings.is_lost |= sites.asker(machine, false) == Asker::Author;
        }
        if !cells.floats(cell) || self.settled.contains(&cell) {
            return;
        }
        self.findings.consulted.insert(cell);
        // The instruction may write it too, as `inc` does.
        let must_settle = matches!(cell, Cell::Global(it) if site.instruction.opcode.is_indirect() || site.instruction.store == Some(it));
        let Some(values) = domains.get(&cell).filter(|_| !is_staged) else {
            return self.settled.extend(must_settle.then_some(cell));
        };
        if must_settle || sites.asker(machine, false) != Asker::Nobody {
            let value = values[self.choose(values.len())];
            self.settle(machine, cell, value);
        }
    }

    fn settle(&mut self, machine: &mut Machine, cell: Cell, value: u16) {
        if let Cell::Parent(object) = cell {
            let is_circular = value == object
                || self.paths.cells.game.world.ancestors(machine.memory(), value).any(|it| it == object);
            self.is_impossible |= is_circular || self.apart.contains(&(object, value));
        }
        if !self.is_impossible {
            self.paths.cells.set(machine, cell, value);
            self.settled.insert(cell);
        }
    }

    /// Decides which things are in a holder whose contents are about to be gone through.
    fn walk(&mut self, machine: &mut Machine, holder: Object) {
        let Paths { cells, sites, domains, .. } = self.paths;
        let (world, asker) = (cells.game.world, sites.asker(machine, true));
        if self.unstaged.is_some() || matches!(asker, Asker::Nobody | Asker::Seeker("")) {
            self.findings.is_lost |= asker == Asker::Author;
            return;
        }
        self.findings.consulted.insert(Cell::Contents(if matches!(asker, Asker::Seeker(_)) {
            0
        } else {
            holder
        }));
        let may_be_here =
            |it: &Object| domains.get(&Cell::Parent(*it)).is_some_and(|places| places.contains(&holder));
        let floating: Vec<_> = world.objects().filter(may_be_here).collect();
        if asker == Asker::Author && !floating.is_empty() && world.counts_order_in(holder) {
            let fixed = world.children(machine.memory(), holder).filter(|it| !floating.contains(it));
            self.findings.is_lost |= floating.len() + fixed.count() > 1;
        }
        for object in floating {
            if self.settled.contains(&Cell::Parent(object)) || self.apart.contains(&(object, holder)) {
                continue;
            }
            if let Asker::Seeker(flag) = asker
                && !cells.may_bring(domains, object, flag)
            {
                continue;
            }
            match self.choose(2) {
                0 => _ = self.apart.insert((object, holder)),
                _ => self.settle(machine, Cell::Parent(object), holder),
            }
        }
    }

    fn choose(&mut self, count: usize) -> usize {
        if self.made == self.choices.len() {
            self.choices.push((0, count));
        }
        self.made += 1;
        self.choices[self.made - 1].0
    }
}

impl Moment {
    /// Takes the floating cells out of a player's state. `is_known` says whose place is settled.
    pub fn of(cells: &Cells, player: &mut Walker, is_known: &dyn Fn(Object) -> bool) -> (Identity, Moment) {
        let (world, prompt) = (cells.game.world, player.prompt());
        let you = world.player.get(player.memory());
        let seats =
            std::iter::once(you).chain(world.ancestors(player.memory(), you)).take_while(|&it| is_known(it));
        let asking = !matches!(prompt, Prompt::Command | Prompt::Midway);
        let variables = world.action_variables.iter().filter_map(|&it| world.variable(it)).filter(|_| asking);
        let pinned = seats.map(Cell::Parent).chain(variables.map(Cell::Global));
        let pins: Vec<_> = pinned.map(|cell| (cell, cells.get(player.memory(), cell))).collect();
        cells.reset(player.machine().memory_mut());
        let identity = player.identity() ^ Identity::from(crate::explore::features::hash(&pins));
        (identity, Moment { state: player.state(), pins })
    }
}
