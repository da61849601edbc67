//! What the manual promises of iterators and scripts: constant space, linear size, portable saves.

use std::fs;

use libtest_mimic::{Failed, Trial};
use support::squeeze;
use support::stories::{TARGETS, build, options, play};
use zlisp_compiler::Target;

use super::programs::{HIDE, each};

type Formula = fn(i32) -> i32;

/// Each with how many objects of a chain of `n` it leaves out.
const WALKS: [(&str, Formula); 7] = [
    ("(descendants o0)", |_| 1),
    ("(descendants o0 (fn [o] (hide 1)))", |_| 1),
    ("(post-order o0)", |_| 1),
    ("(leaves o0)", |n| n - 1),
    ("(ancestors deepest)", |_| 1),
    ("(flat-map children (objects))", |_| 1),
    ("(chain (roots) (filter (fn [o] (within? o o0)) (objects)))", |_| 0),
];

pub fn trials() -> Vec<Trial> {
    let mut trials = vec![
        Trial::test("a chain of adaptors grows in step with its length", adaptors),
        Trial::test("nesting is refused past its limit", nesting),
    ];
    for (walk, left_out) in WALKS {
        trials.push(Trial::test(format!("{walk} takes constant stack"), move || {
            constant_stack(walk, left_out)
        }));
    }
    for target in TARGETS {
        let name = format!("a script saved on dfrotz goes on here, {target:?}");
        trials.push(support::trial(name, &["dfrotz"], move || saved_in_mid_script(target)));
    }
    trials
}

fn constant_stack(walk: &str, left_out: fn(i32) -> i32) -> Result<(), Failed> {
    for checked in [false, true] {
        let peak = |length: i32| -> Result<usize, Failed> {
            let source = format!(
                "{HIDE} (defobject o0 \"\") {} (defconst deepest o{})
                 (defn main [] (print (count {walk})) (flatten-into! o0 o0) (print \" \" (count (children o0))))",
                each(1..length, |o| format!("(defobject o{o} \"\" :in o{})", o - 1)),
                length - 1,
            );
            let played = play(&build(&source, options(Target::Z5, checked))?.bytes, [])?;
            assert_eq!(played.text, format!("{} {}", length - left_out(length), length - 1));
            Ok(played.machine.peak_stack())
        };
        assert_eq!(peak(3)?, peak(1000)?, "checked: {checked}");
    }
    Ok(())
}

fn adaptors() -> Result<(), Failed> {
    // Each round puts two numbers in front, and takes them off again.
    const ROUND: &str = "(map (fn [x] (+ x (hide 1)))) (filter hide) (chain (range 0 2)) (drop 2) (take 9)
                         (zip-with + (from 0)) (flat-map (fn [x] (range x (+ x 1)))) (take-while hide)";
    let size = |rounds: i32| -> Result<usize, Failed> {
        let source = format!(
            "{HIDE} (defn main [] (->> (range 0 (hide 3)) {} (sum) (print)))",
            ROUND.repeat(rounds as usize)
        );
        let story = build(&source, options(Target::Z5, false))?.bytes;
        assert_eq!(play(&story, [])?.text, (3 + 6 * rounds).to_string());
        Ok(story.len())
    };
    let [short, middling, long] = [size(8)?, size(16)?, size(24)?];
    assert!(4 * (long - middling) <= 5 * (middling - short), "{short}, {middling} and {long} bytes");
    Ok(())
}

fn nesting() -> Result<(), Failed> {
    let source = |depth| {
        format!("{HIDE} (defn main [] (print {}0{}))", "(+ (hide 1) ".repeat(depth), ")".repeat(depth))
    };
    assert_eq!(play(&build(&source(3990), options(Target::Z5, false))?.bytes, [])?.text, "3990");
    let report = build(&source(4001), options(Target::Z5, false)).err().ok_or("the story was built")?;
    assert!(report.starts_with("error: this form is nested too deeply"));
    Ok(())
}

/// Two instances are inside a walk, a cursor and a called script when the game is saved.
const PATROL: &str = r#"
    (use screen)
    (defobject keep "keep") (defobject hall "hall" :in keep) (defobject vault "vault" :in hall)
    (defobject yard "yard" :in keep)
    (defscript linger [ticks] (wait ticks) (* ticks 10))
    (defscript patrol [guard pace] :instances 2
      (let [steps (cursor (from 1))]
        (for [place (descendants keep)]
          (advance! steps)
          (println guard (current steps) " " place)
          (let [rest (linger pace)] (println guard " after " rest)))))
    (defn main []
      (start! patrol "a" 1) (start! patrol "b" 2)
      (while (running? patrol)
        (case (read-key)
          [#\s (zop save)]
          [#\r (zop restore)]
          [#\q (return)]
          [else (tick!)])))"#;

fn saved_in_mid_script(target: Target) -> Result<(), Failed> {
    let folder = tempfile::tempdir()?;
    let story = folder.path().join(format!("patrol.z{}", target.version()));
    fs::write(&story, build(PATROL, options(target, false))?.bytes)?;
    let before = support::play(support::dfrotz(&story).current_dir(&folder), "t\nt\ns\ngame.qzl\nq\n");
    assert!(before.contains("a2 vault") && !before.contains("b2"), "{before}");
    let input = format!("r\ngame.qzl\n{}", "t\n".repeat(5));
    let after = support::play(support::zlisp().arg("run").arg(&story).current_dir(&folder), input);
    let lines: Vec<_> = after.lines().filter(|line| line.starts_with(['a', 'b'])).collect();
    assert_eq!(
        squeeze(&lines.join(", ")),
        "a after 10, a3 yard, b after 20, b2 vault, a after 10, b after 20, b3 yard, b after 20"
    );
    Ok(())
}
