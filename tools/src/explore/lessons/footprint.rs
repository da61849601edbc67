//! Follows a move or a question, and notes each part of the state that it reads or writes.

use rustc_hash::FxHashSet;
use zlisp_vm::Machine;
use zlisp_zcode::object::{Layout, Link};
use zlisp_zcode::{Instruction, Opcode, header, put_word};

use crate::explore::counters::{variable_written, variables_read};
use crate::explore::features::hash;
use crate::explore::game::Game;
use crate::explore::walker::{Observer, Verdict};
use crate::model::{CodeRole, Object};
use crate::play::Onlooker;

/// What some code touched, with the values that it found. It does the same wherever they are the same.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Footprint(Box<[Touch]>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Touch {
    address: u16,
    bits: u8,
    value: u8,
}

/// A state's relevant memory, with its summaries, and a hash of each holder's contents in place of its child.
pub struct Ground {
    relevant: Vec<u8>,
    bytes: Vec<u8>,
}

/// What there is to know of the instructions before they run.
pub struct Sites<'a> {
    game: &'a Game<'a>,
    /// For each address, 1 more than its place in `all`, or 0.
    places: Vec<u32>,
    all: Vec<Site>,
    /// The bits of each byte that a [`Ground`] has.
    mask: Vec<u8>,
}

struct Site {
    instruction: Instruction,
    /// The addresses of the globals that it uses, among those that count.
    globals: Vec<usize>,
    ends_turn: bool,
    /// The author's code asks here what the action is.
    heeds_action: bool,
}

/// How a turn ends in which the player only waits.
#[derive(Default)]
pub struct QuietTurn {
    /// Relevant memory as the end begins.
    relevant: Vec<u8>,
    /// Of the instructions that end it.
    addresses: FxHashSet<usize>,
    /// Whether any of those asks what the action was.
    heeds_action: bool,
    /// A hash of those that do, and of what waiting itself has changed.
    pub key: u64,
}

pub struct Tracker<'t> {
    sites: &'t Sites<'t>,
    ground: &'t Ground,
    others: &'t mut dyn Observer,
    purpose: Purpose<'t>,
    stage: Stage,
    touched: Vec<(usize, u8)>,
    /// It changed something, drew a random number, or used memory in a way that cannot be followed.
    is_spoilt: bool,
}

pub enum Purpose<'t> {
    Question,
    /// What every turn does is left out, if that is known.
    Move(Option<&'t QuietTurn>),
    Learning(&'t mut QuietTurn),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Reading,
    Acting,
    EndingTurn,
    Over,
}

impl Footprint {
    pub fn fits(&self, ground: &Ground) -> bool {
        self.0.iter().all(|touch| ground.bytes[usize::from(touch.address)] & touch.bits == touch.value)
    }

    pub fn size(&self) -> usize {
        size_of_val(&*self.0)
    }
}

impl Ground {
    pub fn new(game: &Game, memory: &[u8]) -> Ground {
        let world = game.world;
        let mut relevant = Vec::new();
        game.relevance.extract(memory, &mut relevant);
        let mut bytes = relevant.clone();
        for global in &game.model.state.summaries {
            bytes[global.address..][..2].copy_from_slice(&memory[global.address..][..2]);
        }
        for holder in world.objects() {
            let contents =
                world.children(memory, holder).filter(|it| !game.model.state.scratch_objects.contains(it));
            let contents = contents.fold(0, |all, thing| all ^ hash(thing));
            put_word(&mut bytes, world.link_address(holder, Link::Child), contents as u16);
        }
        Ground { relevant, bytes }
    }
}

impl<'a> Sites<'a> {
    pub fn new(game: &'a Game) -> Sites<'a> {
        let world = game.world;
        let mut mask: Vec<_> = (0..world.story.dynamic_size()).map(|it| game.relevance.mask(it)).collect();
        for global in &game.model.state.summaries {
            mask[global.address..][..2].fill(0xff);
        }
        for object in world.objects() {
            mask[world.link_address(object, Link::Sibling)..][..4].fill(0xff);
        }
        let mut sites = Sites { game, places: vec![0; world.story.bytes().len()], all: Vec::new(), mask };
        for instruction in world.instructions() {
            if let Some(site) = sites.site(instruction) {
                sites.all.push(site);
                sites.places[instruction.address] = sites.all.len() as u32;
            }
        }
        sites
    }

    fn site(&self, instruction: Instruction) -> Option<Site> {
        use Opcode::*;
        let Game { world, model, .. } = self.game;
        let table = world.story.address_in_header(header::GLOBALS);
        let address_of =
            |variable: zlisp_zcode::Variable| Some(table + 2 * usize::from(variable.0.checked_sub(16)?));
        let mut globals: Vec<_> = variables_read(&instruction).filter_map(address_of).collect();
        let heeds_action = world.action.iter().any(|it| globals.contains(&it.0))
            && matches!(model.code.roles_at(instruction.address).next(), Some(CodeRole::Author));
        globals.extend(variable_written(&instruction).and_then(address_of));
        globals.retain(|&address| self.mask.get(address).is_some_and(|&bits| bits != 0));
        let ends_turn = model.code.is_between_rules(instruction.address);
        let uses_memory = match instruction.opcode {
            Loadw | Loadb | Storew | Storeb | ScanTable | CopyTable | GetProp | PutProp => true,
            TestAttr | SetAttr | ClearAttr | Jin | GetParent | GetChild | GetSibling => true,
            InsertObj | RemoveObj => true,
            Random => !model.code.only_varies_wording(instruction.address),
            _ => false,
        };
        (uses_memory || ends_turn || heeds_action || !globals.is_empty()).then_some(Site {
            instruction,
            globals,
            ends_turn,
            heeds_action,
        })
    }
}

impl<'t> Tracker<'t> {
    /// `ground` is of the state that the machine is in. `others` sees the breakpoints.
    pub fn new(
        sites: &'t Sites,
        ground: &'t Ground,
        purpose: Purpose<'t>,
        others: &'t mut dyn Observer,
    ) -> Tracker<'t> {
        let stage = if matches!(purpose, Purpose::Question) { Stage::Acting } else { Stage::Reading };
        Tracker { sites, ground, others, purpose, stage, touched: Vec::new(), is_spoilt: false }
    }

    pub fn came_to_end_of_turn(&self) -> bool {
        matches!(self.stage, Stage::EndingTurn | Stage::Over)
    }

    /// Whether it stopped the move, as the rest would have been the same as after waiting.
    pub fn is_like_waiting(&self) -> bool {
        self.stage == Stage::Over && !self.is_spoilt
    }

    pub fn footprint(mut self) -> Option<Footprint> {
        if self.is_spoilt || self.stage == Stage::Reading {
            return None;
        }
        self.touched.sort_unstable();
        let mut touches = Vec::new();
        for same in self.touched.chunk_by(|one, other| one.0 == other.0) {
            let (address, bits) = (same[0].0, same.iter().fold(0, |all, touch| all | touch.1));
            touches.push(Touch { address: address as u16, bits, value: self.ground.bytes[address] & bits });
        }
        Some(Footprint(touches.into()))
    }

    fn begin_end_of_turn(&mut self, machine: &Machine) {
        let mut relevant = Vec::new();
        self.sites.game.relevance.extract(machine.memory(), &mut relevant);
        self.stage = Stage::EndingTurn;
        match &mut self.purpose {
            Purpose::Learning(turn) => {
                let pairs = relevant.iter().zip(&self.ground.relevant).enumerate();
                if relevant != self.ground.relevant {
                    turn.key = hash(Vec::from_iter(pairs.filter(|(_, (new, old))| new != old)));
                }
                turn.relevant = relevant;
            }
            Purpose::Move(Some(turn)) => {
                self.is_spoilt |= relevant != turn.relevant;
                self.stage = if turn.heeds_action { Stage::EndingTurn } else { Stage::Over };
            }
            _ => {}
        }
    }

    fn note(&mut self, machine: &Machine, site: &Site) {
        use Opcode::*;
        for &address in &site.globals {
            self.touch(address, 2);
        }
        let world = self.sites.game.world;
        let [first, second] = machine.peek_operands(&site.instruction);
        match site.instruction.opcode {
            Loadw | Storew => self.touch(first.wrapping_add(second << 1).into(), 2),
            Loadb | Storeb => self.touch(first.wrapping_add(second).into(), 1),
            ScanTable => self.is_spoilt |= self.counts(second),
            CopyTable => self.is_spoilt |= self.counts(first) || self.counts(second),
            Random => self.is_spoilt = true,
            _ if first == 0 || usize::from(first) > world.map.objects.len() => {}
            TestAttr | SetAttr | ClearAttr => {
                let (offset, bit) = Layout::attribute_bit(second);
                self.touch_bits(world.entry(first) + offset, bit);
            }
            Jin | GetParent | InsertObj | RemoveObj => self.touch_link(first, Link::Parent),
            GetChild => self.touch_link(first, Link::Child),
            GetSibling => {
                self.touch_link(first, Link::Sibling);
                self.touch_link(world.parent(machine.memory(), first), Link::Child);
            }
            GetProp | PutProp => {
                if let Some(found) = machine.properties(first).find(|it| u16::from(it.number) == second) {
                    self.touch(found.address, found.length);
                }
            }
            _ => {}
        }
    }

    fn counts(&self, address: u16) -> bool {
        self.sites.mask.get(usize::from(address)).is_some_and(|&bits| bits != 0)
    }

    fn touch_link(&mut self, object: Object, link: Link) {
        if object != 0 {
            self.touch(self.sites.game.world.link_address(object, link), 2);
        }
    }

    fn touch(&mut self, address: usize, length: usize) {
        for address in address..address + length {
            self.touch_bits(address, 0xff);
        }
    }

    fn touch_bits(&mut self, address: usize, bits: u8) {
        if let Some(bits @ 1..) = self.sites.mask.get(address).map(|mask| mask & bits) {
            self.touched.push((address, bits));
        }
        self.is_spoilt |= self.touched.len() > MOST_TOUCHES;
    }
}

/// Code that touches more than this is likely never to end, and is not worth following.
const MOST_TOUCHES: usize = 20_000;

impl Onlooker for Tracker<'_> {
    fn look(&mut self, machine: &Machine) -> bool {
        let sites = self.sites;
        let address = machine.address();
        let Some(&place @ 1..) = sites.places.get(address) else { return true };
        let site = &sites.all[place as usize - 1];
        if site.ends_turn && self.stage == Stage::Acting && !matches!(self.purpose, Purpose::Question) {
            self.begin_end_of_turn(machine);
        }
        match (self.stage, &mut self.purpose) {
            (Stage::Over, _) => return false,
            (Stage::EndingTurn, Purpose::Learning(turn)) => {
                if turn.addresses.insert(address) && site.heeds_action {
                    turn.key ^= hash(address);
                    turn.heeds_action = true;
                }
            }
            (_, Purpose::Learning(_)) => {}
            (Stage::EndingTurn, Purpose::Move(Some(turn))) if turn.addresses.contains(&address) => {}
            _ => self.note(machine, site),
        }
        !self.is_spoilt
    }

    fn wants_stop(&self) -> bool {
        matches!(self.purpose, Purpose::Move(_))
    }

    fn hear(&mut self, _: &str) {}
}

impl Observer for Tracker<'_> {
    fn at_breakpoint(&mut self, machine: &mut Machine) -> bool {
        let is_over = self.wants_stop() && (self.is_spoilt || self.stage == Stage::Over);
        self.others.at_breakpoint(machine) && !is_over
    }

    fn at_verdict(&mut self, _: &mut Machine, _: Verdict) -> bool {
        self.stage = Stage::Acting;
        true
    }

    fn onlooker(&mut self) -> Option<&mut dyn Onlooker> {
        let is_following = !self.is_spoilt && matches!(self.stage, Stage::Acting | Stage::EndingTurn);
        if is_following { Some(self) } else { None }
    }
}
