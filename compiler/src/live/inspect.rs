//! Values and objects of a running story, as an author would write them.

use zlisp_zcode::header;
use zlisp_zcode::object::Link;
use zlisp_zcode::text::Codec;

use super::Program;
use crate::kind::Kind;
use crate::state::read_link;

/// Tables may hold each other, so only so many elements are shown in all.
const MOST_ELEMENTS: usize = 200;

impl Program {
    /// Shows a value without running the story, whose whole memory is `memory`.
    pub fn describe(&self, kind: Kind, value: u16, memory: &[u8]) -> String {
        self.describe_within(kind, value, memory, &mut { MOST_ELEMENTS })
    }

    /// The name and value of each flag that an object has, and of each field that is not at its
    /// default or that the object's definition gives.
    pub fn describe_object(&self, object: u16, memory: &[u8]) -> Vec<(String, String)> {
        let parent = read_link(memory, header::field(memory, header::OBJECTS), object, Link::Parent);
        let parent = self.describe(Kind::Object, parent, memory);
        let mut entries = vec![("in".to_owned(), parent)];
        for flag in self.debug().flags.iter().filter(|flag| flag.get(memory, object) == Some(true)) {
            entries.push((flag.name.text.to_string(), "true".into()));
        }
        let fields =
            self.debug().fields.iter().zip(&self.graph().fields).zip(&self.lowered.outline.kinds.fields);
        for ((field, definition), held) in fields.filter(|((field, _), _)| &*field.name.module != "core") {
            let Some(value) = field.get(memory, object) else { continue };
            let is_given = definition.values.iter().any(|given| given.0.index() + 1 == usize::from(object));
            let is_library = self.sources().is_library(field.name.span.file);
            let is_changed = field.get(&self.story.bytes, object) != Some(value);
            if is_changed || !is_library && value != 0 || is_given && (value != 0 || !is_library) {
                entries.push((field.name.text.to_string(), self.describe(held.kind, value, memory)));
            }
        }
        entries
    }

    /// The kind of a table's elements. `lower` adds tables of its own after those of the source.
    fn table_kind(&self, index: usize) -> Kind {
        self.lowered.outline.kinds.tables.get(index).map_or(Kind::Any, |table| table.elements.kind)
    }

    fn describe_within(&self, kind: Kind, value: u16, memory: &[u8], room: &mut usize) -> String {
        let (debug, index) = (self.debug(), usize::from(value).wrapping_sub(1));
        let described = match kind {
            Kind::Int | Kind::Zero | Kind::Any => None,
            Kind::Bool => Some((value != 0).to_string()),
            _ if value == 0 => Some("nil".into()),
            Kind::Char => {
                Codec::of_story(memory).and_then(|codec| codec.character(value)).map(|it| match it {
                    ' ' => "#\\space".into(),
                    '\n' => "#\\newline".into(),
                    _ => format!("#\\{it}"),
                })
            }
            Kind::Symbol => debug.keywords.get(index).map(|name| format!(":{name}")),
            Kind::Object => debug.objects.get(index).map(|name| name.text.to_string()),
            Kind::Script => self.lowered.outline.scripts.get(index).map(|name| name.text.to_string()),
            Kind::Word => debug.words.get(&value).map(|text| format!("(word {})", quoted(text))),
            Kind::Text => debug.strings.get(&value).map(|text| quoted(text)).or_else(|| self.written(value)),
            Kind::Function => self.written(value),
            Kind::Table | Kind::Bytes => self.describe_table(value, memory, room),
            Kind::Never | Kind::Nil | Kind::Void => None,
        };
        described.unwrap_or_else(|| (value as i16).to_string())
    }

    /// A text with braces as it was written, or a function by name.
    fn written(&self, value: u16) -> Option<String> {
        let function = &self.graph().functions[self.addresses.position(|&it| it == Some(value))?];
        let written = self.sources().excerpt(function.name.span);
        Some(if written.starts_with('"') {
            written.split_whitespace().collect::<Vec<_>>().join(" ")
        } else if written.starts_with('(') {
            "#<function>".into()
        } else {
            format!("#<function {}>", function.name.text)
        })
    }

    fn describe_table(&self, address: u16, memory: &[u8], room: &mut usize) -> Option<String> {
        let tables =
            self.tables.iter().enumerate().filter_map(|(index, table)| Some((index, table.as_ref()?)));
        let (index, table) = tables.into_iter().find(|(_, table)| table.address == address)?;
        let mut elements = Vec::new();
        for value in (0..table.length).filter_map(|index| table.get(memory, index)) {
            if *room == 0 {
                elements.push("…".into());
                break;
            }
            *room -= 1;
            elements.push(self.describe_within(self.table_kind(index), value, memory, room));
        }
        Some(format!("[{}]", elements.join(" ")))
    }
}

/// A string literal that reads back as `text`.
pub fn quoted(text: &str) -> String {
    let escaped = text.replace('\\', "\\\\").replace('"', "\\\"").replace('{', "\\{").replace('\n', "\\n");
    format!("\"{escaped}\"")
}
