//! The actions and the replies, which keywords name.

use zlisp_compiler::Span;
use zlisp_compiler::index::{Datum, Index};

use super::records::{Registry, on_one_line, records};

pub struct Keyword {
    /// Without its colon, as `span` is.
    pub name: String,
    pub span: Span,
}

pub struct Action {
    pub keyword: Keyword,
    pub doc: String,
    /// The ways to type it, as the author wrote them.
    pub grammar: Vec<String>,
}

pub struct Reply {
    pub keyword: Keyword,
    /// The source of its text, on one line.
    pub source: String,
}

/// Whether a parameter with this name takes the keyword of an action.
pub fn takes_action(parameter: &str) -> bool {
    matches!(parameter, "action" | "actions" | "verb" | "verbs")
}

/// Whether the form with this name takes the keyword of a reply first.
pub fn takes_reply(form: &str) -> bool {
    form == "defmessage"
}

/// In order of definition.
pub fn actions(index: &Index) -> Vec<Action> {
    let action = |record: &Datum| {
        let lines = record.get("grammar").map_or(&[][..], Datum::items);
        Some(Action {
            keyword: keyword(index, record.get("action")?)?,
            doc: record.get("doc").and_then(Datum::as_str).unwrap_or_default().into(),
            grammar: lines.iter().filter_map(Datum::as_str).map(String::from).collect(),
        })
    };
    records(index, Registry::Actions).iter().filter_map(action).collect()
}

/// In order of definition.
pub fn replies(index: &Index) -> Vec<Reply> {
    let reply = |record: &Datum| {
        Some(Reply {
            keyword: keyword(index, record.get("key")?)?,
            source: on_one_line(index.sources.excerpt(record.get("text")?.span)),
        })
    };
    records(index, Registry::Replies).iter().filter_map(reply).collect()
}

fn keyword(index: &Index, datum: &Datum) -> Option<Keyword> {
    let has_colon = index.sources.excerpt(datum.span).starts_with(':');
    let span = Span { start: datum.span.start + u32::from(has_colon), ..datum.span };
    Some(Keyword { name: datum.as_str()?.into(), span })
}
