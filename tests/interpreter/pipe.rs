use std::fs;

use libtest_mimic::Trial;
use support::{feed, play, zlisp};

use super::{Game, assert_has, test};

pub fn trials() -> Vec<Trial> {
    vec![
        test("pipe::echoes_lines_and_ends_with_the_input", &[], echoes),
        test("pipe::traces_every_instruction_that_it_counts", &[], traces),
        test("pipe::reports_a_fault_after_the_text_before_it", &[], reports_fault),
        test("pipe::refuses_what_is_not_a_whole_story", &[], refuses),
        test("pipe::shows_objects_and_source_names", &[], inspects),
        test("pipe::lists_the_code_behind_a_jump_table", &[], lists_cases),
    ]
}

fn echoes() {
    let game = Game::new("tally", "z5");
    let state = |tally| format!("The tally is {tally}, and the brass lamp is in shed.\n> ");
    let expected = format!("{}ADD\n{}add\n{}", state(0), state(1), state(2));
    assert_eq!(game.play("ADD\nadd\n"), expected);
    assert_eq!(game.play("\u{feff}ADD\r\nadd"), expected);
    assert_has(&play(&mut game.command("run"), b"caf\xe9\nadd\n"), "The tally is 1");
}

fn traces() {
    let game = Game::new("tally", "z5");
    let output = feed(game.command("run").args(["--trace", "--stats"]), "add\ntake\nquit\n");
    let log = String::from_utf8(output.stderr).unwrap();
    let (trace, count) = log.rsplit_once("instructions: ").unwrap();
    assert_eq!(trace.lines().count().to_string(), count.trim());
    assert_has(trace, ": remove_obj ");
    let listing = play(&mut game.command("disasm"), "");
    trace.lines().for_each(|line| assert_has(&listing, line));
}

fn reports_fault() {
    let output = feed(&mut Game::new("tally", "z5").command("run"), "fall\n");
    assert_eq!(output.status.code(), Some(1));
    assert!(output.stdout.ends_with(b"> fall\n"));
    assert_has(&String::from_utf8_lossy(&output.stderr), "stack overflow");
}

fn refuses() {
    let game = Game::new("tally", "z5");
    let whole = fs::read(&game.story).unwrap();
    for (bytes, message) in
        [(&whole[..200], "the story is truncated"), (b"Dear sir,", "not a Z-machine story")]
    {
        fs::write(&game.story, bytes).unwrap();
        for command in ["run", "disasm", "tree"] {
            let output = feed(&mut game.command(command), "");
            assert_eq!(output.status.code(), Some(1));
            assert_has(&String::from_utf8_lossy(&output.stderr), message);
        }
    }
}

fn inspects() {
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/interpreter/stories/tally.zl");
    let tree = play(zlisp().args(["tree", source]), "");
    assert_has(&tree, " shed \"shed\"\n  #");
    assert_has(&tree, " lamp \"brass lamp\"\n");
    assert_has(&play(zlisp().args(["disasm", source]), ""), "remove_obj lamp");
}

fn lists_cases() {
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/interpreter/stories/cases.zl");
    let from_source = play(zlisp().args(["disasm", "--plain", source]), "");
    for listing in [from_source, play(&mut Game::new("cases", "z5").command("disasm"), "")] {
        assert_has(&listing, "jump sp");
        ["first", "fifth", "twelfth"].into_iter().for_each(|case| assert_has(&listing, case));
    }
}
