//! The studio's engine, which answers requests in JSON. `web/studio/src/protocol.ts` lists them.
//!
//! The binary runs an [`Engine`] in a thread, and the hosted studio runs one in a worker. An engine holds
//! nothing that the page cannot give it again, so it can be thrown away at any time. It never sees the disk:
//! each request brings the files that have changed, and they are kept in a `folder`.

mod editing;
mod exploring;
mod folder;
mod place;
mod playthrough;
mod publishing;
mod questions;
mod scene;
mod testing;
mod world;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use regex::Regex;
use serde::Deserialize;
use serde_json::{Value, json};
use zlisp_compiler::Loader;

use self::editing::Editor;
use self::folder::{Content, Folder};
use self::playthrough::Playthrough;
use crate::play::{Playable, Step};
use crate::{golden, project, starter};

/// The program that runs an engine.
pub trait Host: Send + Sync {
    /// Only its libraries are read.
    fn libraries(&self) -> &dyn Loader;

    /// The name and the Markdown of each page.
    fn manual(&self) -> &[(&str, &str)];

    /// Since any fixed moment.
    fn now(&self) -> Duration;

    /// Whether the author has asked for the present request to end.
    fn should_stop(&self) -> bool;

    /// Sends the page a message before the answer.
    fn report(&self, message: &str);
}

pub struct Engine {
    folder: Arc<Folder>,
    editor: Option<Editor>,
    playthrough: Option<Playthrough>,
    /// The one that the last request replaced.
    retired: Option<Playthrough>,
}

#[derive(Deserialize)]
struct Message {
    /// Those that have changed since the last message. One that has gone has no content.
    #[serde(default)]
    files: BTreeMap<String, Option<Content>>,
    #[serde(flatten)]
    request: Request,
}

#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "camelCase")]
enum Request {
    Starter { name: String, ifid: String },
    Manual,
    Library { name: String },
    BodyForms,
    Ask { open: Vec<String>, method: String, params: Value },
    Diagnose { open: Vec<String> },
    Build { entry: String, settings: String, steps: Vec<String>, carry: bool },
    Play { step: String },
    TakeBack,
    Evaluate { text: String },
    Explain { turn: usize },
    Trace { turn: usize, from: usize, to: usize },
    World,
    Map,
    Test { entry: String },
    Bless { entry: String, turns: Vec<(PathBuf, Vec<usize>)> },
    Record { entry: String, settings: String, steps: Vec<String> },
    Explore(exploring::Order),
    Publish(publishing::Order),
}

impl Engine {
    pub fn new(host: Arc<dyn Host>) -> Engine {
        Engine { folder: Arc::new(Folder::new(host)), editor: None, playthrough: None, retired: None }
    }

    /// Gives `{"answer": …}` or `{"error": "…"}`.
    pub fn answer(&mut self, message: &str) -> String {
        let answer = serde_json::from_str(message).map_err(Into::into).and_then(|it| self.obey(it));
        match answer {
            Ok(answer) => json!({ "answer": answer }),
            Err(error) => json!({ "error": told(&error) }),
        }
        .to_string()
    }

    /// Frees the last build. That takes a while, so it is best done once the answer has been sent.
    pub fn tidy(&mut self) {
        self.retired = None;
    }

    fn obey(&mut self, Message { files, request }: Message) -> Result<Value> {
        if !files.is_empty() {
            self.folder = Arc::new(self.folder.with(files));
        }
        let folder = self.folder.clone();
        Ok(match request {
            Request::Starter { name, ifid } => json!(new_game(&folder, &name, &ifid)?),
            Request::Manual => json!(folder.host.manual()),
            Request::Library { name } => {
                json!(folder.library(&name).context("there is no such library file")?)
            }
            Request::BodyForms => json!(editing::body_forms(&*folder)),
            Request::Ask { open, method, params } => self.editor(&open).ask(method, params)?,
            Request::Diagnose { open } => self.editor(&open).diagnose(),
            Request::Build { entry, settings, steps, carry } => {
                self.build(&entry, &settings, &steps, carry)?
            }
            Request::Play { step } => self.playthrough()?.play(read_step(&step)?)?,
            Request::TakeBack => self.playthrough()?.take_back()?,
            Request::Evaluate { text } => questions::evaluate(self.playthrough()?, text.trim())?,
            Request::Explain { turn } => questions::explain(self.playthrough()?, turn)?,
            Request::Trace { turn, from, to } => questions::trace(self.playthrough()?, turn, from..to)?,
            Request::World => world::world(self.playthrough()?),
            Request::Map => world::map(self.playthrough()?),
            Request::Test { entry } => testing::test(folder, &entry)?,
            Request::Bless { entry, turns } => testing::bless(&folder, &entry, &turns)?,
            Request::Record { entry, settings, steps } => {
                let settings = golden::read_settings(&settings)?;
                json!(golden::record_source(folder, entry.as_ref(), settings, &read_steps(&steps)?)?)
            }
            Request::Explore(order) => exploring::explore(&folder, &order)?,
            Request::Publish(order) => publishing::publish(&folder, &order)?,
        })
    }

    fn editor(&mut self, open: &[String]) -> &mut Editor {
        let editor = self.editor.get_or_insert_with(|| Editor::new(self.folder.clone()));
        editor.catch_up(&self.folder, open);
        editor
    }

    fn playthrough(&mut self) -> Result<&mut Playthrough> {
        self.playthrough.as_mut().context("no game is running")
    }

    /// After an error, the game is as it was.
    fn build(&mut self, entry: &str, settings: &str, steps: &[String], carry: bool) -> Result<Value> {
        let (settings, steps) = (golden::read_settings(settings)?, read_steps(steps)?);
        if let Some(playthrough) = &mut self.playthrough
            && carry
            && playthrough.can_go_on_to(entry, settings, &steps)
        {
            return playthrough.carry(self.folder.clone(), &steps);
        }
        let mut playthrough =
            Playthrough::open(self.folder.clone(), entry, settings, self.playthrough.as_ref())?;
        let scene = playthrough.replay(&steps);
        self.retired = self.playthrough.replace(playthrough);
        Ok(scene)
    }
}

/// The files of a small game, by their names.
fn new_game(folder: &Folder, name: &str, ifid: &str) -> Result<BTreeMap<String, String>> {
    let (entry, source) = (format!("{name}.zl"), starter::source_for_studio(name, ifid));
    let folder = folder.with([(entry.clone(), Some(Content::Text(source.clone())))].into());
    let (playable, _) = Playable::open(&folder, entry.as_ref(), project::checked(), None)?;
    Ok([(entry, source), (format!("{name}.transcript"), starter::ENGLISH.transcript(&playable))].into())
}

fn read_step(step: &str) -> Result<Step> {
    Step::of_text(step).map_err(|message| anyhow!(message))
}

fn read_steps(steps: &[String]) -> Result<Vec<Step>> {
    steps.iter().map(|step| read_step(step)).collect()
}

fn told(error: &anyhow::Error) -> String {
    plain(&format!("{error:#}"))
}

/// Without a terminal's colours.
fn plain(text: &str) -> String {
    static COLOUR: LazyLock<Regex> = LazyLock::new(|| Regex::new("\x1b\\[[0-9;]*m").expect("it is valid"));
    COLOUR.replace_all(text.trim_end(), "").into_owned()
}
