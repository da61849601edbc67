//! What a story has shown, in the terms of the published page, which draws it.

use std::sync::Arc;

use anyhow::{Result, ensure};
use serde::Serialize;
use serde_json::{Value, json};
use zlisp_vm::{Colour, Key, Output, Stop, Style};

use crate::play::{Host, Player, ensure_not_endless};

/// Some text, an echo of the player's typing, or a clearing of the window.
#[derive(Serialize)]
pub struct Piece {
    kind: &'static str,
    text: String,
    style: String,
    erased: usize,
}

/// Takes down one reply, and stops it if it goes on for too long.
pub struct Camera {
    host: Arc<dyn super::Host>,
    pub pieces: Vec<Piece>,
    pub warnings: Vec<String>,
    instructions: u64,
    printed: usize,
}

/// The page could not draw a longer reply without a wait. Each piece counts for a few bytes more than its text.
const MOST_SHOWN: usize = 200_000;
const PIECE_WEIGHT: usize = 20;

impl Camera {
    pub fn new(host: Arc<dyn super::Host>) -> Camera {
        Camera { host, pieces: Vec::new(), warnings: Vec::new(), instructions: 0, printed: 0 }
    }

    pub fn text(&self) -> String {
        self.pieces.iter().map(|piece| piece.text.as_str()).collect()
    }

    fn add(&mut self, kind: &'static str, text: String, style: Style, erased: usize) {
        let is_over = self.printed + PIECE_WEIGHT * self.pieces.len() > MOST_SHOWN;
        self.printed += text.len();
        let (style, text) = (look(style), text[..text.floor_char_boundary(MOST_SHOWN)].to_owned());
        match self.pieces.last_mut() {
            Some(last) if is_over && last.kind == "cut" => {}
            _ if is_over => {
                self.pieces.push(Piece { kind: "cut", text: " […]\n".into(), style, erased: 0 })
            }
            Some(last) if kind == "text" && last.kind == kind && last.style == style => last.text += &text,
            _ => self.pieces.push(Piece { kind, text, style, erased }),
        }
    }
}

impl Host for Camera {
    fn print(&mut self, text: &str) {
        self.add("text", text.into(), Style::default(), 0);
    }

    fn show(&mut self, output: Output) {
        match output {
            Output::Text(text, style) => self.add("text", text, style, 0),
            Output::Echo { erased, text, style } => self.add("echo", text, style, erased),
            Output::Clear(style) => self.add("clear", String::new(), style, 0),
            _ => {}
        }
    }

    fn value(&mut self, value: &str) {
        let is_mid_line = self.pieces.last().is_some_and(|last| !last.text.ends_with('\n'));
        self.print(&format!("{}{value}\n", if is_mid_line { "\n" } else { "" }));
    }

    fn warn(&mut self, warning: &str) {
        self.warnings.push(warning.into());
    }

    fn go_on(&mut self, instructions: u64) -> Result<()> {
        self.instructions += instructions;
        ensure!(!self.host.should_stop(), "it was stopped");
        ensure_not_endless(self.instructions, self.printed)
    }
}

/// What the story is waiting for.
pub fn stop(player: &mut Player) -> Value {
    let timeout = player.timeout().unwrap_or_default().as_millis() as u32;
    match player.request() {
        Stop::Line(line) => {
            let ends_line =
                |&code: &u8| Key::with_code(code).is_some_and(|key| player.machine.ends_line(key));
            let terminators: String = (129..=154).filter(ends_line).map(char::from).collect();
            json!({
                "kind": "line",
                "timeout": timeout,
                "preloaded": line.preloaded,
                "maxLength": line.max_length,
                "terminators": terminators,
                "resumed": line.resumed,
            })
        }
        Stop::Key { .. } => json!({ "kind": "key", "timeout": timeout }),
        _ => json!({ "kind": "quit" }),
    }
}

/// The runs of each row of the status line and the upper window.
pub fn screen(player: &Player) -> Vec<Vec<Value>> {
    let mut rows = Vec::new();
    for row in player.machine.screen().rows() {
        let style_of = |cell: &Option<_>| cell.map_or(Style::default(), |cell: zlisp_vm::Cell| cell.style);
        let mut runs = Vec::new();
        for run in row.chunk_by(|a, b| style_of(a) == style_of(b)) {
            let text: String = run.iter().map(|cell| cell.map_or(' ', |cell| cell.character)).collect();
            runs.push(json!({ "text": text, "style": look(style_of(&run[0])) }));
        }
        rows.push(runs);
    }
    rows
}

/// As `web/src/report.rs` writes a style.
fn look(style: Style) -> String {
    let mut look = String::new();
    for (is_on, flag) in
        [(style.reverse, 'r'), (style.bold, 'b'), (style.italic, 'i'), (style.fixed_pitch, 'f')]
    {
        look.extend(is_on.then_some(flag));
    }
    for colour in [style.foreground, style.background] {
        look += &match colour {
            Colour::Default => ",".into(),
            Colour::Rgb(red, green, blue) => format!(",#{red:02x}{green:02x}{blue:02x}"),
            named => format!(",{named:?}"),
        };
    }
    look
}
