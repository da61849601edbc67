//! Infers kinds, and from them what each generic operation means.
//!
//! A template is analysed afresh, as an *instance*, for each combination of argument kinds. Within
//! one, each variable has a single kind, as each global, field and table has across the story. The
//! analysis only ever joins, so it runs until nothing changes. Instances that then make the same
//! choices are merged, so a function is copied only where its code really differs.

mod choices;
mod infer;
mod meanings;
mod merge;
mod sort;

use std::rc::Rc;

use index_vec::{IndexVec, define_index_type};

use self::infer::Inference;
use crate::diagnostic::Diagnostic;
use crate::graph::{FieldId, FunctionId, GlobalId, TableId, Width};
use crate::kind::Kind;
use crate::meaning::{Held, Meaning};
use crate::specialise::Specialised;

define_index_type! { pub(crate) struct InstanceId = u32; }

/// The story's functions, each as a template and the choices that complete it.
pub(crate) struct Inferred {
    pub instances: IndexVec<InstanceId, Instance>,
    /// For each template whose address is taken, the instance that the address leads to.
    pub by_value: IndexVec<FunctionId, Option<InstanceId>>,
    /// For each template, the most arguments that a call by value gives it.
    pub most_arguments: IndexVec<FunctionId, usize>,
    pub measured: IndexVec<TableId, bool>,
    /// Each script that may be started, by index, with a body that it may be started in.
    pub starts: Vec<(usize, InstanceId)>,
    pub kinds: DataKinds,
}

/// The kinds of what a story stores.
#[derive(Clone, PartialEq)]
pub(crate) struct DataKinds {
    pub globals: IndexVec<GlobalId, Held>,
    pub fields: IndexVec<FieldId, Held>,
    pub tables: IndexVec<TableId, TableUse>,
    /// How many functions, tables and scripts each of those may hold, summed.
    pub targets: usize,
}

#[derive(Clone, PartialEq)]
pub(crate) struct TableUse {
    pub elements: Held,
    pub index: Meaning,
    /// The elements that `zop` sets by a constant index, such as the count of a stack.
    pub heads: Vec<(u16, Meaning)>,
}

pub(crate) struct Instance {
    pub template: FunctionId,
    /// One for each direct call, call by value, start, print, `at` and `len`, in order.
    pub choices: Vec<Choice>,
    pub result: Kind,
    /// For a script, what each variable holds.
    pub vars: Vec<Held>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Choice {
    Callee(InstanceId),
    /// A call by value of a function; `counted` if some callee has optional parameters.
    Function {
        counted: bool,
    },
    /// A call or a start by value of one of these scripts.
    Script {
        scripts: Rc<[usize]>,
        counted: bool,
    },
    Print(Kind),
    Reveal(Kind),
    /// `is_known` unless the address may have come from `zop` or arithmetic, and so have no length.
    Table {
        width: Width,
        is_known: bool,
    },
}

pub(crate) fn infer(specialised: &Specialised) -> Result<Inferred, Vec<Diagnostic>> {
    let mut inferred = choices::choose(Inference::run(specialised)?)?;
    merge::merge(&mut inferred);
    Ok(inferred)
}
