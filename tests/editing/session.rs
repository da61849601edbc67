//! The editor server with no process and no disk, as a web page would drive it.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use zlisp_compiler::Loader;
use zlisp_tools::ide::{Host, Server};

use super::Case;

pub const CASES: &[Case] = &[
    ("files-in-memory", files_in_memory),
    ("from-start-to-exit", from_start_to_exit),
    ("malformed-messages", malformed_messages),
];

const FILES: [(&str, &str); 2] = [
    ("/été 1/main.zl", "(include \"parts/a.zl\") (defn shared [] 1) (defn main [] (a))"),
    ("/été 1/parts/a.zl", "(defn a [] (count (shared)))"),
];
const FOLDER: &str = "file:///%C3%A9t%C3%A9%201";
/// Editors differ in what they escape.
const PART: &str = "file:///été%201/parts/a.zl";

struct Memory;

impl Loader for Memory {
    fn library(&self, path: &str) -> Option<&str> {
        zlisp_stdlib::files().find(|file| file.0 == path).map(|file| file.1)
    }

    fn file(&self, path: &str) -> Result<String, String> {
        let file = FILES.iter().find(|file| Path::new(file.0) == Path::new(path));
        file.map(|file| file.1.into()).ok_or("there is no such file".into())
    }
}

impl Host for Memory {
    fn loader(&self) -> &dyn Loader {
        self
    }

    fn sources_in(&self, folder: &Path, depth: usize) -> Vec<PathBuf> {
        let is_within = |path: &PathBuf| path.ancestors().skip(1).take(depth).any(|above| above == folder);
        FILES.iter().map(|file| PathBuf::from(file.0)).filter(is_within).collect()
    }

    fn library_copy(&self, name: &str, _: &str) -> PathBuf {
        Path::new("/library").join(name)
    }

    fn is_library_folder(&self, folder: &Path) -> bool {
        folder == Path::new("/library")
    }
}

/// Gives the result, or else the error.
fn request(server: &mut Server, method: &str, params: Value) -> Value {
    let request = lsp_server::Request::new(7.into(), method.into(), params);
    let answers = json!(server.receive(request.into()));
    assert!(answers[0]["id"] == 7 && answers[1].is_null(), "{answers}");
    answers[0].get("error").unwrap_or(&answers[0]["result"]).clone()
}

fn notify(server: &mut Server, method: &str, params: Value) {
    assert!(server.receive(lsp_server::Notification::new(method.into(), params).into()).is_empty());
}

fn with_part_open(initialize: Value) -> Server {
    let mut server = Server::new(Memory);
    assert_eq!(request(&mut server, "initialize", initialize)["serverInfo"]["name"], "zlisp");
    notify(&mut server, "initialized", Value::Null);
    notify(
        &mut server,
        "textDocument/didOpen",
        json!({ "textDocument": { "uri": PART, "text": FILES[1].1 } }),
    );
    server
}

fn definition(server: &mut Server, name: &str) -> Value {
    let position = json!({ "line": 0, "character": FILES[1].1.find(name) });
    request(
        server,
        "textDocument/definition",
        json!({ "textDocument": { "uri": PART }, "position": position }),
    )
}

fn files_in_memory() {
    let mut server = with_part_open(json!({ "workspaceFolders": [{ "uri": FOLDER }] }));
    assert_eq!(definition(&mut server, "shared")["uri"], format!("{FOLDER}/main.zl"));

    let in_library = definition(&mut server, "count");
    assert!(in_library["uri"].as_str().unwrap().starts_with("file:///library/core"), "{in_library}");
    let place =
        json!({ "textDocument": { "uri": in_library["uri"] }, "position": in_library["range"]["start"] });
    assert_eq!(request(&mut server, "textDocument/hover", place)["range"], in_library["range"]);

    let change =
        json!({ "textDocument": { "uri": PART }, "contentChanges": [{ "text": "(defn a [] oops)" }] });
    notify(&mut server, "textDocument/didChange", change);
    assert!(server.has_stale_diagnostics());
    let messages = json!(server.diagnose());
    let list = messages.as_array().unwrap().iter().find(|it| it["params"]["uri"] == PART).unwrap();
    assert_eq!(list["params"]["diagnostics"][0]["range"]["start"]["character"], 11);
    assert!(!server.has_stale_diagnostics() && server.diagnose().is_empty());
}

fn from_start_to_exit() {
    let mut server = Server::new(Memory);
    assert_eq!(request(&mut server, "shutdown", Value::Null)["code"], -32002);
    notify(&mut server, "textDocument/didSave", Value::Null);
    assert!(!server.has_stale_diagnostics());

    request(&mut server, "initialize", json!({ "processId": 12 }));
    assert_eq!(server.editor_process(), Some(12));
    assert_eq!(request(&mut server, "initialize", Value::Null)["code"], -32601);

    assert_eq!(request(&mut server, "shutdown", Value::Null), Value::Null);
    assert!(server.is_shut_down() && !server.has_exited());
    notify(&mut server, "exit", Value::Null);
    assert!(server.has_exited());
}

fn malformed_messages() {
    let odd_values = [
        Value::Null,
        json!("text"),
        json!([]),
        json!({ "textDocument": 1, "capabilities": [], "workspaceFolders": [1], "processId": -1 }),
        json!({ "textDocument": { "uri": PART, "text": 1 }, "contentChanges": [], "position": { "line": -1 } }),
    ];
    for params in odd_values {
        let mut server = with_part_open(params.clone());
        for method in ["didOpen", "didChange"] {
            notify(&mut server, &format!("textDocument/{method}"), params.clone());
        }
        for method in ["hover", "definition", "references", "completion", "prepareRename", "rename"] {
            assert_eq!(request(&mut server, &format!("textDocument/{method}"), params.clone()), Value::Null);
        }
        assert_eq!(definition(&mut server, "shared")["uri"], format!("{FOLDER}/main.zl"));
    }
}
