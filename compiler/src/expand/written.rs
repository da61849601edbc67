//! Where the author's files have each name and keyword, for libraries that need to know what a game can see. The bundled
//! extensions count as the author's, as they would if they were copied into the game.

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

    pub(super) fn top_form(&self, span: Span) -> Option<&Value> {
        let written = &self.mentions.sorted;
        let after =
            written.partition_point(|top| (top.span().file, top.span().start) <= (span.file, span.start));
        written[..after].last().filter(|top| top.span().contains(span))
    }

    /// For each of a library's `names`, the lists that the author wrote with it as an element.
    pub(super) fn forms_with(&self, names: &[Value]) -> Vec<Vec<Value>> {
        let mut wanted = FxHashMap::default();
        for mention in self.mentions.of_defs.iter().filter(|mention| !self.is_beyond_base(mention.def)) {
            if let Some(index) = names.iter().position(|name| name.is(self.defs[mention.def].name)) {
                wanted.insert(mention.span, index);
            }
        }
        let mut found = vec![Vec::new(); names.len()];
        let mut pending = Vec::from_iter(self.forms_beyond_base().rev());
        while let Some(form) = pending.pop() {
            for name in form.list().unwrap_or_default().iter().filter(|element| element.symbol().is_some()) {
                wanted.get(&name.span()).inspect(|&&index| found[index].push(form.clone()));
            }
            pending.extend(form.children().map_or(&[][..], |children| children.as_slice()).iter().rev());
        }
        found
    }

    fn written_as(&self, def: DefId) -> Written {
        if self.is_beyond_base(def) {
            Written::OwnName(def)
        } else {
            Written::LibraryName(self.defs[def].name)
        }
    }

    fn forms_beyond_base(&self) -> impl DoubleEndedIterator<Item = &Value> {
        self.mentions.written.iter().chain(&self.mentions.extending)
    }

    fn all_places(&self) -> Places {
        let mut places = Places::default();
        let mut loose = self.loose_mentions();
        loose.extend(self.loose_mentions_in(&self.mentions.extending));
        for mention in self.mentions.of_defs.iter().chain(&loose) {
            if self.sources.is_beyond_base(mention.span.file) {
                places.entry(self.written_as(mention.def)).or_default().push(mention.span);
            }
        }
        let mut pending = Vec::from_iter(self.forms_beyond_base());
        while let Some(form) = pending.pop() {
            if let Data::Keyword(name) = form.data {
                places.entry(Written::Keyword(name)).or_default().push(form.span());
            }
            pending.extend(form.children().map_or(&[][..], |children| children.as_slice()));
        }
        places
    }
}
