//! The commands that begin with a comma.

use anyhow::{Result, anyhow, bail, ensure};

use super::Console;
use super::sitting::{Flow, Sitting};
use super::{inspect, why};
use crate::play::Step;

struct Command {
    /// Its name, and then its argument: in brackets if that may be left out.
    usage: &'static str,
    about: &'static str,
    run: fn(&mut Sitting, &str, &mut dyn Console) -> Result<()>,
}

const QUIT: &str = ",quit";

const COMMANDS: &[Command] = &[
    Command {
        usage: ",reload",
        about: "Read the source again, and keep the state of play",
        run: |sitting, _, console| sitting.reload(console),
    },
    Command {
        usage: ",back [TURN]",
        about: "Undo the last entry that changed something, or go back to a turn",
        run: back,
    },
    Command { usage: ",why [full]", about: "Explain what the last command did, and why", run: why::why },
    Command {
        usage: ",when PLACE",
        about: "List each change to something, such as `(parent lamp)`",
        run: why::when,
    },
    Command {
        usage: ",replay",
        about: "Play the commands so far again, from the start",
        run: |sitting, _, console| sitting.replay(console),
    },
    Command {
        usage: ",save-test FILE",
        about: "Write them as a transcript; `--force` replaces another",
        run: Sitting::save_test,
    },
    Command {
        usage: ",tree [OBJECT]",
        about: "Draw the forest, or what one object holds",
        run: inspect::tree,
    },
    Command { usage: ",show OBJECT", about: "List an object's flags and fields", run: inspect::show },
    Command { usage: ",scripts", about: "List the scripts that are running", run: inspect::scripts },
    Command { usage: ",screen", about: "Show the status line and the upper window", run: inspect::screen },
    Command { usage: ",doc NAME", about: "Say what a name is, and where it is defined", run: inspect::doc },
    Command { usage: ",expand FORM", about: "Show what a macro call turns into", run: inspect::expand },
    Command {
        usage: ",disasm FORM",
        about: "List the instructions of a function or a form",
        run: inspect::disasm,
    },
    Command {
        usage: ",cost FORM",
        about: "Run a form or a `> command`, and count its instructions",
        run: cost,
    },
    Command {
        usage: ",key KEY…",
        about: "Press keys, such as `up`, `enter` or `q`",
        run: |sitting, keys, console| sitting.play(step("key", keys)?, console),
    },
    Command {
        usage: ",wait SECONDS",
        about: "Let time pass for a game with a timer",
        run: |sitting, time, console| sitting.play(step("wait", time)?, console),
    },
    Command { usage: ",help", about: "Show this list", run: help },
    Command { usage: QUIT, about: "Leave, as Ctrl-D does", run: |_, _, _| Ok(()) },
];

impl Command {
    fn name(&self) -> &'static str {
        self.usage.split(' ').next().unwrap_or_default()
    }
}

pub fn command_names() -> impl Iterator<Item = &'static str> {
    COMMANDS.iter().map(Command::name)
}

pub fn obey(sitting: &mut Sitting, entry: &str, console: &mut dyn Console) -> Result<Flow> {
    let (name, argument) = entry.split_once(char::is_whitespace).unwrap_or((entry, ""));
    let Some(command) = COMMANDS.iter().find(|command| command.name() == name) else {
        bail!("there is no command `{name}`; `,help` lists them");
    };
    let (argument, wanted) = (argument.trim(), &command.usage[name.len()..]);
    let is_wanted = wanted.contains('[') || wanted.is_empty() == argument.is_empty();
    ensure!(is_wanted, "it is written `{}`", command.usage);
    (command.run)(sitting, argument, console)?;
    Ok(if name == QUIT { Flow::Leave } else { Flow::Stay })
}

fn step(name: &str, argument: &str) -> Result<Step> {
    Step::read(name, argument).map_err(|message| anyhow!(message.replace("`@", "`,")))
}

fn back(sitting: &mut Sitting, turn: &str, console: &mut dyn Console) -> Result<()> {
    if turn.is_empty() {
        return sitting.back(console);
    }
    let turn =
        turn.parse().map_err(|_| anyhow!("`,back` takes the number of a turn, as `,when` shows it"))?;
    sitting.back_to(turn, console)
}

fn cost(sitting: &mut Sitting, form: &str, console: &mut dyn Console) -> Result<()> {
    let instructions = sitting.enter(form, console)?;
    console.remark(&match instructions {
        0 => "0 instructions: the compiler has left nothing to run".into(),
        1 => "1 instruction".into(),
        _ => format!("{instructions} instructions"),
    });
    Ok(())
}

fn help(_: &mut Sitting, _: &str, console: &mut dyn Console) -> Result<()> {
    let entries =
        [("> COMMAND", "Send a command to the game"), ("FORM…", "Evaluate expressions and definitions")];
    for (usage, about) in entries.into_iter().chain(COMMANDS.iter().map(|it| (it.usage, it.about))) {
        console.lines(&format!("{usage:17}{about}"));
    }
    Ok(())
}
