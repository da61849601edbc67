//! Lets a form typed at the REPL take the place of the one that defined the same name.
//!
//! Whole top-level forms are replaced, so whatever else a macro call did, such as adding rules to
//! a registry, goes with it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Expander;
use super::forms::Special;
use super::value::Value;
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

    pub fn plan(&self) -> Option<Self> {
        let newest = |form| std::iter::successors(Some(form), |form| self.found.get(form).copied()).last();
        let planned: FxHashMap<_, _> =
            self.found.keys().filter_map(|&old| Some((old, newest(old)?))).collect();
        (!planned.is_empty()).then(|| Self { planned, ..Self::default() })
    }
}

impl Expander<'_> {
    /// The top-level forms of a file, with the planned replacements made.
    pub(super) fn replaced(&mut self, forms: Vec<Value>) -> Vec<Value> {
        if self.replacements.planned.is_empty() || self.module != Self::ENTRY {
            return forms;
        }
        let planned = self.replacements.planned.clone();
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
