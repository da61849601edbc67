//! The private definitions of `core` that compiled code relies on. They are written in zlisp, in
//! `core/support.zl`, `core/checks.zl` and `core/scripts.zl`.

use crate::graph::{FieldId, FunctionId, GlobalId, TableId};
use crate::tree::{self, Definition};

macro_rules! names {
    ($(#[$doc:meta])* $set:ident { $($variant:ident $name:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum $set { $($variant),* }

        impl $set {
            pub const ALL: [Self; [$($name),*].len()] = [$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }
        }
    };
}

names! {
    /// The functions that `lower` calls.
    Routine {
        PrintBool "print-bool",
        PrintChar "print-char",
        PrintObject "print-object",
        PrintWord "print-word",
        PushRecord "push-record!",
        CheckObject "check-object",
        CheckMove "check-move",
        CheckDivisor "check-divisor",
        CheckRandom "check-random",
        CheckTable "check-table",
        CheckIndex "check-index",
        CheckWrite "check-write",
        CheckCaught "check-caught",
        FaultBegins "fault-begins",
        FaultEnds "fault-ends",
        Reveal "reveal",
    }
}

names! {
    /// The globals that compiled code reads or writes, or that `lower` gives their first value.
    Variable {
        ArgumentCount "argument-count",
        Thrown "thrown",
        ThrownValue "thrown-value",
        Catcher "catcher",
        Pause "pause",
        ScriptResult "script-result",
        SlotCount "slot-count",
    }
}

names! {
    /// The tables that `lower` fills.
    Store {
        Slots "slots",
        OpenCatches "open-catches",
        SourceFiles "source-files",
    }
}

/// The same, once the tree has gone.
pub(crate) struct Runtime {
    /// The template of each `Routine`.
    pub routines: Vec<FunctionId>,
    variables: Vec<GlobalId>,
    stores: Vec<TableId>,
}

impl Runtime {
    pub fn new(tree: &tree::Program, routines: Vec<FunctionId>) -> Self {
        let stores = Store::ALL.map(|store| match tree.core.get(store.name()) {
            Some(Definition::Table(table)) => *table,
            _ => missing(store.name()),
        });
        Self {
            routines,
            variables: Variable::ALL.map(|variable| variable.id(tree)).into(),
            stores: stores.into(),
        }
    }

    pub fn variable(&self, variable: Variable) -> GlobalId {
        self.variables[variable as usize]
    }

    pub fn store(&self, store: Store) -> TableId {
        self.stores[store as usize]
    }
}

impl Routine {
    pub fn definition(self, tree: &tree::Program) -> tree::FunctionId {
        function(tree, self.name())
    }
}

impl Variable {
    pub fn id(self, tree: &tree::Program) -> GlobalId {
        match tree.core.get(self.name()) {
            Some(Definition::Global(global)) => *global,
            _ => missing(self.name()),
        }
    }
}

pub(crate) fn function(tree: &tree::Program, name: &str) -> tree::FunctionId {
    match tree.core.get(name) {
        Some(Definition::Function(function)) => *function,
        _ => missing(name),
    }
}

/// The field that holds an object's name if that has braces.
pub(crate) fn live_name(tree: &tree::Program) -> FieldId {
    match tree.core.get("live-name") {
        Some(Definition::Field(field)) => *field,
        _ => missing("live-name"),
    }
}

/// Which of the three globals of version 3's status line this is.
pub(crate) fn status_slot(tree: &tree::Program, global: GlobalId) -> Option<u8> {
    let names = ["status-room", "status-left", "status-right"];
    (0..3).find(|&slot| tree.core.get(names[usize::from(slot)]) == Some(&Definition::Global(global)))
}

fn missing(name: &str) -> ! {
    panic!("the library `core` does not define `{name}`, so it does not belong to this compiler")
}
