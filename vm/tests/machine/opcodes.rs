use zlisp_vm::{Machine, Options, Story};

use crate::{assemble, check, start, text};

#[test]
fn every_version_calls_and_prints() {
    let source = "call double 21; show sp; print Is it <42>?
                  routine double 2; add l0 l0; add sp l1; ret_popped";
    for version in [1, 2, 3, 4, 5, 7, 8] {
        check(version, source, "42 Is it <42>?");
    }
}

#[test]
fn early_routines_give_their_locals_first_values() {
    check(3, "call f 1; routine f 3 7 8 9; show l0 l1 l2", "1 8 9");
    check(4, "call_vs2 f 1 2 3 4 5; routine f 6 9 9 9 9 9 9; show l0 l4 l5", "1 5 9");
}

#[test]
fn calls_count_their_arguments() {
    let source = "call_1n f; call_2n f 0; store g0 f; call_vn g0 0 0; call_vn2 f 1 2 3 4; call 0 5; show sp
                  routine f 1; more:; inc l0; check_arg_count l0 ?more; show l0; rtrue";
    check(5, source, "1 2 3 5 0");
}

#[test]
fn indirect_opcodes_use_the_top_of_the_stack_in_place() {
    check(5, "push 1; push 2; inc sp; show sp sp", "3 1");
    check(5, "push 1; push 2; dec_chk sp 0 ?on; on:; show sp sp", "1 1");
    check(5, "push 1; push 2; store sp 7; show sp sp", "7 1");
    check(5, "push 1; push 2; load sp; show sp sp sp", "2 2 1");
    check(5, "push 1; push 2; push 3; pull sp; show sp sp", "3 1");
}

#[test]
fn a_variable_may_name_a_variable_or_a_jump() {
    check(5, "store g0 17; again:; inc [g0]; inc_chk g0 18 ?~again; show g1 g2 g3", "1 1 0");
    check(5, "push 5; jump sp; print_num 1; print_num 2", "2");
}

#[test]
fn arithmetic_wraps() {
    check(5, "div -11 2; mod -13 5; mod 13 -5; div -32768 -1; show sp sp sp sp", "-32768 3 -3 -5");
    check(5, "add 32767 1; mul 300 300; sub 0 1; show sp sp sp", "-1 24464 -32768");
    check(
        5,
        "log_shift -8 -1; art_shift -8 -1; log_shift 1 99; art_shift -1 -32768; show sp sp sp sp",
        "-1 0 -4 32764",
    );
}

#[test]
fn je_compares_only_the_operands_it_has() {
    check(5, "je 0 1 2 ?no; je 0 1 2 3 ?no; je 3 1 2 3 ?~no; print right; no:", "right");
}

#[test]
fn code_in_dynamic_memory_may_change() {
    // A routine at $400 that is `ret 7`, and then `ret 9`.
    check(
        5,
        "storew $400 0 $009b; storeb $402 0 7; call $100; storeb $402 0 9; call $100; show sp sp",
        "9 7",
    );
}

#[test]
fn throw_returns_from_the_routine_that_caught() {
    let source = "push 4; call outer; show sp sp
                  routine outer 0; catch -> g0; push 1; call inner; print missed
                  routine inner 0; throw 9 g0";
    check(5, source, "9 4");
}

#[test]
fn objects_move_and_have_properties() {
    for version in [3, 5] {
        check(
            version,
            "insert_obj 3 2; get_sibling 2 ?x; x:; get_child 2 ?y; y:; get_parent 3; show sp sp sp",
            "2 3 0",
        );
        check(
            version,
            "put_prop 1 4 -1; get_prop 1 4; get_prop 1 5; get_prop 1 6; show sp sp sp",
            "0 258 255",
        );
        check(version, "get_next_prop 1 0; get_next_prop 1 5; get_next_prop 1 4; show sp sp sp", "0 4 5");
        check(version, "set_attr 2 31; test_attr 2 31 ?~no; test_attr 3 31 ?no; print_obj 2; no:", "box");
    }
}

#[test]
fn object_0_has_nothing_and_ignores_changes() {
    let source = "insert_obj 0 1; remove_obj 0; set_attr 0 1; put_prop 0 5 1; print_obj 0
                  get_parent 0; get_prop 0 5; get_prop_addr 0 5; get_prop_len 0; get_child 1 ?on; on:
                  show sp sp sp sp sp";
    check(5, source, "2 0 0 0 0");
}

#[test]
fn copy_table_handles_overlap() {
    let copy = |operands: &str| {
        let mut machine =
            start(5, &format!("storew $400 0 $0102; storew $400 1 $0304; copy_table {operands}"));
        text(&mut machine);
        machine.memory()[0x400..0x404].to_vec()
    };
    assert_eq!(copy("$400 $401 3"), [1, 1, 2, 3]);
    assert_eq!(copy("$401 $400 3"), [2, 3, 4, 4]);
    assert_eq!(copy("$400 $401 -3"), [1, 1, 1, 1]);
    assert_eq!(copy("$401 0 2"), [1, 0, 0, 4]);
}

#[test]
fn random_numbers_follow_the_seeds() {
    let draws = |prefix: &str, seed| {
        let source = format!("{prefix}; random 9999; random 9999; random 9999; show sp sp sp");
        let mut options = Options::default();
        options.seed = seed;
        text(&mut Machine::new(&Story::load(&assemble(5, &source).bytes).unwrap(), options))
    };
    assert_eq!(draws("", 1), draws("", 1));
    assert_ne!(draws("", 1), draws("", 2));
    assert_eq!(draws("random -5000", 1), draws("random -5000", 2));
    assert_ne!(draws("random -5000; random 0", 1), draws("random -5000; random 0", 2));
    assert_eq!(draws("random -2", 1), "1 2 1");
}

#[test]
fn reserved_and_stray_opcodes_are_skipped() {
    check(5, "bytes $be 200 $5f 1 2; bytes $bc; verify ?~no; print right; no:", "right");
}
