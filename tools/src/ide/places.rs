//! The protocol's ways of naming a place: URIs, and lines with columns in UTF-16 units.

use std::path::{Path, PathBuf};

use lsp_types::{Position, Range, Uri};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use zlisp_compiler::{Sources, Span};

/// A buffer that is no file yet is known by its URI.
pub fn path_of(Uri(uri): &Uri) -> PathBuf {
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

pub fn uri_of(path: &Path) -> Uri {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b':');
    let path = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let no_host = if path.starts_with("//") { "" } else { "/" };
    Uri(format!("file://{no_host}{}", utf8_percent_encode(path.trim_start_matches('/'), ESCAPED)))
}

/// The place on `line` where the last line of `before` ends.
pub fn position(line: usize, before: &str) -> Position {
    let last_line = before.rsplit('\n').next().unwrap_or_default();
    Position { line: line as u32, character: last_line.encode_utf16().count() as u32 }
}

pub fn range(sources: &Sources, span: Span) -> Range {
    let at = |offset: u32| {
        let before = sources.text(span.file).get(..offset as usize).unwrap_or_default();
        let (line, _) = sources.line_column(Span { start: offset, ..span });
        position(line - 1, before)
    };
    Range { start: at(span.start), end: at(span.end) }
}

/// A place past the end of its line or of the text is at that end.
pub fn offset(text: &str, position: Position) -> u32 {
    let mut offset: usize = text.split_inclusive('\n').take(position.line as usize).map(str::len).sum();
    let line = text[offset..].lines().next().unwrap_or_default();
    let mut units = 0;
    for character in line.chars() {
        units += character.len_utf16();
        if units > position.character as usize {
            break;
        }
        offset += character.len_utf8();
    }
    offset as u32
}
