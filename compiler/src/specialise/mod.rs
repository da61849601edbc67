//! Turns the tree into first-order functions: a partial evaluator.
//!
//! Closures, iterators and cursors exist only here, as [`value::Static`]s. An iterator's body is
//! written out in each loop over it. A function that is given a static value gets a *template* for
//! that value's shape, with the run-time words that the value captured as extra parameters; when
//! that cannot work (a cursor, a closure that assigns, a static result) its body is written out at
//! the call. No decision here depends on a kind, so `kinds` can work on the finished graph.

mod builder;
mod calls;
mod captures;
mod control;
mod data;
mod iterators;
mod machine;
mod operators;
mod pairs;
mod places;
mod predicates;
mod primitives;
mod resume;
mod reveal;
mod templates;
mod throws;
mod value;

use std::rc::Rc;
use std::sync::Arc;

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;
use zlisp_zcode::text::Codec;

use self::captures::Captures;
use self::data::Lazy;
pub(crate) use self::resume::{Lasting, Specialiser};
use self::templates::Progress;
use self::value::{ShapeId, Shapes, Value};
use crate::diagnostic::Diagnostic;
use crate::graph::{self, FunctionId, Name, OriginId, StringId, WordId};
use crate::options::Options;
use crate::problem::Problem;
use crate::runtime::Routine;
use crate::tree::{self, Role};

/// The graph before kinds: its functions are templates, and hold [`graph::Generic`] operations.
pub(crate) struct Specialised {
    pub program: graph::Program,
    pub templates: IndexVec<FunctionId, Template>,
    /// By value, less one.
    pub scripts: Vec<Script>,
    /// The templates of the functions that were asked for, in order.
    pub roots: Vec<FunctionId>,
    /// The template of each `Routine`.
    pub routines: Vec<FunctionId>,
}

#[derive(Default)]
pub(crate) struct Template {
    pub is_text: bool,
    pub is_script: bool,
    /// Known once it is built.
    pub never_returns: bool,
    /// How many arguments a call by value must give. If it has more parameters than this, it reads
    /// how many were given from a global.
    pub required: usize,
    /// Reported only if the story uses this template.
    pub problems: Vec<Problem>,
}

pub(crate) struct Script {
    pub name: Name,
    pub instances: usize,
    /// For starting or calling it when it is not known which script is meant.
    pub by_value: FunctionId,
}

pub(crate) fn specialise(
    tree: &tree::Program,
    roots: &[tree::FunctionId],
    options: Options,
) -> Result<Specialised, Vec<Diagnostic>> {
    Ok(specialise_resumably(tree, roots, options)?.0)
}

pub(crate) fn specialise_resumably(
    tree: &tree::Program,
    roots: &[tree::FunctionId],
    options: Options,
) -> Result<(Specialised, Specialiser), Vec<Diagnostic>> {
    let mut unit = Unit::new(tree, options);
    unit.evaluate_data();
    let script_functions = unit.scripts.clone();
    let scripts = script_functions.into_iter().map(|script| unit.describe_script(script)).collect();
    let roots = roots.iter().map(|&root| unit.value_template_of(root)).collect();
    let routines =
        Routine::ALL.iter().map(|routine| unit.value_template_of(routine.id(&tree.roles))).collect();
    unit.finish_queued_templates();
    if !unit.problems.is_empty() {
        let diagnose = |problem: &Problem| problem.diagnose(&unit.program, std::iter::empty());
        let mut diagnostics: Vec<_> = unit.problems.iter().map(diagnose).collect();
        diagnostics.sort_by_key(|diagnostic| diagnostic.labels[0].0);
        return Err(diagnostics);
    }
    let program = std::mem::replace(&mut unit.program, empty_program(tree, options));
    let templates = std::mem::take(&mut unit.templates);
    Ok((Specialised { program, templates, scripts, roots, routines }, Specialiser::of(unit)))
}

/// What all the functions being specialised share.
type Unit<'t> = Work<&'t tree::Program>;

struct Work<Tree> {
    tree: Tree,
    captures: Captures,
    program: graph::Program,
    templates: IndexVec<FunctionId, Template>,
    progress: IndexVec<FunctionId, Progress>,
    template_of_shape: FxHashMap<ShapeId, FunctionId>,
    queued: Vec<FunctionId>,
    /// The operators whose addresses have been taken, and whose templates are not yet built.
    operators: Vec<(FunctionId, tree::Primitive)>,
    has_operators: bool,
    /// The functions that have been seen to give a static value, so are written out at each call.
    gives_static: IndexVec<tree::FunctionId, bool>,
    /// For each function being specialised: the size of its arguments' shape, and how many times
    /// running that has grown.
    growth: FxHashMap<tree::FunctionId, Vec<(u32, u32)>>,
    shapes: Shapes,
    scripts: Vec<tree::FunctionId>,
    constants: IndexVec<tree::ConstantId, Lazy<Value>>,
    tables: IndexVec<tree::TableId, Lazy<()>>,
    spellings: FxHashMap<Rc<str>, Arc<str>>,
    strings: FxHashMap<Rc<str>, StringId>,
    codec: Codec,
    words: FxHashMap<Vec<u8>, WordId>,
    dictionary: Option<crate::source::Span>,
    /// How many more forms may be specialised. At zero, everything is left unfinished.
    fuel: u32,
    /// How many elements the writable tables have so far.
    zeroed: usize,
    /// Problems that stand whatever the story uses.
    problems: Vec<Problem>,
}

/// How many forms any story may specialise to, and how many more for each form that it has.
const FUEL: u32 = 200_000;
const FUEL_PER_FORM: u32 = 24;
/// Several times what the largest story file could hold.
const MOST_FUEL: u32 = 1_500_000;

impl<'t> Unit<'t> {
    fn new(tree: &'t tree::Program, options: Options) -> Self {
        let functions = tree.functions.iter_enumerated();
        let scripts = functions.filter(|entry| matches!(entry.1.role, Role::Script { .. }));
        let captures = Captures::of(tree);
        let fuel = captures.forms.saturating_mul(FUEL_PER_FORM).min(MOST_FUEL - FUEL) + FUEL;
        Self {
            tree,
            captures,
            program: empty_program(tree, options),
            templates: IndexVec::new(),
            progress: IndexVec::new(),
            template_of_shape: FxHashMap::default(),
            queued: Vec::new(),
            operators: Vec::new(),
            has_operators: false,
            gives_static: index_vec![false; tree.functions.len()],
            growth: FxHashMap::default(),
            shapes: Shapes::new(),
            scripts: scripts.map(|entry| entry.0).collect(),
            constants: index_vec![Lazy::Waiting; tree.constants.len()],
            tables: index_vec![Lazy::Waiting; tree.tables.len()],
            spellings: FxHashMap::default(),
            strings: FxHashMap::default(),
            codec: Codec::new(options.target.version()),
            words: FxHashMap::default(),
            dictionary: None,
            fuel,
            zeroed: 0,
            problems: Vec::new(),
        }
    }

    fn string(&mut self, text: &Rc<str>) -> StringId {
        *self.strings.entry(text.clone()).or_insert_with(|| self.program.strings.push(Arc::from(&**text)))
    }

    fn name(&mut self, name: &tree::Name) -> Name {
        let (text, module) = (self.spelling(&name.text), self.spelling(&name.module));
        Name { text, module, span: name.span, call_site: name.call_site }
    }

    fn spelling(&mut self, text: &Rc<str>) -> Arc<str> {
        self.spellings.entry(text.clone()).or_insert_with(|| Arc::from(&**text)).clone()
    }

    fn origin_of(&mut self, name: &Name) -> OriginId {
        let function = name.text.clone();
        self.program.origins.push(graph::Origin {
            span: name.span,
            call_site: name.span,
            function,
            inlined_at: None,
        })
    }
}

fn empty_program(tree: &tree::Program, options: Options) -> graph::Program {
    graph::Program {
        options,
        main: FunctionId::new(0),
        functions: IndexVec::new(),
        globals: IndexVec::new(),
        tables: IndexVec::new(),
        flags: IndexVec::new(),
        fields: IndexVec::new(),
        objects: IndexVec::new(),
        keywords: tree.keywords.iter().map(|keyword| Arc::from(&**keyword)).collect(),
        strings: IndexVec::new(),
        words: IndexVec::new(),
        separators: ".,\"".into(),
        origins: IndexVec::new(),
        is_library_file: tree.is_library_file.clone(),
        roles: Arc::new(tree.roles.clone()),
    }
}

/// Runs a step of a recursion whose depth the source decides.
pub(crate) fn with_stack<T>(step: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 << 10, 4 << 20, step)
}
