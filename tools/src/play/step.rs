//! What a script can do to a story, and the settings under which it is played.

use std::fmt;
use std::time::Duration;

use zlisp_compiler::Target;
use zlisp_vm::{Key, Options};

/// How a script is played.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    pub seed: u64,
    /// With none, version 5, or 8 for a story that needs it.
    pub target: Option<Target>,
    pub timers: bool,
    pub columns: u8,
}

/// Something that a script does to a story.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Line(String),
    Keys(Vec<Key>),
    Wait(Duration),
    Screen,
    Eval(String),
    Seed(u64),
    /// Names the saved game that later saves and restores use.
    Slot(String),
}

const KEY_NAMES: [(&str, Key); 8] = [
    ("enter", Key::Enter),
    ("space", Key::Character(' ')),
    ("backspace", Key::Backspace),
    ("escape", Key::Escape),
    ("up", Key::Up),
    ("down", Key::Down),
    ("left", Key::Left),
    ("right", Key::Right),
];

impl Default for Settings {
    fn default() -> Settings {
        Settings { seed: 1, target: None, timers: true, columns: 80 }
    }
}

impl Settings {
    /// The lines at the top of a transcript that give these settings.
    pub(crate) fn header(self) -> Vec<String> {
        let usual = Settings::default();
        let mut lines = Vec::new();
        lines.extend((self.seed != usual.seed).then(|| format!("@seed {}", self.seed)));
        lines.extend(self.target.map(|target| format!("@target z{}", target.version())));
        lines.extend((!self.timers).then(|| "@timers off".into()));
        lines.extend((self.columns != usual.columns).then(|| format!("@columns {}", self.columns)));
        lines
    }

    pub(crate) fn machine_options(self) -> Options {
        let mut options = Options::default();
        options.seed = self.seed;
        options.timers = self.timers;
        options.columns = self.columns;
        options
    }
}

impl Step {
    pub(crate) const LONGEST_WAIT: Duration = Duration::from_secs(3600);

    /// Reads what `to_string` writes.
    pub(crate) fn of_text(text: &str) -> Result<Step, String> {
        let Some(directive) = text.strip_prefix('@') else {
            return Ok(Step::Line(text.strip_prefix('>').unwrap_or(text).trim().into()));
        };
        let (name, argument) = directive.split_once(' ').unwrap_or((directive, ""));
        Step::read(name, &argument.replace("\n@ ", "\n"))
    }

    pub fn read(name: &str, argument: &str) -> Result<Step, String> {
        match (name, argument) {
            ("key" | "eval" | "slot", "") => Err(format!("`@{name}` needs something after it")),
            ("key", names) => {
                names.split_whitespace().map(read_key).collect::<Result<_, _>>().map(Step::Keys)
            }
            ("wait", time) => {
                let seconds =
                    time.trim_end_matches('s').parse::<f64>().ok().filter(|seconds| *seconds >= 0.0);
                let time = seconds.map(|seconds| Duration::from_millis((seconds * 1000.0).round() as u64));
                let time = time.filter(|time| *time <= Step::LONGEST_WAIT);
                time.map(Step::Wait).ok_or("`@wait` takes up to 3600 seconds, as in `@wait 2.5s`".into())
            }
            ("screen", "") => Ok(Step::Screen),
            ("screen", _) => Err("`@screen` takes nothing after it".into()),
            ("eval", form) => Ok(Step::Eval(form.into())),
            ("seed", seed) => read_seed(seed).map(Step::Seed),
            ("slot", name) => Ok(Step::Slot(name.into())),
            ("target" | "timers" | "columns", _) => Err(format!("`@{name}` belongs at the top of the file")),
            _ => Err(format!(
                "`@{name}` is not one of @key, @wait, @screen, @eval, @seed and @slot; \
                 if the story prints it, write `\\@{name}`"
            )),
        }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Step::Line(line) if line.is_empty() => write!(f, ">"),
            Step::Line(line) => write!(f, "> {line}"),
            Step::Keys(keys) => write!(f, "@key {}", keys.iter().map(key_name).collect::<Vec<_>>().join(" ")),
            Step::Wait(time) => write!(f, "@wait {}s", time.as_secs_f64()),
            Step::Screen => write!(f, "@screen"),
            Step::Eval(form) => write!(f, "@eval {}", form.trim().replace('\n', "\n@ ")),
            Step::Seed(seed) => write!(f, "@seed {seed}"),
            Step::Slot(name) => write!(f, "@slot {name}"),
        }
    }
}

/// A key by its name, or by the character that it types.
pub fn read_key(name: &str) -> Result<Key, String> {
    let mut characters = name.chars();
    let typed = characters.next().filter(|_| characters.next().is_none()).map(Key::Character);
    let named = KEY_NAMES.iter().map(|entry| entry.1).chain((1..=12).map(Key::Function));
    let named = || named.chain((0..=9).map(Key::Keypad)).find(|key| key_name(key).eq_ignore_ascii_case(name));
    typed.or_else(named).ok_or_else(|| {
        let names = KEY_NAMES.map(|entry| entry.0).join(", ");
        format!("`{name}` is not a key: write one character, or {names}, f1 to f12, or pad0 to pad9")
    })
}

fn key_name(key: &Key) -> String {
    match (KEY_NAMES.iter().find(|entry| entry.1 == *key), key) {
        (Some(entry), _) => entry.0.into(),
        (_, Key::Character(character)) => character.to_string(),
        (_, Key::Function(number)) => format!("f{number}"),
        (_, Key::Keypad(digit)) => format!("pad{digit}"),
        _ => "?".into(),
    }
}

pub fn read_seed(seed: &str) -> Result<u64, String> {
    seed.parse().map_err(|_| "`@seed` takes a whole number, as in `@seed 7`".into())
}
