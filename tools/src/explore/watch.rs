//! The limits of a search, and the line that shows its progress.

use std::io::{self, IsTerminal};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

pub struct Watch {
    started: Instant,
    time: Duration,
    memory: usize,
    /// The present phase's part of those limits.
    phase_time: Duration,
    phase_memory: usize,
    phase: &'static str,
    interrupted: Arc<AtomicBool>,
    shown: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    Time,
    Memory,
    Interrupt,
}

impl Watch {
    pub fn new(time: Duration, memory: usize, interrupted: Arc<AtomicBool>) -> Watch {
        let (started, shown) = (Instant::now(), Duration::ZERO);
        Watch { started, time, memory, phase_time: time, phase_memory: memory, phase: "", interrupted, shown }
    }

    /// Begins a phase that may have `share` of the time and the memory that are left.
    pub fn begin(&mut self, phase: &'static str, share: f64, used: usize) {
        self.phase = phase;
        self.phase_time = self.elapsed() + self.time.saturating_sub(self.elapsed()).mul_f64(share);
        self.phase_memory = used + (self.memory.saturating_sub(used) as f64 * share) as usize;
    }

    /// Shows progress now and then, and says whether the phase must end.
    pub fn check(&mut self, states: usize, used: usize) -> Result<(), Halt> {
        let (elapsed, is_terminal) = (self.elapsed(), io::stderr().is_terminal());
        if elapsed >= self.shown + Duration::from_millis(if is_terminal { 200 } else { 5000 }) {
            self.shown = elapsed;
            let line = format!("{}: {states} states, {} MB, {} s", self.phase, used >> 20, elapsed.as_secs());
            if is_terminal { eprint!("\r\x1b[K{line}") } else { eprintln!("{line}") }
        }
        let halt = match () {
            _ if self.interrupted.load(Ordering::Relaxed) => Halt::Interrupt,
            _ if elapsed >= self.phase_time => Halt::Time,
            _ if used >= self.phase_memory => Halt::Memory,
            _ => return Ok(()),
        };
        Err(halt)
    }

    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    pub fn clear_line(&self) {
        if io::stderr().is_terminal() && !self.shown.is_zero() {
            eprint!("\r\x1b[K");
        }
    }
}
