//! Formatting, as edits.

use lsp_types::{Range, TextEdit, Uri};

use super::places;
use super::workspace::Workspace;
use crate::line_ends;

/// One edit for each line that changes, sparing its end, so that the cursor and marks stay where
/// they are. Lines correspond, since formatting keeps every line break before the last form's end.
pub fn edits(workspace: &Workspace, uri: &Uri) -> Option<Vec<TextEdit>> {
    let as_edited = workspace.text(uri)?;
    let old_text = line_ends::as_line_feeds(as_edited);
    let new_text = workspace.formatter().format("", &old_text).ok()?;
    // The last of these takes in all that is left.
    let lines = 1 + old_text.matches('\n').count().min(new_text.matches('\n').count());
    let mut edits = Vec::new();
    for (line, (old, new)) in old_text.splitn(lines, '\n').zip(new_text.splitn(lines, '\n')).enumerate() {
        if old == new {
            continue;
        }
        let spared = common_ending(old, new);
        let gone = &old[..old.len() - spared];
        let end = places::position(line + gone.matches('\n').count(), gone);
        edits.push(TextEdit {
            range: Range { start: places::position(line, ""), end },
            new_text: line_ends::like(as_edited, &new[..new.len() - spared]),
        });
    }
    Some(edits)
}

/// Its length in bytes.
fn common_ending(first: &str, second: &str) -> usize {
    let pairs = first.chars().rev().zip(second.chars().rev());
    pairs.take_while(|(a, b)| a == b).map(|(character, _)| character.len_utf8()).sum()
}
