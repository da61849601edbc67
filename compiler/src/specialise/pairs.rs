//! Works out the table that a `defpairs` describes.

use super::Unit;
use crate::graph::pairs::{Layout, Pairs};
use crate::graph::{Const, Name, TableId, Width};
use crate::kind::Kind;
use crate::tree::Expr;

impl<'t> Unit<'t> {
    pub(super) fn fill_pairs(
        &mut self,
        id: TableId,
        name: &Name,
        parts: &'t [Expr; 4],
    ) -> Vec<(Width, Const)> {
        let [rows, columns, held, layout] = parts;
        let named = match self.constant_word(name, layout, "the layout") {
            Const::String(string) => Layout::named(&self.program.strings[string]),
            _ => None,
        };
        let Some(layout) = named else {
            self.report(
                name,
                layout,
                "this is not a layout",
                r#"write "grid", "triangle", "by-row" or "by-column""#,
            );
            return Vec::new();
        };
        let pairs =
            Pairs { layout, rows: self.objects_in(name, rows), columns: self.objects_in(name, columns) };
        if let Some(flaw) = pairs.flaw() {
            self.report(name, rows, format!("`{}` cannot be stored", name.text), flaw);
            return Vec::new();
        }
        let objects = self.objects_in(name, held);
        let indices: Option<Vec<u16>> =
            objects.chunks(2).map(|it| pairs.index_of(it[0], *it.get(1)?)).collect();
        if indices.is_none() {
            self.report(name, held, "these must be pairs of a row and a column", "one is not");
        }
        let bytes = pairs.bytes(&indices.unwrap_or_default());
        self.program.tables[id].pairs = Some(pairs.into());
        bytes.into_iter().map(|byte| (Width::Byte, Const::Literal(Kind::Int, byte.into()))).collect()
    }

    fn objects_in(&mut self, name: &Name, expr: &'t Expr) -> Vec<u16> {
        let mut objects = None;
        if let Const::Table(table) = self.constant_word(name, expr, "a list of objects") {
            self.fill_table(table);
            let number = |element: &(Width, Const)| match element.1 {
                Const::Literal(Kind::Object, number) => Some(number as u16),
                _ => None,
            };
            objects = self.program.tables[table].contents.iter().map(number).collect();
        }
        if objects.is_none() {
            self.report(name, expr, "a table of objects should stand here", "this is not one");
        }
        objects.unwrap_or_default()
    }
}
