use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use support::{dfrotz, play};
use zlisp_vm::iff;

use super::{Case, Folder, assert_has};

pub const CASES: &[Case] = &[
    ("blorb", &[], the_blorb_holds_the_story_its_cover_and_its_record),
    ("page", &[], the_page_holds_the_story_and_keeps_text_as_text),
    ("page-language", &[], the_page_has_the_words_of_one_language),
    ("dfrotz", &["dfrotz"], dfrotz_plays_the_blorb),
    ("no-story-form", &[], a_program_gets_the_defaults_of_the_treaty),
    ("no-ifid", &[], a_game_without_an_ifid_is_offered_one),
    ("story-file", &[], a_story_file_is_known_by_its_brand_or_its_header),
    ("from-a-blorb", &[], a_blorb_keeps_what_it_says_of_its_story),
    ("after-no-schema", &[], a_release_with_no_schema_is_remembered_by_its_ifid),
    ("refusals", &[], bad_metadata_is_refused_and_nothing_is_lost),
];

const GAME: &str = r#"(use adventure)
(defconst writer "The  zlisp authors")
(story "</script> & {if true "Café" "Bar"} \{\{story}}" :start hall :release 7 :author writer :language "en-GB"
  :ifid "0b7e3c52-6a41-4f0e-9d55-2c8f1a7b9e10" :headline "\"A <b>test</b>\""
  :description "One  & two.

                Three."
  :cover "cover.png" :cover-description "A door, ajar.")
(room hall "Hall" "It is bare.")"#;

const IFID: &str = "0B7E3C52-6A41-4F0E-9D55-2C8F1A7B9E10";
const PROGRAM: &str = r#"(defn main [] (println "Hello."))"#;

/// As much of a PNG as gives its size. Its length is odd, so its chunk needs padding.
fn png(width: u32, height: u32) -> Vec<u8> {
    [&b"\x89PNG\r\n\x1a\n\0\0\0\x0dIHDR"[..], &width.to_be_bytes(), &height.to_be_bytes(), &[8, 2, 0, 0, 0]]
        .concat()
}

fn published() -> Folder {
    let folder = Folder::with(GAME);
    folder.write("cover.png", png(240, 120));
    assert_eq!(folder.run("publish game.zl", 0), "");
    folder
}

fn number(bytes: &[u8]) -> usize {
    u32::from_be_bytes(bytes[..4].try_into().unwrap()) as usize
}

/// Each chunk's name, where it starts, and its data.
fn chunks(blorb: &[u8]) -> Vec<(&str, usize, &[u8])> {
    assert_eq!(
        (&blorb[..4], number(&blorb[4..]), &blorb[8..12]),
        (&b"FORM"[..], blorb.len() - 8, &b"IFRS"[..])
    );
    let (mut chunks, mut start) = (Vec::new(), 12);
    while start != blorb.len() {
        let length = number(&blorb[start + 4..]);
        chunks.push((
            str::from_utf8(&blorb[start..start + 4]).unwrap(),
            start,
            &blorb[start + 8..][..length],
        ));
        start += 8 + length.next_multiple_of(2);
    }
    chunks
}

fn record(folder: &Folder, blorb: &str) -> String {
    let blorb = folder.read(blorb);
    String::from_utf8(chunks(&blorb).into_iter().find(|chunk| chunk.0 == "IFmd").unwrap().2.into()).unwrap()
}

fn checksum(story: &[u8]) -> String {
    format!("{:02X}{:02X}", story[0x1c], story[0x1d])
}

fn the_blorb_holds_the_story_its_cover_and_its_record() {
    let folder = published();
    folder.run("build game.zl", 0);
    let (blorb, story) = (folder.read("game.zblorb"), folder.read("game.z5"));
    let chunks = chunks(&blorb);
    assert_eq!(
        Vec::from_iter(chunks.iter().map(|it| it.0)),
        ["RIdx", "ZCOD", "PNG ", "Fspc", "RDes", "ZLsc", "IFmd"]
    );
    let start = |chunk: usize| (chunks[chunk].1 as u32).to_be_bytes();
    assert_eq!(
        chunks[0].2,
        [&b"\0\0\0\x02Exec\0\0\0\0"[..], &start(1), b"Pict\0\0\0\x01", &start(2)].concat()
    );
    assert_eq!((chunks[1].2, chunks[2].2, chunks[3].2), (&story[..], &png(240, 120)[..], &[0, 0, 0, 1][..]));
    assert_eq!(chunks[4].2, b"\0\0\0\x01Pict\0\0\0\x01\0\0\0\x0dA door, ajar.");
    assert_eq!(
        record(&folder, "game.zblorb"),
        include_str!("game.iFiction").replace("CHECKSUM", &checksum(&story))
    );
    assert_has(&String::from_utf8_lossy(&story), &format!("UUID://{IFID}//"));
    assert_has(&play(&mut folder.zlisp("run game.zblorb"), "look\n"), "It is bare.");

    folder.write("other.jpg", b"\xff\xd8\xff\xc0\0\x0b\x08\x01\0\x01\x40\x01\x01\x11\0\xff\xd9");
    folder.write("cover.png", "");
    folder.run("publish game.zl --cover other.jpg --target z8 -o out/new", 0);
    let record = record(&folder, "out/new/game.zblorb");
    assert_has(&record, "<format>jpg</format>\n      <height>256</height>\n      <width>320</width>");
    assert_has(&record, "<version>8</version>");
    assert_has(&folder.text("out/new/game.html"), "data:image/jpeg;base64,");
}

fn the_page_holds_the_story_and_keeps_text_as_text() {
    let folder = published();
    let page = folder.text("game.html");
    assert_has(&page, "<title>&lt;/script&gt; &amp; Café {{story}}</title>");
    assert_has(&page, "<html lang=\"en-GB\">");
    assert_has(&page, &format!("<meta property=\"ifiction:ifid\" content=\"{IFID}\""));
    assert_has(&page, &BASE64_STANDARD.encode(chunks(&folder.read("game.zblorb"))[1].2));
    assert_eq!((page.matches("<script").count(), page.matches("</script").count()), (3, 3));
    assert_eq!(published().text("game.html"), page);
}

fn the_page_has_the_words_of_one_language() {
    let undos = ["Undo", "Rückgängig", "Deshacer", "Annuler"];
    // "fry" is Frisian.
    for (code, controls, undo) in
        [("de-AT", "de", "Rückgängig"), ("fr", "fr", "Annuler"), ("fry", "en", "Undo")]
    {
        let folder =
            Folder::with(&format!(r#"(use adventure) (story "A" :start a :language "{code}") (room a "A")"#));
        folder.run("publish game.zl", 0);
        let page = folder.text("game.html");
        assert_has(&page, &format!(r#"<html lang="{code}">"#));
        assert_has(&page, &format!("lang=\"{controls}\">\n    <button id=\"undo\" disabled>{undo}<"));
        for word in undos {
            assert_eq!(page.contains(&format!(r#""undo":"{word}""#)), word == undo, "{word} in {code}");
        }
    }
}

fn dfrotz_plays_the_blorb() {
    let folder = published();
    let printed = play(&mut dfrotz(&folder.0.path().join("game.zblorb")), "version\n");
    assert_has(&printed, "It is bare.");
    assert_has(&printed, IFID);
}

fn a_program_gets_the_defaults_of_the_treaty() {
    let folder = Folder::with(PROGRAM);
    assert_has(&folder.run("publish game.zl", 0), "no `story` form");
    folder.run("build game.zl", 0);
    let record = record(&folder, "game.zblorb");
    assert_has(&record, &format!("<ifid>ZCODE-1-260101-{}</ifid>", checksum(&folder.read("game.z5"))));
    assert_has(&record, "<title>An Interactive Fiction</title>\n      <author>Anonymous</author>");
    assert!(!record.contains("cover"));
    assert_has(&folder.text("game.html"), "<title>game</title>");
}

fn a_game_without_an_ifid_is_offered_one() {
    let game = |more: &str| format!("(use stage) (story \"A\" :start a :author \"B\" {more}) (room a \"A\")");
    let folder = Folder::with(&game(""));
    let warning = folder.run("publish game.zl", 0);
    assert_has(&record(&folder, "game.zblorb"), "<ifid>ZCODE-1-260101-");
    let offer = &warning[warning.find(":ifid").unwrap()..];
    folder.write("game.zl", game(offer));
    assert_eq!(folder.run("publish game.zl", 0), "");
    assert_has(&record(&folder, "game.zblorb"), offer.split('"').nth(1).unwrap());
}

fn a_story_file_is_known_by_its_brand_or_its_header() {
    let folder = published();
    folder.run("build game.zl", 0);
    let mut story = folder.read("game.z5");
    let expected = [
        (b"260101", IFID.into()),
        (b"040205", format!("ZCODE-7-040205-{}", checksum(&story))),
        (b"860509", "ZCODE-7-860509".into()),
        (b"000000", "ZCODE-7-000000".into()),
        (b"8\0\0\0\0\xff", "ZCODE-7-8-----".into()),
    ];
    for (serial, ifid) in expected {
        story[0x12..0x18].copy_from_slice(serial);
        folder.write("old.z5", &story);
        folder.run("publish old.z5", 0);
        assert_has(&record(&folder, "old.zblorb"), &format!("<ifid>{ifid}</ifid>"));
    }
}

fn a_blorb_keeps_what_it_says_of_its_story() {
    let folder = published();
    assert_eq!(folder.run("publish game.zblorb -o again", 0), "");
    assert!(folder.read("again/game.zblorb") == folder.read("game.zblorb"));
    assert!(folder.text("again/game.html") == folder.text("game.html"));

    folder.write("other.png", png(300, 300));
    folder.run("publish game.zblorb -o covered --cover other.png", 0);
    let but_for_the_cover = |blorb| {
        let record = record(&folder, blorb);
        record[..record.find("<cover>").unwrap()].to_owned()
    };
    assert_eq!(but_for_the_cover("covered/game.zblorb"), but_for_the_cover("game.zblorb"));
    assert_eq!(chunks(&folder.read("covered/game.zblorb"))[4].0, "ZLsc");

    // Another tool's, with a chunk that zlisp does not know, and a record of its own layout.
    let blorb = folder.read("game.zblorb");
    let mut theirs: Vec<(&iff::Id, &[u8])> = iff::chunks(&blorb).unwrap()[..4].to_vec();
    let record = "\u{feff}<ifindex><story><identification><ifid>zcode-7-840101</ifid></identification>\r\n<bibliographic>\
        <title>Fish &amp; Chips</title><author>A &#67;ook</author><genre>Cookery</genre></bibliographic></story></ifindex>";
    theirs.extend([(b"IFmd", record.as_bytes()), (b"ANNO", b"A note.")]);
    folder.write("theirs.zblorb", iff::form(b"IFRS", &theirs));
    for _ in 0..2 {
        folder.run("publish theirs.zblorb -o again", 0);
    }
    assert!(folder.read("again/theirs.zblorb") == folder.read("theirs.zblorb"));
    for part in ["<title>Fish &amp; Chips</title>", "\"A Cook\"", "\"ZCODE-7-840101\"", "data:image/png"] {
        assert_has(&folder.text("again/theirs.html"), part);
    }
    theirs[4].1 = b"<ifindex><story>";
    folder.write("theirs.zblorb", iff::form(b"IFRS", &theirs));
    assert_has(&folder.run("publish theirs.zblorb -o again", 1), "its iFiction record is damaged");
}

/// Its page kept its players' games under that IFID, which the next story's header will not give.
fn a_release_with_no_schema_is_remembered_by_its_ifid() {
    let game = |more: &str| format!("(use stage) (story \"A\" :start a :author \"B\" {more}) (room a \"A\")");
    let folder = Folder::with(&game(""));
    folder.run("publish game.zl", 0);
    let blorb = folder.read("game.zblorb");
    let old_ifid = format!("ZCODE-1-260101-{}", checksum(chunks(&blorb)[1].2));
    let mut without_schema = iff::chunks(&blorb).unwrap();
    without_schema.retain(|chunk| chunk.0 != b"ZLsc");
    folder.write("game.zblorb", iff::form(b"IFRS", &without_schema));

    folder.write("game.zl", game(&format!(":ifid \"{IFID}\"")));
    assert_has(&folder.run("publish game.zl", 0), "the last release has no schema");
    assert_eq!(folder.run("publish game.zl --target z8", 0), "");
    assert_has(&folder.text("game.html"), &old_ifid);
}

fn bad_metadata_is_refused_and_nothing_is_lost() {
    let folder = published();
    let before = (folder.read("game.zblorb"), folder.read("game.html"));
    folder.write("small.png", png(119, 119));
    folder.write("tall.png", png(200, 401));
    folder.write("cut.png", &png(200, 200)[..18]);
    let cases = [
        (":ifid \"too short\"", "game.zl:2:7: an IFID is 8 to 63"),
        (":language \"English\"", "game.zl:2:11: a language is a code"),
        (":description [1]", "game.zl:2:14: `:description` should be a text"),
        (":cover \"absent.png\"", "game.zl:2:8: cannot read the cover absent.png"),
        (":cover \"small.png\"", "is 119 by 119 pixels"),
        (":cover \"tall.png\"", "is 200 by 401 pixels"),
        (":cover \"cut.png\"", "not a PNG or JPEG"),
        (":cover \"game.zl\"", "not a PNG or JPEG"),
        (":cover", "game.zl:2:1"),
    ];
    for (option, message) in cases {
        folder.write("game.zl", format!("(use stage) (room a \"A\") (story \"A\" :start a\n{option})"));
        assert_has(&folder.run("publish game.zl", 1), message);
    }
    assert_has(&folder.run("publish game.zblorb", 1), "would overwrite");
    assert_has(&folder.run("publish small.png", 1), "not a Z-machine story");
    assert!(before == (folder.read("game.zblorb"), folder.read("game.html")));
}
