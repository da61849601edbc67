//! The three ways in which editors end a line.

/// The text with a line feed for each CRLF, and for each carriage return that stands alone.
pub fn as_line_feeds(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// `text`, which has line feeds, with the line ends that `model` begins with.
pub(crate) fn like(model: &str, text: &str) -> String {
    let from_first_end = model.trim_start_matches(|it| it != '\r' && it != '\n');
    let line_end = ["\r\n", "\r"].into_iter().find(|it| from_first_end.starts_with(it));
    text.replace('\n', line_end.unwrap_or("\n"))
}
