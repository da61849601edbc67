//! The actions and the replies, which keywords name.

use zlisp_compiler::Span;
use zlisp_compiler::index::{Datum, Index};

use super::contract::Contract;
use super::records::{Registry, has_flag, on_one_line, records};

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
    /// Where each form of its own code is.
    pub body: Vec<Span>,
    /// The definitions that those forms call, some of which a macro may have put there.
    pub callees: Vec<usize>,
    /// Whether it is a command about the game.
    pub is_meta: bool,
}

pub struct Reply {
    pub keyword: Keyword,
    /// The source of its text, on one line.
    pub source: String,
    /// Where its text is written.
    pub text: Span,
    /// All that it prints, if it has no braces.
    pub words: Option<String>,
    /// Where the text is that the game has put in its place.
    pub replacement: Option<Span>,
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
        let body = record.get("body").map_or(&[][..], Datum::items);
        Some(Action {
            keyword: keyword(index, record.get("action")?)?,
            doc: record.get("doc").and_then(Datum::as_str).unwrap_or_default().into(),
            grammar: lines.iter().filter_map(Datum::as_str).map(String::from).collect(),
            body: body.iter().map(|form| form.span).collect(),
            callees: body.iter().filter_map(|form| form.items().first()?.definition()).collect(),
            is_meta: has_flag(record, "meta?"),
        })
    };
    records(index, Registry::Actions).iter().filter_map(action).collect()
}

/// Each way to type `action` that is in force, in the order in which they are tried. None if the front end does not say.
pub fn grammar_in_force(index: &Index, action: &str) -> Option<Vec<String>> {
    let all = Some(records(index, Registry::Grammar)).filter(|all| !all.is_empty())?;
    let mut lines = Vec::new();
    for record in all.iter().filter(|it| it.get("action").and_then(Datum::as_str) == Some(action)) {
        let line = record.get("line").and_then(Datum::as_str).unwrap_or_default();
        // A game may have taken some of a line's verbs away.
        lines.push(match record.get("verbs") {
            Some(verbs) => {
                let verbs: Vec<_> = verbs.items().iter().filter_map(Datum::as_str).collect();
                verbs.join("/") + line.find(' ').map_or("", |space| &line[space..])
            }
            None => line.to_owned(),
        });
    }
    Some(lines)
}

/// The definitions through which one action runs another, or ends the turn.
pub fn action_runners(index: &Index) -> Vec<usize> {
    Contract::of(index).values("runners").into_iter().filter_map(Datum::definition).collect()
}

/// In order of definition.
pub fn replies(index: &Index) -> Vec<Reply> {
    let reply = |record: &Datum| {
        let text = record.get("text")?;
        Some(Reply {
            keyword: keyword(index, record.get("key")?)?,
            source: on_one_line(index.sources.excerpt(text.span)),
            text: text.span,
            words: text.as_str().map(String::from),
            replacement: record.get("replacement").map(|it| it.span),
        })
    };
    records(index, Registry::Replies).iter().filter_map(reply).collect()
}

fn keyword(index: &Index, datum: &Datum) -> Option<Keyword> {
    let has_colon = index.sources.excerpt(datum.span).starts_with(':');
    let span = Span { start: datum.span.start + u32::from(has_colon), ..datum.span };
    Some(Keyword { name: datum.as_str()?.into(), span })
}
