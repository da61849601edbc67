//! The instructions that a witness must stop to look at.

use zlisp_compiler::FileId;
use zlisp_compiler::live::Program;
use zlisp_zcode::{Instruction, Opcode, Variable, header};

use super::changes::Cells;

/// What each instruction does, by its address.
pub(super) struct Marks(Vec<Mark>);

#[derive(Clone, Copy, Default)]
pub(super) struct Mark {
    pub deed: Option<Deed>,
    /// Whether it follows a call that stores its result in a watched global.
    pub ends_call: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Deed {
    /// It sends a word of a note.
    Sends,
    Prints,
    /// It may change something that is watched.
    Writes,
    /// It writes an element of this many bytes, at an address that its operands give.
    Stores(u8),
    Reads,
    Undoes,
    Restores,
    Restarts,
}

impl Marks {
    pub fn new(program: &Program, sender: Option<FileId>, cells: &Cells) -> Marks {
        let (bytes, map) = (&program.story().bytes, &program.story().debug);
        let globals = usize::from(header::field(bytes, header::GLOBALS));
        let is_watched = |variable: u16| {
            let global = usize::from(variable).checked_sub(Variable::global(0).0.into());
            global.is_some_and(|global| cells.is_watched(globals + 2 * global))
        };
        let mut marks = vec![Mark::default(); bytes.len() + 1];
        for address in map.instruction_addresses() {
            let Ok(instruction) = Instruction::decode(bytes, address, bytes[header::VERSION]) else {
                continue;
            };
            let opcode = instruction.opcode;
            let named =
                instruction.operands().first().and_then(|it| it.constant()).filter(|_| opcode.is_indirect());
            let sets_global =
                instruction.store.map(|it| it.0.into()).into_iter().chain(named).any(is_watched);
            let is_sent = || map.origins_at(address).next().is_some_and(|it| Some(it.span.file) == sender);
            marks[instruction.next].ends_call = sets_global && opcode.calls();
            marks[address].deed = match deed(opcode) {
                _ if opcode == Opcode::OutputStream && is_sent() => Some(Deed::Sends),
                None if sets_global && !opcode.calls() => Some(Deed::Writes),
                deed => deed,
            };
        }
        Marks(marks)
    }

    pub fn at(&self, address: usize) -> Mark {
        self.0.get(address).copied().unwrap_or_default()
    }
}

fn deed(opcode: Opcode) -> Option<Deed> {
    use Opcode::*;
    Some(match opcode {
        Print | PrintRet | PrintAddr | PrintPaddr | PrintObj | PrintChar | PrintNum | PrintUnicode
        | PrintTable | NewLine => Deed::Prints,
        InsertObj | RemoveObj | SetAttr | ClearAttr | PutProp | CopyTable | Tokenise | EncodeText
        | GetCursor | OutputStream => Deed::Writes,
        Sread | Aread | ReadChar => Deed::Reads,
        Storeb => Deed::Stores(1),
        Storew => Deed::Stores(2),
        RestoreUndo => Deed::Undoes,
        Restore | RestoreV1 | RestoreV4 => Deed::Restores,
        Restart => Deed::Restarts,
        _ => return None,
    })
}
