//! Constants, and the data that a story starts with.

use std::ops::RangeInclusive;
use std::rc::Rc;
use std::sync::Arc;

use super::Unit;
use super::builder::Builder;
use super::value::{Value, What, number_of};
use crate::graph::{self, Const, Name, ObjectId, Op, Operand, Origin, TableId, Width, WordId};
use crate::kind::Kind;
use crate::problem::Problem;
use crate::runtime::{Property, Status};
use crate::tree::{self, Contents, Definition, Expr, Form, Role};

/// Worked out when it is first needed, since the order of definitions does not matter.
#[derive(Clone)]
pub(super) enum Lazy<T> {
    Waiting,
    Working,
    Done(T),
}

/// A ZSCII code that the default table leaves free.
const UNUSUAL: u8 = 251;
/// The linker knows which tables are used, and names the largest. This only keeps memory in bounds.
const MOST_ZEROED: usize = 1_000_000;

const NEVER: Const = Const::Literal(Kind::Never, 0);

impl<'t> Unit<'t> {
    pub fn evaluate_data(&mut self) {
        let tree = self.tree;
        for table in &tree.tables {
            let (name, writable) = (self.name(&table.name), !matches!(table.contents, Contents::Literal(_)));
            let table = graph::Table {
                name,
                width: table.width,
                contents: Vec::new(),
                writable,
                measured: false,
                pairs: None,
            };
            self.program.tables.push(table);
        }
        tree.constants.indices().for_each(|constant| drop(self.constant(constant)));
        tree.tables.indices().for_each(|table| self.fill_table(table));
        for (id, tree::Variable { name, value }) in tree.globals.iter_enumerated() {
            let name = self.name(name);
            let initial = self.constant_word(&name, value, "a global's first value");
            let status = Status::ALL.iter().find(|status| status.id(&tree.roles) == id);
            let status_slot =
                status.map(|&it| it as u8).filter(|_| self.program.options.target.version() == 3);
            self.program.globals.push(graph::Global { name, initial, status_slot });
        }
        for name in &tree.flags {
            let name = self.name(name);
            self.program.flags.push(graph::Flag { name, holders: Vec::new() });
        }
        for tree::Variable { name, value } in &tree.fields {
            let name = self.name(name);
            let default = self.constant_word(&name, value, "a property's default");
            self.program.fields.push(graph::Field { name, default, values: Vec::new() });
        }
        tree.objects.iter_enumerated().for_each(|(id, object)| self.object(id, object));
        self.refuse_cycles();
    }

    fn object(&mut self, id: ObjectId, object: &'t tree::Object) {
        let name = &self.name(&object.name);
        let printed_name = match self.constant_word(name, &object.printed_name, "an object's name") {
            Const::String(string) => string,
            text => {
                if !matches!(text, Const::Function(id) if self.templates[id].is_text) && text != NEVER {
                    self.report(
                        name,
                        &object.printed_name,
                        "an object's name must be a text",
                        "this is not one",
                    );
                }
                self.program.fields[Property::NameWithBraces.id(&self.tree.roles)].values.push((id, text));
                self.string(&object.name.text)
            }
        };
        let parent =
            object.parent.as_ref().and_then(|parent| match self.constant_word(name, parent, "`:in`") {
                Const::Literal(kind, 0) if kind.is_blank() || kind == Kind::Object => None,
                Const::Literal(Kind::Object, number)
                    if (1..=self.tree.objects.len()).contains(&(number as usize)) =>
                {
                    Some(ObjectId::new(number as usize - 1))
                }
                _ => {
                    self.report(name, parent, "`:in` needs an object", "this is not one");
                    None
                }
            });
        self.program.objects.push(graph::Object { name: name.clone(), printed_name, parent });
        for (flag, value) in &object.flags {
            if self.constant_word(name, value, "an attribute's first value").number() != Some(0) {
                self.program.flags[*flag].holders.push(id);
            }
        }
        for (field, value) in &object.fields {
            let value = self.constant_word(name, value, "a property's first value");
            self.program.fields[*field].values.push((id, value));
        }
    }

    fn refuse_cycles(&mut self) {
        // Each climb marks what it passes, so meeting its own mark is a cycle.
        let mut climb_of = vec![None; self.tree.objects.len()];
        for start in self.tree.objects.indices() {
            let mut next = Some(start);
            while let Some(id) = next.filter(|id| climb_of[id.index()].is_none()) {
                climb_of[id.index()] = Some(start);
                next = self.program.objects[id].parent;
            }
            if let Some(id) = next.filter(|id| climb_of[id.index()] == Some(start))
                && let tree::Object { name, parent: Some(parent), .. } = &self.tree.objects[id]
            {
                let message = format!("`{}` would start inside itself", name.text);
                let name = self.name(name);
                self.report(&name, parent, message, "following `:in` from here leads back to it");
            }
        }
    }

    fn constant(&mut self, id: tree::ConstantId) -> Option<Value> {
        match &self.constants[id] {
            Lazy::Done(value) => return Some(value.clone()),
            Lazy::Working => return None,
            Lazy::Waiting => self.constants[id] = Lazy::Working,
        }
        let tree::Variable { name, value } = &self.tree.constants[id];
        let name = self.name(name);
        let value = self.evaluate(&name, value, "a constant's value", |builder, expr| builder.value(expr));
        self.constants[id] = Lazy::Done(value.clone());
        Some(value)
    }

    pub(super) fn fill_table(&mut self, id: TableId) {
        if !matches!(self.tables[id], Lazy::Waiting) {
            return;
        }
        self.tables[id] = Lazy::Working;
        let table = &self.tree.tables[id];
        let name = self.program.tables[id].name.clone();
        self.program.tables[id].contents = match &table.contents {
            Contents::Zeroed(size) => {
                let length = self.count(&name, size, "a table's size", 0..=i16::MAX);
                let before = self.zeroed;
                self.zeroed += length;
                if before <= MOST_ZEROED && self.zeroed > MOST_ZEROED {
                    let message = format!(
                        "the tables have over {MOST_ZEROED} elements, and a story has 64 KB for them"
                    );
                    self.report(&name, size, message, "counted up to this one");
                }
                vec![
                    (table.width, Const::Literal(Kind::Zero, 0));
                    if before > MOST_ZEROED { 0 } else { length }
                ]
            }
            Contents::Literal(elements) => self.elements(&name, elements),
            Contents::Pairs(parts) => self.fill_pairs(id, &name, parts),
        };
        self.tables[id] = Lazy::Done(());
    }

    fn elements(&mut self, name: &Name, elements: &'t [(Width, Expr)]) -> Vec<(Width, Const)> {
        let element = |(width, expr): &'t (Width, Expr)| {
            let constant = self.constant_word(name, expr, "an element of a table");
            if *width == Width::Byte
                && !matches!((constant, constant.number()), (_, Some(0..=255)) | (Const::Char(_), _))
            {
                self.report(
                    name,
                    expr,
                    "this does not fit in a byte",
                    "only 0 to 255 do; write `(wide …)` for more",
                );
            }
            (*width, constant)
        };
        elements.iter().map(element).collect()
    }

    /// Words that the dictionary cannot tell apart are one word.
    pub fn word(&mut self, text: &Rc<str>) -> WordId {
        // Only the linker knows the codes of unusual characters, so they are told apart by name.
        let codec = &self.codec;
        let zscii: Vec<_> = text.chars().map(|character| codec.zscii(character).unwrap_or(UNUSUAL)).collect();
        let mut key = codec.dictionary_key(&zscii);
        for (index, character) in text.chars().enumerate().filter(|entry| zscii[entry.0] == UNUSUAL) {
            if codec.dictionary_key(&zscii[..index]) != codec.dictionary_key(&zscii) {
                key.extend(u32::from(character).to_be_bytes());
            }
        }
        let word = || graph::Word { text: Arc::from(&**text), data: Vec::new(), listed: false };
        *self.words.entry(key).or_insert_with(|| self.program.words.push(word()))
    }

    pub fn count(&mut self, name: &Name, expr: &'t Expr, what: &str, range: RangeInclusive<i16>) -> usize {
        match self.constant_word(name, expr, what) {
            Const::Literal(Kind::Int, count) | Const::Numbered(Kind::Int, _, count)
                if range.contains(&count) =>
            {
                return count as usize;
            }
            NEVER => {}
            _ => {
                let message = format!("{what} must be a number from {} to {}", range.start(), range.end());
                self.report(name, expr, message, "this is not");
            }
        }
        *range.start() as usize
    }

    pub(super) fn constant_word(&mut self, name: &Name, expr: &'t Expr, what: &str) -> Const {
        // Most data is plain literals, which are not worth a builder.
        match &expr.form {
            Form::Int(number) => return Const::Literal(Kind::Int, *number),
            Form::Nil => return Const::Literal(Kind::Nil, 0),
            Form::Bool(truth) => return Const::Literal(Kind::Bool, i16::from(*truth)),
            Form::String(text) => return Const::String(self.string(text)),
            Form::Word(text) => return Const::Word(self.word(text)),
            _ => {}
        }
        match self.evaluate(name, expr, what, |builder, expr| Value::Word(builder.word(expr))) {
            Value::Word(Operand::Const(constant)) => constant,
            _ => NEVER,
        }
    }

    /// An expression is constant if specialising it leaves nothing to do.
    fn evaluate(
        &mut self,
        name: &Name,
        expr: &'t Expr,
        what: &str,
        specialise: impl for<'u> FnOnce(&mut Builder<'u, 't>, &'t Expr) -> Value,
    ) -> Value {
        let mut builder = Builder::new(self, name);
        builder.is_constant = true;
        let value = specialise(&mut builder, expr);
        let is_idle = |block: &graph::Block| block.instructions.is_empty() && block.exit.args().is_empty();
        let is_constant = builder.is_reached() && builder.function.blocks.iter().all(is_idle);
        let problems = builder.problems;
        if !problems.is_empty() || self.fuel == 0 {
            self.problems.extend(problems);
        } else if is_constant {
            return value;
        } else {
            let problem = self.problem(
                name,
                expr,
                format!("{what} must be a constant"),
                "this needs the story to be running",
            );
            self.problems.push(problem.note(
                "A constant may use literals, names of objects, functions and other constants, and arithmetic. \
                 Use `(comptime …)` to compute one, or `set!` the value when the story starts.",
            ));
        }
        Value::NEVER
    }

    fn problem(&mut self, name: &Name, expr: &Expr, message: impl Into<String>, label: &str) -> Problem {
        let origin = Origin {
            span: expr.span,
            call_site: expr.call_site,
            function: name.text.clone(),
            inlined_at: None,
        };
        Problem::new(self.program.origins.push(origin), message, label)
    }

    pub(super) fn report(&mut self, name: &Name, expr: &Expr, message: impl Into<String>, label: &str) {
        let problem = self.problem(name, expr, message, label);
        self.problems.push(problem);
    }
}

impl<'t> Builder<'_, 't> {
    pub fn definition(&mut self, definition: Definition) -> Value {
        let what = match definition {
            Definition::Function(id) if matches!(self.unit.tree.functions[id].role, Role::Script { .. }) => {
                let index = self.unit.scripts.partition_point(|&script| script < id);
                return Value::literal(Kind::Script, index as i16 + 1);
            }
            Definition::Function(id) => What::Closure(id),
            Definition::Primitive(primitive) => What::Primitive(primitive),
            Definition::Flag(flag) => What::Flag(flag),
            Definition::Field(field) => What::Field(field),
            Definition::Global(global) => {
                return Value::Word(self.compute(Op::Copy, &[Operand::Global(global)]));
            }
            Definition::Table(table) => return Value::Word(Operand::Const(Const::Table(table))),
            Definition::Object(object) => return Value::literal(Kind::Object, (object.index() + 1) as i16),
            Definition::Constant(id) => {
                return self
                    .unit
                    .constant(id)
                    .unwrap_or_else(|| self.circular(&self.unit.tree.constants[id].name));
            }
        };
        Value::Static(self.make_static(what, Vec::new()))
    }

    fn circular(&mut self, name: &tree::Name) -> Value {
        let problem = self.problem(
            format!("`{}` is defined in terms of itself", name.text),
            "its value is needed to work it out",
        );
        self.fail(problem)
    }

    pub fn constant_word(&mut self, expr: &'t Expr, what: &str) -> Const {
        self.unit.constant_word(&self.function.name, expr, what)
    }

    pub fn table_length(&mut self, id: TableId) -> i16 {
        let table = &self.unit.tree.tables[id];
        if let Contents::Literal(elements) = &table.contents {
            let wide = elements.iter().filter(|element| element.0 != table.width).count();
            return (elements.len() + wide) as i16;
        }
        self.unit.fill_table(id);
        if matches!(self.unit.tables[id], Lazy::Working) {
            self.circular(&table.name);
        }
        self.unit.program.tables[id].contents.len() as i16
    }

    /// Only a constant reads a table now: elsewhere the element has the kind of them all.
    pub fn constant_element(&mut self, table: Operand, index: Operand) -> Option<Operand> {
        let Operand::Const(Const::Table(id)) = table else { return None };
        if !self.is_constant {
            return None;
        }
        self.unit.fill_table(id);
        let table = &self.unit.program.tables[id];
        let prefix = table.contents.get(..=usize::try_from(number_of(index)?).ok()?)?;
        let is_plain = !table.writable && prefix.iter().all(|element| element.0 == table.width);
        is_plain.then(|| Operand::Const(prefix[prefix.len() - 1].1))
    }

    pub fn dictionary(&mut self, separators: &Rc<str>, entries: &'t [tree::DictionaryEntry]) -> Value {
        let span = self.frame.site.span;
        match *self.unit.dictionary.get_or_insert(span) {
            first if first != span => {
                let problem = self.problem("a story has only one dictionary", "this is a second");
                return self.fail(problem.related(first, "this is the first"));
            }
            _ => self.unit.program.separators = Arc::from(&**separators),
        }
        for (text, data) in entries {
            let id = self.unit.word(text);
            if !std::mem::replace(&mut self.unit.program.words[id].listed, true) {
                self.unit.program.words[id].data = self.unit.elements(&self.function.name, data);
            }
        }
        Value::Word(Operand::Const(Const::Dictionary))
    }
}
