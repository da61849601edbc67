//! The objects and variables of a story's world, and how to read them from its memory.

use anyhow::{Context, Result};
use zlisp_compiler::DebugMap;
use zlisp_compiler::debug_map::{Flag, Global};
use zlisp_compiler::index::{Datum, Index, Shape, Sort};
use zlisp_vm::Story;
use zlisp_zcode::object::{Layout, Link};
use zlisp_zcode::{Instruction, header, word_at};

use super::contract::Contract;
use super::records::{Registry, has_flag, is_a, on_one_line, records};

/// An object's number, or 0 for none.
pub type Object = u16;

pub struct World<'a> {
    pub story: &'a Story,
    pub map: &'a DebugMap,
    pub player: Variable,
    pub room: Variable,
    /// Which ending the game has come to, from 1.
    pub ending: Variable,
    pub won: Variable,
    pub score: Option<Variable>,
    /// Not 0 once the author has said that a dead end is meant.
    pub unwinnable: Option<Variable>,
    /// Not 0 while the player has no control.
    pub cutscene: Option<Variable>,
    /// Those variables of the action under way that the story has.
    pub action: Vec<Variable>,
    pub number: NumberUse,
    visited: Option<&'a Flag>,
    fixed: Option<&'a Flag>,
    layout: Layout,
    /// By object number.
    descriptions: Vec<Description>,
}

/// A global, by the address of its word.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Variable(pub usize);

/// Where the story keeps the number in a command.
#[derive(Clone, Copy)]
pub enum NumberUse {
    In(Variable),
    /// No code reads it.
    Unread,
    Undeclared,
}

#[derive(Default)]
struct Description {
    name: String,
    /// None for an object that the world has no record of.
    kind: Option<ObjectKind>,
    is_plural: bool,
    is_supporter: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ObjectKind {
    Room,
    Person,
    Thing,
}

impl<'a> World<'a> {
    pub(super) fn new(story: &'a Story, map: &'a DebugMap, contract: Contract) -> Result<World<'a>> {
        // The compiler leaves out a variable that no code uses.
        let if_used = |role: &str| -> Result<Vec<Variable>> {
            let mut variables = Vec::new();
            for value in contract.values(role) {
                variables.extend(global(map, contract, role, value)?.map(|it| Variable(it.address)));
            }
            Ok(variables)
        };
        let required = |role: &str| -> Result<Variable> {
            let found = global(map, contract, role, contract.required(role)?)?;
            Ok(Variable(
                found.with_context(|| format!("the story lacks the variable for `:{role}`"))?.address,
            ))
        };
        let optional = |role: &str| contract.has(role).then(|| required(role)).transpose();
        let flag_for =
            |role: &str| contract.values(role).pop().map_or(Ok(None), |it| flag(map, contract, role, it));
        Ok(World {
            story,
            map,
            player: required("player")?,
            room: required("room")?,
            ending: required("ending")?,
            won: required("won")?,
            score: optional("score")?,
            unwinnable: optional("unwinnable")?,
            cutscene: optional("cutscene")?,
            action: if_used("action")?,
            number: match if_used("number")?.pop() {
                Some(variable) => NumberUse::In(variable),
                None if contract.has("number") => NumberUse::Unread,
                None => NumberUse::Undeclared,
            },
            visited: flag_for("visited")?,
            fixed: flag_for("fixed")?,
            layout: Layout::of(story.version()),
            descriptions: descriptions(map, contract),
        })
    }

    /// The variables that say where play has got to. The explorer reads them, though the story may not.
    pub fn standing(&self) -> Vec<Variable> {
        let mut variables = vec![self.player, self.room, self.ending, self.won];
        variables.extend([self.unwinnable, self.cutscene].into_iter().flatten());
        variables
    }

    pub fn objects(&self) -> impl Iterator<Item = Object> + use<> {
        1..=self.map.objects.len() as Object
    }

    pub fn kind(&self, object: Object) -> Option<ObjectKind> {
        self.descriptions.get(usize::from(object))?.kind
    }

    pub fn objects_of_kind(&self, kind: ObjectKind) -> Vec<Object> {
        self.objects().filter(|&object| self.kind(object) == Some(kind)).collect()
    }

    /// The printed name without whatever is in braces, or else the identifier.
    pub fn name(&self, object: Object) -> &str {
        self.descriptions.get(usize::from(object)).map_or("", |it| &it.name)
    }

    pub fn is_supporter(&self, object: Object) -> bool {
        self.descriptions.get(usize::from(object)).is_some_and(|it| it.is_supporter)
    }

    pub fn is_plural(&self, object: Object) -> bool {
        self.descriptions.get(usize::from(object)).is_some_and(|it| it.is_plural)
    }

    /// 0 in a story that keeps none.
    pub fn score(&self, memory: &[u8]) -> i16 {
        self.score.map_or(0, |score| score.get(memory) as i16)
    }

    /// False in a story that keeps no track of it.
    pub fn is_visited(&self, memory: &[u8], room: Object) -> bool {
        self.visited.and_then(|flag| flag.get(memory, room)) == Some(true)
    }

    pub fn is_fixed(&self, memory: &[u8], thing: Object) -> bool {
        self.fixed.and_then(|flag| flag.get(memory, thing)) == Some(true)
    }

    pub fn instructions(&self) -> impl Iterator<Item = Instruction> {
        let decode = |address| Instruction::decode(self.story.bytes(), address, self.story.version()).ok();
        self.map.instruction_addresses().filter_map(decode)
    }

    /// How instructions refer to a global, unless it is one of those that did not fit among the machine's.
    pub fn in_instructions(&self, variable: Variable) -> Option<zlisp_zcode::Variable> {
        let index = variable.0.checked_sub(self.story.address_in_header(header::GLOBALS))? / 2;
        u8::try_from(index + 16).ok().map(zlisp_zcode::Variable)
    }

    /// The address of an object's entry, which begins with its attributes.
    pub fn entry(&self, object: Object) -> usize {
        self.story.address_in_header(header::OBJECTS) + self.layout.entry_offset(object)
    }

    /// The address of a link. The explorer's story is of version 5 or 8, so a link is a word.
    pub fn link_address(&self, object: Object, link: Link) -> usize {
        self.entry(object) + self.layout.link_offset(link)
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

    pub fn is_within(&self, memory: &[u8], object: Object, holder: Object) -> bool {
        self.ancestors(memory, object).any(|outer| outer == holder)
    }

    fn link(&self, memory: &[u8], object: Object, link: Link) -> Object {
        if object == 0 { 0 } else { word_at(memory, self.link_address(object, link)).unwrap_or(0) }
    }

    fn chain(&self, memory: &[u8], first: Object, link: Link) -> impl Iterator<Item = Object> {
        let all = std::iter::successors(Some(first), move |&object| Some(self.link(memory, object, link)));
        all.take_while(|&object| object != 0).take(self.map.objects.len())
    }
}

impl Variable {
    pub fn get(self, memory: &[u8]) -> u16 {
        u16::from_be_bytes([memory[self.0], memory[self.0 + 1]])
    }

    pub fn is_set(self, memory: &[u8]) -> bool {
        self.get(memory) != 0
    }
}

/// The player and the player's room, as far as the story keeps them.
pub fn whereabouts(map: &DebugMap, index: &Index, memory: &[u8]) -> [Option<Object>; 2] {
    let contract = Contract::of(index);
    ["player", "room"].map(|role| {
        let variable = global(map, contract, role, contract.required(role).ok()?).ok()??;
        Some(Variable(variable.address).get(memory)).filter(|&object| object != 0)
    })
}

fn global<'a>(
    map: &'a DebugMap,
    contract: Contract,
    role: &str,
    value: &Datum,
) -> Result<Option<&'a Global>> {
    let definition = contract.definition(role, value, &[Sort::Global])?;
    Ok(map.global(&definition.module, &definition.name))
}

pub(super) fn flag<'a>(
    map: &'a DebugMap,
    contract: Contract,
    role: &str,
    value: &Datum,
) -> Result<Option<&'a Flag>> {
    let definition = contract.definition(role, value, &[Sort::Attribute])?;
    Ok(map.flag(&definition.module, &definition.name))
}

/// The objects that fill a role.
pub(super) fn objects(contract: Contract, role: &str) -> Result<Vec<Object>> {
    let mut objects = Vec::new();
    for value in contract.values(role) {
        objects.extend(contract.definition(role, value, &[Sort::Object])?.object);
    }
    Ok(objects)
}

fn descriptions(map: &DebugMap, contract: Contract) -> Vec<Description> {
    let mut descriptions = vec![Description::default()];
    descriptions.extend(
        map.objects.iter().map(|id| Description { name: id.text.to_string(), ..Description::default() }),
    );
    for record in records(contract.index, Registry::Things) {
        let definition = record.get("id").and_then(Datum::definition);
        let Some(object) = definition.and_then(|id| contract.index.definitions[id].object) else { continue };
        let description = &mut descriptions[usize::from(object)];
        description.kind = Some(match (is_a(record, "room"), is_a(record, "person")) {
            (true, _) => ObjectKind::Room,
            (_, true) => ObjectKind::Person,
            _ => ObjectKind::Thing,
        });
        description.is_plural = has_flag(record, "plural?");
        description.is_supporter = is_a(record, "supporter") || has_flag(record, "supporter?");
        if let Some(name) = record.get("name").map(strings_in).filter(|name| !name.is_empty()) {
            description.name = name;
        }
    }
    descriptions
}

/// All the strings inside a form, with single spaces between their words.
fn strings_in(form: &Datum) -> String {
    let parts = match &form.shape {
        Shape::String(text) => vec![text.clone()],
        _ => form.items().iter().map(strings_in).collect(),
    };
    on_one_line(&parts.join(" "))
}
