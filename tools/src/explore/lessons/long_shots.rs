//! Thins out the moves that are offered on every thing, or every pair, only in case some code should care.
//!
//! Each verb is tried once on each thing in each of its places, and after that only where it has done something.

use rustc_hash::FxHashSet;

use crate::model::Intent;

#[derive(Default)]
pub struct LongShots {
    /// Each is a move with all but one of its parts left out.
    tried: FxHashSet<Intent>,
    hits: FxHashSet<Intent>,
}

impl LongShots {
    pub fn is_worth_trying(&self, intent: Intent) -> bool {
        self.hits.contains(&intent) || parts(intent).iter().any(|part| !self.tried.contains(part))
    }

    /// It is a hit if it has led where no other move does.
    pub fn note(&mut self, intent: Intent, is_hit: bool) {
        self.tried.extend(parts(intent));
        if is_hit {
            self.hits.insert(intent);
        }
    }
}

fn parts(intent: Intent) -> [Intent; 3] {
    let ([first, second], bare) = (intent.things, Intent { things: [0, 0], detail: 0, ..intent });
    [
        Intent { things: [first, 0], ..bare },
        Intent { things: [0, second], ..bare },
        Intent { detail: intent.detail, ..bare },
    ]
}
