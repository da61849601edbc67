//! Finds what must come before what: it leaves each step out of a winning route, and sees which others fail.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use super::chart::{Chart, Puzzle, Sort};
use super::game::Game;
use super::graph::{Graph, Transition};
use super::limits::Halt;
use super::moves::Move;
use super::repair::{Cut, Deed, Guide, Leg, Means, PASSIVE, Plan, Playbook, Position};
use super::spots::{Image, Spot};
use super::trial::Care;
use crate::model::{Object, Priority};
use crate::threads;

/// One or more legs in a row that are left out together.
struct Step {
    legs: Vec<usize>,
    sort: Sort,
}

/// What came of leaving a step out.
#[derive(Default)]
struct Sequel {
    failed: BTreeSet<usize>,
    /// Those of them that failed even though the player had got to their rooms.
    refused: BTreeSet<usize>,
    /// The step only passed the time.
    is_won: bool,
}

pub fn chart(graph: &mut Graph, way: &[Transition], title: String) -> Result<Chart, Halt> {
    // The route's own moves do not show the ways back.
    let ids: Vec<_> = way.iter().map(|transition| transition.from).collect();
    graph.expand(&ids, Priority::Useful, Care::Hasty)?;
    let mut playbook = Playbook::new(graph, vec![Plan::of(way)]);
    playbook.learn_from(graph, &ids);
    let Some(guide) = playbook.guides.first() else { return Ok(Chart { title, boxes: Vec::new() }) };

    let steps = steps(graph, guide);
    let sequels = threads::map(&steps, |step| leave_out(graph, &playbook, step));
    graph.check(0)?;
    let is_shown = |(step, sequel): &(&Step, &Sequel)| match step.sort {
        Sort::Win => true,
        _ if sequel.is_won || sequel.failed.is_empty() => false,
        // Only a way that something has opened is part of a puzzle.
        Sort::Passage => steps
            .iter()
            .zip(&sequels)
            .any(|(other, it)| other.sort != Sort::Passage && it.refused.contains(&step.legs[0])),
        _ => true,
    };
    let shown: Vec<_> = steps.iter().zip(&sequels).filter(is_shown).collect();
    let mut boxes = Vec::new();
    for (index, &(step, _)) in shown.iter().enumerate() {
        let deed = &guide.legs[step.legs[0]].deed;
        let fails = |&earlier: &usize| {
            step.sort == Sort::Win || step.legs.iter().any(|leg| shown[earlier].1.failed.contains(leg))
        };
        let name = |room| graph.game.world.name(room);
        let commands = match (step.sort, deed.destination) {
            (Sort::Passage, Some(room)) => vec![format!("{} to {}", deed.turn.worded.label, name(room))],
            _ => step.legs.iter().map(|&leg| guide.legs[leg].deed.turn.worded.label.clone()).collect(),
        };
        boxes.push(Puzzle {
            commands,
            room: name(deed.room).into(),
            sort: step.sort,
            needs: (0..index).filter(fails).collect(),
        });
    }
    Ok(Chart { title, boxes })
}

fn steps(graph: &Graph, guide: &Guide) -> Vec<Step> {
    let mut steps: Vec<Step> = Vec::new();
    let mut rooms = BTreeSet::new();
    // A title page is no puzzle.
    let is_title = |leg: &Leg| matches!(leg.deed.turn.worded.chosen, Move::Key(_)) && !leg.deed.ends_game;
    for (index, leg) in guide.legs.iter().enumerate().skip_while(|(_, leg)| is_title(leg)) {
        let deed = &leg.deed;
        rooms.insert(deed.room);
        let is_had = |&(spot, holder): &(Spot, u16)| matches!(spot, Spot::Place(_)) && holder == deed.player;
        let sort = match deed.destination {
            _ if deed.ends_game => Sort::Win,
            Some(room) if !rooms.contains(&room) => Sort::Passage,
            _ if deed.is_wait || !deed.changes_world() || is_switch(graph, deed) => continue,
            Some(_) if !deed.turn.worded.chosen.has_things() => continue,
            _ if deed.effect.iter().any(is_had) => Sort::Find,
            _ => Sort::Deed,
        };
        // An answer, or a line of a menu, belongs with what led to it.
        let is_answer =
            sort != Sort::Passage && deed.destination.is_none() && !deed.turn.worded.chosen.has_things();
        let is_bare =
            deed.turn.worded.label.chars().all(|it| it.is_ascii_digit()) || !graph[deed.from].has_control;
        match steps.last_mut().filter(|last| {
            is_answer && is_bare && last.sort != Sort::Passage && last.legs.ends_with(&[index - 1])
        }) {
            Some(last) => {
                last.legs.push(index);
                last.sort = if sort == Sort::Deed { last.sort } else { sort };
            }
            None => steps.push(Step { legs: vec![index], sort }),
        }
    }
    steps
}

/// Whether it only makes another character the player.
fn is_switch(graph: &Graph, deed: &Deed) -> bool {
    deed.changes_player(graph.game) && !deed.turn.worded.chosen.has_things()
}

fn leave_out(graph: &Graph, playbook: &Playbook, step: &Step) -> Sequel {
    let legs = &playbook.guides[0].legs;
    let mut sequel = Sequel::default();
    let first = &legs[step.legs[0]].deed;
    let Some(mut at) = Position::of(graph, first.from, 0) else { return sequel };
    let mut means = Means::new(graph, &playbook.deeds, PASSIVE);
    means.barred = first.destination.filter(|_| step.sort == Sort::Passage);
    let switches: Vec<_> = legs.iter().map(|leg| &leg.deed).filter(|deed| is_switch(graph, deed)).collect();
    for (index, leg) in legs.iter().enumerate().skip(step.legs[0]) {
        let deed = &leg.deed;
        let is_lacking = deed.uses_up_what_is_missing(graph.game, &at.image);
        if step.legs.contains(&index) || !is_lacking && deed.is_done(graph.game, &at.image) {
            at = pass_turn(&mut means, at);
            continue;
        }
        let mut is_there = false;
        let next = means.within(PASSIVE.per_step, |means| {
            let at = become_player(means, &at, deed.player, &switches)?;
            if is_lacking
                || at.image.player(graph.game) != deed.player
                || deed.destination.is_some() && deed.destination == means.barred
            {
                return Ok(None);
            }
            let Some(at) = means.travel(&at, deed.room)? else { return Ok(None) };
            is_there = true;
            means.accomplish(&at, deed)
        });
        match next {
            Ok(Some(next)) => {
                if falls_short(graph.game, leg, &at.image, &next.image) {
                    sequel.failed.insert(index);
                }
                at = next;
            }
            Err(Cut::Won) => return Sequel { is_won: true, ..sequel },
            _ => {
                sequel.failed.insert(index);
                sequel.refused.extend(is_there.then_some(index));
                at = pass_turn(&mut means, at);
                continue;
            }
        }
        if deed.changes_world() {
            means.shut.clear();
        }
    }
    sequel
}

/// In place of a step that is not taken, so that the later ones meet trains and patrols as the route does.
fn pass_turn(means: &mut Means, at: Rc<Position>) -> Rc<Position> {
    means.wait(&at).ok().flatten().unwrap_or(at)
}

/// A repair is content with a step that does much of what it did, but a bell rung out of turn is no progress.
fn falls_short(game: &Game, leg: &Leg, before: &Image, after: &Image) -> bool {
    leg.deed.effect.iter().any(|&(spot, wanted)| {
        let found = after.value(game, spot);
        let went_the_same_way =
            found.cmp(&before.value(game, spot)) == wanted.cmp(&leg.image.value(game, spot));
        spot.can_count() && found != wanted && !went_the_same_way
    })
}

fn become_player(
    means: &mut Means,
    from: &Rc<Position>,
    player: Object,
    switches: &[&Arc<Deed>],
) -> Result<Rc<Position>, Cut> {
    let mut at = from.clone();
    for switch in switches {
        if at.image.player(means.graph.game) != player {
            at = means.play(&at, &switch.turn)?.unwrap_or(at);
        }
    }
    Ok(at)
}
