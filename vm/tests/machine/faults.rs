use zlisp_vm::{LoadError, Machine, Options, Stop, Story};
use zlisp_zcode::object::{Layout, Link};

use crate::assembler::OBJECTS;
use crate::{BUDGET, assemble, start};

#[test]
fn each_fault_has_its_message_and_address() {
    let sibling_of_2 = OBJECTS + Layout::of(5).entry_offset(2) + Layout::of(5).link_offset(Link::Sibling);
    let cycle = format!("storew {sibling_of_2} 0 2; here:; remove_obj 3");
    let cases = [
        ("push 1; here:; mod 1 g0", "division by zero"),
        ("call f; routine f 0; here:; call f", "stack overflow"),
        ("here:; push 1; jump here", "stack overflow"),
        ("push 1; call f; routine f 1; here:; ret_popped", "a value was taken from an empty stack"),
        ("here:; rtrue", "a return from outside any routine"),
        ("here:; throw 1 5", "a throw to a routine that is not running"),
        ("here:; storew $7ff 0 1", "a write to 07ff, outside dynamic memory"),
        ("here:; loadb $f000 0", "a read of f000, past the end of the story"),
        ("here:; call $7000", "a call to 1c000, which is not a routine"),
        ("here:; bytes 0 0 0", "this version has no opcode 2OP:0"),
        ("here:; bytes $e1 $7f 0", "storew has too few operands"),
        ("store g0 300; here:; inc [g0]", "there is no variable 300"),
        ("here:; get_parent 9999", "there is no object 9999"),
        ("here:; put_prop 1 9 0", "object 1 has no property 9"),
        ("here:; print_paddr $7000", "a text runs past the end of the story"),
        ("here:; output_stream 3 $400; jump here", "output stream 3 is nested more than 16 deep"),
        (&cycle, "the object table has a cycle among the children of object 1"),
    ];
    for (source, message) in cases {
        let mut machine = start(5, source);
        let fault = machine.run(BUDGET).unwrap_err();
        let here = assemble(5, source).labels["here"];
        assert_eq!(fault.to_string(), format!("{message}, at address {here:04x}"));
        assert_eq!(machine.run(BUDGET), Err(fault));
    }
}

#[test]
fn endless_output_stops_to_be_taken() {
    let mut machine = start(5, "again:; set_text_style 2; print x; set_text_style 0; print y; jump again");
    assert_eq!(machine.run(u64::MAX), Ok(Stop::Budget));
}

#[test]
fn files_that_cannot_be_played_are_refused_by_name() {
    let story = assemble(5, "quit").bytes;
    let error = |file: &[u8]| Story::load(file).unwrap_err();
    let changed = |at: usize, byte| [&story[..at], &[byte], &story[at + 1..]].concat();
    assert_eq!(error(b""), LoadError::NotAStory);
    assert_eq!(error(b"Once upon a time"), LoadError::NotAStory);
    assert_eq!(error(b"Glul\0\x03\x01\x02"), LoadError::Glulx);
    assert_eq!(error(&changed(0, 6)), LoadError::Version6);
    assert_eq!(error(&story[..100]), LoadError::Truncated { stated: story.len(), found: 100 });
    assert_eq!(error(&changed(0x0e, 0xff)), LoadError::Misplaced("static memory"));
    assert_eq!(error(&blorb(b"Exec", b"GLUL", b"Glul")), LoadError::Glulx);
    assert_eq!(error(&blorb(b"Pict", b"PNG ", b"none")), LoadError::BlorbWithoutStory);
    assert_eq!(error(&blorb(b"Exec", b"ZCOD", &story)[..200]), LoadError::DamagedBlorb);
}

#[test]
fn a_story_plays_from_inside_a_blorb() {
    let file = blorb(b"Exec", b"ZCOD", &assemble(8, "print inside").bytes);
    assert_eq!(crate::text(&mut Machine::new(&Story::load(&file).unwrap(), Options::default())), "inside");
}

/// One resource, after a chunk of odd length.
fn blorb(usage: &[u8], kind: &[u8], data: &[u8]) -> Vec<u8> {
    let chunk = |id: &[u8], data: &[u8]| [id, &(data.len() as u32).to_be_bytes(), data].concat();
    let index = [&[0, 0, 0, 1], usage, &[0; 4], &[0, 0, 0, 48]].concat();
    let chunks = [chunk(b"RIdx", &index), chunk(b"AUTH", b"odd"), vec![0], chunk(kind, data)];
    chunk(b"FORM", &[b"IFRS", &chunks.concat()[..]].concat())
}
