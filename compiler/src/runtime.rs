//! The roles that definitions of `core` fill for compiled code. `core` gives each to one of its
//! definitions with `(%support :role name …)`, so the compiler knows none of their names.

use rustc_hash::FxHashMap;

use crate::debug_map::Support;
use crate::tree::{self, Definition, FieldId, FunctionId, GlobalId, TableId};

/// What must fill a role.
#[derive(Clone, Copy)]
pub(crate) enum Filler {
    /// With this many parameters.
    Function(usize),
    Global(Support),
    Table(Support),
    Field,
}

macro_rules! roles {
    ($(#[$doc:meta])* $set:ident: $sort:ident $id:ident { $($variant:ident $keyword:literal $($detail:expr)?,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum $set { $($variant),* }

        impl $set {
            #[allow(dead_code, reason = "only some sets are gone through")]
            pub const ALL: &[Self] = &[$(Self::$variant),*];
            const ROLES: &[(&str, Filler)] = &[$(($keyword, Filler::$sort$(($detail))?)),*];

            pub fn id(self, declared: &tree::Roles) -> $id {
                match declared.get(Self::ROLES[self as usize].0) {
                    Some(Definition::$sort(id)) => *id,
                    _ => unreachable!("`expand` has checked every role"),
                }
            }
        }
    };
}

roles! {
    /// The functions that `lower` calls.
    Routine: Function FunctionId {
        PrintBool "prints-bool" 1,
        PrintChar "prints-char" 1,
        PrintObject "prints-object" 1,
        PrintWord "prints-word" 1,
        PushRecord "pushes-record" 2,
        CheckObject "checks-object" 2,
        CheckMove "checks-move" 3,
        CheckDivisor "checks-divisor" 2,
        CheckRandom "checks-random" 2,
        CheckTable "checks-table" 2,
        CheckIndex "checks-index" 3,
        CheckWrite "checks-write" 3,
        CheckCaught "checks-caught" 1,
        FaultBegins "begins-fault" 0,
        FaultEnds "ends-fault" 1,
        Reveal "reveals-value" 2,
    }
}

roles! {
    /// The functions that a story has only if `specialise` meets a need for them.
    Helper: Function FunctionId {
        Modulo "gives-modulo" 2,
        Shift "shifts-bits" 2,
        ClaimSlot "claims-slot" 1,
        NoMain "stands-for-main" 0,
    }
}

roles! {
    Variable: Global GlobalId {
        ArgumentCount "arguments-given" Support::Scratch,
        Thrown "tag-in-flight" Support::Scratch,
        ThrownValue "value-in-flight" Support::Scratch,
        Catcher "catching-frame" Support::Scratch,
        Pause "ticks-to-wait" Support::Scratch,
        ScriptResult "result-of-script" Support::Scratch,
        SlotCount "number-of-slots" Support::Scheduler,
        RunningSlot "slot-in-tick" Support::Scheduler,
        ClaimedSlot "slot-to-fill" Support::Scheduler,
    }
}

roles! {
    /// The machine's first three globals, in order, on version 3.
    Status: Global GlobalId {
        Room "status-line-room" Support::StatusLine,
        Left "status-line-left" Support::StatusLine,
        Right "status-line-right" Support::StatusLine,
    }
}

roles! {
    /// The tables that `lower` fills.
    Store: Table TableId {
        Slots "script-slots" Support::ScriptSlots,
        OpenCatches "waiting-catches" Support::Checks,
        SourceFiles "file-lines" Support::Checks,
    }
}

roles! {
    Property: Field FieldId {
        NameWithBraces "name-with-braces",
    }
}

/// Each role's keyword, without its colon.
pub(crate) fn roles() -> impl Iterator<Item = (&'static str, Filler)> {
    [Routine::ROLES, Helper::ROLES, Variable::ROLES, Status::ROLES, Store::ROLES, Property::ROLES]
        .into_iter()
        .flatten()
        .copied()
}

/// What each global and table that fills a role is to a tool.
pub(crate) fn support(declared: &tree::Roles) -> FxHashMap<Definition, Support> {
    let mut found = FxHashMap::default();
    for (keyword, filler) in roles() {
        if let Filler::Global(support) | Filler::Table(support) = filler {
            found.extend(declared.get(keyword).map(|&definition| (definition, support)));
        }
    }
    found
}
