//! The header, and the code that a story starts with.

use zlisp_zcode::header::{self, flags_2};
use zlisp_zcode::object::Layout;
use zlisp_zcode::{Opcode, put_word};

use super::assemble;
use super::chunk::Chunk;
use super::image::{ADDRESSABLE, Image};
use super::text::Encoded;
use crate::debug_map::{Memory, PartKind};
use crate::plan::Plan;
use crate::plan::cells::DIRECT_CELLS;
use crate::plan::presets::Preset;
use crate::plan::symbol::{Address, RoutineKey, Symbol, Value};
use crate::select::code::{Instr, Provenance};

const RELEASE: u16 = 1;
/// Fixed, so that the same source gives the same bytes. Tools expect a date.
const SERIAL: &[u8; 6] = b"260101";

/// The header, and its extension if the story needs one.
pub(super) fn chunks(plan: &Plan, texts: &Encoded) -> [Chunk; 2] {
    let mut chunk = Chunk { bytes: vec![0; header::SIZE], ..Chunk::new(PartKind::Header, None) };
    put_word(&mut chunk.bytes, header::RELEASE, RELEASE);
    put_word(&mut chunk.bytes, header::FLAGS_2, wanted_features(plan));
    chunk.bytes[header::SERIAL..][..SERIAL.len()].copy_from_slice(SERIAL);
    let fields = [
        (header::INITIAL_PC, Symbol::Start, true),
        (header::DICTIONARY, Symbol::Dictionary, true),
        (header::OBJECTS, Symbol::Objects, true),
        (header::GLOBALS, Symbol::Cells, true),
        (header::ABBREVIATIONS, Symbol::Abbreviations, true),
        (header::ALPHABETS, Symbol::Alphabets, texts.has_alphabets()),
        (header::EXTENSION, Symbol::HeaderExtension, texts.has_unicode_table()),
    ];
    let present = fields.into_iter().filter(|field| field.2);
    chunk.fixups.extend(present.map(|(at, symbol, _)| (at, Address { symbol, offset: 0 })));

    for &Preset { address, width, value } in &plan.survey.presets {
        match plan.constant(value) {
            Value::Number(number) => chunk.bytes[address..][..width.size()]
                .copy_from_slice(&number.to_be_bytes()[2 - width.size()..]),
            Value::Address(target) => chunk.fixups.push((address, target)),
            _ => unreachable!("a constant is a number or an address"),
        }
    }

    let mut extension = Chunk::labelled(PartKind::Header, Symbol::HeaderExtension, Vec::new());
    if texts.has_unicode_table() {
        let length = Value::Number(header::EXTENSION_UNICODE as u16);
        for word in [length, Value::ZERO, Value::ZERO, Symbol::UnicodeTable.into()] {
            extension.push_word(word);
        }
    }
    [chunk, extension]
}

fn wanted_features(plan: &Plan) -> u16 {
    let features = [
        (Opcode::SaveUndo, flags_2::UNDO),
        (Opcode::RestoreUndo, flags_2::UNDO),
        (Opcode::SetColour, flags_2::COLOURS),
        (Opcode::SetTrueColour, flags_2::COLOURS),
        (Opcode::SoundEffect, flags_2::SOUND),
    ];
    let wanted = features.into_iter().filter(|&(opcode, _)| plan.version >= 5 && plan.survey.uses(opcode));
    wanted.fold(0, |flags, feature| flags | feature.1)
}

/// Calls `main`, and quits.
pub(super) fn start(plan: &Plan) -> Chunk {
    let mut chunk = Chunk::labelled(PartKind::Header, Symbol::Start, Vec::new());
    let main = RoutineKey::Function(plan.program.main).into();
    let (call, result) =
        if plan.version == 3 { (Opcode::CallVs, Some(Value::Stack)) } else { (Opcode::Call1n, None) };
    assemble::instruction(&Instr::new(call, &[main], result, Provenance(None)), &mut chunk);
    assemble::instruction(&Instr::new(Opcode::Quit, &[], None, Provenance(None)), &mut chunk);
    chunk
}

/// Strict interpreters refuse dynamic memory that could not hold whole tables of globals and defaults.
pub(super) fn least_dynamic_memory(version: u8) -> usize {
    header::SIZE + 2 * DIRECT_CELLS as usize + 2 * usize::from(Layout::of(version).properties)
}

/// Writes the fields that depend on where everything went.
pub(super) fn finish(story: &mut Vec<u8>, image: &Image) {
    story[header::VERSION] = image.version;
    put_word(story, header::STATIC_MEMORY, image.end_of(Memory::Dynamic) as u16);
    let first_high = image.placed.iter().find(|placed| placed.memory == Memory::High);
    put_word(
        story,
        header::HIGH_MEMORY,
        first_high.map_or(0, |placed| placed.address.min(ADDRESSABLE)) as u16,
    );
    header::seal(story);
}
