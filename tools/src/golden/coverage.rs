//! Which of the author's rules, texts and lines the tests reached.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use zlisp_compiler::index::{Index, Literal, Referent, Sort};
use zlisp_compiler::{DebugMap, Sources, Span};
use zlisp_vm::Story;
use zlisp_zcode::{Instruction, Opcode, Operand};

use crate::model::landmarks::{self, AuthorCode};
use crate::play::Player;

/// What the tests of one source have done. Builds differ in addresses, so this holds none.
#[derive(Default)]
pub struct Trace {
    /// How often each form ran, by its file's name and its range.
    runs: BTreeMap<(String, u32, u32), u64>,
    /// Each distinct reply or screen, with its white space squeezed.
    printed: BTreeSet<String>,
}

/// The totals of any number of sources. A file that several use counts once.
#[derive(Default)]
pub struct Coverage {
    /// By file and offset.
    items: BTreeMap<(String, u32, Kind), Item>,
    /// How often each line ran, by file.
    lines: BTreeMap<String, BTreeMap<usize, u64>>,
    /// The lines whose only code is what a macro has made of the whole form that begins there.
    headings: BTreeSet<(String, usize)>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Rule,
    Text,
}

struct Item {
    place: String,
    excerpt: String,
    /// The first and the last of its lines.
    lines: (usize, usize),
    reached: bool,
}

const EXCERPT_LENGTH: usize = 70;

impl Trace {
    pub fn add_text(&mut self, text: &str) {
        self.printed.insert(squeezed(text));
    }

    /// Takes in the profile of a machine that has finished its test.
    pub fn add_profile(&mut self, player: &Player) {
        let Some((map, sources)) = player.symbols.source.as_deref() else { return };
        let mut runs: BTreeMap<Span, u64> = BTreeMap::new();
        for (address, count) in player.machine.profile() {
            for span in landmarks::author_spans(map, sources, address) {
                let most = runs.entry(span).or_default();
                *most = count.max(*most);
            }
        }
        for (span, count) in runs {
            *self.runs.entry((sources.name(span.file).into(), span.start, span.end)).or_default() += count;
        }
    }
}

impl Coverage {
    pub fn of(story: &Story, map: &DebugMap, index: &Index, trace: &Trace) -> Coverage {
        let sources = &index.sources;
        let code = AuthorCode::of(map, sources);
        let files: BTreeMap<_, _> = sources.ids().map(|file| (sources.name(file), file)).collect();
        let runs: BTreeMap<Span, u64> = (trace.runs.iter())
            .filter_map(|((name, start, end), count)| {
                Some((Span { file: *files.get(name.as_str())?, start: *start, end: *end }, *count))
            })
            .collect();
        let has_run = |span| landmarks::within(&runs, span).next().is_some();
        let tests: Vec<Span> =
            index.definitions.iter().filter(|it| it.sort == Sort::Test).filter_map(|it| it.form).collect();
        let is_in_test = |span: Span| tests.iter().any(|test| test.contains(span));

        let mut coverage = Coverage::default();
        for (span, _) in code.spans().filter(|(span, _)| !is_in_test(*span)) {
            coverage.add_line(sources, span, runs.get(&span).copied().unwrap_or(0));
            // Spans are in order, so the whole form comes before any code within it.
            let (line, column) = sources.line_column(span);
            let place = (sources.name(span.file).to_owned(), line);
            if column == 1 {
                coverage.headings.insert(place);
            } else {
                coverage.headings.remove(&place);
            }
        }
        let rules = code.rules(index);
        for rule in &rules {
            let excerpt = landmarks::first_line(sources, rule.heading);
            let is_in_one_piece = rule.heading.file == rule.body.file && rule.heading.start <= rule.body.end;
            let whole =
                if is_in_one_piece { Span { end: rule.body.end, ..rule.heading } } else { rule.heading };
            coverage.add_item(sources, Kind::Rule, whole, excerpt, has_run(rule.body));
        }
        for text in texts(story, map, index, &code).filter(|text| !is_in_test(text.span)) {
            // A text with no code of its own is a value, which other code prints.
            let reached = if code.within(text.span).next().is_some() {
                has_run(text.span)
            } else {
                let words = squeezed(&text.pieces.concat());
                rules.iter().all(|rule| !rule.body.contains(text.span) || has_run(rule.body))
                    && trace.printed.iter().any(|printed| printed.contains(&words))
            };
            coverage.add_item(sources, Kind::Text, text.span, sources.excerpt(text.span), reached);
            coverage.add_line(sources, text.span, reached.into());
        }
        coverage
    }

    pub fn merge(&mut self, other: Coverage) {
        self.headings.extend(other.headings);
        for (key, item) in other.items {
            let reached = item.reached;
            self.items.entry(key).or_insert(item).reached |= reached;
        }
        for (file, lines) in other.lines {
            let own = self.lines.entry(file).or_default();
            lines.into_iter().for_each(|(line, count)| *own.entry(line).or_default() += count);
        }
    }

    pub fn report(&self) -> String {
        let mut report = String::new();
        for ((_, _, kind), item) in self.items.iter().filter(|(_, item)| !item.reached) {
            let kind = if *kind == Kind::Rule { "rule" } else { "text" };
            _ = writeln!(report, "{}: \x1b[33m{kind} not reached\x1b[0m: {}", item.place, item.excerpt);
        }
        report + &format!("coverage: {}\n", self.summary())
    }

    pub(crate) fn summary(&self) -> String {
        let [rules, texts] = [Kind::Rule, Kind::Text].map(|kind| {
            let items = self.items.iter().filter(|(key, _)| key.2 == kind);
            (items.clone().filter(|(_, item)| item.reached).count(), items.count())
        });
        let percent = (100 * (rules.0 + texts.0)).checked_div(rules.1 + texts.1).unwrap_or(100);
        format!("{percent}% ({} of {} rules, {} of {} texts)", rules.0, rules.1, texts.0, texts.1)
    }

    /// By file, the lines that never ran, and those of each rule and text that was not reached.
    pub(crate) fn unreached_lines(&self) -> BTreeMap<String, BTreeSet<usize>> {
        let mut unreached: BTreeMap<String, BTreeSet<usize>> = BTreeMap::new();
        for (file, lines) in &self.lines {
            for (&line, &count) in lines {
                if count == 0 && !self.headings.contains(&(file.clone(), line)) {
                    unreached.entry(file.clone()).or_default().insert(line);
                }
            }
        }
        for ((file, ..), item) in self.items.iter().filter(|(_, item)| !item.reached) {
            unreached.entry(file.clone()).or_default().extend(item.lines.0..=item.lines.1);
        }
        unreached
    }

    pub fn lcov(&self) -> String {
        let mut lcov = String::new();
        for (file, lines) in &self.lines {
            _ = writeln!(lcov, "TN:\nSF:{file}");
            lcov.extend(lines.iter().map(|(line, count)| format!("DA:{line},{count}\n")));
            let hit = lines.values().filter(|count| **count > 0).count();
            _ = writeln!(lcov, "LF:{}\nLH:{hit}\nend_of_record", lines.len());
        }
        lcov
    }

    fn add_item(&mut self, sources: &Sources, kind: Kind, span: Span, excerpt: &str, reached: bool) {
        let mut excerpt = squeezed(excerpt);
        if let Some((end, _)) = excerpt.char_indices().nth(EXCERPT_LENGTH) {
            excerpt.replace_range(end.., "…");
        }
        let lines = (sources.line_column(span).0, sources.line_column(Span { start: span.end, ..span }).0);
        let item = Item { place: landmarks::place(sources, span), excerpt, lines, reached };
        self.items.insert((sources.name(span.file).into(), span.start, kind), item);
    }

    fn add_line(&mut self, sources: &Sources, span: Span, count: u64) {
        let lines = self.lines.entry(sources.name(span.file).into()).or_default();
        let most = lines.entry(sources.line_column(span).0).or_default();
        *most = count.max(*most);
    }
}

/// The author's strings that the story can print: not names, paths, docstrings, grammar or words.
fn texts<'a>(
    story: &'a Story,
    map: &'a DebugMap,
    index: &'a Index,
    code: &'a AuthorCode,
) -> impl Iterator<Item = Literal> + 'a {
    let inline = map.instruction_addresses().filter_map(|address| printed_by(story, address));
    let printable: BTreeSet<String> =
        map.strings.values().map(|text| squeezed(text)).chain(inline.map(|text| squeezed(&text))).collect();
    let typed: BTreeSet<&str> = map.words.values().map(|word| &**word).collect();
    let objects = index.definitions.iter().filter(|it| it.sort == Sort::Object);
    let identifiers: BTreeSet<Span> = objects.filter_map(|it| it.span).collect();
    let is_name = move |text: &Literal| {
        let before = identifiers.range(..text.span).next_back().filter(|it| it.file == text.span.file);
        let gap =
            before.and_then(|it| index.sources.text(it.file).get(it.end as usize..text.span.start as usize));
        gap.is_some_and(|gap| gap.trim().is_empty())
    };
    let is_path = |text: &Literal| {
        let reference = index.reference_at(text.span.file, text.span.start + 1);
        reference.is_some_and(|it| matches!(it.target, Referent::File(_)))
    };
    let files = index.sources.ids().filter(|&file| !index.sources.is_library(file));
    files.flat_map(|file| index.literals(file)).filter(move |text| {
        let words = squeezed(&text.pieces.concat());
        // A word that the player types may happen to be printed somewhere too.
        let is_printable = match typed.contains(words.as_str()) {
            true => code.within(text.span).any(|address| printed_by(story, address).is_some()),
            false => code.within(text.span).next().is_some() || printable.contains(&words),
        };
        is_printable && words.contains(char::is_alphanumeric) && !is_name(text) && !is_path(text)
    })
}

fn printed_by(story: &Story, address: usize) -> Option<String> {
    let instruction = Instruction::decode(story.bytes(), address, story.version()).ok()?;
    let text = match (instruction.opcode, instruction.operands()) {
        (Opcode::PrintAddr, &[Operand::Large(address)]) => address.into(),
        (Opcode::PrintPaddr, &[Operand::Large(packed)]) => story.string_address(packed),
        (opcode, _) if opcode.has_text() => instruction.tail,
        _ => return None,
    };
    story.codec().string_at(story.bytes(), text).ok()
}

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
