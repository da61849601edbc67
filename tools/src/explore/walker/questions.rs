//! Asks the story what is in scope, which moves there are, and how to type them.

use rustc_hash::FxHashMap;
use zlisp_vm::Stop;

use super::{MOST_INSTRUCTIONS, Observer, Unobserved, Walker};
use crate::explore::moves::{self, Candidate, Move};
use crate::model::{Answerer, Intent, Object, Offer, Priority, Prompt};
use crate::play::{Step, Unanswered};

impl Walker<'_> {
    /// The moves that are worth trying from wherever the machine is. Any that only waits comes first.
    pub fn candidates(&mut self) -> Vec<Candidate> {
        self.candidates_from(|walker, things, actor| walker.offers(things, actor, &mut Unobserved))
    }

    /// The same, where `ask` stands for [`Walker::offers`].
    pub fn candidates_from(
        &mut self,
        ask: impl FnMut(&mut Walker, [Object; 2], Object) -> Vec<Offer>,
    ) -> Vec<Candidate> {
        match self.prompt() {
            Some(Prompt::Command) => {}
            Some(prompt) => return moves::answers(self.game, prompt),
            None => return Vec::new(),
        }
        let mut candidates: Vec<Candidate> = Vec::new();
        let mut places = FxHashMap::default();
        for offer in self.all_offers(ask) {
            for candidate in moves::offered(self.game, offer, self.memory()) {
                let place = *places.entry(candidate.chosen.clone()).or_insert(candidates.len());
                match candidates.get_mut(place) {
                    // A long shot says nothing of how useful a move is, if it is offered for a better reason too.
                    Some(earlier) => {
                        (earlier.is_long_shot, earlier.priority) = (earlier.is_long_shot, earlier.priority)
                            .min((candidate.is_long_shot, candidate.priority));
                    }
                    None => candidates.push(candidate),
                }
            }
        }
        candidates.sort_by_key(|candidate| (candidate.priority != Priority::Wait, candidate.is_long_shot));
        candidates
    }

    /// Those of them that only let time pass.
    pub fn waits(&mut self) -> Vec<Candidate> {
        let mut waits = Vec::new();
        if self.prompt() == Some(Prompt::Command) {
            for offer in
                self.offers([0, 0], 0, &mut Unobserved).into_iter().filter(|it| it.priority == Priority::Wait)
            {
                waits.extend(moves::offered(self.game, offer, self.memory()));
            }
        }
        waits
    }

    /// None if the story did not answer.
    pub fn is_in_scope(&mut self, thing: Object, observer: &mut dyn Observer) -> Option<bool> {
        self.value_of(self.game.model.front_end.in_scope, &[thing], observer).map(|answer| answer != 0)
    }

    /// The moves of `actor` whose things in scope are just these. Either may be 0, for none.
    pub fn offers(&mut self, things: [Object; 2], actor: Object, observer: &mut dyn Observer) -> Vec<Offer> {
        self.heard.offer_words.clear();
        self.value_of(self.game.model.front_end.moves, &[things[0], things[1], actor], observer);
        let (offers, _) = self.heard.offer_words.as_chunks();
        offers.iter().map(|&words| Offer::new(words, actor)).collect()
    }

    /// Rearranges the world so that a move's things are surely in scope. False if the story cannot.
    pub fn bring_to_hand(&mut self, intent: Intent) -> bool {
        let answerer = self.game.model.front_end.bring_to_hand;
        answerer.is_some_and(|it| self.value_of(it, &intent.arguments(0), &mut Unobserved).is_some())
    }

    /// What the story calls a move, if it has names for them.
    pub fn label(&mut self, chosen: &Move) -> Option<String> {
        let &Move::Offered(intent) = chosen else { return None };
        self.text_of(self.game.model.front_end.label?, &intent.arguments(0), &mut Unobserved)
    }

    pub(super) fn typed(
        &mut self,
        intent: Intent,
        wording: u16,
        observer: &mut dyn Observer,
    ) -> Option<String> {
        self.text_of(self.game.model.front_end.typing, &intent.arguments(wording), observer)
    }

    /// A question that runs on for ever is asked no more in this state.
    fn all_offers(
        &mut self,
        mut ask: impl FnMut(&mut Walker, [Object; 2], Object) -> Vec<Offer>,
    ) -> Vec<Offer> {
        let start = self.machine().instructions();
        let is_spent = |walker: &mut Walker| walker.machine().instructions() - start >= MOST_INSTRUCTIONS;
        let mut scope = Vec::new();
        for object in self.game.world.objects() {
            if self.is_in_scope(object, &mut Unobserved) == Some(true) {
                scope.push(object);
            } else if self.failure.is_some() && is_spent(self) {
                break;
            }
        }
        let mut offers = Vec::new();
        for actor in self.game.model.front_end.actors_among(&scope, self.game.world.player.get(self.memory()))
        {
            let singles = [0].iter().chain(&scope).map(|&x| [x, 0]);
            let pairs = scope.iter().flat_map(|&x| scope.iter().map(move |&y| [x, y]));
            for things in singles.chain(pairs) {
                offers.append(&mut ask(self, things, actor));
                if self.failure.is_some() && is_spent(self) {
                    return offers;
                }
            }
        }
        offers
    }

    fn value_of(
        &mut self,
        answerer: Answerer,
        arguments: &[u16],
        observer: &mut dyn Observer,
    ) -> Option<u16> {
        let watcher = self.heard.listen(self.game, observer);
        let answer = self.player.value_of(answerer.routine, arguments, MOST_INSTRUCTIONS, watcher);
        answer.map_err(|failure| self.note_failure(answerer, failure)).ok()
    }

    /// None also if it prints nothing.
    fn text_of(
        &mut self,
        answerer: Answerer,
        arguments: &[u16],
        observer: &mut dyn Observer,
    ) -> Option<String> {
        let watcher = self.heard.listen(self.game, observer);
        let answer = self.player.text_of(answerer.routine, arguments, MOST_INSTRUCTIONS, watcher);
        answer.map_err(|failure| self.note_failure(answerer, failure)).ok().filter(|text| !text.is_empty())
    }

    fn note_failure(&mut self, answerer: Answerer, failure: Unanswered) {
        let reason = match failure {
            // The observer has had enough.
            Unanswered::Stopped(Stop::Breakpoint(_)) => return,
            Unanswered::Stopped(Stop::Budget) => "it ran on and on".into(),
            Unanswered::Stopped(_) => "it asked for input, or quit".into(),
            Unanswered::Crashed(crash) => self.game.describe(&crash),
        };
        self.failure = Some(format!("the story could not answer `:{}`: {reason}", answerer.question));
    }
}

impl super::Played {
    /// For a move that the story has no name for.
    pub fn plain_label(&self) -> String {
        match &self.step {
            Step::Line(line) => line.clone(),
            step => step.to_string().replacen('@', "", 1),
        }
    }
}
