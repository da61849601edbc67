//! The language server, with the engine as its editor. The page only asks questions, so it need not know what
//! an engine has been told.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Result, anyhow, bail};
use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};
use zlisp_compiler::Loader;
use zlisp_compiler::index::Index;

use super::folder::{Folder, name_of};
use crate::formatting::Formatter;
use crate::ide::{self, Server, places};
use crate::{manual, project};

/// The folders in which the server sees the game's files and the libraries'.
const GAME: &str = "/game/";
const LIBRARY: &str = "/library/";

pub struct Editor {
    server: Server,
    folder: Rc<RefCell<Arc<Folder>>>,
    open: BTreeSet<String>,
}

struct Saved {
    folder: Rc<RefCell<Arc<Folder>>>,
    host: Arc<dyn super::Host>,
}

impl Editor {
    pub fn new(folder: Arc<Folder>) -> Editor {
        let host = folder.host.clone();
        let folder = Rc::new(RefCell::new(folder));
        let mut server = Server::new(Saved { folder: folder.clone(), host });
        let params = json!({ "capabilities": {}, "rootUri": places::uri_of(GAME.as_ref()) });
        server.receive(Request::new(0.into(), "initialize".into(), params).into());
        Editor { server, folder, open: BTreeSet::new() }
    }

    /// Errors are sought in the stories of the files that are `open`.
    pub fn catch_up(&mut self, folder: &Arc<Folder>, open: &[String]) {
        let earlier = self.folder.replace(folder.clone());
        let open: BTreeSet<String> = open.iter().filter(|name| folder.file(name).is_ok()).cloned().collect();
        let was_open = std::mem::replace(&mut self.open, open.clone());
        let changed: BTreeSet<_> = folder.differences(&earlier).collect();
        let uri = |name: &str| places::uri_of(format!("{GAME}{name}").as_ref());

        for name in was_open.difference(&open) {
            self.notify("textDocument/didClose", json!({ "textDocument": { "uri": uri(name) } }));
        }
        for name in open.iter().filter(|&name| !was_open.contains(name) || changed.contains(name.as_str())) {
            let document = json!({ "uri": uri(name), "text": folder.file(name).unwrap_or_default() });
            self.notify("textDocument/didOpen", json!({ "textDocument": document }));
        }
        if changed.iter().any(|&name| !open.contains(name) && project::is_source(name.as_ref())) {
            self.notify("workspace/didChangeWatchedFiles", json!({}));
        }
    }

    pub fn ask(&mut self, method: String, params: Value) -> Result<Value> {
        match self.server.receive(Request::new(0.into(), method, params).into()).pop() {
            Some(Message::Response(response)) => response.response_result.map_err(|it| anyhow!(it.message)),
            _ => bail!("the language server gave no answer"),
        }
    }

    /// Takes one step, so that the page can put a question or an edit before the next.
    pub fn diagnose(&mut self) -> Value {
        let mut lists = Vec::new();
        for message in self.server.diagnose() {
            if let Message::Notification(notification) = message {
                lists.push(notification.params);
            }
        }
        let next = match self.server.has_stale_diagnostics() {
            true if self.server.next_diagnosis_is_slow() => "slow",
            true => "quick",
            false => "none",
        };
        json!({ "lists": lists, "next": next })
    }

    fn notify(&mut self, method: &str, params: Value) {
        self.server.receive(Notification::new(method.into(), params).into());
    }
}

/// The forms whose later lines go two spaces in, and not under their first argument. The formatter is asked, so
/// that typing and tidying agree.
pub fn body_forms(loader: &dyn Loader) -> Vec<String> {
    let index = Index::of_libraries(&manual::libraries(loader), loader);
    let formatter = Formatter::of(&index);
    let mut names = Vec::new();
    for form in manual::forms(&index) {
        let sample = formatter.format("", &format!("[({} a\nb)]", form.name));
        if sample.is_ok_and(|sample| sample.contains("\n   b")) {
            names.push(form.name);
        }
    }
    names
}

impl ide::Host for Saved {
    fn loader(&self) -> &dyn Loader {
        self
    }

    fn sources_in(&self, folder: &Path, depth: usize) -> Vec<PathBuf> {
        let mut sources: Vec<PathBuf> =
            self.folder.borrow().names().map(|name| format!("{GAME}{name}").into()).collect();
        let is_within =
            |path: &Path| path.strip_prefix(folder).is_ok_and(|it| it.components().count() <= depth);
        sources.retain(|path| project::is_source(path) && is_within(path));
        sources
    }

    fn library_copy(&self, name: &str, _: &str) -> PathBuf {
        format!("{LIBRARY}{name}").into()
    }

    fn is_library_folder(&self, folder: &Path) -> bool {
        folder == Path::new(LIBRARY)
    }
}

impl Loader for Saved {
    fn library(&self, path: &str) -> Option<&str> {
        self.host.libraries().library(path)
    }

    fn file(&self, path: &str) -> Result<String, String> {
        let path = name_of(path);
        self.folder.borrow().file(path.strip_prefix(GAME).unwrap_or(&path))
    }

    fn library_names(&self) -> Vec<String> {
        self.host.libraries().library_names()
    }
}
