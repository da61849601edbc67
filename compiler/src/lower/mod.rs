//! Completes the graph: afterwards it holds no generic operation and no kind.
//!
//! In order: each instance becomes a function, with its checks if the build is checked; self calls
//! in tail position become loops; throws get their tests; scripts become state machines.

mod checks;
mod records;
mod resolve;
mod scripts;
mod tail_calls;
mod throws;

use index_vec::{IndexVec, index_vec};

pub(crate) use self::records::{ScriptVariable, Step};
pub(crate) use self::scripts::{RECORD_HEAD, SLOT_HEAD};
use crate::diagnostic::Diagnostic;
use crate::graph::{Const, FunctionId, Name, Operand, OriginId, Place, Program, Table, TableId};
use crate::kinds::{DataKinds, Inferred, InstanceId};
use crate::runtime::{Routine, Store, Variable};
use crate::signal;
use crate::source::Sources;
use crate::specialise::{Script, Specialised, Template};

pub(crate) struct Output {
    pub program: Program,
    /// The functions that `specialise` was asked for.
    pub roots: Vec<FunctionId>,
    pub outline: Outline,
}

/// What the graph no longer says of the story's state.
pub(crate) struct Outline {
    pub kinds: DataKinds,
    /// Whether each function's address is taken.
    pub has_value: IndexVec<FunctionId, bool>,
    /// By value, less one.
    pub scripts: Vec<Name>,
    pub steps: Vec<Step>,
}

pub(crate) fn lower(
    specialised: Specialised,
    inferred: &Inferred,
    sources: &Sources,
) -> Result<Output, Vec<Diagnostic>> {
    let Specialised { mut program, templates, scripts, roots, routines } = specialised;
    let bodies = std::mem::take(&mut program.functions);
    let mut lowering = Lowering {
        program,
        templates,
        scripts,
        routines,
        inferred,
        sites: checks::Sites::new(sources),
        awaits: index_vec![Vec::new(); inferred.instances.len()],
        symbol_printer: None,
        script_entries: None,
        steps: Vec::new(),
    };
    lowering.resolve(&bodies);
    lowering.prepare_checks();
    for id in lowering.program.functions.indices() {
        if !lowering.is_script(id) {
            lowering.make_loops(id);
        }
    }
    lowering.lower_throws();
    lowering.lower_scripts()?;
    let roots = roots.into_iter().map(|root| lowering.address_of(root)).collect();
    if lowering.program.options.open {
        let reveal = lowering.routine(Routine::Reveal);
        lowering.program.functions[reveal].export = Some(signal::EXPORT.into());
    }
    let mut has_value = index_vec![false; lowering.program.functions.len()];
    for &instance in inferred.by_value.iter().flatten() {
        has_value[function_of(instance)] = true;
    }
    let scripts = lowering.scripts.into_iter().map(|script| script.name).collect();
    let outline = Outline { kinds: inferred.kinds.clone(), has_value, scripts, steps: lowering.steps };
    Ok(Output { program: lowering.program, roots, outline })
}

struct Lowering<'a> {
    /// Its first functions are the instances, in order.
    program: Program,
    templates: IndexVec<FunctionId, Template>,
    scripts: Vec<Script>,
    /// The template of each `Routine`.
    routines: Vec<FunctionId>,
    inferred: &'a Inferred,
    sites: checks::Sites<'a>,
    /// For each script's body, the scripts that it may call.
    awaits: IndexVec<FunctionId, Vec<(FunctionId, OriginId)>>,
    symbol_printer: Option<FunctionId>,
    /// Each script's entry by its value, for calls and starts by value.
    script_entries: Option<TableId>,
    steps: Vec<Step>,
}

fn function_of(instance: InstanceId) -> FunctionId {
    FunctionId::new(instance.index())
}

impl Lowering<'_> {
    fn template_of(&self, function: FunctionId) -> Option<&Template> {
        Some(&self.templates[self.inferred.instances.get(InstanceId::new(function.index()))?.template])
    }

    fn is_script(&self, function: FunctionId) -> bool {
        self.template_of(function).is_some_and(|template| template.is_script)
    }

    fn address_of(&self, template: FunctionId) -> FunctionId {
        function_of(self.inferred.by_value[template].expect("`kinds` sees every address that is taken"))
    }

    fn routine(&self, routine: Routine) -> FunctionId {
        self.address_of(self.routines[routine as usize])
    }

    fn variable(&self, variable: Variable) -> Place {
        Place::Global(variable.id(&self.program.roles))
    }

    fn store(&mut self, store: Store) -> &mut Table {
        &mut self.program.tables[store.id(&self.program.roles)]
    }
}

fn count(number: usize) -> Operand {
    Operand::Const(Const::Number(number as i16))
}
