use zlisp_vm::{Colour, Key, Output};

use crate::{BUDGET, check, start, text};

#[test]
fn stream_3_nests_and_silences_the_screen() {
    let source =
        "output_stream 3 $400; print ab; output_stream 3 $500; print_unicode $e9; print_unicode $2603
                  output_stream -3; set_text_style 2; print c; new_line; output_stream -3; print out";
    let mut machine = start(5, source);
    assert_eq!(text(&mut machine), "out");
    assert_eq!(&machine.memory()[0x400..0x406], b"\0\x04abc\r");
    assert_eq!(&machine.memory()[0x500..0x504], b"\0\x02\xaa?");
    check(5, "again:; output_stream 3 $400; inc_chk g0 15 ?~again; print hidden", "");
}

#[test]
fn a_story_cannot_print_control_characters() {
    check(5, "print_char 27; print_char 0; print_unicode 27; print_unicode $9b; print_unicode $d800", "????");
}

#[test]
fn styles_add_up_and_colours_change_singly() {
    let mut machine =
        start(5, "set_text_style 2; set_text_style 4; set_colour 3 6; set_true_colour -2 31; print a");
    machine.run(BUDGET).unwrap();
    let [Output::Text(_, style)] = machine.take_output()[..] else { panic!("one run of text") };
    assert!(style.bold && style.italic && !style.reverse);
    assert_eq!((style.foreground, style.background), (Colour::Red, Colour::Rgb(255, 0, 0)));
}

#[test]
fn the_interpreter_draws_the_status_line_of_version_3() {
    let status = |flags: u8, columns| {
        let mut machine =
            start(3, &format!("storeb 1 0 {flags}; store g0 1; store g1 12; store g2 5; show_status"));
        machine.resize(columns, 24);
        text(&mut machine);
        machine.screen().text().concat().split_whitespace().collect::<Vec<_>>().join(" ")
    };
    assert_eq!(status(0, 80), "box Score: 12 Moves: 5");
    assert_eq!(status(2, 80), "box Time: 12:05 PM");
    assert_eq!(status(0, 9), "b… 12/5");
}

#[test]
fn the_upper_window_is_a_grid() {
    let source = "storew $400 0 $6162; storew $400 1 $6364; split_window 3; set_window 1; print overwritten
                  set_cursor 1 5; erase_line 1; set_cursor 2 3; print_table $400 2 2; get_cursor $500
                  set_window 0; print below";
    let mut machine = start(5, source);
    assert_eq!(text(&mut machine), "below");
    assert_eq!(machine.screen().text(), ["over", "  ab", "  cd"]);
    assert_eq!(machine.memory()[0x500..0x504], [0, 3, 0, 5]);
}

#[test]
fn a_quotation_box_stays_until_the_next_input() {
    let source = "split_window 3; set_window 1; set_cursor 3 2; print quoth; set_window 0; split_window 1; read_char 1";
    let mut machine = start(5, source);
    text(&mut machine);
    assert_eq!((machine.screen().height(), machine.screen().text()[2].as_str()), (1, " quoth"));
    machine.press_key(Key::Enter);
    assert_eq!(machine.screen().text(), [""]);
}

#[test]
fn each_window_has_its_own_font() {
    let source = "split_window 1; set_window 1; set_font 3 -> g0; set_window 0; set_font 0 -> g1; print plain
                  set_font 4 -> g2; set_window 1; set_font 1 -> g3";
    let mut machine = start(5, source);
    assert_eq!(text(&mut machine), "plain");
    assert_eq!([0, 1, 2, 3].map(|index| machine.global(index).unwrap()), [1, 1, 1, 3]);
}
