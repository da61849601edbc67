//! The schema as a tool wants it, that watches play change one value at a time.

use zlisp_zcode::object::{Layout, Link};

use super::schema::{Cell, Place, Schema, Size, Sort};
use super::scripts::SLOT_TOP;
use crate::graph::pairs;
use crate::kind::Kind;
use crate::meaning::{Class, Form, Meaning};

/// A global, a table, a flag or a field; or else `parent` or `running?`, which read as if they were fields.
pub struct Variable {
    pub name: String,
    /// Empty for the author's main file.
    pub module: String,
    /// What to call it between backquotes, if a macro made up its name.
    pub title: Option<String>,
    pub is_librarys: bool,
    pub is_table: bool,
    pub holds: Kind,
    /// The kind of its indices. None for a global.
    pub index: Option<Kind>,
    /// Where the value at each index is, if play can change it.
    pub cells: Vec<(u16, Bits)>,
    /// The two objects that each index stands for, in a table of pairs.
    pub pairs: Vec<(u16, u16)>,
    /// Whether each of those stands for both of its orders.
    pub is_symmetric: bool,
}

/// Where one value is in dynamic memory.
#[derive(Clone, Copy)]
pub struct Bits(Cell);

impl Bits {
    pub fn addresses(self) -> std::ops::Range<usize> {
        let start = usize::from(self.0.0);
        start..start + if self.0.1 == Size::Word { 2 } else { 1 }
    }

    pub fn read(self, memory: &[u8]) -> u16 {
        self.0.read(memory)
    }
}

impl Schema {
    pub fn variables(&self) -> Vec<Variable> {
        let mut variables = vec![self.holders(), self.running()];
        variables.extend(self.places.iter().map(variable));
        variables
    }

    fn holders(&self) -> Variable {
        let layout = Layout::of(self.version);
        let size = if self.version == 3 { Size::Byte } else { Size::Word };
        let mut cells = Vec::new();
        for object in 1..=self.parents.len() as u16 {
            let offset = layout.entry_offset(object) + layout.link_offset(Link::Parent);
            cells.push((object, Bits(Cell(self.object_table + offset as u16, size))));
        }
        of_core("parent", Kind::Object, Kind::Object, cells)
    }

    /// A script has a cell for each instance.
    fn running(&self) -> Variable {
        let top = |start: u16| Bits(Cell(start + SLOT_TOP as u16, Size::Word));
        let cells = self.slots.iter().map(|slot| (slot.script, top(slot.bytes.start))).collect();
        of_core("running?", Kind::Bool, Kind::Script, cells)
    }
}

fn of_core(name: &str, holds: Kind, index: Kind, cells: Vec<(u16, Bits)>) -> Variable {
    Variable {
        name: name.into(),
        module: "core".into(),
        title: None,
        is_librarys: true,
        is_table: false,
        holds,
        index: Some(index),
        cells,
        pairs: Vec::new(),
        is_symmetric: false,
    }
}

fn variable(place: &Place) -> Variable {
    let about = &place.about;
    Variable {
        name: about.name.text.clone(),
        module: about.name.module.clone(),
        title: about.title.clone(),
        is_librarys: about.is_librarys,
        is_table: about.sort == Sort::Table && about.pairs.is_none(),
        // Such elements as the count of a stack would be shown as what the rest are.
        holds: if about.heads.is_empty() { about.holds.kind } else { Kind::Any },
        index: (about.sort != Sort::Global).then(|| kind_of(about.index)),
        cells: about.indices.clone().filter_map(|index| Some((index, Bits(place.cell(index)?)))).collect(),
        is_symmetric: about.pairs.as_ref().is_some_and(|it| it.layout == pairs::Layout::Triangle),
        pairs: about
            .pairs
            .iter()
            .flat_map(|it| about.indices.clone().filter_map(|index| it.objects_at(index)))
            .collect(),
    }
}

fn kind_of(index: Meaning) -> Kind {
    let is_object = index.form == Form::Itself && index.classes().eq([Class::Object]);
    if is_object { Kind::Object } else { Kind::Int }
}
