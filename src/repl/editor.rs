//! What the line editor needs to know of the language: colours, brackets, names, and when an entry
//! is whole.

use std::borrow::Cow;
use std::cell::Cell;
use std::sync::{Arc, Mutex};

use anstream::ColorChoice;
use rustyline::Context;
use rustyline::completion::{Completer, FilenameCompleter};
use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::hint::Hinter;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use zlisp_compiler::live::{self, Part};
use zlisp_tools::repl::{command_names, is_unfinished, lisp_start};

pub struct Helper {
    names: Arc<Mutex<Vec<String>>>,
    is_coloured: bool,
    /// False once the entry has been accepted, so that no bracket stays marked.
    is_editing: Cell<bool>,
}

const PLAIN: &str = "0";
const BOLD: &str = "1";
const FAINT: &str = "2";
const GREEN: &str = "32";
const MAGENTA: &str = "35";
const CYAN: &str = "36";
const MATCHING: &str = "1;7";

impl Helper {
    pub fn new(names: Arc<Mutex<Vec<String>>>) -> Helper {
        let is_coloured = anstream::AutoStream::choice(&std::io::stdout()) != ColorChoice::Never;
        Helper { names, is_coloured, is_editing: Cell::new(true) }
    }
}

impl Validator for Helper {
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        Ok(if is_unfinished(context.input()) {
            ValidationResult::Incomplete
        } else {
            ValidationResult::Valid(None)
        })
    }
}

impl Completer for Helper {
    type Candidate = String;

    fn complete(&self, line: &str, cursor: usize, _: &Context) -> rustyline::Result<(usize, Vec<String>)> {
        let before = &line[..cursor];
        if before.starts_with(",save-test ") {
            let (start, files) = FilenameCompleter::new().complete_path(line, cursor)?;
            return Ok((start, files.into_iter().map(|file| file.replacement).collect()));
        }
        let commands = command_names().filter(|name| name.starts_with(before));
        if before.starts_with(',') && !before.contains(char::is_whitespace) {
            return Ok((0, commands.map(String::from).collect()));
        }
        let start =
            before.trim_end_matches(|c: char| !c.is_whitespace() && !"()[]{}\"'`,@".contains(c)).len();
        let (word, names) = (&before[start..], self.names.lock());
        let names = names.iter().flat_map(|names| names.iter()).filter(|name| name.starts_with(word));
        Ok((start, names.filter(|_| !word.is_empty()).cloned().collect()))
    }
}

impl Highlighter for Helper {
    fn highlight<'l>(&self, line: &'l str, cursor: usize) -> Cow<'l, str> {
        let Some(start) = lisp_start(line).filter(|_| self.is_coloured) else { return line.into() };
        let mut styles = vec![PLAIN; line.len()];
        styles[..start].fill(BOLD);
        let (lisp, styles_of_lisp) = (&line[start..], &mut styles[start..]);
        let mut brackets = None;
        for (range, part) in live::parts(lisp) {
            let style = match part {
                Part::Head => CYAN,
                Part::Constant => MAGENTA,
                Part::String => GREEN,
                Part::Comment => FAINT,
                _ => PLAIN,
            };
            styles_of_lisp[range.clone()].fill(style);
            let is_at_an_end = [range.start, range.end].map(|end| start + end).contains(&cursor);
            if part == Part::Form && is_at_an_end && !live::is_unfinished(&lisp[range.clone()]) {
                brackets.get_or_insert([range.start, range.end - 1]);
            }
        }
        for index in brackets.into_iter().flatten().filter(|_| self.is_editing.get()) {
            styles_of_lisp[index] = MATCHING;
        }
        let (mut coloured, mut current) = (String::new(), PLAIN);
        for (index, character) in line.char_indices() {
            if std::mem::replace(&mut current, styles[index]) != current {
                coloured += &format!("\x1b[0;{current}m");
            }
            coloured.push(character);
        }
        (coloured + "\x1b[0m").into()
    }

    fn highlight_prompt<'b, 's: 'b, 'p: 'b>(&'s self, prompt: &'p str, _: bool) -> Cow<'b, str> {
        if self.is_coloured { format!("\x1b[{BOLD}m{prompt}\x1b[0m").into() } else { prompt.into() }
    }

    fn highlight_char(&self, _: &str, _: usize, kind: CmdKind) -> bool {
        self.is_editing.set(kind != CmdKind::ForcedRefresh);
        self.is_coloured
    }
}

impl Hinter for Helper {
    type Hint = String;
}

impl rustyline::Helper for Helper {}
