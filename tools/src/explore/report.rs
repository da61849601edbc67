//! Lays out the findings for a terminal.

use std::fmt::{self, Display, Formatter};

use super::findings::{Finding, Findings};
use super::limits::Halt;

const WIDTH: usize = 100;

const GREEN: &str = "\x1b[1;32m";
const YELLOW: &str = "\x1b[1;33m";
const RED: &str = "\x1b[1;31m";
const BOLD: &str = "\x1b[1m";
const PLAIN: &str = "\x1b[0m";

/// All that the report says besides the findings and their summary.
pub(crate) struct Remarks<'a>(pub &'a Findings);

impl Finding {
    /// Its moves, and then what is known of it.
    pub(crate) fn paragraphs(&self) -> Vec<String> {
        let mut paragraphs = vec![match self.labels.len() {
            0 => "In the opening.".into(),
            count => format!("{}: {}", counted(count, "move"), self.labels.join(". ")),
        }];
        paragraphs.extend_from_slice(&self.notes);
        if !self.others.is_empty() {
            paragraphs.push(format!("The same is lost by {}.", self.others.join("; and ")));
        }
        paragraphs
    }
}

impl Findings {
    /// Each list of findings, with what one of them is called.
    pub fn by_kind(&self) -> [(&'static str, &[Finding]); 6] {
        [
            ("win", &self.wins),
            ("ending", &self.losses),
            ("dead end", &self.dead_ends),
            ("likely dead end", &self.likely),
            ("undecided", &self.undecided),
            ("fault", &self.faults),
        ]
    }

    fn extent(&self) -> String {
        let size = format!(
            "{} and {} in {:.1} s",
            counted(self.states, "state"),
            counted(self.moves as usize, "move"),
            self.seconds
        );
        let stopped = |reason| {
            format!("The search was not complete: {reason}, after {size}. It used these reductions:")
        };
        match self.halt {
            Some(Halt::Time) => stopped("it stopped at `--time`"),
            Some(Halt::Memory) => stopped("it stopped at `--memory`"),
            Some(Halt::Interrupt) => stopped("it was interrupted"),
            None if !self.gaps.is_empty() => stopped("it ran out of moves that it knows how to make"),
            None if !self.undecided.is_empty() || !self.likely.is_empty() => {
                stopped("it left some states undecided")
            }
            None => format!("The search was complete, with {size}, under these reductions:"),
        }
    }

    pub(crate) fn summary(&self) -> String {
        let wins = match self.wins.len() {
            0 if self.is_hopeless => "no win is possible".into(),
            0 => "no win found".into(),
            count => counted(count, "win"),
        };
        let mut parts =
            vec![wins, counted(self.losses.len(), "other ending"), counted(self.dead_ends.len(), "dead end")];
        parts.extend((!self.likely.is_empty()).then(|| counted(self.likely.len(), "likely dead end")));
        parts.extend((self.intended > 0).then(|| format!("{} marked as intended", self.intended)));
        parts.extend((!self.undecided.is_empty()).then(|| format!("{} undecided", self.undecided.len())));
        parts.push(counted(self.faults.len(), "fault"));
        parts.join(", ")
    }
}

impl Display for Findings {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for ((kind, findings), colour) in
            self.by_kind().into_iter().zip([GREEN, BOLD, RED, YELLOW, YELLOW, RED])
        {
            for finding in findings {
                writeln!(f, "{colour}{kind}{PLAIN}: {}", finding.title)?;
                finding.paragraphs().iter().try_for_each(|text| paragraph(f, "  ", text))?;
                writeln!(f)?;
            }
        }
        write!(f, "{}", Remarks(self))?;
        writeln!(f, "\n{}{}{PLAIN}", if self.are_good() { GREEN } else { RED }, self.summary())
    }
}

impl Display for Remarks<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Remarks(findings) = self;
        if !findings.unreached.is_empty() {
            writeln!(f, "{YELLOW}never reached{PLAIN}:")?;
            findings.unreached.iter().try_for_each(|line| writeln!(f, "  {line}"))?;
            writeln!(f)?;
        }
        if !findings.suggestions.is_empty() {
            writeln!(f, "{YELLOW}suggested by the text, but given only a default reply{PLAIN}:")?;
            for suggestion in &findings.suggestions {
                writeln!(f, "{}", textwrap::indent(&suggestion.to_string(), "  "))?;
            }
            writeln!(f)?;
        }
        if !findings.transcripts.is_empty() {
            writeln!(f, "It began with these transcripts:")?;
            findings.transcripts.iter().try_for_each(|text| paragraph(f, "- ", text))?;
        }
        writeln!(f, "{}", findings.extent())?;
        findings.reductions.iter().try_for_each(|text| paragraph(f, "- ", text))?;
        if !findings.gaps.is_empty() {
            writeln!(f, "Some moves may be missing, and nothing is proved where they could matter:")?;
            findings.gaps.iter().try_for_each(|text| paragraph(f, "- ", text))?;
        }
        Ok(())
    }
}

fn paragraph(f: &mut Formatter<'_>, start: &str, text: &str) -> fmt::Result {
    let options = textwrap::Options::new(WIDTH).initial_indent(start).subsequent_indent("  ");
    writeln!(f, "{}", textwrap::fill(text, options.word_splitter(textwrap::WordSplitter::NoHyphenation)))
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
