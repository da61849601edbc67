//! A stretch of source, as the page is told of it.

use serde_json::{Value, json};
use zlisp_compiler::{Sources, Span};

use super::folder::name_of;
use crate::ide::places;

/// With its text, by which the page finds it again in a file that has changed since the build.
pub fn place(sources: &Sources, span: Span) -> Value {
    json!({
        "file": name_of(sources.name(span.file)),
        "isLibrary": sources.is_library(span.file),
        "range": places::range(sources, span),
        "text": sources.excerpt(span),
    })
}
