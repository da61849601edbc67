//! The clock of a search, the line that shows its progress, and Ctrl-C.

use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use signal_hook::consts::SIGINT;
use zlisp_tools::explore::{Progress, Supervisor};

pub struct ProgressLine {
    started: Instant,
    interrupted: Arc<AtomicBool>,
    /// A terminal has one line that is rewritten often, and a log a new line now and then.
    is_terminal: bool,
    last_shown: Mutex<Duration>,
}

const ERASE_LINE: &str = "\r\x1b[K";

impl ProgressLine {
    pub fn start() -> io::Result<ProgressLine> {
        // The first Ctrl-C ends the search, and a second ends the program.
        let interrupted = Arc::new(AtomicBool::new(false));
        signal_hook::flag::register_conditional_default(SIGINT, interrupted.clone())?;
        signal_hook::flag::register(SIGINT, interrupted.clone())?;
        let is_terminal = io::stderr().is_terminal();
        Ok(ProgressLine { started: Instant::now(), interrupted, is_terminal, last_shown: Mutex::default() })
    }

    pub fn clear(self) {
        if self.is_terminal && self.last_shown.into_inner().is_ok_and(|shown| !shown.is_zero()) {
            eprint!("{ERASE_LINE}");
        }
    }
}

impl Supervisor for ProgressLine {
    fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    fn is_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }

    fn note(&self, Progress { phase, states, bytes, has_win }: Progress) {
        let elapsed = self.elapsed();
        let mut last_shown = self.last_shown.lock().expect("a panic ends the search");
        if elapsed < *last_shown + Duration::from_millis(if self.is_terminal { 200 } else { 5000 }) {
            return;
        }
        *last_shown = elapsed;
        let win = if has_win { "; it has a win" } else { "" };
        let line = format!("{phase}: {states} states, {} MB, {} s{win}", bytes >> 20, elapsed.as_secs());
        if self.is_terminal { eprint!("{ERASE_LINE}{line}") } else { eprintln!("{line}") }
    }
}
