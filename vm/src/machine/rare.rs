//! The opcodes that the inner loop leaves out, because they are seldom run or are slow anyway.

use zlisp_zcode::{Branch, Instruction, Opcode, Target, header};

use super::State;
use crate::cpu::Place;
use crate::fault::{FaultKind, Outcome};
use crate::memory::{byte, bytes, set_byte, set_bytes, word};
use crate::{Colour, Machine, Output};

impl Machine {
    pub(crate) fn execute_rare(&mut self, instruction: &Instruction) -> Outcome {
        use Opcode::*;
        self.instructions += 1;
        let mut values = [0; 8];
        for (value, &operand) in values.iter_mut().zip(instruction.operands()) {
            *value = self.evaluate(operand)?;
        }
        let given = &values[..instruction.operands().len()];
        let [a, b, c, d, ..] = values;
        let place = instruction.store.map_or(Place::NOWHERE, |store| self.variable(store.0));

        // The value to store, and to branch on.
        let mut result = 0;
        match instruction.opcode {
            opcode if opcode.calls() => return self.enter(a, &given[1..], place, self.pc + 1),
            opcode if opcode.is_indirect() => return Err(FaultKind::BadVariable(a)),
            Catch => result = self.stack.depth as u16,
            Throw => return self.throw(a, b),
            Restart => {
                self.restart();
                return Ok(());
            }
            Quit => {
                self.state = State::Quit;
                return Ok(());
            }
            Pop => _ = self.with_cpu(|cpu| cpu.pop())?,
            Not | NotV1 => result = !a,
            Random => result = self.random.draw(a as i16),
            Piracy => result = 1,
            Verify => {
                let story = self.story.bytes();
                result = (header::checksum(story) == header::field(story, header::CHECKSUM)).into();
            }
            GetNextProp => result = self.objects().next_property(&self.memory, a, b)?,
            ScanTable => result = self.scan_table(a, b, c, *given.get(3).unwrap_or(&0x82))?,
            CopyTable => self.copy_table(a.into(), b.into(), c as i16)?,

            Print => self.print_text(instruction.tail)?,
            PrintRet => {
                self.print_text(instruction.tail)?;
                self.print_zscii(&[13])?;
                return self.ret(1);
            }
            PrintAddr => self.print_text(a.into())?,
            PrintPaddr => self.print_text(self.story.string_address(a))?,
            PrintObj => {
                if let Some(name) = self.objects().name(&self.memory, a)? {
                    self.print_text(name)?;
                }
            }
            PrintChar => self.print_zscii(&[a])?,
            NewLine => self.print_zscii(&[13])?,
            PrintNum => self.print_number(a as i16)?,
            PrintUnicode => self.print_unicode(a)?,
            CheckUnicode => result = self.check_unicode(a),
            PrintTable => self.print_table(a.into(), b.into(), *given.get(2).unwrap_or(&1), d.into())?,
            OutputStream => self.select_stream(a as i16, b)?,
            InputStream => self.streams.push(Output::Replay(a == 1)),

            ShowStatus => self.show_status(),
            SplitWindow => self.split_window(a),
            SetWindow => self.screen.select(a == 1),
            EraseWindow => self.erase_window(a as i16),
            EraseLine if a == 1 => self.screen.erase_line(),
            SetCursor => self.set_cursor(a as i16, b as i16),
            GetCursor => {
                let (row, column) = self.screen.story_cursor(self.options.rows);
                set_bytes(self.dynamic(), a.into(), [row, column].map(u16::to_be_bytes).as_flattened())?;
            }
            SetTextStyle => self.screen.style.apply(a),
            SetColour => self.screen.style.recolour(Colour::numbered(a), Colour::numbered(b)),
            SetTrueColour => self.screen.style.recolour(Colour::exact(a), Colour::exact(b)),
            SetFont => result = self.screen.set_font(a),
            BufferMode => self.screen.style.unwrapped = a == 0,
            SoundEffect if given.is_empty() || matches!(a, 1 | 2) => self.streams.push(Output::Bell),

            Sread | Aread | ReadChar => return self.begin_read(instruction, [a, b, c, d], place),
            Tokenise => self.tokenise(a.into(), b.into(), c, d != 0)?,
            EncodeText => {
                let word = bytes(&self.memory, usize::from(a) + usize::from(c), b.into())?;
                let key = self.story.codec().dictionary_key(word);
                set_bytes(self.dynamic(), d.into(), &key)?;
            }

            Save | SaveV1 | SaveV4 | Restore | RestoreV1 | RestoreV4 => {
                return self.begin_transfer(instruction, given);
            }
            SaveUndo => result = self.save_undo(instruction.tail),
            RestoreUndo if !self.undo.is_empty() => return self.restore_undo(),
            _ => {}
        }
        self.store(place, result)?;
        self.branch(instruction.branch, result != 0, instruction.next)
    }

    pub(crate) fn branch(&mut self, branch: Option<Branch>, condition: bool, next: usize) -> Outcome {
        match branch.filter(|branch| branch.when == condition).map(|branch| branch.target) {
            Some(Target::Return(value)) => return self.ret(value.into()),
            Some(Target::Address(address)) => self.go_to(address),
            None => self.go_to(next),
        }
        Ok(())
    }

    fn ret(&mut self, value: u16) -> Outcome {
        self.pc = self.with_cpu(|cpu| cpu.ret(value))?;
        Ok(())
    }

    fn throw(&mut self, value: u16, depth: u16) -> Outcome {
        let depth = usize::from(depth);
        if depth == 0 || depth > self.stack.depth {
            return Err(FaultKind::BadThrow);
        }
        self.stack.depth = depth;
        self.suspended.retain(|suspension| suspension.depth < depth);
        self.ret(value)
    }

    fn scan_table(&self, wanted: u16, table: u16, length: u16, form: u16) -> Outcome<u16> {
        let mut address = table;
        for _ in 0..length {
            let found = match form & 0x80 {
                0 => byte(&self.memory, address.into())?.into(),
                _ => word(&self.memory, address.into())?,
            };
            if found == wanted {
                return Ok(address);
            }
            address = address.wrapping_add(form & 0x7f);
        }
        Ok(0)
    }

    fn copy_table(&mut self, from: usize, to: usize, size: i16) -> Outcome {
        let length = usize::from(size.unsigned_abs());
        if length == 0 {
            return Ok(());
        }
        if to == 0 {
            return set_bytes(self.dynamic(), from, &vec![0; length]);
        }
        if size > 0 {
            let copy = bytes(&self.memory, from, length)?.to_vec();
            return set_bytes(self.dynamic(), to, &copy);
        }
        // A negative size copies forwards even over the source, which stories use to fill a table.
        for offset in 0..length {
            let value = byte(&self.memory, from + offset)?;
            set_byte(self.dynamic(), to + offset, value)?;
        }
        Ok(())
    }
}
