//! What a line editor needs to know of an entry.

use zlisp_compiler::live;

/// Where the Lisp in an entry begins. A command to the game has none.
pub fn lisp_start(entry: &str) -> Option<usize> {
    let start = match entry.trim_start().starts_with(',') {
        true => entry.len() - entry.trim_start().trim_start_matches(|c: char| !c.is_whitespace()).len(),
        false => 0,
    };
    let is_lisp =
        !entry[start..].trim_start().starts_with('>') && !entry.trim_start().starts_with(",save-test");
    is_lisp.then_some(start)
}

pub fn is_unfinished(entry: &str) -> bool {
    let is_keys = entry.trim_start().starts_with(",key");
    !is_keys && lisp_start(entry).is_some_and(|start| live::is_unfinished(&entry[start..]))
}
