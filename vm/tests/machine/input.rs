use std::time::Duration;

use zlisp_vm::{Key, LineRequest, Machine, Output, Stop};

use crate::assembler::FREE;
use crate::{BUDGET, start, text};

/// A text buffer at $400 and a parse buffer at $500.
const BUFFERS: &str = "storeb $400 0 20; storeb $500 0 3";

fn reading(version: u8, source: &str) -> (Machine, LineRequest) {
    let mut machine = start(version, &format!("{BUFFERS}; {source}"));
    let Ok(Stop::Line(request)) = machine.run(BUDGET) else { panic!("it does not read a line") };
    (machine, request)
}

#[test]
fn a_line_is_lowered_cut_and_divided_into_words() {
    let (mut machine, _) = reading(5, "read $400 $500; show sp");
    machine.enter_line("TAKE  É,lamp and much too much");
    assert_eq!(text(&mut machine), "TAKE  É,lamp and much too much\n13");
    assert_eq!(&machine.memory()[FREE + 1..FREE + 23], b"\x14take  \xaa,lamp and muc\0");
    assert_eq!(machine.memory()[0x501..0x512], [3, 8, 11, 4, 2, 0, 0, 1, 8, 0, 0, 1, 9, 0, 0, 0, 0]);
}

#[test]
fn early_versions_end_the_line_with_a_zero() {
    let (mut machine, request) = reading(3, "storeb $400 6 1; read $400 $500");
    assert_eq!(request.max_length, 19);
    machine.enter_line(" lamp");
    assert_eq!(&machine.memory()[FREE + 1..FREE + 7], b" lamp\0");
    assert_eq!(machine.memory()[0x501..0x506], [1, 8, 5, 4, 2]);
}

#[test]
fn preloaded_text_is_kept_and_nonsense_is_not() {
    let (mut machine, request) = reading(5, "storeb $400 1 2; storew $402 0 $7461; read $400 0");
    assert_eq!(request.preloaded, "ta");
    machine.enter_line("ke");
    assert_eq!(text(&mut machine), "ke");
    assert_eq!(&machine.memory()[FREE + 1..FREE + 6], b"\x04take");
    assert_eq!(reading(5, "storeb $400 1 200; storeb $402 0 97; read $400 0").1.preloaded, "");
    assert_eq!(reading(5, "storeb $400 1 9; read $400 0").1.preloaded, "");
}

#[test]
fn tokenise_can_leave_unknown_words_alone() {
    let (mut machine, _) = reading(5, "read $400 0; storew $502 0 77; tokenise $400 $500 0 1");
    machine.enter_line("xyzzy lamp");
    text(&mut machine);
    assert_eq!(machine.memory()[0x501..0x50a], [2, 0, 77, 0, 0, 8, 5, 4, 8]);
}

#[test]
fn listed_keys_end_a_line() {
    let (mut machine, _) = reading(5, "storew $2e 0 $600; storeb $600 0 129; read $400 0; show sp");
    assert!(machine.ends_line(Key::Up) && machine.ends_line(Key::Enter));
    assert!(!machine.ends_line(Key::Down) && !machine.ends_line(Key::Character('a')));
    machine.finish_line("go", Key::Up);
    assert_eq!(text(&mut machine), "go129");
}

#[test]
fn a_timer_runs_until_its_routine_cancels_the_read() {
    let source = "read $400 $500 15 tick; show sp; routine tick 0; print t; inc_chk g0 1 ?rtrue; rfalse";
    let (mut machine, request) = reading(5, source);
    assert_eq!((request.timeout, request.resumed), (Some(Duration::from_millis(1500)), false));
    machine.time_out();
    assert!(matches!(machine.run(BUDGET), Ok(Stop::Line(again)) if again.resumed));
    machine.time_out();
    assert_eq!(text(&mut machine), "tt0");
}

#[test]
fn keys_have_their_codes() {
    let mut machine = start(5, "again:; read_char 1; show sp; jump again");
    for key in
        [Key::Character('é'), Key::Character('☃'), Key::Escape, Key::Left, Key::Function(12), Key::Enter]
    {
        assert_eq!(machine.run(BUDGET), Ok(Stop::Key { timeout: None }));
        machine.press_key(key);
    }
    assert_eq!(text(&mut machine), "170 63 27 131 144 13");
}

#[test]
fn input_goes_to_the_transcript_and_the_record() {
    let (mut machine, _) =
        reading(5, "output_stream 2; output_stream 4; output_stream -1; print go; read $400 0");
    machine.enter_line("north");
    let files: Vec<Output> = machine.take_output().into_iter().filter(|o| o.plain_text().is_none()).collect();
    let line = || "north\n".to_owned();
    assert_eq!(files, [Output::Transcript("go".into()), Output::Transcript(line()), Output::Record(line())]);
}
