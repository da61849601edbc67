//! Fits the alphabets to the story, so that its commonest characters are the cheapest.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use zlisp_zcode::text::{Codec, NEWLINE};

const TABLE_SIZE: usize = 78;
/// The Z-characters of a dictionary word that count.
const RESOLUTION: usize = 9;
/// The places that mean an escape and a line break.
const RESERVED: [usize; 2] = [52, 53];

/// A codec that saves more than its table takes, and cuts every word where `default` does.
/// `counts` says how often each ZSCII code is spelled out.
pub(super) fn fit(default: &Codec, counts: &[usize; 256], words: &[Vec<u8>]) -> Option<Codec> {
    let count = |code: u8| counts[usize::from(code)];
    let mut codes: Vec<u8> =
        (0..=255).filter(|&code| count(code) > 0 && code != b' ' && code != NEWLINE).collect();
    codes.sort_by_key(|&code| Reverse(count(code)));
    let size = |codec: &Codec| codes.iter().map(|&code| count(code) * codec.cost(code)).sum::<usize>();

    let mut best = default.clone();
    for &code in &codes {
        // Try each place that is cheaper than the code's own, the most promising first.
        let price = |place: usize| if place < 26 { 1 } else { 2 };
        let mut places: Vec<usize> = (0..TABLE_SIZE)
            .filter(|place| !RESERVED.contains(place) && price(*place) < best.cost(code))
            .filter(|&place| count(best.alphabets()[place]) < count(code))
            .collect();
        places.sort_by_key(|&place| (price(place), count(best.alphabets()[place])));
        let trials = places.into_iter().map(|place| promote(&best, code, place, counts));
        let mut better = trials.filter(|trial| size(trial) < size(&best));
        best = better.find(|trial| cuts_alike(default, trial, words)).unwrap_or(best.clone());
    }
    let keys =
        |codec: &Codec| words.iter().map(|word| codec.dictionary_key(word)).collect::<BTreeSet<_>>().len();
    let saved_bytes = (size(default) - size(&best)) * 2 / 3;
    (saved_bytes > TABLE_SIZE && keys(&best) == keys(default)).then_some(best)
}

/// Puts a code in a place. A letter that loses its place in A0 goes to A1, because the shift to A2
/// looks like the padding of a dictionary word. What it pushes out takes the code's old place.
fn promote(codec: &Codec, code: u8, place: usize, counts: &[usize; 256]) -> Codec {
    let mut table = *codec.alphabets();
    let old_place = (0..TABLE_SIZE).find(|place| table[*place] == code && !RESERVED.contains(place));
    let mut homeless = std::mem::replace(&mut table[place], code);
    if place < 26 && !matches!(old_place, Some(26..52)) {
        let rarest = (26..52).filter(|&it| !table[it].is_ascii_lowercase());
        if let Some(rarest) = rarest.min_by_key(|&it| counts[usize::from(table[it])]) {
            homeless = std::mem::replace(&mut table[rarest], homeless);
        }
    }
    old_place.into_iter().for_each(|old_place| table[old_place] = homeless);
    codec.clone().with_alphabets(table)
}

/// Whether each word is either too short to be cut, or cut after the same characters.
fn cuts_alike(default: &Codec, trial: &Codec, words: &[Vec<u8>]) -> bool {
    let [old, new]: [[usize; 256]; 2] =
        [default, trial].map(|codec| std::array::from_fn(|code| codec.cost(code as u8)));
    words.iter().all(|word| {
        let costs =
            |table: &'_ [usize; 256]| word.iter().map(|&code| table[usize::from(code)]).sum::<usize>();
        let is_unchanged = |&code: &u8| old[usize::from(code)] == new[usize::from(code)];
        word.iter().take(RESOLUTION).all(is_unchanged) || costs(&old).max(costs(&new)) < RESOLUTION
    })
}
