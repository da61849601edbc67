//! Sources, adaptors, consumers and cursors.

use std::rc::Rc;

use super::World;
use super::coroutine::Coroutine;
use super::value::{Outcome, Scope, Value, undefined};

pub const ITERATORS: &str = "range from items map filter reject take drop take-while drop-while chain flat-map \
                             zip-with children descendants post-order leaves ancestors siblings objects roots";

pub enum Cursor {
    /// With the element that it has reached, if any.
    Paused(Coroutine<'static>, Option<Value>),
    Ended,
    /// It is being advanced, or a throw left it while it was.
    Running,
}

impl World {
    /// A fresh run of an iterator.
    pub(super) fn begin(self: &Rc<Self>, iterator: &Value) -> Coroutine<'static> {
        let (world, iterator) = (self.clone(), iterator.clone());
        Box::pin(async move {
            let Value::Iterator(name, args) = iterator else { return undefined("an iterator is needed") };
            match world.definition(&name) {
                Some(own) => world.run(&own.items()[2..], args, &Scope::default()).await,
                None => world.produce(&name, &args).await.map(|()| Value::Void),
            }
        })
    }

    async fn produce(self: &Rc<Self>, name: &str, args: &[Value]) -> Outcome<()> {
        match (name, args) {
            ("range", [low, high, step @ ..]) => {
                let step = i32::from(step.first().map_or(Ok(1), Value::word)?);
                let (mut n, high) = (i32::from(low.word()?), i32::from(high.word()?));
                while (high - n).signum() == step.signum() {
                    self.pause(Value::Word(n as i16)).await;
                    n += step;
                }
            }
            ("from", [first]) => {
                for n in i32::from(first.word()?).. {
                    self.pause(Value::Word(n as i16)).await;
                }
            }
            ("items", [table]) => {
                let elements = &table.as_table()?.elements;
                let length = elements.borrow().len();
                for index in 0..length {
                    let element = elements.borrow()[index];
                    self.pause(Value::Word(element)).await;
                }
            }
            ("chain", [first, second]) => {
                self.begin(first).await?;
                self.begin(second).await?;
            }
            ("take", [count, source]) => {
                let mut source = self.begin(source);
                for _ in 0..count.word()? {
                    let Some(element) = self.resume(&mut source)? else { break };
                    self.pause(element).await;
                }
            }
            ("zip-with", [function, left, right]) => {
                let (mut left, mut right) = (self.begin(left), self.begin(right));
                while let Some(a) = self.resume(&mut left)?
                    && let Some(b) = self.resume(&mut right)?
                {
                    self.pause(self.apply(function, vec![a, b])?).await;
                }
            }
            (_, [first, source @ Value::Iterator(..)]) => self.adapt(name, first, source).await?,
            _ => self.walk(name, args).await?,
        }
        Ok(())
    }

    async fn adapt(self: &Rc<Self>, name: &str, first: &Value, source: &Value) -> Outcome<()> {
        let (mut source, mut seen, mut has_yielded) = (self.begin(source), 0, false);
        while let Some(element) = self.resume(&mut source)? {
            seen += 1;
            let result = || self.apply(first, vec![element.clone()]);
            match name {
                "map" => self.pause(result()?).await,
                "flat-map" => drop(self.begin(&result()?).await?),
                "filter" if !result()?.is_true() => {}
                "reject" if result()?.is_true() => {}
                "drop" if seen <= first.word()? => {}
                "drop-while" if !has_yielded && result()?.is_true() => {}
                "take-while" if !result()?.is_true() => break,
                _ => {
                    has_yielded = true;
                    self.pause(element).await;
                }
            }
        }
        Ok(())
    }

    pub(super) fn consume(self: &Rc<Self>, name: &str, args: &[Value], source: &Value) -> Outcome {
        let mut result = match (name, args) {
            ("nth", [index]) if index.word()? < 0 => return Ok(Value::NIL),
            ("fold", [_, initial]) => initial.clone(),
            _ => Value::bool(matches!(name, "all?" | "empty?")),
        };
        let (mut source, mut index, mut best) = (self.begin(source), 0, 0);
        while let Some(element) = self.resume(&mut source)? {
            let measure = || self.apply(&args[0], vec![element.clone()]);
            match name {
                "first" | "pick" => return Ok(element),
                "nth" if index == args[0].word()? => return Ok(element),
                "find" if measure()?.is_true() => return Ok(element),
                "any?" if measure()?.is_true() => return Ok(Value::bool(true)),
                "all?" if !measure()?.is_true() => return Ok(Value::NIL),
                "nth" | "find" | "any?" | "all?" => {}
                "empty?" => return Ok(Value::NIL),
                "only" if index > 0 => return Ok(Value::NIL),
                "only" | "last" => result = element,
                "count" => result = Value::Word(index + 1),
                "sum" => result = Value::Word(result.word()?.wrapping_add(element.word()?)),
                "fold" => result = self.apply(&args[0], vec![result, element])?,
                "min-by" | "max-by" => {
                    let this = measure()?.word()?;
                    if index == 0 || if name == "min-by" { this < best } else { this > best } {
                        (best, result) = (this, element);
                    }
                }
                _ => return undefined(format!("`{name}` is no consumer")),
            }
            index += 1;
        }
        Ok(result)
    }

    pub(super) fn print_list(self: &Rc<Self>, args: &[Value], kind: &str) -> Outcome {
        let (mut source, mut elements) = (self.begin(&args[0]), Vec::new());
        while let Some(element) = self.resume(&mut source)? {
            elements.push(args.get(1).map_or(Ok(element.clone()), |show| self.apply(show, vec![element]))?);
        }
        for (index, element) in elements.iter().enumerate() {
            if index > 0 {
                self.write(if index + 1 == elements.len() { " and " } else { ", " });
            }
            self.print(element, kind)?;
        }
        self.write(if elements.is_empty() { "nothing" } else { "" });
        Ok(Value::Void)
    }

    pub(super) fn use_cursor(self: &Rc<Self>, name: &str, value: &Value) -> Outcome {
        let Value::Cursor(cursor) = value else {
            return Ok(Value::Cursor(Rc::new(Cursor::Paused(self.begin(value), None).into())));
        };
        let (state, result) = match (name, cursor.replace(Cursor::Running)) {
            ("current", Cursor::Paused(run, Some(element))) => {
                (Cursor::Paused(run, Some(element.clone())), element)
            }
            ("advance!", Cursor::Paused(mut run, _)) => match self.resume(&mut run)? {
                Some(element) => (Cursor::Paused(run, Some(element)), Value::bool(true)),
                None => (Cursor::Ended, Value::NIL),
            },
            ("advance!", Cursor::Ended) => (Cursor::Ended, Value::NIL),
            _ => return undefined("a cursor is at no element"),
        };
        cursor.replace(state);
        Ok(result)
    }
}
