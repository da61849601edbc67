//! The editor server. Each answer comes from the compiler's index of the whole story that a file
//! belongs to, made afresh after any edit.

mod caret;
mod complete;
mod diagnose;
mod editor;
mod mention;
mod navigate;
mod places;
mod rename;
mod stories;
mod workspace;

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, anyhow};
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, json};

use self::editor::Editor;
use self::workspace::Workspace;
use crate::formatting::formatted;
use crate::line_ends;

/// Diagnostics wait for a pause in the typing that is this long.
const PAUSE: Duration = Duration::from_millis(150);
/// How often the server makes sure that the editor is still there.
const PULSE: Duration = Duration::from_secs(2);

pub fn serve(editor_process: Option<u32>) -> Result<ExitCode> {
    let (connection, threads) = Connection::stdio();
    let (id, params) = connection.initialize_start()?;
    let server = json!({ "name": "zlisp", "version": env!("CARGO_PKG_VERSION") });
    connection.initialize_finish(id, json!({ "capabilities": capabilities(), "serverInfo": server }))?;
    let editor =
        Editor::new(editor_process.or(params["processId"].as_u64().and_then(|it| it.try_into().ok())));
    if params["capabilities"]["workspace"]["didChangeWatchedFiles"]["dynamicRegistration"] == true {
        connection.sender.send(watch_sources().into())?;
    }
    let folders = params["workspaceFolders"].as_array().into_iter().flatten().map(|folder| &folder["uri"]);
    let roots: BTreeSet<_> =
        folders.chain([&params["rootUri"]]).filter_map(Value::as_str).map(places::path_of).collect();
    let mut workspace = Workspace::new(roots.into_iter().collect())?;
    let (mut is_stale, mut is_shut_down) = (false, false);
    loop {
        let message = match connection.receiver.recv_timeout(if is_stale { PAUSE } else { PULSE }) {
            Ok(message) => message,
            Err(error) if error.is_disconnected() => break,
            // The thread that reads may never end, so it is not waited for.
            Err(_) if editor.has_died() => return Ok(ExitCode::FAILURE),
            Err(_) if !is_stale => continue,
            Err(_) => {
                is_stale = false;
                for params in surviving(|| Ok(diagnose::all(&mut workspace))).unwrap_or_default() {
                    let method = "textDocument/publishDiagnostics".into();
                    connection.sender.send(Notification { method, params }.into())?;
                }
                continue;
            }
        };
        match message {
            Message::Request(request) if is_shut_down => {
                let code = ErrorCode::InvalidRequest as i32;
                connection
                    .sender
                    .send(Response::new_err(request.id, code, "it has shut down".into()).into())?;
            }
            Message::Request(request) => {
                is_shut_down = request.method == "shutdown";
                connection.sender.send(respond(&mut workspace, request).into())?;
            }
            Message::Notification(notification) if notification.method == "exit" => break,
            Message::Notification(notification) => is_stale |= take_note(&mut workspace, &notification),
            Message::Response(_) => {}
        }
    }
    drop(connection);
    threads.join()?;
    Ok(if is_shut_down { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn capabilities() -> Value {
    const WHOLE_TEXT: u8 = 1;
    json!({
        "textDocumentSync": { "openClose": true, "change": WHOLE_TEXT, "save": true },
        "hoverProvider": true,
        "definitionProvider": true,
        "referencesProvider": true,
        "renameProvider": { "prepareProvider": true },
        "completionProvider": { "triggerCharacters": [":", "("] },
        "documentSymbolProvider": true,
        "documentFormattingProvider": true,
    })
}

/// An editor tells of files that change on the disk only if it is asked to.
fn watch_sources() -> Request {
    let registration = json!({
        "id": "sources",
        "method": "workspace/didChangeWatchedFiles",
        "registerOptions": { "watchers": [{ "globPattern": "**/*.zl" }] },
    });
    let params = json!({ "registrations": [registration] });
    Request { id: 1.into(), method: "client/registerCapability".into(), params }
}

/// Tells whether any source may have changed.
fn take_note(workspace: &mut Workspace, Notification { method, params }: &Notification) -> bool {
    let uri = params["textDocument"]["uri"].as_str().unwrap_or_default();
    let latest = params["contentChanges"].as_array().and_then(|changes| changes.last());
    match (method.as_str(), latest.unwrap_or(&params["textDocument"])["text"].as_str()) {
        ("textDocument/didOpen" | "textDocument/didChange", Some(text)) => workspace.edit(uri, text),
        ("textDocument/didClose", _) => workspace.close(uri),
        ("textDocument/didSave" | "workspace/didChangeWatchedFiles", _) => workspace.reread(),
        _ => return false,
    }
    true
}

fn respond(workspace: &mut Workspace, Request { id, method, params }: Request) -> Response {
    let answer: fn(&mut Workspace, &Value) -> Result<Option<Value>> = match method.as_str() {
        "shutdown" => |_, _| Ok(None),
        "textDocument/hover" => |workspace, params| Ok(navigate::hover(workspace, params)),
        "textDocument/definition" => |workspace, params| Ok(navigate::definition(workspace, params)),
        "textDocument/references" => |workspace, params| Ok(navigate::references(workspace, params)),
        "textDocument/documentSymbol" => |workspace, params| Ok(navigate::outline(workspace, params)),
        "textDocument/completion" => |workspace, params| Ok(complete::complete(workspace, params)),
        "textDocument/formatting" => |workspace, params| Ok(format(workspace, params)),
        "textDocument/prepareRename" => rename::prepare,
        "textDocument/rename" => rename::rename,
        _ => {
            return Response::new_err(
                id,
                ErrorCode::MethodNotFound as i32,
                format!("there is no `{method}`"),
            );
        }
    };
    match surviving(|| answer(workspace, &params)) {
        Ok(result) => Response::new_ok(id, result),
        Err(error) => Response::new_err(id, ErrorCode::RequestFailed as i32, error.to_string()),
    }
}

/// A bug in the compiler should cost one answer, and not the author's editing session.
fn surviving<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(anyhow!("zlisp failed; this is a bug")))
}

/// One edit for each line that changes, sparing its end, so that the cursor and marks stay where
/// they are. Lines correspond, since formatting keeps every line break before the last form's end.
fn format(workspace: &Workspace, params: &Value) -> Option<Value> {
    let as_edited = workspace.text(params["textDocument"]["uri"].as_str()?)?;
    let old = &line_ends::as_line_feeds(as_edited);
    let new = formatted("", old).ok()?;
    let count = 1 + old.matches('\n').count().min(new.matches('\n').count());
    let [old, new] = [old, &new].map(|text| text.splitn(count, '\n'));
    let changed = old.zip(new).enumerate().filter(|(_, (a, b))| a != b);
    let edits = changed.map(|(line, (old, new))| {
        let alike = old.chars().rev().zip(new.chars().rev()).take_while(|(a, b)| a == b);
        let spared: usize = alike.map(|(it, _)| it.len_utf8()).sum();
        let gone = &old[..old.len() - spared];
        let end =
            places::position(line + gone.matches('\n').count(), gone.rsplit('\n').next().unwrap_or_default());
        let text = line_ends::like(as_edited, &new[..new.len() - spared]);
        json!({ "range": { "start": places::position(line, ""), "end": end }, "newText": text })
    });
    Some(edits.collect())
}
