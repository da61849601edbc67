//! The studio's engine as a WebAssembly module, which `../src/engine/worker.ts` drives.
//!
//! The worker fills the `buffer` with a request and calls `answer`. All that comes back goes through `report`.

#![expect(unsafe_code, reason = "`extern` and `no_mangle` count, but there is no unsafe block")]

use std::cell::RefCell;
use std::sync::Arc;
use std::time::Duration;

use zlisp_compiler::Loader;
use zlisp_tools::studio::{Engine, Host};

const MANUAL: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/manual.rs"));

#[link(wasm_import_module = "worker")]
unsafe extern "C" {
    /// In milliseconds.
    safe fn now() -> f64;
    safe fn should_stop() -> bool;
    safe fn report(text: *const u8, length: usize);
}

thread_local! {
    static BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
    static ENGINE: RefCell<Engine> = RefCell::new(Engine::new(Arc::new(Worker)));
}

struct Worker;

/// Makes the buffer this long, and gives its address.
#[unsafe(no_mangle)]
extern "C" fn buffer(length: usize) -> *mut u8 {
    BUFFER.set(vec![0; length]);
    BUFFER.with_borrow_mut(|buffer| buffer.as_mut_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn answer() {
    ENGINE.with_borrow_mut(|engine| {
        Worker.report(&engine.answer(&String::from_utf8_lossy(&BUFFER.take())));
        engine.tidy();
    });
}

impl Host for Worker {
    fn libraries(&self) -> &dyn Loader {
        self
    }

    fn manual(&self) -> &[(&str, &str)] {
        MANUAL
    }

    fn now(&self) -> Duration {
        Duration::from_secs_f64(now() / 1000.0)
    }

    fn should_stop(&self) -> bool {
        should_stop()
    }

    fn report(&self, message: &str) {
        report(message.as_ptr(), message.len());
    }
}

impl Loader for Worker {
    fn library(&self, path: &str) -> Option<&str> {
        zlisp_stdlib::file(path)
    }

    fn file(&self, _: &str) -> Result<String, String> {
        Err("a worker has no files".into())
    }

    fn library_names(&self) -> Vec<String> {
        let names = zlisp_stdlib::files().filter_map(|file| file.0.strip_suffix(".zl"));
        names.filter(|name| !name.contains('/')).map(String::from).collect()
    }
}
