//! A name or a keyword where it is written, and the other places that mean the same.

use zlisp_compiler::Span;
use zlisp_compiler::index::Referent;

use super::workspace::Document;
use crate::manual::{self, Entry};

pub struct Mention {
    pub document: Document,
    /// Without any colon or qualifier.
    pub span: Span,
    /// None for a keyword that names no definition.
    pub referent: Option<Referent>,
}

impl Mention {
    pub fn at(document: Document, offset: u32) -> Option<Mention> {
        let Document { index, file, .. } = &document;
        let is_on_colon = index.sources.text(*file).get(offset as usize..)?.starts_with(':');
        let offset = offset + u32::from(is_on_colon);
        if let Some(reference) = index.reference_at(*file, offset) {
            return Some(Mention { span: reference.span, referent: Some(reference.target), document });
        }
        let span = index.keywords_in(*file).into_iter().find(|it| it.start <= offset && offset <= it.end)?;
        Some(Mention { document, span, referent: None })
    }

    pub fn name(&self) -> &str {
        self.document.index.sources.excerpt(self.span)
    }

    /// What the manual says, if this is the keyword of an action or a reply.
    pub fn keyword_entries(&self) -> impl Iterator<Item = Entry> {
        manual::keywords(&self.document.index).into_iter().filter(|it| it.name[1..] == *self.name())
    }

    /// Where it is defined, unless it is built in or a plain keyword.
    pub fn definition(&self) -> Option<Span> {
        match self.referent {
            Some(Referent::Local(binding)) => Some(binding),
            Some(Referent::Definition(id)) => self.document.index.definitions[id].span,
            Some(Referent::File(file)) => Some(Span { file, start: 0, end: 0 }),
            Some(_) => None,
            None => self.keyword_entries().next()?.span,
        }
    }

    /// Every mention of the same in this story and its libraries, in order.
    pub fn all(&self) -> Vec<Span> {
        let index = &self.document.index;
        match self.referent {
            Some(target) => {
                index.references.iter().filter(|it| it.target == target).map(|it| it.span).collect()
            }
            None => self.keywords_spelt(self.name()),
        }
    }

    /// Leaves out the keys, which name definitions.
    pub fn keywords_spelt(&self, name: &str) -> Vec<Span> {
        let index = &self.document.index;
        let mut spans = Vec::new();
        for file in index.sources.ids().filter(|&file| index.sources.text(file).contains(name)) {
            for span in index.keywords_in(file) {
                if index.sources.excerpt(span) == name && index.reference_at(file, span.start).is_none() {
                    spans.push(span);
                }
            }
        }
        spans
    }
}
