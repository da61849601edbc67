//! What the search needs to know of the way in which a game is played.

use zlisp_compiler::debug_map::Name;
use zlisp_vm::Key;

use super::view::View;
use super::world::Object;
use crate::play::{Player, Step};

pub trait FrontEnd: Sync {
    /// What the player can choose from just now. It may run the machine.
    fn offer(&self, player: &mut Player) -> Offer;

    /// What is worth trying with `things`. If one wish only lets time pass, it comes first.
    fn wishes(&self, view: &View, things: &[Object]) -> Vec<(Wish<'_>, Purpose)>;

    /// The ways to ask for a wish.
    fn spell(&self, wish: Wish, purpose: Purpose, offer: &Offer, memory: &[u8]) -> Vec<Move>;

    /// What the story is waiting for, given the functions that are running, innermost first.
    fn prompt(&self, functions: &[&str], wants_line: bool) -> Prompt;

    /// Whether a variable means nothing from one move to the next.
    fn is_scratch(&self, name: &Name) -> bool;

    /// Whether the player's commands depend on which rooms have been seen.
    fn needs_visits(&self) -> bool;

    /// Whether the move that led to this memory failed to say what it meant.
    fn misunderstood(&self, chosen: &Move, memory: &[u8]) -> bool;

    /// The moves that it leaves out, each as a line of the report.
    fn reductions(&self) -> Vec<String>;

    /// The ways of playing that it cannot try. While there are any, nothing can be proved.
    fn blind_spots(&self) -> Vec<String>;
}

#[derive(Default)]
pub struct Offer {
    pub things: Vec<Object>,
    /// The directions in a list of exits, if there is such a list.
    pub ways: Vec<&'static str>,
}

/// An action and what it is done to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Wish<'a> {
    /// Whoever is told to do it, or 0.
    pub actor: Object,
    pub action: &'a str,
    pub objects: [Object; 2],
    /// A direction or a topic, or else empty.
    pub word: &'a str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Prompt {
    /// The front end's usual request.
    Command,
    YesOrNo,
    /// The author's own code is reading.
    OtherLine,
    OtherKey,
    /// It is not waiting, but was stopped at a breakpoint.
    Midway,
}

#[derive(Clone, Debug)]
pub struct Move {
    /// Says what it does, in the same words in every state.
    pub label: String,
    pub step: Step,
    pub purpose: Purpose,
    pub has_objects: bool,
    /// It is one of more inputs than can be tried.
    pub is_guess: bool,
    /// The grammar may have no use for these objects.
    pub may_not_fit: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Purpose {
    Wait,
    Useful,
    /// It undoes something, or handles a thing that no rule names: it is seldom part of a solution.
    Idle,
    /// Only a proof needs it.
    Rare,
}

impl<'a> Wish<'a> {
    pub fn new(action: &'a str, objects: [Object; 2]) -> Wish<'a> {
        Wish { actor: 0, action, objects, word: "" }
    }

    pub fn object_count(&self) -> usize {
        self.objects.iter().filter(|&&object| object != 0).count()
    }
}

impl Move {
    pub fn new(label: impl Into<String>, step: Step, purpose: Purpose) -> Move {
        Move { label: label.into(), step, purpose, has_objects: false, is_guess: false, may_not_fit: false }
    }

    pub fn line(line: impl Into<String>, purpose: Purpose) -> Move {
        let line = line.into();
        Move::new(line.clone(), Step::Line(line), purpose)
    }

    pub fn is_typed(&self) -> bool {
        matches!(self.step, Step::Line(_))
    }
}

impl Purpose {
    /// The moves of a state are tried in three batches, and waiting is part of the first.
    pub fn batch(self) -> Purpose {
        self.max(Purpose::Useful)
    }
}

/// The answers to a request that is not for a command.
pub fn answers(prompt: Prompt) -> Vec<Move> {
    let press = |key| {
        let step = Step::Keys(vec![key]);
        let is_usual = matches!(key, Key::Enter | Key::Character('0'..='9' | 'a'..='z'));
        Move::new(
            step.to_string().replace('@', ""),
            step,
            if is_usual { Purpose::Useful } else { Purpose::Rare },
        )
    };
    match prompt {
        Prompt::Command | Prompt::Midway => Vec::new(),
        Prompt::YesOrNo => ["yes", "no"].map(|line| Move::line(line, Purpose::Useful)).into(),
        Prompt::OtherLine => {
            let guesses = ["yes", "no", "1", "2", "3", "4", "5"];
            guesses.map(|line| Move { is_guess: true, ..Move::line(line, Purpose::Useful) }).into()
        }
        Prompt::OtherKey => {
            let named = [Key::Enter, Key::Backspace, Key::Escape, Key::Up, Key::Down, Key::Left, Key::Right];
            named.into_iter().chain((' '..='~').map(Key::Character)).map(press).collect()
        }
    }
}
