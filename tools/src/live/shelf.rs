//! A moment to return to, kept without the build that it belongs to.
//!
//! A build holds the whole compiler's state, and is a hundred times the size of the story. The same
//! source always gives the same build, so one that is wanted again is made again.

use std::rc::{Rc, Weak};

use anyhow::{Result, ensure};
use xxhash_rust::xxh3::xxh3_64;
use zlisp_compiler::live::Program;

use super::guest::Guest;
use super::{Live, Player, Source, playable, report};
use crate::play::Symbols;

pub struct Shelved {
    /// Without its symbols.
    player: Player,
    program: Weak<Program>,
    source: Source,
    expressions: Vec<String>,
    linked_expressions: usize,
    story_hash: u64,
    guest: Option<Guest>,
}

impl Live {
    pub fn shelve(&self) -> Shelved {
        let mut player = self.player.clone();
        player.symbols = Symbols::default();
        Shelved {
            player,
            program: Rc::downgrade(&self.program),
            source: self.source.clone(),
            expressions: self.program.expressions().to_vec(),
            linked_expressions: self.linked_expressions,
            story_hash: xxh3_64(&self.program.story().bytes),
            guest: self.guest.clone(),
        }
    }
}

impl Shelved {
    pub fn take_down(self, present: &Live) -> Result<Live> {
        let program = match self.program.upgrade() {
            Some(program) => program,
            None => Rc::new(self.build_again()?),
        };
        let Shelved { mut player, source, linked_expressions, guest, .. } = self;
        player.symbols = playable(&program, guest.as_ref())?.symbols;
        Ok(Live {
            player,
            program,
            linked_expressions,
            source,
            machine_options: present.machine_options,
            guest,
        })
    }

    fn build_again(&self) -> Result<Program> {
        let (linked, appended) = self.expressions.split_at(self.linked_expressions);
        let (mut program, _) = self.source.build(linked)?;
        for expression in appended {
            program = program.with_expression(expression).map_err(report)?.program;
        }
        ensure!(
            xxh3_64(&program.story().bytes) == self.story_hash,
            "the story of that moment cannot be built again; `,replay` plays the steps so far"
        );
        Ok(program)
    }
}
