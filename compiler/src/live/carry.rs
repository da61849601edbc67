//! Moves the state of play from one build to the next, by name and by kind.
//!
//! Only what differs from the old story file has been changed by play. All else keeps the value
//! that the new source gives it.

use rustc_hash::FxHashMap;
use zlisp_zcode::header;
use zlisp_zcode::text::Codec;

use super::Program;
use super::pairing::{Identity, identity, pair};
use crate::debug_map::{Name, PartKind, Support};
use crate::kind::Kind;

pub(super) struct Carrier<'a> {
    pub old: &'a Program,
    pub new: &'a Program,
    /// The old story as play has left it.
    pub from: &'a [u8],
    /// The new story, as far as it has got.
    pub to: Vec<u8>,
    /// For each kind whose values differ between builds, from the old value to the new.
    values: FxHashMap<(Kind, u16), u16>,
    pub notes: Vec<String>,
}

/// The kinds whose values are addresses, and so are unlikely to be mistaken for numbers.
const ADDRESSES: [Kind; 3] = [Kind::Function, Kind::Table, Kind::Word];

impl Program {
    /// Writes into `fresh`, this story's dynamic memory, what play has changed in `old`, whose whole
    /// memory is `played`. Gives a sentence for each thing that could not be carried over.
    pub fn carry_over(&self, old: &Program, played: &[u8], fresh: &mut [u8]) -> Vec<String> {
        let (to, values) = (self.story.bytes.clone(), translations(old, self));
        let mut carrier = Carrier { old, new: self, from: played, to, values, notes: Vec::new() };
        carrier.globals();
        carrier.tables();
        carrier.flags();
        carrier.fields();
        carrier.forest();
        carrier.scripts();
        let end = fresh.len();
        fresh[header::SIZE..].copy_from_slice(&carrier.to[header::SIZE..end]);
        carrier.notes.dedup();
        carrier.notes
    }

    /// Dynamic memory without the scratch space that any code may write, so that two moments of play
    /// can be compared.
    pub fn state_of_play(&self, memory: &[u8]) -> Vec<u8> {
        let mut state = memory[..header::field(&self.story.bytes, header::STATIC_MEMORY).into()].to_vec();
        for part in self.debug().parts.iter().filter(|part| part.kind == PartKind::Globals) {
            state[part.address..][..part.size].fill(0);
        }
        for global in self.debug().globals.iter().filter(|global| is_of_play(&global.name, global.support)) {
            global.set(&mut state, global.get(memory).unwrap_or(0));
        }
        state
    }

    fn identity<'a>(&'a self, name: &'a Name) -> Identity<'a> {
        identity(self.sources(), &name.module, &name.text, name.span)
    }

    /// Each thing of a kind that the story has, with its value.
    fn things(&self, kind: Kind) -> Vec<(Identity<'_>, u16)> {
        let (debug, spelt) = (self.debug(), |text| ["", text, "", ""]);
        match kind {
            Kind::Object => debug.objects.iter().map(|name| self.identity(name)).zip(1..).collect(),
            Kind::Symbol => debug.keywords.iter().map(|name| spelt(&**name)).zip(1..).collect(),
            Kind::Script => {
                self.lowered.scripts.iter().map(|it| [&*it.module, &it.text, "", ""]).zip(1..).collect()
            }
            Kind::Word => debug.words.iter().map(|(&value, text)| (spelt(&**text), value)).collect(),
            Kind::Table => {
                self.tables.iter().flatten().map(|it| (self.identity(&it.name), it.address)).collect()
            }
            _ => {
                let functions = self.lowered.graph.functions.iter_enumerated();
                let functions = functions.filter_map(|(id, function)| {
                    let name = &function.name;
                    let value = self.addresses[id].filter(|_| self.lowered.has_value[id])?;
                    Some((identity(self.sources(), &name.module, &name.text, name.span), value))
                });
                let mut things: Vec<_> = functions.collect();
                things.extend(debug.strings.iter().map(|(&value, text)| (spelt(&**text), value)));
                things
            }
        }
    }
}

fn translations(old: &Program, new: &Program) -> FxHashMap<(Kind, u16), u16> {
    let mut values = FxHashMap::default();
    for kind in [Kind::Object, Kind::Symbol, Kind::Script].into_iter().chain(ADDRESSES) {
        let (old, old_values): (Vec<_>, Vec<_>) = old.things(kind).into_iter().unzip();
        let (new, new_values): (Vec<_>, Vec<_>) = new.things(kind).into_iter().unzip();
        let pairs = old_values.into_iter().zip(pair(&old, &new));
        values.extend(pairs.filter_map(|(value, index)| Some(((kind, value), new_values[index?]))));
    }
    values
}

impl<'a> Carrier<'a> {
    fn globals(&mut self) {
        let (old, new) = (self.old, self.new);
        let identities = |program: &'a Program| -> Vec<_> {
            let globals = program.debug().globals.iter().zip(&program.lowered.global_sites);
            globals
                .map(|(it, &site)| identity(program.sources(), &it.name.module, &it.name.text, site))
                .collect()
        };
        for (from, to) in found(pair(&identities(old), &identities(new))) {
            let (source, target) = (&old.debug().globals[from], &new.debug().globals[to]);
            if !is_of_play(&source.name, source.support) {
                continue;
            }
            let kinds = (old.lowered.kinds.globals[from], new.lowered.kinds.globals[to]);
            let Some(value) = self.change(|memory| source.get(memory)) else { continue };
            let outcome = self.translate(value, kinds).map(|value| target.set(&mut self.to, value));
            self.remark(&source.name, outcome, || source.name.text.to_string());
        }
    }

    fn tables(&mut self) {
        let (old, new) = (&self.old.debug().tables, &self.new.debug().tables);
        for (from, to) in self.pairs(old.iter().map(|it| &it.name), new.iter().map(|it| &it.name)) {
            let (source, target) = (&old[from], &new[to]);
            for index in (0..source.length).filter(|_| source.writable && source.support.is_none()) {
                let Some(value) = self.change(|memory| source.get(memory, index)) else {
                    continue;
                };
                let kinds = (self.old.table_kind(from), self.new.table_kind(to));
                let outcome =
                    self.translate(value, kinds).map(|value| target.set(&mut self.to, index, value));
                self.remark(&source.name, outcome, || format!("(at {} {index})", source.name.text));
            }
        }
    }

    fn flags(&mut self) {
        let (old, new) = (&self.old.debug().flags, &self.new.debug().flags);
        for (from, to) in self.pairs(old.iter().map(|it| &it.name), new.iter().map(|it| &it.name)) {
            for (object, successor) in self.objects() {
                if let Some(on) = self.change(|memory| old[from].get(memory, object)) {
                    new[to].set(&mut self.to, successor, on);
                }
            }
        }
    }

    fn fields(&mut self) {
        let (old, new) = (self.old.debug(), self.new.debug());
        for (from, to) in
            self.pairs(old.fields.iter().map(|it| &it.name), new.fields.iter().map(|it| &it.name))
        {
            let (source, target) = (&old.fields[from], &new.fields[to]);
            let kinds = (self.old.lowered.kinds.fields[from], self.new.lowered.kinds.fields[to]);
            for (object, successor) in self.objects() {
                let Some(value) = self.change(|memory| source.get(memory, object)) else {
                    continue;
                };
                let outcome =
                    self.translate(value, kinds).map(|value| target.set(&mut self.to, successor, value));
                self.note(outcome, &format!("({} {})", source.name.text, self.old.object_name(object)));
            }
        }
    }

    /// The old and the new number of each object that both builds have.
    pub fn objects(&self) -> Vec<(u16, u16)> {
        let objects = 1..=self.old.debug().objects.len() as u16;
        objects.filter_map(|object| Some((object, self.successor(Kind::Object, object)?))).collect()
    }

    pub fn successor(&self, kind: Kind, value: u16) -> Option<u16> {
        self.values.get(&(kind, value)).copied()
    }

    fn pairs(
        &self,
        old: impl Iterator<Item = &'a Name>,
        new: impl Iterator<Item = &'a Name>,
    ) -> Vec<(usize, usize)> {
        let old: Vec<_> = old.map(|name| self.old.identity(name)).collect();
        found(pair(&old, &new.map(|name| self.new.identity(name)).collect::<Vec<_>>()))
    }

    /// The value of a place, if play has changed it.
    fn change<T: PartialEq>(&self, read: impl Fn(&[u8]) -> Option<T>) -> Option<T> {
        read(self.from).filter(|value| Some(value) != read(&self.old.story.bytes).as_ref())
    }

    /// The new build's word for `value`, given the kind of its place in each build; or why not.
    pub fn translate(&self, value: u16, (old, new): (Kind, Kind)) -> Result<u16, String> {
        let number = |kind| if kind == Kind::Zero { Kind::Int } else { kind };
        let kind = match (number(old), number(new)) {
            _ if value == 0 => return Ok(0),
            (Kind::Any, kind) | (kind, Kind::Any) => kind,
            (old, new) if old == new => old,
            (old, _) => {
                return Err(format!("it held {}, but now holds {}", old.described(), new.described()));
            }
        };
        let gone = || format!("{} is no longer in the story", self.old.describe(kind, value, self.from));
        match kind {
            Kind::Object | Kind::Symbol | Kind::Script | Kind::Word => {
                self.successor(kind, value).ok_or_else(gone)
            }
            Kind::Function | Kind::Text => self.successor(Kind::Function, value).ok_or_else(gone),
            Kind::Table | Kind::Bytes => self.successor(Kind::Table, value).ok_or_else(gone),
            Kind::Char => {
                let character = Codec::of_story(self.from).and_then(|codec| codec.character(value));
                let code = character.and_then(|it| Codec::of_story(&self.to)?.zscii(it));
                code.map(u16::from).ok_or_else(gone)
            }
            Kind::Any => self.guess(value),
            _ => Ok(value),
        }
    }

    fn guess(&self, value: u16) -> Result<u16, String> {
        if let Some(address) = ADDRESSES.into_iter().find_map(|kind| self.successor(kind, value)) {
            return Ok(address);
        }
        let may_have_moved = |kind| self.successor(kind, value).is_some_and(|successor| successor != value);
        if [Kind::Object, Kind::Symbol].into_iter().any(may_have_moved) {
            return Err(format!(
                "it holds values of several kinds, so there is no telling what {value} meant"
            ));
        }
        Ok(value)
    }

    /// A library's own scratch space is no concern of the author's.
    fn remark(&mut self, name: &Name, outcome: Result<bool, String>, place: impl FnOnce() -> String) {
        if outcome != Ok(true) && !self.old.sources().is_library(name.span.file) {
            self.note(outcome, &place());
        }
    }

    fn note(&mut self, outcome: Result<bool, String>, place: &str) {
        let reason = match outcome {
            Ok(true) => return,
            Ok(false) => "the new story has no room for it".into(),
            Err(reason) => reason,
        };
        self.notes.push(format!("`{place}` was not carried over: {reason}"));
    }
}

/// The rest of `core`'s variables describe the call stack, which is dropped, or the scripts, which
/// are carried apart.
fn is_of_play(name: &Name, support: Option<Support>) -> bool {
    &*name.module != "core" || support == Some(Support::StatusLine)
}

fn found(pairs: Vec<Option<usize>>) -> Vec<(usize, usize)> {
    pairs.into_iter().enumerate().filter_map(|(from, to)| Some((from, to?))).collect()
}
