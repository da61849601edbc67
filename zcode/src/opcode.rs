//! The opcode table (Standard, section 14), without the opcodes of version 6.

use std::fmt;
use std::ops::RangeInclusive;

macro_rules! opcodes {
    ($($variant:ident $name:literal $family:ident $number:literal
       $first:literal..=$last:literal $least:literal..=$most:literal [$($flag:ident)*])*) => {
        /// One line of the opcode table. An opcode whose encoding changed has a variant for each
        /// encoding, and the older ones carry their first version in their name.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Opcode {
            $($variant,)*
        }

        const ROWS: &[Row] = &[$(Row {
            opcode: Opcode::$variant,
            name: $name,
            family: Family::$family,
            number: $number,
            versions: ($first, $last),
            operands: ($least, $most),
            flags: 0 $(| $flag)*,
        },)*];
    };
}

opcodes! {
//  variant        name               encoding versions operands
    Je             "je"               Two   1  1..=8  2..=4  [BRANCHES]
    Jl             "jl"               Two   2  1..=8  2..=2  [BRANCHES]
    Jg             "jg"               Two   3  1..=8  2..=2  [BRANCHES]
    DecChk         "dec_chk"          Two   4  1..=8  2..=2  [BRANCHES INDIRECT]
    IncChk         "inc_chk"          Two   5  1..=8  2..=2  [BRANCHES INDIRECT]
    Jin            "jin"              Two   6  1..=8  2..=2  [BRANCHES]
    Test           "test"             Two   7  1..=8  2..=2  [BRANCHES]
    Or             "or"               Two   8  1..=8  2..=2  [STORES]
    And            "and"              Two   9  1..=8  2..=2  [STORES]
    TestAttr       "test_attr"        Two  10  1..=8  2..=2  [BRANCHES]
    SetAttr        "set_attr"         Two  11  1..=8  2..=2  []
    ClearAttr      "clear_attr"       Two  12  1..=8  2..=2  []
    Store          "store"            Two  13  1..=8  2..=2  [INDIRECT]
    InsertObj      "insert_obj"       Two  14  1..=8  2..=2  []
    Loadw          "loadw"            Two  15  1..=8  2..=2  [STORES]
    Loadb          "loadb"            Two  16  1..=8  2..=2  [STORES]
    GetProp        "get_prop"         Two  17  1..=8  2..=2  [STORES]
    GetPropAddr    "get_prop_addr"    Two  18  1..=8  2..=2  [STORES]
    GetNextProp    "get_next_prop"    Two  19  1..=8  2..=2  [STORES]
    Add            "add"              Two  20  1..=8  2..=2  [STORES]
    Sub            "sub"              Two  21  1..=8  2..=2  [STORES]
    Mul            "mul"              Two  22  1..=8  2..=2  [STORES]
    Div            "div"              Two  23  1..=8  2..=2  [STORES]
    Mod            "mod"              Two  24  1..=8  2..=2  [STORES]
    Call2s         "call_2s"          Two  25  4..=8  2..=2  [STORES CALLS]
    Call2n         "call_2n"          Two  26  5..=8  2..=2  [CALLS]
    SetColour      "set_colour"       Two  27  5..=8  2..=2  []
    Throw          "throw"            Two  28  5..=8  2..=2  [ENDS]

    Jz             "jz"               One   0  1..=8  1..=1  [BRANCHES]
    GetSibling     "get_sibling"      One   1  1..=8  1..=1  [STORES BRANCHES]
    GetChild       "get_child"        One   2  1..=8  1..=1  [STORES BRANCHES]
    GetParent      "get_parent"       One   3  1..=8  1..=1  [STORES]
    GetPropLen     "get_prop_len"     One   4  1..=8  1..=1  [STORES]
    Inc            "inc"              One   5  1..=8  1..=1  [INDIRECT]
    Dec            "dec"              One   6  1..=8  1..=1  [INDIRECT]
    PrintAddr      "print_addr"       One   7  1..=8  1..=1  []
    Call1s         "call_1s"          One   8  4..=8  1..=1  [STORES CALLS]
    RemoveObj      "remove_obj"       One   9  1..=8  1..=1  []
    PrintObj       "print_obj"        One  10  1..=8  1..=1  []
    Ret            "ret"              One  11  1..=8  1..=1  [ENDS]
    Jump           "jump"             One  12  1..=8  1..=1  [ENDS]
    PrintPaddr     "print_paddr"      One  13  1..=8  1..=1  []
    Load           "load"             One  14  1..=8  1..=1  [STORES INDIRECT]
    NotV1          "not"              One  15  1..=4  1..=1  [STORES]
    Call1n         "call_1n"          One  15  5..=8  1..=1  [CALLS]

    Rtrue          "rtrue"            Zero  0  1..=8  0..=0  [ENDS]
    Rfalse         "rfalse"           Zero  1  1..=8  0..=0  [ENDS]
    Print          "print"            Zero  2  1..=8  0..=0  [TEXT]
    PrintRet       "print_ret"        Zero  3  1..=8  0..=0  [TEXT ENDS]
    Nop            "nop"              Zero  4  1..=8  0..=0  []
    SaveV1         "save"             Zero  5  1..=3  0..=0  [BRANCHES]
    SaveV4         "save"             Zero  5  4..=4  0..=0  [STORES]
    RestoreV1      "restore"          Zero  6  1..=3  0..=0  [BRANCHES]
    RestoreV4      "restore"          Zero  6  4..=4  0..=0  [STORES]
    Restart        "restart"          Zero  7  1..=8  0..=0  [ENDS]
    RetPopped      "ret_popped"       Zero  8  1..=8  0..=0  [ENDS]
    Pop            "pop"              Zero  9  1..=4  0..=0  []
    Catch          "catch"            Zero  9  5..=8  0..=0  [STORES]
    Quit           "quit"             Zero 10  1..=8  0..=0  [ENDS]
    NewLine        "new_line"         Zero 11  1..=8  0..=0  []
    ShowStatus     "show_status"      Zero 12  3..=3  0..=0  []
    Verify         "verify"           Zero 13  3..=8  0..=0  [BRANCHES]
    Piracy         "piracy"           Zero 15  5..=8  0..=0  [BRANCHES]

    CallVs         "call_vs"          Var   0  1..=8  1..=4  [STORES CALLS]
    Storew         "storew"           Var   1  1..=8  3..=3  []
    Storeb         "storeb"           Var   2  1..=8  3..=3  []
    PutProp        "put_prop"         Var   3  1..=8  3..=3  []
    Sread          "sread"            Var   4  1..=4  2..=4  []
    Aread          "aread"            Var   4  5..=8  1..=4  [STORES]
    PrintChar      "print_char"       Var   5  1..=8  1..=1  []
    PrintNum       "print_num"        Var   6  1..=8  1..=1  []
    Random         "random"           Var   7  1..=8  1..=1  [STORES]
    Push           "push"             Var   8  1..=8  1..=1  []
    Pull           "pull"             Var   9  1..=8  1..=1  [INDIRECT]
    SplitWindow    "split_window"     Var  10  3..=8  1..=1  []
    SetWindow      "set_window"       Var  11  3..=8  1..=1  []
    CallVs2        "call_vs2"         Var  12  4..=8  1..=8  [STORES CALLS]
    EraseWindow    "erase_window"     Var  13  4..=8  1..=1  []
    EraseLine      "erase_line"       Var  14  4..=8  1..=1  []
    SetCursor      "set_cursor"       Var  15  4..=8  2..=2  []
    GetCursor      "get_cursor"       Var  16  4..=8  1..=1  []
    SetTextStyle   "set_text_style"   Var  17  4..=8  1..=1  []
    BufferMode     "buffer_mode"      Var  18  4..=8  1..=1  []
    OutputStream   "output_stream"    Var  19  3..=8  1..=2  []
    InputStream    "input_stream"     Var  20  3..=8  1..=1  []
    SoundEffect    "sound_effect"     Var  21  3..=8  0..=4  []
    ReadChar       "read_char"        Var  22  4..=8  1..=3  [STORES]
    ScanTable      "scan_table"       Var  23  4..=8  3..=4  [STORES BRANCHES]
    Not            "not"              Var  24  5..=8  1..=1  [STORES]
    CallVn         "call_vn"          Var  25  5..=8  1..=4  [CALLS]
    CallVn2        "call_vn2"         Var  26  5..=8  1..=8  [CALLS]
    Tokenise       "tokenise"         Var  27  5..=8  2..=4  []
    EncodeText     "encode_text"      Var  28  5..=8  4..=4  []
    CopyTable      "copy_table"       Var  29  5..=8  3..=3  []
    PrintTable     "print_table"      Var  30  5..=8  2..=4  []
    CheckArgCount  "check_arg_count"  Var  31  5..=8  1..=1  [BRANCHES]

    Save           "save"             Ext   0  5..=8  0..=4  [STORES]
    Restore        "restore"          Ext   1  5..=8  0..=4  [STORES]
    LogShift       "log_shift"        Ext   2  5..=8  2..=2  [STORES]
    ArtShift       "art_shift"        Ext   3  5..=8  2..=2  [STORES]
    SetFont        "set_font"         Ext   4  5..=8  1..=1  [STORES]
    SaveUndo       "save_undo"        Ext   9  5..=8  0..=0  [STORES]
    RestoreUndo    "restore_undo"     Ext  10  5..=8  0..=0  [STORES]
    PrintUnicode   "print_unicode"    Ext  11  5..=8  1..=1  []
    CheckUnicode   "check_unicode"    Ext  12  5..=8  1..=1  [STORES]
    SetTrueColour  "set_true_colour"  Ext  13  5..=8  2..=2  []
}

impl Opcode {
    /// The opcode with this name in the Standard, in its latest encoding.
    pub fn named(name: &str) -> Option<Opcode> {
        let name = if name == "call" { "call_vs" } else { name };
        Self::all().rfind(|opcode| opcode.name() == name)
    }

    /// The opcode with this name in the given version. `read` is `sread` or `aread`, as fits.
    pub fn named_in(name: &str, version: u8) -> Option<Opcode> {
        let name = match name {
            "read" if version < 5 => "sread",
            "read" => "aread",
            name => name,
        };
        Self::named(name)?.in_version(version)
    }

    /// The opcode of the same name in the given version, if it has one.
    pub fn in_version(self, version: u8) -> Option<Opcode> {
        Self::all().find(|other| other.name() == self.name() && other.exists_in(version))
    }

    /// The opcode that a story of the given version means by this number.
    pub fn numbered(family: Family, number: u8, version: u8) -> Option<Opcode> {
        *BY_NUMBER.get(usize::from(version))?[family as usize].get(usize::from(number))?
    }

    pub fn all() -> impl DoubleEndedIterator<Item = Opcode> {
        ROWS.iter().map(|row| row.opcode)
    }

    pub fn name(self) -> &'static str {
        self.row().name
    }

    pub fn family(self) -> Family {
        self.row().family
    }

    /// The number within its family.
    pub fn number(self) -> u8 {
        self.row().number
    }

    pub fn versions(self) -> RangeInclusive<u8> {
        self.row().versions.0..=self.row().versions.1
    }

    pub fn exists_in(self, version: u8) -> bool {
        self.versions().contains(&version)
    }

    /// How many operands it takes.
    pub fn operands(self) -> RangeInclusive<usize> {
        self.row().operands.0.into()..=self.row().operands.1.into()
    }

    /// Whether a variable for its result follows the operands.
    pub fn stores(self) -> bool {
        self.has(STORES)
    }

    /// Whether a branch follows the operands.
    pub fn branches(self) -> bool {
        self.has(BRANCHES)
    }

    /// Whether encoded text follows the opcode.
    pub fn has_text(self) -> bool {
        self.has(TEXT)
    }

    /// Whether its first operand is the number of a variable.
    pub fn is_indirect(self) -> bool {
        self.has(INDIRECT)
    }

    /// Whether its first operand is the packed address of a routine to call.
    pub fn calls(self) -> bool {
        self.has(CALLS)
    }

    /// Whether execution can go on to the next instruction.
    pub fn falls_through(self) -> bool {
        !self.has(ENDS)
    }

    /// Whether it has two bytes of operand types.
    pub(crate) fn is_wide(self) -> bool {
        self.row().operands.1 > 4
    }

    fn has(self, flag: u8) -> bool {
        self.row().flags & flag != 0
    }

    fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }
}

impl fmt::Display for Opcode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// The groups within which opcodes are numbered: 0OP, 1OP, 2OP, VAR and EXT.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Family {
    Zero,
    One,
    Two,
    Var,
    Ext,
}

struct Row {
    opcode: Opcode,
    name: &'static str,
    family: Family,
    number: u8,
    versions: (u8, u8),
    operands: (u8, u8),
    flags: u8,
}

const STORES: u8 = 1;
const BRANCHES: u8 = 2;
const TEXT: u8 = 4;
const INDIRECT: u8 = 8;
const CALLS: u8 = 16;
const ENDS: u8 = 32;

/// Indexed by version, family and number.
static BY_NUMBER: [[[Option<Opcode>; 32]; 5]; 9] = {
    let mut table = [[[None; 32]; 5]; 9];
    let mut index = 0;
    while index < ROWS.len() {
        let row = &ROWS[index];
        let mut version = row.versions.0 as usize;
        while version <= row.versions.1 as usize {
            table[version][row.family as usize][row.number as usize] = Some(row.opcode);
            version += 1;
        }
        index += 1;
    }
    table
};
