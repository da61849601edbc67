//! Plays as a curious player would, and gathers the commands that the author's text suggests.

use std::collections::{BTreeSet, VecDeque};

use rustc_hash::{FxHashMap, FxHashSet};
use zlisp_compiler::Span;
use zlisp_vm::Snapshot;

use super::authorship::Authorship;
use super::commands::{hints, names};
use super::sentences::{Sentence, sentences};
use super::typist::Typist;
use crate::explore::game::Game;
use crate::explore::moves::Move;
use crate::explore::walker::{State, Walker};
use crate::model::prose::{Prose, Text};
use crate::model::{Intent, Object, ObjectKind};

pub struct Reader<'a> {
    game: &'a Game<'a>,
    prose: &'a Prose,
    authorship: &'a Authorship<'a>,
    typist: Typist,
    walker: Walker<'a>,
    /// Those in which the simple moves have been made.
    rooms: FxHashSet<Object>,
    made: FxHashSet<(Object, Intent)>,
    printed: FxHashSet<String>,
    /// The names that the text has mentioned in each room.
    mentioned: BTreeSet<(Object, String)>,
    pub leads: Vec<Lead>,
}

/// A command that the text suggests.
pub struct Lead {
    pub command: String,
    pub sentence: String,
    pub source: Span,
    pub room: Object,
    /// The story just after it printed the sentence.
    pub moment: Snapshot,
}

/// How much is tried in a state. Whatever a new text mentions is always looked at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    Look,
    /// The moves with at most one thing and few details, on the first visit to a room.
    SimpleMoves,
    /// Any move that has not been made yet.
    NewMoves,
    Everything,
}

/// Enough for the directions, but not for a long list of topics.
const MOST_SIMPLE_DETAILS: usize = 12;

impl<'a> Reader<'a> {
    pub fn new(game: &'a Game, prose: &'a Prose, authorship: &'a Authorship) -> Reader<'a> {
        Reader {
            game,
            prose,
            authorship,
            typist: Typist::new(game, []),
            walker: Walker::new(game, &[]),
            rooms: FxHashSet::default(),
            made: FxHashSet::default(),
            printed: FxHashSet::default(),
            mentioned: BTreeSet::new(),
            leads: Vec::new(),
        }
    }

    pub fn spent(&mut self) -> u64 {
        self.typist.spent + self.walker.machine().instructions()
    }

    /// Reads until there is no more to do in this state, or it has spent `budget` in all.
    pub fn visit(&mut self, state: &State, room: Object, effort: Effort, budget: u64) {
        if effort == Effort::SimpleMoves && !self.rooms.insert(room) {
            return;
        }
        self.walker.load(state);
        let start = self.walker.machine().snapshot();
        let mut lines = VecDeque::new();
        if effort == Effort::Look {
            // Waiting comes first, so that what is printed on every turn is not put down to some thing.
            lines.push_back(self.prose.waiting.typed(""));
            lines.extend(self.prose.looking.iter().filter(|it| !it.has_thing()).map(|it| it.typed("")));
        } else {
            lines.extend(self.moves(&start, room, effort));
        }
        if effort == Effort::Everything {
            let mentioned = self.mentioned.iter().filter(|(place, _)| *place == room);
            lines.extend(mentioned.flat_map(|(_, name)| looks_at(self.prose, name)));
        }
        while let Some(line) = lines.pop_front()
            && self.spent() < budget
        {
            let Some(reply) = self.typist.enter(&start, &line) else { continue };
            let room_after = self.game.world.room.get(self.typist.memory());
            for sentence in self.unread(&reply.text) {
                self.follow(&sentence, &line, room_after);
                for name in names(self.prose, &sentence.words) {
                    if room_after == room && self.mentioned.insert((room, name.clone())) {
                        lines.extend(looks_at(self.prose, &name));
                    }
                }
            }
        }
    }

    fn moves(&mut self, start: &Snapshot, room: Object, effort: Effort) -> Vec<String> {
        let mut intents = Vec::new();
        let mut details: FxHashMap<_, usize> = FxHashMap::default();
        for candidate in self.walker.candidates() {
            if let Move::Offered(intent) = candidate.chosen {
                intents.push(intent);
                *details.entry((intent.kind, intent.things, intent.actor)).or_default() += 1;
            }
        }
        if effort == Effort::SimpleMoves {
            intents.retain(|it| {
                it.things[1] == 0 && it.actor == 0 && details[&(it.kind, it.things, 0)] <= MOST_SIMPLE_DETAILS
            });
        }
        let mut lines = Vec::new();
        for intent in intents {
            // A move with no things, such as going north, is another one in each room.
            let is_new = self.made.insert((if intent.has_things() { 0 } else { room }, intent));
            if is_new || effort == Effort::Everything {
                lines.extend(self.typist.line_for(start, self.game.model.front_end.typing, intent));
            }
        }
        lines
    }

    /// The sentences of the lines that have not been printed before.
    fn unread(&mut self, text: &str) -> Vec<Sentence> {
        text.lines().filter(|&line| self.printed.insert(line.into())).flat_map(sentences).collect()
    }

    fn follow(&mut self, sentence: &Sentence, typed: &str, room: Object) {
        for hint in hints(self.prose, sentence) {
            if let Some(text) = self.authorship.source_of(sentence, hint.place)
                && let Some(command) = hint.command(self.prose, sentence, self.owner(text, typed).as_deref())
                && !self.leads.iter().any(|lead| lead.command == command && lead.room == room)
            {
                self.leads.push(Lead {
                    command,
                    sentence: sentence.text.clone(),
                    source: text.literal.span,
                    room,
                    moment: self.typist.snapshot(),
                });
            }
        }
    }

    /// The name of the thing that has the text, or else of the only one in the command that printed it.
    fn owner(&self, text: &Text, typed: &str) -> Option<String> {
        let world = self.game.world;
        let thing = text.owner.filter(|&it| world.kind(it).is_some_and(|kind| kind != ObjectKind::Room));
        if let Some(thing) = thing {
            return names(self.prose, &sentences(world.name(thing)).first()?.words).into_iter().next();
        }
        let mut named = names(self.prose, &sentences(typed).first()?.words[1..]);
        named.pop().filter(|_| named.is_empty())
    }
}

fn looks_at<'a>(prose: &'a Prose, name: &'a str) -> impl Iterator<Item = String> {
    prose.looking.iter().filter(|line| line.has_thing()).map(|line| line.typed(name))
}
