use std::fs;

use libtest_mimic::Trial;
use support::{dfrotz, play, program, squeeze};

use super::{Game, assert_has, test};

const SAVE: &str = "add\nadd\ntake\nsave\ngame.qzl\n";
const RESTORE: &str = "restore\ngame.qzl\n";
const RESTORED: &str =
    "Saved or restored. 30 from the frames. The tally is 2, and the brass lamp is in nothing.";

pub fn trials() -> Vec<Trial> {
    let mut trials = vec![
        test("files::a_failed_restore_says_why_and_changes_nothing", &[], failed_restore),
        test("files::a_failed_save_says_why_and_harms_nothing", &[], failed_save),
        test("files::transcripts_and_recorded_commands", &[], transcripts),
        test("files::a_cutscene_saved_on_dfrotz_goes_on", &["dfrotz"], cutscene),
    ];
    for target in ["z3", "z5", "z8"] {
        let name = |what| format!("files::{target}_saves_{what}");
        trials.push(test(&name("pass_ckifzs"), &["ckifzs"], move || pass_checker(target)));
        trials.push(test(&name("cross_with_dfrotz"), &["dfrotz"], move || cross(target)));
    }
    trials
}

fn pass_checker(target: &str) {
    let game = Game::new("tally", target);
    game.play(SAVE);
    assert_has(&play(program("ckifzs").arg(game.path("game.qzl")), ""), "Save file is valid.");
}

fn cross(target: &str) {
    let game = Game::new("tally", target);
    let in_dfrotz = |input| play(dfrotz(&game.story).current_dir(&game.folder), input);
    game.play(SAVE);
    assert_has(&squeeze(&in_dfrotz(RESTORE)), RESTORED);
    fs::remove_file(game.path("game.qzl")).unwrap();
    in_dfrotz(SAVE);
    assert_has(&squeeze(&game.play(RESTORE)), RESTORED);
}

fn cutscene() {
    let game = Game::new("stage", "z5");
    let before = play(dfrotz(&game.story).current_dir(&game.folder), "ubazs\ngame.qzl\n");
    assert!(before.contains("Here it comes.") && !before.contains("on your way"), "{before}");
    assert_has(&game.play("r\ngame.qzl\nz\nz\n"), "Restored.\n\n*** You are on your way");
}

fn failed_restore() {
    let (game, other) = (Game::new("tally", "z5"), Game::new("tally", "z3"));
    other.play(SAVE);
    fs::copy(other.path("game.qzl"), game.path("other.qzl")).unwrap();
    for (name, reason) in
        [("other.qzl", "saved from another story"), ("tally.z5", "not a saved game"), ("none", "")]
    {
        let text = game.play(&format!("add\nrestore\n{name}\n"));
        assert_has(&text, &format!("[Cannot restore {name}: "));
        assert_has(&text, reason);
        assert_has(&text, "Not restored.\nThe tally is 1,");
    }
}

fn failed_save() {
    let game = Game::new("tally", "z5");
    let story = fs::read(&game.story).unwrap();
    for name in ["tally.z5", "no/such/folder.qzl", "."] {
        let text = game.play(&format!("save\n{name}\n"));
        assert_has(&text, &format!("[Cannot save to {name}: "));
        assert_has(&text, "Not saved.");
    }
    assert_eq!(fs::read(&game.story).unwrap(), story);
    assert_eq!(fs::read_dir(&game.folder).unwrap().count(), 1);
}

fn transcripts() {
    let game = Game::new("tally", "z5");
    game.play("script\n\nrecord\nadd\n\nadd\n");
    assert_has(&fs::read_to_string(game.path("tally.txt")).unwrap(), "> add\nThe tally is 1,");
    assert_eq!(fs::read_to_string(game.path("tally.rec")).unwrap(), "add\nadd\n");
    assert_has(&game.play("replay\n\nadd\n"), "The tally is 3,");
}
