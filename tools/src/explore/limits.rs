//! The time and the memory that a search may take, and each phase's share of them.

use std::time::Duration;

/// The program that runs a search.
pub trait Supervisor: Sync {
    /// Since the search began.
    fn elapsed(&self) -> Duration;

    fn is_interrupted(&self) -> bool;

    /// Is called many times a second.
    fn note(&self, progress: Progress);
}

pub struct Progress {
    pub phase: &'static str,
    pub states: usize,
    pub bytes: usize,
    pub has_win: bool,
}

pub struct Limits<'a> {
    supervisor: &'a dyn Supervisor,
    time: Duration,
    bytes: usize,
    phase: &'static str,
    /// Where the present phase must end.
    phase_time: Duration,
    phase_bytes: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Halt {
    Time,
    Memory,
    Interrupt,
}

impl<'a> Limits<'a> {
    pub fn new(time: Duration, bytes: usize, supervisor: &'a dyn Supervisor) -> Limits<'a> {
        Limits { supervisor, time, bytes, phase: "", phase_time: time, phase_bytes: bytes }
    }

    /// Begins a phase that may have `share` of the time and the memory that are left.
    pub(super) fn begin_phase(&mut self, phase: &'static str, share: f64, bytes: usize) {
        let elapsed = self.elapsed();
        self.phase = phase;
        self.phase_time = elapsed + self.time.saturating_sub(elapsed).mul_f64(share);
        self.phase_bytes = bytes + (self.bytes.saturating_sub(bytes) as f64 * share) as usize;
    }

    /// Reports progress, and says whether the phase must end.
    pub(super) fn check(&self, states: usize, bytes: usize, has_win: bool) -> Result<(), Halt> {
        self.supervisor.note(Progress { phase: self.phase, states, bytes, has_win });
        if self.supervisor.is_interrupted() {
            Err(Halt::Interrupt)
        } else if self.elapsed() >= self.phase_time {
            Err(Halt::Time)
        } else if bytes >= self.phase_bytes {
            Err(Halt::Memory)
        } else {
            Ok(())
        }
    }

    pub(super) fn elapsed(&self) -> Duration {
        self.supervisor.elapsed()
    }
}
