use zlisp_zcode::dictionary::{self, Dictionary};
use zlisp_zcode::instruction::{encode, long_branch, short_branch};
use zlisp_zcode::object::Layout;
use zlisp_zcode::text::{self, Codec, TextError};
use zlisp_zcode::{Instruction, Opcode, Operand, Variable, header, put_word};

#[test]
fn every_opcode_decodes_as_it_was_encoded() {
    let kinds = [Operand::Large(0x1234), Operand::Small(7), Operand::Variable(Variable(3))];
    for opcode in Opcode::all() {
        for (count, mix) in opcode.operands().flat_map(|n| (0..9).map(move |mix| (n, mix))) {
            let operands: Vec<_> = (0..count).map(|i| kinds[(mix / 3 + i * mix) % 3]).collect();
            let mut bytes = Vec::new();
            encode(opcode, &operands, &mut bytes);
            bytes.extend(opcode.stores().then_some(16));
            bytes.extend(short_branch(true, 1).filter(|_| opcode.branches()));
            if opcode.has_text() {
                bytes.extend(text::pack(&[6]));
            }
            for version in opcode.versions() {
                let read = Instruction::decode(&bytes, 0, version).unwrap();
                assert_eq!((read.opcode, read.operands(), read.next), (opcode, &operands[..], bytes.len()));
                assert!(Instruction::decode(&bytes[..bytes.len() - 1], 0, version).is_err());
            }
        }
    }
}

#[test]
fn names_follow_the_version() {
    assert_eq!(Opcode::named("not"), Some(Opcode::Not));
    assert_eq!(Opcode::named_in("not", 3), Some(Opcode::NotV1));
    assert_eq!(Opcode::named_in("read", 3), Some(Opcode::Sread));
    assert_eq!(Opcode::named_in("call", 3), Some(Opcode::CallVs));
    assert_eq!(Opcode::named_in("throw", 3), None);
}

#[test]
fn instructions_display() {
    let shown = |bytes: &[u8]| Instruction::decode(bytes, 0, 5).unwrap().to_string();
    assert_eq!(shown(&[0x6e, 0x83, 0x10]), "insert_obj g73 g00");
    assert_eq!(shown(&[0x95, 2]), "inc local1");
    let [high, low] = long_branch(false, -3).unwrap();
    assert_eq!(shown(&[0xa2, 0, 1, high, low]), "get_child sp -> local0 ?~0000");
}

#[test]
fn text_survives_every_version() {
    let sample = "Où est <le> café?\nA 12-ton \"Ox\" @ home.";
    for version in 1..=8 {
        let codec = Codec::new(version);
        let bytes = codec.encode(&codec.to_zscii(sample).unwrap());
        assert_eq!(codec.string_at(&bytes, 0).unwrap(), sample);
    }
    assert_eq!(Codec::new(5).extras().len(), 69);
    assert_eq!(b"a A@".map(|code| Codec::new(5).cost(code)), [1, 1, 2, 4]);
}

#[test]
fn dictionary_keys_are_cut_and_padded() {
    assert_eq!(Codec::new(5).dictionary_key(b"i"), [0x38, 0xa5, 0x14, 0xa5, 0x94, 0xa5]);
    let old = Codec::new(3);
    assert_eq!(old.dictionary_key(b"lanterns"), old.dictionary_key(b"lanter"));
    assert_eq!(Codec::new(2).dictionary_key(b"a12b"), text::pack(&[6, 5, 9, 10, 2, 7]));
}

#[test]
fn abbreviations_expand_but_do_not_nest() {
    let codec = Codec::new(5);
    let mut memory = vec![0; 0x44];
    put_word(&mut memory, header::ABBREVIATIONS, 0x40);
    put_word(&mut memory, 0x40, 0x22);
    put_word(&mut memory, 0x42, 0x23);
    memory.extend(codec.encode(b"the"));
    memory.extend(text::pack(&text::abbreviation_zchars(0)));
    memory.extend(text::pack(&text::abbreviation_zchars(1)));
    assert_eq!(codec.string_at(&memory, 0x46).unwrap(), "the");
    assert_eq!(codec.string_at(&memory, 0x48), Err(TextError::NestedAbbreviation));
}

#[test]
fn property_headers_hold_every_length() {
    for layout in [Layout::of(3), Layout::of(5)] {
        for length in 1..=layout.max_property_length {
            let mut bytes = Vec::new();
            layout.write_property_header(31, length, &mut bytes);
            let read = layout.property_at(&bytes, 0).unwrap();
            assert_eq!((read.number, read.length, read.address), (31, length, bytes.len()));
            assert_eq!(layout.property_length(bytes[bytes.len() - 1]), length);
        }
    }
}

#[test]
fn a_negative_count_means_an_unsorted_dictionary() {
    let codec = Codec::new(5);
    let mut memory = Vec::new();
    dictionary::write_header(b",", 6, -3i16 as u16, &mut memory);
    for word in [b"zoo", b"fox", b"ant"] {
        memory.extend(codec.dictionary_key(word));
    }
    let dictionary = Dictionary::at(&memory, 0).unwrap();
    assert_eq!(dictionary.find(&codec.dictionary_key(b"ant")), Some(17));
    assert_eq!(dictionary.find(&codec.dictionary_key(b"bee")), None);
}
