//! Tells a default reply from an answer, by comparing a command with waiting.

use zlisp_vm::Snapshot;

use super::authorship::Authorship;
use super::sentences::sentences;
use super::typist::Typist;
use crate::explore::game::Game;
use crate::explore::walker::{Identity, Outcome, Unobserved, Walker};
use crate::model::prose::Prose;

pub struct Judge<'a> {
    game: &'a Game<'a>,
    prose: &'a Prose,
    authorship: &'a Authorship<'a>,
    typist: Typist,
    walker: Walker<'a>,
}

pub enum Response {
    /// No action was carried out, and no rule stepped in.
    NotUnderstood,
    Default(String),
    Answered,
}

impl<'a> Judge<'a> {
    pub fn new(game: &'a Game, prose: &'a Prose, authorship: &'a Authorship) -> Judge<'a> {
        let rules = game.model.landmarks.iter().flat_map(|landmark| &landmark.instructions);
        let typist = Typist::new(game, rules.chain(&prose.action_code).copied());
        Judge { game, prose, authorship, typist, walker: Walker::new(game, &[]) }
    }

    pub fn spent(&self) -> u64 {
        self.typist.spent
    }

    pub fn response(&mut self, from: &Snapshot, command: &str) -> Response {
        let Some(waited) = self.typist.enter(from, &self.prose.waiting.typed("")) else {
            return Response::NotUnderstood;
        };
        let unchanged = [self.identity(from), self.identity(&self.typist.snapshot())];
        let Some(reply) = self.typist.enter(from, command) else { return Response::Answered };

        // What also runs while waiting is the world going on, and no answer to the command.
        let ran: Vec<_> = reply.ran.difference(&waited.ran).collect();
        let mut rules = self.game.model.landmarks.iter().flat_map(|landmark| &landmark.instructions);
        if rules.any(|address| ran.contains(&address)) {
            return Response::Answered;
        }
        if ran.is_empty() {
            return Response::NotUnderstood;
        }
        let mut lines: Vec<_> = reply.text.lines().collect();
        lines.retain(|line| !line.is_empty() && !waited.text.lines().any(|other| other == *line));
        let text = lines.join(" ");
        let identity = self.identity(&self.typist.snapshot());
        if !unchanged.contains(&identity) || text.is_empty() || self.tells_something(&text, command) {
            return Response::Answered;
        }
        Response::Default(text)
    }

    /// The library may print the author's text, as at a blocked exit, or name other things, as in a search.
    fn tells_something(&self, text: &str, command: &str) -> bool {
        let world = self.game.world;
        let is_news = |name: &str| {
            let is_typed = name.to_lowercase().split(' ').any(|word| command.split(' ').any(|it| it == word));
            !is_typed && [' ', ',', '.'].iter().any(|end| text.contains(&format!(" {name}{end}")))
        };
        let mut things = world.objects().filter(|&it| it != world.player.get(self.walker.memory()));
        sentences(text).iter().any(|sentence| self.authorship.has_whole(sentence))
            || things.any(|thing| world.kind(thing).is_some() && is_news(world.name(thing)))
    }

    /// None at an ending.
    fn identity(&mut self, snapshot: &Snapshot) -> Option<Identity> {
        self.walker.machine().rewind(snapshot);
        matches!(self.walker.run_on(&mut Unobserved), Outcome::Playing).then(|| self.walker.identity())
    }
}
