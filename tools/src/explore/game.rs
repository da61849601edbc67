//! All that is fixed before the search begins.

use zlisp_compiler::Span;
use zlisp_zcode::{Instruction, Opcode};

use super::counters::variable_written;
use super::numbers::Numbers;
use super::relevance::Relevance;
use super::spots::{Image, Spot, Spots};
use crate::model::{GameModel, World, landmarks};
use crate::play::{Crash, Playable};

pub struct Game<'a> {
    pub playable: &'a Playable,
    pub model: &'a GameModel<'a>,
    pub world: &'a World<'a>,
    pub relevance: Relevance<'a>,
    pub spots: Spots,
    pub numbers: Numbers,
    /// Whether any ending is marked as a win. If none is, the score decides.
    pub marks_wins: bool,
    /// Whether any random number could change more than wording.
    pub has_chance: bool,
    /// Whether any code can say that a dead end is meant.
    pub may_excuse: bool,
}

/// Where a fault is, as the author would tell it from others.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum FaultPlace {
    /// The story ran without end.
    Nowhere,
    /// The author's innermost form.
    Form(Span),
    Instruction(Option<usize>),
}

impl<'a> Game<'a> {
    pub fn new(playable: &'a Playable, model: &'a GameModel) -> Game<'a> {
        let marks_wins = model.endings.iter().any(|ending| ending.may_be_won);
        let mut draws = model.world.instructions().filter(|it| it.opcode == Opcode::Random);
        let relevance = Relevance::new(model, !marks_wins);
        Game {
            playable,
            model,
            world: &model.world,
            spots: Spots::new(model, relevance.scripts.clone()),
            relevance,
            numbers: Numbers::new(model),
            marks_wins,
            may_excuse: model.world.unwinnable.is_some_and(|excuse| {
                let own = model.world.in_instructions(excuse);
                own.is_none() || model.world.instructions().any(|it| variable_written(&it) == own)
            }),
            has_chance: draws.any(|draw| !model.code.only_varies_wording(draw.address)),
        }
    }

    /// False if the front end has said that there are moves which it cannot offer.
    pub fn can_prove(&self) -> bool {
        self.model.front_end.gaps.is_empty()
    }

    /// The author's own instructions, and those of the library that were inlined among them.
    pub fn authors_instructions(&self) -> impl Iterator<Item = Instruction> {
        self.world.instructions().filter(|instruction| {
            let mut origins = self.world.map.origins_at(instruction.address);
            origins.any(|origin| !self.model.sources.is_library(origin.call_site.file))
        })
    }

    /// Where the story keeps the player's room.
    pub fn room_spot(&self) -> Spot {
        Spot::Global(self.world.room.0 as u16)
    }

    /// Where it keeps who the player is.
    pub fn player_spot(&self) -> Spot {
        Spot::Global(self.world.player.0 as u16)
    }

    /// Whether a spot only says where the player is.
    pub fn is_whereabouts(&self, spot: Spot, image: &Image) -> bool {
        spot == self.room_spot() || spot == Spot::Place(image.player(self))
    }

    pub fn place_of(&self, crash: Option<&Crash>) -> FaultPlace {
        let Some(crash) = crash else { return FaultPlace::Nowhere };
        for frame in &crash.stack {
            if let Some(span) =
                landmarks::author_spans(self.world.map, self.model.sources, frame.address).next()
            {
                return FaultPlace::Form(span);
            }
        }
        FaultPlace::Instruction(crash.stack.first().map(|frame| frame.address))
    }

    /// Its message, with its place in the source if that is known.
    pub fn describe(&self, crash: &Crash) -> String {
        let stack: Vec<_> = crash.stack.iter().map(|frame| frame.address).collect();
        let diagnostic = self.world.map.fault(&crash.message, &stack, self.model.sources);
        match diagnostic.labels.first() {
            Some(label) => format!("{}, at {}", crash.message, landmarks::place(self.model.sources, label.0)),
            None => crash.message.clone(),
        }
    }
}
