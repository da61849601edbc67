//! Damages the sources under `tests/language`. The compiler may refuse one, but must not panic, and
//! what it builds must load.

use std::fs;
use std::ops::Range;
use std::path::Path;

use libtest_mimic::Failed;
use rand_pcg::Pcg32;
use rand_pcg::rand_core::Rng;
use regex::Regex;
use support::stories::TARGETS;

use super::trial::Trial;

/// Forms that are likely to stand where nobody expected them.
const ODDITIES: &str = r#"nil|0|-32768|65535|:k|#\é|""|"{main}"|[]|()|main|+|print|cursor|start!|children|&optional|&rest|else|(return)|(break)|(continue)|(yield 1)|(wait 1)|(throw :k)|(from 0)|(cursor (from 0))|(fn [] 1)|(fn [x] x)|(while true)|(zop quit)|(zop rtrue)|(as script 9)|(as function 1)|(as any 1)|(as object 99)|(bytes 1)|(word "a")|(comptime 1)|(at-link 1)|(dictionary "")|(do)"#;
const WRAPPERS: &str = r#"(do @)|(print @)|[@]|"{@}"|(fn [] @)|((fn [] @))|(catch :k @)|(@)|(return @)|(when false @)|(or @ @)|(comptime @)|(at-link '@)|(for [x @] x)|(let [x @] (set! x x))|(case 1 [@ 1])|`@|,@"#;

pub fn survives(seeds: Range<u64>) -> Result<(), Failed> {
    let cases = walkdir::WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/language"));
    let cases = cases.sort_by_file_name().into_iter().flatten().map(|entry| entry.into_path());
    let cases = cases.filter(|path| path.extension().is_some_and(|it| it == "zl"));
    let sources: Vec<_> = cases.map(|path| fs::read_to_string(path).unwrap()).collect();
    let token = Regex::new(r#";.*|#\\.\w*|[()\[\]{}"]|[^\s()\[\]{}";]+"#)?;
    for seed in seeds {
        let mut dice = Dice(Pcg32::new(seed, 0));
        let mut source = dice.pick(&sources).clone();
        for _ in 0..*dice.pick(&[1, 1, 2, 3]) {
            damage(&mut source, &token, &mut dice);
        }
        let trial = Trial { target: *dice.pick(&TARGETS), checked: seed % 2 == 0, peer: None };
        let fault = match trial.build(&source) {
            Ok(story) => zlisp_vm::Story::load(&story).err().map(|error| error.to_string()),
            Err(refusal) => (!refusal.summary.starts_with("error")).then_some(refusal.details),
        };
        if let Some(fault) = fault {
            let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("damaged-{seed}.zl"));
            fs::write(&path, source)?;
            return Err(format!("{}, {trial:?}: {fault}", path.display()).into());
        }
    }
    Ok(())
}

fn damage(source: &mut String, token: &Regex, dice: &mut Dice) {
    let forms = forms_in(source, token);
    if forms.is_empty() {
        return;
    }
    let (place, other) = (dice.pick(&forms).clone(), dice.pick(&forms).clone());
    let (old, other) = (&source[place.clone()], &source[other]);
    let new = match dice.below(12) {
        0 => String::new(),
        1 => format!("{old} {other}"),
        2 => old.chars().take(dice.below(old.len())).collect(),
        3..6 => other.into(),
        6..9 => dice.pick(&ODDITIES.split('|').collect::<Vec<_>>()).to_string(),
        _ => dice.pick(&WRAPPERS.split('|').collect::<Vec<_>>()).replace('@', old),
    };
    source.replace_range(place, &new);
}

/// Each atom and each pair of brackets, near enough.
fn forms_in(source: &str, token: &Regex) -> Vec<Range<usize>> {
    let (mut forms, mut open) = (Vec::new(), Vec::new());
    for found in token.find_iter(source).filter(|found| !found.as_str().starts_with([';', '"'])) {
        match found.as_str() {
            "(" | "[" | "{" => open.push(found.start()),
            ")" | "]" | "}" => forms.extend(open.pop().map(|start| start..found.end())),
            _ => forms.push(found.range()),
        }
    }
    forms
}

struct Dice(Pcg32);

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.0.next_u32() as usize % limit
    }

    fn pick<'a, T>(&mut self, choices: &'a [T]) -> &'a T {
        &choices[self.below(choices.len())]
    }
}
