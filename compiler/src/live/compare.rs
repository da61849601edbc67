//! Whether a new graph holds the whole of an old one, unchanged but for its numbering.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashSet;

use super::lowered::Lowered;
use crate::graph::{Block, Const, Exit, FunctionId, Op, Operand, Program, TableId, Width};
use crate::runtime::Store;

/// For each function and table of the new graph, the one that it was in the old.
pub(super) struct Counterparts {
    pub functions: IndexVec<FunctionId, Option<FunctionId>>,
    pub tables: IndexVec<TableId, Option<TableId>>,
}

/// None if some code or data that the old graph's roots reach has to change.
pub(super) fn compare(old: &Lowered, new: &Lowered) -> Option<Counterparts> {
    let mut walk = Walk {
        old: &old.graph,
        new: &new.graph,
        found: Counterparts {
            functions: index_vec![None; new.graph.functions.len()],
            tables: index_vec![None; new.graph.tables.len()],
        },
        seen: FxHashSet::default(),
        pending: Vec::new(),
    };
    for (&a, &b) in old.roots.iter().zip(&new.roots) {
        walk.constant(Const::Function(a), Const::Function(b));
    }
    for (a, function) in old.graph.functions.iter_enumerated().filter(|entry| entry.1.export.is_some()) {
        let b = new.graph.functions.position(|other| other.export == function.export)?;
        walk.constant(Const::Function(a), Const::Function(b));
    }
    // The tables of the source come first, and keep their numbers.
    for table in old.outline.kinds.tables.indices() {
        walk.constant(Const::Table(table), Const::Table(table));
    }
    let mut is_same = walk.variables();
    while is_same && let Some(pair) = walk.pending.pop() {
        is_same = match pair {
            (Const::Function(a), Const::Function(b)) => walk.function(a, b),
            (Const::Table(a), Const::Table(b)) => walk.table(a, b),
            _ => true,
        };
    }
    is_same.then_some(walk.found)
}

struct Walk<'a> {
    old: &'a Program,
    new: &'a Program,
    found: Counterparts,
    seen: FxHashSet<(Const, Const)>,
    /// The functions and tables that have been taken to be the same, and are yet to be compared.
    pending: Vec<(Const, Const)>,
}

fn all_alike<T>(a: &[T], b: &[T], mut alike: impl FnMut(&T, &T) -> bool) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| alike(a, b))
}

impl Walk<'_> {
    fn variables(&mut self) -> bool {
        let (old, new) = (self.old, self.new);
        let mut listed = [old, new].map(|it| it.words.iter().filter(|word| word.listed).collect::<Vec<_>>());
        listed.iter_mut().for_each(|words| words.sort_by_key(|word| &word.text));
        all_alike(&old.globals.raw, &new.globals.raw, |a, b| self.constant(a.initial, b.initial))
            && all_alike(&old.fields.raw, &new.fields.raw, |a, b| {
                self.constant(a.default, b.default)
                    && all_alike(&a.values, &b.values, |a, b| self.constant(a.1, b.1))
            })
            && all_alike(&listed[0], &listed[1], |a, b| self.elements(&a.data, &b.data))
    }

    fn table(&mut self, a: TableId, b: TableId) -> bool {
        self.found.tables[b] = Some(a);
        // These grow with each file and each keyword, which the old code knows nothing of.
        let may_grow = [Store::SourceFiles, Store::OpenCatches].map(|store| store.id(&self.old.roles));
        may_grow.contains(&a) || self.elements(&self.old.tables[a].contents, &self.new.tables[b].contents)
    }

    fn elements(&mut self, a: &[(Width, Const)], b: &[(Width, Const)]) -> bool {
        all_alike(a, b, |a, b| self.constant(a.1, b.1))
    }

    fn function(&mut self, a: FunctionId, b: FunctionId) -> bool {
        self.found.functions[b] = Some(a);
        let (a, b) = (&self.old.functions[a], &self.new.functions[b]);
        a.params == b.params && all_alike(&a.blocks.raw, &b.blocks.raw, |a, b| self.block(a, b))
    }

    fn block(&mut self, a: &Block, b: &Block) -> bool {
        let instructions = all_alike(&a.instructions, &b.instructions, |a, b| {
            a.dest == b.dest && self.op(a.op, b.op) && self.operands(&a.args, &b.args)
        });
        let exits = match (&a.exit, &b.exit) {
            (Exit::Switch { cases: a, .. }, Exit::Switch { cases: b, .. }) => {
                all_alike(a, b, |a, b| self.constant(a.0, b.0))
            }
            (Exit::Branch { test: a, .. }, Exit::Branch { test: b, .. }) => a == b,
            (a, b) => std::mem::discriminant(a) == std::mem::discriminant(b),
        };
        instructions
            && exits
            && a.exit.successors() == b.exit.successors()
            && self.operands(a.exit.args(), b.exit.args())
    }

    fn op(&mut self, a: Op, b: Op) -> bool {
        match (a, b) {
            (Op::Call(a), Op::Call(b)) => self.constant(Const::Function(a), Const::Function(b)),
            (Op::Print(a), Op::Print(b)) => self.constant(Const::String(a), Const::String(b)),
            _ => a == b,
        }
    }

    fn operands(&mut self, a: &[Operand], b: &[Operand]) -> bool {
        all_alike(a, b, |&a, &b| match (a, b) {
            (Operand::Const(a), Operand::Const(b)) => self.constant(a, b),
            _ => a == b,
        })
    }

    fn constant(&mut self, a: Const, b: Const) -> bool {
        match (a, b) {
            (Const::Function(_), Const::Function(_)) | (Const::Table(_), Const::Table(_)) => {
                if self.seen.insert((a, b)) {
                    self.pending.push((a, b));
                }
                true
            }
            (Const::String(a), Const::String(b)) => self.old.strings[a] == self.new.strings[b],
            (Const::Word(a), Const::Word(b)) => self.old.words[a].text == self.new.words[b].text,
            _ => a == b,
        }
    }
}
