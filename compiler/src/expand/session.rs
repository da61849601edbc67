//! An expander that is kept after it has finished a program, so that an expression can be added
//! without expanding the libraries again.

use std::rc::Rc;

use self_cell::{MutBorrow, self_cell};

use super::forms::Special;
use super::report::Reports;
use super::value::Value;
use super::{Expander, Fallible};
use crate::catalogue::Index;
use crate::diagnostic::Diagnostic;
use crate::options::Options;
use crate::source::{Loader, Sources, Span};
use crate::tree::{FunctionId, Program};

pub(crate) struct Session {
    cell: Cell,
    /// What there was before any expression.
    sources: Sources,
    sizes: Sizes,
}

self_cell! {
    struct Cell {
        owner: (Rc<dyn Loader>, MutBorrow<Sources>),
        #[not_covariant]
        dependent: Expander,
    }
}

/// The lengths of the lists that an expression can add to.
#[derive(Clone, Copy)]
struct Sizes {
    functions: usize,
    locals: usize,
    globals: usize,
    tables: usize,
    keywords: usize,
}

/// The program with some expressions added, each as a function with no parameters.
pub(crate) struct Expanded<'a> {
    pub program: &'a mut Program,
    pub expressions: Vec<FunctionId>,
    pub sources: &'a Sources,
}

impl Session {
    /// Expands `entry` with `additions` at its end. The session is of no use if there is an error.
    pub fn new(
        entry: &str,
        loader: Rc<dyn Loader>,
        options: Options,
        additions: &[String],
    ) -> (Self, Vec<Diagnostic>) {
        let mut cell = Cell::new((loader, MutBorrow::new(Sources::new())), |(loader, sources)| {
            let mut expander =
                Expander::declared(entry, &**loader, options, sources.borrow_mut(), additions, false);
            expander.complete();
            expander.require_support();
            expander
        });
        let (sources, sizes, diagnostics) = cell.with_dependent_mut(|_, expander| {
            (expander.sources.clone(), Sizes::of(&expander.program), expander.reports.sorted())
        });
        (Self { cell, sources, sizes }, diagnostics)
    }

    pub fn sources(&self) -> &Sources {
        &self.sources
    }

    pub fn bare_index(&mut self) -> Index {
        self.afresh(|expander| expander.bare_index())
    }

    /// Each top-level form that an addition has taken the place of, with that addition's form.
    pub fn replaced(&self) -> Vec<(Span, Span)> {
        self.cell.with_dependent(|_, expander| expander.replacements.made())
    }

    /// Runs `work` on the program with these expressions, and no earlier ones.
    pub fn with_expressions<T>(
        &mut self,
        texts: &[String],
        work: impl FnOnce(Expanded) -> Result<T, Vec<Diagnostic>>,
    ) -> Result<T, (Vec<Diagnostic>, Sources)> {
        self.afresh(|expander| {
            let expressions = texts.iter().filter_map(|text| expander.define_expression(text)).collect();
            expander.link_all();
            let sources = &*expander.sources;
            expander.program.is_library_file = sources.ids().map(|file| sources.is_library(file)).collect();
            let outcome = if expander.reports.has_errors() {
                Err(expander.reports.sorted())
            } else {
                work(Expanded { program: &mut expander.program, expressions, sources })
            };
            outcome.map_err(|errors| (errors, sources.clone()))
        })
    }

    /// Whether `text` belongs at top level, and is not an expression.
    pub fn is_definition(&mut self, text: &str) -> bool {
        self.afresh(|expander| {
            let forms = expander.read_input(text).map(|(_, forms)| forms).unwrap_or_default();
            // A macro such as `story` may object to being used twice, but not to being replaced.
            forms.iter().any(|form| expander.declares(form, false).unwrap_or(true))
        })
    }

    fn afresh<T>(&mut self, work: impl FnOnce(&mut Expander) -> T) -> T {
        self.cell.with_dependent_mut(|_, expander| {
            expander.sources.clone_from(&self.sources);
            self.sizes.restore(&mut expander.program);
            expander.keywords.retain(|_, keyword| keyword.index() < self.sizes.keywords);
            expander.reports = Reports::default();
            expander.links.clear();
            (expander.nesting, expander.macro_nesting) = (0, 0);
            expander.evaluator.refuel();
            work(expander)
        })
    }
}

impl Expander<'_> {
    /// A macro that gives nothing has been called for what it adds to a registry.
    fn declares(&mut self, form: &Value, is_expansion: bool) -> Fallible<bool> {
        let inner = form.call().map_or(&[][..], |(_, args)| args);
        let inner = match self.special_at_head(form) {
            Some(Special::Do) if inner.is_empty() => return Ok(is_expansion),
            Some(Special::Do) => inner,
            Some(Special::WithContext) => inner.get(1..).unwrap_or_default(),
            Some(special) => return Ok(special.is_top_level()),
            None if form.is_nil() => return Ok(is_expansion),
            None => {
                let Some(expanded) = self.expand_once(form)? else { return Ok(false) };
                return self.within_macro(form, |this| this.declares(&expanded, true));
            }
        };
        // Only the first form is asked: the rest may need contexts or earlier definitions.
        match inner.iter().find(|form| !form.is_nil()) {
            Some(first) => self.nested(form, |this| this.declares(first, is_expansion && inner.len() == 1)),
            None => Ok(is_expansion),
        }
    }
}

impl Sizes {
    fn of(program: &Program) -> Self {
        Self {
            functions: program.functions.len(),
            locals: program.locals.len(),
            globals: program.globals.len(),
            tables: program.tables.len(),
            keywords: program.keywords.len(),
        }
    }

    fn restore(self, program: &mut Program) {
        program.functions.truncate(self.functions);
        program.locals.truncate(self.locals);
        program.globals.truncate(self.globals);
        program.tables.truncate(self.tables);
        program.keywords.truncate(self.keywords);
    }
}
