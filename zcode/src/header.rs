//! The header's fields (section 11), packed addresses (1.2.3) and the checksum.

use crate::{put_word, word_at};

/// The size of the header.
pub const SIZE: usize = 0x40;

pub const VERSION: usize = 0x00;
pub const FLAGS_1: usize = 0x01;
pub const RELEASE: usize = 0x02;
pub const HIGH_MEMORY: usize = 0x04;
pub const INITIAL_PC: usize = 0x06;
pub const DICTIONARY: usize = 0x08;
pub const OBJECTS: usize = 0x0a;
pub const GLOBALS: usize = 0x0c;
pub const STATIC_MEMORY: usize = 0x0e;
pub const FLAGS_2: usize = 0x10;
/// Six characters, by convention a date.
pub const SERIAL: usize = 0x12;
pub const ABBREVIATIONS: usize = 0x18;
pub const LENGTH: usize = 0x1a;
pub const CHECKSUM: usize = 0x1c;
pub const INTERPRETER_NUMBER: usize = 0x1e;
pub const INTERPRETER_VERSION: usize = 0x1f;
pub const SCREEN_LINES: usize = 0x20;
pub const SCREEN_COLUMNS: usize = 0x21;
pub const SCREEN_WIDTH: usize = 0x22;
pub const SCREEN_HEIGHT: usize = 0x24;
pub const FONT_WIDTH: usize = 0x26;
pub const FONT_HEIGHT: usize = 0x27;
pub const ROUTINES_OFFSET: usize = 0x28;
pub const STRINGS_OFFSET: usize = 0x2a;
pub const DEFAULT_BACKGROUND: usize = 0x2c;
pub const DEFAULT_FOREGROUND: usize = 0x2d;
pub const TERMINATORS: usize = 0x2e;
pub const STANDARD_REVISION: usize = 0x32;
pub const ALPHABETS: usize = 0x34;
pub const EXTENSION: usize = 0x36;

/// The word of the header extension table that holds the address of the Unicode table.
pub const EXTENSION_UNICODE: usize = 3;

/// The bits of the word at [`FLAGS_2`].
pub mod flags_2 {
    pub const TRANSCRIPT: u16 = 1 << 0;
    pub const FIXED_PITCH: u16 = 1 << 1;
    pub const PICTURES: u16 = 1 << 3;
    pub const UNDO: u16 = 1 << 4;
    pub const MOUSE: u16 = 1 << 5;
    pub const COLOURS: u16 = 1 << 6;
    pub const SOUND: u16 = 1 << 7;
    pub const MENUS: u16 = 1 << 8;
}

/// A word of the header, or 0 if the story is too short to have it.
pub fn field(story: &[u8], offset: usize) -> u16 {
    word_at(story, offset).unwrap_or(0)
}

/// The address of a word (counted from 1) of the header extension table, if it is that long.
pub fn extension_address(story: &[u8], index: usize) -> Option<usize> {
    let table = usize::from(field(story, EXTENSION));
    let present = *story.first()? >= 5 && table != 0;
    (present && index <= word_at(story, table)?.into()).then_some(table + 2 * index)
}

/// What a packed address is multiplied by, and so the alignment of routines and strings.
#[inline]
pub fn packing(version: u8) -> usize {
    match version {
        ..=3 => 2,
        4..=7 => 4,
        _ => 8,
    }
}

/// What the length field is multiplied by.
pub fn length_unit(version: u8) -> usize {
    match version {
        ..=3 => 2,
        4..=5 => 4,
        _ => 8,
    }
}

/// The longest story whose length the header can state.
pub fn max_length(version: u8) -> usize {
    0xffff * length_unit(version)
}

/// The length that the header states. Some early stories state none.
pub fn length(story: &[u8]) -> Option<usize> {
    let length = usize::from(field(story, LENGTH)) * length_unit(*story.first()?);
    (length != 0).then_some(length)
}

/// The sum of the bytes between the header and the stated length.
pub fn checksum(story: &[u8]) -> u16 {
    let counted = story.iter().take(length(story).unwrap_or(usize::MAX));
    counted.skip(SIZE).fold(0, |sum, &byte| sum.wrapping_add(byte.into()))
}

/// Pads a finished story, of at most [`max_length`] bytes, and writes its length and checksum.
pub fn seal(story: &mut Vec<u8>) {
    let unit = length_unit(story[VERSION]);
    let units = story.len().div_ceil(unit);
    story.resize(units * unit, 0);
    put_word(story, LENGTH, units as u16);
    let sum = checksum(story);
    put_word(story, CHECKSUM, sum);
}
