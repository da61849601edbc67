//! The lower window: text wrapped into rows, of which the screen shows the last.

use std::mem;

use zlisp_vm::{Cell, Style};

use super::picture::{Picture, width};

pub struct Lower {
    /// Never empty: the cursor is at the end of the last.
    rows: Vec<Row>,
    columns: usize,
    height: usize,
    /// The row that was at the top of the screen when it was last cleared.
    top: usize,
    /// The first row that the player may not have read.
    unread: usize,
    /// How many rows the upper window takes.
    split: usize,
    /// Whether text begins at the foot of a cleared screen, as it does before version 5.
    from_bottom: bool,
    background: Style,
}

#[derive(Clone, Default)]
struct Row {
    cells: Vec<Cell>,
    width: usize,
    background: Style,
    /// Whether it goes on from the row above, with no line break between them.
    continues: bool,
    /// Whether it is only there to push the text down the screen.
    padding: bool,
}

/// How many rows are kept for scrolling back.
const HISTORY: usize = 10_000;

impl Lower {
    pub fn new(columns: usize, height: usize, from_bottom: bool) -> Lower {
        let (rows, background) = (vec![Row::default()], Style::default());
        let mut lower = Lower { rows, columns, height, top: 0, unread: 0, split: 0, from_bottom, background };
        lower.clear(background);
        lower
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn background(&self) -> Style {
        self.background
    }

    pub fn print(&mut self, text: &str, style: Style) {
        for character in text.chars() {
            match character {
                '\n' => self.new_line(style.erased()),
                _ => self.push(Cell { character, style }),
            }
        }
    }

    pub fn new_line(&mut self, background: Style) {
        self.rows.push(Row { background, ..Row::default() });
    }

    /// Prints a line that is being typed, in place of the last `erased` characters, and gives the
    /// position of the cursor between its two halves.
    pub fn print_input(&mut self, erased: usize, before: &str, after: &str, style: Style) -> (usize, usize) {
        self.erase(erased);
        self.print(before, style);
        self.print(after, style);
        // Wrapping may have moved what came before the cursor, so count back from the end.
        let (mut row, mut behind) = (self.len() - 1, after.chars().count());
        while behind > self.rows[row].cells.len() {
            behind -= self.rows[row].cells.len();
            row -= 1;
        }
        (row, total_width(&self.rows[row].cells[..self.rows[row].cells.len() - behind]))
    }

    /// Takes back the last characters of the current line.
    pub fn erase(&mut self, count: usize) {
        for _ in 0..count {
            if self.last().cells.is_empty() && self.last().continues && self.len() > 1 {
                self.rows.pop();
            }
            let row = self.last();
            row.width -= row.cells.pop().map_or(0, |cell| width(cell.character));
        }
    }

    pub fn ends_with(&self, text: &str) -> bool {
        let shown = self.rows.iter().rev().flat_map(|row| row.cells.iter().rev());
        let shown = shown.take(text.chars().count()).flat_map(|cell| cell.character.to_lowercase());
        shown.eq(text.chars().rev().flat_map(char::to_lowercase))
    }

    pub fn cursor(&self) -> (usize, usize) {
        (self.len() - 1, self.rows[self.len() - 1].width)
    }

    pub fn clear(&mut self, background: Style) {
        if self.last().cells.is_empty() {
            self.rows.pop();
        }
        (self.top, self.background) = (self.len(), background);
        self.new_line(background);
        self.move_down_to(if self.from_bottom { self.height - 1 } else { self.split });
        self.mark_read();
    }

    pub fn split(&mut self, height: usize) {
        self.split = height;
        self.move_down_to(height);
    }

    pub fn mark_read(&mut self) {
        if self.len() > 2 * HISTORY {
            self.rows.drain(..HISTORY);
            self.top = self.top.saturating_sub(HISTORY);
        }
        self.unread = self.len() - 1;
    }

    /// The row at which to pause, if the unread text does not fit below the `covered` rows.
    pub fn end_of_page(&self, covered: usize) -> Option<usize> {
        let room = self.height.saturating_sub(covered);
        (room >= 2 && self.len() > self.unread + room).then(|| self.unread + room - 1)
    }

    pub fn turn_page(&mut self, covered: usize) {
        self.unread = self.end_of_page(covered).unwrap_or(self.unread);
    }

    /// Wraps everything afresh.
    pub fn resize(&mut self, columns: usize, height: usize) {
        (self.columns, self.height) = (columns, height);
        let (top, unread) = (self.top, self.unread);
        for (index, row) in mem::take(&mut self.rows).into_iter().enumerate() {
            if !row.continues || index == 0 {
                self.rows.push(Row { cells: Vec::new(), width: 0, ..row });
            }
            self.top = if index == top { self.len() - 1 } else { self.top };
            self.unread = if index == unread { self.len() - 1 } else { self.unread };
            row.cells.into_iter().for_each(|cell| self.push(cell));
        }
        self.move_down_to(self.split);
    }

    /// A copy of a screenful that ends `scrollback` rows before `end`, to which a prompt can be added.
    pub fn view(&self, end: usize, scrollback: usize) -> Lower {
        let end = end.saturating_sub(scrollback).max(1);
        let start = end.saturating_sub(self.height);
        let mut rows =
            self.rows[if scrollback == 0 { start.max(self.top.min(end - 1)) } else { start }..end].to_vec();
        if scrollback > 0 {
            rows.splice(..0, vec![Row::default(); self.height - rows.len()]);
        }
        Lower { rows, top: 0, unread: 0, ..*self }
    }

    /// Paints as many of the last rows as fit. `cursor` is a position among all the rows.
    pub fn paint(&self, picture: &mut Picture, cursor: Option<(usize, usize)>) {
        let hidden = self.len().saturating_sub(self.height);
        for (line, row) in self.rows[hidden..].iter().enumerate() {
            picture.fill(line, row.background);
            row.cells.iter().fold(0, |column, cell| picture.put(line, column, cell.character, cell.style));
        }
        picture.cursor = cursor.and_then(|(row, column)| Some((row.checked_sub(hidden)?, column)));
    }

    /// The rows of text, without the spaces at which they were wrapped.
    pub fn history(&self) -> impl Iterator<Item = &[Cell]> {
        let count = self.len() - usize::from(self.rows[self.len() - 1].cells.is_empty());
        self.rows[..count].iter().filter(|row| !row.padding).map(|row| {
            let shown = row.cells.iter().rposition(|cell| cell.character != ' ');
            &row.cells[..shown.map_or(0, |last| last + 1)]
        })
    }

    /// Spaces hang past the edge, so that wrapping loses nothing and can be done again.
    fn push(&mut self, cell: Cell) {
        let (columns, needed) = (self.columns, width(cell.character));
        let hangs = needed == 0 || (cell.character == ' ' && !cell.style.unwrapped);
        while !hangs && self.last().width > 0 && self.last().width + needed > columns {
            let row = self.last();
            let space = last_break(&row.cells, cell.character);
            let word = space.filter(|_| !cell.style.unwrapped).map_or(row.cells.len(), |space| space + 1);
            let cells = row.cells.split_off(word);
            let width = total_width(&cells);
            row.width -= width;
            let background = row.background;
            self.rows.push(Row { cells, width, background, continues: true, padding: false });
        }
        let row = self.last();
        row.cells.push(cell);
        row.width += needed;
    }

    /// Makes sure that the cursor is no higher than this row of the screen.
    fn move_down_to(&mut self, line: usize) {
        let missing = (self.top + line.min(self.height - 1)).saturating_sub(self.len() - 1);
        let padding = Row { background: self.background, padding: true, ..Row::default() };
        let last = self.len() - 1;
        self.rows.splice(last..last, vec![padding; missing]);
        if self.unread == last {
            self.unread += missing;
        }
    }

    fn last(&mut self) -> &mut Row {
        self.rows.last_mut().expect("there is always a row")
    }
}

/// The last space at which a row may end. French has spaces inside its quotation marks and before some stops, which are
/// used only if there is no other.
fn last_break(cells: &[Cell], next: char) -> Option<usize> {
    let character = |place: usize| cells.get(place).map_or(next, |cell| cell.character);
    let is_free = |&space: &usize| {
        // German opens a quotation with », so only one that stands alone is a closing mark.
        let closes = character(space + 1) == '»'
            && (space + 1 == cells.len() || !character(space + 2).is_alphanumeric());
        let opens = character(space.saturating_sub(1)) == '«' && (space < 2 || character(space - 2) == ' ');
        !(closes || opens || "?!:;".contains(character(space + 1)))
    };
    let mut spaces = (0..cells.len()).rev().filter(|&place| character(place) == ' ');
    spaces.clone().find(is_free).or_else(|| spaces.next())
}

fn total_width(cells: &[Cell]) -> usize {
    cells.iter().map(|cell| width(cell.character)).sum()
}
