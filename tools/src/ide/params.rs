//! Reads from a message only the parts that the server needs. The protocol's types for whole messages
//! would refuse one for a fault in any other part, such as a missing `languageId` or an odd capability.

use lsp_types::{
    ReferenceContext, TextDocumentContentChangeWholeDocument, TextDocumentIdentifier,
    TextDocumentPositionParams, Uri,
};
use serde::de::DeserializeOwned;
use serde_json::Value;

fn read<T: DeserializeOwned>(part: &Value) -> Option<T> {
    T::deserialize(part).ok()
}

pub fn document(params: &Value) -> Option<Uri> {
    read::<TextDocumentIdentifier>(&params["textDocument"]).map(|document| document.uri)
}

pub fn place(params: &Value) -> Option<TextDocumentPositionParams> {
    read(params)
}

pub fn opened_text(params: &Value) -> Option<String> {
    read(&params["textDocument"]["text"])
}

/// Each change is a whole text, so only the last counts.
pub fn changed_text(params: &Value) -> Option<String> {
    let latest = params["contentChanges"].as_array()?.last()?;
    read::<TextDocumentContentChangeWholeDocument>(latest).map(|change| change.text)
}

pub fn includes_declaration(params: &Value) -> bool {
    read::<ReferenceContext>(&params["context"]).is_none_or(|context| context.include_declaration)
}

pub fn new_name(params: &Value) -> String {
    read(&params["newName"]).unwrap_or_default()
}

pub fn editor_process(params: &Value) -> Option<u32> {
    read(&params["processId"])
}

pub fn can_watch_files(params: &Value) -> bool {
    params["capabilities"]["workspace"]["didChangeWatchedFiles"]["dynamicRegistration"] == true
}

/// The folders of the editor's project.
pub fn roots(params: &Value) -> Vec<Uri> {
    let mut roots = Vec::new();
    for folder in params["workspaceFolders"].as_array().into_iter().flatten() {
        roots.extend(read::<Uri>(&folder["uri"]));
    }
    roots.extend(read::<Uri>(&params["rootUri"]));
    roots
}
