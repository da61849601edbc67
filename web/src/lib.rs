//! The VM as a WebAssembly module, which `tools/src/publish/page/machine.js` drives.
//!
//! The module imports nothing. Numbers pass as arguments, and all else through one buffer: the host
//! calls `resize_buffer` and fills it, or reads what a call has left there.

#![expect(unsafe_code, reason = "`no_mangle` counts, but there is no unsafe block")]

mod report;

use std::cell::RefCell;

use zlisp_vm::{Key, Machine, Options, Stop, Story};

thread_local! {
    static MACHINE: RefCell<Option<Machine>> = const { RefCell::new(None) };
    static BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

#[unsafe(no_mangle)]
extern "C" fn resize_buffer(length: usize) {
    BUFFER.set(vec![0; length]);
}

#[unsafe(no_mangle)]
extern "C" fn buffer_address() -> *mut u8 {
    BUFFER.with_borrow_mut(|buffer| buffer.as_mut_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn buffer_length() -> usize {
    BUFFER.with_borrow(Vec::len)
}

/// Begins the story in the buffer. Leaves the reason if it cannot, and otherwise nothing.
#[unsafe(no_mangle)]
extern "C" fn start(seed: u32, columns: u8, rows: u8, timers: bool) {
    let mut options = Options::default();
    (options.seed, options.columns, options.rows) = (seed.into(), columns, rows);
    (options.colours, options.timers) = (true, timers);
    match Story::load(&BUFFER.take()) {
        Ok(story) => MACHINE.set(Some(Machine::new(&story, options))),
        Err(error) => BUFFER.set(error.to_string().into()),
    }
}

/// Leaves a report of the output, and of why the machine stopped.
#[unsafe(no_mangle)]
extern "C" fn run(budget: u32) {
    with_machine(|machine| BUFFER.set(report::of_run(machine, budget.into()).into()));
}

/// Leaves a report of the upper window.
#[unsafe(no_mangle)]
extern "C" fn screen() {
    with_machine(|machine| BUFFER.set(report::of_screen(machine.screen()).into()));
}

/// Leaves the file that the story is waiting to have saved.
#[unsafe(no_mangle)]
extern "C" fn file_to_save() {
    with_machine(|machine| match machine.run(0) {
        Ok(Stop::Save(_, file)) => BUFFER.set(file),
        _ => BUFFER.set(Vec::new()),
    });
}

/// Enters the line in the buffer.
#[unsafe(no_mangle)]
extern "C" fn finish_line(terminator: u32) {
    with_machine(|machine| machine.finish_line(&String::from_utf8_lossy(&BUFFER.take()), key(terminator)));
}

#[unsafe(no_mangle)]
extern "C" fn press_key(code: u32) {
    with_machine(|machine| machine.press_key(key(code)));
}

#[unsafe(no_mangle)]
extern "C" fn time_out() {
    with_machine(Machine::time_out);
}

#[unsafe(no_mangle)]
extern "C" fn finish_save(written: bool) {
    with_machine(|machine| machine.finish_save(written));
}

/// Restores the file in the buffer, if one was `found`. Leaves the reason if that fails.
#[unsafe(no_mangle)]
extern "C" fn finish_restore(found: bool) {
    let file = BUFFER.take();
    with_machine(|machine| {
        if let Err(error) = machine.finish_restore(found.then_some(&file)) {
            BUFFER.set(error.to_string().into());
        }
    });
}

#[unsafe(no_mangle)]
extern "C" fn resize(columns: u8, rows: u8) {
    with_machine(|machine| machine.resize(columns, rows));
}

fn with_machine(action: impl FnOnce(&mut Machine)) {
    MACHINE.with_borrow_mut(|machine| machine.as_mut().map(action));
}

/// The ZSCII codes of the keys that type nothing are all control characters in Unicode, so one
/// number serves for both.
fn key(code: u32) -> Key {
    let special = u8::try_from(code).ok().and_then(Key::with_code);
    special.unwrap_or(Key::Character(char::from_u32(code).unwrap_or('?')))
}
