//! One sitting at the REPL: the live story, what has been done to it, and the way back.

use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use zlisp_compiler::Options;
use zlisp_compiler::live::Program;

use super::Console;
use super::commands;
use super::history::{Event, History, Told, Way};
use crate::explain::Explainer;
use crate::live::{Effects, Files, Live, Quiet, Shelved, Source};
use crate::play::{Playable, Settings, Step};
use crate::project::Report;
use crate::{Environment, golden, manual, project};

pub struct Sitting {
    pub(super) live: Live,
    path: Option<PathBuf>,
    settings: Settings,
    pub(super) history: History,
    /// Of the last command, even if it failed and was taken back.
    pub(super) account: Option<Rc<Told>>,
    /// Made while the author types, or else when the present build is first played or asked about.
    pub(super) explainer: Option<Rc<Explainer>>,
    past: VecDeque<Moment>,
    /// The files as the last reload found them, even if it failed.
    watched: Rc<Files>,
    /// What `,save-test` has written in this sitting, and so may replace.
    saved_tests: BTreeSet<String>,
    /// What the names for completion were last taken from.
    names_from: Option<Source>,
    /// The build that the last entry replaced.
    retired: Option<Rc<Program>>,
}

/// How things stood before an entry.
struct Moment {
    live: Shelved,
    /// How much of the history stands, and what followed that.
    kept: usize,
    cut: Vec<Event>,
    account: Option<Rc<Told>>,
    entry: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    Stay,
    Leave,
}

const MOST_MOMENTS: usize = 100;

const NO_ROOM_FOR_LISP: &str = "the story leaves no room for the REPL's code, so it is opened as a story file \
    would be: it can be played and inspected, but its names are unknown and it cannot be reloaded";

impl Sitting {
    pub fn open(
        environment: Arc<dyn Environment>,
        path: Option<&Path>,
        mut options: Options,
        settings: Settings,
        console: &mut dyn Console,
    ) -> Result<Sitting> {
        let machine_options = settings.machine_options();
        options.explaining = path.is_some_and(project::is_source);
        let open_story = |path, console: &mut dyn Console| {
            let (playable, warnings) = Playable::open(&*environment, path, project::checked(), None)?;
            console.report(&warnings);
            Live::open_story(environment.clone(), &playable, options, machine_options)
        };
        let live = match path {
            None => Live::empty(environment.clone(), options, machine_options)?,
            Some(path) if !project::is_source(path) => open_story(path, console)?,
            Some(path) => match Live::open(environment.clone(), path, options, machine_options) {
                Ok((live, warnings)) => {
                    console.report(&warnings);
                    live
                }
                Err(error) if project::is_too_large(&error) => {
                    let live = open_story(path, console)?;
                    console.report(&Report::warning(NO_ROOM_FOR_LISP));
                    live
                }
                Err(error) => return Err(error),
            },
        };
        let mut sitting = Sitting::of(live, path, settings);
        // A game that fails as it starts can still be mended, and then begun with `,replay`.
        if let Err(error) = sitting.take_turn(None, console) {
            ensure!(sitting.has_source(), error);
            console.report(&Report::of_error(&error));
            sitting.live.stand_still();
        }
        Ok(sitting)
    }

    /// A sitting at which `steps` have been played, unseen, from where `live` stands after `earlier` turns.
    /// With none of those, the game has yet to begin.
    pub(crate) fn after(
        live: Live,
        earlier: usize,
        steps: &[Step],
        console: &mut dyn Console,
    ) -> Result<Sitting> {
        let mut sitting = Sitting::of(live, None, Settings::default());
        if earlier == 0 {
            sitting.take_turn(None, &mut Quiet(console))?;
        } else {
            sitting.history = History::after(earlier - 1);
        }
        for step in steps {
            match step {
                Step::Eval(text) => sitting.evaluate(text, &mut Quiet(console), &mut Effects::default())?,
                step => sitting.take_turn(Some(step.clone()), &mut Quiet(console))?,
            }
        }
        Ok(sitting)
    }

    fn of(live: Live, path: Option<&Path>, settings: Settings) -> Sitting {
        Sitting {
            watched: live.source().files.clone(),
            live,
            path: path.map(Path::to_owned),
            settings,
            history: History::default(),
            account: None,
            explainer: None,
            past: VecDeque::new(),
            saved_tests: BTreeSet::new(),
            names_from: None,
            retired: None,
        }
    }

    /// Carries out one entry, and shows any error.
    pub fn obey(&mut self, entry: &str, console: &mut dyn Console) -> Flow {
        self.free_retired();
        let (entry, program) = (entry.trim(), self.live.program().clone());
        let outcome = match entry.chars().next() {
            Some(',') => commands::obey(self, entry, console),
            _ => self.enter(entry, console).map(|_| Flow::Stay),
        };
        self.retired = Some(program).filter(|program| !Rc::ptr_eq(program, self.live.program()));
        if let Some(warning) = self.live.player.take_stack_warning() {
            console.report(&Report::warning(&warning));
        }
        outcome.unwrap_or_else(|error| {
            console.report(&Report::of_error(&error));
            Flow::Stay
        })
    }

    /// Frees what the last entry has left behind, and gets ready for the next. That takes a while, so it is
    /// best done once the answer has been shown.
    pub fn tidy(&mut self) {
        let is_new_build = self.retired.is_some();
        self.free_retired();
        if is_new_build {
            // If there can be no explainer, the next command says why.
            _ = self.explainer();
        }
    }

    fn free_retired(&mut self) {
        if self.retired.take().is_some() {
            self.explainer.take_if(|it| !it.is_for(&self.live));
            let moments = self.past.iter_mut().map(|moment| &mut moment.live);
            moments.chain(self.history.shelved_mut()).for_each(Shelved::shrink);
        }
    }

    /// Takes Lisp, or a command after `>`. Gives how many instructions it ran.
    pub(super) fn enter(&mut self, entry: &str, console: &mut dyn Console) -> Result<u64> {
        if let Some(command) = entry.strip_prefix('>') {
            let before = self.live.game().machine.instructions();
            for command in command.split("\n>").map(str::trim) {
                console.echo(command);
                self.play(Step::Line(command.into()), console)?;
            }
            return Ok(self.live.game().machine.instructions() - before);
        }
        let (moment, mut effects) = (self.moment(entry), Effects::default());
        let outcome = self.evaluate(entry, console, &mut effects);
        if effects.are_lasting() {
            self.remember(moment);
        }
        outcome.map(|()| effects.instructions)
    }

    pub(super) fn play(&mut self, step: Step, console: &mut dyn Console) -> Result<()> {
        ensure!(
            self.is_playing(),
            "no game is running; `,replay` begins one again, and `,back` undoes a step"
        );
        let moment = self.moment(&step.to_string());
        self.take_turn(Some(step), console)?;
        if !self.is_playing() {
            console.remark("the game has ended");
        }
        self.remember(moment);
        Ok(())
    }

    pub fn is_playing(&mut self) -> bool {
        self.live.game_mut().wants_input()
    }

    pub(super) fn back(&mut self, console: &mut dyn Console) -> Result<()> {
        let moment = self.past.pop_back().context("there is nothing to go back over")?;
        self.live = moment.live.take_down(&self.live, console)?;
        self.history.put_back(moment.kept, moment.cut);
        self.account = moment.account;
        console.remark(&format!("back before {}", moment.entry.lines().next().unwrap_or_default()));
        Ok(())
    }

    /// Goes to the moment just after a turn. That is an entry like any other, which `back` undoes.
    pub(super) fn back_to(&mut self, turn: usize, console: &mut dyn Console) -> Result<()> {
        let Way { start, steps, length } = self.history.way_to(turn)?;
        let (mut moment, source) = (self.moment(&format!(",back {turn}")), self.live.source().clone());
        self.atomically(|sitting| {
            sitting.live = start.live.clone().take_down(&sitting.live, console)?;
            sitting.account = start.account.clone();
            let Some((last, earlier)) = steps.split_last() else { return Ok(()) };
            earlier.iter().try_for_each(|step| sitting.live.perform(step, &mut Quiet(console)))?;
            sitting.follow(Some(last), &mut Quiet(console)).map(|_| ())
        })?;
        (moment.kept, moment.cut) = (length, self.history.cut(length));
        self.remember(moment);
        console.remark(&format!("back to the end of {}", self.history.latest()));
        if !source.is_same(self.live.source()) {
            console.remark("the source is as it was then, until `,reload`");
        }
        Ok(())
    }

    pub(super) fn replay(&mut self, console: &mut dyn Console) -> Result<()> {
        let (mut moment, steps) = (self.moment(",replay"), self.history.steps());
        let earlier = self.history.cut(0);
        let outcome = self.atomically(|sitting| {
            sitting.take_turn(None, console)?;
            for step in steps {
                console.lines(&step.to_string());
                match step {
                    Step::Eval(text) => sitting.evaluate(&text, console, &mut Effects::default())?,
                    step => sitting.take_turn(Some(step), console)?,
                }
            }
            Ok(())
        });
        if outcome.is_ok() {
            (moment.kept, moment.cut) = (0, earlier);
            self.remember(moment);
        } else {
            self.history.put_back(0, earlier);
        }
        outcome
    }

    /// After an error, the story is as it was.
    fn atomically(&mut self, work: impl FnOnce(&mut Sitting) -> Result<()>) -> Result<()> {
        let before = self.live.clone();
        work(self).inspect_err(|_| self.live = before)
    }

    pub(super) fn reload(&mut self, console: &mut dyn Console) -> Result<()> {
        let name = self.source_path()?.display().to_string();
        let (moment, files) = (self.moment(",reload"), Rc::new(self.watched.afresh()));
        self.watched = files.clone();
        let warnings = self.live.atomically(|live| live.reload(files, console))?;
        console.report(&warnings);
        console.remark(&format!("reloaded {name}"));
        self.history.add_lisp(",reload", &[], Vec::new());
        self.remember(moment);
        Ok(())
    }

    pub fn has_source(&self) -> bool {
        self.live.has_source()
    }

    /// The present text, or the error, of each file that has changed since the last reload.
    pub fn changed_files(&self) -> Vec<Result<String, String>> {
        self.watched.changes()
    }

    /// Whether [`Sitting::names`] may give anything that it has not given before.
    pub fn has_new_names(&self) -> bool {
        self.names_from.as_ref().is_none_or(|known| !known.is_same(self.live.source()))
    }

    /// The names and keywords that an entry can use, in order.
    pub fn names(&mut self) -> Vec<String> {
        self.names_from = Some(self.live.source().clone());
        let index = self.live.program().bare_index();
        let visible = manual::visible(&index).filter(|it| !it.sort.is_comptime());
        let keywords = index.keywords.iter().map(|keyword| format!(":{keyword}"));
        let names = visible.map(|it| it.name.clone()).chain(keywords).filter(|name| !name.contains('%'));
        Vec::from_iter(BTreeSet::from_iter(names))
    }

    /// A bare name such as `lever` stands for `GAME.lever.transcript`, beside the source.
    pub(super) fn save_test(&mut self, argument: &str, console: &mut dyn Console) -> Result<()> {
        let unforced = argument.strip_prefix("--force ").or(argument.strip_suffix(" --force"));
        let name = unforced.unwrap_or(argument).trim();
        ensure!(name != "--force", "it is written `,save-test FILE --force`");
        let source = self.source_path()?;
        let mut path = PathBuf::from(name);
        if !name.contains(|c| c == '.' || std::path::is_separator(c)) {
            path = source.with_extension(format!("{name}.transcript"));
        }

        let definitions = &self.live.source().definitions;
        let mut steps = self.history.steps();
        steps.splice(..0, (!definitions.is_empty()).then(|| Step::Eval(definitions.join("\n"))));
        let environment = &self.watched.environment;
        let text = golden::record_source(environment.clone(), source, self.settings, &steps)?;
        let is_own =
            environment.file(project::entry_name(&path)?).is_ok_and(|old| self.saved_tests.contains(&old));
        console.write_transcript(&path, &text, unforced.is_some() || is_own)?;
        console.remark(&format!("wrote {}", path.display()));
        if !definitions.is_empty() {
            console.warn("it begins with the definitions entered here, which the source does not have");
        }
        self.saved_tests.insert(text);
        Ok(())
    }

    fn source_path(&self) -> Result<&Path> {
        self.path
            .as_deref()
            .filter(|_| self.live.has_source())
            .context("this needs a source: `zlisp repl FILE.zl`")
    }

    fn moment(&self, entry: &str) -> Moment {
        Moment {
            live: self.live.shelve(),
            kept: self.history.len(),
            cut: Vec::new(),
            account: self.account.clone(),
            entry: entry.into(),
        }
    }

    fn remember(&mut self, moment: Moment) {
        if self.past.len() == MOST_MOMENTS {
            self.past.pop_front();
        }
        self.past.push_back(moment);
    }
}
