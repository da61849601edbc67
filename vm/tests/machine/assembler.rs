//! Just enough of an assembler for the tests.
//!
//! Statements end at `;` or a line break. `NAME:` is a label, `routine NAME LOCALS VALUE…` begins a
//! routine, `bytes N…` is data, and `show X…` prints each number and a space. The first statement is
//! the entry point, and a `quit` comes before each routine and at the end.
//!
//! Object 1, "box", holds 2 and 3, and has the properties 5 (a word) and 4 (a byte).

use std::collections::BTreeMap;

use zlisp_zcode::instruction::{encode, long_branch};
use zlisp_zcode::object::{Layout, Link};
use zlisp_zcode::text::Codec;
use zlisp_zcode::{Opcode, Operand, Variable, dictionary, header, put_word};

pub const OBJECTS: usize = 0x220;
/// Free dynamic memory runs from here to the dictionary.
pub const FREE: usize = 0x400;
const DICTIONARY: usize = 0x800;
const CODE: usize = 0x840;

pub struct Assembly {
    pub bytes: Vec<u8>,
    pub labels: BTreeMap<String, usize>,
}

pub fn assemble(version: u8, source: &str) -> Assembly {
    let first = pass(version, source, &BTreeMap::new());
    pass(version, source, &first.labels)
}

fn pass(version: u8, source: &str, known: &BTreeMap<String, usize>) -> Assembly {
    let mut out = skeleton(version);
    let mut labels = BTreeMap::new();
    for statement in source.split([';', '\n']).chain(["quit"]) {
        match statement.split_whitespace().collect::<Vec<_>>().as_slice() {
            [] => {}
            [label] if label.ends_with(':') => _ = labels.insert(label.replace(':', ""), out.len()),
            ["routine", name, locals, values @ ..] => {
                encode(Opcode::Quit, &[], &mut out);
                out.resize(out.len().next_multiple_of(8), 0);
                labels.insert(name.to_string(), out.len());
                out.push(number(locals) as u8);
                for local in (0..number(locals).into()).filter(|_| version <= 4) {
                    out.extend(values.get(local).map_or(0, |value| number(value)).to_be_bytes());
                }
            }
            ["bytes", values @ ..] => out.extend(values.iter().map(|value| number(value) as u8)),
            ["show", values @ ..] => {
                for value in values {
                    instruction(version, &["print_num", value], known, &mut out);
                    instruction(version, &["print_char", "32"], known, &mut out);
                }
            }
            words => instruction(version, words, known, &mut out),
        }
    }
    header::seal(&mut out);
    Assembly { bytes: out, labels }
}

fn instruction(version: u8, words: &[&str], labels: &BTreeMap<String, usize>, out: &mut Vec<u8>) {
    let opcode = Opcode::named_in(words[0], version).expect(words[0]);
    let label = |name: &str| labels.get(name).copied().unwrap_or(CODE);
    let offset = |name: &str, end: usize| label(name) as i32 - end as i32 + 2;
    if opcode.has_text() {
        encode(opcode, &[], out);
        let codec = Codec::new(version);
        return out.extend(codec.encode(&codec.to_zscii(&words[1..].join(" ")).unwrap()));
    }
    let given = words[1..].iter().take_while(|word| **word != "->" && !word.starts_with('?'));
    let operands = given.enumerate().map(|(index, &word)| match variable(word.trim_matches(['[', ']'])) {
        Some(named) if index == 0 && opcode.is_indirect() && !word.starts_with('[') => {
            Operand::Small(named.0)
        }
        Some(named) => Operand::Variable(named),
        None if !word.starts_with(char::is_alphabetic) => Operand::of(number(word)),
        None if opcode == Opcode::Jump => Operand::Large(offset(word, out.len() + 3) as u16),
        None => Operand::Large(packed(version, label(word))),
    });
    encode(opcode, &operands.collect::<Vec<_>>(), out);
    if opcode.stores() {
        let target = words.iter().skip_while(|word| **word != "->").nth(1);
        out.push(variable(target.unwrap_or(&"sp")).unwrap().0);
    }
    if let Some(branch) = words[words.len() - 1].strip_prefix('?') {
        let offset = match branch.trim_start_matches('~') {
            "rfalse" => 0,
            "rtrue" => 1,
            name => offset(name, out.len() + 2),
        };
        out.extend(long_branch(!branch.starts_with('~'), offset).unwrap());
    }
}

pub fn packed(version: u8, address: usize) -> u16 {
    ((address - if version == 7 { CODE } else { 0 }) / header::packing(version)) as u16
}

fn variable(word: &str) -> Option<Variable> {
    match word.split_at(1) {
        ("s", "p") => Some(Variable::STACK),
        ("l", index) => index.parse().ok().map(Variable::local),
        ("g", index) => index.parse().ok().map(Variable::global),
        _ => None,
    }
}

fn number(word: &str) -> u16 {
    let hex = word.strip_prefix('$').map(|digits| i32::from_str_radix(digits, 16));
    hex.unwrap_or_else(|| word.parse()).expect(word) as u16
}

fn skeleton(version: u8) -> Vec<u8> {
    let (layout, codec) = (Layout::of(version), Codec::new(version));
    let mut out = vec![0; OBJECTS + layout.entry_offset(4)];
    out[header::VERSION] = version;
    let fields = [
        (header::GLOBALS, header::SIZE),
        (header::OBJECTS, OBJECTS),
        (header::DICTIONARY, DICTIONARY),
        (header::STATIC_MEMORY, DICTIONARY),
        (header::HIGH_MEMORY, CODE),
        (header::INITIAL_PC, CODE),
        (header::ROUTINES_OFFSET, if version == 7 { CODE / 8 } else { 0 }),
    ];
    fields.into_iter().for_each(|(field, value)| put_word(&mut out, field, value as u16));

    let entry = |object| OBJECTS + layout.entry_offset(object);
    let links = [(1, Link::Child, 2), (2, Link::Parent, 1), (2, Link::Sibling, 3), (3, Link::Parent, 1)];
    for (object, link, to) in links {
        out[entry(object) + layout.link_offset(link) + layout.link_size - 1] = to;
    }
    let table = out.len() as u16;
    (1..=3).for_each(|object| put_word(&mut out, entry(object) + layout.properties_offset(), table));
    out.push(1);
    out.extend(codec.encode(b"box"));
    for (property, data) in [(5, &[1, 2][..]), (4, &[9])] {
        layout.write_property_header(property, data.len(), &mut out);
        out.extend(data);
    }

    out.resize(DICTIONARY, 0);
    dictionary::write_header(b",", dictionary::key_size(version) as u8, 2, &mut out);
    out.extend([codec.dictionary_key(b"lamp"), codec.dictionary_key(b"take")].concat());
    out.resize(CODE, 0);
    out
}
