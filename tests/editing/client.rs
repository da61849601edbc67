//! A small client of `zlisp lsp`, in a folder of its own.

use std::collections::BTreeMap;
use std::fs;
use std::io::BufReader;
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Stdio};

use lsp_server::Message;
use serde_json::{Value, json};
use support::zlisp;
use tempfile::TempDir;

use super::write_files;

pub struct Client {
    server: Child,
    answers: BufReader<ChildStdout>,
    pub folder: TempDir,
    /// The open files, by name.
    texts: BTreeMap<String, String>,
}

impl Client {
    /// Saves the files, and opens none.
    pub fn with(files: &[(&str, &str)]) -> Client {
        Client::started(files, &[], json!({}))
    }

    pub fn started(files: &[(&str, &str)], flags: &[&str], capabilities: Value) -> Client {
        let folder = TempDir::with_prefix("story").unwrap();
        write_files(folder.path(), files);
        let mut server =
            zlisp().arg("lsp").args(flags).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let answers = BufReader::new(server.stdout.take().unwrap());
        let mut client = Client { server, answers, folder, texts: BTreeMap::new() };
        client.request("initialize", json!({ "rootUri": client.uri(""), "capabilities": capabilities }));
        client.notify("initialized", json!({}));
        client
    }

    pub fn uri(&self, name: &str) -> String {
        if name.contains(':') {
            name.into()
        } else {
            format!("file://{}", self.folder.path().join(name).display())
        }
    }

    /// Opens a saved file, or one that a URI names.
    pub fn open(&mut self, name: &str) {
        self.edit(name, &self.text(name));
    }

    pub fn edit(&mut self, name: &str, text: &str) {
        let uri = self.uri(name);
        match self.texts.insert(name.into(), text.into()) {
            None => {
                self.notify("textDocument/didOpen", json!({ "textDocument": { "uri": uri, "text": text } }))
            }
            Some(_) => self.notify(
                "textDocument/didChange",
                json!({ "textDocument": { "uri": uri }, "contentChanges": [{ "text": text }] }),
            ),
        }
    }

    pub fn close(&mut self, name: &str) {
        self.texts.remove(name);
        self.notify("textDocument/didClose", json!({ "textDocument": { "uri": self.uri(name) } }));
    }

    pub fn text(&self, name: &str) -> String {
        let saved = || fs::read_to_string(PathBuf::from(&self.uri(name)["file://".len()..])).unwrap();
        self.texts.get(name).cloned().unwrap_or_else(saved)
    }

    /// Asks about the place where `sought` first stands in a file, or else about its end.
    pub fn ask(&mut self, method: &str, name: &str, sought: &str) -> Value {
        self.ask_with(method, name, sought, json!({}))
    }

    pub fn ask_with(&mut self, method: &str, name: &str, sought: &str, mut params: Value) -> Value {
        let text = self.text(name);
        let before = if sought.is_empty() { &text } else { &text[..text.find(sought).unwrap()] };
        let column = before.rsplit('\n').next().unwrap().encode_utf16().count();
        params["textDocument"] = json!({ "uri": self.uri(name) });
        params["position"] = json!({ "line": before.matches('\n').count(), "character": column });
        self.request(&format!("textDocument/{method}"), params)
    }

    /// Gives the result, or else the error.
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({ "id": 1, "method": method, "params": params }));
        let answer = self.wait_for(|message| message["id"] == 1);
        answer.get("error").unwrap_or(&answer["result"]).clone()
    }

    /// The next diagnostics of a file that are, or are not, empty.
    pub fn diagnostics(&mut self, name: &str, any: bool) -> Value {
        let uri = self.uri(name);
        let is_wanted =
            |it: &Value| it["params"]["uri"] == uri && it["params"]["diagnostics"][0].is_object() == any;
        self.wait_for(is_wanted)["params"]["diagnostics"].clone()
    }

    /// The text that a range of a file covers.
    pub fn excerpt(&self, name: &str, range: &Value) -> String {
        let text = self.text(name);
        text[offset(&text, &range["start"])..offset(&text, &range["end"])].into()
    }

    /// A file's text as it would be after these edits.
    pub fn edited(&self, name: &str, edits: &Value) -> String {
        let mut text = self.text(name);
        for edit in edits.as_array().unwrap_or_else(|| panic!("no edits for {name}")).iter().rev() {
            let range = offset(&text, &edit["range"]["start"])..offset(&text, &edit["range"]["end"]);
            text.replace_range(range, edit["newText"].as_str().unwrap());
        }
        text
    }

    /// Waits for the server to end with its input still open.
    pub fn outlive_server(&mut self) {
        while Message::read(&mut self.answers).unwrap().is_some() {}
    }

    pub fn finish(mut self) {
        self.request("shutdown", Value::Null);
        assert_eq!(self.request("textDocument/hover", json!({}))["code"], -32600);
        self.notify("exit", Value::Null);
        assert!(self.server.wait().unwrap().success());
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({ "method": method, "params": params }));
    }

    fn send(&mut self, message: Value) {
        let message: Message = serde_json::from_value(message).unwrap();
        message.write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    pub fn wait_for(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        let messages = std::iter::from_fn(|| Message::read(&mut self.answers).unwrap());
        messages.map(|message| json!(message)).find(is_wanted).expect("the server stopped")
    }
}

impl Drop for Client {
    /// Waiting closes the server's input, which ends it.
    fn drop(&mut self) {
        _ = self.server.wait();
    }
}

fn offset(text: &str, position: &Value) -> usize {
    let [line, column] = ["line", "character"].map(|key| position[key].as_u64().unwrap() as usize);
    let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
    let units: Vec<_> = text[start..].encode_utf16().take(column).collect();
    start + String::from_utf16(&units).unwrap().len()
}
