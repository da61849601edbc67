//! The small game that an author starts from, and its transcript.

use crate::golden;
use crate::play::{Playable, Settings, Step};

const TEMPLATE: &str = include_str!("starter.zl");
const WALKTHROUGH: [&str; 5] =
    ["examine flowerpot", "look under flowerpot", "unlock door with key", "north", "take towel"];

/// `name` gives the title. `file` is the source's name as it would be typed at a shell.
pub fn source(name: &str, ifid: &str, file: &str) -> String {
    TEMPLATE.replace("@IFID@", ifid).replace("@TITLE@", &title_of(name)).replace("@FILE@", file)
}

/// The same without its opening comment, which is about the command line.
pub fn source_for_studio(name: &str, ifid: &str) -> String {
    let source = source(name, ifid, "");
    source.split_once("\n\n").map_or(source.clone(), |(_, game)| game.into())
}

/// It is recorded, so that it passes whatever the library says in this release.
pub fn transcript(playable: &Playable) -> String {
    let steps = WALKTHROUGH.map(|line| Step::Line(line.into()));
    golden::record(playable, Settings::default(), &["The winning path.".into()], &steps)
}

/// Leaves out what would need an escape in a string, and what a story cannot print.
fn title_of(name: &str) -> String {
    let is_kept = |it: char| it.len_utf16() == 1 && !it.is_control() && !"-_\"\\{}@".contains(it);
    let words = name.split(|it: char| it.is_whitespace() || !is_kept(it)).filter_map(|word| {
        let mut letters = word.chars();
        Some(letters.next()?.to_uppercase().chain(letters).collect::<String>())
    });
    let title = words.collect::<Vec<_>>().join(" ");
    if title.is_empty() { "Untitled".into() } else { title }
}
