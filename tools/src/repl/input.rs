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

use super::editor::{Helper, is_unfinished};
use crate::live::{Live, Source};

const PROMPT: &str = "zlisp> ";
const HISTORY_LENGTH: usize = 1000;

pub struct Input {
    /// Nothing is read until it is asked for, so that the prompt follows the last answer.
    requests: Sender<()>,
    entries: Receiver<Result<String>>,
    printer: Option<Box<dyn ExternalPrinter>>,
    /// What the line editor completes, if there is one.
    names: Option<Arc<Mutex<Vec<String>>>>,
    names_from: Option<Source>,
}

impl Input {
    pub fn start(is_interactive: bool, may_be_interrupted: bool) -> Result<Input> {
        let ((requests, requested), (sender, entries)) = (mpsc::channel(), mpsc::channel());
        let mut input = Input { requests, entries, printer: None, names: None, names_from: None };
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

    pub fn request(&mut self, live: &Live) {
        // The first names are found before the prompt shows, and later ones while the user types.
        if self.names_from.is_none() {
            self.learn(live);
        }
        _ = self.requests.send(());
        self.learn(live);
    }

    pub fn next(&self, patience: Duration) -> Result<Result<String>, RecvTimeoutError> {
        self.entries.recv_timeout(patience)
    }

    /// Brings the names for completion up to date.
    pub fn learn(&mut self, live: &Live) {
        let source = live.source();
        let is_known = self.names_from.as_ref().is_some_and(|known| known.is_same(source));
        let Some(Ok(mut names)) = self.names.as_ref().filter(|_| !is_known).map(|names| names.lock()) else {
            return;
        };
        let index = source.index();
        let visible =
            index.visible.iter().map(|&id| &index.definitions[id]).filter(|it| !it.sort.is_comptime());
        let keywords = index.keywords.iter().map(|keyword| format!(":{keyword}"));
        *names =
            visible.map(|it| it.name.clone()).chain(keywords).filter(|name| !name.contains('%')).collect();
        names.sort();
        names.dedup();
        self.names_from = Some(source.clone());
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
