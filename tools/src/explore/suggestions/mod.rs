//! The commands that the author's own text suggests, and that get only a default reply.
//!
//! A `reader` plays in each state, and divides what is printed into `sentences`. Those whose `authorship`
//! is the game's may suggest `commands`, which a `judge` tries just where the sentence was printed.

mod authorship;
mod commands;
mod judge;
mod reader;
mod sentences;
mod typist;

use std::fmt::{self, Display, Formatter};

use rustc_hash::FxHashSet;

use self::authorship::Authorship;
use self::judge::{Judge, Response};
use self::reader::{Effort, Lead, Reader};
use super::graph::{Graph, NodeId};
use super::walker::{State, Walker};
use crate::model::prose::Prose;
use crate::model::records::shortened;
use crate::model::{Object, landmarks};

pub struct Suggestion {
    pub command: String,
    pub room: String,
    /// The sentence that suggests it, and the `file:line` of its text.
    pub words: String,
    pub place: String,
    pub reply: String,
}

/// The work is counted in the story's instructions, so that the list does not depend on the machine.
const READING_BUDGET: u64 = 32_000_000;
const JUDGING_BUDGET: u64 = 6_000_000;

const LONGEST_QUOTATION: usize = 140;

/// In the order of the source. If there is too much to read, the earlier of `states` are preferred.
pub fn find(graph: &Graph, states: &[NodeId]) -> Vec<Suggestion> {
    let game = graph.game;
    let Some(prose) = &game.model.prose else { return Vec::new() };
    let mut seen = FxHashSet::default();
    let mut places = Vec::new();
    for &id in states {
        if let Some(state) = graph[id].state().filter(|it| it.is_at_command() && seen.insert(id)) {
            places.push((state, graph[id].room));
        }
    }
    let authorship = Authorship::new(prose);
    let mut judge = Judge::new(game, prose, &authorship);
    let mut walker = Walker::new(game, &[]);
    let mut suggestions: Vec<Suggestion> = Vec::new();
    'leads: for lead in leads(graph, prose, &authorship, &places) {
        let place = landmarks::place(game.model.sources, lead.source);
        if suggestions.iter().any(|it| it.command == lead.command && it.place == place) {
            continue;
        }
        if judge.spent() >= JUDGING_BUDGET {
            break;
        }
        let Response::Default(reply) = judge.response(&lead.moment, &lead.command) else { continue };
        // If it works at another time, the author has thought of it: the door was only locked.
        for (state, _) in places.iter().filter(|(_, room)| *room == lead.room) {
            walker.load(state);
            if judge.spent() >= JUDGING_BUDGET
                || matches!(judge.response(&walker.machine().snapshot(), &lead.command), Response::Answered)
            {
                continue 'leads;
            }
        }
        let room = game.world.name(lead.room).into();
        suggestions.push(Suggestion { command: lead.command, room, words: lead.sentence, place, reply });
    }
    suggestions
}

fn leads(graph: &Graph, prose: &Prose, authorship: &Authorship, places: &[(&State, Object)]) -> Vec<Lead> {
    let mut reader = Reader::new(graph.game, prose, authorship);
    // The efforts that find the most text for their cost come first.
    for effort in [Effort::Look, Effort::SimpleMoves, Effort::NewMoves, Effort::Everything] {
        for &(state, room) in places {
            if reader.spent() < READING_BUDGET {
                reader.visit(state, room, effort, READING_BUDGET);
            }
        }
    }
    let mut leads = reader.leads;
    leads.sort_by_key(|lead| lead.source);
    leads
}

impl Display for Suggestion {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let [words, reply] = [&self.words, &self.reply].map(|text| shortened(text, LONGEST_QUOTATION));
        writeln!(f, "\"{}\" in {} gets \"{reply}\"", self.command, self.room)?;
        write!(f, "  {}: {words}", self.place)
    }
}
