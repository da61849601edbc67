//! What the manual says of one game: the rules of each thing, and the grammar, rules and replies of each action.

use std::cell::OnceCell;
use std::collections::{BTreeSet, VecDeque};
use std::fmt::Write;

use zlisp_compiler::index::{Definition, Index, Referent, Sort};

use super::{ACTION, Entry};
use crate::model::records::on_one_line;
use crate::model::{self, Action, Reply, Rule, Rules, landmarks};

pub(crate) struct GameIndex<'a> {
    index: &'a Index,
    // These are read only if asked for, since most names need neither.
    rules: OnceCell<Rules<'a>>,
    replies: OnceCell<Vec<Reply>>,
}

impl<'a> GameIndex<'a> {
    pub fn of(index: &'a Index) -> GameIndex<'a> {
        GameIndex { index, rules: OnceCell::new(), replies: OnceCell::new() }
    }

    fn rules(&self) -> &Rules<'a> {
        self.rules.get_or_init(|| Rules::of(self.index))
    }

    pub fn entry(&self, definition: &Definition) -> Entry {
        let mut entry = Entry::of(definition);
        if let Some(object) = definition.object {
            add_rules(&mut entry.doc, &self.rules().of_object(object));
        }
        entry
    }

    /// Whether it is an action that the author has defined, or has written a rule for.
    pub fn concerns_author(&self, entry: &Entry) -> bool {
        let is_own = entry.span.is_some_and(|span| !self.index.sources.is_library(span.file));
        entry.sort == ACTION
            && (is_own || self.rules().of_action(&entry.name[1..]).into_iter().any(Rule::names_actions))
    }

    /// Any entry but an action's is given back as it is.
    pub fn in_full(&self, entry: Entry) -> Entry {
        if entry.sort != ACTION {
            return entry;
        }
        let name = entry.name.trim_start_matches(':');
        let Some(action) = self.rules().action(name) else { return entry };
        let mut doc = action.doc.clone();
        let grammar = model::grammar_in_force(self.index, name).unwrap_or_else(|| action.grammar.clone());
        add_list(&mut doc, "Grammar:", grammar.iter().map(|line| format!("`{line}`")));
        add_rules(&mut doc, &self.rules().of_action(name));
        add_list(&mut doc, "Replies:", self.replies_of(action).into_iter().map(|it| self.reply_line(it)));
        Entry { doc, ..entry }
    }

    fn reply_line(&self, reply: &Reply) -> String {
        let (key, sources) = (&reply.keyword.name, &self.index.sources);
        match reply.replacement.filter(|span| !sources.is_library(span.file)) {
            Some(span) => format!(
                "`:{key}` `{}` ({})",
                on_one_line(sources.excerpt(span)),
                landmarks::place(sources, span)
            ),
            None => format!("`:{key}` `{}`", reply.source),
        }
    }

    /// Those that its own code asks for, and then those of the functions that it calls.
    fn replies_of(&self, action: &Action) -> Vec<&Reply> {
        let replies = self.replies.get_or_init(|| model::replies(self.index));
        let mut seen = BTreeSet::from_iter(model::action_runners(self.index));
        let mut unseen_form = |id: usize| {
            let definition = &self.index.definitions[id];
            definition.form.filter(|_| definition.sort == Sort::Function && seen.insert(id))
        };
        let mut waiting = VecDeque::from_iter(action.body.iter().copied());
        waiting.extend(action.callees.iter().filter_map(|&id| unseen_form(id)));
        let mut found: Vec<&Reply> = Vec::new();
        while let Some(form) = waiting.pop_front() {
            for reply in replies.iter().filter(|it| form.contains(it.keyword.span)) {
                if found.iter().all(|known| known.keyword.name != reply.keyword.name) {
                    found.push(reply);
                }
            }
            let references = &self.index.references;
            let first =
                references.partition_point(|it| (it.span.file, it.span.start) < (form.file, form.start));
            for reference in references[first..].iter().take_while(|it| form.contains(it.span)) {
                if let Referent::Definition(id) = reference.target {
                    waiting.extend(unseen_form(id));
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
