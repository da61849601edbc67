//! The `.transcript` format, which docs/testing.md describes.

use zlisp_compiler::Target;

use crate::play::{Settings, Step, read_seed};

/// Reads a transcript in turns: a passage of the story's text, then a step, then a passage.
pub struct Reader<'a> {
    pub settings: Settings,
    /// The comments and settings at the top, as they were written.
    pub header: Vec<&'a str>,
    lines: Vec<&'a str>,
    next: usize,
    has_steps: bool,
    /// Whether each line is a command, with no `>`.
    is_bare: bool,
    /// An answer that shares its line with the story's question.
    answer: Option<Written>,
}

/// A step as it stands in the file.
pub struct Written {
    pub step: Step,
    pub text: String,
    pub line: usize,
}

/// What stands between two steps.
#[derive(Default)]
pub struct Passage<'a> {
    /// The story's text with each line's number, and without blank lines at either end.
    pub lines: Vec<(usize, &'a str)>,
    pub comments: Vec<&'a str>,
}

/// What a story has just printed, which settles whether a line such as `> 2` is text or a step.
#[derive(Clone, Copy, Default)]
pub struct Printed<'a> {
    /// Without blank lines at either end.
    pub lines: &'a [&'a str],
    /// The unfinished last line, if the story is waiting for a line of input.
    pub prompt: Option<&'a str>,
}

#[derive(Debug)]
pub struct SyntaxError {
    pub line: usize,
    pub message: String,
}

/// How `zlisp run` asks for a file. A test is never asked, so these lines are not the story's.
const FILE_QUESTIONS: [&str; 2] = ["Save to [", "Restore from ["];

impl<'a> Reader<'a> {
    pub fn new(text: &'a str) -> Result<Reader<'a>, SyntaxError> {
        let mut lines: Vec<&str> = text.trim_start_matches('\u{feff}').trim_end().lines().collect();
        // The prompt at which the input ran out.
        lines.pop_if(|last| *last == ">");
        let (mut settings, mut header_size) = (Settings::default(), 0);
        for (index, line) in lines.iter().enumerate() {
            let is_setting =
                settings.read(line).map_err(|message| SyntaxError { line: index + 1, message })?;
            if is_setting || is_comment(line) {
                header_size = index + 1;
            } else if !line.trim().is_empty() {
                break;
            }
        }
        let (header, has_steps) =
            (lines[..header_size].to_vec(), lines[header_size..].iter().any(|l| is_step(l)));
        Ok(Reader { settings, header, lines, next: header_size, has_steps, is_bare: false, answer: None })
    }

    /// Takes each line for a command, if there is no `>` and no line of the story's opening.
    pub fn detect_bare_commands(&mut self, opening: Printed, wants_key: bool) {
        let is_transcribed = |line: &&str| {
            line.starts_with(['>', '|']) || !line.trim().is_empty() && opening.lines.contains(&unescape(line))
        };
        // With keys or no opening, text among directives is more likely the story's than the player's.
        let takes_commands = match self.has_steps {
            true => opening.prompt.is_some() && !opening.lines.is_empty(),
            false => opening.prompt.is_some() || wants_key,
        };
        self.is_bare = takes_commands && !self.lines.iter().any(is_transcribed);
        if self.is_bare {
            // No line is the story's, so indentation means nothing.
            self.lines.iter_mut().for_each(|line| *line = line.trim_start());
        }
    }

    pub fn uses_lisp(&self) -> bool {
        self.lines.iter().any(|line| directive(line).is_some_and(|(name, _)| name == "eval"))
    }

    /// The number of the line that is to be read next.
    pub fn line(&self) -> usize {
        self.next + 1
    }

    pub fn passage(&mut self, printed: Printed) -> Passage<'a> {
        let mut passage = Passage::default();
        while let Some(&line) = self.lines.get(self.next) {
            let (number, count) = (self.line(), passage.lines.len());
            if line.trim().is_empty() {
                passage.lines.extend((count > 0).then_some((number, "")));
            } else if printed.lines.get(count) == Some(&line.trim_end()) {
                passage.lines.push((number, line.trim_end()));
            } else if let Some((question, answer)) = self.answered(line, count, printed) {
                passage.lines.push((number, question.trim_end()));
                let step = Step::Line(answer.into());
                self.answer = Some(Written { text: step.to_string(), step, line: number });
                self.next += 1;
                break;
            } else if is_comment(line) {
                passage.comments.push(line);
            } else if is_step(line) || self.is_bare {
                break;
            } else if !FILE_QUESTIONS.iter().any(|question| line.starts_with(question)) {
                passage.lines.push((number, unescape(line)));
            }
            self.next += 1;
        }
        while passage.lines.pop_if(|line| line.1.is_empty()).is_some() {}
        passage
    }

    /// The step after a passage, or `None` at the end of the file.
    pub fn step(&mut self) -> Result<Option<Written>, SyntaxError> {
        if let Some(answer) = self.answer.take() {
            return Ok(Some(answer));
        }
        let Some(&first) = self.lines.get(self.next) else { return Ok(None) };
        let line = self.line();
        self.next += 1;
        let Some((name, argument)) = directive(first) else {
            let step = Step::Line(first.strip_prefix('>').unwrap_or(first).trim().into());
            let text = if self.is_bare { step.to_string() } else { first.trim_end().into() };
            return Ok(Some(Written { step, text, line }));
        };
        let (mut text, mut argument) = (first.trim_end().to_owned(), argument.to_owned());
        while let Some(more) = self.lines.get(self.next).and_then(|line| continuation(line)) {
            text = format!("{text}\n{}", self.lines[self.next].trim_end());
            argument = format!("{argument}\n{more}");
            self.next += 1;
        }
        let step = Step::read(name, &argument).map_err(|message| SyntaxError { line, message })?;
        Ok(Some(Written { step, text, line }))
    }

    /// Splits a line such as `Your name? Ann`, which is how `zlisp run` prints any other prompt.
    fn answered(&self, line: &'a str, count: usize, printed: Printed) -> Option<(&'a str, &'a str)> {
        let prompt = printed.prompt.filter(|prompt| prompt.trim() != ">")?;
        let is_in_place = match prompt.trim() {
            "" => !self.has_steps && !is_comment(line) && count >= printed.lines.len(),
            _ => count + 1 == printed.lines.len(),
        };
        let answer = line.strip_prefix(prompt).filter(|_| is_in_place)?;
        Some((&line[..prompt.len()], answer.trim()))
    }
}

impl Settings {
    /// Gives false if the line is not a setting.
    fn read(&mut self, line: &str) -> Result<bool, String> {
        match directive(line) {
            Some(("seed", seed)) => self.seed = read_seed(seed)?,
            Some(("target", "z3")) => self.target = Some(Target::Z3),
            Some(("target", "z5")) => self.target = Some(Target::Z5),
            Some(("target", "z8")) => self.target = Some(Target::Z8),
            Some(("target", _)) => return Err("`@target` takes z3, z5 or z8".into()),
            Some(("timers", switch @ ("on" | "off"))) => self.timers = switch == "on",
            Some(("timers", _)) => return Err("`@timers` takes on or off".into()),
            Some(("columns", columns)) => {
                let columns = columns.parse().ok().filter(|columns| *columns >= 20);
                self.columns = columns.ok_or("`@columns` takes a number from 20 to 255")?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}

/// A line of the story's text, as it is written so that it cannot be taken for anything else.
pub fn escape(line: &str) -> String {
    let is_question = FILE_QUESTIONS.iter().any(|question| line.starts_with(question));
    let is_special =
        is_step(line) || is_comment(line) || continuation(line).is_some() || line.starts_with('\\');
    format!("{}{}", if is_special || is_question { "\\" } else { "" }, line.trim_end())
}

fn unescape(line: &str) -> &str {
    line.strip_prefix('\\').unwrap_or(line).trim_end()
}

/// Whether the line would be a step or a comment, if it were not indented.
pub fn is_indented_input(line: &str) -> bool {
    line.starts_with(char::is_whitespace) && (is_step(line.trim_start()) || is_comment(line.trim_start()))
}

fn is_step(line: &str) -> bool {
    line.starts_with('>') || directive(line).is_some()
}

fn is_comment(line: &str) -> bool {
    line.strip_prefix('#')
        .is_some_and(|rest| rest.chars().next().is_none_or(|it| it.is_whitespace() || it.is_alphabetic()))
}

/// The name and the rest of a line such as `@seed 7`.
fn directive(line: &str) -> Option<(&str, &str)> {
    let rest = line.strip_prefix('@').filter(|rest| rest.starts_with(|c: char| c.is_ascii_alphabetic()))?;
    let (name, argument) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
    Some((name, argument.trim()))
}

fn continuation(line: &str) -> Option<&str> {
    let rest = line.strip_prefix('@')?;
    rest.strip_prefix([' ', '\t']).or(rest.is_empty().then_some(""))
}
