//! The protocol's ways of naming a place: URIs, and lines with columns in UTF-16 units.

use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Value, json};
use zlisp_compiler::{Sources, Span};

/// A buffer that is no file yet is known by its URI.
pub fn path_of(uri: &str) -> PathBuf {
    let Some((_, address)) = uri.split_once(':').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("file"))
    else {
        return uri.into();
    };
    let address = percent_decode_str(address).decode_utf8_lossy();
    let (host, path) = match address.strip_prefix("//") {
        Some(rest) => rest.split_at(rest.find('/').unwrap_or(rest.len())),
        None => ("", &*address),
    };
    if !host.is_empty() && !host.eq_ignore_ascii_case("localhost") {
        // A shared folder on another machine.
        return format!("//{host}{path}").into();
    }
    // On Windows, `/C:/games` is `C:/games`.
    path.strip_prefix('/').filter(|rest| cfg!(windows) && rest.get(1..2) == Some(":")).unwrap_or(path).into()
}

pub fn uri_of(path: &Path) -> String {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b':');
    let path = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let no_host = if path.starts_with("//") { "" } else { "/" };
    format!("file://{no_host}{}", utf8_percent_encode(path.trim_start_matches('/'), ESCAPED))
}

/// The place just after `before`, which starts a line.
pub fn position(line: usize, before: &str) -> Value {
    json!({ "line": line, "character": before.encode_utf16().count() })
}

pub fn range(sources: &Sources, span: Span) -> Value {
    let at = |offset: u32| {
        let before = sources.text(span.file).get(..offset as usize).unwrap_or_default();
        let (line, _) = sources.line_column(Span { start: offset, ..span });
        position(line - 1, before.rsplit('\n').next().unwrap_or_default())
    };
    json!({ "start": at(span.start), "end": at(span.end) })
}

/// A place past the end of its line or of the text is at that end.
pub fn offset(text: &str, position: &Value) -> Option<u32> {
    let (line, mut units) = (position["line"].as_u64()? as usize, position["character"].as_u64()?);
    let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
    let before = text[start..].lines().next().unwrap_or_default().chars().map_while(|character| {
        units = units.checked_sub(character.len_utf16() as u64)?;
        Some(character.len_utf8())
    });
    Some((start + before.sum::<usize>()) as u32)
}
