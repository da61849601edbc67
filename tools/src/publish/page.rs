//! One HTML file that holds a story, the VM and all else that playing it needs.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use html_escape::encode_double_quoted_attribute as escape;
use miniz_oxide::deflate::compress_to_vec_zlib;
use regex::{Captures, Regex};

use super::metadata::Metadata;
use super::wording::Wording;

/// `web/build.sh` makes this.
const MODULE: &[u8] = include_bytes!("page/vm.wasm");
const COMPRESSION_LEVEL: u8 = 6;

/// Each comes after those that it imports.
const SCRIPTS: &[&str] = &[
    include_str!("page/wording.js"),
    include_str!("page/bytes.js"),
    include_str!("page/delta.js"),
    include_str!("page/storage.js"),
    include_str!("page/machine.js"),
    include_str!("page/text.js"),
    include_str!("page/past.js"),
    include_str!("page/room.js"),
    include_str!("page/game.js"),
    include_str!("page/journal.js"),
    include_str!("page/record.js"),
    include_str!("page/autosave.js"),
    include_str!("page/adopt.js"),
    include_str!("page/resume.js"),
    include_str!("page/dom.js"),
    include_str!("page/notices.js"),
    include_str!("page/dialogs.js"),
    include_str!("page/saves.js"),
    include_str!("page/asides.js"),
    include_str!("page/scroller.js"),
    include_str!("page/lower.js"),
    include_str!("page/listed.js"),
    include_str!("page/row.js"),
    include_str!("page/status.js"),
    include_str!("page/upper.js"),
    include_str!("page/keyboard.js"),
    include_str!("page/view.js"),
    include_str!("page/play.js"),
    include_str!("page/appearance.js"),
    include_str!("page/main.js"),
];

/// `name` stands in for a missing title. Nothing of the author's goes inside a script but base 64.
pub fn write(story: &[u8], metadata: &Metadata, name: &str) -> String {
    let wording = Wording::for_language(&metadata.language);
    let fill = |blank: &Captures| match &blank[1] {
        "title" => escape(metadata.title.as_deref().unwrap_or(name)).into_owned(),
        "author" => escape(metadata.author()).into_owned(),
        "description" => escape(&metadata.description.join(" ")).into_owned(),
        "language" => metadata.language.clone(),
        "controls" => wording.language.into(),
        "say" => escape(wording.word(&blank[2])).into_owned(),
        "ifid" => metadata.ifid.clone(),
        "names" => escape(&serde_json::json!(metadata.storage_names()).to_string()).into_owned(),
        "edition" => BASE64_STANDARD.encode(metadata.edition_bytes()),
        "cover" => cover(metadata).unwrap_or_default(),
        "story" => BASE64_STANDARD.encode(story),
        "module" => BASE64_STANDARD.encode(compress_to_vec_zlib(MODULE, COMPRESSION_LEVEL)),
        "style" => include_str!("page/page.css").into(),
        "script" => wording.to_script() + &script(),
        other => unreachable!("the template has a blank for {other}"),
    };
    let blank = Regex::new(r"\{\{([a-z]+)(?: (\w+))?\}\}").expect("it is valid");
    blank.replace_all(include_str!("page/page.html"), fill).into_owned()
}

pub fn is_ours(page: &str) -> bool {
    page.contains(r#"<meta name="generator" content="zlisp">"#) && page.contains(r#" id="ifid">"#)
}

fn cover(metadata: &Metadata) -> Option<String> {
    let cover = metadata.cover.as_ref()?;
    Some(format!(
        r#"<img id="cover" alt="{}" src="data:image/{};base64,{}">"#,
        escape(cover.description.as_deref().unwrap_or_default()),
        if cover.is_png { "png" } else { "jpeg" },
        BASE64_STANDARD.encode(&cover.bytes),
    ))
}

fn script() -> String {
    let lines = SCRIPTS.iter().flat_map(|script| script.lines());
    lines.filter(|line| !line.starts_with("import ")).flat_map(|line| [line, "\n"]).collect()
}
