//! The formatter. It sets indentation and tidies the space around brackets, and keeps every line
//! break, every comment, and any alignment within a line.

use rustc_hash::FxHashMap;
use unicode_width::UnicodeWidthStr;

use crate::catalogue::{Index, Sort};
use crate::diagnostic::Diagnostic;
use crate::expand::forms::{Indent, Special};
use crate::read::{self, Atom, Shape, Syntax};
use crate::source::{FileId, Sources, Span};

/// A string's later lines go under its first unless that would take one past about column 120. Its
/// spaces are not counted, since formatting may change those in braces.
const WIDTH_WITHOUT_SPACES: usize = 105;

/// Gives a file's text formatted, with `\n` for each line break, or else its errors of reading.
pub fn format(sources: &Sources, file: FileId, style: &Style) -> Result<String, Vec<Diagnostic>> {
    let text = sources.text(file);
    let reading = read::read(file, text);
    if !reading.errors.is_empty() {
        return Err(reading.errors);
    }
    let own = reading.forms.iter().filter_map(defined_by).collect();
    let comments = &reading.comments[..];
    let mut writer = Writer {
        text,
        style,
        own,
        comments,
        at: 0,
        out: String::new(),
        column: 0,
        aside: None,
        margin: None,
    };
    for form in &reading.forms {
        writer.gap(form.span.range().start, 0, 0, true);
        writer.form(form, 0, true);
    }
    writer.gap(text.len(), 0, 0, false);
    let formatted = writer.out.trim_end_matches('\n');
    Ok(if formatted.is_empty() { String::new() } else { format!("{formatted}\n") })
}

/// How the forms that a file does not itself define are indented.
#[derive(Clone, Debug, Default)]
pub struct Style {
    indents: FxHashMap<String, Indent>,
}

impl Style {
    /// Tells from their definitions which of the names in an index take a body. Of two with one
    /// name, the first counts.
    pub fn of(index: &Index) -> Self {
        let callable = index.definitions.iter().filter(|it| it.is_exported && it.usage.starts_with('('));
        let indents = callable.rev().map(|definition| {
            let indent = match definition.sort {
                Sort::Macro => {
                    let words: Vec<_> = definition.usage.trim_end_matches(')').split(' ').skip(1).collect();
                    indent_of_macro(&definition.name, &words)
                }
                _ => Indent::Call,
            };
            (definition.name.clone(), indent)
        });
        Self { indents: indents.collect() }
    }
}

/// A macro takes a body if any number of forms follow its first, unless it is named like a function
/// or calls them `args`. Where all its forms are alike they line up, as those of `do` and `or` do.
fn indent_of_macro(name: &str, params: &[&str]) -> Indent {
    match params {
        _ if name.ends_with(['?', '!']) => Indent::Call,
        [.., "&rest", "args"] => Indent::Call,
        ["&rest", ..] => Indent::Alike,
        _ if params.contains(&"&rest") => Indent::Body,
        _ => Indent::Call,
    }
}

fn defined_by<'a>(form: &Syntax<'a>) -> Option<(&'a str, Indent)> {
    let Shape::List(items) = &form.shape else { return None };
    let name = symbol(items.get(1)?)?;
    match Special::named(symbol(&items[0])?)? {
        Special::Defmacro => {
            let params = items.iter().find_map(|it| match &it.shape {
                Shape::Brackets(params) => Some(params),
                _ => None,
            })?;
            let words: Vec<_> = params.iter().map(|it| symbol(it).unwrap_or_default()).collect();
            Some((name, indent_of_macro(name, &words)))
        }
        Special::Defn | Special::Defiter | Special::Defscript | Special::Defcomptime => {
            Some((name, Indent::Call))
        }
        _ => None,
    }
}

fn symbol<'a>(form: &Syntax<'a>) -> Option<&'a str> {
    if let Shape::Atom(Atom::Symbol(name)) = form.shape { Some(name) } else { None }
}

/// Whether a clause starts with one word, so that its body lines up as a call's arguments do.
fn is_labelled(clause: &[Syntax]) -> bool {
    clause.first().is_some_and(|label| matches!(label.shape, Shape::Atom(_)))
}

struct Writer<'a> {
    text: &'a str,
    style: &'a Style,
    own: FxHashMap<&'a str, Indent>,
    /// Those that are still to come.
    comments: &'a [Span],
    /// How much of `text` has been dealt with.
    at: usize,
    out: String,
    column: usize,
    /// The old and new columns of a comment that ended the last line, which the next may go on with.
    aside: Option<(usize, usize)>,
    /// Where the lines of the outermost open string start.
    margin: Option<usize>,
}

impl Writer<'_> {
    /// `indent` is where the form would start if it started a line.
    fn form(&mut self, form: &Syntax, indent: usize, is_top_level: bool) {
        self.aside = None;
        let range = form.span.range();
        stacker::maybe_grow(64 * 1024, 1024 * 1024, || match &form.shape {
            Shape::Atom(_) => self.copy(range.end),
            Shape::Prefixed(prefix, inner) => {
                self.copy(range.start + prefix.mark().len());
                // `, @x` is not `,@x`.
                self.gap(
                    inner.span.range().start,
                    self.column,
                    self.column,
                    self.text[inner.span.range()].starts_with('@'),
                );
                self.form(inner, indent, false);
            }
            Shape::String(parts) => self.string(form, parts, indent),
            Shape::Brackets(items) => self.sequence(form, items, None),
            Shape::List(items) | Shape::Braces(items) => {
                let indent = items
                    .first()
                    .and_then(symbol)
                    .map(|head| self.indent_of(head, form, items, is_top_level));
                self.sequence(form, items, indent);
            }
        });
    }

    fn indent_of(&self, head: &str, form: &Syntax, items: &[Syntax], is_top_level: bool) -> Indent {
        let name = head.split_once('/').map_or(head, |(_, name)| name);
        let special = Special::named(name).map(Special::indent);
        let known = self.own.get(head).copied().or(special).or_else(|| self.style.indents.get(name).copied());
        match known {
            // Options come before a body, as in `(each-turn :when test`.
            Some(Indent::Alike) => match items.get(1).map(|it| &it.shape) {
                Some(Shape::Atom(Atom::Keyword(_))) => Indent::Body,
                _ => Indent::Call,
            },
            _ if is_top_level => special.unwrap_or(Indent::Body),
            Some(indent) => indent,
            None if name.starts_with("def") && !name.starts_with("default") || name.starts_with("with-") => {
                Indent::Body
            }
            // It may be a macro from another file, so the author's choice between the two stands.
            None => {
                let breaks = |pair: &&[Syntax]| {
                    self.text[pair[0].span.range().end..pair[1].span.range().start].contains(['\r', '\n'])
                };
                let is_body = items.windows(2).find(breaks).is_some_and(|pair| {
                    self.old_column(pair[1].span.range().start)
                        == self.old_column(form.span.range().start) + 2
                });
                if is_body { Indent::Body } else { Indent::Call }
            }
        }
    }

    /// `style` is None for data, whose lines start under its first element.
    fn sequence(&mut self, whole: &Syntax, items: &[Syntax], style: Option<Indent>) {
        let (range, opener) = (whole.span.range(), self.column);
        self.copy(range.start + 1);
        let mut indent = opener + 1;
        let has_clauses = matches!(whole.shape, Shape::List(_))
            && matches!(items.first().and_then(symbol), Some("cond" | "case"));
        for (index, item) in items.iter().enumerate() {
            let broke = self.gap(item.span.range().start, indent, indent, index > 0);
            if index == 1 && !broke && style == Some(Indent::Call) {
                indent = self.column;
            }
            match &item.shape {
                Shape::Brackets(clause) if has_clauses && is_labelled(clause) => {
                    self.aside = None;
                    self.sequence(item, clause, Some(Indent::Call));
                }
                _ => self.form(item, indent, false),
            }
            if index == 0 && style.is_some() && !matches!(whole.shape, Shape::Brackets(_)) {
                indent = opener + 2;
            }
        }
        self.gap(range.end - 1, indent, opener, false);
        self.aside = None;
        self.copy(range.end);
    }

    /// The white space around a line break in a string is not part of it, so it too is ours to set.
    fn string(&mut self, whole: &Syntax, parts: &[Syntax], indent: usize) {
        let range = whole.span.range();
        // A string in the braces of another goes on with the same prose, unless it starts a line.
        let (outer, starts_line) = (self.margin, self.out.trim_end_matches(' ').ends_with('\n'));
        let margin = outer.filter(|_| !starts_line).unwrap_or_else(|| {
            let later = lines(&self.text[range.clone()]).skip(1);
            let widest = later.map(|line| line.split_whitespace().map(str::width).sum()).max().unwrap_or(0);
            1 + if self.column + widest < WIDTH_WITHOUT_SPACES {
                self.column
            } else {
                indent.min(self.column)
            }
        });
        self.margin = Some(margin);
        self.copy(range.start + 1);
        for part in parts {
            if !matches!(part.shape, Shape::Atom(_)) {
                self.form(part, margin, false);
                continue;
            }
            let text = self.text;
            let mut lines = lines(&text[part.span.range()]).enumerate().peekable();
            while let Some((index, mut line)) = lines.next() {
                let is_last = lines.peek().is_none();
                if !is_last {
                    line = line.trim_end_matches([' ', '\t']);
                }
                if index > 0 {
                    line = line.trim_start_matches([' ', '\t']);
                    self.new_line(if line.is_empty() && !is_last { 0 } else { margin });
                }
                self.write(line);
            }
            self.at = part.span.range().end;
        }
        self.margin = outer;
        self.copy(range.end);
    }

    /// Writes the space and the comments up to `end`, and tells whether they held a line break.
    /// A comment on its own line starts at `indent`, and what is at `end` starts at `last_indent`.
    fn gap(&mut self, end: usize, indent: usize, last_indent: usize, needs_space: bool) -> bool {
        let mut broke = false;
        while let [comment, later @ ..] = self.comments
            && comment.range().start < end
        {
            let range = comment.range();
            let old_column = self.old_column(range.start);
            let continues =
                self.aside.filter(|&(old, _)| old == old_column && self.breaks_before(range.start) == 1);
            let on_own_line = self.space(range.start, continues.map_or(indent, |(_, new)| new), true);
            self.aside =
                if on_own_line || self.out.is_empty() { continues } else { Some((old_column, self.column)) };
            self.write(self.text[range.clone()].trim_end());
            (self.at, self.comments, broke) = (range.end, later, true);
        }
        self.space(end, last_indent, needs_space) || broke
    }

    fn space(&mut self, end: usize, indent: usize, needed: bool) -> bool {
        let breaks = self.breaks_before(end);
        for remaining in (0..breaks).rev() {
            self.new_line(if remaining == 0 { indent } else { 0 });
        }
        if breaks == 0 && needed && !self.out.is_empty() {
            self.write(&" ".repeat(self.text[self.at..end].chars().count().max(1)));
        }
        self.at = end;
        breaks > 0
    }

    fn breaks_before(&self, end: usize) -> usize {
        lines(&self.text[self.at..end]).count() - 1
    }

    fn old_column(&self, offset: usize) -> usize {
        self.text[..offset].rsplit(['\r', '\n']).next().map_or(0, str::width)
    }

    fn new_line(&mut self, indent: usize) {
        self.out.push('\n');
        self.out.extend(std::iter::repeat_n(' ', indent));
        self.column = indent;
    }

    fn copy(&mut self, end: usize) {
        self.write(&self.text[self.at..end]);
        self.at = end;
    }

    fn write(&mut self, piece: &str) {
        self.out.push_str(piece);
        self.column += piece.width();
    }
}

/// The pieces between line breaks of any style. There is always at least one.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split("\r\n").flat_map(|piece| piece.split(['\r', '\n']))
}
