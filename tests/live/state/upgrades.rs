//! A game that is saved at any turn can be won in a later release, by the rest of its transcript.
//!
//! `ZLISP_RELEASES` sets how many later releases are made of each game.

use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use libtest_mimic::Trial;
use rand_pcg::Pcg32;
use rand_pcg::rand_core::SeedableRng;
use support::stories::options;
use zlisp_compiler::Target::{self, Z3, Z5, Z8};
use zlisp_tools::editions::{self, Built, Edition};
use zlisp_tools::play::{Playable, Player, Step};
use zlisp_vm::{Key, Machine, Stop};

use super::edits::{SLIP, below, edited, reworded};
use super::{ENTRY, Files, Printed, reply, steps};

const RELEASES: u64 = 2;
const SAVES: usize = 12;

/// Each game, what it says when it is won, and the targets that it is built for in turn.
const GAMES: [(&str, &str, &[Target]); 6] = [
    ("examples/adventure.zl", "The last shift is over", &[Z5, Z3]),
    ("examples/as-addressed.zl", "***", &[Z5, Z8]),
    ("examples/first-light.zl", "You have caught the comet", &[Z5, Z8]),
    ("examples/genie.zl", "You have graduated", &[Z5, Z8]),
    ("examples/number-please.zl", "You saved everyone", &[Z5, Z3]),
    ("examples/the-other-end.zl", "You have brought back", &[Z5]),
];

pub fn trials() -> Vec<Trial> {
    let trial = |(game, victory, targets): (&'static str, _, _)| {
        Trial::test(format!("state/upgrades {game}"), move || {
            Ok(check(&support::project_file(game), victory, targets).map_err(|it| format!("{it:#}"))?)
        })
    };
    GAMES.map(trial).into()
}

/// A plain build, as it is published.
struct Published {
    playable: Playable,
    edition: Edition,
}

fn publish(files: &Files, target: Target) -> Result<Published> {
    let (path, mut options) = (Path::new(ENTRY), options(target, false));
    options.ascii = true;
    let Built { project, edition, .. } = editions::build(files, path, options)?;
    let edition = Edition::read(&edition.to_bytes(), edition.story())?;
    Ok(Published { playable: Playable::of(project)?, edition })
}

fn check(game: &Path, victory: &str, targets: &[Target]) -> Result<()> {
    let files = Files::read(game)?;
    let walkthrough = steps(&fs::read_to_string(game.with_extension("transcript"))?);
    let olds = targets.iter().map(|&target| publish(&files, target)).collect::<Result<Vec<_>>>()?;
    for seed in 0..env::var("ZLISP_RELEASES").map_or(Ok(RELEASES), |count| count.parse())? {
        let mut random = Pcg32::seed_from_u64(seed);
        let turn = seed as usize % targets.len();
        let old = &olds[turn];
        let new = publish(&edited(&reworded(&files, &mut random), &mut random), targets[turn])?;
        let foreseen = new.edition.foresee(&old.edition)?;
        ensure!(foreseen.is_empty(), "seed {seed}: these edits lose nothing, and yet: {foreseen:#?}");

        let moments = moments_at_the_prompt(old, &walkthrough)?;
        ensure!(
            2 * moments.len() > walkthrough.len(),
            "only {} steps end at the usual prompt",
            moments.len()
        );
        for number in 0..SAVES {
            let (played, taken) = &moments[below(&mut random, moments.len())];
            go_on(old, played.clone(), &new, &walkthrough[*taken..], victory, number)
                .with_context(|| format!("seed {seed}, save {number}, after {taken} steps"))?;
        }
    }
    Ok(())
}

/// The game at each point where it can be saved, with the number of steps that led there.
fn moments_at_the_prompt(old: &Published, walkthrough: &[Step]) -> Result<Vec<(Player, usize)>> {
    let mut player = start(old)?;
    let mut moments = Vec::new();
    for (taken, step) in walkthrough.iter().enumerate() {
        // It would repeat the SAVE.
        let is_again = matches!(step, Step::Line(line) if line == "again" || line == "g");
        // The genie takes SAVE for the rest of an unfinished entry.
        let can_save =
            !matches!(step, Step::Line(_)) || save(&mut player.machine.clone(), &old.edition)?.is_some();
        if !is_again && can_save && old.edition.bookmark(&player.machine).is_some() {
            moments.push((player.clone(), taken));
        }
        reply(&mut player, step)?;
    }
    Ok(moments)
}

fn start(release: &Published) -> Result<Player> {
    let mut options = zlisp_vm::Options::default();
    (options.seed, options.timers) = (1, true);
    let mut player = Player::new(&release.playable, options);
    player.settle(&mut Printed::default())?;
    Ok(player)
}

/// `number` chooses among the ways to carry a game.
fn go_on(
    old: &Published,
    mut played: Player,
    new: &Published,
    rest: &[Step],
    victory: &str,
    number: usize,
) -> Result<()> {
    let carried = match (number % 3, save(&mut played.machine, &old.edition)?) {
        (0, Some([_, with_state])) => {
            new.edition.carry(&with_state)?.context("it was taken for the same story")?
        }
        (1, Some([bare, _])) => new.edition.upgrade(&bare, Some(&old.edition))?,
        _ => new
            .edition
            .carry_bookmark(&old.edition.bookmark(&played.machine).context("it has left the prompt")?)?,
    };
    ensure!(carried.losses.is_empty(), "{:#?}", carried.losses);
    let mut player = start(new)?;
    player.machine.restore(&carried.file)?;
    player.settle(&mut Printed::default())?;
    player.machine.succeed(&played.machine);
    let mut printed = String::new();
    for step in rest {
        let (wanted, got) = (reply(&mut played, step)?, reply(&mut player, step)?.replace(SLIP[0], SLIP[1]));
        ensure!(got == wanted, "`{step}` gave:\n{got}\nand not:\n{wanted}");
        printed += &got;
    }
    ensure!(printed.contains(victory), "it was not won:\n{printed}");
    Ok(())
}

/// As any interpreter saves it, and as ours does. None on a stage that is in the middle of a sentence.
fn save(machine: &mut Machine, edition: &Edition) -> Result<Option<[Vec<u8>; 2]>> {
    const BUDGET: u64 = 1_000_000;
    let mut trial = machine.clone();
    match trial.run(0)? {
        Stop::Line(_) => trial.enter_line("save"),
        Stop::Key { .. } => trial.press_key(Key::Character('s')),
        other => bail!("the game is waiting for {other:?}"),
    }
    let Stop::Save(_, file) = trial.run(BUDGET)? else { return Ok(None) };
    let with_state = edition.with_state(&file, &trial);
    trial.finish_save(true);
    trial.run(BUDGET)?;
    trial.take_output();
    *machine = trial;
    Ok(Some([file, with_state]))
}
