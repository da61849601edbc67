//! Reads the running scripts, and carries them over. The scheduler in `core` describes slots and records.

use zlisp_zcode::{put_word, word_at};

use super::Program;
use super::carry::Carrier;
use crate::kind::Kind;
use crate::lower::{RECORD_HEAD, Step};
use crate::runtime::Store;

struct Slot {
    address: usize,
    script: u16,
    size: usize,
    /// The address of the innermost record, or 0 if the slot is free.
    top: usize,
    pause: i16,
}

/// A script that has been started or called, and has not ended.
struct Record<'a> {
    step: &'a Step,
    /// The wait that it has reached, counted from 1.
    state: u16,
    variables: Vec<u16>,
}

const SLOT_TOP: usize = 4;
const SLOT_PAUSE: usize = 6;

impl Program {
    /// A line for each script that is running in a story whose whole memory is `memory`.
    pub fn running_scripts(&self, memory: &[u8]) -> Vec<String> {
        let describe = |slot: Slot| {
            let records = self.records(&slot, memory).unwrap_or_default();
            let calls =
                records.iter().skip(1).map(|record| format!(", in {}", self.step_name(record.step).1));
            let wait = records.last().and_then(|it| it.step.waits.get(usize::from(it.state).checked_sub(1)?));
            let place = wait.map_or(String::new(), |&span| {
                format!(", at {}:{}", self.sources().name(span.file), self.sources().line_column(span).0)
            });
            let (verb, ticks) = (if wait.is_some() { "goes on" } else { "begins" }, slot.pause.max(1));
            let name = self.describe(Kind::Script, slot.script, memory);
            let plural = if ticks == 1 { "" } else { "s" };
            format!("{name}{}: {verb} in {ticks} tick{plural}{place}", calls.collect::<String>())
        };
        self.slots(memory).into_iter().filter(|slot| slot.top != 0).map(describe).collect()
    }

    fn slots(&self, memory: &[u8]) -> Vec<Slot> {
        let Some(table) = self.store(Store::Slots) else { return Vec::new() };
        let end = usize::from(table.address) + 2 * usize::from(table.length);
        let slot_at = |address: usize| {
            let word = |offset| word_at(memory, address + offset).filter(|_| address < end);
            let (script, size) = (word(0)?, word(2).filter(|&size| size != 0)?.into());
            Some(Slot { address, script, size, top: word(SLOT_TOP)?.into(), pause: word(SLOT_PAUSE)? as i16 })
        };
        std::iter::successors(slot_at(table.address.into()), |slot| slot_at(slot.address + slot.size))
            .collect()
    }

    /// Outermost first.
    fn records(&self, slot: &Slot, memory: &[u8]) -> Option<Vec<Record<'_>>> {
        let (mut records, mut address) = (Vec::new(), slot.top);
        while address != 0 {
            let word = |index: usize| word_at(memory, address + 2 * index);
            let step = self.lowered.steps.iter().find(|step| self.addresses[step.function] == word(1))?;
            let variables = (0..step.variables.len()).map(|index| word(RECORD_HEAD + index));
            records.insert(0, Record { step, state: word(2)?, variables: variables.collect::<Option<_>>()? });
            address = word(0).map(usize::from).filter(|&caller| caller == 0 || caller > address)?;
        }
        Some(records)
    }

    fn step_name(&self, step: &Step) -> (&str, &str) {
        let name = &self.graph().functions[step.function].name;
        (&name.module, &name.text)
    }
}

impl Carrier<'_> {
    pub fn scripts(&mut self) {
        let free = self.new.slots(&self.to);
        let slots = self.old.slots(self.from);
        for (index, slot) in slots.iter().enumerate().filter(|(_, slot)| slot.top != 0) {
            // An instance keeps its place among the others, which decides the order that they run in.
            let place = slots[..index].iter().filter(|other| other.script == slot.script).count();
            let script = self.successor(Kind::Script, slot.script);
            let outcome = match free.iter().filter(|it| Some(it.script) == script).nth(place) {
                Some(target) => self.script(slot, target),
                None if script.is_none() => Err("it is no longer defined".into()),
                None if place == 0 => Err("nothing starts it now".into()),
                None => Err("it now has fewer instances".into()),
            };
            if let Err(reason) = outcome {
                let name = self.old.describe(Kind::Script, slot.script, self.from);
                self.notes.push(format!("the script `{name}` has been stopped: {reason}"));
            }
        }
    }

    fn script(&mut self, slot: &Slot, target: &Slot) -> Result<(), String> {
        let (old, new) = (self.old, self.new);
        let (mut caller, mut address) = (0, target.address + target.size);
        for record in old.records(slot, self.from).ok_or("its slot has been overwritten")? {
            let name = old.step_name(record.step);
            let changed = || format!("the waits or the variables of `{}` have changed", name.1);
            // Only the variables that are still needed at this wait have to agree.
            let state = usize::from(record.state);
            let live = record.step.live.get(state).ok_or_else(changed)?;
            let kinds =
                |step: &Step| step.live[state].iter().map(|&it| step.variables[it]).collect::<Vec<_>>();
            let fitting = new.lowered.steps.iter().filter(|step| {
                new.step_name(step) == name
                    && (state == 0 || step.waits.len() == record.step.waits.len())
                    && [0, live.len()].contains(&step.live[state].len())
            });
            let step = fitting.min_by_key(|step| kinds(step) != kinds(record.step)).ok_or_else(changed)?;
            let mut words =
                vec![caller as u16, new.addresses[step.function].ok_or_else(changed)?, record.state];
            words.resize(RECORD_HEAD + step.variables.len(), 0);
            for (&from, &to) in live.iter().zip(&step.live[state]) {
                let kinds = (record.step.variables[from], step.variables[to]);
                words[RECORD_HEAD + to] = self.translate(record.variables[from], kinds)?;
            }
            address = address
                .checked_sub(2 * words.len())
                .filter(|&it| it > target.address + SLOT_PAUSE)
                .ok_or_else(changed)?;
            (0..).zip(words).for_each(|(index, word)| put_word(&mut self.to, address + 2 * index, word));
            caller = address;
        }
        put_word(&mut self.to, target.address + SLOT_TOP, caller as u16);
        put_word(&mut self.to, target.address + SLOT_PAUSE, slot.pause as u16);
        Ok(())
    }
}
