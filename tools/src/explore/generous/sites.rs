//! The instructions at which a generous proof must step in, and on whose behalf each one runs.

use rustc_hash::FxHashMap;
use zlisp_compiler::debug_map::Origin;
use zlisp_vm::Machine;
use zlisp_zcode::{Instruction, Opcode, Operand, Variable};

use crate::explore::counters::variables_read;
use crate::explore::world::World;

pub struct Sites {
    pub watched: FxHashMap<usize, Site>,
    /// For each instruction, what its own origins say, innermost first.
    askers: FxHashMap<usize, Vec<Clue>>,
}

pub struct Site {
    pub instruction: Instruction,
    /// The globals that it reads, and the one that it only writes.
    pub reads: Vec<Variable>,
    pub writes: Option<Variable>,
    /// The command has been understood by now.
    pub follows_parsing: bool,
    /// It lies between two of the things that end a turn, where all choices can be forgotten.
    pub is_between_rules: bool,
}

/// Who wants to know.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Asker {
    /// The answer only changes what is printed, or an order.
    Nobody,
    Author,
    Library,
    /// The library, looking through a holder for things with this flag.
    Seeker(&'static str),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Clue {
    Is(Asker),
    /// Code whose walks the library has no need of: they count a load, or change an order.
    Chore,
    /// Drawing the screen, which has no effect on play even if it runs the author's code.
    Display,
}

/// Files of helpers, which ask on behalf of their callers.
const HELPERS: &str = "core collections world/scope.zl";

const WORDING: &str = "adventure/parser/ adventure/english.zl adventure/names.zl world/english.zl world/listing.zl world/text.zl \
                       world/messages.zl";

const DISPLAYS: [&str; 2] = ["adventure/status.zl", "stage/panel.zl"];

impl Sites {
    pub fn new(world: &World, is_watched: impl Fn(Variable) -> bool) -> Sites {
        let (mut watched, mut askers) = (FxHashMap::default(), FxHashMap::default());
        for instruction in world.instructions() {
            let origins = || world.map.origins_at(instruction.address);
            let stands_in = |origin: &Origin, names: [&str; 2]| {
                names.contains(&&*origin.function) && world.library_file(origin.span).is_some()
            };
            let written = match (instruction.opcode, instruction.operands().first()) {
                (Opcode::Store | Opcode::Pull, Some(&Operand::Small(number))) => Some(Variable(number)),
                _ => instruction.store,
            };
            let mut reads: Vec<_> = variables_read(&instruction).filter(|&it| is_watched(it)).collect();
            let mut writes = written.filter(|&it| is_watched(it));
            // A call stores its result later, and the routine may read the old value first.
            reads.extend(writes.take_if(|_| instruction.opcode.calls()));
            let site = Site {
                reads,
                writes,
                follows_parsing: origins().any(|it| stands_in(it, ["run-command!", "carry-out-sentence!"])),
                is_between_rules: origins()
                    .next()
                    .is_some_and(|it| stands_in(it, ["pass-turn!", "run-scripts!"])),
                instruction,
            };
            let clues: Vec<_> = origins().filter_map(|origin| clue(world, origin)).collect();
            let is_unheeded = matches!(clues.first(), Some(Clue::Is(Asker::Nobody) | Clue::Display));
            use Opcode::*;
            let matters = match instruction.opcode {
                SetAttr | ClearAttr | InsertObj | RemoveObj | Random => true,
                TestAttr | Jin | GetParent | GetChild => !is_unheeded,
                _ => false,
            };
            if matters
                || !site.reads.is_empty()
                || site.writes.is_some()
                || site.follows_parsing
                || site.is_between_rules
            {
                watched.insert(instruction.address, site);
            }
            askers.insert(instruction.address, clues);
        }
        Sites { watched, askers }
    }

    /// On whose behalf the next instruction runs.
    pub fn asker(&self, machine: &Machine, is_walk: bool) -> Asker {
        let frames = machine.call_stack();
        let clues = || frames.iter().filter_map(|frame| self.askers.get(&frame.address)).flatten().copied();
        let asker = clues()
            .find_map(|clue| if let Clue::Is(asker) = clue { Some(asker) } else { None })
            .unwrap_or(Asker::Library);
        let is_chore = is_walk && clues().next() == Some(Clue::Chore) && asker != Asker::Author;
        if is_chore || clues().any(|clue| clue == Clue::Display) { Asker::Nobody } else { asker }
    }
}

fn clue(world: &World, origin: &Origin) -> Option<Clue> {
    let Some(file) =
        world.library_file(origin.span).filter(|_| world.library_file(origin.call_site).is_some())
    else {
        return Some(Clue::Is(Asker::Author));
    };
    let is_in = |files: &str| files.split_whitespace().any(|start| file.starts_with(start));
    match &*origin.function {
        "survey!" => Some(Clue::Is(Asker::Seeker("lit?"))),
        "lead-followers!" => Some(Clue::Is(Asker::Seeker("following?"))),
        "full?" => Some(Clue::Chore),
        "move-last!" => Some(Clue::Is(Asker::Seeker(""))),
        "update-lamp!" => Some(Clue::Is(Asker::Library)),
        _ if DISPLAYS.contains(&file) => Some(Clue::Display),
        _ if is_in(HELPERS) => None,
        _ if is_in(WORDING) => Some(Clue::Is(Asker::Nobody)),
        _ => Some(Clue::Is(Asker::Library)),
    }
}
