//! What a game says of itself.

use zlisp_compiler::Span;
use zlisp_compiler::index::{Datum, Index};

use super::records::{Registry, on_one_line, records, text_of};

/// All is `None` for a source that does not say.
pub struct Story {
    pub title: Option<Detail>,
    pub author: Option<Detail>,
    pub headline: Option<Detail>,
    pub description: Option<Detail>,
    pub ifid: Option<Detail>,
    pub language: Option<Detail>,
    /// The name of a picture, from the folder of the file that gives it.
    pub cover: Option<Detail>,
    pub cover_description: Option<Detail>,
    /// The definition of what the player begins in.
    pub(super) start: Option<usize>,
}

/// A value that is meant to be a text.
pub struct Detail {
    /// The key that the author wrote before it, without its colon.
    pub key: &'static str,
    pub span: Span,
    /// Roughly what it prints, if it is a text.
    pub text: Option<String>,
}

impl Story {
    pub fn of(index: &Index) -> Story {
        let value = |key| records(index, Registry::Stories).first()?.get(key);
        let detail = |key| value(key).map(|it| Detail { key, span: it.span, text: text_of(index, it) });
        Story {
            title: detail("title"),
            author: detail("author"),
            headline: detail("headline"),
            description: detail("description"),
            ifid: detail("ifid"),
            language: detail("language"),
            cover: detail("cover"),
            cover_description: detail("cover-description"),
            start: value("start").and_then(Datum::definition),
        }
    }
}

impl Detail {
    pub fn on_one_line(&self) -> Option<String> {
        self.text.as_deref().map(on_one_line)
    }
}
