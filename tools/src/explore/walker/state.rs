//! A stored moment of play, in few bytes.

use std::sync::Arc;

use zlisp_vm::Snapshot;

use super::Walker;
use crate::model::Prompt;

#[derive(Clone)]
pub struct State {
    pub(super) pause: Arc<Pause>,
    /// How memory differs from the pause's: runs of an address, a length and that many bytes.
    changes: Box<[u8]>,
}

/// A stack, which many states share, with the memory of the first of them.
pub(super) struct Pause {
    pub snapshot: Snapshot,
    pub prompt: Option<Prompt>,
}

/// Memory is compared in stretches of this many bytes, and each gives at most one run.
const STRETCH: usize = 8;

impl State {
    pub(super) fn new(pause: Arc<Pause>, memory: &[u8]) -> State {
        let base = pause.snapshot.memory();
        let mut changes = Vec::new();
        for (index, (old, new)) in base.chunks(STRETCH).zip(memory[..base.len()].chunks(STRETCH)).enumerate()
        {
            if old == new {
                continue;
            }
            let differs = |&offset: &usize| old[offset] != new[offset];
            let first = (0..new.len()).find(differs).unwrap_or(0);
            let last = (0..new.len()).rfind(differs).unwrap_or(0);
            changes.extend(((index * STRETCH + first) as u16).to_be_bytes());
            changes.push((last + 1 - first) as u8);
            changes.extend(&new[first..=last]);
        }
        State { pause, changes: changes.into() }
    }

    /// A moment of another player of the same story. Unlike other states, it keeps its random numbers.
    pub fn at(snapshot: &Snapshot, walker: &mut Walker) -> State {
        walker.enter(snapshot);
        let pause = Pause { snapshot: snapshot.clone(), prompt: walker.prompt() };
        State { pause: Arc::new(pause), changes: Box::default() }
    }

    /// None if the story is not waiting, but was stopped at a breakpoint.
    pub fn prompt(&self) -> Option<Prompt> {
        self.pause.prompt
    }

    pub fn is_at_command(&self) -> bool {
        self.prompt() == Some(Prompt::Command)
    }

    /// Dynamic memory.
    pub fn memory(&self) -> Vec<u8> {
        let mut memory = self.pause.snapshot.memory().to_vec();
        self.patch(&mut memory);
        memory
    }

    /// The bytes that it alone holds.
    pub fn size(&self) -> usize {
        self.changes.len()
    }

    pub(super) fn patch(&self, memory: &mut [u8]) {
        let mut changes = &self.changes[..];
        while let [high, low, length, rest @ ..] = changes {
            let (bytes, rest) = rest.split_at((*length).into());
            memory[u16::from_be_bytes([*high, *low]).into()..][..bytes.len()].copy_from_slice(bytes);
            changes = rest;
        }
    }
}
