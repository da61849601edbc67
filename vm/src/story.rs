//! A story file, checked and ready to play.

use std::fmt;
use std::sync::Arc;

use zlisp_zcode::header;
use zlisp_zcode::text::Codec;

use crate::iff;
use crate::memory::routine_header;

/// The unchanging bytes of a story. Clones share them.
#[derive(Clone, Debug)]
pub struct Story {
    bytes: Arc<[u8]>,
    codec: Arc<Codec>,
    routines_offset: usize,
    strings_offset: usize,
}

/// Why a file cannot be played.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LoadError {
    NotAStory,
    Version6,
    Glulx,
    SavedGame,
    BlorbWithoutStory,
    DamagedBlorb,
    Truncated {
        stated: usize,
        found: usize,
    },
    /// The header puts this part of the story in an impossible place.
    Misplaced(&'static str),
}

/// No version can address more than this.
const MAX_SIZE: usize = 0x100000 + 0x40000;

impl Story {
    /// Takes a story file, or a Blorb file with a story inside.
    pub fn load(file: &[u8]) -> Result<Story, LoadError> {
        let bytes = match iff::form_type(file) {
            Some(b"IFRS") => story_in_blorb(file)?,
            Some(b"IFZS") => return Err(LoadError::SavedGame),
            _ => file,
        };
        check_header(bytes)?;
        let codec = Codec::of_story(bytes).ok_or(LoadError::Misplaced("character tables"))?;
        let offset = |field| match bytes[header::VERSION] {
            7 => 8 * usize::from(header::field(bytes, field)),
            _ => 0,
        };
        Ok(Story {
            bytes: bytes[..bytes.len().min(MAX_SIZE)].into(),
            codec: Arc::new(codec),
            routines_offset: offset(header::ROUTINES_OFFSET),
            strings_offset: offset(header::STRINGS_OFFSET),
        })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    #[inline]
    pub fn version(&self) -> u8 {
        self.bytes[header::VERSION]
    }

    pub fn codec(&self) -> &Codec {
        &self.codec
    }

    /// A word of the header, such as [`header::OBJECTS`], as an address.
    pub fn address_in_header(&self, field: usize) -> usize {
        header::field(&self.bytes, field).into()
    }

    /// The size of the memory that the story can change.
    pub fn dynamic_size(&self) -> usize {
        self.address_in_header(header::STATIC_MEMORY)
    }

    /// The byte address of a routine, from its packed address.
    #[inline]
    pub fn routine_address(&self, packed: u16) -> usize {
        usize::from(packed) * header::packing(self.version()) + self.routines_offset
    }

    /// The byte address of a string, from its packed address.
    pub fn string_address(&self, packed: u16) -> usize {
        usize::from(packed) * header::packing(self.version()) + self.strings_offset
    }

    /// The address of the first instruction of the routine at a byte address.
    pub fn routine_body(&self, routine: usize) -> Option<usize> {
        routine_header(&self.bytes, routine, self.version()).ok().map(|(_, body)| body)
    }
}

fn check_header(bytes: &[u8]) -> Result<(), LoadError> {
    let found = bytes.len();
    match bytes.first() {
        _ if bytes.starts_with(b"Glul") => return Err(LoadError::Glulx),
        Some(1..=8) if found < header::SIZE => {
            return Err(LoadError::Truncated { stated: header::SIZE, found });
        }
        Some(6) => return Err(LoadError::Version6),
        Some(1..=8) => {}
        _ => return Err(LoadError::NotAStory),
    }
    if let Some(stated) = header::length(bytes).filter(|&stated| stated > found) {
        return Err(LoadError::Truncated { stated, found });
    }
    let parts = [
        (header::STATIC_MEMORY, "static memory", header::SIZE..=found),
        (header::INITIAL_PC, "first instruction", 0..=found - 1),
        (header::GLOBALS, "globals", 0..=found),
    ];
    for (field, name, allowed) in parts {
        if !allowed.contains(&header::field(bytes, field).into()) {
            return Err(LoadError::Misplaced(name));
        }
    }
    Ok(())
}

/// The chunk that the resource index lists as executable.
fn story_in_blorb(file: &[u8]) -> Result<&[u8], LoadError> {
    let chunks = iff::chunks(file).ok_or(LoadError::DamagedBlorb)?;
    let index = chunks.iter().find(|(id, _)| *id == b"RIdx").and_then(|(_, data)| data.get(4..));
    let mut entries = index.ok_or(LoadError::DamagedBlorb)?.chunks_exact(12);
    let entry = entries.find(|entry| entry.starts_with(b"Exec"));
    let start = entry.and_then(|entry| entry.last_chunk()).ok_or(LoadError::BlorbWithoutStory)?;
    match file.get(u32::from_be_bytes(*start) as usize..).and_then(iff::chunk) {
        Some((b"ZCOD", story)) => Ok(story),
        Some((b"GLUL", _)) => Err(LoadError::Glulx),
        Some(_) => Err(LoadError::BlorbWithoutStory),
        None => Err(LoadError::DamagedBlorb),
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const PLAYABLE: &str = "zlisp plays Z-machine versions 1 to 5, 7 and 8";
        match self {
            Self::NotAStory => write!(f, "this is not a Z-machine story file"),
            Self::Version6 => write!(f, "this is a version 6 story; {PLAYABLE}"),
            Self::Glulx => write!(f, "this is a Glulx story; {PLAYABLE}"),
            Self::SavedGame => write!(f, "this is a saved game; play its story and restore it"),
            Self::BlorbWithoutStory => write!(f, "this Blorb file holds no Z-machine story"),
            Self::DamagedBlorb => write!(f, "this Blorb file is truncated or corrupt"),
            Self::Truncated { stated, found } => {
                write!(f, "the story is truncated: it has {found} bytes and needs {stated}")
            }
            Self::Misplaced(part) => {
                write!(f, "the story is corrupt: its header has an impossible address for its {part}")
            }
        }
    }
}

impl std::error::Error for LoadError {}
