//! The terminal player, in a pseudo-terminal of 40 columns and 10 rows that tmux provides.

use std::fs;
use std::ops::Deref;

use libtest_mimic::Trial;
use support::terminal::{Terminal, eventually};
use support::{play, program};

use super::{Game, assert_has, test};

type Steps = fn(&Session);

pub fn trials() -> Vec<Trial> {
    let cases: [(&str, Steps); 8] = [
        ("wraps_by_display_width_and_again_on_resizing", wraps),
        ("shows_styles_and_colours", styles),
        ("pauses_for_more_and_scrolls_back", pauses),
        ("edits_and_recalls_lines", edits),
        ("reads_keys_and_runs_timers", keys),
        ("keeps_a_quotation_box_until_input", quotation),
        ("leaves_the_text_behind_on_quitting", quits),
        ("exits_when_the_terminal_closes", hangs_up),
    ];
    let mut trials: Vec<Trial> = cases
        .into_iter()
        .map(|(name, case)| test(&format!("terminal::{name}"), &["tmux"], move || case(&Session::new())))
        .collect();
    trials.push(test("terminal::plays_a_stage_in_real_time", &["tmux"], stage));
    trials.push(test("terminal::hides_no_text_under_the_status_line", &["tmux"], cleared_screen));
    let endings: [(&str, Steps, u8); 5] = [
        ("ctrl_c", |session| session.press(&["C-c"]), 0),
        ("ctrl_d", |session| session.press(&["C-d"]), 0),
        ("ctrl_c_while_busy", interrupt_busy, 0),
        ("a_signal", Session::terminate, 0),
        ("a_fault", |session| session.enter("fault"), 1),
    ];
    trials.extend(endings.map(|(name, end, status)| {
        test(&format!("terminal::is_restored_after_{name}"), &["tmux"], move || {
            let session = Session::new();
            end(&session);
            session.expect_restored(status);
        })
    }));
    trials
}

fn wraps(session: &Session) {
    session.enter("wrap");
    session.expect("A change of style inside a long\nunbreakable word.\n");
    session.expect("\n日本 日本 日本 日本 日本 日本 日本 日本\n日本 end\n");
    session.expect("\nFrench keeps a mark with the word:\n« oui » et non, comme toujours et\nencore ?\n");
    session.tmux(&["resize-window", "-x", "60", "-y", "12"]);
    session.expect("A change of style inside a long unbreakable word.\n");
    session.enter("");
    session.expect("60 columns");
}

fn styles(session: &Session) {
    session.enter("styles");
    session.expect("bold red");
    let coded = session.tmux(&["capture-pane", "-p", "-e"]);
    assert_has(&coded, "[1mbold");
    assert_has(&coded, "[38;5;1mred");
}

fn pauses(session: &Session) {
    session.enter("long");
    assert_has(&session.expect("line 7\n[MORE]"), "0 ticks\n> long\nline 1\n");
    session.press(&["Space"]);
    assert_has(&session.expect("line 15\n>"), "0 ticks\nline 8\n");
    session.press(&["PPage"]);
    session.expect("line 1\n");
}

fn edits(session: &Session) {
    session.press(&["bd junk", "C-w", "BSpace", "Left", "c", "Home", "é", "End", "!"]);
    session.expect("> ébcd!\n");
    session.press(&["Enter", "Up", "Left", "Left", "C-k"]);
    session.expect("> ébcd!\n5 letters\n> ébc\n");
    assert_eq!(session.tmux(&["display-message", "-p", "#{cursor_x},#{cursor_y}"]), "5,3\n");
}

fn keys(session: &Session) {
    session.enter("key");
    session.expect("Press.");
    session.press(&["Up"]);
    session.expect("key 129");
    session.enter("timer");
    assert_has(&session.expect("key 0"), "3 ticks");
}

fn stage() {
    let session = Session::playing("stage", "24");
    session.expect("Have    badge");
    session.press(&["u", "b"]);
    session.expect("Use badge with ...");
    session.press(&["a"]);
    session.expect("A lamp lights.");
    // No more keys are pressed, so only the clock can bring the rest.
    assert_has(&session.expect("You are on your way"), "See     amber lamp   reader");
}

fn cleared_screen() {
    let session = Session::playing("hints", "24");
    session.expect("Cellar");
    session.enter("hint");
    session.expect("The trapdoor");
    session.press(&["1"]);
    assert_has(&session.expect("Turns: 0"), "Look up.");
    session.enter("blank");
    session.expect("Nothing more.");
    assert_has(&session.expect("Turns: 1"), "A clean page.");
}

fn quotation(session: &Session) {
    session.enter("box");
    session.expect("a quotation");
    session.enter("abc");
    assert!(!session.expect("3 letters").contains("quotation"));
}

fn quits(session: &Session) {
    session.enter("quit");
    assert_has(&session.expect_restored(0), "> quit\nGoodbye.\n");
}

/// The script ignores the hang-up, so the player gets no signal and must notice for itself.
fn hangs_up(session: &Session) {
    session.tmux(&["kill-server"]);
    assert!(eventually(|| session.game.path("ended").exists()));
}

fn interrupt_busy(session: &Session) {
    session.enter("spin");
    session.expect("Spinning.");
    session.press(&["C-c"]);
}

/// A tmux server of the test's own, playing one of the stories.
struct Session {
    terminal: Terminal,
    game: Game,
}

const SCRIPT: &str = r#"
trap '' HUP
before=$(stty -g)
sh -c 'echo $$ > pid; exec "$0" run "$1"' "$0" "$1"
status=$?
: > ended
[ "$before" = "$(stty -g)" ] && echo "restored with status $status"
read -r wait
"#;

impl Session {
    fn new() -> Session {
        let session = Session::playing("screen", "10");
        session.expect("40 columns, 0 ticks\n>");
        session
    }

    fn playing(name: &str, rows: &str) -> Session {
        let game = Game::new(name, "z5");
        let (zlisp, story) = (env!("CARGO_BIN_EXE_zlisp"), format!("{name}.z5"));
        let terminal = Terminal::start(game.folder.path(), "40", rows, &["sh", "-c", SCRIPT, zlisp, &story]);
        Session { terminal, game }
    }

    fn terminate(&self) {
        let pid = fs::read_to_string(self.game.path("pid")).unwrap();
        play(program("sh").args(["-c", "kill $0", pid.trim()]), "");
    }

    #[track_caller]
    fn expect_restored(&self, status: u8) -> String {
        let screen = self.expect(&format!("restored with status {status}"));
        let modes = self.tmux(&["display-message", "-p", "#{alternate_on} #{cursor_flag} #{wrap_flag}"]);
        assert_eq!(modes, "0 1 1\n");
        screen
    }
}

impl Deref for Session {
    type Target = Terminal;

    fn deref(&self) -> &Terminal {
        &self.terminal
    }
}
