//! What the libraries ask of the compiler as they make a story for the explorer, or one that explains itself.

use super::{Builtin, builtin, strings::plain};
use crate::expand::names::Space;
use crate::expand::value::Value;
use crate::expand::{Expander, Fallible};

#[rustfmt::skip]
pub(super) static ALL: &[Builtin] = &[
    builtin("(%exploring?)", "Whether this story is built for the explorer.", |x, _| x.truth(x.options.exploring)),
    builtin("(%explaining?)", "Whether this story is built to explain its commands.", |x, _| x.truth(x.options.explaining)),
    builtin("(%export! label name)", "Keeps a function in the story, for a tool to call by its label.", |x, a| {
        let export = (x.function_named(&a[1])?, plain(x, &a[0])?.into());
        x.program.exports.push(export);
        Ok(x.nothing())
    }),
    builtin("(%extension! form)", "Has the file in which `form` is written, and those that it names, count as the author's for what follows here.", |x, a| {
        x.sources.mark_as_extension(a[0].span().file);
        Ok(x.nothing())
    }),
    builtin("(%in-extension? form)", "Whether a form is written in a file that `%extension!` has marked.", |x, a| {
        x.truth(x.sources.is_extension(x.call_site(a[0].origin).file))
    }),
    builtin("(%by-author? form)", "Whether the author wrote a form, or defined what a name stands for.", is_by_author),
    builtin("(%mentioned? name [except])", "Whether the author's files have a name or a keyword, other than as one of the forms `except`.", is_mentioned),
];

fn is_by_author(x: &mut Expander, args: &[Value]) -> Fallible<Value> {
    let is_authors = match args[0].symbol() {
        Some(ident) => x.find(ident, Space::Value).one().is_some_and(|def| x.is_beyond_base(def)),
        None => x.sources.is_beyond_base(x.call_site(args[0].origin).file),
    };
    x.truth(is_authors)
}

fn is_mentioned(x: &mut Expander, args: &[Value]) -> Fallible<Value> {
    let mut except = Vec::new();
    if let Some(forms) = args.get(1) {
        except.extend(x.sequence(forms)?.as_slice().iter().map(Value::span));
    }
    match x.places_of(&args[0]).map(|places| places.iter().any(|place| !except.contains(place))) {
        Some(is_mentioned) => x.truth(is_mentioned),
        None => Err(x.wrong("a name or a keyword", &args[0])),
    }
}
