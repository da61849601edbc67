//! Writes a game of any size, to measure how building scales.

use std::fmt::Write;

const THINGS_PER_ROOM: usize = 5;
const VOCABULARY: usize = 500;

/// Rooms in a row, with five things in each. Each has a description and a rule, and is named from
/// 500 made-up words.
pub fn source(rooms: usize) -> String {
    let mut state: u32 = 1;
    let mut words = |count: usize| {
        let mut word = || {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            word((state >> 12) as usize % VOCABULARY)
        };
        (0..count).map(|_| word()).collect::<Vec<_>>().join(" ")
    };
    let mut source = String::from("(use adventure)\n(story \"Big\" :start r0)\n");
    for room in 0..rooms {
        let (east, west) = ((room + 1) % rooms, (room + rooms - 1) % rooms);
        let (name, description, sound) = (words(2), words(18), words(4));
        _ = writeln!(
            source,
            "(room r{room} \"{name}\" \"You stand among {description}.\" :east r{east} :west r{west}
               (instead :listen (println \"You hear {sound}.\")))"
        );
        for thing in 0..THINGS_PER_ROOM {
            let action = ["take", "push", "pull", "touch", "smell"][thing];
            let (name, description, reply) = (words(2), words(8), words(5));
            _ = writeln!(
                source,
                "(thing t{room}-{thing} \"{name}\" \"It shows {description}.\" :in r{room}
                   (after :{action} (println \"{{The self}} gives off {reply}.\")))"
            );
        }
    }
    source
}

fn word(index: usize) -> String {
    const OPENINGS: [&str; 10] = ["br", "cl", "d", "fl", "gr", "m", "p", "sn", "tr", "v"];
    const VOWELS: [&str; 5] = ["a", "e", "i", "o", "u"];
    const ENDINGS: [&str; 10] = ["bble", "dge", "ff", "lk", "mp", "nt", "rn", "sk", "tch", "x"];
    [OPENINGS[index / 50], VOWELS[index / 10 % 5], ENDINGS[index % 10]].concat()
}
