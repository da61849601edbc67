//! One run of a story under a script.

use std::sync::{Arc, Mutex};

use anyhow::{Result, bail};
use zlisp_vm::{Machine, Stop};

use super::coverage::Trace;
use super::game::Game;
use super::meter::{Meter, Reading};
use crate::live::Live;
use crate::play::Playable;
use crate::play::{Host, Onlooker, Player, ensure_not_endless};
use crate::play::{Settings, Step};

pub struct Session {
    story: Story,
    /// Where to note what the story does, if coverage is wanted.
    trace: Option<Arc<Mutex<Trace>>>,
    /// Whether to measure each reply, which is slow.
    pub is_metered: bool,
}

enum Story {
    Closed(Box<Player>),
    /// Built as the REPL builds it, so that it can evaluate Lisp.
    Open(Box<Live>),
}

/// All that came of one step.
#[derive(Clone, Debug)]
pub struct Reply {
    pub text: String,
    pub wants_line: bool,
    pub wants_key: bool,
    /// The upper window, or the status line.
    pub screen: Vec<String>,
    /// Why the story cannot go on.
    pub fault: Option<String>,
    /// What it cost, in a session that is metered.
    pub readings: Vec<Reading>,
}

/// Takes down what one step prints, and stops it if it goes on for too long.
#[derive(Default)]
pub struct Recorder {
    text: String,
    instructions: u64,
    meter: Option<Meter>,
}

impl Session {
    pub fn new(playable: &Playable, settings: Settings) -> Session {
        let player = Player::new(playable, settings.machine_options());
        Session { story: Story::Closed(player.into()), trace: None, is_metered: false }
    }

    /// Builds the source afresh, for a script that evaluates Lisp.
    pub fn open(game: &Game, settings: Settings, checked: bool) -> Result<Session> {
        let live = game.live(settings, checked, false)?;
        Ok(Session { story: Story::Open(live.into()), trace: None, is_metered: false })
    }

    pub fn traced(mut self, trace: Option<&Arc<Mutex<Trace>>>) -> Session {
        self.trace = trace.cloned();
        self.count_afresh();
        self
    }

    pub fn player(&mut self) -> &mut Player {
        match &mut self.story {
            Story::Closed(player) => player,
            Story::Open(live) => &mut live.player,
        }
    }

    /// Runs the story to its first request for input.
    pub fn start(&mut self) -> Reply {
        self.reply(|session, recorder| session.player().settle(recorder))
    }

    pub fn play(&mut self, step: &Step) -> Reply {
        self.reply(|session, recorder| {
            if let Some(meter) = &mut recorder.meter {
                meter.expect_keys(session.player().keys_of(step));
            }
            let Story::Open(live) = &mut session.story else {
                return session.player().perform(step, recorder);
            };
            live.perform(step, recorder)?;
            if matches!(step, Step::Eval(_)) && !recorder.text.trim_end().ends_with("\n>") {
                // What Lisp prints is no question, even if it has no line break.
                recorder.end_line();
            }
            Ok(())
        })
    }

    /// Runs a routine to its end.
    pub fn call(&mut self, routine: u16) -> Reply {
        self.reply(|session, recorder| {
            session.player().call(routine);
            match session.player().advance(recorder)? {
                Stop::Returned(_) => Ok(()),
                Stop::Quit => bail!("the story ended before the test did"),
                _ => bail!("the story asked for input, which only a transcript can give"),
            }
        })
    }

    fn reply(&mut self, act: impl FnOnce(&mut Session, &mut Recorder) -> Result<()>) -> Reply {
        let mut recorder = Recorder::default();
        if self.is_metered {
            recorder.meter = Some(Meter::default());
            self.player().machine.start_profile();
        }
        let outcome = act(self, &mut recorder);
        let request = if outcome.is_ok() { self.player().request() } else { Stop::Quit };
        let reply = Reply {
            text: recorder.text,
            wants_line: matches!(request, Stop::Line(_)),
            wants_key: matches!(request, Stop::Key { .. }),
            screen: self.player().machine.screen().text(),
            fault: outcome.err().map(|error| format!("{error:#}")),
            readings: recorder.meter.map(Meter::into_readings).unwrap_or_default(),
        };
        // The next step may be played in another build, so the counts are taken now.
        if let Some(Ok(mut trace)) = self.trace.clone().as_deref().map(Mutex::lock) {
            trace.add_profile(self.player());
            trace.add_text(&reply.text);
            trace.add_text(&reply.screen.join(" "));
        }
        self.count_afresh();
        reply
    }

    fn count_afresh(&mut self) {
        if self.trace.is_some() {
            self.player().machine.start_profile();
        }
    }
}

impl Recorder {
    fn end_line(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with('\n') {
            self.text.push('\n');
        }
    }
}

impl Host for Recorder {
    fn print(&mut self, text: &str) {
        self.text += text;
    }

    fn value(&mut self, value: &str) {
        self.end_line();
        self.text += &format!("{value}\n");
    }

    fn warn(&mut self, warning: &str) {
        self.value(&format!("; {warning}"));
    }

    fn go_on(&mut self, instructions: u64) -> Result<()> {
        self.instructions += instructions;
        ensure_not_endless(self.instructions, self.text.len())
    }

    fn end_reply(&mut self, machine: &mut Machine) {
        if let Some(meter) = &mut self.meter {
            meter.end_reply(machine);
        }
    }

    fn onlooker(&mut self) -> Option<&mut dyn Onlooker> {
        Some(self.meter.as_mut()?)
    }
}

impl Reply {
    /// The unfinished line at which the story waits for a command.
    pub fn prompt(&self) -> Option<&str> {
        self.text.rsplit('\n').next().filter(|_| self.wants_line)
    }

    /// The text without the usual prompt, which a transcript shows on the command's line.
    pub fn body(&self) -> &str {
        let usual = self.prompt().filter(|prompt| prompt.trim() == ">");
        &self.text[..self.text.len() - usual.map_or(0, str::len)]
    }

    /// The lines of the body, without white space at their ends or blank lines around them.
    pub fn lines(&self) -> Vec<&str> {
        self.body().trim_end().lines().map(str::trim_end).skip_while(|line| line.is_empty()).collect()
    }
}
