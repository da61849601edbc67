//! A story that is ready to be played, from a source or from a story file.

use std::path::Path;

use anyhow::{Context, Result};
use zlisp_compiler::{Options, Target};
use zlisp_vm::Story;

use super::Symbols;
use crate::Environment;
use crate::project::{self, Project, Report};

/// A story, and whatever is known of its source.
pub struct Playable {
    pub story: Story,
    pub symbols: Symbols,
}

impl Playable {
    /// Reads a story file or a Blorb, or builds a source as [`Project::build_to_play`] does. Gives the
    /// warnings too.
    pub fn open(
        environment: &dyn Environment,
        path: &Path,
        options: Options,
        target: Option<Target>,
    ) -> Result<(Playable, Report)> {
        if project::is_source(path) {
            let mut project = Project::build_to_play(environment, path, options, target)?;
            let warnings = std::mem::take(&mut project.warnings);
            return Ok((Playable::of(project)?, warnings));
        }
        let file = environment.read(path).with_context(|| format!("cannot read {}", path.display()))?;
        let story = Story::load(&file).with_context(|| path.display().to_string())?;
        Ok((Playable { story, symbols: Symbols::default() }, Report::default()))
    }

    pub fn of(project: Project) -> Result<Playable> {
        let story = Story::load(&project.story.bytes)?;
        Ok(Playable { story, symbols: Symbols::of(project.story, project.sources) })
    }
}
