//! Noticing that the editor has died. Its end of the pipe may have been left open in another process.

pub struct Editor {
    /// None if it cannot be seen from here, as from inside a container.
    process: Option<u32>,
}

impl Editor {
    pub fn new(process: u32) -> Editor {
        Editor { process: is_running(process).then_some(process) }
    }

    pub fn has_died(&self) -> bool {
        self.process.is_some_and(|process| !is_running(process))
    }
}

#[cfg(unix)]
fn is_running(process: u32) -> bool {
    use rustix::process::{Pid, test_kill_process};
    i32::try_from(process).ok().and_then(Pid::from_raw).is_some_and(|pid| test_kill_process(pid).is_ok())
}

/// Elsewhere, only the end of the input tells.
#[cfg(not(unix))]
fn is_running(_: u32) -> bool {
    false
}
