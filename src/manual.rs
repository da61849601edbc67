//! The reference, made from docstrings: one name's entry, and a library's page.

use std::fmt::Write;
use std::path::Path;

use zlisp_compiler::Loader;
use zlisp_compiler::index::{Definition, Index, Sort};

use crate::project::Disk;

/// The bundled libraries, with `core` first.
pub fn libraries() -> Vec<String> {
    let mut names = Disk.library_names();
    names.sort_by_key(|name| (name != "core", name.clone()));
    names.dedup();
    names
}

/// Such as "macro in adventure".
pub fn origin(definition: &Definition, module: &str) -> String {
    let sort = match definition.sort {
        Sort::Function if definition.span.is_none() => "built-in function",
        sort => sort.noun(),
    };
    format!("{sort} in {module}")
}

/// What `(use library)` gives, in order of definition. For `core`, what needs no `use`.
pub fn exports<'a>(index: &'a Index, library: &str) -> Vec<&'a Definition> {
    let visible = index.visible.iter().map(|&id| &index.definitions[id]);
    visible.filter(|it| (it.module == "core") == (library == "core")).collect()
}

/// A library's reference in Markdown, with a section for each of its files.
pub fn page(library: &str) -> String {
    let index = Index::of_libraries(&[library], &Disk);
    let mut sections: Vec<(String, Vec<&Definition>)> = Vec::new();
    for definition in exports(&index, library) {
        let title = match (definition.form, definition.sort) {
            (Some(form), _) => title_of(index.sources.name(form.file)),
            (None, Sort::SpecialForm) => "Special forms".into(),
            (None, Sort::Function) => "Built-in functions".into(),
            (None, _) => "Functions for macros".into(),
        };
        match sections.iter_mut().find(|(known, _)| *known == title) {
            Some((_, members)) => members.push(definition),
            None => sections.push((title, vec![definition])),
        }
    }
    let mut page = format!("# {library}\n\n{}\n", introduction(library));
    _ = writeln!(
        page,
        "This page is what `zlisp doc {library}` prints, and is made from the library's docstrings."
    );
    for (title, mut members) in sections {
        members.sort_by_key(|it| it.form);
        _ = writeln!(page, "\n## {title}\n");
        for definition in members {
            let sort = definition.span.map(|_| format!(" *{}*", definition.sort.noun())).unwrap_or_default();
            let doc = definition
                .doc
                .lines()
                .map(|line| if line.is_empty() { "\n".into() } else { format!("  {line}\n") });
            let line_break = if definition.doc.is_empty() { "" } else { "\\" };
            _ = write!(page, "- **`{}`**{sort}{line_break}\n{}", definition.usage, doc.collect::<String>());
        }
    }
    page
}

fn title_of(file: &str) -> String {
    let mut title = Path::new(file).file_stem().unwrap_or_default().to_string_lossy().replace('-', " ");
    if let Some(initial) = title.get_mut(..1) {
        initial.make_ascii_uppercase();
    }
    title
}

/// The comment that opens a library's file.
fn introduction(library: &str) -> String {
    let text = Disk.library(&format!("{library}.zl")).unwrap_or_default();
    let lines = text.lines().map_while(|line| line.strip_prefix(';'));
    lines.flat_map(|line| [line.strip_prefix(' ').unwrap_or(line), "\n"]).collect()
}
