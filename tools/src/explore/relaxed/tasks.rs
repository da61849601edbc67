//! Asks a question or plays a move in every way that the domains allow.

use rustc_hash::FxHashSet;

use super::cells::Cell;
use super::path::{Choices, Discoveries, Moment, Path, Possibilities, Staging};
use crate::explore::moves::{self, MOST_WORDINGS, Move};
use crate::explore::walker::{Outcome, State, Verdict, Walker};
use crate::model::{Object, Priority};

/// What to do in a moment.
pub enum Task {
    /// For a moment at which the story was stopped between two rules.
    RunOn,
    /// Finds what else may be in scope.
    FindScope,
    /// Finds the moves whose first thing in scope is this, or for 0 those that have none.
    FindMoves(Object),
    Play(Move),
}

struct Runner<'r, 'a> {
    possibilities: &'r Possibilities<'r>,
    walker: &'r mut Walker<'a>,
    moment: &'r Moment,
    /// Where each path begins.
    start: State,
    staging: Option<Staging>,
    discoveries: Discoveries,
    is_halted: &'r dyn Fn() -> bool,
}

/// One question or one move may go in this many ways.
const MOST_PATHS: usize = 30_000;

impl Task {
    /// `scope` is all that is known to be in scope so far.
    pub fn run(
        &self,
        possibilities: &Possibilities,
        walker: &mut Walker,
        moment: &Moment,
        scope: &[Object],
        is_halted: &dyn Fn() -> bool,
    ) -> Discoveries {
        let Possibilities { cells, domains, .. } = possibilities;
        walker.load(&moment.state);
        walker.failure = None;
        // Until it is asked about, a thing with several places is in none of them.
        for &cell in domains.keys().filter(|cell| matches!(cell, Cell::Parent(_))) {
            cells.set(walker.machine(), cell, 0);
        }
        for &(cell, value) in &moment.pins {
            cells.set(walker.machine(), cell, value);
        }
        let start = walker.state();
        let discoveries = Discoveries::default();
        let mut runner =
            Runner { possibilities, walker, moment, start, staging: None, discoveries, is_halted };
        match self {
            Task::RunOn => runner.run_on(),
            Task::FindScope => runner.find_scope(scope),
            Task::FindMoves(thing) => runner.find_moves(*thing, scope),
            Task::Play(chosen) => runner.play(chosen),
        }
        runner.discoveries
    }
}

impl Runner<'_, '_> {
    fn run_on(&mut self) {
        self.discoveries.paths += self.each_path(|walker, path| {
            // The instruction at which it stopped has yet to be prepared for.
            path.prepare_at(walker.machine());
            let outcome = walker.run_on(path);
            path.finish(walker, outcome);
            true
        });
    }

    fn find_scope(&mut self, known: &[Object]) {
        for thing in self.possibilities.cells.game.world.objects().filter(|it| !known.contains(it)) {
            let mut is_in_scope = false;
            self.each_path(|walker, path| {
                is_in_scope = walker.is_in_scope(thing, path) == Some(true);
                !is_in_scope
            });
            if is_in_scope {
                self.discoveries.in_scope.push(thing);
            }
        }
    }

    fn find_moves(&mut self, first: Object, scope: &[Object]) {
        let game = self.possibilities.cells.game;
        let seconds = if first == 0 { &[] } else { scope };
        let player = game.world.player.get(self.walker.memory());
        let mut offers = Vec::new();
        for actor in game.model.front_end.actors_among(scope, player) {
            for &second in [0].iter().chain(seconds) {
                self.each_path(|walker, path| {
                    offers.extend(walker.offers([first, second], actor, path));
                    true
                });
            }
        }
        // Where nothing is lost, no turn is worth saving.
        offers.retain(|offer| offer.priority != Priority::Shortcut);
        let mut seen = FxHashSet::default();
        for offer in offers.into_iter().filter(|&offer| seen.insert(offer)) {
            for candidate in moves::offered(game, offer, self.walker.memory()) {
                self.discoveries.is_beyond_proof |= candidate.is_guess;
                self.discoveries.offered.push(candidate.chosen);
            }
        }
    }

    /// Goes through the wordings until one is read as it was meant on every path.
    fn play(&mut self, chosen: &Move) {
        self.stage(chosen);
        let mut steps = Vec::new();
        let mut all_verdicts = Vec::new();
        for wording in 0..MOST_WORDINGS {
            let earlier_steps = steps.len();
            let mut verdicts = Vec::new();
            self.discoveries.paths += self.each_path(|walker, path| {
                let Some(played) = walker.play(chosen, wording, path) else { return true };
                if played.verdict.is_some() || !path.is_dropped {
                    verdicts.push(played.verdict);
                }
                if !steps.contains(&played.step) {
                    steps.push(played.step);
                }
                path.finish(walker, played.outcome);
                true
            });
            all_verdicts.extend(&verdicts);
            if steps.len() == earlier_steps || verdicts.iter().all(|&it| it == Some(Verdict::AsMeant)) {
                let is_understood =
                    all_verdicts.contains(&Some(Verdict::AsMeant)) || !all_verdicts.contains(&None);
                self.discoveries.is_beyond_proof |= !is_understood;
                return;
            }
        }
        self.discoveries.is_beyond_proof = true;
    }

    /// Spares the paths from deciding where everything else is while the move is read.
    fn stage(&mut self, chosen: &Move) {
        let &Move::Offered(intent) = chosen else { return };
        if !intent.has_things() && intent.actor == 0 || intent.is_timeout {
            return;
        }
        let before = self.start.memory();
        if self.walker.bring_to_hand(intent) {
            self.staging = Some(Staging::new(self.possibilities.cells, &before, self.walker.memory()));
            self.start = self.walker.state();
        }
    }

    /// Calls `follow` for each path until it gives false, and gives the number of paths.
    fn each_path(&mut self, mut follow: impl FnMut(&mut Walker, &mut Path) -> bool) -> usize {
        let mut choices = Choices::default();
        let mut count = 0;
        while !self.discoveries.is_beyond_proof {
            self.walker.load(&self.start);
            self.walker.machine().rig_random(&[]);
            let staging = self.staging.as_ref();
            let mut path =
                Path::new(self.possibilities, self.moment, staging, &mut choices, &mut self.discoveries);
            let wants_more = follow(self.walker, &mut path);
            count += 1;
            self.discoveries.is_beyond_proof |=
                count > MOST_PATHS || self.walker.failure.is_some() || (self.is_halted)();
            if !wants_more || !choices.advance() {
                break;
            }
        }
        count
    }
}

impl Path<'_> {
    fn finish(&mut self, walker: &mut Walker, outcome: Outcome) {
        match outcome {
            _ if self.is_dropped => {}
            Outcome::Stuck => self.discoveries.is_beyond_proof = true,
            Outcome::Ended(ending) => self.discoveries.endings.push(ending),
            // A move that is still staged was not understood, and has done nothing.
            Outcome::Playing | Outcome::Abandoned if !self.is_staged() => self.arrive(walker),
            _ => {}
        }
    }
}
