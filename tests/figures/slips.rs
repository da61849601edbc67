//! An unknown or mistyped word is answered quickly, and the short cuts that make it so miss no slip.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use libtest_mimic::Trial;
use support::{big_game, stories};
use zlisp_compiler::Target;
use zlisp_vm::{Machine, Stop};

use super::ceiling::assert_ceiling;
use super::plain;

pub fn trials() -> Vec<Trial> {
    support::trials!["slips::": a_wrong_word_is_cheap_in_the_examples, a_wrong_word_is_cheap_among_a_thousand_objects, every_slip_is_corrected_whatever_codes_its_letters_have]
}

/// What docs/performance.md promises for any wrong word.
const PROMISE: u64 = 6_000;

/// In instructions.
struct Ceilings {
    unknown: u64,
    slip: u64,
}

/// Some begin as many words do, and the short ones end as many do.
const UNKNOWN_WORDS: [&str; 12] = [
    "xyzzy",
    "plugh",
    "qqq",
    "sss",
    "stx",
    "sssss",
    "cxt",
    "stzng",
    "tqqe",
    "12345",
    "a-b-c",
    "supercalifragilistic",
];
const FRAMES: [&str; 4] = ["#", "x #", "take the #", "put me in the #"];

/// The reply, and the instructions that it takes. The story stays as it was.
fn attempt(machine: &Machine, command: &str) -> (String, u64) {
    let mut copy = machine.clone();
    copy.enter_line(command);
    assert!(copy.run(10_000_000).is_ok_and(|stop| stop != Stop::Budget), "{command}");
    (copy.take_text(), copy.instructions() - machine.instructions())
}

/// Each letter in turn is dropped, doubled, swapped with the next, replaced, and has another put before it.
fn slips(word: &str, strays: &str) -> BTreeSet<String> {
    let mut slips = BTreeSet::new();
    for at in 0..word.len() {
        let (before, letter, after) = (&word[..at], &word[at..=at], &word[at + 1..]);
        slips.insert(format!("{before}{after}"));
        slips.insert(format!("{before}{letter}{letter}{after}"));
        if let Some((next, rest)) = after.split_at_checked(1) {
            slips.insert(format!("{before}{next}{letter}{rest}"));
        }
        for stray in strays.chars() {
            slips.insert(format!("{before}{stray}{after}"));
            slips.insert(format!("{before}{stray}{letter}{after}"));
        }
    }
    slips.remove(word);
    slips
}

/// The dearest unknown word, and the most that a slip adds to a command, anywhere on the route.
fn assert_quick(name: &str, story: &[u8], route: &[&str], ceilings: Ceilings) {
    let mut machine = stories::play(story, []).unwrap().machine;
    let (mut unknown, mut mistyped) = ((0, String::new()), (0, String::new()));
    for (turn, command) in route.iter().enumerate() {
        for word in UNKNOWN_WORDS.iter().filter(|_| turn % 4 == 0) {
            for line in FRAMES.map(|frame| frame.replace('#', word)) {
                unknown = unknown.max((attempt(&machine, &line).1, line));
            }
        }
        let usual = attempt(&machine, command).1;
        for word in command.split(' ').filter(|word| word.len() > 2 && word.is_ascii()) {
            for slip in slips(word, "s").iter().step_by(3) {
                let line = command.replacen(word, slip, 1);
                mistyped = mistyped.max((attempt(&machine, &line).1.saturating_sub(usual), line));
            }
        }
        machine.enter_line(command);
        let stop = machine.run(10_000_000).unwrap();
        machine.take_output();
        if !matches!(stop, Stop::Line(_)) {
            break;
        }
    }
    let game = format!("{name}, version {}", story[0]);
    println!("{game}: {unknown:?}, {mistyped:?}");
    assert!(unknown.0.max(mistyped.0) <= PROMISE, "{game}: {unknown:?}, {mistyped:?}");
    assert_ceiling(&format!("{game}, {:?}", unknown.1), unknown.0, ceilings.unknown);
    assert_ceiling(&format!("{game}, {:?}", mistyped.1), mistyped.0, ceilings.slip);
}

fn a_wrong_word_is_cheap_in_the_examples() {
    for (name, target, ceilings) in [
        ("adventure", Target::Z3, Ceilings { unknown: 3_925, slip: 3_698 }),
        ("adventure", Target::Z5, Ceilings { unknown: 3_133, slip: 2_993 }),
        ("as-addressed", Target::Z3, Ceilings { unknown: 4_544, slip: 4_621 }),
        ("as-addressed", Target::Z5, Ceilings { unknown: 3_783, slip: 3_739 }),
    ] {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("examples/{name}.zl"));
        let transcript = fs::read_to_string(source.with_extension("transcript")).unwrap();
        let route: Vec<_> = transcript.lines().filter_map(|line| line.strip_prefix("> ")).collect();
        let story = stories::build_file(&source, stories::options(target, false)).unwrap();
        assert_quick(name, &story.bytes, &route, ceilings);
    }
}

fn a_wrong_word_is_cheap_among_a_thousand_objects() {
    let story = plain(&big_game::source(175), Target::Z8);
    let route = ["listen", "west", "take all", "inventory", "east", "examine myself"];
    assert_quick("175 rooms", &story, &route, Ceilings { unknown: 3_830, slip: 2_394 });
}

/// No two are near each other, or near a word of the library's.
const NOUNS: [&str; 12] =
    ["lantern", "kiwi", "box", "quartz", "aqua", "maze", "banjo", "x-ray", "o'er", "q-b", "zebra", "jo's"];

fn every_slip_is_corrected_whatever_codes_its_letters_have() {
    let things: String = NOUNS
        .iter()
        .map(|noun| format!("(thing t-{} \"{noun}\" :in hall)", noun.replace('\'', "")))
        .collect();
    // Commas and capitals are so common here that the rarest letters lose their places in the alphabet.
    let prose: String = (0..3000_u32)
        .map(|n| b",.TA,IS.MB"[(n.wrapping_mul(2_654_435_761) >> 9) as usize % 10] as char)
        .collect();
    let source =
        format!("(use adventure) (story \"Slips\" :start hall) (room hall \"Hall\" \"{prose}\") {things}");
    for (target, checked) in [(Target::Z3, false), (Target::Z5, false), (Target::Z5, true)] {
        let story = stories::build(&source, stories::options(target, checked)).unwrap().bytes;
        let machine = stories::play(&story, []).unwrap().machine;
        let shifted: String = ('a'..='z').filter(|&it| machine.story().codec().cost(it as u8) > 1).collect();
        assert_eq!(shifted.contains(['q', 'x', 'z', 'j']), target == Target::Z5 && !checked, "{shifted}");
        let mut missed = Vec::new();
        for noun in NOUNS {
            for slip in slips(noun, "gq;") {
                // A short word with another first letter is taken for another word.
                let is_other_word = noun.len() <= 4 && (slip[1..] == noun[1..] || slip[1..] == *noun);
                let (reply, _) = attempt(&machine, &format!("x {slip}"));
                let is_understood = reply.contains("I take it") || !reply.contains("called");
                if slip.len() > 2 && !is_other_word && !is_understood {
                    missed.push(slip);
                }
            }
        }
        assert!(missed.is_empty(), "{target:?}, checked: {checked}: {missed:?}");
    }
}
