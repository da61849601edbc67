//! Public test stories and games, from the folder that `ZLISP_STORIES` names.

use std::fs;
use std::path::Path;

use libtest_mimic::Trial;
use regex::Regex;
use support::{dfrotz_with, play, public_story, zlisp};
use zlisp_vm::{Machine, Options, Output, Stop, Story};
use zlisp_zcode::{Opcode, Operand, header, instruction, put_word};

use super::{assert_has, test};

pub fn trials() -> Vec<Trial> {
    let testers = [
        ("czech.z3", "", "Passed: 349, Failed: 0"),
        ("czech.z4", "", "Passed: 367, Failed: 0"),
        ("czech.z5", "", "Passed: 406, Failed: 0"),
        ("czech.z8", "", "Passed: 406, Failed: 0"),
        ("praxix.z5", "all\n", "All tests passed."),
        ("strictz.z5", "n\n\n", "Test completed!"),
        ("etude.z5", "6\n", "appears to behave according to spec"),
        ("gntests.z5", "2\n", "223:   ¿"),
        ("unicode.z5", "", "trademark symbols € © ™"),
    ];
    let testers = testers.map(|(name, input, verdict)| {
        with_story(name, &[], move |story| {
            let text = play(zlisp().arg("run").arg(story), input);
            assert_has(&text, verdict);
            assert!(!text.contains("incorrect"), "{text}");
        })
    });
    let games = [
        ("minizork.z3", include_str!("commands/minizork.txt")),
        ("zork1.z3", include_str!("commands/zork1.txt")),
        ("advent.z3", include_str!("commands/advent.txt")),
        ("curses.z3", include_str!("commands/curses.txt")),
    ];
    let games =
        games.map(|(name, list)| with_story(name, &["dfrotz"], move |story| same_as_dfrotz(story, list)));
    testers.into_iter().chain(games).collect()
}

fn with_story(name: &str, needs: &[&str], body: impl FnOnce(&Path) + Send + 'static) -> Trial {
    let title = format!("public::{name}");
    match public_story(name) {
        Some(story) => test(&title, needs, move || body(&story)),
        None => Trial::test(title, || Err("it is not in ZLISP_STORIES".into())).with_ignored_flag(true),
    }
}

/// `list` has commands between commas and line breaks.
fn same_as_dfrotz(story: &Path, list: &str) {
    let commands: Vec<&str> = list.lines().flat_map(|line| line.split(", ")).collect();
    assert!(commands.len() >= 100);
    let bytes = with_predictable_random(fs::read(story).unwrap());

    let mut machine = Machine::new(&Story::load(&bytes).unwrap(), Options::default());
    for command in &commands {
        assert!(matches!(machine.run(10_000_000), Ok(Stop::Line(_))), "before {command:?}");
        machine.enter_line(command);
    }
    machine.run(10_000_000).unwrap();
    let unechoed = machine.take_output().into_iter().filter(|output| matches!(output, Output::Text(..)));
    let ours: String = unechoed.filter_map(|output| output.plain_text().map(str::to_owned)).collect();

    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    // Two of the games ask about object 0, which dfrotz would remark on.
    let theirs = play(&mut dfrotz_with(&["-Z", "0"], file.path()), commands.join("\n") + "\n");
    let status_line = Regex::new(r"(?m)^(>?).* {20}Score: .*$").unwrap();
    let theirs = status_line.replace_all(&theirs, "$1");

    let replies = |text: &str| text.split('>').map(support::squeeze).collect::<Vec<_>>();
    let (ours, theirs) = (replies(&ours), replies(&theirs));
    ours.iter().zip(&theirs).for_each(|(ours, theirs)| assert_eq!(ours, theirs));
    assert_eq!(ours.len(), theirs.len());
}

/// Makes a story begin by sowing a small seed, with code in the header's last eight bytes. Both
/// interpreters then count as the Standard suggests, so that even random events must agree.
fn with_predictable_random(mut story: Vec<u8>) -> Vec<u8> {
    let (start, place) = (header::field(&story, header::INITIAL_PC), header::SIZE - 8);
    let mut code = Vec::new();
    instruction::encode(Opcode::Random, &[Operand::Large(-997i16 as u16)], &mut code);
    code.push(0);
    instruction::encode(Opcode::Jump, &[Operand::Large(start - header::SIZE as u16 + 2)], &mut code);
    story[place..header::SIZE].copy_from_slice(&code);
    put_word(&mut story, header::INITIAL_PC, place as u16);
    story
}
