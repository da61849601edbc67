//! UNDO is offered only where the interpreter has it.

use libtest_mimic::Failed;
use support::stories;
use zlisp_compiler::Target;
use zlisp_vm::{Machine, Options, Story};
use zlisp_zcode::header::{self, flags_2};

const GAME: &str = r#"(use adventure) (story "Undo" :start hall)
    (room hall "Hall" (instead :jump (finish! "Splat")))"#;

pub fn is_offered_only_if_it_works() -> Result<(), Failed> {
    let story = Story::load(&stories::build(GAME, stories::options(Target::Z5, false))?.bytes)?;
    // Some interpreters leave the header's flag set, and only refuse when they are asked to save.
    for (undo_levels, is_flag_set) in [(1, true), (0, false), (0, true)] {
        let mut options = Options::default();
        options.undo_levels = undo_levels;
        let mut machine = Machine::new(&story, options);
        if is_flag_set {
            machine.memory_mut()[header::FLAGS_2 + 1] |= flags_2::UNDO as u8;
        }
        machine.run(u64::MAX)?;
        let mut reply = |command| {
            machine.enter_line(command);
            machine.run(u64::MAX).map(|_| machine.take_text())
        };
        assert_eq!(reply("help")?.contains("UNDO"), is_flag_set);
        assert_eq!(reply("jump")?.contains("UNDO"), undo_levels > 0);
        assert_eq!(reply("undo")?.contains("can't undo"), undo_levels == 0);
    }
    Ok(())
}
