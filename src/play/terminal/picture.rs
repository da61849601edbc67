//! One screenful, column by column.

use unicode_width::UnicodeWidthChar;
use zlisp_vm::Style;

pub struct Picture {
    pub rows: Vec<Vec<Glyph>>,
    /// Its row and column, unless it is hidden.
    pub cursor: Option<(usize, usize)>,
}

/// A character with any marks that combine with it. The second column of a wide one has no text.
#[derive(Clone, PartialEq)]
pub struct Glyph {
    pub text: String,
    pub style: Style,
}

impl Picture {
    pub fn new(columns: usize, rows: usize, background: Style) -> Picture {
        Picture { rows: vec![vec![Glyph::space(background); columns]; rows], cursor: None }
    }

    pub fn fill(&mut self, row: usize, background: Style) {
        self.rows[row].fill(Glyph::space(background));
    }

    /// Gives the column after the text.
    pub fn print(&mut self, row: usize, column: usize, text: &str, style: Style) -> usize {
        text.chars().fold(column, |column, character| self.put(row, column, character, style))
    }

    /// Gives the column after the character, which is left out if it does not fit.
    pub fn put(&mut self, row: usize, column: usize, character: char, style: Style) -> usize {
        let end = column + width(character);
        let Some(row) = self.rows.get_mut(row).filter(|row| end <= row.len()) else { return end };
        if end == column {
            if let Some(base) = row[..column].iter_mut().rfind(|glyph| !glyph.text.is_empty()) {
                base.text.push(character);
            }
            return end;
        }
        // Half of a wide character cannot stay.
        if column > 0 && row[column].text.is_empty() {
            row[column - 1].text = " ".to_owned();
        }
        if let Some(next) = row.get_mut(end).filter(|next| next.text.is_empty()) {
            next.text.push(' ');
        }
        row[column..end].fill(Glyph { text: String::new(), style });
        row[column].text.push(character);
        end
    }
}

impl Glyph {
    fn space(style: Style) -> Glyph {
        Glyph { text: " ".to_owned(), style }
    }
}

/// How many columns a character takes.
pub fn width(character: char) -> usize {
    character.width().unwrap_or(0)
}
