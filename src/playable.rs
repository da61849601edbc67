//! What `run`, `disasm` and `tree` make of the file that they are given.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use zlisp_vm::Story;

use crate::symbols::Symbols;

/// A story, and whatever is known of its source.
pub struct Playable {
    pub story: Story,
    pub symbols: Symbols,
}

impl Playable {
    pub fn open(path: &Path) -> Result<Playable> {
        if crate::project::is_source(path) {
            let mut options = zlisp_compiler::Options::default();
            options.checked = true;
            let project = crate::project::Project::build(path, options)?;
            return Ok(Playable { story: Story::load(&project.story.bytes)?, symbols: Symbols::default() });
        }
        let file = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        let story = Story::load(&file).with_context(|| path.display().to_string())?;
        Ok(Playable { story, symbols: Symbols::default() })
    }
}
