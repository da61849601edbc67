//! What the manual says of one game: the rules of each thing, and the grammar, rules and replies of each action.

use std::collections::{BTreeSet, VecDeque};
use std::fmt::Write;

use zlisp_compiler::Span;
use zlisp_compiler::index::{Definition, Index, Referent, Sort};

use super::{ACTION, Entry};
use crate::model::{self, Reply, Rule, Rules, landmarks};

pub(crate) struct GameIndex<'a> {
    index: &'a Index,
    rules: Rules<'a>,
    replies: Vec<Reply>,
}

impl<'a> GameIndex<'a> {
    pub fn of(index: &'a Index) -> GameIndex<'a> {
        GameIndex { index, rules: Rules::of(index), replies: model::replies(index) }
    }

    pub fn entry(&self, definition: &Definition) -> Entry {
        let mut entry = Entry::of(definition);
        if let Some(object) = definition.object {
            add_rules(&mut entry.doc, &self.rules.of_object(object));
        }
        entry
    }

    /// Whether it is an action that the author has defined, or has written a rule for.
    pub fn concerns_author(&self, entry: &Entry) -> bool {
        let is_own = entry.span.is_some_and(|span| !self.index.sources.is_library(span.file));
        entry.sort == ACTION
            && (is_own || self.rules.of_action(&entry.name[1..]).into_iter().any(Rule::names_actions))
    }

    /// Any entry but an action's is given back as it is.
    pub fn in_full(&self, entry: Entry) -> Entry {
        let name = entry.name.trim_start_matches(':');
        let Some(action) = self.rules.action(name).filter(|_| entry.sort == ACTION) else { return entry };
        let mut doc = action.doc.clone();
        let grammar = model::grammar_in_force(self.index, name).unwrap_or_else(|| action.grammar.clone());
        add_list(&mut doc, "Grammar:", grammar.iter().map(|line| format!("`{line}`")));
        add_rules(&mut doc, &self.rules.of_action(name));
        add_list(
            &mut doc,
            "Replies:",
            self.replies_within(&action.body).into_iter().map(|it| self.reply_line(it)),
        );
        Entry { doc, ..entry }
    }

    fn reply_line(&self, reply: &Reply) -> String {
        let line = format!("`:{}` `{}`", reply.keyword.name, reply.source);
        match self.index.sources.is_library(reply.text.file) {
            true => line,
            false => format!("{line} ({})", landmarks::place(&self.index.sources, reply.text)),
        }
    }

    /// Those that some forms ask for, and then those of the functions that they call.
    fn replies_within(&self, forms: &[Span]) -> Vec<&Reply> {
        let Index { references, definitions, .. } = self.index;
        let boundaries = model::action_runners(self.index);
        let mut waiting: VecDeque<Span> = forms.iter().copied().collect();
        let mut seen: BTreeSet<usize> = boundaries.into_iter().collect();
        let mut found: Vec<&Reply> = Vec::new();
        while let Some(form) = waiting.pop_front() {
            for reply in self.replies.iter().filter(|it| form.contains(it.keyword.span)) {
                if found.iter().all(|known| known.keyword.name != reply.keyword.name) {
                    found.push(reply);
                }
            }
            let first =
                references.partition_point(|it| (it.span.file, it.span.start) < (form.file, form.start));
            for reference in references[first..].iter().take_while(|it| form.contains(it.span)) {
                if let Referent::Definition(id) = reference.target
                    && definitions[id].sort == Sort::Function
                    && seen.insert(id)
                {
                    waiting.extend(definitions[id].form);
                }
            }
        }
        found
    }
}

fn add_rules(doc: &mut String, rules: &[&Rule]) {
    add_list(
        doc,
        "Rules, in the order in which they are tried:",
        rules.iter().map(|rule| rule.title.clone()),
    );
}

fn add_list(doc: &mut String, heading: &str, items: impl Iterator<Item = String>) {
    for (number, item) in items.enumerate() {
        if number == 0 {
            _ = write!(doc, "{}{heading}", if doc.is_empty() { "" } else { "\n\n" });
        }
        _ = write!(doc, "\n- {item}");
    }
}
