//! Keeps one copy of routines whose code is the same.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use crate::plan::Plan;
use crate::plan::symbol::RoutineKey;
use crate::select::Routine;

/// Merging two routines can make their callers equal, so this repeats.
pub(super) fn merge(plan: &Plan, routines: &mut Vec<Routine>) {
    loop {
        let twins = find(plan, routines);
        if twins.is_empty() {
            return;
        }
        let mut survivors = FxHashMap::default();
        for (kept, dropped) in twins {
            let key = routines[dropped].key;
            survivors.insert(key, routines[kept].key);
            let aliases = std::mem::take(&mut routines[dropped].aliases);
            routines[kept].aliases.extend(aliases.into_iter().chain([key]));
        }
        routines.retain(|routine| !survivors.contains_key(&routine.key));
        for arg in routines.iter_mut().flat_map(|it| &mut it.lines).flat_map(|line| &mut line.instr.args) {
            if let Some(&survivor) = RoutineKey::of(*arg).and_then(|key| survivors.get(&key)) {
                *arg = survivor.into();
            }
        }
    }
}

/// Pairs of indices. A routine that is a value must stay different from other values, so it is
/// never the one that is dropped.
fn find(plan: &Plan, routines: &[Routine]) -> Vec<(usize, usize)> {
    let (values, others): (Vec<usize>, Vec<usize>) =
        (0..routines.len()).partition(|&index| plan.has_identity(routines[index].key));
    let code = |index: usize| (&routines[index].locals, &routines[index].lines);
    let mut first_with: FxHashMap<_, usize> = values.into_iter().map(|index| (code(index), index)).collect();
    let twin = |index: usize| match first_with.entry(code(index)) {
        Entry::Occupied(first) => Some((*first.get(), index)),
        Entry::Vacant(place) => {
            place.insert(index);
            None
        }
    };
    others.into_iter().filter_map(twin).collect()
}
