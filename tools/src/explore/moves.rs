//! What a player can do next.

use std::sync::Arc;

use zlisp_vm::Key;

use super::game::Game;
use crate::model::{Intent, Object, Offer, Priority, Prompt};
use crate::play::Step;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Move {
    /// The story has offered it, and knows how to type it.
    Offered(Intent),
    /// These answer a request that is not for a command.
    Line(String),
    Key(Key),
    /// A transcript has it, and none of the others does the same.
    Typed(Step),
}

/// A move that is worth trying.
pub struct Candidate {
    pub chosen: Move,
    pub priority: Priority,
    /// It is one of more inputs than can be tried.
    pub is_guess: bool,
    pub is_long_shot: bool,
}

/// A move, in the words that were found for it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Worded {
    pub chosen: Move,
    /// Which of the story's ways to type it, from 0.
    pub wording: u16,
    /// Says what it does, in the same words in every state.
    pub label: String,
}

/// A move, and the seed that it was played with if it drew a random number.
#[derive(Clone, PartialEq, Eq)]
pub struct Turn {
    pub worded: Arc<Worded>,
    pub seed: Option<Seed>,
}

pub type Seed = u16;

/// A story that has more ways than this to type one move is not asked for the rest.
pub const MOST_WORDINGS: u16 = 256;

impl Move {
    pub fn has_things(&self) -> bool {
        matches!(self, Move::Offered(intent) if intent.has_things())
    }

    pub fn has_two_things(&self) -> bool {
        matches!(self, Move::Offered(Intent { things: [(1..), (1..)], .. }))
    }

    pub fn names(&self, thing: Object) -> bool {
        matches!(self, Move::Offered(intent) if intent.things.contains(&thing))
    }

    /// The first thing of a move that has no topic, number or direction.
    pub fn plain_subject(&self) -> Option<Object> {
        match *self {
            Move::Offered(Intent { things: [thing @ (1..), _], detail: 0, .. }) => Some(thing),
            _ => None,
        }
    }
}

impl Priority {
    /// The moves of a state are tried in three batches, and waiting is part of the first.
    pub(super) fn batch(self) -> Priority {
        self.clamp(Priority::Useful, Priority::Rare)
    }
}

/// The moves that an offer stands for, in the state that has this memory.
pub fn offered(game: &Game, offer: Offer, memory: &[u8]) -> Vec<Candidate> {
    let candidate = |detail: u16, is_guess: bool| Candidate {
        chosen: Move::Offered(Intent { detail, ..offer.intent }),
        priority: offer.priority,
        is_guess,
        is_long_shot: offer.is_long_shot || offer.priority == Priority::Shortcut,
    };
    if !offer.wants_number {
        return vec![candidate(offer.intent.detail, false)];
    }
    let numbers = game.numbers.worth_trying(memory);
    numbers.into_iter().map(|number| candidate(number as u16, !game.numbers.are_all)).collect()
}

/// The answers to a request that is not for a command.
pub fn answers(game: &Game, prompt: Prompt) -> Vec<Candidate> {
    let line = |text: &str, is_guess: bool| Candidate {
        chosen: Move::Line(text.into()),
        priority: Priority::Useful,
        is_guess,
        is_long_shot: false,
    };
    let press = |key: Key| {
        let is_usual = matches!(key, Key::Enter | Key::Character('0'..='9' | 'a'..='z'));
        let priority = if is_usual { Priority::Useful } else { Priority::Rare };
        Candidate { chosen: Move::Key(key), priority, is_guess: false, is_long_shot: false }
    };
    match prompt {
        Prompt::Command => Vec::new(),
        Prompt::Question(index) => {
            game.model.front_end.questions[index].answers.iter().map(|text| line(text, false)).collect()
        }
        Prompt::OtherLine => ["yes", "no", "1", "2", "3", "4", "5"].map(|text| line(text, true)).into(),
        Prompt::OtherKey => {
            let named = [Key::Enter, Key::Backspace, Key::Escape, Key::Up, Key::Down, Key::Left, Key::Right];
            named.into_iter().chain((' '..='~').map(Key::Character)).map(press).collect()
        }
    }
}
