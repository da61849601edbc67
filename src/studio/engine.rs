//! An engine for each socket, in threads of its own. It ends when the socket does.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::response::Response;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use zlisp_compiler::Loader;
use zlisp_tools::studio::{Engine, Host};

use super::folder::LARGEST_FILE;
use crate::environment::{self, Disk};

const MANUAL: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/manual.rs"));
/// Room for a cover and the last release, in base 64.
const LARGEST_MESSAGE: usize = 4 * LARGEST_FILE;

struct Link {
    started: Instant,
    should_stop: Arc<AtomicBool>,
    to_page: UnboundedSender<String>,
}

pub async fn connect(upgrade: WebSocketUpgrade) -> Response {
    upgrade.max_frame_size(LARGEST_MESSAGE).max_message_size(LARGEST_MESSAGE).on_upgrade(relay)
}

async fn relay(mut socket: WebSocket) {
    let should_stop = Arc::new(AtomicBool::new(false));
    let (to_engine, requests) = mpsc::channel();
    let (to_page, mut answers) = unbounded_channel();
    let link = Link { started: Instant::now(), should_stop: should_stop.clone(), to_page };
    thread::spawn(move || environment::compiling_threads().map(|pool| pool.install(|| work(link, requests))));
    loop {
        tokio::select! {
            message = socket.recv() => match message {
                Some(Ok(Message::Text(text))) if text == "stop" => should_stop.store(true, Ordering::Relaxed),
                Some(Ok(Message::Text(text))) => {
                    should_stop.store(false, Ordering::Relaxed);
                    _ = to_engine.send(text.to_string());
                }
                Some(Ok(_)) => {}
                _ => break,
            },
            // There are no more once the engine has panicked. The page then starts another.
            answer = answers.recv() => match answer {
                Some(answer) => _ = socket.send(Message::text(answer)).await,
                None => break,
            },
        }
    }
    should_stop.store(true, Ordering::Relaxed);
}

fn work(link: Link, requests: mpsc::Receiver<String>) {
    let link = Arc::new(link);
    let mut engine = Engine::new(link.clone());
    for request in requests {
        link.report(&engine.answer(&request));
        engine.tidy();
    }
}

impl Host for Link {
    fn libraries(&self) -> &dyn Loader {
        &Disk
    }

    fn manual(&self) -> &[(&str, &str)] {
        MANUAL
    }

    fn now(&self) -> Duration {
        self.started.elapsed()
    }

    fn should_stop(&self) -> bool {
        self.should_stop.load(Ordering::Relaxed)
    }

    fn report(&self, message: &str) {
        _ = self.to_page.send(message.into());
    }
}
