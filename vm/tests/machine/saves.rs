use zlisp_vm::{FileKind, Machine, RestoreError, Stop};

use crate::{BUDGET, check, start, text};

fn saved(machine: &mut Machine) -> Vec<u8> {
    let Ok(Stop::Save(_, file)) = machine.run(BUDGET) else { panic!("it does not save") };
    machine.finish_save(true);
    file
}

fn restore(machine: &mut Machine, file: &[u8]) -> Result<(), RestoreError> {
    assert!(matches!(machine.run(BUDGET), Ok(Stop::Restore(_))));
    machine.finish_restore(Some(file))
}

/// Saves within a routine that has arguments and no locals.
const SAVING: &str = "store g0 7; push 8; call_vn f 1 2; show sp; store g0 9; restore; show sp g0
                      routine f 0; push 6; save; check_arg_count 2 ?~rtrue; show sp sp g0; rtrue";

#[test]
fn a_restore_brings_back_memory_and_the_stack() {
    let mut machine = start(5, SAVING);
    let file = saved(&mut machine);
    restore(&mut machine, &file).unwrap();
    assert_eq!(text(&mut machine), "1 6 7 8 2 6 7 8");
}

#[test]
fn version_3_branches_on_a_save() {
    let mut machine = start(3, "save ?~no; print saved; restore ?no; no:");
    let file = saved(&mut machine);
    restore(&mut machine, &file).unwrap();
    assert_eq!(text(&mut machine), "savedsaved");
}

#[test]
fn a_failed_restore_leaves_the_game_as_it_was() {
    let own = saved(&mut start(5, SAVING));
    let cases = [
        (saved(&mut start(5, "save")), RestoreError::OtherStory),
        (own[..own.len() - 3].to_vec(), RestoreError::Damaged),
        (b"a shopping list".to_vec(), RestoreError::NotASave),
    ];
    for (file, error) in cases {
        let mut machine = start(5, SAVING);
        saved(&mut machine);
        assert_eq!(restore(&mut machine, &file), Err(error));
        assert_eq!(text(&mut machine), "1 6 7 8 0 9");
    }
}

#[test]
fn undo_goes_back_many_turns() {
    let source = "turn:; save_undo; je sp 2 ?undone; inc_chk g0 3 ?~turn
                  undone:; show g0; restore_undo; show sp";
    check(5, source, "4 3 2 1 0 0");
}

#[test]
fn flags_2_survives_restart_undo_and_restore() {
    let flagged = "loadw $10 0; jz sp ?first; print kept; quit; first:";
    check(5, &format!("{flagged}; storew $10 0 2; restart"), "kept");
    check(5, &format!("save_undo; {flagged}; storew $10 0 2; restore_undo"), "kept");
    let mut machine = start(5, &format!("save; {flagged}; storew $10 0 2; restore"));
    let file = saved(&mut machine);
    restore(&mut machine, &file).unwrap();
    assert_eq!(text(&mut machine), "kept");
}

#[test]
fn a_table_is_saved_under_a_harmless_name() {
    let mut machine = start(5, "save $400 3 $400 0; restore $500 2 $400; show sp sp");
    machine.memory_mut()[0x400..0x40a].copy_from_slice(b"\x09/a\\B:c.sh");
    let Ok(Stop::Save(request, data)) = machine.run(BUDGET) else { panic!("it does not save") };
    assert_eq!(
        (request.kind, request.name.as_deref(), request.prompt),
        (FileKind::Table, Some("abc.aux"), false)
    );
    machine.finish_save(true);
    restore(&mut machine, &data).unwrap();
    assert_eq!(text(&mut machine), "2 1");
    assert_eq!(&machine.memory()[0x500..0x503], b"\x09/\0");
}
