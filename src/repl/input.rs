//! Entries from the line editor or from a pipe, each as many lines as its forms need.

use std::io::{self, BufRead};
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{env, thread};

use anyhow::Result;
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Editor, ExternalPrinter};
use zlisp_tools::repl::{Sitting, is_unfinished};

use super::editor::Helper;

const PROMPT: &str = "zlisp> ";
const HISTORY_LENGTH: usize = 1000;

pub struct Input {
    /// Nothing is read until it is asked for, so that the prompt follows the last answer.
    requests: Sender<()>,
    entries: Receiver<Result<String>>,
    printer: Option<Box<dyn ExternalPrinter>>,
    /// What the line editor completes, if there is one.
    names: Option<Arc<Mutex<Vec<String>>>>,
    has_names: bool,
}

impl Input {
    pub fn start(is_interactive: bool, may_be_interrupted: bool) -> Result<Input> {
        let ((requests, requested), (sender, entries)) = (mpsc::channel(), mpsc::channel());
        let mut input = Input { requests, entries, printer: None, names: None, has_names: false };
        let mut read: Box<dyn FnMut() -> Result<Option<String>> + Send> = Box::new(from_pipe);
        if is_interactive {
            let config =
                Config::builder().completion_type(CompletionType::List).max_history_size(HISTORY_LENGTH)?;
            let mut editor = Editor::with_config(config.build())?;
            editor.set_helper(Some(Helper::new(input.names.insert(Arc::default()).clone())));
            // There is no history the first time, and the REPL is of use without one.
            _ = history_file().map(|file| editor.load_history(&file));
            if may_be_interrupted && let Ok(printer) = editor.create_external_printer() {
                input.printer = Some(Box::new(printer));
            }
            read = Box::new(move || from_editor(&mut editor));
        }
        thread::spawn(move || {
            while let Some(entry) = requested.recv().ok().and_then(|()| read().transpose()) {
                _ = sender.send(entry);
            }
        });
        Ok(input)
    }

    pub fn request(&mut self, sitting: &mut Sitting) {
        // The first names are found before the prompt shows, and later ones while the user types.
        if !self.has_names {
            self.learn(sitting);
        }
        _ = self.requests.send(());
        self.learn(sitting);
    }

    pub fn next(&self, patience: Duration) -> Result<Result<String>, RecvTimeoutError> {
        self.entries.recv_timeout(patience)
    }

    /// Brings the names for completion up to date.
    pub fn learn(&mut self, sitting: &mut Sitting) {
        if !sitting.has_new_names() {
            return;
        }
        // The lock is taken first, so that a completion waits for the new names.
        if let Some(Ok(mut names)) = self.names.as_ref().map(|names| names.lock()) {
            *names = sitting.names();
            self.has_names = true;
        }
    }

    /// Prints above the line that is being edited, if there is one.
    pub fn printer(&mut self) -> Option<&mut Box<dyn ExternalPrinter>> {
        self.printer.as_mut()
    }
}

fn from_editor(editor: &mut Editor<Helper, FileHistory>) -> Result<Option<String>> {
    let entry = match editor.readline(PROMPT) {
        Ok(entry) => entry,
        Err(ReadlineError::Interrupted) => return Ok(Some(String::new())),
        Err(ReadlineError::Eof) => return Ok(None),
        Err(error) => return Err(error.into()),
    };
    if editor.add_history_entry(entry.trim_end())? {
        _ = history_file().map(|file| editor.append_history(&file));
    }
    Ok(Some(entry))
}

fn from_pipe() -> Result<Option<String>> {
    let (mut entry, mut stdin) = (String::new(), io::stdin().lock());
    loop {
        let mut line = Vec::new();
        if stdin.read_until(b'\n', &mut line)? == 0 {
            return Ok(Some(entry).filter(|entry| !entry.is_empty()));
        }
        entry += String::from_utf8_lossy(&line).trim_start_matches('\u{feff}');
        if !is_unfinished(&entry) {
            return Ok(Some(entry));
        }
    }
}

fn history_file() -> Option<PathBuf> {
    env::var_os("ZLISP_HISTORY").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".zlisp_history")))
}
