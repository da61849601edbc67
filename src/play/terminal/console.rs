//! The terminal itself: its modes, its keys, and drawing only what has changed.

use std::collections::VecDeque;
use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Once};
use std::time::{Duration, Instant};

use crossterm::event::{self, Event, KeyCode, KeyEvent, KeyModifiers};
use crossterm::style::{Attribute, Color, Print, SetAttribute, SetBackgroundColor, SetForegroundColor};
use crossterm::terminal::{
    self, DisableLineWrap, EnableLineWrap, EnterAlternateScreen, LeaveAlternateScreen,
};
use crossterm::{cursor, execute, queue};
use zlisp_vm::{Cell, Colour, Style};

use super::picture::{Glyph, Picture};

pub struct Console {
    size: (u8, u8),
    /// What is on the screen, as far as is known.
    shown: Vec<Vec<Glyph>>,
    /// What happened while the story was busy.
    waiting: VecDeque<Input>,
    /// Set by Ctrl-C, and by a signal to end.
    left: Arc<AtomicBool>,
}

pub enum Input {
    Key(KeyEvent),
    /// The screen must be drawn again, perhaps at a new size.
    Redraw,
    TimeOut,
    Leave,
}

/// Whether the terminal is in raw mode and on its alternate screen. The panic hook needs it too.
static TAKEN_OVER: AtomicBool = AtomicBool::new(false);

/// How long a signal may go unnoticed.
const SIGNAL_DELAY: Duration = Duration::from_millis(100);

impl Console {
    pub fn new() -> Console {
        Console { size: measure(), shown: Vec::new(), waiting: VecDeque::new(), left: Arc::default() }
    }

    /// Columns and rows.
    pub fn size(&self) -> (u8, u8) {
        self.size
    }

    pub fn wait(&mut self, deadline: Option<Instant>) -> io::Result<Input> {
        loop {
            if self.left.load(Ordering::Relaxed) {
                return Ok(Input::Leave);
            }
            if let Some(input) = self.waiting.pop_front() {
                if let Input::Redraw = input {
                    (self.size, self.shown) = (measure(), Vec::new());
                }
                return Ok(input);
            }
            let left =
                deadline.map_or(SIGNAL_DELAY, |deadline| deadline.saturating_duration_since(Instant::now()));
            if !self.receive(left.min(SIGNAL_DELAY))? && left.is_zero() {
                return Ok(Input::TimeOut);
            }
        }
    }

    /// Looks for Ctrl-C without waiting, and keeps the other keys for later.
    pub fn player_has_left(&mut self) -> io::Result<bool> {
        while self.receive(Duration::ZERO)? {}
        Ok(self.left.load(Ordering::Relaxed))
    }

    pub fn draw(&mut self, picture: Picture) -> io::Result<()> {
        self.take_over()?;
        let mut out = Vec::new();
        for (index, row) in picture.rows.iter().enumerate() {
            if self.shown.get(index) != Some(row) {
                // Clearing first leaves nothing stale where the terminal thinks a character narrower.
                queue!(
                    out,
                    cursor::Hide,
                    cursor::MoveTo(0, index as u16),
                    terminal::Clear(terminal::ClearType::CurrentLine)
                )?;
                for run in row.chunk_by(|a, b| a.style == b.style) {
                    let text: String = run.iter().map(|glyph| glyph.text.as_str()).collect();
                    write_styled(&mut out, &text, run[0].style)?;
                }
            }
        }
        match picture.cursor {
            Some((row, column)) => queue!(out, cursor::MoveTo(column as u16, row as u16), cursor::Show)?,
            None => queue!(out, cursor::Hide)?,
        }
        self.shown = picture.rows;
        send(&out)
    }

    pub fn bell(&mut self) -> io::Result<()> {
        send(b"\x07")
    }

    /// Gives the terminal back as it was found, and prints some lines on it.
    pub fn close<'a>(&mut self, lines: impl Iterator<Item = &'a [Cell]>) -> io::Result<()> {
        give_back()?;
        let mut out = Vec::new();
        for line in lines {
            for run in line.chunk_by(|a, b| a.style == b.style) {
                let text: String = run.iter().map(|cell| cell.character).collect();
                write_styled(&mut out, &text, run[0].style)?;
            }
            out.push(b'\n');
        }
        send(&out)
    }

    fn take_over(&mut self) -> io::Result<()> {
        static HOOKS: Once = Once::new();
        HOOKS.call_once(|| {
            let report = std::panic::take_hook();
            std::panic::set_hook(Box::new(move |panic| {
                _ = give_back();
                report(panic);
            }));
            std::thread::spawn(exit_on_hang_up);
            #[cfg(unix)]
            for &signal in [signal_hook::consts::SIGHUP].iter().chain(signal_hook::consts::TERM_SIGNALS) {
                // The second one kills at once, in case the first found the program stuck.
                _ = signal_hook::flag::register_conditional_default(signal, self.left.clone());
                _ = signal_hook::flag::register(signal, self.left.clone());
            }
        });
        if !TAKEN_OVER.swap(true, Ordering::Relaxed) {
            terminal::enable_raw_mode()?;
            // Resizes are noticed only from the first poll onwards.
            event::poll(Duration::ZERO)?;
            execute!(io::stdout(), EnterAlternateScreen, DisableLineWrap)?;
            self.shown.clear();
            if measure() != self.size {
                self.waiting.push_back(Input::Redraw);
            }
        }
        Ok(())
    }

    /// Waits for one event, and says whether there was one.
    fn receive(&mut self, timeout: Duration) -> io::Result<bool> {
        if !event::poll(timeout)? {
            return Ok(false);
        }
        match event::read()? {
            Event::Resize(..) => self.waiting.push_back(Input::Redraw),
            Event::Key(key) if !key.is_release() => match (key.code, key.modifiers) {
                (KeyCode::Char('c'), KeyModifiers::CONTROL) => self.left.store(true, Ordering::Relaxed),
                (KeyCode::Char('l'), KeyModifiers::CONTROL) => self.waiting.push_back(Input::Redraw),
                #[cfg(unix)]
                (KeyCode::Char('z'), KeyModifiers::CONTROL) => {
                    give_back()?;
                    signal_hook::low_level::raise(signal_hook::consts::SIGTSTP)?;
                    self.take_over()?;
                    self.waiting.push_back(Input::Redraw);
                }
                _ => self.waiting.push_back(Input::Key(key)),
            },
            _ => {}
        }
        Ok(true)
    }
}

/// When the terminal closes, crossterm tries to read it for ever, and no flag is looked at again.
fn exit_on_hang_up() {
    while io::stdin().is_terminal() {
        std::thread::sleep(SIGNAL_DELAY);
    }
    std::process::exit(0);
}

fn give_back() -> io::Result<()> {
    if !TAKEN_OVER.swap(false, Ordering::Relaxed) {
        return Ok(());
    }
    let screen = execute!(io::stdout(), EnableLineWrap, LeaveAlternateScreen, cursor::Show);
    terminal::disable_raw_mode().and(screen)
}

/// The header has a byte for each, and 255 rows would mean that there is no limit.
fn measure() -> (u8, u8) {
    let known = terminal::size().ok().filter(|&(columns, rows)| columns > 0 && rows > 0);
    known.map_or((80, 24), |(columns, rows)| (columns.min(255) as u8, rows.min(254) as u8))
}

fn send(bytes: &[u8]) -> io::Result<()> {
    let mut out = io::stdout().lock();
    out.write_all(bytes)?;
    out.flush()
}

fn write_styled(out: &mut Vec<u8>, text: &str, style: Style) -> io::Result<()> {
    let start = out.len();
    // Colours go first: under NO_COLOR they are written as codes that clear every attribute.
    if let Some(colour) = terminal_colour(style.foreground) {
        queue!(out, SetForegroundColor(colour))?;
    }
    if let Some(colour) = terminal_colour(style.background) {
        queue!(out, SetBackgroundColor(colour))?;
    }
    let attributes = [
        (style.reverse, Attribute::Reverse),
        (style.bold, Attribute::Bold),
        (style.italic, Attribute::Italic),
    ];
    for (_, attribute) in attributes.into_iter().filter(|&(on, _)| on) {
        queue!(out, SetAttribute(attribute))?;
    }
    let plain = out.len() == start;
    queue!(out, Print(text))?;
    if plain { Ok(()) } else { queue!(out, SetAttribute(Attribute::Reset)) }
}

fn terminal_colour(colour: Colour) -> Option<Color> {
    Some(match colour {
        Colour::Default => return None,
        Colour::Black => Color::Black,
        Colour::Red => Color::DarkRed,
        Colour::Green => Color::DarkGreen,
        Colour::Yellow => Color::DarkYellow,
        Colour::Blue => Color::DarkBlue,
        Colour::Magenta => Color::DarkMagenta,
        Colour::Cyan => Color::DarkCyan,
        Colour::White => Color::Grey,
        Colour::Rgb(r, g, b) => Color::Rgb { r, g, b },
    })
}
