//! Instructions (section 4): decoding, encoding and display.

use std::fmt;

use crate::{Family, Opcode, text};

/// One instruction of a story.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Instruction {
    pub address: usize,
    pub opcode: Opcode,
    operands: [Operand; 8],
    operand_count: u8,
    /// The address after the operands: that of the store byte, the branch or the text.
    pub tail: usize,
    pub store: Option<Variable>,
    pub branch: Option<Branch>,
    /// The address of the instruction that follows.
    pub next: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Large(u16),
    Small(u8),
    Variable(Variable),
}

/// A variable by its number: 0 is the stack, 1 to 15 are locals, and the rest are globals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Variable(pub u8);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Branch {
    /// The outcome of the test on which the branch is taken.
    pub when: bool,
    pub target: Target,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    Return(bool),
    Address(usize),
}

/// Why some bytes are not an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DecodeError {
    Truncated,
    BranchOutside,
    UnknownOpcode(Family, u8),
    /// An extended opcode that an interpreter should skip (14.2.1), and the address after it.
    Reserved {
        next: usize,
    },
    TooFewOperands(Opcode),
}

impl Instruction {
    /// Reads the instruction at `address`.
    pub fn decode(memory: &[u8], address: usize, version: u8) -> Result<Instruction, DecodeError> {
        let mut reader = Reader { memory, at: address };
        let first = reader.byte()?;
        let (family, number) = match first {
            0xbe if version >= 5 => (Family::Ext, reader.byte()?),
            ..0x80 | 0xc0..0xe0 => (Family::Two, first & 31),
            0x80..0xb0 => (Family::One, first & 15),
            0xb0..0xc0 => (Family::Zero, first & 15),
            0xe0.. => (Family::Var, first & 31),
        };
        // Wishbringer runs show_status in version 5, so the Standard asks that it be allowed.
        let stray_status = first == 0xbc && version > 3;
        let opcode = Opcode::numbered(family, number, if stray_status { 3 } else { version });
        let reserved = family == Family::Ext && number >= 29;
        if opcode.is_none() && !reserved {
            return Err(DecodeError::UnknownOpcode(family, number));
        }

        let types = match family {
            Family::Two if first < 0x80 => [0x5f + (first & 0x40) + (first & 0x20) / 2, 0xff],
            Family::Zero | Family::One => [(first << 2 & 0xc0) | 0x3f, 0xff],
            _ if opcode.is_some_and(Opcode::is_wide) => [reader.byte()?, reader.byte()?],
            _ => [reader.byte()?, 0xff],
        };
        let (operands, operand_count) = reader.operands(u16::from_be_bytes(types))?;
        let opcode = opcode.ok_or(DecodeError::Reserved { next: reader.at })?;
        // Shipped games leave out the operands that these ignore or can do without.
        let least = match opcode {
            Opcode::ReadChar => 0,
            Opcode::Je | Opcode::Sread => 1,
            _ => *opcode.operands().start(),
        };
        if usize::from(operand_count) < least {
            return Err(DecodeError::TooFewOperands(opcode));
        }

        let tail = reader.at;
        let store = opcode.stores().then(|| reader.byte().map(Variable)).transpose()?;
        let branch = opcode.branches().then(|| reader.branch()).transpose()?;
        let next = match opcode.has_text() {
            true => text::end_of(memory, tail).ok_or(DecodeError::Truncated)?,
            false => reader.at,
        };
        Ok(Instruction { address, opcode, operands, operand_count, tail, store, branch, next })
    }

    pub fn operands(&self) -> &[Operand] {
        &self.operands[..self.operand_count.into()]
    }

    /// Where a `jump` with a constant offset leads.
    pub fn jump_target(&self) -> Option<usize> {
        let offset = self.operands[0].constant().filter(|_| self.opcode == Opcode::Jump)?;
        offset_target(self.next, offset as i16)
    }

    /// Shows it as `insert_obj g73 g00`, with whatever `names` can tell.
    pub fn display<'a>(&'a self, names: &'a dyn Names) -> impl fmt::Display + 'a {
        fmt::from_fn(move |f| self.write(names, f))
    }

    fn write(&self, names: &dyn Names, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let variable = |v: Variable| names.variable(v).unwrap_or_else(|| v.to_string());
        write!(f, "{}", self.opcode)?;
        if let Some(target) = self.jump_target() {
            return write!(f, " {target:04x}");
        }
        for (index, &operand) in self.operands().iter().enumerate() {
            let indirect = index == 0 && self.opcode.is_indirect();
            let shown = match operand {
                Operand::Variable(v) if indirect => format!("[{}]", variable(v)),
                Operand::Variable(v) => variable(v),
                Operand::Small(number) if indirect => variable(Variable(number)),
                Operand::Small(value) => self.constant(index, value.into(), names),
                Operand::Large(value) => self.constant(index, value, names),
            };
            write!(f, " {shown}")?;
        }
        if let Some(text) = self.opcode.has_text().then(|| names.text(self.tail)).flatten() {
            write!(f, " {text:?}")?;
        }
        if let Some(store) = self.store {
            write!(f, " -> {}", variable(store))?;
        }
        let Some(Branch { when, target }) = self.branch else {
            return Ok(());
        };
        write!(f, " ?{}", if when { "" } else { "~" })?;
        match target {
            Target::Return(value) => write!(f, "r{value}"),
            Target::Address(address) => write!(f, "{address:04x}"),
        }
    }

    fn constant(&self, index: usize, value: u16, names: &dyn Names) -> String {
        use Opcode::*;
        let name = match (self.opcode, index) {
            (opcode, 0) if opcode.calls() => names.routine(value),
            (PrintPaddr, 0) => names.string(value).map(|text| format!("{text:?}")),
            (Jin | InsertObj, _)
            | (TestAttr | SetAttr | ClearAttr | GetProp | GetPropAddr | GetNextProp, 0)
            | (PutProp | GetSibling | GetChild | GetParent | RemoveObj | PrintObj, 0) => names.object(value),
            (TestAttr | SetAttr | ClearAttr, 1) => names.attribute(value),
            (GetProp | GetPropAddr | GetNextProp | PutProp, 1) => names.property(value),
            (Loadw | Loadb | Storew | Storeb, 0) | (ScanTable, 1) => names.table(value),
            (Je, 1..) => names.word(value),
            _ => None,
        };
        name.unwrap_or_else(|| match value as i16 {
            small @ -255..=255 => small.to_string(),
            _ => format!("${value:04x}"),
        })
    }
}

impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(&(), f)
    }
}

/// What a listing may show in place of numbers.
pub trait Names {
    fn variable(&self, _variable: Variable) -> Option<String> {
        None
    }

    fn routine(&self, _packed: u16) -> Option<String> {
        None
    }

    fn object(&self, _object: u16) -> Option<String> {
        None
    }

    fn attribute(&self, _attribute: u16) -> Option<String> {
        None
    }

    fn property(&self, _property: u16) -> Option<String> {
        None
    }

    /// The table that holds a byte address.
    fn table(&self, _address: u16) -> Option<String> {
        None
    }

    /// The dictionary entry at a byte address.
    fn word(&self, _address: u16) -> Option<String> {
        None
    }

    /// The text at a packed address.
    fn string(&self, _packed: u16) -> Option<String> {
        None
    }

    /// The text at a byte address.
    fn text(&self, _address: usize) -> Option<String> {
        None
    }
}

impl Names for () {}

/// Writes an opcode and its operands in their shortest form. The caller adds the store byte, the
/// branch and the text, in that order, where the opcode has them.
pub fn encode(opcode: Opcode, operands: &[Operand], out: &mut Vec<u8>) {
    debug_assert!(opcode.operands().contains(&operands.len()));
    let number = opcode.number();
    let kind = |index: usize| operands.get(index).map_or(3, |operand| operand.kind());
    let types = |from: usize| (from..from + 4).fold(0, |byte, index| byte << 2 | kind(index));
    match opcode.family() {
        Family::Zero | Family::One => out.push(0x80 | kind(0) << 4 | number),
        Family::Two if operands.len() == 2 && kind(0) != 0 && kind(1) != 0 => {
            out.push((kind(0) - 1) << 6 | (kind(1) - 1) << 5 | number);
        }
        Family::Two => out.extend([0xc0 | number, types(0)]),
        Family::Var if opcode.is_wide() => out.extend([0xe0 | number, types(0), types(4)]),
        Family::Var => out.extend([0xe0 | number, types(0)]),
        Family::Ext => out.extend([0xbe, number, types(0)]),
    }
    for operand in operands {
        match *operand {
            Operand::Large(value) => out.extend(value.to_be_bytes()),
            Operand::Small(byte) | Operand::Variable(Variable(byte)) => out.push(byte),
        }
    }
}

/// The byte of a short branch, if the offset fits. An offset is the distance from the end of the
/// instruction to the target, plus 2; the offsets 0 and 1 return false and true.
pub fn short_branch(when: bool, offset: i32) -> Option<u8> {
    (0..64).contains(&offset).then(|| u8::from(when) << 7 | 0x40 | offset as u8)
}

/// The bytes of a long branch, if the offset fits.
pub fn long_branch(when: bool, offset: i32) -> Option<[u8; 2]> {
    let word = u16::from(when) << 15 | (offset as u16 & 0x3fff);
    (-0x2000..0x2000).contains(&offset).then_some(word.to_be_bytes())
}

/// Where an offset leads from the instruction that ends at `next`.
pub fn offset_target(next: usize, offset: i16) -> Option<usize> {
    next.checked_add_signed(isize::from(offset) - 2)
}

impl Branch {
    /// Reads the branch at `address`, and gives the address after it.
    pub fn decode(memory: &[u8], address: usize) -> Result<(Branch, usize), DecodeError> {
        let mut reader = Reader { memory, at: address };
        Ok((reader.branch()?, reader.at))
    }
}

impl Operand {
    /// The shortest operand with this value.
    pub fn of(value: u16) -> Operand {
        u8::try_from(value).map_or(Operand::Large(value), Operand::Small)
    }

    pub fn constant(self) -> Option<u16> {
        match self {
            Operand::Large(value) => Some(value),
            Operand::Small(value) => Some(value.into()),
            Operand::Variable(_) => None,
        }
    }

    fn kind(self) -> u8 {
        match self {
            Operand::Large(_) => 0,
            Operand::Small(_) => 1,
            Operand::Variable(_) => 2,
        }
    }
}

impl Variable {
    pub const STACK: Variable = Variable(0);

    /// A local, counted from 0 up to 14.
    pub const fn local(index: u8) -> Variable {
        Variable(1 + index)
    }

    /// A global, counted from 0 up to 239.
    pub const fn global(index: u8) -> Variable {
        Variable(16 + index)
    }
}

impl fmt::Display for Variable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            0 => write!(f, "sp"),
            local @ 1..16 => write!(f, "local{}", local - 1),
            global => write!(f, "g{:02x}", global - 16),
        }
    }
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Truncated => write!(f, "the code runs past the end of the story"),
            Self::BranchOutside => write!(f, "a branch leads outside the story"),
            Self::UnknownOpcode(family, number) => {
                let family = ["0OP", "1OP", "2OP", "VAR", "EXT"][*family as usize];
                write!(f, "this version has no opcode {family}:{number}")
            }
            Self::Reserved { .. } => write!(f, "a reserved opcode"),
            Self::TooFewOperands(opcode) => write!(f, "{opcode} has too few operands"),
        }
    }
}

impl std::error::Error for DecodeError {}

struct Reader<'a> {
    memory: &'a [u8],
    at: usize,
}

impl Reader<'_> {
    fn byte(&mut self) -> Result<u8, DecodeError> {
        let byte = *self.memory.get(self.at).ok_or(DecodeError::Truncated)?;
        self.at += 1;
        Ok(byte)
    }

    fn operands(&mut self, types: u16) -> Result<([Operand; 8], u8), DecodeError> {
        let mut operands = [Operand::Small(0); 8];
        for index in 0..8 {
            operands[usize::from(index)] = match types >> (14 - 2 * index) & 3 {
                0 => Operand::Large(u16::from_be_bytes([self.byte()?, self.byte()?])),
                1 => Operand::Small(self.byte()?),
                2 => Operand::Variable(Variable(self.byte()?)),
                _ => return Ok((operands, index)),
            };
        }
        Ok((operands, 8))
    }

    fn branch(&mut self) -> Result<Branch, DecodeError> {
        let first = self.byte()?;
        let offset = match first & 0x40 {
            0 => i16::from_be_bytes([first, self.byte()?]) << 2 >> 2,
            _ => i16::from(first & 63),
        };
        let target = match offset {
            0 | 1 => Target::Return(offset == 1),
            _ => Target::Address(offset_target(self.at, offset).ok_or(DecodeError::BranchOutside)?),
        };
        Ok(Branch { when: first & 0x80 != 0, target })
    }
}
