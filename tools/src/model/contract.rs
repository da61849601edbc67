//! What a library has declared through `contract`. docs/contract.md describes each role.

use anyhow::{Context, Result};
use zlisp_compiler::Span;
use zlisp_compiler::index::{Datum, Definition, Index, Shape, Sort};

#[derive(Clone, Copy)]
pub(super) struct Contract<'a> {
    pub index: &'a Index,
    declarations: &'a [Datum],
}

impl<'a> Contract<'a> {
    /// A source that does not use `contract` has declared nothing.
    pub fn of(index: &'a Index) -> Contract<'a> {
        let is_it = |it: &Definition| {
            it.module == "contract"
                && it.name == "declarations"
                && it.span.is_some_and(|span| index.sources.is_library(span.file))
        };
        let declarations = index.definitions.iter().position(is_it).map_or(&[][..], |id| entries(index, id));
        Contract { index, declarations }
    }

    pub fn has(self, role: &str) -> bool {
        self.declarations.iter().any(|it| is_for(it, role))
    }

    /// All that fills a role, in order. A value in brackets gives each of its forms.
    pub fn values(self, role: &str) -> Vec<&'a Datum> {
        let mut values = Vec::new();
        for declaration in self.declarations.iter().filter(|it| is_for(it, role)) {
            match declaration.get("value") {
                Some(Datum { shape: Shape::Brackets(forms), .. }) => values.extend(forms),
                value => values.extend(value),
            }
        }
        values
    }

    /// For a role that only one thing can fill. The latest declaration counts.
    pub fn required(self, role: &str) -> Result<&'a Datum> {
        self.values(role).pop().with_context(|| format!("nothing declares the role `:{role}`"))
    }

    /// The entries of the registry that fills a role, or none.
    pub fn records(self, role: &str) -> &'a [Datum] {
        self.values(role).pop().and_then(Datum::definition).map_or(&[], |id| entries(self.index, id))
    }

    /// What a value of `role` names, which must be of one of these sorts, if any are given.
    pub fn definition(self, role: &str, value: &Datum, sorts: &[Sort]) -> Result<&'a Definition> {
        let definition = value.definition().map(|id| &self.index.definitions[id]);
        definition.filter(|it| sorts.is_empty() || sorts.contains(&it.sort)).with_context(|| {
            let sources = &self.index.sources;
            let (line, column) = sources.line_column(value.span);
            format!(
                "{}:{line}:{column}: the role `:{role}` takes the name of a {}",
                sources.name(value.span.file),
                sorts.first().map_or("definition", |sort| sort.noun()),
            )
        })
    }

    /// The source that a value stands for: a definition, `:this-file`, or `(file-of name)`.
    pub fn region(self, role: &str, value: &Datum) -> Result<Span> {
        let whole_file = |span: Span| Span { start: 0, end: u32::MAX, ..span };
        match (&value.shape, value.items()) {
            (Shape::Keyword(word), _) if word == "this-file" => Ok(whole_file(value.span)),
            (Shape::List(_), [head, name]) if head.as_str() == Some("file-of") => {
                Ok(whole_file(self.region(role, name)?))
            }
            _ => {
                let definition = self.definition(role, value, &[])?;
                // A variable's form may be a macro call that also made others.
                let is_variable = matches!(
                    definition.sort,
                    Sort::Global | Sort::Table | Sort::Attribute | Sort::Property | Sort::Object
                );
                let region = if is_variable { definition.span } else { self.own_part_of_form(definition) };
                region
                    .with_context(|| format!("`{}` is built in, and cannot fill `:{role}`", definition.name))
            }
        }
    }

    /// One form, such as a `do`, may hold several definitions. Each then reaches from its name to the next.
    fn own_part_of_form(self, definition: &Definition) -> Option<Span> {
        let form = definition.form?;
        let name = definition.span?;
        let mut part = form;
        for other in
            self.index.definitions.iter().filter(|it| it.form == Some(form) && it.sort == definition.sort)
        {
            match other.span.filter(|&other| form.contains(other) && form.contains(name)) {
                Some(other) if other.start < name.start => part.start = name.start,
                Some(other) if other.start > name.start => part.end = part.end.min(other.start),
                _ => {}
            }
        }
        Some(part)
    }

    pub fn regions(self, role: &str) -> Result<Regions> {
        let regions = self.values(role).into_iter().map(|value| self.region(role, value));
        Ok(Regions(regions.collect::<Result<_>>()?))
    }
}

/// Some stretches of source.
pub(super) struct Regions(pub Vec<Span>);

impl Regions {
    pub fn contain(&self, span: Span) -> bool {
        self.0.iter().any(|region| region.contains(span))
    }
}

fn is_for(declaration: &Datum, role: &str) -> bool {
    declaration.get("role").and_then(Datum::as_str) == Some(role)
}

/// The index lists registries in the order of their definitions.
fn entries(index: &Index, definition: usize) -> &[Datum] {
    let is_registry = |it: &&Definition| it.sort == Sort::Registry;
    let earlier = index.definitions[..definition].iter().filter(is_registry).count();
    match is_registry(&&index.definitions[definition]) {
        true => &index.registries[earlier].entries,
        false => &[],
    }
}
