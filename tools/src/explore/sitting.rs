//! The trying of moves in one state.

use std::sync::MutexGuard;

use rustc_hash::FxHashSet;
use zlisp_vm::Machine;

use super::lessons::{Ground, Purpose, QuietTurn, Tracker};
use super::moves::{Candidate, MOST_WORDINGS, Move, Seed, Worded};
use super::spots::{Image, Spot};
use super::trial::{Batch, Care, SEEDS, Trial, Trials};
use super::walker::{Identity, Observer, Outcome, Played, State, Unobserved, Verdict, Walker};
use crate::model::{Intent, Object, ObjectKind, Priority};
use crate::play::Step;

pub struct Sitting<'s, 'a> {
    trials: &'s Trials<'a>,
    pub walker: MutexGuard<'s, Walker<'a>>,
    state: &'s State,
    is_known: &'s dyn Fn(Identity) -> bool,
    pub batch: Batch,
    seen: FxHashSet<Identity>,
}

/// What the moves of a state are compared with, to tell whether they do anything.
struct Standard {
    room: Object,
    ground: Ground,
    own: Identity,
    quiet: Option<QuietMove>,
}

/// A move that only passes a turn.
struct QuietMove {
    chosen: Move,
    turn: QuietTurn,
    /// Where it leads if every random number is 1.
    identity: Identity,
    image: Image,
}

/// A proof needs every outcome of a move, and a seed for each.
const MOST_OUTCOMES: usize = 400;
pub const MOST_SEEDS: Seed = 4000;

/// In a state with no more moves than this, none is passed over in haste.
const FEW_MOVES: usize = 300;

impl<'s, 'a> Sitting<'s, 'a> {
    pub fn new(trials: &'s Trials<'a>, state: &'s State, is_known: &'s dyn Fn(Identity) -> bool) -> Self {
        let mut walker = trials.walkers.own();
        walker.load(state);
        walker.failure = None;
        Sitting { trials, walker, state, is_known, batch: Batch::default(), seen: FxHashSet::default() }
    }

    /// The useful moves or the idle ones. It must come before any move is played.
    pub fn try_batch(&mut self, batch: Priority, first_seed: Seed, care: Care) {
        self.trials.clues.take_news();
        let (candidates, standard) = self.candidates();
        let is_hasty = care == Care::Hasty && candidates.len() > FEW_MOVES;
        for mut candidate in candidates {
            self.try_if_in(batch, &mut candidate, &standard, first_seed, is_hasty);
            self.batch.clues.extend(self.trials.clues.take_news().then_some(candidate.chosen));
        }
    }

    fn try_if_in(
        &mut self,
        batch: Priority,
        candidate: &mut Candidate,
        standard: &Standard,
        first_seed: Seed,
        is_hasty: bool,
    ) {
        let lessons = &self.trials.lessons;
        let may_be_idle = candidate.priority == Priority::Useful && candidate.chosen.has_two_things();
        if candidate.priority.batch() != batch && !may_be_idle {
            return;
        }
        let shot = match candidate.chosen {
            Move::Offered(intent) if candidate.is_long_shot && is_hasty => Some(intent),
            _ => None,
        };
        if shot.is_some_and(|intent| !lessons.is_worth_a_shot(intent)) {
            self.batch.was_hasty = true;
            return;
        }
        if candidate.priority.batch() == batch {
            self.batch.count(candidate);
        }
        let found = self.batch.trials.len();
        if !self.is_dud(&candidate.chosen, standard) {
            if may_be_idle && self.only_puts_down(&candidate.chosen, standard) {
                candidate.priority = Priority::Idle;
            }
            if candidate.priority.batch() != batch {
                return;
            }
            self.try_move(candidate, first_seed, false);
        }
        if let Some(intent) = shot {
            lessons.note_shot(intent, self.batch.trials[found..].iter().any(|trial| trial.arrival.is_some()));
        }
    }

    fn candidates(&mut self) -> (Vec<Candidate>, Standard) {
        let Trials { game, lessons, .. } = self.trials;
        let room = game.world.room.get(self.walker.memory());
        let ground = Ground::new(game, self.walker.memory());
        let own = self.walker.identity();
        let candidates = self.walker.candidates_from(|walker, things, actor| {
            if let Some(offers) = lessons.offers.recall(room, &(things, actor), &ground) {
                return offers;
            }
            let mut nobody = Unobserved;
            let mut tracker = Tracker::new(&lessons.sites, &ground, Purpose::Question, &mut nobody);
            let offers = walker.offers(things, actor, &mut tracker);
            if let Some(footprint) = tracker.footprint().filter(|_| walker.failure.is_none()) {
                lessons.offers.learn(room, (things, actor), footprint, offers.clone(), size_of_val(&*offers));
            }
            offers
        });
        let mut standard = Standard { room, ground, own, quiet: None };
        if let Some(wait) = candidates.first().filter(|it| it.priority == Priority::Wait) {
            standard.quiet = self.as_quiet_move(&wait.chosen, &standard.ground);
        }
        (candidates, standard)
    }

    /// Whether a move does only what another that is tried does, or nothing at all.
    fn is_dud(&mut self, chosen: &Move, standard: &Standard) -> bool {
        let &Move::Offered(intent) = chosen else { return false };
        let lessons = &self.trials.lessons;
        let quiet = standard.quiet.as_ref();
        if quiet.is_some_and(|quiet| quiet.chosen == *chosen) {
            return false;
        }
        let key = (intent, quiet.map_or(u64::MAX, |quiet| quiet.turn.key));
        if lessons.duds.recall(standard.room, &key, &standard.ground).is_some() {
            return true;
        }
        if lessons.is_lively(standard.room, key) {
            return false;
        }
        let mut observer = &self.trials.clues;
        let purpose = Purpose::Move(quiet.map(|quiet| &quiet.turn));
        let mut tracker = Tracker::new(&lessons.sites, &standard.ground, purpose, &mut observer);
        let Some(Played { verdict: Some(verdict), outcome, .. }) = self.follow(chosen, &mut tracker) else {
            return false;
        };
        let is_idle = tracker.is_like_waiting()
            || matches!(outcome, Outcome::Playing)
                && [Some(standard.own), quiet.map(|quiet| quiet.identity)]
                    .contains(&Some(self.walker.identity()));
        let Some(footprint) = tracker.footprint().filter(|_| is_idle) else {
            lessons.note_lively(standard.room, key);
            return false;
        };
        // Another wording may yet be read as it was meant.
        if verdict == Verdict::AsAnotherMove && !self.is_always_misread(chosen) {
            return false;
        }
        lessons.duds.learn(standard.room, key, footprint, (), 0);
        true
    }

    /// The story's way to let time pass, played once.
    pub fn wait(&mut self, seed: Option<Seed>) -> Option<Trial> {
        // Asking for it takes far longer than playing it.
        for known in self.trials.lessons.waits() {
            if let Some((trial, _, Some(Verdict::AsMeant))) = self.play(&known, 0, seed) {
                return Some(trial);
            }
        }
        self.walker.load(self.state);
        let wait = self.walker.waits().into_iter().next()?.chosen;
        self.trials.lessons.note_wait(&wait);
        self.find_wording(&wait, seed)
    }

    pub fn waits(&mut self) -> Vec<Candidate> {
        let candidate = |trial: Trial| Candidate {
            chosen: trial.worded.chosen,
            priority: Priority::Wait,
            is_guess: false,
            is_long_shot: false,
        };
        self.wait(Some(1)).map(candidate).into_iter().collect()
    }

    /// Whether a move only lets go of a thing, whatever rules it runs on the way.
    fn only_puts_down(&mut self, chosen: &Move, standard: &Standard) -> bool {
        let game = self.trials.game;
        let (&Move::Offered(Intent { things: [thing @ (1..), holder @ (1..)], .. }), Some(quiet)) =
            (chosen, &standard.quiet)
        else {
            return false;
        };
        if !quiet.image.is_carried(game, thing) || game.world.kind(holder) != Some(ObjectKind::Thing) {
            return false;
        }
        let played = self.follow(chosen, &mut &self.trials.clues);
        if !matches!(played, Some(Played { outcome: Outcome::Playing, .. })) {
            return false;
        }
        let after = Image::new(game, self.walker.memory());
        let place = Spot::Place(thing);
        after.value(game, place) == holder && game.spots.differences(&quiet.image, &after) == [place]
    }

    pub fn try_move(&mut self, candidate: &Candidate, first_seed: Seed, wants_every_outcome: bool) {
        let Candidate { chosen, priority, .. } = candidate;
        let misunderstood = self.batch.misunderstood.len();
        let Some(first) = self.find_wording(chosen, Some(first_seed)) else { return };
        if *priority == Priority::Shortcut {
            // A game is free to refuse these.
            self.batch.misunderstood.truncate(misunderstood);
        }
        let wording = first.worded.wording;
        let is_certain = first.seed.is_none() || matches!(first.outcome, Outcome::Stuck);
        let mut missing = FxHashSet::default();
        if wants_every_outcome && !is_certain {
            match self.every_outcome(chosen, wording) {
                Some(outcomes) => missing = outcomes,
                None => self.batch.has_unplayed_outcome = true,
            }
        }
        missing.remove(&first.identity);
        self.keep(Trial { priority: *priority, ..first });
        for attempt in 1..MOST_SEEDS {
            if is_certain || missing.is_empty() && attempt >= SEEDS {
                break;
            }
            let Some((trial, ..)) = self.play(chosen, wording, Some(first_seed + attempt)) else { break };
            let is_stuck = matches!(trial.outcome, Outcome::Stuck);
            missing.remove(&trial.identity);
            self.keep(Trial { priority: *priority, ..trial });
            if is_stuck {
                break;
            }
        }
        self.batch.has_unplayed_outcome |= !missing.is_empty();
    }

    /// Plays each wording until one is read as it was meant. Failing that, it gives the first.
    pub fn find_wording(&mut self, chosen: &Move, seed: Option<Seed>) -> Option<Trial> {
        let mut first: Option<Trial> = None;
        let mut last_step = None;
        let mut was_unread = false;
        for wording in 0..MOST_WORDINGS {
            let Some((trial, step, verdict)) = self.play(chosen, wording, seed) else { break };
            if verdict == Some(Verdict::AsMeant) {
                return Some(trial);
            }
            was_unread |= verdict.is_none() || wording + 1 == MOST_WORDINGS;
            if matches!(trial.outcome, Outcome::Fault(_) | Outcome::Stuck) {
                // Other wordings would most likely fail too, and each may take long to do so.
                was_unread = true;
                first = Some(trial);
                break;
            }
            first.get_or_insert(trial);
            if last_step.replace(step.clone()) == Some(step) {
                break;
            }
        }
        let first = first?;
        if was_unread {
            self.batch.misunderstood.push(first.worded.label.clone());
        }
        Some(first)
    }

    /// With no seed, the random numbers go on from where the state left them.
    pub fn play(
        &mut self,
        chosen: &Move,
        wording: u16,
        seed: Option<Seed>,
    ) -> Option<(Trial, Step, Option<Verdict>)> {
        let walker = &mut *self.walker;
        walker.load(self.state);
        let label = walker.label(chosen);
        if let Some(seed) = seed {
            walker.machine().reseed(seed.into());
        }
        let draws = walker.machine().random_draws();
        let played = walker.play(chosen, wording, &mut &self.trials.clues)?;
        let identity = walker.identity_after(&played.outcome);
        let is_old = matches!(played.outcome, Outcome::Playing) && (self.is_known)(identity);
        let trial = Trial {
            worded: Worded {
                chosen: chosen.clone(),
                wording,
                label: label.unwrap_or_else(|| played.plain_label()),
            },
            priority: Priority::Useful,
            seed: (walker.machine().random_draws() > draws).then_some(seed.unwrap_or(1)),
            identity,
            arrival: if is_old { None } else { self.trials.arrival(walker, &played.outcome) },
            outcome: played.outcome,
        };
        Some((trial, played.step, played.verdict))
    }

    fn as_quiet_move(&mut self, chosen: &Move, ground: &Ground) -> Option<QuietMove> {
        let mut turn = QuietTurn::default();
        let mut observer = &self.trials.clues;
        let mut tracker =
            Tracker::new(&self.trials.lessons.sites, ground, Purpose::Learning(&mut turn), &mut observer);
        let Played { outcome, verdict, .. } = self.follow(chosen, &mut tracker)?;
        if !matches!((outcome, verdict), (Outcome::Playing, Some(Verdict::AsMeant)))
            || !tracker.came_to_end_of_turn()
        {
            return None;
        }
        let identity = self.walker.identity();
        let image = Image::new(self.trials.game, self.walker.memory());
        Some(QuietMove { chosen: chosen.clone(), turn, identity, image })
    }

    /// Plays the first wording, with 1 for every random number.
    fn follow(&mut self, chosen: &Move, observer: &mut dyn Observer) -> Option<Played> {
        self.walker.load(self.state);
        self.walker.machine().rig_random(&[]);
        self.walker.play(chosen, 0, observer)
    }

    /// Whether every wording is read as another move, which is tried in its own right.
    fn is_always_misread(&mut self, chosen: &Move) -> bool {
        let mut last_step = None;
        for wording in 1..MOST_WORDINGS {
            self.walker.load(self.state);
            match self.walker.play(chosen, wording, &mut UpToVerdict) {
                Some(played) if played.verdict != Some(Verdict::AsAnotherMove) => return false,
                Some(played) if last_step.as_ref() != Some(&played.step) => last_step = Some(played.step),
                _ => return true,
            }
        }
        false
    }

    /// Where a move leads with each series of random numbers, unless there are too many.
    fn every_outcome(&mut self, chosen: &Move, wording: u16) -> Option<FxHashSet<Identity>> {
        let mut outcomes = FxHashSet::default();
        let mut numbers = Vec::new();
        for _ in 0..MOST_OUTCOMES {
            self.walker.load(self.state);
            self.walker.machine().rig_random(&numbers);
            let played = self.walker.play(chosen, wording, &mut &self.trials.clues)?;
            outcomes.insert(self.walker.identity_after(&played.outcome));
            let ranges = self.walker.machine().rigged_ranges();
            numbers.resize(ranges.len(), 1);
            let Some(last) = numbers.iter().zip(ranges).rposition(|(number, range)| number < range) else {
                return Some(outcomes);
            };
            numbers.truncate(last + 1);
            numbers[last] += 1;
        }
        None
    }

    fn keep(&mut self, trial: Trial) {
        self.batch.has_unplayed_outcome |= matches!(trial.outcome, Outcome::Stuck);
        if self.seen.insert(trial.identity) || !matches!(trial.outcome, Outcome::Playing) {
            self.batch.trials.push(trial);
        }
    }
}

struct UpToVerdict;

impl Observer for UpToVerdict {
    fn at_verdict(&mut self, _: &mut Machine, _: Verdict) -> bool {
        false
    }
}
