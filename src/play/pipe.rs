//! Playing with plain text on standard input and output.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufWriter, IsTerminal, Stdout, Write};
use std::time::Duration;

use zlisp_vm::{Key, LineRequest, Machine, Output};

use super::{Interface, Reply};

pub struct Pipe {
    out: BufWriter<Stdout>,
    /// False when a terminal has already shown what was typed.
    echo: bool,
    /// What is left of a line that is being read as single keys.
    keys: VecDeque<char>,
}

impl Pipe {
    /// If standard error is to come `between_lines`, each is written as it ends. Only the prompt then waits.
    pub fn new(between_lines: bool) -> Pipe {
        let echo = !(io::stdin().is_terminal() && io::stdout().is_terminal());
        let out = if between_lines {
            BufWriter::with_capacity(0, io::stdout())
        } else {
            BufWriter::new(io::stdout())
        };
        Pipe { out, echo, keys: VecDeque::new() }
    }

    fn next_line(&mut self) -> io::Result<Option<String>> {
        self.out.flush()?;
        self.keys.clear();
        let mut line = Vec::new();
        io::stdin().lock().read_until(b'\n', &mut line)?;
        let text = String::from_utf8_lossy(&line);
        Ok(text.trim_start_matches('\u{feff}').lines().next().map(str::to_owned))
    }
}

impl Interface for Pipe {
    fn show(&mut self, output: Output) -> io::Result<()> {
        match output {
            Output::Echo { .. } if !self.echo => Ok(()),
            _ => self.out.write_all(output.plain_text().unwrap_or_default().as_bytes()),
        }
    }

    fn keep_up(&mut self, _: &mut Machine) -> io::Result<bool> {
        self.out.flush().map(|()| true)
    }

    fn read_line(&mut self, _: &mut Machine, request: &LineRequest) -> io::Result<Reply> {
        let whole = |line: String| Reply::Line(request.preloaded.clone() + &line, Key::Enter);
        Ok(self.next_line()?.map_or(Reply::End, whole))
    }

    /// Each character of a line is a key, and an empty line is Enter.
    fn read_key(&mut self, _: &mut Machine, _: Option<Duration>) -> io::Result<Reply> {
        if self.keys.is_empty() {
            let Some(line) = self.next_line()? else { return Ok(Reply::End) };
            self.keys = line.chars().collect();
        }
        Ok(Reply::Key(self.keys.pop_front().map_or(Key::Enter, Key::Character)))
    }

    fn ask(&mut self, _: &mut Machine, question: &str) -> io::Result<Option<String>> {
        self.out.write_all(question.as_bytes())?;
        let answer = self.next_line()?;
        if self.echo {
            writeln!(self.out, "{}", answer.as_deref().unwrap_or_default())?;
        }
        Ok(answer)
    }
}
