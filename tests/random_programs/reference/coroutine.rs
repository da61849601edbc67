//! Futures as coroutines. Only `yield` and `wait` ever pause one.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};

use super::World;
use super::value::{Outcome, Value, undefined};

pub type Coroutine<'a> = Pin<Box<dyn Future<Output = Outcome> + 'a>>;

/// Runs what has no right to pause.
pub fn finish<T>(future: impl Future<Output = Outcome<T>>) -> Outcome<T> {
    match pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(outcome) => outcome,
        Poll::Pending => undefined("a `yield` or a `wait` crosses a function"),
    }
}

impl World {
    /// What the coroutine hands over when it next pauses, or none if it ends.
    pub(super) fn resume(&self, coroutine: &mut Coroutine) -> Outcome<Option<Value>> {
        self.spend_fuel()?;
        match coroutine.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(outcome) => outcome.map(|_| None),
            Poll::Pending => Ok(self.handed.take()),
        }
    }

    pub(super) async fn pause(&self, value: Value) {
        self.handed.replace(Some(value));
        let mut has_paused = false;
        poll_fn(|_| if std::mem::replace(&mut has_paused, true) { Poll::Ready(()) } else { Poll::Pending })
            .await;
    }
}
