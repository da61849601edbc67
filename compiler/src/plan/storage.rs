//! Chooses where each global, flag and field is kept.

use std::cmp::Reverse;

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;
use zlisp_zcode::Opcode;
use zlisp_zcode::object::Layout;

use super::Plan;
use super::cells::Cells;
use super::symbol::{ColumnId, Value};
use crate::graph::{Const, Field, FieldId, FlagId, GlobalId, ObjectId, Width};

/// The most dynamic memory that an open story spends on making every field writable.
const OPEN_FIELDS_BUDGET: usize = 20_000;
/// A test and a return.
const BYTES_PER_SPARSE_VALUE: usize = 7;

#[derive(Clone, Debug, Default)]
pub(crate) struct Storage {
    /// The cell of each global that is used.
    pub globals: IndexVec<GlobalId, Option<u32>>,
    pub flags: IndexVec<FlagId, FlagHome>,
    pub fields: IndexVec<FieldId, FieldHome>,
    /// Whether each table with an entry for every object is writable.
    pub columns: IndexVec<ColumnId, bool>,
    /// The fields that are properties, by falling number.
    pub properties: Vec<Property>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum FlagHome {
    Nowhere,
    Attribute(u16),
    /// A column of bytes, and a mask.
    Bit(ColumnId, u8),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum FieldHome {
    Nowhere,
    Property(u8),
    Column(ColumnId, Width),
    /// It never changes, and a routine looks it up.
    Routine,
}

#[derive(Clone, Debug)]
pub(crate) struct Property {
    pub field: FieldId,
    /// The commonest value, which need not be the field's own default.
    pub default: Const,
    /// The objects that have the property, by index and in order.
    pub entries: Vec<Entry>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    pub object: usize,
    pub value: Const,
    pub width: Width,
    pub is_written: bool,
}

impl Storage {
    pub fn choose(plan: &Plan, cells: &mut Cells) -> Self {
        let mut storage = Self { globals: globals(plan, cells), ..Self::default() };
        storage.choose_flags(plan);
        storage.choose_fields(plan);
        storage
    }

    /// The busiest flags are attributes. The rest go eight to a byte.
    fn choose_flags(&mut self, plan: &Plan) {
        let uses = &plan.survey.flags;
        let mut flags: Vec<FlagId> = uses.indices().filter(|&flag| plan.reach.flags[flag]).collect();
        flags.sort_by_key(|&flag| Reverse(uses[flag].count));
        let excess = flags.split_off(flags.len().min(Layout::of(plan.version).attributes.into()));
        self.flags = index_vec![FlagHome::Nowhere; uses.len()];
        (0..).zip(flags).for_each(|(number, flag)| self.flags[flag] = FlagHome::Attribute(number));
        for group in excess.chunks(8) {
            let column = self.columns.push(plan.is_open || group.iter().any(|&flag| uses[flag].is_written()));
            (0..).zip(group).for_each(|(bit, &flag)| self.flags[flag] = FlagHome::Bit(column, 1 << bit));
        }
    }

    /// A field is a property where that is smaller than a column, while property numbers last.
    fn choose_fields(&mut self, plan: &Plan) {
        let (program, uses) = (plan.program, &plan.survey.fields);
        let all_writable =
            plan.is_open && !plan.is_tight && 2 * uses.len() * program.objects.len() <= OPEN_FIELDS_BUDGET;
        let width = |field| if plan.fits_a_byte(field) { Width::Byte } else { Width::Word };
        // A column's address is a large constant, so each use is longer or it takes a cell.
        let column_size = |field| width(field).size() * program.objects.len() + 2;

        let fields: Vec<FieldId> = uses.indices().filter(|&field| plan.reach.fields[field]).collect();
        let possible = fields.iter().filter(|&&field| !all_writable && !uses[field].written_anywhere);
        self.properties = possible.map(|&field| Property::of(plan, field, width(field))).collect();
        self.properties.retain(|property| property.size() < column_size(property.field));
        self.properties.sort_by_cached_key(|it| Reverse(column_size(it.field) - it.size()));
        let highest = Layout::of(plan.version).properties as u8;
        self.properties.truncate(highest.into());
        // An interpreter searches from the highest number. The defaults below the lowest are left out.
        self.properties.sort_by_key(|property| Reverse(uses[property.field].count));

        self.fields = index_vec![FieldHome::Nowhere; uses.len()];
        for (number, property) in (1..=highest).rev().zip(&self.properties) {
            self.fields[property.field] = FieldHome::Property(number);
        }
        for field in fields {
            let writable = all_writable || uses[field].is_written();
            let sparse_size = BYTES_PER_SPARSE_VALUE * (program.fields[field].values.len() + 2);
            self.fields[field] = match self.fields[field] {
                FieldHome::Nowhere if !writable && 2 * sparse_size < column_size(field) => FieldHome::Routine,
                FieldHome::Nowhere => FieldHome::Column(self.columns.push(writable), width(field)),
                home => home,
            };
        }
    }
}

impl Property {
    /// `written_width` suits every value that the field can be given.
    fn of(plan: &Plan, field: FieldId, written_width: Width) -> Self {
        let values = values_by_object(&plan.program.fields[field], plan.program.objects.len());
        let width = |value| match plan.constant(value) {
            Value::Number(..256) if !plan.is_open => Width::Byte,
            _ => Width::Word,
        };
        let mut sizes: FxHashMap<Const, usize> = FxHashMap::default();
        values.iter().for_each(|&value| *sizes.entry(value).or_default() += 1 + width(value).size());
        let default =
            sizes.into_iter().max_by_key(|&(value, size)| (size, value)).map_or(Const::NIL, |it| it.0);
        let mut written_on = plan.survey.fields[field].written_on.clone();
        written_on.sort_unstable();
        let entries = plan.program.objects.indices().zip(values).filter_map(|(object, value)| {
            let is_written = written_on.binary_search(&number(object)).is_ok();
            let width = if is_written { written_width } else { width(value) };
            (is_written || value != default).then_some(Entry {
                object: object.index(),
                value,
                width,
                is_written,
            })
        });
        Self { field, default, entries: entries.collect() }
    }

    fn size(&self) -> usize {
        2 + self.entries.iter().map(|entry| 1 + entry.width.size()).sum::<usize>()
    }
}

pub(crate) fn values_by_object(field: &Field, object_count: usize) -> Vec<Const> {
    let mut values = vec![field.default; object_count];
    field.values.iter().for_each(|&(object, value)| values[object.index()] = value);
    values
}

pub(crate) fn number(object: ObjectId) -> u16 {
    (object.index() + 1) as u16
}

/// The status line of version 3 must name an object. A story that chooses none gets one more, with
/// no name, unless it has the most already.
pub(crate) fn blank_status_object(plan: &Plan) -> Option<u16> {
    let is_shown =
        plan.version == 3 && (plan.survey.uses(Opcode::Sread) || plan.survey.uses(Opcode::ShowStatus));
    let is_chosen = plan.program.globals.iter_enumerated().any(|(id, global)| {
        global.status_slot == Some(0)
            && (global.initial != Const::NIL || plan.survey.global_uses[id] > 0 || plan.program.options.open)
    });
    (is_shown && !is_chosen).then(|| number(plan.program.objects.next_idx()).min(Layout::of(3).max_objects))
}

/// The busiest globals get the cells that an instruction can name.
fn globals(plan: &Plan, cells: &mut Cells) -> IndexVec<GlobalId, Option<u32>> {
    let globals = &plan.program.globals;
    let mut homes = index_vec![None; globals.len()];
    let mut add = |cells: &mut Cells, id: GlobalId| {
        homes[id].get_or_insert_with(|| cells.add(plan.constant(globals[id].initial)));
    };
    if plan.version == 3 {
        for slot in 0..3 {
            match globals.position(|global| global.status_slot == Some(slot)) {
                _ if slot == 0
                    && let Some(blank) = blank_status_object(plan) =>
                {
                    _ = cells.add(Value::Number(blank))
                }
                Some(id) => add(cells, id),
                None => _ = cells.add(Value::ZERO),
            }
        }
        cells.add_wastebin();
    }
    let mut used: Vec<GlobalId> = globals.indices().filter(|&id| plan.reach.globals[id]).collect();
    used.sort_by_key(|&id| Reverse(plan.survey.global_uses[id]));
    used.into_iter().for_each(|id| add(cells, id));
    homes
}
