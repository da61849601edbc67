//! Lets a form typed at the REPL take the place of the one that defined the same name.
//!
//! Whole top-level forms are replaced, so whatever else a macro call did, such as adding rules to
//! a registry, goes with it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Expander;
use super::forms::Special;
use super::names::{Found, Space};
use super::symbols::Sym;
use super::value::{Data, Value};
use crate::source::{FileId, Span};

#[derive(Default)]
pub(super) struct Replacements {
    /// Oldest first.
    pub additions: Vec<FileId>,
    /// The first run finds these, from each form to a newer one.
    found: FxHashMap<Span, Span>,
    /// The second run follows these, from each form to the newest.
    planned: FxHashMap<Span, Span>,
    /// The added forms that have not had their turn.
    waiting: Vec<Value>,
    /// The forms that define no name, by how they begin.
    nameless: FxHashMap<String, Span>,
    /// The latest call of each macro that was given a title in place of a name.
    titled: FxHashMap<Sym, Span>,
}

impl Replacements {
    /// Notes that two forms define one name. Tells whether `second` is the newer, or gives None
    /// if neither may replace the other.
    pub fn settle(&mut self, first: Span, second: Span) -> Option<bool> {
        let age = |form: Span| Some((self.additions.iter().position(|&file| file == form.file)?, form.start));
        let (first_age, second_age) = (age(first), age(second));
        if first_age == second_age || !self.planned.is_empty() {
            return None;
        }
        let second_is_newer = second_age > first_age;
        let (old, new) = if second_is_newer { (first, second) } else { (second, first) };
        self.found.entry(old).or_insert(new);
        Some(second_is_newer)
    }

    /// Each form that has been replaced, with the one that took its place, in order.
    pub fn made(&self) -> Vec<(Span, Span)> {
        let mut made: Vec<_> = self.planned.iter().map(|(&old, &new)| (old, new)).collect();
        made.sort();
        made
    }

    pub fn plan(&self) -> Option<Self> {
        let newest = |form| std::iter::successors(Some(form), |form| self.found.get(form).copied()).last();
        let planned: FxHashMap<_, _> =
            self.found.keys().filter_map(|&old| Some((old, newest(old)?))).collect();
        (!planned.is_empty()).then(|| Self { planned, ..Self::default() })
    }
}

impl Expander<'_> {
    /// Notes what a form that has just been declared replaces, besides a name of its own module.
    pub(super) fn note_replacement(&mut self, form: &Value, has_failed: bool) {
        if self.replacements.additions.is_empty() || self.sources.is_library(form.span().file) {
            return;
        }
        let earlier = match self.opening(form) {
            Some(opening) => self.replacements.nameless.insert(opening, form.span()),
            // A macro such as `story` objects to a second call before it has defined any name.
            None => self.earlier_title(form).filter(|_| has_failed).or_else(|| self.imported_namesake(form)),
        };
        if let Some(earlier) = earlier {
            self.replacements.settle(earlier, form.span());
        }
    }

    fn earlier_title(&mut self, form: &Value) -> Option<Span> {
        let (head, args) = form.call()?;
        args.first().filter(|title| title.is_text())?;
        self.replacements.titled.insert(head.symbol()?.name, form.span())
    }

    /// A macro call such as a rule is known by what comes before its body: its first argument, which
    /// is a keyword or brackets, and then its `:key value` pairs.
    fn opening(&self, form: &Value) -> Option<String> {
        let (head, args) = form.call()?;
        let def = &self.defs[self.find(head.symbol()?, Space::Head).one()?];
        let params = def.source.as_ref()?.params.as_ref()?.brackets()?;
        let is_key = |form: &Value| matches!(form.data, Data::Keyword(_));
        let subject = args.get(..usize::from(!params.first()?.is(Sym::REST)))?;
        let pairs = args[subject.len()..].chunks_exact(2).take_while(|pair| is_key(&pair[0])).count();
        let (opening, body) = args.split_at(subject.len() + 2 * pairs);
        opening.first().filter(|first| is_key(first) || first.brackets().is_some())?;
        body.iter().find(|form| form.list().is_some())?;
        let mut text = String::new();
        for part in [head].into_iter().chain(opening) {
            self.write_form(&mut text, part, usize::MAX);
            text.push(' ');
        }
        Some(text)
    }

    /// The form in another of the author's modules that defines the same name as this added one.
    fn imported_namesake(&self, form: &Value) -> Option<Span> {
        let name = form.call()?.1.first()?.symbol()?;
        self.replacements.additions.iter().find(|&&file| file == form.span().file)?;
        let source = |found: Found| self.defs[found.one()?].source.as_ref();
        let space = Space::ALL
            .into_iter()
            .find(|&space| source(self.find(name, space)).is_some_and(|own| own.written == form.span()))?;
        let imports = self.modules[Self::ENTRY].imports.iter();
        let namesakes = imports.filter_map(|&module| source(self.exported(module, name.name, space)));
        namesakes.map(|it| it.written).find(|written| !self.sources.is_library(written.file))
    }

    /// The top-level forms of a file, with the planned replacements made.
    pub(super) fn replaced(&mut self, forms: Vec<Value>) -> Vec<Value> {
        if self.replacements.planned.is_empty() {
            return forms;
        }
        let planned = self.replacements.planned.clone();
        if self.module != Self::ENTRY {
            // The new form is read again here, so that it sees this module's names.
            let mut newest = |form: &Value| {
                let newest = planned.get(&form.span())?;
                self.read_forms(newest.file).into_iter().find(|added| added.span() == *newest)
            };
            return forms.into_iter().map(|form| newest(&form).unwrap_or(form)).collect();
        }
        let movers: FxHashSet<Span> = planned.values().copied().collect();
        let (moving, staying): (Vec<_>, Vec<_>) =
            forms.into_iter().partition(|form| movers.contains(&form.span()));
        self.replacements.waiting.extend(moving);
        // A form that moves up may need a macro or a library that was added before it.
        let (mut needed, staying): (Vec<_>, Vec<_>) = staying.into_iter().partition(|form| {
            self.replacements.additions.contains(&form.span().file)
                && !planned.contains_key(&form.span())
                && matches!(self.special_at_head(form), Some(Special::Defmacro | Special::Use))
        });
        let mut forms = Vec::new();
        for form in staying {
            let newest = planned.get(&form.span());
            if newest.is_some() || self.special_at_head(&form) != Some(Special::Use) {
                forms.append(&mut needed);
            }
            let waiting = &mut self.replacements.waiting;
            match newest {
                Some(&newest) => forms.extend(waiting.extract_if(.., |added| added.span() == newest)),
                None => forms.push(form),
            }
        }
        forms.append(&mut needed);
        forms
    }
}
