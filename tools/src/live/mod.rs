//! Evaluates Lisp against a running story, for the REPL and for transcripts.
//!
//! An expression is compiled, added to the end of the story, and called from wherever the story is
//! waiting. A definition makes a new story, into which the state of play is carried. Nothing here
//! touches the terminal: all output goes to a [`Host`].

mod expression;
mod files;
mod guest;
mod play;
mod rebuild;
mod shelf;

use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use anyhow::Result;
use zlisp_compiler::index::{Definition, Index};
use zlisp_compiler::live::{self, Failure, Program};
use zlisp_compiler::{Kind, Options};
use zlisp_vm::Story;

pub use self::expression::Quiet;
pub use self::files::Files;
use self::guest::Guest;
pub use self::shelf::Shelved;
use crate::Environment;
use crate::play::Playable;
use crate::play::Symbols;
use crate::play::{Host, Player};
use crate::project::{self, Report};

/// A story in play, and the source that it was built from. A clone is a moment to return to.
#[derive(Clone)]
pub struct Live {
    /// Replaced whenever the story is built again.
    pub player: Player,
    program: Rc<Program>,
    /// How many of the program's expressions were there when it was linked. The rest were appended.
    linked_expressions: usize,
    source: Source,
    machine_options: zlisp_vm::Options,
    /// A story file with no source. Then `player` runs only the Lisp, and this is the game.
    guest: Option<Guest>,
}

/// All that a story is built from.
#[derive(Clone)]
pub struct Source {
    pub entry: String,
    pub files: Rc<Files>,
    pub options: Options,
    /// The top-level forms that have been entered, oldest first.
    pub definitions: Vec<String>,
}

/// What came of some forms.
#[derive(Default)]
pub struct Effects {
    /// The expressions that changed the state of play.
    pub changes: Vec<String>,
    pub has_defined: bool,
    /// Whether play has been carried into another story.
    pub is_rebuilt: bool,
    /// How many instructions the expressions ran.
    pub instructions: u64,
}

impl Effects {
    /// Whether they have left anything behind, and so belong to the history.
    pub fn are_lasting(&self) -> bool {
        self.has_defined || !self.changes.is_empty()
    }
}

impl Live {
    /// Builds a source. Its story has not begun to run.
    pub fn open(
        environment: Arc<dyn Environment>,
        path: &Path,
        options: Options,
        machine_options: zlisp_vm::Options,
    ) -> Result<(Live, Report)> {
        Live::of(project::entry_name(path)?, Files::new(environment), options, machine_options)
    }

    /// Has nothing but `core`.
    pub fn empty(
        environment: Arc<dyn Environment>,
        options: Options,
        machine_options: zlisp_vm::Options,
    ) -> Result<Live> {
        const ENTRY: &str = "<repl>";
        Ok(Live::of(ENTRY, Files::with(environment, ENTRY, ""), options, machine_options)?.0)
    }

    fn of(
        entry: &str,
        files: Files,
        options: Options,
        machine_options: zlisp_vm::Options,
    ) -> Result<(Live, Report)> {
        let source = Source { entry: entry.into(), files: Rc::new(files), options, definitions: Vec::new() };
        let (program, warnings) = source.build(&[])?;
        let player = Player::new(&playable(&program, None)?, machine_options);
        Ok((
            Live {
                player,
                program: Rc::new(program),
                linked_expressions: 0,
                source,
                machine_options,
                guest: None,
            },
            warnings,
        ))
    }

    /// Evaluates each form of `text`. After an error, all is as it was before the form that failed;
    /// definitions that stand together count as one form, so that they can mention each other.
    pub fn evaluate(&mut self, text: &str, host: &mut dyn Host, effects: &mut Effects) -> Result<()> {
        let mut forms = &live::split_forms(text)[..];
        while let Some(&first) = forms.first() {
            let definitions = forms.iter().take_while(|form| self.program.is_definition(form)).count();
            if definitions == 0 {
                let outcome = self.atomically(|live| live.expression(first, host))?;
                effects.changes.extend(outcome.has_changed.then(|| first.to_owned()));
                effects.is_rebuilt |= outcome.is_rebuilt;
                effects.instructions += outcome.instructions;
            } else {
                self.atomically(|live| live.define(&forms[..definitions], host))?;
                effects.has_defined = true;
                effects.is_rebuilt = true;
            }
            forms = &forms[definitions.max(1)..];
        }
        Ok(())
    }

    /// Does `work` wholly or not at all.
    pub fn atomically<T>(&mut self, work: impl FnOnce(&mut Live) -> Result<T>) -> Result<T> {
        let before = self.clone();
        work(self).inspect_err(|_| *self = before)
    }

    pub fn program(&self) -> &Rc<Program> {
        &self.program
    }

    /// The story as it is before it runs.
    pub fn playable(&self) -> Result<Playable> {
        playable(&self.program, self.guest.as_ref())
    }

    pub fn source(&self) -> &Source {
        &self.source
    }

    pub fn has_source(&self) -> bool {
        self.guest.is_none()
    }

    /// The story that takes the player's commands.
    pub fn game(&self) -> &Player {
        self.guest.as_ref().map_or(&self.player, |guest| &guest.player)
    }

    pub fn game_mut(&mut self) -> &mut Player {
        self.guest.as_mut().map_or(&mut self.player, |guest| &mut guest.player)
    }

    /// An object's place, flags and fields. A library keeps fields of its own, which the author can neither
    /// read nor set, and those are left out.
    pub fn properties(&self, object: u16, index: &Index) -> Vec<(String, String)> {
        let is_authors = |it: &Definition| it.span.is_some_and(|span| !index.sources.is_library(span.file));
        let is_shown = |key: &str| {
            key == "in"
                || index.lookup(key).next().is_some()
                || index.definitions.iter().any(|it| it.name == key && is_authors(it))
        };
        let mut entries = self.program.describe_object(object, self.player.machine.memory());
        entries.retain(|entry| is_shown(&entry.0));
        entries
    }

    pub fn describe(&self, kind: Kind, value: u16) -> String {
        match &self.guest {
            Some(guest) if kind == Kind::Object && value != 0 => guest.describe(value),
            _ => self.program.describe(kind, value, self.player.machine.memory()),
        }
    }
}

impl Source {
    pub fn is_same(&self, other: &Source) -> bool {
        Rc::ptr_eq(&self.files, &other.files) && self.definitions == other.definitions
    }

    pub fn index(&self) -> Index {
        Index::new(&self.entry, &*self.files, self.options, &self.definitions)
    }

    /// Gives the warnings about the author's files too.
    fn build(&self, expressions: &[String]) -> Result<(Program, Report)> {
        let mut options = self.options;
        options.verify |= self.files.environment.verifies_builds();
        let build_with = |options| {
            Program::build(&self.entry, self.files.clone(), options, &self.definitions, expressions)
                .map_err(|failure| report(failure).into())
        };
        // The notes for `,why` must never be what keeps a story from building, nor show in its errors.
        let build = |mut options: Options| match build_with(options) {
            Err(_) if options.explaining => {
                options.explaining = false;
                build_with(options)
            }
            built => built,
        };
        let ((program, mut warnings), lost_checks) = project::checked_if_it_fits(options, build)?;
        let sources = program.sources();
        warnings.retain(|warning| {
            warning.labels.first().is_none_or(|it| self.files.has(sources.name(it.0.file)))
        });
        let mut warnings = Report::of(&warnings, sources);
        warnings.text += &lost_checks.text;
        Ok((program, warnings))
    }
}

fn playable(program: &Program, guest: Option<&Guest>) -> Result<Playable> {
    let mut story = program.story().clone();
    if let Some(guest) = guest {
        guest.prepare(&mut story)?;
    }
    Ok(Playable { story: Story::load(&story.bytes)?, symbols: Symbols::of(story, program.sources().clone()) })
}

/// What has only just been typed is sure to be unused, so the warnings are left out.
fn report(mut failure: Failure) -> Report {
    failure.diagnostics.retain(|diagnostic| diagnostic.is_error());
    Report::of(&failure.diagnostics, &failure.sources)
}
