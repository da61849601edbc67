//! `,why` and `,when`.

use std::rc::Rc;

use anyhow::{Context, Result, bail};
use rustc_hash::FxHashMap;
use zlisp_compiler::Kind;
use zlisp_compiler::index::{Index, Sort};
use zlisp_compiler::live::split_forms;

use super::Console;
use super::history::entry_for;
use super::sitting::Sitting;
use crate::explain::{Change, Depth, Explainer, NO_ROOM_FOR_NOTES, Watched};
use crate::model::landmarks;

/// What `,when` is asked about.
enum Query {
    /// At one index, or else at all of them.
    Variable(Rc<Watched>, Option<String>),
    /// Its place, and all its flags and fields.
    Object(String),
}

const WHAT_IS_A_PLACE: &str =
    "`,when` takes a variable, a thing, or a form such as `(parent lamp)`, `(open? gate)` or `(at table 2)`";

pub fn why(sitting: &mut Sitting, depth: &str, console: &mut dyn Console) -> Result<()> {
    let depth = match depth.trim_start_matches('-') {
        "" => Depth::Short,
        "full" => Depth::Full,
        _ => bail!("it is written `,why` or `,why full`"),
    };
    let explainer = sitting.explainer()?;
    let told = sitting.account.as_ref().context("nothing has been played yet")?;
    let account = told.account.told(depth);
    let subject = told.step.as_ref().map_or("the opening".into(), |step| format!("`{}`", entry_for(step)));
    console.remark(&match account.is_empty() {
        true => format!("nothing happened in {subject}"),
        false => format!("what happened in {subject}"),
    });
    console.lines(&account);
    if told.has_failed {
        console.lines("The story stops there, and the command is taken back.");
    }
    if !explainer.has_notes() && sitting.live.source().options.explaining {
        console.warn(NO_ROOM_FOR_NOTES);
    }
    Ok(())
}

pub fn when(sitting: &mut Sitting, place: &str, console: &mut dyn Console) -> Result<()> {
    let explainer = sitting.explainer()?;
    let index = sitting.live.program().bare_index();
    let (query, defined_at) = read_query(sitting, &explainer, &index, place, console)?;

    // The last value that is known of each place.
    let mut known: FxHashMap<String, &str> = FxHashMap::default();
    let mut rows = Vec::new();
    for event in sitting.history.events() {
        for change in event.changes.iter().filter(|change| query.covers(change)) {
            let place = change.variable.place(change.index.as_deref());
            if let Some(earlier) = known.insert(place.clone(), &change.new).filter(|&it| it != change.old) {
                rows.push(unseen_change(&query.label(&place), earlier, &change.old));
            }
            rows.push(format!(
                "{event}: {}{} → {}, {}",
                query.label(&place),
                change.old,
                change.new,
                change.cause
            ));
        }
    }
    let present = query.present_values(&explainer, sitting);
    for (place, value) in &present {
        if let Some(earlier) = known.get(place).filter(|&earlier| earlier != value) {
            rows.push(unseen_change(&query.label(place), earlier, value));
        }
    }

    let source = defined_at.map(|place| format!(" ({place})")).unwrap_or_default();
    let first = sitting.history.events().iter().flat_map(|event| &event.changes).find(|it| query.covers(it));
    match (&query, first, &present[..]) {
        (Query::Variable(_, _), Some(first), [(place, _)]) => {
            console.lines(&format!("{place} began as {}{source}", first.old))
        }
        (Query::Variable(_, _), None, [(place, value)]) => {
            console.lines(&format!("{place} is {value}{source}, and play has not changed it"));
        }
        (_, None, _) => console.lines(&format!("play has not changed {place}{source}")),
        _ => {}
    }
    console.lines(&rows.join("\n"));
    Ok(())
}

fn unseen_change(label: &str, old: &str, new: &str) -> String {
    format!("then, as the story was built again: {label}{old} → {new}")
}

/// Also gives where the author's source first settles its value.
fn read_query(
    sitting: &Sitting,
    explainer: &Explainer,
    index: &Index,
    text: &str,
    console: &mut dyn Console,
) -> Result<(Query, Option<String>)> {
    let live = &sitting.live;
    let inside =
        text.strip_prefix('(').and_then(|it| it.strip_suffix(')')).filter(|_| split_forms(text).len() == 1);
    let relation = |name: &str| explainer.watched().iter().find(|it| it.is_relation() && it.name == name);
    let (name, argument) = match inside.map(split_forms).as_deref() {
        None if let Some(relation) = relation(text) => {
            return Ok((Query::Variable(relation.clone(), None), None));
        }
        Some(&[name, first, second]) if let Some(relation) = relation(name) => {
            let pair = relation.pair(live.object(first, console)?, live.object(second, console)?);
            let (first, second) =
                pair.with_context(|| format!("nothing in the story can make {text} hold"))?;
            let [first, second] = [first, second].map(|it| explainer.describe(Kind::Object, it, &[]));
            return Ok((Query::Variable(relation.clone(), Some(format!("{first} {second}"))), None));
        }
        None => (text, None),
        Some(&["at", table, element]) => (table, Some(element)),
        Some(&[name, argument]) => (name, Some(argument)),
        Some(_) => bail!("{WHAT_IS_A_PLACE}"),
    };
    let definitions: Vec<_> = index.lookup(name).filter(|it| !it.sort.is_comptime()).collect();
    let variable = explainer
        .watched()
        .iter()
        .find(|it| definitions.iter().any(|definition| it.is_defined_by(definition, index)));
    let place_of = |span: Option<_>| {
        span.filter(|it: &zlisp_compiler::Span| !index.sources.is_library(it.file))
            .map(|it| landmarks::place(&index.sources, it))
    };
    let mut object = |form: &str| -> Result<(String, Option<String>)> {
        let number = live.object(form, console)?;
        let definition = index.definitions.iter().find(|it| it.object == Some(number));
        Ok((explainer.describe(Kind::Object, number, &[]), place_of(definition.and_then(|it| it.span))))
    };
    let is_object = definitions.iter().any(|it| it.sort == Sort::Object);
    let defined_at = place_of(definitions.first().and_then(|it| it.span));
    match (variable, argument) {
        (_, None) if is_object => object(name).map(|(name, place)| (Query::Object(name), place)),
        (Some(variable), None) => Ok((Query::Variable(variable.clone(), None), defined_at)),
        (Some(variable), Some(form)) => {
            let (element, place) = match variable.index {
                Some(Kind::Object) => object(form)?,
                Some(_) => {
                    let values = explainer.values(variable, &live.player.machine);
                    if values.iter().all(|value| value.0.as_deref() != Some(form)) {
                        bail!("there is no {}", variable.place(Some(form)));
                    }
                    (form.to_owned(), defined_at)
                }
                None => bail!("`{name}` is a variable, and is written without brackets"),
            };
            Ok((Query::Variable(variable.clone(), Some(element)), place))
        }
        (None, _) if definitions.is_empty() && !name.contains([' ', '(']) => {
            bail!("nothing is called `{name}`")
        }
        (None, _) if definitions.iter().any(|it| matches!(it.sort, Sort::Global | Sort::Attribute)) => {
            bail!(
                "the library sets `{name}` afresh for each command, so it has no history; `,why` tells of the last"
            )
        }
        (None, _) => bail!("`{text}` is not something that is kept; {WHAT_IS_A_PLACE}"),
    }
}

impl Query {
    fn covers(&self, change: &Change) -> bool {
        match self {
            Query::Variable(variable, index) => {
                variable.is_same(&change.variable) && (index.is_none() || *index == change.index)
            }
            Query::Object(name) => {
                change.variable.index == Some(Kind::Object) && change.index.as_ref() == Some(name)
            }
        }
    }

    /// A row names its place only if there may be several.
    fn label(&self, place: &str) -> String {
        match self {
            Query::Variable(variable, index) if variable.index.is_some() == index.is_some() => String::new(),
            _ => format!("{place} "),
        }
    }

    fn present_values(&self, explainer: &Explainer, sitting: &Sitting) -> Vec<(String, String)> {
        let (variables, wanted) = match self {
            Query::Variable(variable, index) => (std::slice::from_ref(variable), index.as_ref()),
            Query::Object(name) => (explainer.watched(), Some(name)),
        };
        let mut present: Vec<(String, String)> = Vec::new();
        for variable in variables {
            for (index, value) in explainer.values(variable, &sitting.live.player.machine) {
                if wanted.is_none() || index.as_ref() == wanted {
                    present.push((variable.place(index.as_deref()), value));
                }
            }
        }
        present
    }
}
