//! The game beside the editor: its turns so far, and how they follow an edit.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use zlisp_compiler::Target;
use zlisp_compiler::index::Index;

use super::folder::Folder;
use super::scene::{self, Camera, Piece};
use super::told;
use crate::explain::Explainer;
use crate::live::{Files, Live, Shelved};
use crate::play::{Host, Settings, Step};
use crate::project;

pub struct Playthrough {
    pub live: Live,
    folder: Arc<Folder>,
    settings: Settings,
    /// The first is the opening. Only the last can have a fault, and then the story is as it was before it.
    turns: Vec<Turn>,
    /// In order. Each earlier moment is reached by playing on from one of these.
    starts: Vec<Start>,
    /// The present source before it has run, unless play has been carried into it.
    fresh: Option<Live>,
    /// Of the present build, once it is wanted.
    index: OnceCell<Index>,
    pub explainer: Option<Rc<Explainer>>,
    /// Not yet sent to the page.
    warnings: Vec<String>,
}

struct Turn {
    step: Option<Step>,
    pieces: Vec<Piece>,
    /// What the story printed when play was last carried into a new build, just after this turn.
    resumption: Vec<Piece>,
    fault: Option<String>,
}

/// The story as it was before the first turn that was played in a build.
struct Start {
    turn: usize,
    live: Shelved,
}

/// Each holds a story of its own.
const MOST_STARTS: usize = 100;

impl Playthrough {
    /// Builds the source, unless `earlier` has just that build.
    pub fn open(
        folder: Arc<Folder>,
        entry: &str,
        settings: Settings,
        earlier: Option<&Playthrough>,
    ) -> Result<Playthrough> {
        let same = earlier.filter(|it| it.is_of(entry, settings) && !it.is_outdated_by(&folder));
        let live = match same.and_then(|it| it.fresh.clone()) {
            Some(live) => live,
            None => build(&folder, entry, settings)?,
        };
        Ok(Playthrough {
            starts: vec![Start { turn: 0, live: live.shelve() }],
            fresh: Some(live.clone()),
            live,
            folder,
            settings,
            turns: Vec::new(),
            index: OnceCell::new(),
            explainer: None,
            warnings: Vec::new(),
        })
    }

    /// Plays the opening, and as many of the steps as the story takes.
    pub fn replay(&mut self, steps: &[Step]) -> Value {
        self.take_turn(None);
        self.play_on(steps);
        self.scene(0)
    }

    /// Whether the turns so far are the start of these.
    pub fn can_go_on_to(&self, entry: &str, settings: Settings, steps: &[Step]) -> bool {
        self.is_of(entry, settings) && self.played() > 0 && steps.starts_with(&self.steps(1, self.played()))
    }

    /// Takes the state of play into a build of `folder`, and tries again any steps that it has not got through.
    pub fn carry(&mut self, folder: Arc<Folder>, steps: &[Step]) -> Result<Value> {
        let played = self.played();
        if self.is_outdated_by(&folder) {
            self.move_into(self.live.clone(), folder, played)?;
        }
        self.turns.truncate(played);
        self.play_on(&steps[played - 1..]);
        Ok(self.scene(played - 1))
    }

    pub fn play(&mut self, step: Step) -> Result<Value> {
        ensure!(self.played() > 0 && self.live.player.wants_input(), "the game has ended");
        self.turns.truncate(self.played());
        self.take_turn(Some(step));
        self.join_waits();
        Ok(self.scene(self.turns.len() - 1))
    }

    /// Notes Lisp that has changed the story, so that a replay does the same.
    pub fn add_lisp(&mut self, text: &str) -> Value {
        self.index.take();
        if self.played() > 0 {
            self.turns.truncate(self.played());
            let step = Some(Step::Eval(text.into()));
            self.turns.push(Turn { step, pieces: Vec::new(), resumption: Vec::new(), fault: None });
        }
        self.scene(self.turns.len() - 1)
    }

    /// Takes back the last turn, and any time that has passed since.
    pub fn take_back(&mut self) -> Result<Value> {
        let is_move = |turn: &Turn| turn.step.as_ref().is_some_and(|step| !matches!(step, Step::Wait(_)));
        let length = self.turns.iter().rposition(is_move).unwrap_or(1);
        let live = self.before(length)?;
        if self.starts.last().is_some_and(|start| start.turn > length) {
            self.move_into(live, self.folder.clone(), length)?;
        } else {
            (self.live, self.index) = (live, OnceCell::new());
        }
        self.turns.truncate(length);
        Ok(self.scene(length - 1))
    }

    /// None for the opening.
    pub fn step(&self, turn: usize) -> Result<Option<&Step>> {
        Ok(self.turns.get(turn).context("there has been no such turn")?.step.as_ref())
    }

    /// The story as it was before a turn, in the build of that time.
    pub fn before(&self, turn: usize) -> Result<Live> {
        let start = self.starts.iter().rfind(|start| start.turn <= turn).with_context(|| {
            format!("play has been carried across over {MOST_STARTS} times since that turn; replay to see it again")
        })?;
        let mut live = start.live.clone().take_down(&self.live, &mut self.camera())?;
        for earlier in &self.turns[start.turn..turn] {
            perform(&mut live, earlier.step.as_ref(), &mut self.camera())?;
        }
        Ok(live)
    }

    /// The first turn in the present source, the story before it, and the steps since.
    pub fn since_last_edit(&self) -> Result<(usize, Live, Vec<Step>)> {
        let turn = self.starts.last().map_or(0, |start| start.turn);
        Ok((turn, self.before(turn)?, self.steps(turn, self.played())))
    }

    pub fn index(&self) -> &Index {
        self.index.get_or_init(|| self.live.program().bare_index())
    }

    pub fn camera(&self) -> Camera {
        Camera::new(self.folder.host.clone())
    }

    fn is_of(&self, entry: &str, settings: Settings) -> bool {
        self.live.source().entry == entry && self.settings == settings
    }

    fn is_outdated_by(&self, folder: &Folder) -> bool {
        folder.differences(&self.folder).any(|name| project::is_source(name.as_ref()))
    }

    /// How many turns have come to their end.
    fn played(&self) -> usize {
        self.turns.len() - usize::from(self.turns.last().is_some_and(|turn| turn.fault.is_some()))
    }

    fn steps(&self, from: usize, to: usize) -> Vec<Step> {
        self.turns[from..to].iter().filter_map(|turn| turn.step.clone()).collect()
    }

    /// `live` is the story after `played` turns. After an error, nothing has changed.
    fn move_into(&mut self, mut live: Live, folder: Arc<Folder>, played: usize) -> Result<()> {
        let mut camera = self.camera();
        live.reload(Rc::new(Files::new(folder.clone())), &mut camera)?;
        self.turns[played - 1].resumption = camera.pieces;
        self.warnings.extend(camera.warnings);
        (self.live, self.folder, self.index) = (live, folder, OnceCell::new());
        (self.fresh, self.explainer) = (None, None);

        self.starts.retain(|start| start.turn < played);
        self.starts.drain(..self.starts.len().saturating_sub(MOST_STARTS));
        self.starts.iter_mut().for_each(|start| start.live.shrink());
        self.starts.push(Start { turn: played, live: self.live.shelve() });
        Ok(())
    }

    /// A fault ends the replay, since a rule that never ends would hold up every turn after it too.
    fn play_on(&mut self, steps: &[Step]) {
        for step in steps {
            let can_be_taken = self.live.player.wants_input() || matches!(step, Step::Eval(_) | Step::Screen);
            if self.played() < self.turns.len() || !can_be_taken {
                return;
            }
            self.take_turn(Some(step.clone()));
        }
    }

    fn take_turn(&mut self, step: Option<Step>) {
        let mut camera = self.camera();
        let outcome = self.live.atomically(|live| perform(live, step.as_ref(), &mut camera));
        self.warnings.extend(camera.warnings);
        self.warnings.extend(self.live.player.take_stack_warning());
        if matches!(step, Some(Step::Eval(_) | Step::Screen)) {
            self.index.take();
            camera.pieces.clear();
        }
        let fault = outcome.err().map(|error| told(&error));
        self.turns.push(Turn { step, pieces: camera.pieces, resumption: Vec::new(), fault });
    }

    /// A game with a clock ticks many times a second, and a transcript wants one step for all of them.
    fn join_waits(&mut self) {
        let is_first_in_build = self.starts.last().is_some_and(|start| start.turn + 1 == self.turns.len());
        if let [.., earlier, last] = &mut self.turns[..]
            && let (Some(Step::Wait(total)), Some(Step::Wait(time))) = (&mut earlier.step, &last.step)
            && *total + *time <= Step::LONGEST_WAIT
            && last.fault.is_none()
            && !is_first_in_build
        {
            *total += *time;
            earlier.pieces.append(&mut last.pieces);
            self.turns.pop();
        }
    }

    /// The turns that the page does not have, and how the story stands.
    fn scene(&mut self, from: usize) -> Value {
        let mut turns = Vec::new();
        for Turn { step, pieces, resumption, fault } in &self.turns[from..] {
            let step = step.as_ref().map(Step::to_string);
            turns.push(json!({ "step": step, "pieces": pieces, "resumption": resumption, "fault": fault }));
        }
        let has_begun = self.played() > 0;
        let player = &mut self.live.player;
        let cursor = player.machine.screen().cursor();
        json!({
            "from": from,
            "turns": turns,
            "stop": if has_begun { scene::stop(player) } else { json!({ "kind": "quit" }) },
            "screen": scene::screen(player),
            "cursor": cursor.map(|(row, column)| json!({ "row": row, "column": column })),
            "warnings": std::mem::take(&mut self.warnings),
        })
    }
}

/// With no step, it begins the game.
pub fn perform(live: &mut Live, step: Option<&Step>, host: &mut dyn Host) -> Result<()> {
    match step {
        Some(step) => live.perform(step, host),
        None if live.program().can_resume() => live.begin(host),
        // A program that is no game is run too, which the REPL would not do.
        None => live.player.settle(host),
    }
}

fn build(folder: &Arc<Folder>, entry: &str, settings: Settings) -> Result<Live> {
    let mut machine_options = settings.machine_options();
    machine_options.colours = true;
    let open = |target: Target| {
        let mut options = project::checked();
        (options.explaining, options.target) = (true, target);
        Ok(Live::open(folder.clone(), entry.as_ref(), options, machine_options)?.0)
    };
    match open(settings.target.unwrap_or_default()) {
        Err(error) if project::is_too_large(&error) && settings.target.is_none() => open(Target::Z8),
        built => built,
    }
}
