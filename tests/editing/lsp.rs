use std::path::Path;
use std::{env, fs};

use libtest_mimic::Failed;
use lsp_server::Message;
use serde_json::{Value, json};

use crate::support::{feed, program, zlisp};
use crate::{Case, project_file};

pub const CASES: &[Case] =
    &[("every-prefix-of-a-file", every_prefix_of_a_file), ("bad-requests", bad_requests)];

pub fn neovim() -> Result<(), Failed> {
    let home = tempfile::tempdir()?;
    let story = home.path().join("déjà vu");
    fs::create_dir_all(story.join("parts"))?;
    for file in ["main.zl", "parts/things.zl"] {
        fs::copy(project_file("tests/editing/story").join(file), story.join(file))?;
    }
    let own = Path::new(env!("CARGO_BIN_EXE_zlisp")).parent().unwrap().to_owned();
    let path = env::join_paths([own].into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap())))?;
    let mut nvim = program("nvim");
    nvim.args(["--headless", "-n", "-i", "NONE", "-u"]).arg(project_file("editors/neovim.lua"));
    nvim.arg("-S").arg(project_file("tests/editing/neovim.lua"));
    for folder in ["XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "TMPDIR"] {
        nvim.env(folder, home.path());
    }
    let output = feed(nvim.env("PATH", path).current_dir(story), "");
    let report = String::from_utf8_lossy(&output.stderr);
    if output.status.success() && report.contains("passed") { Ok(()) } else { Err(report.into()) }
}

/// Runs a whole session, and gives the answer to each message that has an `id`.
fn answers(messages: Vec<Value>) -> Vec<Value> {
    let start =
        [json!({ "id": 0, "method": "initialize", "params": {} }), json!({ "method": "initialized" })];
    let end = [json!({ "id": 0, "method": "shutdown" }), json!({ "method": "exit" })];
    let framed = start.iter().chain(&messages).chain(&end).map(Value::to_string);
    let input: String = framed.map(|body| format!("Content-Length: {}\r\n\r\n{body}", body.len())).collect();
    let output = feed(zlisp().arg("lsp"), input);
    assert!(
        output.status.success() && output.stderr.is_empty(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let mut rest = &output.stdout[..];
    let all = std::iter::from_fn(|| Message::read(&mut rest).unwrap()).map(|message| json!(message));
    all.filter(|message| message["id"] == 1).collect()
}

const URI: &str = "untitled:Untitled-1";

fn opened(text: &str) -> Value {
    json!({ "method": "textDocument/didOpen", "params": { "textDocument": { "uri": URI, "text": text } } })
}

fn request(method: &str, line: usize, character: usize) -> Value {
    let params =
        json!({ "textDocument": { "uri": URI }, "position": { "line": line, "character": character } });
    json!({ "id": 1, "method": format!("textDocument/{method}"), "params": params })
}

fn every_prefix_of_a_file() {
    let (start, typed) =
        ("(defn one \"Doc.\" [] 1)\r\n", "(defn f [é] `[,@é] (print #\\( \"a {(one) \"b\"} \\\"c\"))");
    let prefixes = typed.char_indices().map(|(end, _)| format!("{start}{}", &typed[..end]));
    let messages =
        prefixes.flat_map(|text| [opened(&text), request("hover", 0, 7), request("completion", 1, 999)]);
    let answers = answers(messages.collect());
    assert_eq!(answers.len(), 2 * typed.chars().count());
    for (length, [hover, completion]) in answers.as_chunks().0.iter().enumerate() {
        assert!(hover["result"].to_string().contains("Doc."), "after {length}: {hover}");
        assert!(completion["result"].to_string().contains("\"one\""), "after {length}");
    }
}

fn bad_requests() {
    let bare = json!({ "id": 1, "method": "textDocument/hover" });
    let early = request("hover", 0, 0);
    let answers = answers(vec![
        early,
        opened("(defn f [] 1)"),
        request("hover", 99, 99),
        bare,
        request("unheardOf", 0, 0),
    ]);
    assert!(
        answers[..3].iter().all(|answer| answer["result"].is_null() && answer["error"].is_null()),
        "{answers:?}"
    );
    assert_eq!(answers[3]["error"]["code"], -32601);
}
