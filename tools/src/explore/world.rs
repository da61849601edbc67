//! What the compiler knows of a game's world, and how to read that world from memory.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use zlisp_compiler::debug_map::Flag;
use zlisp_compiler::index::{Datum, Index, Referent, Registry, Shape};
use zlisp_compiler::{DebugMap, Span};
use zlisp_vm::Story;
use zlisp_zcode::object::{Layout, Link};
use zlisp_zcode::{Instruction, header, word_at};

use crate::model::records::on_one_line;

/// An object's number, or 0 for none.
pub type Object = u16;

pub struct World<'a> {
    pub story: &'a Story,
    pub map: &'a DebugMap,
    pub index: &'a Index,
    /// The record of each room and thing in the library's `definitions`.
    pub records: BTreeMap<Object, &'a Datum>,
    pub player: Variable,
    pub here: Variable,
    pub score: Variable,
    pub ending: Variable,
    pub won: Variable,
    pub unwinnable: Variable,
    pub cutscenes: Variable,
    /// `action`, `noun`, `second`, `direction` and `number`.
    pub action_variables: [Variable; 5],
    pub layout: Layout,
    /// By object number.
    names: Vec<String>,
    flags: FxHashMap<&'a str, &'a Flag>,
    /// The libraries' names that the author's files use, each with whether some use is not as a `:key`.
    mentions: BTreeMap<&'a str, bool>,
    /// The objects that the author's files refer to, other than where they are made.
    mentioned_objects: BTreeSet<Object>,
}

/// A global. One that the story does not have reads as 0.
#[derive(Clone, Copy)]
pub struct Variable(pub Option<usize>);

/// The forms through which a rule can see things that it does not name.
const WALKS: &str = "child sibling children descendants post-order leaves siblings objects roots in-scope \
                     move-all! flatten-into! reverse-children! sort-children! full? capacity zop";

/// The forms that depend on the order of what a holder holds, and those that do if given a walk.
const LINKS: &str = "child sibling";
const PICKS: &str = "first last nth find take drop take-while drop-while position enumerate zip";

pub const DIRECTIONS: [&str; 12] = [
    "north",
    "south",
    "east",
    "west",
    "northeast",
    "northwest",
    "southeast",
    "southwest",
    "up",
    "down",
    "inside",
    "outside",
];

impl<'a> World<'a> {
    pub fn new(story: &'a Story, map: &'a DebugMap, index: &'a Index) -> World<'a> {
        let variable = |name| Variable(map.global("world", name).map(|global| global.address));
        let numbered = |record: &'a Datum| Some((object_named(index, record.get("id")?)?, record));
        let (mut mentions, mut mentioned_objects) = (BTreeMap::new(), BTreeSet::new());
        let is_library = |span: Span| index.sources.is_library(span.file);
        for reference in index.references.iter().filter(|it| !is_library(it.span)) {
            let Referent::Definition(id) = reference.target else { continue };
            let (definition, span) = (&index.definitions[id], reference.span);
            mentioned_objects.extend(definition.object.filter(|_| definition.span != Some(span)));
            if definition.span.is_none_or(is_library) {
                let is_key = index.sources.text(span.file)[..span.start as usize].ends_with(':');
                *mentions.entry(definition.name.as_str()).or_default() |= !is_key;
            }
        }
        let own_flags =
            map.flags.iter().filter(|flag| is_library(flag.name.span) || &*flag.name.module == "world");
        let records: BTreeMap<_, _> =
            index.registry("world", "definitions").iter().filter_map(numbered).collect();
        let names = (1..).zip(&map.objects).map(|(object, identifier)| {
            let name = records.get(&object).and_then(|record| record.get("name")).map(strings_in);
            name.filter(|name| !name.is_empty()).unwrap_or_else(|| identifier.text.to_string())
        });
        World {
            names: std::iter::once(String::new()).chain(names).collect(),
            story,
            map,
            index,
            records,
            player: variable("player"),
            here: variable("here"),
            score: variable("score"),
            ending: variable("ending"),
            won: variable("won?"),
            unwinnable: variable("unwinnable?"),
            cutscenes: Variable(map.global("stage", "cutscenes").map(|global| global.address)),
            action_variables: ["action", "noun", "second", "direction", "number"].map(variable),
            layout: Layout::of(story.version()),
            flags: own_flags.map(|flag| (&*flag.name.text, flag)).collect(),
            mentions,
            mentioned_objects,
        }
    }

    /// A registry of any library module.
    pub fn registry(&self, name: &str) -> &'a [Datum] {
        let is_named =
            |it: &&Registry| it.name == name && ["world", "library", "stage"].contains(&&*it.module);
        let found = self.index.registries.iter().find(is_named);
        found.map_or(&[], |registry| &registry.entries)
    }

    /// Whether the author's files use any of the libraries' `names`, which spaces separate.
    pub fn mentions(&self, names: &str) -> bool {
        names.split_whitespace().any(|name| self.mentions.contains_key(name))
    }

    pub fn mentions_outside_keys(&self, name: &str) -> bool {
        self.mentions.get(name) == Some(&true)
    }

    pub fn mentions_object(&self, object: Object) -> bool {
        self.mentioned_objects.contains(&object)
    }

    /// Whether the order of what `holder` holds is taken to matter.
    pub fn counts_order_in(&self, holder: Object) -> bool {
        let is_furniture = self.is_a(holder, "container") || self.is_a(holder, "supporter");
        self.mentions(LINKS) || is_furniture && self.has_walks() && self.mentions(PICKS)
    }

    /// The name of the library file that a span is in.
    pub fn library_file(&self, span: Span) -> Option<&'a str> {
        self.index.sources.is_library(span.file).then(|| self.index.sources.name(span.file))
    }

    /// A global of any library.
    pub fn global(&self, name: &str) -> Variable {
        let found = self
            .map
            .globals
            .iter()
            .find(|it| &*it.name.text == name && self.library_file(it.name.span).is_some());
        Variable(found.map(|global| global.address))
    }

    /// How instructions refer to a global, unless it is one of those that did not fit among the machine's.
    pub fn variable(&self, global: Variable) -> Option<zlisp_zcode::Variable> {
        let index = global.0?.checked_sub(self.story.address_in_header(header::GLOBALS))? / 2;
        u8::try_from(index + 16).ok().map(zlisp_zcode::Variable)
    }

    pub fn instructions(&self) -> impl Iterator<Item = Instruction> {
        let decode = |address| Instruction::decode(self.story.bytes(), address, self.story.version()).ok();
        self.map.instruction_addresses().filter_map(decode)
    }

    pub fn has_walks(&self) -> bool {
        self.mentions(WALKS)
    }

    pub fn is_authors(&self, datum: &Datum) -> bool {
        !self.index.sources.is_library(datum.span.file)
    }

    pub fn objects(&self) -> impl Iterator<Item = Object> + use<> {
        1..=self.map.objects.len() as Object
    }

    pub fn is_a(&self, object: Object, kind: &str) -> bool {
        let kinds = self.records.get(&object).and_then(|record| record.get("kinds"));
        kinds.is_some_and(|kinds| kinds.items().iter().any(|it| it.as_str() == Some(kind)))
    }

    /// The printed name without whatever is in braces, or else the identifier.
    pub fn name(&self, object: Object) -> String {
        self.names.get(usize::from(object)).cloned().unwrap_or_default()
    }

    /// One of the library's flags.
    pub fn is(&self, memory: &[u8], object: Object, flag: &str) -> bool {
        self.flags.get(flag).and_then(|flag| flag.get(memory, object)).unwrap_or(false)
    }

    /// The number of one of the library's flags, if it is one of the machine's attributes.
    pub fn attribute(&self, flag: &str) -> Option<u16> {
        self.flags.get(flag)?.attribute(self.story.bytes())
    }

    /// The printed name, and the identifier too if another object has that name.
    pub fn unique_name(&self, object: Object) -> String {
        let name = &self.names[usize::from(object)];
        match self.names.iter().filter(|other| *other == name).count() {
            1 => name.clone(),
            _ => format!("{name} ({})", self.map.objects[usize::from(object) - 1].text),
        }
    }

    /// The words that name an object to the parser, or nothing if it has none.
    pub fn typed_name(&self, object: Object) -> String {
        let Some(record) = self.records.get(&object) else {
            return if self.map.object("world", "yourself") == Some(object) {
                "me".into()
            } else {
                String::new()
            };
        };
        let words =
            |record: &Datum| option(record, "words").map(strings_in).unwrap_or_default().to_lowercase();
        let name = record.get("name").map(strings_in).unwrap_or_default();
        // Things with one name may still be told apart by their other words, if they can ever meet.
        let stays = |it| {
            self.is(self.story.bytes(), it, "fixed?") && !self.is_a(it, "backdrop") && !self.is_a(it, "door")
        };
        let place = |it| self.parent(self.story.bytes(), it);
        let namesakes = self.records.iter().filter(|(other, _)| {
            **other != object
                && self.names[usize::from(**other)] == name
                && !(stays(object) && stays(**other) && place(object) != place(**other))
        });
        let (own, shared) = (words(record), namesakes.map(|(_, other)| words(other)).collect::<Vec<_>>());
        let is_distinct =
            |word: &&str| !shared.iter().any(|words| words.split(' ').any(|other| other == *word));
        let extra = own.split(' ').find(is_distinct).filter(|_| name.is_empty() || !shared.is_empty());
        let typed = format!("{} {}", extra.unwrap_or_default(), name.to_lowercase());
        let words = typed.split_whitespace().map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
        words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
    }

    /// The address of an object's entry, which begins with its attributes.
    pub fn entry(&self, object: Object) -> usize {
        self.story.address_in_header(header::OBJECTS) + self.layout.entry_offset(object)
    }

    /// The address of a link. A checked story is of version 5 or 8, so a link is a word.
    pub fn link_address(&self, object: Object, link: Link) -> usize {
        self.entry(object) + self.layout.link_offset(link)
    }

    pub fn link(&self, memory: &[u8], object: Object, link: Link) -> Object {
        if object == 0 { 0 } else { word_at(memory, self.link_address(object, link)).unwrap_or(0) }
    }

    pub fn parent(&self, memory: &[u8], object: Object) -> Object {
        self.link(memory, object, Link::Parent)
    }

    pub fn children(&self, memory: &[u8], holder: Object) -> impl Iterator<Item = Object> {
        self.chain(memory, self.link(memory, holder, Link::Child), Link::Sibling)
    }

    pub fn ancestors(&self, memory: &[u8], object: Object) -> impl Iterator<Item = Object> {
        self.chain(memory, self.parent(memory, object), Link::Parent)
    }

    fn chain(&self, memory: &[u8], first: Object, link: Link) -> impl Iterator<Item = Object> {
        let all = std::iter::successors(Some(first), move |&object| Some(self.link(memory, object, link)));
        all.take_while(|&object| object != 0).take(self.map.objects.len())
    }
}

impl Variable {
    pub fn get(self, memory: &[u8]) -> u16 {
        self.0.and_then(|address| word_at(memory, address)).unwrap_or(0)
    }
}

pub fn object_named(index: &Index, form: &Datum) -> Option<Object> {
    index.definitions[form.definition()?].object
}

/// The last value that a record's `:options` give for a key.
pub fn option<'a>(record: &'a Datum, key: &str) -> Option<&'a Datum> {
    options(record).filter(|option| option.0 == key).last().map(|option| option.1)
}

pub fn options(record: &Datum) -> impl Iterator<Item = (&str, &Datum)> {
    let pairs = list(record, "options");
    pairs.iter().filter_map(|pair| Some((pair.items().first()?.as_str()?, pair.items().get(1)?)))
}

/// The elements of a record's list.
pub fn list<'a>(record: &'a Datum, key: &str) -> &'a [Datum] {
    record.get(key).map_or(&[], Datum::items)
}

pub fn is_true(datum: Option<&Datum>) -> bool {
    datum.is_some_and(|datum| !matches!(datum.shape, Shape::Nil | Shape::Bool(false)))
}

/// The forms in brackets, or else the form alone.
pub fn alternatives(form: &Datum) -> &[Datum] {
    if let Shape::Brackets(forms) = &form.shape { forms } else { std::slice::from_ref(form) }
}

/// All the strings inside a form, with single spaces between their words.
pub fn strings_in(form: &Datum) -> String {
    let parts = match &form.shape {
        Shape::String(text) => vec![text.clone()],
        _ => form.items().iter().map(strings_in).collect(),
    };
    on_one_line(&parts.join(" "))
}
