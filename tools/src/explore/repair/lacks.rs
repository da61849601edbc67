//! Finds why a deed fails in one state, by making the state in which it worked more and more like that one.

use super::deeds::Deed;
use super::position::Position;
use crate::explore::graph::Graph;
use crate::explore::spots::{Image, Spot};
use crate::explore::walker::Outcome;
use crate::model::Object;

/// A spot that has the wrong value. Of the scripts, what is wanted is one that is not running, or 0.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Lack {
    pub spot: Spot,
    pub wanted: u16,
    pub found: u16,
    /// Whether a thing is to be carried, if that is not how it is now.
    pub wants_carried: Option<bool>,
    /// Who the player was where it worked.
    pub carrier: Object,
}

struct Experiment<'e, 'a> {
    graph: &'e Graph<'a>,
    deed: &'e Deed,
    /// Of the state in which it fails.
    memory: Vec<u8>,
    harmless: Vec<Spot>,
    harmful: Vec<Spot>,
    plays: usize,
}

impl Lack {
    pub fn new(graph: &Graph, spot: Spot, wanted: &Image, found: &Image) -> Lack {
        let game = graph.game;
        let carrier = wanted.player(game);
        if spot == Spot::Scripts {
            let script = wanted.script_beyond(game, found).unwrap_or(0);
            return Lack { spot, wanted: script, found: 0, wants_carried: None, carrier };
        }
        let carried =
            |image: &Image| matches!(spot, Spot::Place(thing) if image.is_within(game, thing, carrier));
        Lack {
            spot,
            wanted: wanted.value(game, spot),
            found: found.value(game, spot),
            wants_carried: (carried(wanted) != carried(found)).then(|| carried(wanted)),
            carrier,
        }
    }

    pub fn is_met(&self, graph: &Graph, image: &Image) -> bool {
        match (self.spot, self.wants_carried) {
            (Spot::Place(thing), Some(wanted)) => image.is_within(graph.game, thing, self.carrier) == wanted,
            (Spot::Scripts, _) => image.running_scripts(graph.game).contains(&self.wanted),
            _ => image.value(graph.game, self.spot) == self.wanted,
        }
    }
}

/// Also gives how many moves it played. The position must be in the deed's room. A spot that is `kept` is
/// blamed only if it does harm by itself.
pub fn find(graph: &Graph, deed: &Deed, at: &Position, kept: &[Spot]) -> (Vec<Lack>, usize) {
    let game = graph.game;
    let Some(example) = Position::of(graph, deed.from, 0) else { return (Vec::new(), 0) };
    let mut spots = game.spots.differences(&example.image, &at.image);
    // Of two that do harm only together, the later is blamed, and a thing's place is the easiest to mend.
    spots.reverse();
    spots.sort_by_key(|spot| !kept.contains(spot));
    let mut experiment = Experiment {
        graph,
        deed,
        memory: at.state.memory(),
        harmless: Vec::new(),
        harmful: Vec::new(),
        plays: 0,
    };
    experiment.sort_out(&example, &spots);
    let lacks =
        experiment.harmful.iter().rev().map(|&spot| Lack::new(graph, spot, &example.image, &at.image));
    (lacks.collect(), experiment.plays)
}

impl Experiment<'_, '_> {
    fn sort_out(&mut self, example: &Position, spots: &[Spot]) {
        if spots.is_empty() || self.works_with(example, spots) {
            self.harmless.extend(spots);
        } else if let [spot] = spots {
            self.harmful.push(*spot);
        } else {
            let (first, second) = spots.split_at(spots.len() / 2);
            self.sort_out(example, first);
            self.sort_out(example, second);
        }
    }

    fn works_with(&mut self, example: &Position, spots: &[Spot]) -> bool {
        let Graph { game, trials, .. } = self.graph;
        let mut walker = trials.walkers.own();
        walker.load(&example.state);
        for &spot in self.harmless.iter().chain(spots) {
            game.spots.copy(game.world, spot, &self.memory, walker.machine());
        }
        let before = Image::new(game, walker.memory());
        self.plays += 1;
        let Some(played) = walker.imagine(&self.deed.turn) else { return false };
        let room: Object = game.world.room.get(walker.memory());
        match played.outcome {
            Outcome::Playing => {
                played.verdict.is_some()
                    && self.deed.has_worked(game, &before, &Image::new(game, walker.memory()), room)
            }
            Outcome::Ended(ending) => self.graph.is_win(ending),
            _ => false,
        }
    }
}
