//! Whatever is done to a story or a saved game, the machine gives an answer: no panic, and no hang.

use std::fs;

use libtest_mimic::Trial;
use rand_pcg::Pcg32;
use rand_pcg::rand_core::{Rng, SeedableRng};
use support::feed;
use zlisp_vm::{Key, Machine, Options, Stop, Story};

use super::{Game, test};

const COMMANDS: [&str; 9] = ["add", "styles", "wrap", "box", "timer", "take", "save", "restore", "script"];

pub fn trials() -> Vec<Trial> {
    vec![
        test("mutation::tally_z3", &[], || stories("tally", "z3")),
        test("mutation::tally_z8", &[], || stories("tally", "z8")),
        test("mutation::screen_z5", &[], || stories("screen", "z5")),
        test("mutation::saves_z3", &[], || saves("z3")),
        test("mutation::saves_z5", &[], || saves("z5")),
        test("mutation::disasm_and_tree", &[], listings),
    ]
}

/// `MUTATIONS=1000000` makes a long search of it.
fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("MUTATIONS").map_or(1500, |count| count.parse().unwrap())
}

fn stories(name: &str, target: &str) {
    let original = fs::read(Game::new(name, target).story).unwrap();
    let (mut refused, mut faulted, mut played) = (0, 0, 0);
    for seed in seeds() {
        match Story::load(&mutate(&original, seed)).map(|story| exercise(&story, None)) {
            Err(_) => refused += 1,
            Ok(false) => faulted += 1,
            Ok(true) => played += 1,
        }
    }
    assert!(refused > 0 && faulted > 0 && played > 0, "{refused}, {faulted}, {played}");
}

fn saves(target: &str) {
    let game = Game::new("tally", target);
    game.play("add\ntake\nsave\ngame.qzl\n");
    let story = Story::load(&fs::read(&game.story).unwrap()).unwrap();
    let original = fs::read(game.path("game.qzl")).unwrap();
    let faulted = seeds().filter(|&seed| !exercise(&story, Some(mutate(&original, seed)))).count();
    assert!(faulted > 0 && faulted < seeds().count() / 2, "{faulted}");
}

fn listings() {
    let game = Game::new("tally", "z5");
    let original = fs::read(&game.story).unwrap();
    for seed in seeds().step_by(25) {
        fs::write(&game.story, mutate(&original, seed)).unwrap();
        for output in [feed(&mut game.command("disasm"), ""), feed(game.command("tree").arg("--details"), "")]
        {
            assert!(matches!(output.status.code(), Some(0 | 1)), "seed {seed}: {output:?}");
        }
    }
}

/// Plays a few turns, and says whether they passed without a fault.
fn exercise(story: &Story, mut save: Option<Vec<u8>>) -> bool {
    let mut machine = Machine::new(story, Options::default());
    let mut commands = COMMANDS.iter().cycle();
    for turn in 0..24 {
        let stop = machine.run(2000);
        machine.take_output();
        machine.screen().text();
        match stop {
            Ok(Stop::Line(_)) => machine.enter_line(commands.next().unwrap()),
            Ok(Stop::Key { timeout: Some(_) }) if turn % 4 != 0 => machine.time_out(),
            Ok(Stop::Key { .. }) => machine.press_key(Key::Enter),
            Ok(Stop::Save(_, file)) => {
                save.get_or_insert(file);
                machine.finish_save(true);
            }
            Ok(Stop::Restore(_)) => {
                let before = machine.snapshot();
                if machine.finish_restore(save.as_deref()).is_err() {
                    // Only the variable that takes the result may change.
                    let changed = before.memory().iter().zip(machine.memory()).filter(|(a, b)| a != b);
                    assert!(changed.count() <= 2);
                }
            }
            Ok(Stop::Quit) => break,
            Ok(_) => machine.rewind(&machine.snapshot()),
            Err(_) => {
                assert!(!machine.call_stack().is_empty());
                return false;
            }
        }
    }
    true
}

fn mutate(original: &[u8], seed: u64) -> Vec<u8> {
    let mut random = Pcg32::seed_from_u64(seed);
    let mut below = |limit: usize| random.next_u32() as usize % limit;
    let mut bytes = original.to_vec();
    let length = bytes.len();
    for _ in 0..1 << below(5) {
        let at = below(length);
        match below(8) {
            0 => bytes[at % 64] = below(256) as u8,
            1 => bytes[at] = [0, 1, 0x7f, 0x80, 0xbe, 0xff][below(6)],
            2 => bytes[at] ^= 1 << below(8),
            3 => bytes.copy_within(at..length.min(at + 8), below(length - 8)),
            _ => bytes[at] = below(256) as u8,
        }
    }
    if below(20) == 0 {
        bytes.truncate(below(length));
    }
    bytes
}
