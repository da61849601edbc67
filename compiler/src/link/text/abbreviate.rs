//! Chooses the abbreviations, and spells each text in the fewest Z-characters that they allow.
//!
//! For every position the cheapest spelling of the text before it and after it is kept up to date,
//! so what a new phrase would save at one of its places is a single subtraction. Phrases are chosen
//! greedily, and then each is challenged by the others, this time counting the padding.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use zlisp_zcode::text::{Codec, MAX_ABBREVIATIONS, abbreviation_zchars, pack};

use super::repeats::{END, Repeats};

/// The Z-characters that stand for an abbreviation.
const REFERENCE: u32 = 2;
/// `refine` stops once it has looked at this many places, so that its time is bounded.
const REFINING_EFFORT: usize = 1_500_000;
const REFINING_ROUNDS: usize = 3;

pub(super) struct Abbreviator {
    corpus: Vec<u8>,
    texts: Vec<Range<usize>>,
    /// For each position, the index of its text.
    owners: Vec<u32>,
    /// The Z-characters of each ZSCII code.
    costs: [u32; 256],
    suffixes: Vec<u32>,
    phrases: Vec<Phrase>,
    /// The phrase in each slot of the table.
    slots: [Option<usize>; MAX_ABBREVIATIONS],
    /// For each position, a bit for each slot whose phrase starts there.
    matches: Vec<u128>,
    /// For each position, the cost of its text up to there, and from there on.
    before: Vec<u32>,
    after: Vec<u32>,
    effort: usize,
}

struct Phrase {
    length: usize,
    ranks: Range<usize>,
    /// Its positions in order, once they have been needed.
    places: Vec<u32>,
}

#[derive(Clone, Copy, PartialEq)]
enum Padding {
    Ignored,
    Counted,
}

impl Abbreviator {
    pub fn new<'a>(texts: impl Iterator<Item = &'a [u8]>, codec: &Codec) -> Self {
        let (mut corpus, mut ranges, mut owners) = (Vec::new(), Vec::new(), Vec::new());
        for (index, text) in (0..).zip(texts) {
            ranges.push(corpus.len()..corpus.len() + text.len());
            corpus.extend(text.iter().chain([&END]));
            owners.resize(corpus.len(), index);
        }
        let Repeats { suffixes, phrases } = Repeats::of(&corpus);
        let phrase = |(length, ranks)| Phrase { length, ranks, places: Vec::new() };
        let mut abbreviator = Self {
            texts: ranges,
            owners,
            costs: [0; 256],
            suffixes,
            phrases: phrases.into_iter().map(phrase).collect(),
            slots: [None; MAX_ABBREVIATIONS],
            matches: vec![0; corpus.len()],
            before: vec![0; corpus.len()],
            after: vec![0; corpus.len()],
            corpus,
            effort: 0,
        };
        abbreviator.set_codec(codec);
        abbreviator
    }

    pub fn set_codec(&mut self, codec: &Codec) {
        self.costs = std::array::from_fn(|code| codec.cost(code as u8) as u32);
        (0..self.texts.len()).for_each(|text| self.measure(text));
    }

    /// Fills the slots, best first. A phrase's gain seldom rises, so only the leader is looked at again.
    pub fn choose(&mut self) {
        let bounds = (0..self.phrases.len()).map(|phrase| (self.most_gain(phrase), phrase));
        let mut queue: BinaryHeap<(i64, usize)> = bounds.filter(|entry| entry.0 > 0).collect();
        let mut slot = 0;
        while let (Some((_, phrase)), true) = (queue.pop(), slot < MAX_ABBREVIATIONS) {
            match self.gain(phrase, Padding::Ignored) {
                ..=0 => {}
                gain if queue.peek().is_some_and(|rival| rival.0 > gain) => queue.push((gain, phrase)),
                _ => {
                    self.toggle(slot, phrase);
                    slot += 1;
                }
            }
        }
    }

    /// Empties each slot in turn, and fills it with the phrase that then saves most.
    pub fn refine(&mut self) {
        let bounds = (0..self.phrases.len()).map(|it| (self.most_gain(it), it, self.fingerprint(it)));
        let mut rivals: Vec<(i64, usize, u128)> = bounds.filter(|entry| entry.0 > 0).collect();
        rivals.sort_unstable_by_key(|rival| (Reverse(rival.0), rival.1));
        let mut last_gains = vec![i64::MAX; self.phrases.len()];
        self.effort = 0;
        for slot in (0..MAX_ABBREVIATIONS).rev().cycle().take(REFINING_ROUNDS * MAX_ABBREVIATIONS) {
            if self.effort > REFINING_EFFORT {
                break;
            }
            let holder = self.slots[slot];
            let (mut best, mut freed) = ((0, None), 0);
            if let Some(holder) = holder {
                self.toggle(slot, holder);
                best = best.max((self.gain(holder, Padding::Counted), Some(holder)));
                freed = self.fingerprint(holder);
            }
            for &(bound, phrase, fingerprint) in &rivals {
                if bound <= best.0 {
                    break;
                }
                // Only a phrase that overlaps the one removed can have gained much.
                if last_gains[phrase] > best.0 || (fingerprint & freed).count_ones() > 1 {
                    last_gains[phrase] = self.gain(phrase, Padding::Counted);
                    if last_gains[phrase] > best.0 {
                        best = (last_gains[phrase], Some(phrase));
                    }
                }
            }
            best.1.into_iter().for_each(|phrase| self.toggle(slot, phrase));
        }
    }

    pub fn abbreviations(&self) -> impl Iterator<Item = &[u8]> {
        self.slots.iter().flatten().map(|&phrase| self.text_of(phrase))
    }

    pub fn encode(&self, text: usize, codec: &Codec) -> Vec<u8> {
        let mut zchars = Vec::new();
        for (position, slot) in self.spelling(text) {
            match slot {
                Some(slot) => zchars.extend(abbreviation_zchars(self.slots[..slot].iter().flatten().count())),
                None => codec.push_zchars(self.corpus[position], &mut zchars),
            }
        }
        pack(&zchars)
    }

    /// How often each ZSCII code is stored as itself.
    pub fn spelled_out(&self) -> [usize; 256] {
        let steps = (0..self.texts.len()).flat_map(|text| self.spelling(text));
        let plain = steps.filter(|step| step.1.is_none()).map(|step| self.corpus[step.0]);
        let mut counts = [0; 256];
        plain.chain(self.abbreviations().flatten().copied()).for_each(|code| counts[usize::from(code)] += 1);
        counts
    }

    /// Each step of a text's cheapest spelling: its position, and the slot if it is an abbreviation.
    fn spelling(&self, text: usize) -> impl Iterator<Item = (usize, Option<usize>)> {
        let Range { mut start, end } = self.texts[text];
        std::iter::from_fn(move || {
            let position = (start < end).then_some(start)?;
            let is_best = |&(_, next): &(usize, usize)| REFERENCE + self.after[next] == self.after[position];
            let abbreviation = self.abbreviations_at(position).find(is_best);
            start = abbreviation.map_or(position + 1, |found| found.1);
            Some((position, abbreviation.map(|found| found.0)))
        })
    }

    /// The slot of each abbreviation that fits here, and where it ends.
    fn abbreviations_at(&self, position: usize) -> impl Iterator<Item = (usize, usize)> {
        let rest = |mask: &u128| Some(mask & (mask - 1)).filter(|&rest| rest != 0);
        std::iter::successors(Some(self.matches[position]).filter(|&mask| mask != 0), rest).map(move |mask| {
            let slot = mask.trailing_zeros() as usize;
            (slot, position + self.slots[slot].map_or(0, |phrase| self.phrases[phrase].length))
        })
    }

    /// Puts a phrase in an empty slot, or takes it out again.
    fn toggle(&mut self, slot: usize, phrase: usize) {
        self.slots[slot] = self.slots[slot].xor(Some(phrase));
        let places = std::mem::take(&mut self.phrases[phrase].places);
        places.iter().for_each(|&place| self.matches[place as usize] ^= 1 << slot);
        let mut texts: Vec<u32> = places.iter().map(|&place| self.owners[place as usize]).collect();
        texts.dedup();
        texts.into_iter().for_each(|text| self.measure(text as usize));
        self.phrases[phrase].places = places;
    }

    fn measure(&mut self, text: usize) {
        let Range { start, end } = self.texts[text];
        self.effort += end - start;
        let (mut before, mut after) = (std::mem::take(&mut self.before), std::mem::take(&mut self.after));
        let cost = |position: usize| self.costs[usize::from(self.corpus[position])];
        before[start + 1..=end].fill(u32::MAX);
        for position in start..end {
            before[position + 1] = before[position + 1].min(before[position] + cost(position));
            for (_, next) in self.abbreviations_at(position) {
                before[next] = before[next].min(before[position] + REFERENCE);
            }
        }
        for position in (start..end).rev() {
            let abbreviated = self.abbreviations_at(position).map(|(_, next)| REFERENCE + after[next]);
            after[position] = abbreviated.fold(cost(position) + after[position + 1], u32::min);
        }
        (self.before, self.after) = (before, after);
    }

    /// The Z-characters that adding a phrase would save, less what it takes to store.
    fn gain(&mut self, index: usize, padding: Padding) -> i64 {
        let phrase = &mut self.phrases[index];
        if phrase.places.is_empty() {
            phrase.places = self.suffixes[phrase.ranks.clone()].to_vec();
            phrase.places.sort_unstable();
        }
        self.effort += phrase.places.len();
        let Phrase { length, places, .. } = &self.phrases[index];
        let stored =
            |zchars: u32| if padding == Padding::Counted { zchars.next_multiple_of(3) } else { zchars };
        let mut gain = 0;
        for places in places.chunk_by(|&a, &b| self.owners[a as usize] == self.owners[b as usize]) {
            let whole = self.after[self.texts[self.owners[places[0] as usize] as usize].start];
            let (mut saved, mut free_from) = (0, 0);
            for place in places.iter().map(|&place| place as usize) {
                let using_it = self.before[place] + REFERENCE + self.after[place + length];
                if place >= free_from && using_it < whole {
                    saved += whole - using_it;
                    free_from = place + length;
                }
            }
            gain += i64::from(stored(whole) - stored(whole.saturating_sub(saved)));
        }
        gain - self.storage_cost(index)
    }

    fn most_gain(&self, phrase: usize) -> i64 {
        let each = i64::from(self.plain_cost(phrase)) - i64::from(REFERENCE);
        each * self.phrases[phrase].ranks.len() as i64 - self.storage_cost(phrase)
    }

    /// Its own words, and its word in the table.
    fn storage_cost(&self, phrase: usize) -> i64 {
        i64::from(self.plain_cost(phrase).next_multiple_of(3) + 3)
    }

    fn plain_cost(&self, phrase: usize) -> u32 {
        self.text_of(phrase).iter().map(|&code| self.costs[usize::from(code)]).sum()
    }

    /// A bit for each pair of neighbouring characters.
    fn fingerprint(&self, phrase: usize) -> u128 {
        let bit = |pair: &[u8]| 1 << ((u32::from(pair[0]) * 37 + u32::from(pair[1])) % 128);
        self.text_of(phrase).windows(2).fold(0, |mask, pair| mask | bit(pair))
    }

    fn text_of(&self, phrase: usize) -> &[u8] {
        let Phrase { length, ranks, .. } = &self.phrases[phrase];
        &self.corpus[self.suffixes[ranks.start] as usize..][..*length]
    }
}
