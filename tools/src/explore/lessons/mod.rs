//! Remembers which moves came to nothing, and what the story answered, by what each read and wrote.
//!
//! Nearly every sentence that a game understands does only what waiting does. Once one has been seen to,
//! it is passed over in every state that its `footprint` fits.

mod footprint;
mod long_shots;

use std::hash::Hash;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, RwLock};

use rustc_hash::{FxHashMap, FxHashSet};

use self::footprint::Footprint;
pub use self::footprint::{Ground, Purpose, QuietTurn, Sites, Tracker};
use self::long_shots::LongShots;
use super::POISONED;
use super::game::Game;
use super::moves::Move;
use crate::model::{Intent, Object, Offer};

/// It is shared by all threads. But for the long shots, the search finds the same states whatever it knows.
pub struct Lessons<'a> {
    pub sites: Sites<'a>,
    /// By the things and the actor that were asked about.
    pub offers: Memory<([Object; 2], Object), Vec<Offer>>,
    /// The moves that did only what waiting does, by [`QuietTurn::key`] too.
    pub duds: Memory<(Intent, u64), ()>,
    /// The moves that have done something in a room, and are not worth following there.
    lively: RwLock<FxHashSet<(Object, Intent, u64)>>,
    long_shots: RwLock<LongShots>,
    /// The moves that have been offered as ways to wait.
    waits: RwLock<Vec<Move>>,
}

/// What some code gave in each room, with the footprint that it left.
pub struct Memory<K, V> {
    /// By the room's number.
    rooms: Vec<RwLock<RoomMemory<K, V>>>,
    bytes: AtomicUsize,
}

struct RoomMemory<K, V> {
    cases: FxHashMap<K, Vec<(Arc<Footprint>, V)>>,
    /// Most moves leave the same footprint as some other.
    footprints: FxHashSet<Arc<Footprint>>,
}

/// How many footprints are kept for one move in one room.
const MOST_CASES: usize = 24;

impl<'a> Lessons<'a> {
    pub fn new(game: &'a Game) -> Lessons<'a> {
        Lessons {
            sites: Sites::new(game),
            offers: Memory::new(game),
            duds: Memory::new(game),
            lively: RwLock::default(),
            long_shots: RwLock::default(),
            waits: RwLock::default(),
        }
    }

    pub fn is_lively(&self, room: Object, (intent, key): (Intent, u64)) -> bool {
        self.lively.read().expect(POISONED).contains(&(room, intent, key))
    }

    pub fn note_lively(&self, room: Object, (intent, key): (Intent, u64)) {
        self.lively.write().expect(POISONED).insert((room, intent, key));
    }

    pub fn is_worth_a_shot(&self, intent: Intent) -> bool {
        self.long_shots.read().expect(POISONED).is_worth_trying(intent)
    }

    pub fn note_shot(&self, intent: Intent, is_hit: bool) {
        self.long_shots.write().expect(POISONED).note(intent, is_hit);
    }

    pub fn waits(&self) -> Vec<Move> {
        self.waits.read().expect(POISONED).clone()
    }

    pub fn note_wait(&self, wait: &Move) {
        let mut waits = self.waits.write().expect(POISONED);
        if !waits.contains(wait) {
            waits.push(wait.clone());
        }
    }

    pub fn size(&self) -> usize {
        self.offers.bytes.load(Ordering::Relaxed) + self.duds.bytes.load(Ordering::Relaxed)
    }
}

impl<K: Hash + Eq, V: Clone> Memory<K, V> {
    fn new(game: &Game) -> Memory<K, V> {
        let empty =
            |_| RwLock::new(RoomMemory { cases: FxHashMap::default(), footprints: FxHashSet::default() });
        Memory { rooms: (0..=game.world.map.objects.len()).map(empty).collect(), bytes: AtomicUsize::new(0) }
    }

    pub fn recall(&self, room: Object, key: &K, ground: &Ground) -> Option<V> {
        let memory = self.rooms.get(usize::from(room))?.read().expect(POISONED);
        let (_, value) = memory.cases.get(key)?.iter().rfind(|(footprint, _)| footprint.fits(ground))?;
        Some(value.clone())
    }

    /// `extra` is how many bytes the value holds elsewhere.
    pub fn learn(&self, room: Object, key: K, footprint: Footprint, value: V, extra: usize) {
        let Some(memory) = self.rooms.get(usize::from(room)) else { return };
        let RoomMemory { cases, footprints } = &mut *memory.write().expect(POISONED);
        let mut bytes = 0;
        let footprint = footprints.get(&footprint).cloned().unwrap_or_else(|| {
            bytes += OVERHEAD + footprint.size();
            let footprint = Arc::new(footprint);
            footprints.insert(footprint.clone());
            footprint
        });
        let known = cases.entry(key).or_default();
        match known.len() {
            MOST_CASES => _ = known.remove(0),
            0 => bytes += 2 * OVERHEAD + extra,
            _ => bytes += 2 * size_of::<(Arc<Footprint>, V)>() + extra,
        }
        known.push((footprint, value));
        self.bytes.fetch_add(bytes, Ordering::Relaxed);
    }
}

/// What a table and the allocator keep beside an entry.
const OVERHEAD: usize = 64;
