//! Describes each global, table, flag and field.

use std::ops::{Range, RangeInclusive};

use zlisp_zcode::header;

use super::Linked;
use super::names::Namer;
use crate::debug_map::{self, Support, Texts};
use crate::graph::pairs::Pairs;
use crate::graph::{self, FieldId, FlagId, GlobalId, ObjectId, TableId, Width};
use crate::kind::Kind;
use crate::meaning::{Class, Held, Meaning};
use crate::optimise::{Assumed, Rest, Values};
use crate::plan::storage::values_by_object;
use crate::runtime;
use crate::state::schema::{About, Allowed, Cell, Place, Size, Sort, Storage};
use crate::tree::Definition;

/// The rest of `core`'s variables describe the call stack, which is dropped, or the scripts, which
/// are carried apart.
pub(crate) fn is_of_play(module: &str, support: Option<Support>) -> bool {
    module != "core" || support == Some(Support::StatusLine)
}

impl Linked<'_> {
    pub(super) fn places(&self, namer: &Namer) -> Vec<Place> {
        let program = self.program;
        let support = runtime::support(&program.roles);
        let mut places = Vec::new();
        for id in self.outline.kinds.globals.indices() {
            if is_of_play(&program.globals[id].name.module, support.get(&Definition::Global(id)).copied()) {
                places.push(self.global(id, namer));
            }
        }
        for id in self.outline.kinds.tables.indices() {
            if program.tables[id].writable && !support.contains_key(&Definition::Table(id)) {
                places.push(self.table(id, namer));
            }
        }
        places.extend(
            program
                .flags
                .indices()
                .filter(|&id| !program.flags[id].is_derived())
                .map(|id| self.flag(id, namer)),
        );
        places.extend(program.fields.indices().map(|id| self.field(id, namer)));
        places
    }

    fn global(&self, id: GlobalId, namer: &Namer) -> Place {
        let global = &self.program.globals[id];
        let holds = self.outline.kinds.globals[id];
        let assumed = self.assumptions.globals.get(id);
        let kept = kept(&self.story.debug.globals, id.index(), |it| it.index);
        let storage = kept.map(|it| Storage::Row { first: Cell(it.address as u16, Size::Word), stride: 0 });
        Place {
            about: about(Sort::Global, &global.name, holds, 0..1, namer),
            first: vec![(1, kept.map_or_else(|| self.word(global.initial), |it| it.get(&self.story.bytes)))],
            storage: storage.unwrap_or_else(|| absent(assumed)),
            is_written: assumed.is_none_or(|it| it.is_written),
            allowed: self.allowed(assumed, kept.map(|it| it.texts), holds),
            fixed: Vec::new(),
        }
    }

    fn table(&self, id: TableId, namer: &Namer) -> Place {
        let table = &self.program.tables[id];
        let uses = &self.outline.kinds.tables[id];
        let assumed = self.assumptions.tables.get(id);
        if let Some(pairs) = &table.pairs {
            return self.pairs(id, pairs, namer);
        }
        let size = if table.width == Width::Byte { Size::Byte } else { Size::Word };
        let stride = table.width.size() as u16;
        let storage = self.tables[id].map(|address| Storage::Row { first: Cell(address, size), stride });
        let about = about(Sort::Table, &table.name, uses.elements, 0..table.length(), namer);
        Place {
            about: About { index: uses.index, heads: uses.heads.clone(), ..about },
            first: vec![(table.length(), Some(0))],
            storage: storage.unwrap_or_else(|| absent(assumed)),
            is_written: assumed.is_none_or(|it| it.is_written),
            allowed: self.allowed(assumed, None, uses.elements),
            fixed: Vec::new(),
        }
    }

    fn pairs(&self, id: TableId, pairs: &Pairs, namer: &Namer) -> Place {
        let table = &self.program.tables[id];
        let assumed = self.assumptions.tables.get(id);
        let about = about(Sort::Table, &table.name, Held::of(Kind::Bool), 0..pairs.count() as u16, namer);
        let bytes: Vec<u8> = table.contents.iter().map(|it| it.1.number().unwrap_or(0) as u8).collect();
        Place {
            first: runs(
                about.indices.clone().map(|index| Some(Cell::of_pair(pairs, 0, index)?.read(&bytes))),
            ),
            // The macro that makes one gives it the name that the author chose.
            about: About {
                name: namer.definition(&table.name),
                title: None,
                pairs: Some(pairs.clone()),
                ..about
            },
            storage: self.tables[id].map_or_else(|| absent(assumed), Storage::Pairs),
            is_written: assumed.is_none_or(|it| it.is_written),
            allowed: self.allowed(assumed, None, Held::of(Kind::Int)),
            fixed: Vec::new(),
        }
    }

    fn flag(&self, id: FlagId, namer: &Namer) -> Place {
        let flag = &self.program.flags[id];
        let assumed = self.assumptions.flags.get(id);
        let is_on =
            |object: u16| flag.holders.binary_search_by_key(&object, |it| it.index() as u16 + 1).is_ok();
        let is_written = assumed.is_none_or(|both| both.iter().any(|it| it.is_written));
        let storage = match kept(&self.story.debug.flags, id.index(), |it| it.index) {
            Some(kept) if self.is_dynamic(kept.first) => Storage::Row {
                first: Cell(kept.first as u16, Size::Bit(kept.mask)),
                stride: kept.stride as u16,
            },
            Some(_) => Storage::Scattered(Vec::new()),
            None if assumed.is_some() && is_written => Storage::Forgotten,
            None => Storage::Unused,
        };
        let is_fixed = |&object: &u16| {
            let others = assumed.and_then(|both| both[usize::from(!is_on(object))].values);
            let is_unseen = |(flag, seen): &(FlagId, Vec<ObjectId>)| {
                *flag == id && seen.binary_search(&ObjectId::from(usize::from(object) - 1)).is_err()
            };
            others.is_some_and(|objects| !objects.has_number(object as i16))
                || self.assumptions.screened.iter().any(is_unseen)
        };
        Place {
            about: self.of_objects(Sort::Flag, &flag.name, Held::of(Kind::Bool), namer),
            first: runs(self.objects().map(|object| Some(is_on(object).into()))),
            storage,
            is_written,
            allowed: Vec::new(),
            fixed: ranges(self.objects().filter(is_fixed)),
        }
    }

    fn field(&self, id: FieldId, namer: &Namer) -> Place {
        let field = &self.program.fields[id];
        let holds = self.outline.kinds.fields[id];
        let assumed = self.assumptions.fields.get(id);
        let kept = kept(&self.story.debug.fields, id.index(), |it| it.index);
        let first = match kept {
            Some(kept) => runs(self.objects().map(|object| kept.get(&self.story.bytes, object))),
            None => {
                runs(values_by_object(field, self.program.objects.len()).into_iter().map(|it| self.word(it)))
            }
        };
        Place {
            about: self.of_objects(Sort::Field, &field.name, holds, namer),
            first,
            storage: kept.map_or_else(|| absent(assumed), |kept| self.cells(kept)),
            is_written: assumed.is_none_or(|it| it.is_written),
            allowed: self.allowed(assumed, kept.map(|it| it.texts), holds),
            fixed: Vec::new(),
        }
    }

    fn cells(&self, field: &debug_map::Field) -> Storage {
        let mut cells = Vec::new();
        for object in self.objects() {
            if let Some((address, size)) = field.slot(&self.story.bytes, object)
                && self.is_dynamic(address)
            {
                cells.push((object, Cell(address as u16, if size == 1 { Size::Byte } else { Size::Word })));
            }
        }
        if let (None, Some(&(_, first))) = (field.property(), cells.first()) {
            return Storage::Row { first, stride: if first.1 == Size::Byte { 1 } else { 2 } };
        }
        // Objects may share a list of properties that the story never changes.
        cells.sort_by_key(|entry| entry.1.0);
        let alone = cells.chunk_by(|a, b| a.1 == b.1).filter(|sharers| sharers.len() == 1);
        let mut cells: Vec<_> = alone.map(|sharers| sharers[0]).collect();
        cells.sort_by_key(|entry| entry.0);
        Storage::Scattered(cells)
    }

    fn allowed(&self, assumed: Option<&Assumed>, texts: Option<Texts>, holds: Held) -> Vec<Allowed> {
        let mut allowed = Vec::new();
        if let Some(values) = assumed.and_then(|it| it.values).filter(|&values| values != Values::ANY) {
            allowed.push(self.within(values));
        }
        // The two sorts of text are printed by different instructions.
        match texts.filter(|_| holds.kind == Kind::Text) {
            Some(Texts::Strings) => allowed.push(Allowed { words: Vec::new(), classes: vec![Class::String] }),
            Some(Texts::Routines) => {
                allowed.push(Allowed { words: vec![0..=0], classes: vec![Class::Function] })
            }
            _ => {}
        }
        allowed
    }

    fn within(&self, values: Values) -> Allowed {
        let mut words = ranges(values.small_numbers().map(|number| number as u16));
        let classes = match values.rest() {
            Rest::Nothing => Vec::new(),
            Rest::Only(constant) => {
                words.extend(self.word(constant).map(|word| word..=word));
                Vec::new()
            }
            Rest::Strings => vec![Class::String],
            Rest::Functions => vec![Class::Function],
            Rest::AnyButZero => {
                words.push(1..=u16::MAX);
                Vec::new()
            }
        };
        Allowed { words, classes }
    }

    fn of_objects(&self, sort: Sort, name: &graph::Name, holds: Held, namer: &Namer) -> About {
        let about = about(sort, name, holds, self.objects(), namer);
        About { name: namer.definition(name), index: Meaning::of(Kind::Object), ..about }
    }

    fn objects(&self) -> Range<u16> {
        1..self.program.objects.len() as u16 + 1
    }

    fn is_dynamic(&self, address: usize) -> bool {
        address < usize::from(header::field(&self.story.bytes, header::STATIC_MEMORY))
    }
}

fn about(sort: Sort, name: &graph::Name, holds: Held, indices: Range<u16>, namer: &Namer) -> About {
    About {
        sort,
        name: namer.sited(name),
        title: namer.title(name),
        is_librarys: namer.is_librarys(name) || name.text.starts_with('%'),
        holds,
        indices,
        index: Meaning::NOTHING,
        heads: Vec::new(),
        pairs: None,
    }
}

/// The debug map's entry for a definition, if the story has it.
fn kept<T>(entries: &[T], index: usize, index_of: impl Fn(&T) -> usize) -> Option<&T> {
    Some(&entries[entries.binary_search_by_key(&index, index_of).ok()?])
}

fn absent(assumed: Option<&Assumed>) -> Storage {
    if assumed.is_some_and(|it| it.is_written) { Storage::Forgotten } else { Storage::Unused }
}

fn runs(values: impl Iterator<Item = Option<u16>>) -> Vec<(u16, Option<u16>)> {
    let values: Vec<_> = values.collect();
    values.chunk_by(|a, b| a == b).map(|run| (run.len() as u16, run[0])).collect()
}

/// `numbers` are in order.
fn ranges(numbers: impl Iterator<Item = u16>) -> Vec<RangeInclusive<u16>> {
    let numbers: Vec<_> = numbers.collect();
    numbers.chunk_by(|a, b| a + 1 == *b).map(|run| run[0]..=run[run.len() - 1]).collect()
}
