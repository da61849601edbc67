//! Where names are mentioned, and the warnings for definitions that nothing reaches.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Expander;
use super::comptime::Builtin;
use super::forms::Special;
use super::names::{DefId, Space};
use super::value::Value;
use super::written::Places;
use crate::diagnostic::Diagnostic;
use crate::source::{FileId, Span};

#[derive(Default)]
pub(super) struct Mentions {
    pub of_defs: Vec<Mention>,
    /// Each mention of a local, its binding included, and where it is bound.
    pub of_locals: Vec<(Span, Span)>,
    pub of_builtins: Vec<(Span, &'static Builtin)>,
    /// Where `use` and `include` name files.
    pub files: Vec<(Span, FileId)>,
    /// The author's top-level forms.
    pub written: Vec<Value>,
    /// The same in order of place, once the program is complete.
    pub sorted: Vec<Value>,
    /// The top-level forms of the bundled extensions.
    pub extending: Vec<Value>,
    /// Top-level forms that are used though nothing mentions them.
    pub roots: Vec<Span>,
    /// Whether to note what is in libraries too. Only an index needs that.
    pub in_libraries: bool,
    /// Made when a library first asks, which is at link.
    pub places: Option<Places>,
}

pub(super) struct Mention {
    pub span: Span,
    pub def: DefId,
    /// The top-level form that was being expanded.
    pub within: Span,
}

impl Expander<'_> {
    pub(super) fn note_mention(&mut self, mention: &Value, def: DefId) {
        if self.mentions.in_libraries
            || self.sources.is_beyond_base(mention.span().file)
            || self.is_authors(def)
        {
            self.mentions.of_defs.push(Mention { span: mention.span(), def, within: self.written });
        }
    }

    pub(super) fn note_local(&mut self, mention: &Value, binding: Span) {
        if self.mentions.in_libraries || self.sources.is_beyond_base(mention.span().file) {
            self.mentions.of_locals.push((mention.span(), binding));
        }
    }

    pub(super) fn is_authors(&self, def: DefId) -> bool {
        self.defs[def].source.as_ref().is_some_and(|source| !self.sources.is_library(source.written.file))
    }

    pub(super) fn is_beyond_base(&self, def: DefId) -> bool {
        self.defs[def].source.as_ref().is_some_and(|source| self.sources.is_beyond_base(source.written.file))
    }

    pub(super) fn warn_of_unused(&mut self) {
        if self.reports.has_errors() || self.options.open {
            return;
        }
        let suspects = self.suspects();
        if suspects.is_empty() {
            return;
        }
        let mut uses: FxHashMap<Span, Vec<Span>> = FxHashMap::default();
        let mut mentioned = FxHashSet::default();
        let mut pending = self.mentions.roots.clone();
        for &Mention { within, def, .. } in self.mentions.of_defs.iter().chain(&self.loose_mentions()) {
            let Some(used) = self.defs[def].source.as_ref().map(|source| source.written) else { continue };
            if used != within {
                mentioned.insert(used);
                if suspects.contains_key(&within) {
                    uses.entry(within).or_default().push(used)
                } else {
                    pending.push(used)
                }
            }
        }
        let mut unreached = suspects;
        while let Some(form) = pending.pop() {
            unreached.remove(&form);
            pending.extend(uses.remove(&form).unwrap_or_default());
        }
        let mut unreached: Vec<_> = unreached.into_iter().collect();
        unreached.sort_by_key(|&(form, _)| form);
        for (form, (def, name)) in unreached {
            let (sort, text) = (self.sort_of(def), &self.symbols[self.defs[def].name]);
            let warning = if mentioned.contains(&form) {
                Diagnostic::warning(format!("the {sort} `{text}` can never be reached"))
                    .at(name, "only unused code mentions it")
            } else {
                Diagnostic::warning(format!("the {sort} `{text}` is never used")).at(name, "")
            };
            self.report(warning.note("remove it, or start its name with `_` to keep it"));
        }
    }

    /// The author's plain definitions that no importer could be using, by their forms. An object is
    /// never among them, since a walk of the forest can find it.
    fn suspects(&self) -> FxHashMap<Span, (DefId, Span)> {
        let is_plain = |form: &&Value| {
            self.special_at_head(form).is_some_and(|head| {
                head.is_top_level() && !matches!(head, Special::Defobject | Special::Deftest)
            })
        };
        let plain: FxHashSet<Span> = self.mentions.written.iter().filter(is_plain).map(Value::span).collect();
        let suspects = self.defs.iter_enumerated().filter_map(|(id, def)| {
            let source = def.source.as_ref()?;
            let is_story = source.module == Self::ENTRY && self.program.main.is_some();
            let is_private = is_story || self.modules[source.module].exports.is_some();
            (plain.contains(&source.written) && is_private && !self.symbols[def.name].starts_with('_'))
                .then_some((source.written, (id, source.name.span)))
        });
        suspects.collect()
    }

    /// Names that were written but never looked up: in a template, say, or in code that a macro
    /// leaves out of this build.
    pub(super) fn loose_mentions(&self) -> Vec<Mention> {
        self.loose_mentions_in(&self.mentions.written)
    }

    pub(super) fn loose_mentions_in(&self, forms: &[Value]) -> Vec<Mention> {
        let locals: FxHashSet<Span> = self.mentions.of_locals.iter().map(|&(mention, _)| mention).collect();
        let mut found = Vec::new();
        for top in forms {
            let mut pending = vec![top];
            while let Some(form) = pending.pop() {
                let children = form.children().map_or(&[][..], |children| children.as_slice());
                // Some forms take a word by its spelling alone.
                let has_word =
                    matches!(self.special_at_head(form), Some(Special::As | Special::Zop | Special::Use));
                pending.extend(
                    children.iter().enumerate().filter(|&(at, _)| !has_word || at != 1).map(|(_, it)| it),
                );
                if let Some(ident) = form.ident().filter(|_| !locals.contains(&form.span())) {
                    let spaces = if form.symbol().is_some() { &Space::ALL[..] } else { &[Space::Head] };
                    let defs = spaces.iter().filter_map(|&space| self.find(ident, space).one());
                    let is_meant = |&def: &DefId| form.symbol().is_some() || self.is_key(def);
                    found.extend(defs.filter(is_meant).map(|def| Mention {
                        span: form.span(),
                        def,
                        within: top.span(),
                    }));
                }
            }
        }
        found
    }
}
