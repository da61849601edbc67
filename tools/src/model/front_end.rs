//! How a game is played: where it waits for the player, and the questions that it answers about moves.

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;
use zlisp_compiler::Span;
use zlisp_compiler::index::Datum;
use zlisp_zcode::{Instruction, Opcode};

use super::code::CodeRoles;
use super::contract::{Contract, Regions};
use super::world::{self, Object, World};

pub struct FrontEnd {
    pub in_scope: Answerer,
    pub moves: Answerer,
    pub typing: Answerer,
    pub label: Option<Answerer>,
    pub bring_to_hand: Option<Answerer>,
    /// The instructions through which the story speaks to the explorer, by address. The value is the
    /// second operand.
    pub signals: FxHashMap<usize, (Signal, Instruction)>,
    /// Those who can be told what to do.
    actors: Vec<Object>,
    /// The moves that it leaves out, each as a line of the report.
    pub reductions: Vec<String>,
    /// The ways of playing that it cannot try. While there are any, nothing can be proved.
    pub gaps: Vec<String>,
    pub questions: Vec<Question>,
    prompts: Regions,
}

/// The routine that answers one of the explorer's questions.
#[derive(Clone, Copy)]
pub struct Answerer {
    /// Without its colon.
    pub question: &'static str,
    pub routine: u16,
}

/// A function that asks the player something, and the lines that stand for all answers.
pub struct Question {
    function: Span,
    pub answers: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Signal {
    /// One of the [`Offer::WORDS`] words of an offer.
    Offer,
    /// Whether the input was read as the move that was meant, or else as another on the same things.
    Verdict,
}

/// A move that the story has offered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Offer {
    pub intent: Intent,
    pub priority: Priority,
    /// The explorer is to put numbers in place of the detail.
    pub wants_number: bool,
    /// It is offered only in case some code should care.
    pub is_long_shot: bool,
}

/// What a move is meant to do. Only the story knows what its kind and its detail stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Intent {
    pub kind: u16,
    pub things: [Object; 2],
    pub detail: u16,
    /// Whoever is told to do it, or 0.
    pub actor: Object,
    /// It is made by letting a timed read run out.
    pub is_timeout: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Priority {
    /// It only lets time pass.
    Wait,
    Useful,
    /// It undoes something, or handles a thing that no rule names: it is seldom part of a solution.
    Idle,
    /// Only a proof needs it.
    Rare,
    /// It does in one turn what other moves do in several, so only a proof in which turns count needs it.
    Shortcut,
}

/// What a story is waiting for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Prompt {
    Command,
    /// One of [`FrontEnd::questions`].
    Question(usize),
    /// Code that has declared nothing is reading.
    OtherLine,
    OtherKey,
}

impl FrontEnd {
    pub(super) fn new(world: &World, contract: Contract) -> Result<FrontEnd> {
        let answer = |question| world.map.export(question).map(|it| Answerer { question, routine: it.value });
        let required = |question| {
            answer(question).with_context(|| format!("no `defanswer` answers the question `:{question}`"))
        };
        let lines =
            |role| contract.values(role).into_iter().filter_map(Datum::as_str).map(Into::into).collect();
        contract.required("prompt")?;
        Ok(FrontEnd {
            in_scope: required("in-scope?")?,
            moves: required("moves")?,
            typing: required("type")?,
            label: answer("label"),
            bring_to_hand: answer("bring-to-hand"),
            signals: signals(world, contract)?,
            actors: world::objects(contract, "actors")?,
            reductions: lines("reductions"),
            gaps: lines("gaps"),
            questions: questions(contract)?,
            prompts: contract.regions("prompt")?,
        })
    }

    /// Whose moves to ask for: 0 for the player's own, and then each who can be given an order.
    pub fn actors_among(&self, scope: &[Object], player: Object) -> Vec<Object> {
        let others = self.actors.iter().copied().filter(|actor| *actor != player && scope.contains(actor));
        std::iter::once(0).chain(others).collect()
    }

    /// `stack` has the addresses of the running routines, innermost first.
    pub fn prompt(&self, code: &CodeRoles, stack: &[usize], wants_line: bool) -> Prompt {
        let callers = code.callers(stack);
        for (index, question) in self.questions.iter().enumerate() {
            if wants_line && callers.iter().any(|&caller| question.function.contains(caller)) {
                return Prompt::Question(index);
            }
        }
        match callers.first() {
            Some(&reader) if self.prompts.contain(reader) => Prompt::Command,
            _ if wants_line => Prompt::OtherLine,
            _ => Prompt::OtherKey,
        }
    }
}

impl Offer {
    pub const WORDS: usize = 5;

    /// From the words that `offer-move!` sends, in answer to a question about `actor`.
    pub fn new([kind, first, second, detail, bits]: [u16; Offer::WORDS], actor: Object) -> Offer {
        const WANTS_NUMBER: u16 = 8;
        const IS_TIMEOUT: u16 = 16;
        const IS_LONG_SHOT: u16 = 32;
        let priority = match bits % WANTS_NUMBER {
            0 => Priority::Wait,
            1 => Priority::Useful,
            2 => Priority::Idle,
            3 => Priority::Rare,
            _ => Priority::Shortcut,
        };
        Offer {
            intent: Intent {
                kind,
                things: [first, second],
                detail,
                actor,
                is_timeout: bits & IS_TIMEOUT != 0,
            },
            priority,
            wants_number: bits & WANTS_NUMBER != 0,
            is_long_shot: bits & IS_LONG_SHOT != 0,
        }
    }
}

impl Intent {
    /// What the questions about one move are given. `wording` counts the ways to type it, from 0.
    pub fn arguments(self, wording: u16) -> [u16; 6] {
        [self.kind, self.things[0], self.things[1], self.detail, self.actor, wording]
    }

    pub fn has_things(self) -> bool {
        self.things != [0, 0]
    }
}

fn signals(world: &World, contract: Contract) -> Result<FxHashMap<usize, (Signal, Instruction)>> {
    let senders =
        [(Signal::Offer, contract.regions("offers")?), (Signal::Verdict, contract.regions("verdicts")?)];
    let mut signals = FxHashMap::default();
    for instruction in world.instructions().filter(|it| it.opcode == Opcode::OutputStream) {
        let Some(origin) = world.map.origins_at(instruction.address).next() else { continue };
        if let Some(&(signal, _)) = senders.iter().find(|(_, regions)| regions.contain(origin.span)) {
            signals.insert(instruction.address, (signal, instruction));
        }
    }
    Ok(signals)
}

fn questions(contract: Contract) -> Result<Vec<Question>> {
    let mut questions = Vec::new();
    for value in contract.values("questions") {
        let (function, answers) = value.items().split_first().unwrap_or((value, &[]));
        let answers = answers.iter().filter_map(Datum::as_str).map(String::from).collect();
        questions.push(Question { function: contract.region("questions", function)?, answers });
    }
    Ok(questions)
}
