//! What `run`, `disasm` and `tree` make of the file that they are given.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use zlisp_compiler::{Options, Target};
use zlisp_vm::Story;

use super::Symbols;
use crate::project::{self, Project};

/// A story, and whatever is known of its source.
pub struct Playable {
    pub story: Story,
    pub symbols: Symbols,
}

impl Playable {
    /// A source gives its checked build.
    pub fn open(path: &Path) -> Result<Playable> {
        let mut options = Options::default();
        options.checked = true;
        Playable::open_as(path, options, None)
    }

    pub fn open_as(path: &Path, options: Options, target: Option<Target>) -> Result<Playable> {
        if project::is_source(path) {
            let project = Project::build_to_play(path, options, target)?;
            project.show_warnings();
            return Playable::of(project);
        }
        let file = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        let story = Story::load(&file).with_context(|| path.display().to_string())?;
        Ok(Playable { story, symbols: Symbols::default() })
    }

    pub fn of(project: Project) -> Result<Playable> {
        let story = Story::load(&project.story.bytes)?;
        Ok(Playable { story, symbols: Symbols::of(project.story, project.sources) })
    }
}
