//! Maps that never change and keep the order of insertion.

use std::rc::Rc;

use rustc_hash::FxBuildHasher;

use super::value::{Value, deeper};

/// A value with its position forgotten, so that it can be hashed and ordered.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Key {
    Nil,
    Bool(bool),
    Int(i64),
    Char(char),
    String(Rc<str>),
    Keyword(Rc<str>),
    Symbol(Rc<str>),
    List(Vec<Key>),
    Text(Vec<Key>),
    /// Sorted by key.
    Map(Vec<(Key, Key)>),
    /// A function or a registry, by identity.
    Other(usize),
}

#[derive(Clone)]
struct Entry {
    order: usize,
    key: Value,
    value: Value,
}

type Trie = rpds::HashTrieMap<Key, Entry, archery::RcK, FxBuildHasher>;

#[derive(Clone, Default)]
pub(super) struct Map {
    /// None until something is inserted.
    trie: Option<Trie>,
    insertions: usize,
}

impl Map {
    pub fn len(&self) -> usize {
        self.trie.as_ref().map_or(0, Trie::size)
    }

    pub fn get(&self, key: &Key) -> Option<&Value> {
        Some(&self.trie.as_ref()?.get(key)?.value)
    }

    /// A key that is there already keeps its place.
    pub fn insert(&mut self, hashed: Key, key: Value, value: Value) {
        let trie = self.trie.get_or_insert_with(|| Trie::new_with_hasher_and_ptr_kind(FxBuildHasher));
        let (order, key) =
            trie.get(&hashed).map_or((self.insertions, key), |old| (old.order, old.key.clone()));
        trie.insert_mut(hashed, Entry { order, key, value });
        self.insertions += 1;
    }

    pub fn remove(&mut self, key: &Key) {
        if let Some(trie) = &mut self.trie {
            trie.remove_mut(key);
        }
    }

    pub fn entries(&self) -> impl Iterator<Item = (&Value, &Value)> {
        let mut entries: Vec<&Entry> = self.trie.iter().flat_map(Trie::values).collect();
        entries.sort_unstable_by_key(|entry| entry.order);
        entries.into_iter().map(|entry| (&entry.key, &entry.value))
    }
}

impl Drop for Map {
    fn drop(&mut self) {
        deeper(|| drop(self.trie.take()));
    }
}
