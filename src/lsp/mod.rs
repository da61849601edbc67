//! Carries the editor server's messages over standard input and output.

mod editor;
mod host;

use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use lsp_server::Connection;
use zlisp_tools::ide::Server;

use self::editor::Editor;
use self::host::DiskHost;

/// Diagnostics wait for a pause in the typing that is this long.
const PAUSE: Duration = Duration::from_millis(150);
/// How often the server makes sure that the editor is still there.
const PULSE: Duration = Duration::from_secs(2);

pub fn serve(editor_process: Option<u32>) -> Result<ExitCode> {
    let mut server = Server::new(DiskHost::new()?);
    let mut editor = editor_process.map(Editor::new);
    let (connection, threads) = Connection::stdio();
    while !server.has_exited() {
        let patience = if server.has_stale_diagnostics() { PAUSE } else { PULSE };
        let outgoing = match connection.receiver.recv_timeout(patience) {
            Ok(message) => server.receive(message),
            Err(error) if error.is_disconnected() => break,
            // The thread that reads may never end, so it is not waited for.
            Err(_) if editor.as_ref().is_some_and(Editor::has_died) => return Ok(ExitCode::FAILURE),
            Err(_) => server.diagnose(),
        };
        if editor.is_none() {
            editor = server.editor_process().map(Editor::new);
        }
        for message in outgoing {
            connection.sender.send(message)?;
        }
    }
    drop(connection);
    threads.join()?;
    Ok(if server.is_shut_down() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
