//! Playing in a terminal.
//!
//! The picture is made afresh from the lower window, the line being typed and the story's upper
//! window whenever something changes, so resizing and scrolling back need nothing of their own.

mod console;
mod editor;
mod lower;
mod picture;

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use zlisp_vm::{Key, LineRequest, Machine, Options, Output, Style};

use super::{Interface, Reply};
use console::{Console, Input};
use editor::Editor;
use lower::Lower;
use picture::Picture;

pub struct Terminal {
    console: Console,
    lower: Lower,
    editor: Editor,
    /// How many rows the player has scrolled back.
    scrollback: usize,
    /// Whether the story has used the screen at all. Until then the terminal is left alone.
    used: bool,
    /// What had been typed when a timer struck. It stays on the screen if the story prints.
    interrupted: String,
}

/// What is drawn at the cursor.
#[derive(Clone, Copy)]
enum Prompt {
    Busy,
    Key,
    /// The line being typed, in place of this many characters that the story preloaded.
    Line(usize),
    /// A line that the interpreter asked for, which is always in the lower window.
    Answer,
    /// The lower window is shown only up to this row.
    More(usize),
}

impl Terminal {
    pub fn is_available() -> bool {
        let dumb = std::env::var_os("TERM").is_some_and(|name| name == "dumb");
        io::stdin().is_terminal() && io::stdout().is_terminal() && !dumb
    }

    /// Also describes the terminal in `options`.
    pub fn new(version: u8, options: &mut Options) -> Terminal {
        let console = Console::new();
        (options.columns, options.rows) = console.size();
        options.timers = true;
        options.colours = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        let lower = Lower::new(options.columns.into(), options.rows.into(), version <= 4);
        Terminal {
            console,
            lower,
            editor: Editor::default(),
            scrollback: 0,
            used: false,
            interrupted: String::new(),
        }
    }

    /// Shows unread text a screenful at a time. Gives false if the player has left.
    fn page(&mut self, machine: &mut Machine) -> io::Result<bool> {
        while let Some(end) = self.lower.end_of_page(machine.screen().rows().len()) {
            match self.next_key(machine, Prompt::More(end), None)? {
                Input::Leave => return Ok(false),
                Input::Key(KeyEvent { code: KeyCode::Esc, .. }) => self.lower.mark_read(),
                // The size may have changed while waiting.
                _ => self.lower.turn_page(machine.screen().rows().len()),
            }
        }
        Ok(true)
    }

    /// Waits for a key, and meanwhile deals with resizing and scrolling back.
    fn next_key(
        &mut self,
        machine: &mut Machine,
        mut prompt: Prompt,
        deadline: Option<Instant>,
    ) -> io::Result<Input> {
        loop {
            self.draw(machine, prompt)?;
            let page =
                usize::from(self.console.size().1).saturating_sub(machine.screen().height() + 1).max(1);
            match self.console.wait(deadline)? {
                Input::Redraw => {
                    self.fit(machine);
                    if let Prompt::More(end) = &mut prompt {
                        *end =
                            self.lower.end_of_page(machine.screen().rows().len()).unwrap_or(self.lower.len());
                    }
                }
                Input::Key(KeyEvent { code: KeyCode::PageUp, .. }) => {
                    self.scrollback = (self.scrollback + page).min(self.lower.len().saturating_sub(page));
                }
                Input::Key(KeyEvent { code: KeyCode::PageDown, .. }) => {
                    self.scrollback = self.scrollback.saturating_sub(page);
                }
                Input::TimeOut => return Ok(Input::TimeOut),
                input => {
                    self.scrollback = 0;
                    return Ok(input);
                }
            }
        }
    }

    fn fit(&mut self, machine: &mut Machine) {
        let (columns, rows) = self.console.size();
        machine.resize(columns, rows);
        self.lower.resize(columns.into(), rows.into());
    }

    fn draw(&mut self, machine: &Machine, prompt: Prompt) -> io::Result<()> {
        let screen = machine.screen();
        let (columns, rows) = self.console.size();
        let mut picture = Picture::new(columns.into(), rows.into(), self.lower.background());
        let upper_cursor = screen.cursor().filter(|_| matches!(prompt, Prompt::Key | Prompt::Line(_)));

        let end = if let Prompt::More(end) = prompt { end } else { self.lower.len() };
        let mut view = self.lower.view(end, self.scrollback);
        let (before, after) = self.editor.halves();
        let cursor = match prompt {
            Prompt::Busy => None,
            Prompt::More(_) => {
                let mut reverse = Style::default();
                reverse.reverse = true;
                view.new_line(self.lower.background());
                view.print("[MORE]", reverse);
                Some(view.cursor())
            }
            _ if upper_cursor.is_some() || self.scrollback > 0 => None,
            Prompt::Key => Some(view.cursor()),
            Prompt::Line(preloaded) => Some(view.print_input(preloaded, &before, &after, screen.style())),
            Prompt::Answer => Some(view.print_input(0, &before, &after, Style::default())),
        };
        view.paint(&mut picture, cursor);

        for (row, cells) in screen.rows().iter().enumerate() {
            cells.iter().fold(0, |column, cell| match cell {
                Some(cell) => picture.put(row, column, cell.character, cell.style),
                None => column + 1,
            });
        }
        if let Some((row, mut column)) = upper_cursor {
            if let Prompt::Line(preloaded) = prompt {
                let start = column.saturating_sub(preloaded);
                picture.print(row, start, &" ".repeat(preloaded), screen.style());
                column = picture.print(row, start, &before, screen.style());
                picture.print(row, column, &after, screen.style());
            }
            picture.cursor = Some((row, column));
        }
        self.console.draw(picture)
    }
}

impl Interface for Terminal {
    fn show(&mut self, output: Output) -> io::Result<()> {
        self.used = true;
        match output {
            Output::Text(text, style) => {
                self.lower.print(&(std::mem::take(&mut self.interrupted) + &text), style)
            }
            Output::Echo { erased, text, style } => {
                self.lower.erase(erased);
                self.lower.mark_read();
                self.lower.print(&text, style);
            }
            Output::Clear(background) => self.lower.clear(background),
            Output::Split(height) => self.lower.split(height),
            Output::Bell => self.console.bell()?,
            _ => {}
        }
        Ok(())
    }

    fn keep_up(&mut self, machine: &mut Machine) -> io::Result<bool> {
        if !self.used {
            return Ok(true);
        }
        if !self.page(machine)? {
            return Ok(false);
        }
        self.draw(machine, Prompt::Busy)?;
        Ok(!self.console.player_has_left()?)
    }

    fn read_line(&mut self, machine: &mut Machine, request: &LineRequest) -> io::Result<Reply> {
        self.interrupted.clear();
        if !request.resumed {
            self.editor.begin(&request.preloaded, request.max_length);
        }
        if machine.screen().cursor().is_none() && !self.lower.ends_with(&request.preloaded) {
            self.lower.print(&request.preloaded, machine.screen().style());
        }
        if !self.page(machine)? {
            return Ok(Reply::End);
        }
        let prompt = Prompt::Line(request.preloaded.chars().count());
        let deadline = request.timeout.map(|timeout| Instant::now() + timeout);
        loop {
            let input = self.next_key(machine, prompt, deadline)?;
            self.lower.mark_read();
            match input {
                Input::Key(event) if self.editor.is_end_of_input(event) => return Ok(Reply::End),
                Input::Key(event) => match story_key(event).filter(|&key| machine.ends_line(key)) {
                    Some(key) => return Ok(Reply::Line(self.editor.finish(), key)),
                    None => self.editor.press(event),
                },
                Input::TimeOut => {
                    if machine.screen().cursor().is_none() {
                        let (before, after) = self.editor.halves();
                        self.interrupted =
                            (before + &after).strip_prefix(&request.preloaded).unwrap_or_default().to_owned();
                    }
                    return Ok(Reply::TimeOut);
                }
                _ => return Ok(Reply::End),
            }
        }
    }

    fn read_key(&mut self, machine: &mut Machine, timeout: Option<Duration>) -> io::Result<Reply> {
        if !self.page(machine)? {
            return Ok(Reply::End);
        }
        let deadline = timeout.map(|timeout| Instant::now() + timeout);
        loop {
            let input = self.next_key(machine, Prompt::Key, deadline)?;
            self.lower.mark_read();
            match input {
                Input::Key(event) => match story_key(event) {
                    Some(key) => return Ok(Reply::Key(key)),
                    None => continue,
                },
                Input::TimeOut => return Ok(Reply::TimeOut),
                _ => return Ok(Reply::End),
            }
        }
    }

    fn ask(&mut self, machine: &mut Machine, question: &str) -> io::Result<Option<String>> {
        self.lower.print(question, Style::default());
        self.lower.mark_read();
        let commands = std::mem::take(&mut self.editor);
        self.editor.begin("", usize::MAX);
        let answer = loop {
            match self.next_key(machine, Prompt::Answer, None)? {
                Input::Key(event) => match story_key(event) {
                    Some(Key::Enter) => break Some(self.editor.finish()),
                    Some(Key::Escape) => break None,
                    _ => self.editor.press(event),
                },
                _ => break None,
            }
        };
        self.editor = commands;
        self.lower.print(&format!("{}\n", answer.as_deref().unwrap_or_default()), Style::default());
        Ok(answer)
    }
}

impl Drop for Terminal {
    /// Leaves the text of the game in the terminal's own scrollback.
    fn drop(&mut self) {
        // There is nobody to tell if the terminal has gone.
        _ = self.console.close(self.lower.history());
    }
}

fn story_key(event: KeyEvent) -> Option<Key> {
    Some(match event.code {
        KeyCode::Char('j') if event.modifiers == KeyModifiers::CONTROL => Key::Enter,
        KeyCode::Char('h') if event.modifiers == KeyModifiers::CONTROL => Key::Backspace,
        KeyCode::Char(_) => Key::Character(editor::typed(event)?),
        KeyCode::Enter => Key::Enter,
        KeyCode::Backspace | KeyCode::Delete => Key::Backspace,
        KeyCode::Esc => Key::Escape,
        KeyCode::Up => Key::Up,
        KeyCode::Down => Key::Down,
        KeyCode::Left => Key::Left,
        KeyCode::Right => Key::Right,
        KeyCode::F(number @ 1..=12) => Key::Function(number),
        _ => return None,
    })
}
