//! Which parts of a story's state can matter to play, as its libraries and the compiler declare.

use anyhow::Result;
use zlisp_compiler::DebugMap;
use zlisp_compiler::debug_map::{Flag, Global, Support, Table};

use super::contract::{Contract, Regions};
use super::world::{self, Object, Variable, World};

pub struct StateRoles<'a> {
    /// These carry nothing from one move to the next, or only wording.
    pub scratch_globals: Vec<&'a Global>,
    pub scratch_tables: Vec<&'a Table>,
    pub scratch_flags: Vec<&'a Flag>,
    /// Where these are does not matter.
    pub scratch_objects: Vec<Object>,
    /// These scratch globals sum up the world as a move begins.
    pub summaries: Vec<&'a Global>,
    /// The library reads these flags only for wording, so they matter only where the author's code asks.
    pub bookkeeping: Vec<&'a Flag>,
    /// These follow the player, so all that matters is whether they are in play.
    pub fixtures: Vec<Object>,
    /// The holders whose contents matter in their order.
    pub ordered: Vec<Object>,
    /// The globals that must agree with each other, or with the scripts.
    pub anchored: Vec<Variable>,
    /// The table that holds every running script.
    pub scripts: Option<&'a Table>,
}

impl<'a> StateRoles<'a> {
    pub(super) fn new(world: &World<'a>, contract: Contract) -> Result<StateRoles<'a>> {
        let map: &'a DebugMap = world.map;
        let matters = contract.regions("matters")?;
        let scratch = contract.regions("scratch")?;
        let bookkeeping = contract.regions("bookkeeping")?;
        let summaries = contract.regions("summaries")?;
        let is_among = |regions: &Regions, span| regions.contain(span) && !matters.contain(span);
        let is_scratch = |span, support| {
            is_among(&scratch, span)
                || matches!(support, Some(Support::Scratch | Support::Checks | Support::StatusLine))
        };

        let mut scratch_objects = Vec::new();
        for value in contract.values("scratch") {
            scratch_objects.extend(value.definition().and_then(|id| contract.index.definitions[id].object));
        }

        let mut anchored = world.standing();
        let declared = contract.regions("anchored")?;
        for global in &map.globals {
            if declared.contain(global.name.span) || global.support == Some(Support::Scheduler) {
                anchored.push(Variable(global.address));
            }
        }

        Ok(StateRoles {
            scratch_globals: map.globals.iter().filter(|it| is_scratch(it.name.span, it.support)).collect(),
            scratch_tables: map.tables.iter().filter(|it| is_scratch(it.name.span, it.support)).collect(),
            scratch_flags: map.flags.iter().filter(|it| is_scratch(it.name.span, None)).collect(),
            scratch_objects,
            summaries: map.globals.iter().filter(|it| summaries.contain(it.name.span)).collect(),
            bookkeeping: map.flags.iter().filter(|it| is_among(&bookkeeping, it.name.span)).collect(),
            fixtures: world::objects(contract, "fixtures")?,
            ordered: match contract.has("ordered") {
                true => world::objects(contract, "ordered")?,
                false => world.objects().collect(),
            },
            anchored,
            scripts: map.tables.iter().find(|it| it.support == Some(Support::ScriptSlots)),
        })
    }
}
