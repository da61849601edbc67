//! Where the author's files have each name and keyword, for libraries that need to know what a game can see.

use rustc_hash::FxHashMap;

use super::Expander;
use super::names::{DefId, Space};
use super::symbols::Sym;
use super::value::{Data, Value};
use crate::source::Span;

pub(super) type Places = FxHashMap<Written, Vec<Span>>;

#[derive(PartialEq, Eq, Hash)]
pub(super) enum Written {
    OwnName(DefId),
    /// By its spelling, since a front end may give a game its own form of another library's function.
    LibraryName(Sym),
    Keyword(Sym),
}

impl Expander<'_> {
    /// A `:key` that names a flag or a field is a place of that name too. None if the form is no name or keyword.
    pub(super) fn places_of(&mut self, form: &Value) -> Option<&[Span]> {
        let ident = form.ident()?;
        let wanted = match self.find(ident, Space::Value).one() {
            _ if form.symbol().is_none() => Written::Keyword(ident.name),
            Some(def) => self.written_as(def),
            None => Written::LibraryName(ident.name),
        };
        let places = self.mentions.places.take().unwrap_or_else(|| self.all_places());
        Some(self.mentions.places.insert(places).get(&wanted).map_or(&[], Vec::as_slice))
    }

    fn written_as(&self, def: DefId) -> Written {
        if self.is_authors(def) { Written::OwnName(def) } else { Written::LibraryName(self.defs[def].name) }
    }

    fn all_places(&self) -> Places {
        let mut places = Places::default();
        for mention in self.mentions.of_defs.iter().chain(&self.loose_mentions()) {
            if !self.sources.is_library(mention.span.file) {
                places.entry(self.written_as(mention.def)).or_default().push(mention.span);
            }
        }
        let mut pending = Vec::from_iter(&self.mentions.written);
        while let Some(form) = pending.pop() {
            if let Data::Keyword(name) = form.data {
                places.entry(Written::Keyword(name)).or_default().push(form.span());
            }
            pending.extend(form.children().map_or(&[][..], |children| children.as_slice()));
        }
        places
    }
}
