//! What `zlisp explore` says of small random games must agree with plain exhaustive search.
//!
//! `invent` makes a `game` from a seed, `truth` searches it with a `player`, and `claims` holds the
//! explorer to that. `EXPLORE_COUNT` says how many games to try, and `EXPLORE_FIRST` is the first seed:
//!
//! ```sh
//! EXPLORE_COUNT=2000 cargo test --test all 'generated game'
//! ```

mod claims;
mod dice;
mod game;
mod invent;
mod player;
mod truth;

use std::env;
use std::sync::{Arc, OnceLock};

use libtest_mimic::{Failed, Trial};

use self::claims::Claims;
use self::player::Player;
use self::truth::Truth;

const DEFAULT_COUNT: u64 = 36;

/// A game is tried once, by its own test or by that of the mix, whichever comes first.
struct Case {
    seed: u64,
    verdict: OnceLock<Result<Verdict, Failed>>,
}

#[derive(Clone)]
struct Verdict {
    can_be_won: bool,
    has_dead_end: bool,
    is_complete: bool,
    /// Where the explorer is wrong, with all that is needed to see why.
    mistake: Option<String>,
}

pub fn trials() -> Vec<Trial> {
    let (first, count) = (setting("EXPLORE_FIRST", 1), setting("EXPLORE_COUNT", DEFAULT_COUNT));
    let (mut trials, mut cases) = (Vec::new(), Vec::new());
    for seed in first..first + count {
        let case = Arc::new(Case { seed, verdict: OnceLock::new() });
        cases.push(case.clone());
        trials.push(Trial::test(format!("generated game {seed}"), move || match case.verdict()?.mistake {
            Some(mistake) => Err(mistake.into()),
            None => Ok(()),
        }));
    }
    if count >= DEFAULT_COUNT {
        trials.push(Trial::test("generated games are a mix", move || are_a_mix(&cases)));
    }
    trials
}

impl Case {
    fn verdict(&self) -> Result<Verdict, Failed> {
        self.verdict.get_or_init(|| try_game(self.seed)).clone()
    }
}

fn try_game(seed: u64) -> Result<Verdict, Failed> {
    let game = invent::game(seed);
    let source = game.source();
    let in_context = |problem: String| format!("seed {seed}: {problem}\n\n{source}");
    let mut player = Player::new(&game).map_err(in_context)?;
    let truth = Truth::search(&mut player, &game.commands).map_err(in_context)?;
    let claims = Claims::ask(&source)?;
    let mistake = claims.check(&truth, &mut player).err();
    Ok(Verdict {
        can_be_won: truth.win().is_some(),
        has_dead_end: truth.dead_end().is_some(),
        is_complete: claims.is_complete(),
        mistake: mistake.map(|mistake| format!("{}\n{}", in_context(mistake), claims.report)),
    })
}

/// Without this, a change to the generator or the explorer could leave nothing to check.
fn are_a_mix(cases: &[Arc<Case>]) -> Result<(), Failed> {
    let (mut hopeless, mut cruel, mut kind) = (0, 0, 0);
    for case in cases {
        match case.verdict() {
            Ok(Verdict { is_complete: false, .. }) | Err(_) => {}
            Ok(Verdict { can_be_won: false, .. }) => hopeless += 1,
            Ok(Verdict { has_dead_end: true, .. }) => cruel += 1,
            Ok(_) => kind += 1,
        }
    }
    let all = cases.len();
    let tally = format!(
        "of {all} games, the search was complete in {hopeless} with no win, {cruel} with a dead end, and {kind} with none"
    );
    if env::var_os("EXPLORE_COUNT").is_some() {
        eprintln!("{tally}");
    }
    let is_mix = hopeless >= all / 12 && cruel.min(kind) >= all / 5 && hopeless + cruel + kind >= all * 3 / 4;
    if is_mix { Ok(()) } else { Err(tally.into()) }
}

fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}
