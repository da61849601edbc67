//! A source under test: its builds, made once and shared, and playing two of them side by side.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use zlisp_compiler::{Options, Target};
use zlisp_vm::Story;

use super::failure::Failure;
use super::session::{Reply, Session};
use super::transcript::{Settings, Step};
use crate::playable::Playable;
use crate::project::{Project, Report};
use crate::symbols::Symbols;

pub struct Game {
    pub source: PathBuf,
    /// Plain then checked, for each target.
    builds: [OnceLock<Result<Built, Unbuilt>>; 6],
}

pub struct Built {
    pub project: Project,
    pub playable: Playable,
}

/// Why a source does not compile. Every test of it fails with this, which is shown once.
#[derive(Clone, Debug)]
pub struct Unbuilt(pub Arc<str>);

impl Game {
    pub fn new(source: &Path) -> Game {
        Game { source: source.to_owned(), builds: Default::default() }
    }

    /// The checked build holds the unit tests. The plain one is what `zlisp build` writes.
    pub fn build(&self, target: Target, checked: bool) -> Result<&Built, Unbuilt> {
        let index = [Target::Z3, Target::Z5].iter().position(|&it| it == target).unwrap_or(2);
        let build = self.builds[2 * index + usize::from(checked)].get_or_init(|| {
            let mut options = Options::default();
            (options.target, options.checked) = (target, checked);
            (options.tests, options.main_is_optional) = (checked, checked);
            Built::new(&self.source, options).map_err(|error| match error.downcast::<Report>() {
                Ok(report) => Unbuilt(report.0.into()),
                Err(error) => Unbuilt(format!("{error:#}\n").into()),
            })
        });
        build.as_ref().map_err(Unbuilt::clone)
    }
}

impl Built {
    fn new(source: &Path, options: Options) -> Result<Built> {
        let project = Project::build(source, options)?;
        let playable = Playable { story: Story::load(&project.story.bytes)?, symbols: Symbols::default() };
        Ok(Built { project, playable })
    }
}

/// The checked and the plain build, given the same steps.
pub struct Pair {
    pub checked: Session,
    plain: Session,
}

impl Pair {
    pub fn new(game: &Game, settings: Settings) -> Result<Pair> {
        let session =
            |checked| game.build(settings.target, checked).map(|it| Session::new(&it.playable, settings));
        Ok(Pair { checked: session(true)?, plain: session(false)? })
    }

    pub fn start(&mut self) -> Result<Reply, Failure> {
        self.both(Session::start)
    }

    pub fn play(&mut self, step: &Step) -> Result<Reply, Failure> {
        self.both(|session| session.play(step))
    }

    fn both(&mut self, act: impl Fn(&mut Session) -> Reply) -> Result<Reply, Failure> {
        let checked = act(&mut self.checked);
        if let Some(fault) = &checked.fault {
            return Err(Failure::new("failed").with_text(&checked.lines()).with_note(fault));
        }
        let plain = act(&mut self.plain);
        let disagreement = Failure::new("differs between the checked build (-) and the plain build (+)");
        if let Some(fault) = &plain.fault {
            Err(Failure::new("failed in the plain build only").with_text(&plain.lines()).with_note(fault))
        } else if checked.text != plain.text {
            Err(disagreement.with_text_diff(&checked.text, &plain.text))
        } else if checked.screen != plain.screen {
            Err(disagreement.with_text_diff(&checked.screen.join("\n"), &plain.screen.join("\n")))
        } else {
            Ok(checked)
        }
    }
}

impl fmt::Display for Unbuilt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Unbuilt {}
