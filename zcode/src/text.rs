//! Text (section 3). It passes through three forms: Unicode characters, ZSCII bytes, and
//! five-bit Z-characters packed three to a word.

use crate::{dictionary, header, word_at};

/// The ZSCII code of a line break.
pub const NEWLINE: u8 = 13;
/// The ZSCII code of the first entry of a Unicode table.
pub const FIRST_EXTRA: u8 = 155;
/// The most entries that a Unicode table can have.
pub const MAX_EXTRAS: usize = 97;
/// The most abbreviations that a story can have.
pub const MAX_ABBREVIATIONS: usize = 96;

/// The standard alphabets A0, A1 and A2, as a story's own table would hold them. The first two
/// places of A2 always mean an escape and a line break.
pub const DEFAULT_ALPHABETS: &[u8; 78] =
    b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ \r0123456789.,!?_#'\"/\\-:()";
const VERSION_1_PUNCTUATION: &[u8; 26] = b" 0123456789.,!?_#'\"/\\<-:()";
const ESCAPE_PLACE: usize = 52;

/// The standard Unicode table.
pub const DEFAULT_EXTRAS: &str = "äöüÄÖÜß»«ëïÿËÏáéíóúýÁÉÍÓÚÝàèìòùÀÈÌÒÙâêîôûÂÊÎÔÛåÅøØãñõÃÑÕæÆçÇþðÞÐ£œŒ¡¿";

const PAD: u8 = 5;

/// How one story encodes its text: its version, alphabets and Unicode table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Codec {
    version: u8,
    alphabets: [u8; 78],
    /// For each ZSCII code, where it first is in the alphabets, or else the place of the escape.
    places: [u8; 256],
    extras: Vec<char>,
}

/// Why encoded text cannot be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TextError {
    Unterminated,
    NestedAbbreviation,
}

impl Codec {
    /// The standard alphabets and Unicode table.
    pub fn new(version: u8) -> Codec {
        let mut alphabets = *DEFAULT_ALPHABETS;
        if version == 1 {
            alphabets[ESCAPE_PLACE..].copy_from_slice(VERSION_1_PUNCTUATION);
        }
        let extras = DEFAULT_EXTRAS.chars().collect();
        Codec { version, alphabets, places: places_in(&alphabets), extras }
    }

    /// The codec that a story's header describes, unless its tables lie outside the story.
    pub fn of_story(story: &[u8]) -> Option<Codec> {
        let mut codec = Codec::new(*story.first()?);
        let alphabets = usize::from(header::field(story, header::ALPHABETS));
        if codec.version >= 5 && alphabets != 0 {
            codec = codec.with_alphabets(*story.get(alphabets..)?.first_chunk()?);
        }
        let unicode = header::extension_address(story, header::EXTENSION_UNICODE);
        if let Some(table @ 1..) = unicode.and_then(|address| word_at(story, address)) {
            let table = usize::from(table);
            let extras = (0..usize::from(*story.get(table)?)).map(|index| {
                let code = word_at(story, table + 1 + 2 * index)?;
                Some(printable(code).unwrap_or('?'))
            });
            codec = codec.with_extras(extras.collect::<Option<_>>()?);
        }
        Some(codec)
    }

    /// Uses a story's own alphabets, which versions 5 and later allow.
    pub fn with_alphabets(mut self, alphabets: [u8; 78]) -> Codec {
        self.alphabets = alphabets;
        self.alphabets[ESCAPE_PLACE + 1] = NEWLINE;
        self.places = places_in(&self.alphabets);
        self
    }

    /// Uses a story's own Unicode table, which versions 5 and later allow.
    pub fn with_extras(mut self, mut extras: Vec<char>) -> Codec {
        extras.truncate(MAX_EXTRAS);
        self.extras = extras;
        self
    }

    pub fn alphabets(&self) -> &[u8; 78] {
        &self.alphabets
    }

    pub fn extras(&self) -> &[char] {
        &self.extras
    }

    /// The ZSCII code of a character, if this story has one.
    pub fn zscii(&self, character: char) -> Option<u8> {
        match character {
            '\n' => Some(NEWLINE),
            ' '..='~' => Some(character as u8),
            _ => Some(FIRST_EXTRA + self.extras.iter().position(|&c| c == character)? as u8),
        }
    }

    /// A text in ZSCII, or its first character that has no code.
    pub fn to_zscii(&self, text: &str) -> Result<Vec<u8>, char> {
        text.chars().map(|c| self.zscii(c).ok_or(c)).collect()
    }

    /// The character that a ZSCII code prints, if it is defined for output.
    pub fn character(&self, zscii: u16) -> Option<char> {
        match zscii {
            13 => Some('\n'),
            32..=126 => Some(char::from(zscii as u8)),
            _ => self.extras.get(usize::from(zscii.checked_sub(FIRST_EXTRA.into())?)).copied(),
        }
    }

    /// How many Z-characters a ZSCII character takes: 1, 2 or 4.
    pub fn cost(&self, zscii: u8) -> usize {
        match self.spell(zscii) {
            (0, _) => 1,
            (2, 6) => 4,
            _ => 2,
        }
    }

    /// Appends the Z-characters of a ZSCII character.
    pub fn push_zchars(&self, zscii: u8, zchars: &mut Vec<u8>) {
        let (alphabet, zchar) = self.spell(zscii);
        if alphabet != 0 {
            zchars.push(alphabet + if self.version <= 2 { 1 } else { 3 });
        }
        push_letter(alphabet, zchar, zscii, zchars);
    }

    /// Encodes ZSCII text with no abbreviations.
    pub fn encode(&self, zscii: &[u8]) -> Vec<u8> {
        let mut zchars = Vec::with_capacity(zscii.len());
        for &code in zscii {
            self.push_zchars(code, &mut zchars);
        }
        pack(&zchars)
    }

    /// Encodes a lower-case ZSCII word as a dictionary holds it, cut or padded to length. Two
    /// words are the same to a story exactly when their keys are equal.
    pub fn dictionary_key(&self, zscii: &[u8]) -> Vec<u8> {
        let length = dictionary::key_size(self.version) / 2 * 3;
        let mut zchars = Vec::with_capacity(length + 3);
        let mut locked = 0;
        for (index, &code) in zscii.iter().enumerate().take(length) {
            if self.version >= 3 {
                self.push_zchars(code, &mut zchars);
                continue;
            }
            // 3.7.1: the oldest versions lock the shift before two characters of one alphabet.
            let (alphabet, zchar) = self.spell(code);
            if alphabet != locked {
                let lock = zscii.get(index + 1).is_some_and(|&next| self.spell(next).0 == alphabet);
                zchars.push((alphabet + 3 - locked) % 3 + if lock { 3 } else { 1 });
                locked = if lock { alphabet } else { locked };
            }
            push_letter(alphabet, zchar, code, &mut zchars);
        }
        zchars.resize(length, PAD);
        pack(&zchars)
    }

    /// Appends the ZSCII codes of the text at `address`, and gives the address after it.
    pub fn decode(&self, memory: &[u8], address: usize, out: &mut Vec<u16>) -> Result<usize, TextError> {
        self.decode_nested(memory, address, out, false)
    }

    /// The text at `address`, with `?` for each code that has no character.
    pub fn string_at(&self, memory: &[u8], address: usize) -> Result<String, TextError> {
        let mut codes = Vec::new();
        self.decode(memory, address, &mut codes)?;
        let printed = codes.into_iter().filter(|&code| code != 0);
        Ok(printed.map(|code| self.character(code).unwrap_or('?')).collect())
    }

    fn decode_nested(
        &self,
        memory: &[u8],
        address: usize,
        out: &mut Vec<u16>,
        abbreviated: bool,
    ) -> Result<usize, TextError> {
        let end = end_of(memory, address).ok_or(TextError::Unterminated)?;
        let mut zchars = memory[address..end].chunks_exact(2).flat_map(|pair| {
            let word = u16::from_be_bytes([pair[0], pair[1]]);
            [word >> 10 & 31, word >> 5 & 31, word & 31]
        });
        let (mut locked, mut next) = (0, 0);
        while let Some(zchar) = zchars.next() {
            let alphabet = std::mem::replace(&mut next, locked);
            match (zchar, self.version) {
                (0, _) => out.push(32),
                (1, 1) => out.push(NEWLINE.into()),
                (1, 2) | (1..=3, 3..) => {
                    let Some(index) = zchars.next() else { break };
                    if abbreviated {
                        return Err(TextError::NestedAbbreviation);
                    }
                    let table = usize::from(header::field(memory, header::ABBREVIATIONS));
                    let entry = table + 2 * usize::from(32 * (zchar - 1) + index);
                    let text = word_at(memory, entry).ok_or(TextError::Unterminated)?;
                    self.decode_nested(memory, 2 * usize::from(text), out, true)?;
                    // Only a corrupt story gets here, and its text could grow with the square of its size.
                    if out.len() > 1 << 22 {
                        return Err(TextError::Unterminated);
                    }
                }
                (2 | 3, _) => next = (locked + zchar - 1) % 3,
                (4 | 5, ..=2) => {
                    locked = (locked + zchar - 3) % 3;
                    next = locked;
                }
                (4 | 5, _) => next = zchar - 3,
                (6, _) if alphabet == 2 => {
                    if let (Some(high), Some(low)) = (zchars.next(), zchars.next()) {
                        out.push(high << 5 | low);
                    }
                }
                _ => out.push(self.alphabets[usize::from(26 * alphabet + zchar - 6)].into()),
            }
        }
        Ok(end)
    }

    /// The alphabet and Z-character of a ZSCII character, which may be the escape.
    fn spell(&self, zscii: u8) -> (u8, u8) {
        match zscii {
            b' ' => (0, 0),
            NEWLINE if self.version == 1 => (0, 1),
            _ => {
                let place = self.place(zscii).unwrap_or(ESCAPE_PLACE) as u8;
                (place / 26, place % 26 + 6)
            }
        }
    }

    fn place(&self, zscii: u8) -> Option<usize> {
        Some(self.places[usize::from(zscii)].into()).filter(|&place| place != ESCAPE_PLACE)
    }
}

fn places_in(alphabets: &[u8; 78]) -> [u8; 256] {
    let mut places = [ESCAPE_PLACE as u8; 256];
    for place in (0..alphabets.len()).rev().filter(|&place| place != ESCAPE_PLACE) {
        places[usize::from(alphabets[place])] = place as u8;
    }
    places
}

fn push_letter(alphabet: u8, zchar: u8, zscii: u8, zchars: &mut Vec<u8>) {
    zchars.push(zchar);
    if (alphabet, zchar) == (2, 6) {
        zchars.extend([zscii >> 5, zscii & 31]);
    }
}

/// The two Z-characters that stand for an abbreviation, counted from 0.
pub fn abbreviation_zchars(index: usize) -> [u8; 2] {
    [(index / 32 + 1) as u8, (index % 32) as u8]
}

/// Packs Z-characters into words, pads the last, and marks it as the end.
pub fn pack(zchars: &[u8]) -> Vec<u8> {
    let words = zchars.len().div_ceil(3).max(1);
    let zchar = |index: usize| u16::from(*zchars.get(index).unwrap_or(&PAD));
    let word = |index: usize| {
        let end = u16::from(index + 1 == words) << 15;
        end | zchar(3 * index) << 10 | zchar(3 * index + 1) << 5 | zchar(3 * index + 2)
    };
    (0..words).flat_map(|index| word(index).to_be_bytes()).collect()
}

/// The address after the text at `address`.
pub fn end_of(memory: &[u8], address: usize) -> Option<usize> {
    let last = memory.get(address..)?.chunks_exact(2).position(|word| word[0] & 0x80 != 0)?;
    Some(address + 2 * last + 2)
}

/// The character with this code, unless it is a control code or half of a surrogate pair.
pub fn printable(code: u16) -> Option<char> {
    char::from_u32(code.into()).filter(|character| !character.is_control())
}
