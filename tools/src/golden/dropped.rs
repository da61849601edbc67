//! The lines that blessing would take out of a transcript, and that its author may have put there.
//!
//! Whatever is not written as a step or a comment is read as the story's text, which blessing replaces.

use std::collections::BTreeSet;

use similar::{Algorithm, DiffTag};

use super::transcript::is_indented_input;

pub struct Dropped {
    pub line: usize,
    pub text: String,
    /// What to do about it, if it is too like a command or a comment to be taken out unasked.
    pub remedy: Option<&'static str>,
}

/// `old` has the number of each line. `takes_commands` is whether the story is waiting for one.
pub fn find(old: &[(usize, &str)], new: &[&str], takes_commands: bool) -> Vec<Dropped> {
    let old: Vec<(usize, &str)> = old.iter().copied().filter(|line| !line.1.is_empty()).collect();
    let old_texts: Vec<&str> = old.iter().map(|line| line.1).collect();
    let new: Vec<&str> = new.iter().copied().filter(|line| !line.is_empty()).collect();
    let kept: BTreeSet<&str> = new.iter().copied().collect();

    let mut dropped = Vec::new();
    for change in similar::capture_diff_slices(Algorithm::Patience, &old_texts, &new) {
        let (tag, gone, come) = change.as_tag_tuple();
        let has_successor = gone.len() <= come.len();
        for &(line, text) in old[gone].iter().filter(|line| tag != DiffTag::Equal && !kept.contains(line.1)) {
            let remedy = if is_indented_input(text) {
                Some("take the space from before it")
            } else if takes_commands && is_like_a_command(text) && !has_successor {
                Some("if it is a command, write `> ` before it")
            } else if has_successor && is_like_a_sentence(text) {
                continue;
            } else {
                None
            };
            dropped.push(Dropped { line, text: text.trim().into(), remedy });
        }
    }
    dropped
}

/// Stories indent their lists, and begin most other lines with a capital.
fn is_like_a_command(line: &str) -> bool {
    line.starts_with(char::is_lowercase) && !line.ends_with(['.', '!', '?', ':'])
}

fn is_like_a_sentence(line: &str) -> bool {
    let opening = line.trim_start().trim_start_matches(['"', '“', '‘', '(', '[']);
    opening.starts_with(char::is_uppercase)
        && line.ends_with(['.', '!', '?', ':', '…', '"', '”', '’', ')', ']'])
}
