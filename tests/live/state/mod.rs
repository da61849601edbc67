//! State by name, between builds that know nothing of each other.

mod back;
mod cases;
mod edits;
mod random_play;
mod stored;
mod upgrades;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fs, io};

use anyhow::{Result, anyhow, bail};
use libtest_mimic::Trial;
use zlisp_compiler::{Loader, Options};
use zlisp_tools::Environment;
use zlisp_tools::play::{Host, Playable, Player, Step};
use zlisp_tools::project::Project;
use zlisp_tools::state::{self, Loss, Schema, State, Stored};

pub fn trials() -> Vec<Trial> {
    [cases::trials(), random_play::trials(), stored::trials(), upgrades::trials(), back::trials()]
        .into_iter()
        .flatten()
        .collect()
}

const ENTRY: &str = "main.zl";

/// These reach outside the state of play.
const UNPLAYED: [&str; 5] = ["undo", "save", "restore", "restart", "script"];

/// A game's files, in memory.
#[derive(Default)]
struct Files {
    texts: BTreeMap<String, String>,
    /// Stands for the library `extra` before and after `is_upgraded` is set.
    extra_library: [&'static str; 2],
    is_upgraded: AtomicBool,
}

/// All that is left of a build once it has been published.
struct Release {
    playable: Playable,
    schema: Schema,
}

/// What a story has printed, and any warnings.
#[derive(Default)]
struct Printed(String);

impl Files {
    fn of(source: &str) -> Files {
        Files { texts: [(ENTRY.into(), source.into())].into(), ..Files::default() }
    }

    /// The game at `path`, with the folder of the same name if it has one.
    fn read(path: &Path) -> Result<Files> {
        let mut files = Files::of(&fs::read_to_string(path)?);
        for entry in fs::read_dir(path.with_extension("")).into_iter().flatten() {
            let part = entry?.path();
            let name = part.strip_prefix(path.parent().unwrap())?.to_string_lossy().into_owned();
            files.texts.insert(name, fs::read_to_string(part)?);
        }
        Ok(files)
    }

    fn build(&self, options: Options) -> Result<Release> {
        let (build, schema) = zlisp_compiler::compile_with_schema(ENTRY, self, options);
        let (Some(story), Some(schema)) = (build.story, schema) else {
            bail!(build.diagnostics.iter().map(|it| it.render(&build.sources, false)).collect::<String>());
        };
        let playable = Playable::of(Project { story, sources: build.sources, warnings: Default::default() })?;
        Ok(Release { playable, schema: Schema::from_json(schema.to_json().as_bytes())? })
    }
}

impl Loader for Files {
    fn library(&self, path: &str) -> Option<&str> {
        if path == "extra.zl" {
            return Some(self.extra_library[usize::from(self.is_upgraded.load(Ordering::Relaxed))]);
        }
        zlisp_stdlib::file(path)
    }

    fn file(&self, path: &str) -> Result<String, String> {
        self.texts.get(path).cloned().ok_or_else(|| "there is no such file".into())
    }
}

impl Environment for Files {
    fn exists(&self, path: &Path) -> bool {
        self.texts.contains_key(&*path.to_string_lossy())
    }

    fn read(&self, _: &Path) -> io::Result<Vec<u8>> {
        Err(io::ErrorKind::NotFound.into())
    }

    fn write(&self, path: &Path, _: &[u8]) -> Result<()> {
        Err(anyhow!("cannot write {}", path.display()))
    }
}

impl Release {
    /// At the first prompt.
    fn start(&self) -> Result<Player> {
        let mut player = Player::new(&self.playable, Default::default());
        player.settle(&mut Printed::default())?;
        Ok(player)
    }

    /// It goes by way of the stored form.
    fn export(&self, player: &Player) -> Result<State> {
        State::from_json(state::export(&self.schema, &player.machine)?.to_json().as_bytes())
    }

    /// Goes on from the first prompt with the play of another release.
    fn succeed(&self, old: &Release, played: &Player) -> Result<(Player, Vec<Loss>)> {
        let mut player = self.start()?;
        player.machine.succeed(&played.machine);
        let losses = state::import(&self.schema, &old.export(played)?, &mut player.machine)?;
        Ok((player, losses))
    }
}

fn reply(player: &mut Player, step: &Step) -> Result<String> {
    let mut printed = Printed::default();
    player.perform(step, &mut printed)?;
    Ok(printed.0)
}

fn steps(transcript: &str) -> Vec<Step> {
    let mut steps = Vec::new();
    for line in transcript.lines() {
        if let Some(command) =
            line.strip_prefix("> ").filter(|it| !UNPLAYED.iter().any(|word| it.contains(word)))
        {
            steps.push(Step::Line(command.into()));
        } else if line == ">" {
            steps.push(Step::Line(String::new()));
        } else if let Some((name @ ("key" | "wait"), argument)) =
            line.strip_prefix('@').and_then(|it| it.split_once(' '))
        {
            steps.push(Step::read(name, argument).unwrap());
        }
    }
    steps
}

impl Host for Printed {
    fn print(&mut self, text: &str) {
        self.0 += text;
    }

    fn value(&mut self, value: &str) {
        self.0 += &format!("{value}\n");
    }

    fn warn(&mut self, warning: &str) {
        self.0 += &format!("; {warning}\n");
    }

    fn go_on(&mut self, _: u64) -> Result<()> {
        Ok(())
    }
}
