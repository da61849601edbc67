//! Runs commands in a folder, and holds a conversation with a REPL through a pipe.

use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;
use std::{env, fs, thread};

use libtest_mimic::Failed;
use support::{play, program};
use tempfile::TempDir;

pub struct Shell {
    /// It goes on while other commands run, as if in another window.
    repl: Option<Process>,
    folder: TempDir,
}

struct Process {
    child: Child,
    /// Its standard output and standard error together.
    lines: Receiver<String>,
}

/// A pipe has no prompt, so this follows each entry, and the complaint about it ends the answer.
const MARKER: &str = ",end-of-answer";
const PATIENCE: Duration = Duration::from_secs(180);

impl Shell {
    pub fn new() -> io::Result<Shell> {
        Ok(Shell { repl: None, folder: tempfile::tempdir()? })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// As an editor saves, so that `--watch` never sees half a file.
    pub fn write(&self, name: &str, text: &str) -> io::Result<()> {
        let (path, draft) = (self.path(name), self.path(".draft"));
        fs::create_dir_all(path.parent().unwrap())?;
        fs::write(&draft, text)?;
        fs::rename(draft, path)
    }

    /// `$PROJECT` is the project's folder.
    pub fn run(&mut self, command: &str) -> Result<String, Failed> {
        if command.starts_with("zlisp repl") {
            self.leave_repl()?;
            self.repl = Some(self.spawn(&format!("exec {command}"))?);
            return self.enter("", false);
        }
        let mut process = self.spawn(command)?;
        process.child.stdin = None;
        process.answer()
    }

    pub fn enter(&mut self, entry: &str, interrupts: bool) -> Result<String, Failed> {
        let repl = self.repl.as_mut().ok_or("no REPL is running")?;
        repl.send(entry);
        // The pipe repeats a command to the game, which the page has already shown.
        let echo = if entry.starts_with('>') { entry } else { "" };
        let mut printed = String::new();
        if interrupts {
            while printed.len() <= echo.len() {
                printed += &(repl.lines.recv_timeout(PATIENCE)? + "\n");
            }
            printed += "^C\n";
            play(program("sh").args(["-c", "kill -INT $0", &repl.child.id().to_string()]), "");
        }
        repl.send(&format!("{MARKER}\n"));
        printed += &repl.answer()?;
        Ok(printed.strip_prefix(echo).unwrap_or(&printed).into())
    }

    pub fn leave_repl(&mut self) -> Result<(), Failed> {
        let Some(mut repl) = self.repl.take() else { return Ok(()) };
        if repl.child.stdin.take().is_none() {
            return Ok(());
        }
        match repl.answer()? {
            rest if rest.is_empty() => Ok(()),
            rest => Err(format!("the REPL ended with:\n{rest}").into()),
        }
    }

    fn spawn(&self, command: &str) -> io::Result<Process> {
        let programs = Path::new(env!("CARGO_BIN_EXE_zlisp")).parent().unwrap();
        let path = format!("{}:{}", programs.display(), env::var("PATH").unwrap_or_default());
        let (reader, writer) = io::pipe()?;
        let mut shell = Command::new("sh");
        shell.args(["-c", command]).current_dir(&self.folder);
        shell.env("PATH", path).env("PROJECT", env!("CARGO_MANIFEST_DIR"));
        shell.env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE");
        shell.envs(support::public_story("").map(|folder| ("ZLISP_STORIES", folder)));
        let child = shell.stdin(Stdio::piped()).stdout(writer.try_clone()?).stderr(writer).spawn()?;
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            BufReader::new(reader).lines().map_while(Result::ok).try_for_each(|it| sender.send(it))
        });
        Ok(Process { child, lines })
    }
}

impl Process {
    /// If it has ended, its answer will say so.
    fn send(&mut self, text: &str) {
        _ = self.child.stdin.as_mut().map(|input| input.write_all(text.as_bytes()));
    }

    /// What it prints, up to the marker or its end.
    fn answer(&mut self) -> Result<String, Failed> {
        let mut printed = String::new();
        loop {
            match self.lines.recv_timeout(PATIENCE) {
                Ok(line) if line.contains(MARKER) => return Ok(printed),
                Ok(line) => printed += &format!("{}\n", line.trim_end()),
                Err(RecvTimeoutError::Timeout) => return Err(format!("it hangs after:\n{printed}").into()),
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        let status = self.child.wait()?;
        Ok(if status.success() { printed } else { format!("{printed}[{status}]\n") })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
