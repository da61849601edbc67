//! The functions of the compile-time Lisp, each with its documentation.

mod advice;
mod exploring;
mod forms;
mod languages;
mod lists;
mod maps;
mod numbers;
mod searches;
mod strings;

use std::borrow::Cow;
use std::rc::Rc;

use super::evaluate::FUEL_PER_ALLOCATION;
use crate::expand::list::List;
use crate::expand::map::Key;
use crate::expand::value::{Data, Value, deeper};
use crate::expand::{Expander, Failed, Fallible};

/// The most elements in a list, or bytes in a string.
const MAX_LENGTH: usize = 1_000_000;
/// How deep the key of a map, or something to be sorted, may nest.
const MAX_KEY_NESTING: usize = 100;

type Run = fn(&mut Expander, &[Value]) -> Fallible<Value>;

pub(crate) struct Builtin {
    name: &'static str,
    pub usage: &'static str,
    pub doc: &'static str,
    pub(super) arity: (usize, usize),
    pub(super) run: Run,
}

/// The usage gives the arity: `[x]` may be left out, and `x…` stands for any number.
const fn builtin(usage: &'static str, doc: &'static str, run: Run) -> Builtin {
    let (bytes, mut at, mut least, mut most) = (usage.as_bytes(), 0, 0, 0);
    while bytes[at] != b' ' && bytes[at] != b')' {
        at += 1;
    }
    let name = usage.split_at(at).0.split_at(1).1;
    while at < bytes.len() {
        if bytes[at] == b' ' {
            least += (bytes[at + 1] != b'[') as usize;
            most += 1;
        } else if bytes[at] == "…".as_bytes()[0] {
            return Builtin { name, usage, doc, arity: (least - 1, usize::MAX), run };
        }
        at += 1;
    }
    Builtin { name, usage, doc, arity: (least, most), run }
}

impl Builtin {
    /// Each topic, with its functions.
    pub fn groups() -> [(&'static str, &'static [Builtin]); 7] {
        [
            ("Numbers", numbers::ALL),
            ("Lists", lists::ALL),
            ("Maps", maps::ALL),
            ("Strings", strings::ALL),
            ("Kinds of form", forms::KINDS),
            ("Names", forms::NAMES),
            ("The build", forms::BUILD),
        ]
    }

    pub fn all() -> impl Iterator<Item = &'static Builtin> {
        Self::groups().into_iter().flat_map(|(_, builtins)| builtins)
    }

    /// They work as the others do, but no manual, completion or suggestion shows them.
    pub fn unlisted() -> impl Iterator<Item = &'static Builtin> {
        exploring::ALL.iter().chain(advice::ALL).chain(searches::ALL).chain(languages::ALL)
    }

    pub fn name(&self) -> &'static str {
        self.name
    }

    pub(super) fn named(name: &str) -> &'static Builtin {
        Self::all().find(|it| it.name == name).expect("the compiler asks only for functions that exist")
    }

    pub(super) fn accepts(&self, count: usize) -> bool {
        self.arity.0 <= count && count <= self.arity.1
    }
}

/// Taking arguments apart, and making results. Whatever takes time or memory spends fuel.
impl Expander<'_> {
    #[cold]
    pub(super) fn wrong(&mut self, wanted: &str, value: &Value) -> Failed {
        let shown = match value.data {
            Data::Nil | Data::Bool(_) | Data::Closure(_) | Data::Builtin(_) => String::new(),
            _ => format!(", `{}`", self.show(value)),
        };
        self.fault(format!("expected {wanted}, but got {}{shown}", value.description()))
    }

    fn nothing(&self) -> Value {
        self.made(Data::Nil)
    }

    fn maybe(&self, value: Option<Value>) -> Fallible<Value> {
        Ok(value.unwrap_or_else(|| self.nothing()))
    }

    fn truth(&self, truth: bool) -> Fallible<Value> {
        Ok(self.made(Data::Bool(truth)))
    }

    fn counted(&self, count: usize) -> Value {
        self.made(Data::Int(count as i64))
    }

    #[inline]
    fn int(&mut self, value: &Value) -> Fallible<i64> {
        if let Data::Int(number) = value.data { Ok(number) } else { Err(self.wrong("a number", value)) }
    }

    /// A negative count is none.
    fn count(&mut self, value: &Value) -> Fallible<usize> {
        Ok(usize::try_from(self.int(value)?.max(0)).unwrap_or(usize::MAX))
    }

    fn str(&mut self, value: &Value) -> Fallible<Rc<str>> {
        let Data::String(string) = &value.data else { return Err(self.wrong("a string", value)) };
        self.spend(string.len() / 4)?;
        Ok(string.clone())
    }

    #[inline]
    fn check_length(&mut self, length: usize) -> Fallible<()> {
        if length <= MAX_LENGTH { Ok(()) } else { Err(self.too_long()) }
    }

    #[cold]
    fn too_long(&mut self) -> Failed {
        let error = self.fault_here("this makes a list or a string that is too long");
        self.halt(error.note(format!("the limit is {MAX_LENGTH}; is something doubling each time round?")))
    }

    pub(super) fn list_of(&mut self, items: Vec<Value>) -> Fallible<Value> {
        self.pay_for_list(items.len())?;
        Ok(self.made(Data::List(items.into())))
    }

    pub(super) fn copy_of(&mut self, items: &[Value]) -> Fallible<Value> {
        self.pay_for_list(items.len())?;
        Ok(self.made(Data::List(items.into())))
    }

    fn copy_of_both(&mut self, front: &[Value], back: &[Value]) -> Fallible<Value> {
        self.pay_for_list(front.len() + back.len())?;
        Ok(self.made(Data::List(List::of(front.iter().chain(back).cloned()))))
    }

    #[inline]
    fn pay_for_list(&mut self, length: usize) -> Fallible<()> {
        self.check_length(length)?;
        self.spend(FUEL_PER_ALLOCATION + 2 * length)
    }

    /// The elements of anything that can be walked. They may not be in one piece yet.
    #[inline]
    fn elements(&mut self, value: &Value) -> Fallible<List> {
        match &value.data {
            Data::List(list) | Data::Brackets(list) => Ok(list.clone()),
            _ => self.elements_of_other(value),
        }
    }

    #[inline(never)]
    fn elements_of_other(&mut self, value: &Value) -> Fallible<List> {
        let items: Vec<Value> = match &value.data {
            Data::Nil => Vec::new(),
            Data::String(string) => string.chars().map(|it| value.origin.holding(Data::Char(it))).collect(),
            Data::Map(map) => {
                self.spend(map.len() * 2 * FUEL_PER_ALLOCATION)?;
                map.entries()
                    .map(|(key, value)| {
                        self.made(Data::Brackets(List::of([key.clone(), value.clone()].into_iter())))
                    })
                    .collect()
            }
            _ => return Err(self.wrong("a list", value)),
        };
        self.spend(2 * items.len())?;
        Ok(items.into())
    }

    /// The elements of anything that can be walked, paid for being read as a slice.
    #[inline]
    pub(super) fn sequence(&mut self, value: &Value) -> Fallible<List> {
        let list = self.elements(value)?;
        self.spend(list.cost_to_read())?;
        Ok(list)
    }

    /// As `sequence`, for a loop that is too tight to count references in.
    #[inline(always)]
    fn borrowed_sequence<'v>(&mut self, value: &'v Value) -> Fallible<Cow<'v, List>> {
        match &value.data {
            Data::List(list) | Data::Brackets(list) if list.cost_to_read() == 0 => Ok(Cow::Borrowed(list)),
            _ => self.sequence(value).map(Cow::Owned),
        }
    }

    pub(super) fn extend(&mut self, items: &mut Vec<Value>, more: &Value) -> Fallible<()> {
        let more = self.borrowed_sequence(more)?;
        self.check_length(items.len() + more.len())?;
        self.spend(2 * more.len())?;
        items.extend_from_slice(more.as_slice());
        Ok(())
    }

    /// A text made of strings and forms, which is a plain string if they are all strings.
    pub(super) fn text_of(&mut self, parts: &[Value]) -> Fallible<Data> {
        let mut flat = Vec::with_capacity(parts.len());
        for part in parts {
            match &part.data {
                Data::Text(inner) => self.extend(&mut flat, &self.made(Data::List(inner.clone())))?,
                _ => flat.push(part.clone()),
            }
        }
        if flat.iter().all(|part| part.string().is_some()) {
            return Ok(strings::concatenate(self, "", &flat)?.data);
        }
        Ok(Data::Text(flat.into()))
    }

    /// Symbols are equal if they are spelt alike, and a list is equal to the same in brackets.
    #[inline]
    pub(super) fn equal(&mut self, left: &Value, right: &Value) -> Fallible<bool> {
        self.spend(1)?;
        left.same_atom(right).map_or_else(|| self.equal_in_full(left, right), Ok)
    }

    fn equal_in_full(&mut self, left: &Value, right: &Value) -> Fallible<bool> {
        Ok(match (&left.data, &right.data) {
            (Data::Bool(left), Data::Bool(right)) => left == right,
            (Data::String(left), Data::String(right)) => {
                self.spend(left.len() / 64)?;
                left == right
            }
            (Data::List(left) | Data::Brackets(left), Data::List(right) | Data::Brackets(right))
            | (Data::Text(left), Data::Text(right)) => {
                if left.len() != right.len() {
                    return Ok(false);
                }
                self.spend(left.cost_to_read() + right.cost_to_read())?;
                for (left, right) in left.as_slice().iter().zip(right.as_slice()) {
                    self.spend(1)?;
                    if !left
                        .same_atom(right)
                        .map_or_else(|| deeper(|| self.equal_in_full(left, right)), Ok)?
                    {
                        return Ok(false);
                    }
                }
                true
            }
            (Data::Map(_), Data::Map(_))
            | (
                Data::Closure(_) | Data::Builtin(_) | Data::Registry(_),
                Data::Closure(_) | Data::Builtin(_) | Data::Registry(_),
            ) => self.hashed(left)? == self.hashed(right)?,
            _ => false,
        })
    }

    fn hashed(&mut self, value: &Value) -> Fallible<Key> {
        self.hashed_at(value, 0)
    }

    fn hashed_at(&mut self, value: &Value, depth: usize) -> Fallible<Key> {
        self.spend(4)?;
        if depth > MAX_KEY_NESTING {
            return Err(self.fault(format!("a key may nest only {MAX_KEY_NESTING} deep")));
        }
        let mut inner = |value: &Value| match value.data {
            Data::List(_) | Data::Brackets(_) | Data::Text(_) | Data::Map(_) => {
                deeper(|| self.hashed_at(value, depth + 1))
            }
            _ => self.hashed_at(value, depth + 1),
        };
        Ok(match &value.data {
            Data::List(list) | Data::Brackets(list) => {
                Key::List(list.as_slice().iter().map(inner).collect::<Fallible<_>>()?)
            }
            Data::Text(list) => Key::Text(list.as_slice().iter().map(inner).collect::<Fallible<_>>()?),
            Data::Map(map) => {
                let entries = map.entries().map(|(key, value)| Ok((inner(key)?, inner(value)?)));
                let mut entries: Vec<_> = entries.collect::<Fallible<_>>()?;
                entries.sort();
                Key::Map(entries)
            }
            Data::Nil | Data::Cell(_) => Key::Nil,
            Data::Bool(truth) => Key::Bool(*truth),
            Data::Int(number) => Key::Int(*number),
            Data::Char(character) => Key::Char(*character),
            Data::String(_) => Key::String(self.str(value)?),
            Data::Keyword(name) => Key::Keyword(self.symbols[*name].clone()),
            Data::Symbol(name) => Key::Symbol(self.symbols[*name].clone()),
            Data::Registry(registry) => Key::Other(registry.index()),
            Data::Closure(closure) => Key::Other(Rc::as_ptr(closure).addr()),
            Data::Builtin(builtin) => Key::Other(std::ptr::from_ref(*builtin).addr()),
        })
    }
}
