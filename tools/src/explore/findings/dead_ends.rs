//! Sorts the dead ends into the proved, the likely and the undecided.

use super::{Finding, Findings, losses};
use crate::explore::dead_ends::Cause;
use crate::explore::graph::{Graph, Proof, Transition};
use crate::explore::hunt::Standing;
use crate::explore::limits::Halt;
use crate::explore::repair::{Deed, Drift, Failure, Obstacle, Playbook};
use crate::explore::routes::Route;
use crate::explore::search::Search;
use crate::explore::spots::Spot;

impl Findings {
    pub(super) fn add_dead_ends(&mut self, Search { graph, finder, hunt, .. }: &Search) {
        // An interrupt may have come between the short search and the longer one that would clear a suspect.
        let least_to_blame =
            if self.halt == Some(Halt::Interrupt) { Standing::Likelier } else { Standing::Likely };
        let mut causes = Vec::new();
        // For each likely dead end in the list, what it loses, and what its move changes.
        let mut groups: Vec<(_, Vec<Spot>)> = Vec::new();
        for (hunt, suspect) in
            hunt.iter().flat_map(|it| it.suspects.chief(graph).into_iter().map(move |suspect| (it, suspect)))
        {
            let Playbook { guides, deeds } = &hunt.playbook;
            let is_proved = graph[suspect.transition.edge.to].proof.is_some();
            if !is_proved
                && !causes.contains(&&suspect.cause)
                && finder.dead_ends.contains_key(&suspect.cause)
            {
                continue;
            }
            causes.push(&suspect.cause);
            let (mut finding, proof) = dead_end(graph, &suspect.cause, &suspect.transition);
            let failure = losses::most_telling(graph.game, &suspect.failures);
            finding.notes.insert(1, format!("It spoils {}.", losses::describe(graph.game, guides, failure)));
            let (lost, changed) = (loss(failure), changes(graph, &deeds.drift, &suspect.transition));
            // If the route makes this very move, only an example shows what went wrong.
            let label = suspect.transition.edge.label();
            let is_mistimed = guides[failure.guide].legs[failure.leg].deed.turn.worded.label == label;
            let group = groups
                .iter()
                .position(|(other, spots)| *other == lost && spots.iter().any(|it| changed.contains(it)))
                .filter(|_| !is_mistimed);
            match (proof, group) {
                (Some(_), _) => self.dead_ends.push(finding),
                (None, _) if suspect.standing < least_to_blame => {
                    if groups.iter().all(|(other, _)| *other != lost) {
                        self.undecided.push(finding);
                    }
                }
                (None, None) => {
                    groups.push((lost, changed));
                    self.likely.push(finding);
                }
                (None, Some(group)) => self.likely[group].others.push(finding.title),
            }
        }
        for (cause, transition) in finder.dead_ends.iter().chain(&finder.undecided) {
            if !causes.contains(&cause) && !graph[transition.edge.to].is_winnable {
                causes.push(cause);
                let (finding, proof) = dead_end(graph, cause, transition);
                let list = if proof.is_some() { &mut self.dead_ends } else { &mut self.undecided };
                list.push(finding);
            }
        }
    }
}

/// Equal for failures that lack the same. A thing that is left behind is the same loss wherever it lies.
fn loss(failure: &Failure) -> (Vec<(Spot, u16)>, Option<usize>) {
    let mut lost = Vec::new();
    if let Obstacle::Lacks(lacks) = &failure.obstacle {
        for lack in lacks.iter().filter(|lack| lack.spot != Spot::Scripts) {
            lost.push((
                lack.spot,
                if matches!(lack.spot, Spot::Place(_)) { lack.found.min(1) } else { lack.found },
            ));
        }
    }
    let step = lost.is_empty().then_some(failure.leg);
    (lost, step)
}

fn changes(graph: &Graph, drift: &Drift, Transition { from, edge }: &Transition) -> Vec<Spot> {
    let deeds = Deed::all_of(graph, drift, *from, std::slice::from_ref(edge));
    deeds.iter().flat_map(|deed| &deed.effect).map(|&(spot, _)| spot).collect()
}

fn dead_end(
    graph: &Graph,
    cause: &Cause,
    Transition { from, edge }: &Transition,
) -> (Finding, Option<Proof>) {
    let place = format!("\"{}\" in {}", edge.label(), graph.game.world.name(graph[*from].room));
    let title = match cause {
        Cause::Time => format!("time runs out, as with {place}"),
        Cause::Move(..) => place,
    };
    let mut finding = Finding::new(graph, title, &Route::to(graph, *from).then(&edge.turn));
    let proof = finding.reached.and_then(|id| graph.proof_to_report(id));
    let before = match graph[*from].is_winnable {
        true => "The game can be won before the last move.",
        false => "The game may have been lost before the last move.",
    };
    let after = match proof {
        Some(Proof::Exhaustive) => "After it, every move was tried, and none leads to a win.",
        Some(Proof::Relaxed) => "After it there is no win, even if nothing within reach is ever lost.",
        None => "After it no win was found, but that is not a proof.",
    };
    finding.notes.insert(0, format!("{before} {after}"));
    (finding, proof)
}
