//! The texts that the code prints, before they are encoded.

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::symbol::TextId;

/// Distinct texts, in ZSCII.
#[derive(Default)]
pub(crate) struct Texts {
    pub list: IndexVec<TextId, Vec<u8>>,
    ids: FxHashMap<Vec<u8>, TextId>,
}

impl Texts {
    pub fn add(&mut self, text: Vec<u8>) -> TextId {
        *self.ids.entry(text).or_insert_with_key(|text| self.list.push(text.clone()))
    }

    pub fn get(&self, id: TextId) -> &[u8] {
        &self.list[id]
    }
}

/// Abbreviated English comes to about half a byte a character.
pub(crate) fn likely_size(text: &[u8]) -> usize {
    2 * (text.len() + 1).div_ceil(4)
}
