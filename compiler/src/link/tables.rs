//! The program's tables, the columns that hold flags and fields, and the dictionary.

use std::collections::BTreeMap;

use zlisp_zcode::dictionary;
use zlisp_zcode::text::Codec;

use super::chunk::Chunk;
use crate::debug_map::PartKind;
use crate::diagnostic::Diagnostic;
use crate::graph::{Const, TableId, Width, WordId};
use crate::plan::Plan;
use crate::plan::storage::{FieldHome, FlagHome, values_by_object};
use crate::plan::symbol::{ColumnId, Symbol, Value};

/// Each table and column, with whether it is writable.
pub(super) fn chunks(plan: &Plan) -> Vec<(Chunk, bool)> {
    let (program, storage) = (plan.program, &plan.storage);
    let tables = program.tables.iter_enumerated().filter(|&(id, _)| plan.reach.tables[id]);
    let mut chunks: Vec<_> = tables.map(|(id, table)| (self::table(plan, id), table.writable)).collect();
    for (field, home) in program.fields.iter().zip(&storage.fields) {
        if let FieldHome::Column(column, width) = *home {
            let mut chunk = Chunk::new(PartKind::Field, Some((&field.name).into()));
            chunk.label(Symbol::Column(column), width.size());
            for value in values_by_object(field, program.objects.len()) {
                push_element(&mut chunk, plan, (width, value));
            }
            chunks.push((chunk, storage.columns[column]));
        }
    }
    let mut bits: BTreeMap<ColumnId, Chunk> = BTreeMap::new();
    for (flag, home) in program.flags.iter().zip(&storage.flags) {
        if let FlagHome::Bit(column, mask) = *home {
            let chunk = bits.entry(column).or_insert_with(|| {
                let mut chunk = Chunk::new(PartKind::Flags, None);
                chunk.label(Symbol::Column(column), 1);
                chunk.bytes.resize(program.objects.len(), 0);
                chunk
            });
            flag.holders.iter().for_each(|holder| chunk.bytes[holder.index()] |= mask);
        }
    }
    chunks.extend(bits.into_iter().map(|(column, chunk)| (chunk, storage.columns[column])));
    chunks
}

pub(super) fn table(plan: &Plan, id: TableId) -> Chunk {
    let table = &plan.program.tables[id];
    let mut chunk = Chunk::new(PartKind::Table, Some((&table.name).into()));
    if table.measured || plan.is_open {
        chunk.push_word(Value::Number(table.length()));
    }
    chunk.label(Symbol::Table(id), 0);
    table.contents.iter().for_each(|&element| push_element(&mut chunk, plan, element));
    if table.contents.is_empty() && plan.survey.is_value[id] {
        // It would otherwise equal whichever table comes next.
        chunk.bytes.push(0);
    }
    chunk
}

fn size(elements: &[(Width, Const)]) -> usize {
    elements.iter().map(|element| element.0.size()).sum()
}

pub(super) fn push_element(chunk: &mut Chunk, plan: &Plan, (width, value): (Width, Const)) {
    match width {
        Width::Byte => chunk.push_byte(plan.constant(value)),
        Width::Word => chunk.push_word(plan.constant(value)),
    }
}

/// The words of the story, in ZSCII.
pub(super) fn words(plan: &Plan) -> Vec<(WordId, Vec<u8>)> {
    let words = plan.program.words.iter_enumerated().filter(|&(id, _)| plan.reach.words[id]);
    words.map(|(id, word)| (id, plan.charset.zscii(&word.text))).collect()
}

pub(super) fn dictionary(plan: &Plan, codec: &Codec) -> Result<Chunk, Diagnostic> {
    let data = |word: WordId| &plan.program.words[word].data;
    let mut entries: BTreeMap<Vec<u8>, Vec<WordId>> = BTreeMap::new();
    for (id, text) in words(plan) {
        entries.entry(codec.dictionary_key(&text)).or_default().push(id);
    }
    let key_size = dictionary::key_size(plan.version);
    let widest = entries.values().flatten().copied().max_by_key(|&word| size(data(word)));
    let entry_size = key_size + widest.map_or(0, |word| size(data(word)));
    if let Some(word) = widest.filter(|_| entry_size > 255) {
        let (text, most) = (&plan.program.words[word].text, 255 - key_size);
        let message =
            format!("the word `{text}` has {} bytes of data, and {most} is the most", size(data(word)));
        return Err(Diagnostic::error(message).note("put the data in a table, and give the word its address"));
    }

    let mut chunk = Chunk::labelled(PartKind::Dictionary, Symbol::Dictionary, Vec::new());
    let separators = plan.charset.zscii(&plan.program.separators);
    dictionary::write_header(&separators, entry_size as u8, entries.len() as u16, &mut chunk.bytes);
    for (key, words) in entries {
        let end = chunk.bytes.len() + entry_size;
        words.iter().for_each(|&word| chunk.label(Symbol::Word(word), 0));
        chunk.bytes.extend(key);
        let given = words.into_iter().map(data).find(|data| !data.is_empty());
        given.into_iter().flatten().for_each(|&element| push_element(&mut chunk, plan, element));
        chunk.bytes.resize(end, 0);
    }
    Ok(chunk)
}
