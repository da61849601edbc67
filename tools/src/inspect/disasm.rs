//! A listing of every routine of a story.

use std::io::{self, Write};

use zlisp_vm::{Machine, Options};
use zlisp_zcode::{Instruction, header};

use super::routines::find_routines;
use crate::play::Playable;

pub fn write_disassembly(Playable { story, symbols }: &Playable, out: &mut impl Write) -> io::Result<()> {
    let machine = Machine::new(story, Options::default());
    let start = story.address_in_header(header::INITIAL_PC);
    for (index, (address, routine)) in find_routines(story, symbols).into_iter().enumerate() {
        if index > 0 {
            writeln!(out)?;
        }
        let name = symbols.routines.get(&address).cloned().unwrap_or(format!("r{address:04x}"));
        match story.bytes()[address] {
            _ if address == start => writeln!(out, "start")?,
            1 => writeln!(out, "routine {name}, 1 local")?,
            locals => writeln!(out, "routine {name}, {locals} locals")?,
        }
        for instruction in &routine.instructions {
            writeln!(out, "  {}", symbols.listing(&machine, instruction))?;
        }
        if let Err(error) = Instruction::decode(story.bytes(), routine.end, story.version())
            && !routine.complete
        {
            writeln!(out, "  {:04x}: ({error})", routine.end)?;
        }
    }
    out.flush()
}
