//! The instructions at which a relaxed proof must step in, and on whose behalf each one runs.

use rustc_hash::FxHashMap;
use zlisp_compiler::debug_map::Flag;
use zlisp_vm::Machine;
use zlisp_zcode::{Instruction, Opcode, Variable};

use crate::explore::counters::{variable_written, variables_read};
use crate::model::{CodeRole, GameModel};

pub struct Sites<'a> {
    pub watched: FxHashMap<usize, Site>,
    /// For each instruction, the roles of its own code and of the calls that it was inlined in.
    roles: FxHashMap<usize, Vec<CodeRole<'a>>>,
}

pub struct Site {
    pub instruction: Instruction,
    /// The floating globals that it reads, and the one that it only writes.
    pub reads: Vec<Variable>,
    pub writes: Option<Variable>,
    /// It lies between two of the things that end a turn, where all choices can be forgotten.
    pub is_between_rules: bool,
}

/// Who wants to know.
#[derive(Clone, Copy)]
pub enum Asker<'a> {
    /// The answer only changes what is printed.
    Nobody,
    Author,
    Library,
    /// The library, looking through a holder for things with this flag, or for nothing.
    Seeker(Option<&'a Flag>),
}

impl<'a> Sites<'a> {
    pub fn new(model: &GameModel<'a>, floats: impl Fn(Variable) -> bool) -> Sites<'a> {
        let mut sites = Sites { watched: FxHashMap::default(), roles: FxHashMap::default() };
        for instruction in model.world.instructions() {
            let address = instruction.address;
            let mut reads: Vec<_> = variables_read(&instruction).filter(|&it| floats(it)).collect();
            let mut writes = variable_written(&instruction).filter(|&it| floats(it));
            // A call stores its result later, and the routine may read the old value first.
            if instruction.opcode.calls() {
                reads.extend(writes.take());
            }
            let roles: Vec<_> = model.code.roles_at(address).collect();
            let is_unheeded = matches!(roles.first(), Some(CodeRole::Wording | CodeRole::Display));
            let is_about_cell = match instruction.opcode {
                Opcode::SetAttr
                | Opcode::ClearAttr
                | Opcode::InsertObj
                | Opcode::RemoveObj
                | Opcode::Random => true,
                Opcode::TestAttr | Opcode::Jin | Opcode::GetParent | Opcode::GetChild => !is_unheeded,
                _ => false,
            };
            let is_between_rules = model.code.is_between_rules(address);
            if is_about_cell || is_between_rules || !reads.is_empty() || writes.is_some() {
                sites.watched.insert(address, Site { instruction, reads, writes, is_between_rules });
            }
            sites.roles.insert(address, roles);
        }
        sites
    }

    /// On whose behalf the next instruction runs.
    pub fn asker(&self, machine: &Machine) -> Asker<'a> {
        let frames = machine.call_stack();
        let mut roles = frames.iter().filter_map(|frame| self.roles.get(&frame.address)).flatten();
        if roles.clone().any(|role| matches!(role, CodeRole::Display)) {
            return Asker::Nobody;
        }
        match roles.next() {
            Some(CodeRole::Author) => Asker::Author,
            Some(CodeRole::Wording) => Asker::Nobody,
            Some(&CodeRole::Seeker(flag)) => Asker::Seeker(flag),
            _ => Asker::Library,
        }
    }
}
