//! Fitting a name into a space, without knowing the reader's font.

use unicode_width::UnicodeWidthChar;

pub struct Label {
    pub lines: Vec<String>,
    /// The font's size, in pixels.
    pub size: f32,
}

pub const LINE_HEIGHT: f32 = 1.15;

/// Uses the first of `sizes` at which the text fits. At the last, it breaks words and drops the end.
pub fn fit(text: &str, width: f32, height: f32, sizes: &[f32]) -> Label {
    let mut label = Label { lines: Vec::new(), size: 0.0 };
    for &size in sizes {
        let is_last = sizes.last() == Some(&size);
        let most_lines = (height / (size * LINE_HEIGHT)) as usize;
        let is_narrow = |lines: &Vec<String>| lines.iter().all(|line| size * ems(line) <= width);
        let wrappings = (1..=(2.0 * width / size) as usize).rev().map(|columns| wrap(text, columns, is_last));
        let Some(lines) = wrappings.into_iter().find(is_narrow) else { continue };
        label = Label { lines, size };
        if label.lines.len() <= most_lines {
            break;
        }
        if is_last {
            label.lines.truncate(most_lines);
            label.lines[most_lines - 1].pop();
            label.lines[most_lines - 1].push('…');
        }
    }
    label
}

fn wrap(text: &str, columns: usize, may_break_words: bool) -> Vec<String> {
    let options = textwrap::Options::new(columns).break_words(may_break_words);
    textwrap::wrap(text, options).into_iter().map(String::from).collect()
}

/// About the width of a text in a wide sans-serif font, such as Verdana.
pub fn ems(text: &str) -> f32 {
    let of_character = |character: char| match character {
        'i' | 'j' | 'l' | 'I' | 'f' | 't' | 'r' | ' ' | '.' | ',' | '\'' | '(' | ')' | '-' => 0.36,
        'm' | 'w' | 'M' | 'W' | '…' | '—' => 0.96,
        _ if character.is_uppercase() => 0.72,
        _ => 0.62 * character.width().unwrap_or_default() as f32,
    };
    text.chars().map(of_character).sum()
}
