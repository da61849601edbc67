//! What a script's record holds at each wait, in terms of the source, so that a running script can be
//! carried into another build.
//!
//! Tidying a script merges and renumbers its variables, and differently in each sort of build. So the
//! variables are those of the script before it was tidied, and each is found afterwards by the
//! instructions that give it its values.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use crate::graph::{
    BlockId, Const, Function, FunctionId, Liveness, Op, Operand, OriginId, Place, Predecessors, Program, Var,
};
use crate::kind::Kind;
use crate::meaning::{Held, Meaning};
use crate::source::Span;

pub(crate) struct Step {
    pub function: FunctionId,
    /// How many variables the record has room for.
    pub words: usize,
    /// Where each wait is written.
    pub waits: Vec<Span>,
    /// By the number that the record holds.
    pub states: Vec<State>,
}

pub(crate) struct State {
    /// Counted from 1, or 0 for the beginning. None if there is no telling.
    pub wait: Option<usize>,
    pub variables: Vec<ScriptVariable>,
    /// Whether those are all that the record needs.
    pub is_whole: bool,
}

pub(crate) struct ScriptVariable {
    pub holds: Held,
    /// The forms and the parameters that it may have its value from.
    pub forms: Vec<Span>,
    pub parameters: Vec<usize>,
    /// Its place among the record's variables.
    pub word: Option<usize>,
    /// Its value, if it can have only one.
    pub constant: Option<Const>,
}

/// The beginning of a script, and then each of its waits.
pub(super) struct Stops(Vec<Stop>);

struct Stop {
    origin: Option<OriginId>,
    live: Vec<(Var, Sources)>,
}

type Sources = BTreeSet<(Source, Option<OriginId>)>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Source {
    Parameter(usize),
    /// Of a constant or a global.
    Copy(Operand),
    Computed,
}

const MADE_BY_LOWERING: Held = Held { kind: Kind::Any, meaning: Meaning::UNKNOWN };

impl Stops {
    /// Each of `waits` is the block that ends there and the block that goes on from there.
    pub fn of(script: &Function, waits: &[(BlockId, BlockId)], liveness: &Liveness) -> Self {
        let mut arguments = Vec::new();
        for (index, &param) in script.params.iter().enumerate() {
            if liveness.is_live_in(Function::ENTRY, param) {
                arguments.push((param, Sources::from([(Source::Parameter(index), None)])));
            }
        }
        let mut stops = vec![Stop { origin: None, live: arguments }];
        let predecessors = script.predecessors();
        for &(before, after) in waits {
            let live = liveness.live_in(after).iter();
            let live = live.map(|&var| (var, sources(script, &predecessors, before, var))).collect();
            stops.push(Stop { origin: Some(script.blocks[before].exit_origin), live });
        }
        Self(stops)
    }

    pub fn waits(&self, program: &Program) -> Vec<Span> {
        self.0.iter().filter_map(|stop| Some(program.authors_span(stop.origin?))).collect()
    }

    /// These are the stops as they were written, with `held` for each variable. `kept` are those of `tidied`
    /// that the record holds. Without `tidied`, the script is unchanged.
    pub fn states(
        &self,
        tidied: Option<&Self>,
        kept: &[Var],
        held: &[Held],
        program: &Program,
    ) -> Vec<State> {
        let mut states = Vec::new();
        for (index, stop) in tidied.unwrap_or(self).0.iter().enumerate() {
            let wait = tidied.map_or(Some(index), |tidied| self.counterpart(tidied, index));
            let Some(written) = wait.map(|wait| &self.0[wait]) else {
                states.push(State { wait, variables: Vec::new(), is_whole: false });
                continue;
            };
            let found = match tidied {
                Some(_) => written.variables_in(stop),
                None => stop.live.iter().map(|entry| Some(entry.0)).collect(),
            };
            let mut variables = Vec::new();
            for ((var, sources), now) in written.live.iter().zip(&found) {
                let holds = held.get(var.index()).copied().unwrap_or(MADE_BY_LOWERING);
                let word = now.and_then(|now| kept.binary_search(&now).ok());
                variables.push(describe(holds, sources, word, program));
            }
            let is_whole = stop.live.iter().all(|entry| found.contains(&Some(entry.0)));
            states.push(State { wait, variables, is_whole });
        }
        states
    }

    /// Tidying may drop a wait or copy it, and one form may have made several.
    fn counterpart(&self, tidied: &Self, index: usize) -> Option<usize> {
        let origin = tidied.0[index].origin;
        let alike = |stops: &Self| -> Vec<_> {
            (0..stops.0.len()).filter(|&it| stops.0[it].origin == origin).collect()
        };
        match (&alike(self)[..], alike(tidied)) {
            (&[only], _) => Some(only),
            (before, after) if before.len() == after.len() => Some(before[after.binary_search(&index).ok()?]),
            _ => None,
        }
    }
}

/// Which sources must be at the same form in two variables, from the surest sign that they are one to the
/// least sure. Tidying moves a copy, and does two equal sums at the form of the first.
const LIKENESSES: [fn(Source) -> bool; 3] = [|_| true, |source| source == Source::Computed, |_| false];

impl Stop {
    /// For each variable, the one that it has become. Copies of one another become the same.
    fn variables_in(&self, tidied: &Self) -> Vec<Option<Var>> {
        let mut found = vec![None; self.live.len()];
        for is_placed in LIKENESSES {
            let key = |sources: &Sources| -> Sources {
                sources
                    .iter()
                    .map(|&(source, origin)| (source, origin.filter(|_| is_placed(source))))
                    .collect()
            };
            let mut groups: BTreeMap<Sources, (Vec<usize>, Vec<Var>)> = BTreeMap::new();
            for (index, (_, sources)) in self.live.iter().enumerate().filter(|entry| found[entry.0].is_none())
            {
                groups.entry(key(sources)).or_default().0.push(index);
            }
            for (var, sources) in tidied.live.iter().filter(|entry| !found.contains(&Some(entry.0))) {
                groups.entry(key(sources)).or_default().1.push(*var);
            }
            for (indices, vars) in groups.values() {
                let are_copies = indices.windows(2).all(|pair| self.live[pair[0]].1 == self.live[pair[1]].1);
                if let (true, &[var]) = (are_copies, &vars[..]) {
                    indices.iter().for_each(|&index| found[index] = Some(var));
                }
            }
        }
        found
    }
}

/// Whatever `var` may have its value from at the end of a block, through any copies.
fn sources(script: &Function, predecessors: &Predecessors, block: BlockId, var: Var) -> Sources {
    let mut sources = Sources::new();
    let mut seen = FxHashSet::default();
    let mut pending = vec![(block, var)];
    'paths: while let Some((id, mut var)) = pending.pop() {
        if !seen.insert((id, var)) {
            continue;
        }
        let block = &script.blocks[id];
        if block.exit.dest() == Some(Place::Var(var)) {
            sources.insert((Source::Computed, Some(block.exit_origin)));
            continue;
        }
        for instruction in block.instructions.iter().rev() {
            let source = match (instruction.op, &instruction.args[..]) {
                _ if instruction.dest != Some(Place::Var(var)) => continue,
                (Op::Copy, &[Operand::Var(copied)]) => {
                    var = copied;
                    continue;
                }
                (Op::Copy, &[operand]) => Source::Copy(operand),
                _ => Source::Computed,
            };
            sources.insert((source, Some(instruction.origin)));
            continue 'paths;
        }
        if id == Function::ENTRY {
            sources.extend(
                script.params.iter().position(|&it| it == var).map(|it| (Source::Parameter(it), None)),
            );
        }
        pending.extend(predecessors[id].iter().map(|&earlier| (earlier, var)));
    }
    sources
}

fn describe(holds: Held, sources: &Sources, word: Option<usize>, program: &Program) -> ScriptVariable {
    let mut variable =
        ScriptVariable { holds, forms: Vec::new(), parameters: Vec::new(), word, constant: None };
    for &(source, origin) in sources {
        variable.forms.extend(origin.map(|origin| program.authors_span(origin)));
        match source {
            Source::Parameter(index) => variable.parameters.push(index),
            Source::Copy(Operand::Const(constant)) if sources.iter().all(|other| other.0 == source) => {
                variable.constant = Some(constant);
            }
            _ => {}
        }
    }
    variable
}
