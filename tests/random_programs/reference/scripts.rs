//! The scheduler of scripts.

use std::rc::Rc;

use super::World;
use super::coroutine::Coroutine;
use super::value::{Exit, Outcome, Value, undefined};
use crate::random_programs::tree::Node;

/// Room for one instance of a script.
pub struct Slot {
    script: Rc<str>,
    /// The tick at which it goes on, or none if the slot is free.
    wakes_at: Option<i32>,
    /// Taken out while it runs.
    coroutine: Option<Coroutine<'static>>,
}

impl World {
    pub(super) fn add_slots(&self, script: &Node) {
        let instances = match script.items() {
            [_, _, _, key, count, ..] if key.name() == ":instances" => count.name().parse().unwrap(),
            _ => 1,
        };
        let slot = |_| Slot { script: script.items()[1].name().into(), wakes_at: None, coroutine: None };
        self.slots.borrow_mut().extend((0..instances).map(slot));
    }

    pub(super) fn schedule(self: &Rc<Self>, name: &str, args: &[Value]) -> Outcome {
        let (script, args) = match args {
            [] if self.running_slot.get().is_none() => return self.tick(),
            [Value::Named(script), args @ ..] => (script.clone(), args.to_vec()),
            _ => return undefined("a script is needed"),
        };
        let mut slots = self.slots.borrow_mut();
        let mut own = slots.iter_mut().filter(|slot| slot.script == script);
        match name {
            "running?" => Ok(Value::bool(own.any(|slot| slot.wakes_at.is_some()))),
            "start!" => {
                let Some(slot) = own.find(|slot| slot.wakes_at.is_none()) else { return Ok(Value::NIL) };
                let world = self.clone();
                slot.wakes_at = Some(self.ticks.get() + 1);
                slot.coroutine = Some(Box::pin(async move { world.call(&Value::Named(script), args).await }));
                Ok(Value::bool(true))
            }
            _ => {
                own.for_each(|slot| slot.wakes_at = None);
                let stops_itself = self.running_slot.get().is_some_and(|index| slots[index].script == script);
                if stops_itself { Err(Exit::Stopped) } else { Ok(Value::Void) }
            }
        }
    }

    fn tick(&self) -> Outcome {
        let (now, count) = (self.ticks.get() + 1, self.slots.borrow().len());
        self.ticks.set(now);
        for index in (0..count).filter(|&index| self.slots.borrow()[index].wakes_at == Some(now)) {
            let mut coroutine = self.slots.borrow_mut()[index].coroutine.take().unwrap();
            self.running_slot.set(Some(index));
            let wakes_at = match self.resume(&mut coroutine) {
                Ok(Some(ticks)) => Some(now + i32::from(ticks.word()?)),
                Ok(None) | Err(Exit::Stopped) => None,
                Err(Exit::Undefined(reason)) => return undefined(reason),
                Err(_) => return undefined("a throw leaves a script"),
            };
            self.running_slot.set(None);
            let slot = &mut self.slots.borrow_mut()[index];
            (slot.wakes_at, slot.coroutine) = (wakes_at, Some(coroutine));
        }
        Ok(Value::Void)
    }
}
