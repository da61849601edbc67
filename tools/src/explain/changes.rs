//! The values that an author can name, and noticing when one changes.

use std::rc::Rc;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};
use zlisp_compiler::Kind;
use zlisp_compiler::index::{Definition, Index, Sort};
use zlisp_compiler::live::Program;
use zlisp_compiler::state::{Bits, Variable};

use super::Explainer;
use crate::model::notes::{Prominence, prominences};

/// A global, a table, a flag or a field; or `parent`, or `running?`.
pub struct Watched {
    pub name: String,
    /// Empty for the author's main file.
    module: String,
    /// How it is spoken of, if a macro made up its name.
    title: Option<String>,
    is_table: bool,
    holds: Kind,
    pub index: Option<Kind>,
    /// What each index stands for, in a relation.
    pairs: Vec<(u16, u16)>,
    is_symmetric: bool,
}

/// Its values are words, so that it outlasts the build.
pub struct Change {
    pub variable: Rc<Watched>,
    pub index: Option<String>,
    pub old: String,
    pub new: String,
    /// Such as "at game.zl:8".
    pub cause: String,
}

pub(super) struct Cells {
    variables: Vec<Rc<Watched>>,
    /// In order of address.
    all: Vec<Cell>,
    /// For each byte of dynamic memory, whether any cell has it.
    is_watched: Vec<bool>,
}

pub(super) struct Cell {
    bits: Bits,
    variable: usize,
    index: u16,
    pub is_minor: bool,
}

/// Memory is compared in pieces of this size, since nearly all of it is as it was.
const PIECE: usize = 128;

impl Watched {
    /// The form that reads it.
    pub fn place(&self, index: Option<&str>) -> String {
        let name = &self.name;
        match (&self.title, index) {
            (Some(title), None) => format!("`{name}` of `{title}`"),
            (_, None) => name.clone(),
            (_, Some(index)) if self.is_table => format!("(at {name} {index})"),
            (_, Some(index)) => format!("({name} {index})"),
        }
    }

    pub fn is_relation(&self) -> bool {
        !self.pairs.is_empty()
    }

    /// These two in the order in which the relation keeps them, if it does.
    pub fn pair(&self, first: u16, second: u16) -> Option<(u16, u16)> {
        let is_kept = |pair: &(u16, u16)| self.pairs.contains(pair);
        [(first, second), (second, first)].into_iter().take(1 + usize::from(self.is_symmetric)).find(is_kept)
    }

    /// Whether they are one variable, perhaps in two builds.
    pub fn is_same(&self, other: &Watched) -> bool {
        self.name == other.name && self.module == other.module && self.title == other.title
    }

    pub fn is_defined_by(&self, definition: &Definition, index: &Index) -> bool {
        let is_authors = definition.span.is_some_and(|span| !index.sources.is_library(span.file));
        self.name == definition.name
            && self.title.is_none()
            && (self.module == definition.module || self.module.is_empty() && is_authors)
    }
}

impl Cells {
    pub fn new(program: &Program, index: &Index) -> Result<Cells> {
        let prominences = prominences(index)?;
        let mut visible: FxHashMap<(&str, &str), Prominence> = FxHashMap::default();
        let mut objects = FxHashMap::default();
        let mut scripts = FxHashSet::default();
        for &id in &index.visible {
            let definition = &index.definitions[id];
            if !definition.sort.is_comptime() {
                visible.insert((&definition.module, &definition.name), prominences[id]);
            }
        }
        for (definition, &prominence) in index.definitions.iter().zip(&prominences) {
            objects.extend(definition.object.map(|object| (object, prominence)));
            if definition.sort == Sort::Script
                && definition.span.is_some_and(|it| !index.sources.is_library(it.file))
            {
                scripts.insert(&*definition.name);
            }
        }

        let size = zlisp_zcode::header::field(&program.story().bytes, zlisp_zcode::header::STATIC_MEMORY);
        let mut cells =
            Cells { variables: Vec::new(), all: Vec::new(), is_watched: vec![false; size.into()] };
        for variable in program.schema().variables() {
            let prominence = match visible.get(&(&*variable.module, &*variable.name)) {
                _ if variable.title.is_some() => Prominence::InFull,
                _ if !variable.is_librarys => Prominence::Always,
                Some(&prominence) => prominence,
                None if variable.module == "core" && variable.index.is_some() => Prominence::Always,
                None => Prominence::Scratch,
            };
            if prominence == Prominence::Scratch || variable.is_librarys && variable.title.is_some() {
                continue;
            }
            let is_parent = variable.module == "core" && variable.holds == Kind::Object;
            for &(index, bits) in &variable.cells {
                let of_object = objects.get(&index).filter(|_| variable.index == Some(Kind::Object));
                if of_object == Some(&Prominence::Scratch) {
                    continue;
                }
                let is_minor = prominence == Prominence::InFull
                    || is_parent && of_object == Some(&Prominence::InFull)
                    || variable.index == Some(Kind::Script)
                        && !scripts.contains(&*program.describe(Kind::Script, index, &[]));
                cells.is_watched[bits.addresses()].fill(true);
                cells.all.push(Cell { bits, variable: cells.variables.len(), index, is_minor });
            }
            let Variable { name, module, title, is_table, holds, index, pairs, is_symmetric, .. } = variable;
            cells.variables.push(Rc::new(Watched {
                name,
                module,
                title,
                is_table,
                holds,
                index,
                pairs,
                is_symmetric,
            }));
        }
        cells.all.sort_by_key(|cell| cell.bits.addresses().start);
        Ok(cells)
    }

    pub fn variables(&self) -> &[Rc<Watched>] {
        &self.variables
    }

    pub fn is_watched(&self, address: usize) -> bool {
        self.is_watched.get(address) == Some(&true)
    }

    pub fn is_script(&self, cell: &Cell) -> bool {
        self.variables[cell.variable].index == Some(Kind::Script)
    }

    pub fn size(&self) -> usize {
        self.is_watched.len()
    }

    /// Each cell that differs, with its old value. `old` is brought up to date.
    pub fn compare(&self, old: &mut [u8], new: &[u8]) -> Vec<(&Cell, u16)> {
        let mut changed: Vec<(&Cell, u16)> = Vec::new();
        let pieces = old.chunks(PIECE).zip(new.chunks(PIECE)).enumerate();
        for (number, _) in pieces.filter(|(_, (old, new))| **old != new[..old.len()]) {
            let start = number * PIECE;
            // A word that lies across two pieces belongs to the first, unless that has not changed.
            let first = self.all.partition_point(|cell| cell.bits.addresses().end <= start);
            for cell in
                self.all[first..].iter().take_while(|cell| cell.bits.addresses().start < start + PIECE)
            {
                let is_known = changed.last().is_some_and(|&(last, _)| std::ptr::eq(last, cell));
                if !is_known && self.value(cell, old) != self.value(cell, new) {
                    changed.push((cell, self.value(cell, old)));
                }
            }
        }
        old.copy_from_slice(&new[..old.len()]);
        changed
    }

    pub fn change(
        &self,
        cell: &Cell,
        old: u16,
        memory: &[u8],
        cause: String,
        explainer: &Explainer,
    ) -> Change {
        let variable = self.variables[cell.variable].clone();
        let (index, new) = self.in_words(cell, memory, explainer);
        Change { old: explainer.describe(variable.holds, old, memory), variable, index, new, cause }
    }

    pub fn values(
        &self,
        variable: &Rc<Watched>,
        memory: &[u8],
        explainer: &Explainer,
    ) -> Vec<(Option<String>, String)> {
        let own = self.all.iter().filter(|cell| Rc::ptr_eq(&self.variables[cell.variable], variable));
        own.map(|cell| self.in_words(cell, memory, explainer)).collect()
    }

    /// Its index, if it has one, and its value.
    fn in_words(&self, cell: &Cell, memory: &[u8], explainer: &Explainer) -> (Option<String>, String) {
        let variable = &self.variables[cell.variable];
        let object = |number| explainer.describe(Kind::Object, number, memory);
        let index = match variable.pairs.get(usize::from(cell.index)) {
            Some(&(first, second)) => Some(format!("{} {}", object(first), object(second))),
            None => variable.index.map(|kind| explainer.describe(kind, cell.index, memory)),
        };
        (index, explainer.describe(variable.holds, self.value(cell, memory), memory))
    }

    fn value(&self, cell: &Cell, memory: &[u8]) -> u16 {
        let value = cell.bits.read(memory);
        // A running script's cell holds an address, which moves as it calls others.
        if self.variables[cell.variable].holds == Kind::Bool { value.min(1) } else { value }
    }
}
