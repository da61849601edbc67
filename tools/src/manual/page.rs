//! A page of the manual, and its two layouts: for a terminal, and in Markdown.

use std::fmt::Write;
use std::path::Path;

use zlisp_compiler::Loader;
use zlisp_compiler::index::{Definition, Index, Sort};

use super::{Entry, exports, introduction, libraries};

/// Longer lines are hard to read, however wide the terminal is.
const MAX_WIDTH: usize = 100;

#[derive(Clone, Copy)]
pub enum Layout {
    /// With no `columns`, lines stay whole.
    Terminal {
        columns: Option<u16>,
    },
    Markdown,
}

#[derive(Default)]
pub struct Page {
    title: String,
    introduction: String,
    sections: Vec<Section>,
}

struct Section {
    title: String,
    /// Each with what is said of its sort.
    entries: Vec<(Entry, String)>,
}

impl Page {
    /// Each entry comes with the modules that give it.
    pub fn of_entries(entries: Vec<(Entry, String)>) -> Page {
        let labelled = entries.into_iter().map(|(entry, modules)| {
            let label = format!("{} in {modules}", entry.sort);
            (entry, label)
        });
        let section = Section { title: String::new(), entries: labelled.collect() };
        Page { sections: vec![section], ..Page::default() }
    }

    pub fn of_library(loader: &dyn Loader, library: &str) -> Page {
        let index = Index::of_libraries(&[library], loader);
        Page::of_module(
            library,
            library_text(loader, library),
            &index,
            exports(&index, library).collect(),
            Entry::of,
        )
    }

    /// It has a section for each of the module's files.
    pub fn of_module(
        title: &str,
        text: &str,
        index: &Index,
        mut definitions: Vec<&Definition>,
        entry_of: impl Fn(&Definition) -> Entry,
    ) -> Page {
        definitions.sort_by_key(|it| (it.form.is_none() && it.sort.is_comptime(), it.form));
        let mut sections: Vec<Section> = Vec::new();
        for definition in definitions {
            let title = match (definition.form, definition.sort) {
                (Some(form), _) => title_of(index.sources.name(form.file)),
                (None, Sort::SpecialForm) => "Special forms".into(),
                (None, Sort::Function) => "Built-in functions".into(),
                (None, _) => "Functions for macros".into(),
            };
            let entry = entry_of(definition);
            // For what is built in, the section's title says it.
            let label = entry.span.map_or("", |_| entry.sort).to_owned();
            match sections.iter_mut().find(|section| section.title == title) {
                Some(section) => section.entries.push((entry, label)),
                None => sections.push(Section { title, entries: vec![(entry, label)] }),
            }
        }
        Page { title: title.into(), introduction: introduction(text), sections }
    }

    pub fn add_section(&mut self, title: &str, entries: Vec<Entry>) {
        if !entries.is_empty() {
            let entries = entries.into_iter().map(|entry| (entry, String::new())).collect();
            self.sections.push(Section { title: title.into(), entries });
        }
    }

    pub fn laid_out(&self, layout: Layout) -> String {
        match layout {
            Layout::Terminal { columns } => self.for_terminal(columns),
            Layout::Markdown => self.in_markdown(),
        }
    }

    fn for_terminal(&self, columns: Option<u16>) -> String {
        let mut page = String::new();
        if !self.title.is_empty() {
            _ = write!(page, "\x1b[1;4m{}\x1b[0m\n\n{}\n\n", self.title, self.introduction);
        }
        for Section { title, entries } in &self.sections {
            if !title.is_empty() {
                _ = write!(page, "\x1b[1;4m{title}\x1b[0m\n\n");
            }
            for (entry, label) in entries {
                let label = if label.is_empty() { String::new() } else { format!("  \x1b[2m{label}\x1b[0m") };
                _ = write!(
                    page,
                    "\x1b[1m{}\x1b[0m{label}\n{}\n",
                    entry.usage,
                    indented(&wrapped(&entry.doc, columns))
                );
            }
        }
        format!("{}\n", page.trim_end())
    }

    fn in_markdown(&self) -> String {
        let mut page = String::new();
        if !self.title.is_empty() {
            _ = writeln!(page, "# {}\n\n{}", self.title, self.introduction);
        }
        for Section { title, entries } in &self.sections {
            if !title.is_empty() {
                _ = write!(page, "\n## {title}\n\n");
            }
            for (entry, label) in entries {
                let label = if label.is_empty() { String::new() } else { format!(" *{label}*") };
                let line_break = if entry.doc.is_empty() { "" } else { "\\" };
                _ = write!(page, "- **`{}`**{label}{line_break}\n{}", entry.usage, indented(&entry.doc));
            }
        }
        page
    }
}

/// Each library, with the first paragraph of its introduction.
pub fn contents(loader: &dyn Loader, layout: Layout) -> String {
    let mut page = match layout {
        Layout::Markdown => {
            "# Reference\n\nEach page is made from docstrings, by `zlisp doc --markdown LIBRARY`.\n\n\
                 | library | holds |\n|---|---|\n"
                .to_owned()
        }
        Layout::Terminal { .. } => "Give a name, or one of these libraries.\n\n".to_owned(),
    };
    for library in libraries(loader) {
        let introduction = introduction(library_text(loader, &library));
        let summary = introduction.split("\n\n").next().unwrap_or_default().replace('\n', " ");
        _ = match layout {
            Layout::Markdown => writeln!(page, "| [{library}]({library}.md) | {summary} |"),
            Layout::Terminal { columns } => {
                write!(page, "\x1b[1m{library}\x1b[0m\n{}", indented(&wrapped(&summary, columns)))
            }
        };
    }
    page
}

fn library_text<'a>(loader: &'a dyn Loader, library: &str) -> &'a str {
    loader.library(&format!("{library}.zl")).unwrap_or_default()
}

fn wrapped(text: &str, columns: Option<u16>) -> String {
    match columns {
        Some(columns @ 20..) => {
            let options = textwrap::Options::new(usize::from(columns).min(MAX_WIDTH) - 2);
            textwrap::fill(text, options.word_splitter(textwrap::WordSplitter::NoHyphenation))
        }
        _ => text.into(),
    }
}

fn indented(text: &str) -> String {
    text.lines().map(|line| if line.is_empty() { "\n".into() } else { format!("  {line}\n") }).collect()
}

fn title_of(file: &str) -> String {
    let mut title = Path::new(file).file_stem().unwrap_or_default().to_string_lossy().replace('-', " ");
    if let Some(initial) = title.get_mut(..1) {
        initial.make_ascii_uppercase();
    }
    title
}
