//! How a plain build stores its text and its fields.

use libtest_mimic::Trial;
use support::stories;
use zlisp_compiler::debug_map::{Memory, Part, PartKind};
use zlisp_compiler::{Story, Target};
use zlisp_zcode::header;

use super::built;
use super::ceiling::assert_ceiling;

pub fn trials() -> Vec<Trial> {
    support::trials!["data::": a_repeated_phrase_is_abbreviated, the_alphabet_is_fitted_where_the_machine_allows, a_text_that_is_printed_often_is_stored_once, a_field_takes_bytes_if_it_can_and_is_dynamic_only_if_it_is_written, the_commonest_value_is_the_default, tables_fill_the_gaps_between_routines_but_the_dictionary_stays_low, a_clock_on_version_3_is_marked_in_the_file]
}

fn size_of(story: &Story, kind: PartKind) -> usize {
    story.debug.parts.iter().filter(|part| part.kind == kind).map(|part| part.size).sum()
}

/// The size of the text, with the tables that it needs. The story must print what it was given.
fn text_size(lines: &[String], target: Target) -> (Story, usize) {
    let prints: String = lines.iter().map(|line| format!("(print \"{line}\" (random 1))")).collect();
    let story = built(&format!("(defn main [] {prints})"), target);
    assert_eq!(stories::play(&story.bytes, []).unwrap().text, lines.join("1") + "1");
    let texts: usize = story.debug.parts.iter().map(|part| part.text_size).sum();
    let size = texts + size_of(&story, PartKind::Abbreviations) + size_of(&story, PartKind::Alphabets);
    (story, size)
}

/// Letters with no phrase that repeats often.
fn babble(letters: &str, seed: u32, length: usize) -> String {
    let states = std::iter::successors(Some(seed), |state| {
        Some(state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223))
    });
    let letters: Vec<char> = letters.chars().collect();
    states.skip(2).take(length).map(|state| letters[(state >> 16) as usize % letters.len()]).collect()
}

fn a_repeated_phrase_is_abbreviated() {
    let phrase = "the Keeper of the Western Lighthouse";
    let lines: Vec<String> = ('a'..='t').map(|letter| format!("{letter} {phrase} {letter}")).collect();
    for target in stories::TARGETS {
        let (story, size) = text_size(&lines, target);
        assert!(size_of(&story, PartKind::Abbreviations) > 0);
        assert_ceiling(&format!("bytes for {target:?}"), size as u64, 111);
    }
}

fn the_alphabet_is_fitted_where_the_machine_allows() {
    let lines: Vec<String> = (0..20).map(|seed| babble("äöüéèêàâçñßøåæëïîôû", seed, 60)).collect();
    let [(old, escaped), (new, fitted)] = [Target::Z3, Target::Z5].map(|target| text_size(&lines, target));
    assert_eq!([&old, &new].map(|story| size_of(story, PartKind::Alphabets)), [0, 78]);
    assert!(3 * fitted < 2 * escaped, "{fitted} and {escaped} bytes");
}

fn a_text_that_is_printed_often_is_stored_once() {
    let line = babble("abcdefghijklmnopqrstuvwxyz", 1, 300);
    let (_, size) = text_size(&vec![line; 8], Target::Z5);
    assert_ceiling("bytes", size as u64, 204);
}

/// Sixty objects with a field `size`, which is read.
fn with_sizes(size: impl Fn(usize) -> usize, more: &str) -> Story {
    let objects: String = (0..60).map(|n| format!("(defobject o{n} \"\" :size {})", size(n))).collect();
    let main = format!("(defn main [] (for [o (objects)] (print (size o)) {more}))");
    built(&format!("(defprop size 0) {objects} {main}"), Target::Z5)
}

fn column(story: &Story) -> Option<(usize, Memory)> {
    let found = story.debug.parts.iter().find(|part| part.kind == PartKind::Field);
    found.map(|&Part { size, memory, .. }| (size, memory))
}

fn a_field_takes_bytes_if_it_can_and_is_dynamic_only_if_it_is_written() {
    assert_eq!(column(&with_sizes(|n| n, "")), Some((60, Memory::Static)));
    assert_eq!(column(&with_sizes(|n| 9 * n, "")), Some((120, Memory::Static)));
    assert_eq!(column(&with_sizes(|n| n, "(set! (size o) 7)")), Some((60, Memory::Dynamic)));
}

fn the_commonest_value_is_the_default() {
    let sizes = [0, 1000].map(|usual| with_sizes(|n| if n < 3 { 500 + n } else { usual }, ""));
    assert!(sizes.iter().all(|story| column(story).is_none()));
    assert_eq!(size_of(&sizes[0], PartKind::Properties), size_of(&sizes[1], PartKind::Properties));
}

fn tables_fill_the_gaps_between_routines_but_the_dictionary_stays_low() {
    let story = built(include_str!("../../benches/stories/crowd.zl"), Target::Z8);
    // Left alone, the gap before a routine is three and a half bytes on average.
    assert!(size_of(&story, PartKind::Padding) < 3 * story.debug.routines.len());
    let dictionary = story.debug.parts.iter().find(|part| part.kind == PartKind::Dictionary).unwrap();
    let high = usize::from(header::field(&story.bytes, header::HIGH_MEMORY));
    assert!(dictionary.address + dictionary.size <= high);
}

fn a_clock_on_version_3_is_marked_in_the_file() {
    for (option, flags) in [(":time [9 30]", 2), ("", 0)] {
        let source = format!("(use adventure) (story \"Clock\" :start hall {option}) (room hall \"Hall\")");
        assert_eq!(built(&source, Target::Z3).bytes[header::FLAGS_1], flags);
    }
}
