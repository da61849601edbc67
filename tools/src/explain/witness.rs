//! Following a story as it runs, and taking down what it does.

use std::rc::Rc;

use zlisp_compiler::Kind;
use zlisp_compiler::live::Signal;
use zlisp_vm::Machine;

use super::Explainer;
use super::account::{Account, Sort};
use super::blame::{Caller, Stack};
use super::changes::Change;
use super::marks::Deed;
use super::outline::{Action, Outline};
use super::printing::Printer;
use crate::model::landmarks;
use crate::model::notes::{Effect, Note, Part};
use crate::play::Onlooker;

pub struct Witness {
    explainer: Rc<Explainer>,
    outline: Outline,
    changes: Vec<Change>,
    /// Dynamic memory as it was last seen. Empty until the story runs.
    memory: Vec<u8>,
    /// The instruction that has just run, if it may have changed anything.
    writer: Option<(usize, Deed)>,
    /// The last that printed.
    printer: Option<Printer>,
    /// The words of a note that has not all been sent.
    sent: Vec<u16>,
    /// The machine's count of instructions when one was last looked at.
    latest: Option<u64>,
    /// How many instructions have run since the story last waited for input.
    followed: u64,
}

/// What a witness saw of one command.
#[derive(Default)]
pub struct Testimony {
    pub account: Account,
    pub changes: Vec<Change>,
}

#[derive(Clone, Copy)]
enum Blame<'a> {
    /// At this address, in the routine that is running.
    Instruction(usize),
    Words(&'a str),
}

/// A story that is followed runs some fifty times slower, so the rest of a longer command is not.
const MOST_FOLLOWED: u64 = 30_000_000;
const MOST_CHANGES: usize = 100_000;

impl Witness {
    pub fn new(explainer: Rc<Explainer>) -> Witness {
        Witness {
            explainer,
            outline: Outline::default(),
            changes: Vec::new(),
            memory: Vec::new(),
            writer: None,
            printer: None,
            sent: Vec::new(),
            latest: None,
            followed: 0,
        }
    }

    /// For changes that are not to be followed as they are made.
    pub(crate) fn begin_at(&mut self, memory: &[u8]) {
        self.memory = memory[..self.explainer.cells.size()].to_vec();
    }

    /// Whatever has changed since is put down to `cause`.
    pub(crate) fn catch_up(&mut self, machine: &Machine, cause: &str) {
        self.compare(machine, Blame::Words(cause));
    }

    /// Gives all that it has seen, and begins afresh.
    pub fn testify(&mut self, machine: &Machine) -> Testimony {
        self.settle_write(machine);
        if self.has_given_up() {
            self.outline.add(0, "The rest of this command is too long to follow.".into(), false, Sort::Note);
        }
        self.catch_up(machine, "in a part of the command that was not followed");
        let Witness { outline, changes, .. } = std::mem::replace(self, Witness::new(self.explainer.clone()));
        Testimony { account: outline.finish(), changes }
    }

    fn has_given_up(&self) -> bool {
        self.followed >= MOST_FOLLOWED || self.changes.len() >= MOST_CHANGES
    }

    fn settle_write(&mut self, machine: &Machine) {
        match self.writer.take() {
            Some((_, Deed::Undoes)) => self.catch_up(machine, "as a turn is undone"),
            Some((_, Deed::Restores)) => self.catch_up(machine, "as a saved game is restored"),
            Some((_, Deed::Restarts)) => self.catch_up(machine, "as the game restarts"),
            Some((address, _)) => self.compare(machine, Blame::Instruction(address)),
            None => {}
        }
    }

    fn compare(&mut self, machine: &Machine, blame: Blame) {
        let explainer = self.explainer.clone();
        for (cell, old) in explainer.cells.compare(&mut self.memory, machine.memory()) {
            let (cause, is_news) = match blame {
                Blame::Words(words) => (words.to_owned(), true),
                Blame::Instruction(address) => {
                    // A script's own code fills its slot, for whoever has started it.
                    let is_start = old == 0 && explainer.cells.is_script(cell);
                    self.cause(Stack::at(machine, address).authors(&explainer.program).nth(is_start.into()))
                }
            };
            let ending = if is_news { format!(", {cause}.") } else { ".".into() };
            let change = explainer.cells.change(cell, old, machine.memory(), cause, &explainer);
            let place = change.variable.place(change.index.as_deref());
            let text = format!("{place} changes from {} to {}{ending}", change.old, change.new);
            self.outline.add_here(text, cell.is_minor, Sort::Change);
            self.changes.push(change);
        }
    }

    fn caller(&self, machine: &Machine) -> Option<Caller> {
        Stack::of(machine).authors(&self.explainer.program).next()
    }

    /// Words for who is at work, and whether that is the author.
    fn cause(&self, caller: Option<Caller>) -> (String, bool) {
        let place = |caller: Caller| landmarks::place(self.explainer.program.sources(), caller.span);
        match (caller, self.outline.action()) {
            (Some(caller), Some(action)) if action.caller == Some(caller) => {
                (format!("by the library's {}, tried at {}", action.name, place(caller)), false)
            }
            (Some(caller), _) => (format!("at {}", place(caller)), true),
            (None, Some(action)) => (format!("by the library's {}", action.name), false),
            (None, None) => ("by the library".into(), false),
        }
    }

    fn receive(&mut self, word: u16, machine: &Machine) {
        self.sent.push(word);
        let explainer = self.explainer.clone();
        // An expression that was typed at the REPL may have notes that the source has not.
        let Some(note) = explainer.notes.all.get(usize::from(self.sent[0])) else { return self.sent.clear() };
        if self.sent.len() <= note.words {
            return;
        }
        let words = std::mem::take(&mut self.sent);
        let parts = self.worded(note, &words[1..], machine);
        match note.effect {
            Effect::Opens(section) => {
                let first_value = note.parts.iter().position(|part| matches!(part, Part::Value));
                let action = first_value
                    .filter(|_| section.is_action)
                    .map(|at| Action { name: parts[at].clone(), caller: self.caller(machine) });
                self.outline.open(section, parts.concat(), note.is_full, machine.call_depth(), action);
            }
            Effect::Ends { section, sets_aside } => self.outline.end(section, &parts.concat(), sets_aside),
            Effect::More => self.outline.go_on(&parts.concat()),
            Effect::Line => self.outline.note(note, parts.concat()),
        }
    }

    fn worded(&mut self, note: &Note, words: &[u16], machine: &Machine) -> Vec<String> {
        let mut words = words.iter().copied();
        let mut next = || words.next().unwrap_or(0);
        let mut parts = Vec::new();
        for part in &note.parts {
            parts.push(match part {
                Part::Words(words) => words.clone(),
                Part::Cause => self.cause(self.caller(machine)).0,
                Part::OneOf(choices) => choices.get(usize::from(next())).cloned().unwrap_or_default(),
                Part::Rule => {
                    let title = self.explainer.notes.rules.get(usize::from(next()));
                    format!("The rule {}", title.map_or("", String::as_str))
                }
                Part::Letters => letters(machine, next().into(), next().into()),
                Part::Value => {
                    let kind = match Signal::with_code(next()) {
                        Some(Signal::Value(kind)) => kind,
                        _ => Kind::Any,
                    };
                    let value = next();
                    if kind == Kind::Object {
                        self.outline.mention(value);
                    }
                    let words = self.explainer.describe(kind, value, machine.memory());
                    words.strip_prefix("#\\").map_or(words.clone(), |character| format!("“{character}”"))
                }
            });
        }
        parts
    }
}

impl Onlooker for Witness {
    fn look(&mut self, machine: &Machine) -> bool {
        if self.memory.is_empty() {
            self.begin_at(machine.memory());
        }
        self.settle_write(machine);
        if self.has_given_up() {
            return false;
        }
        if self.latest.replace(machine.instructions()) == Some(machine.instructions()) {
            return true;
        }
        self.followed += 1;
        self.outline.leave_calls(machine.call_depth());
        let address = machine.address();
        let mark = self.explainer.marks.at(address);
        if mark.ends_call {
            self.compare(machine, Blame::Instruction(address - 1));
        }
        let Some((deed, instruction)) =
            mark.deed.and_then(|deed| Some((deed, machine.next_instruction().ok()?)))
        else {
            return true;
        };
        let [first, second] = machine.peek_operands(&instruction);
        match deed {
            Deed::Sends => self.receive(second, machine),
            Deed::Prints => self.printer = Some(Printer::at(&instruction, machine, &self.explainer.program)),
            Deed::Stores(size) => {
                let start = usize::from(first.wrapping_add(second.wrapping_mul(size.into())));
                if (start..start + usize::from(size)).any(|address| self.explainer.cells.is_watched(address))
                {
                    self.writer = Some((address, deed));
                }
            }
            Deed::Reads => (self.followed, self.writer) = (0, Some((address, deed))),
            _ => self.writer = Some((address, deed)),
        }
        true
    }

    fn hear(&mut self, text: &str) {
        let Explainer { texts, program, .. } = &*self.explainer;
        let Some(printer) = self.printer.as_ref().filter(|_| !self.outline.is_full()) else {
            return;
        };
        let provenance = texts.provenance(text, printer, self.outline.mentioned(), program);
        self.outline.print(text, provenance);
    }
}

fn letters(machine: &Machine, address: usize, count: usize) -> String {
    let codes = machine.memory().get(address..address + count).unwrap_or_default();
    codes.iter().filter_map(|&code| machine.story().codec().character(code.into())).collect()
}
