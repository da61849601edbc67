//! Looking into a machine and changing it, for debuggers, profilers and REPLs.

use std::collections::BTreeMap;
use std::sync::Arc;

use zlisp_zcode::instruction::DecodeError;
use zlisp_zcode::object::{Link, Property};
use zlisp_zcode::{Instruction, Operand, Variable, header, word_at};

use crate::memory::set_word;
use crate::{FaultKind, Machine, Story};

/// One running routine.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CallFrame {
    /// The address of its current instruction. In a caller, that is the call.
    pub address: usize,
    /// Where it goes on: the same as `address` in the innermost frame, and after the call in others.
    pub resume_address: usize,
    /// Unknown outside any routine, and in a frame that came from a saved game.
    pub routine: Option<usize>,
    pub locals: Vec<u16>,
}

/// Running.
impl Machine {
    pub fn story(&self) -> &Story {
        &self.story
    }

    /// The address of the next instruction, or of the one that is waiting or has faulted.
    pub fn address(&self) -> usize {
        self.code.ops[self.pc as usize].address as usize
    }

    /// The instruction at [`Machine::address`].
    pub fn next_instruction(&self) -> Result<Instruction, DecodeError> {
        Instruction::decode(&self.memory, self.address(), self.story.version())
    }

    /// How many instructions have run.
    pub fn instructions(&self) -> u64 {
        self.instructions
    }

    /// The most words that the stack has held, with four for each call as the Standard counts.
    pub fn peak_stack(&self) -> usize {
        self.stack.peak
    }

    /// The routine that has lately been called with the most stack in use, if that is known.
    #[doc(hidden)]
    pub fn deepest_routine(&self) -> Option<usize> {
        let routine = self.stack.highest_frame().routine;
        (routine != 0).then(|| self.story.routine_address(routine))
    }

    /// How many random numbers the story has drawn.
    pub fn random_draws(&self) -> u64 {
        self.random.draws
    }

    /// Draws later random numbers as a new machine with this seed would.
    pub fn reseed(&mut self, seed: u64) {
        self.random.reseed(seed);
    }

    /// Makes the next random numbers these, and every later one 1, until [`Machine::reseed`].
    #[doc(hidden)]
    pub fn rig_random(&mut self, results: &[u16]) {
        self.random.rig(results);
    }

    /// The range of each number that has been drawn since [`Machine::rig_random`].
    #[doc(hidden)]
    pub fn rigged_ranges(&self) -> &[u16] {
        self.random.rigged_ranges()
    }

    /// The values that the first two operands of an instruction would have if it ran now.
    #[doc(hidden)]
    pub fn peek_operands(&self, instruction: &Instruction) -> [u16; 2] {
        let (words, frame) = (self.stack.used(), self.stack.frames()[self.stack.depth]);
        let mut pushed = words.iter().rev().copied();
        [0, 1].map(|index| {
            let value = match instruction.operands().get(index) {
                Some(&Operand::Large(value)) => Some(value),
                Some(&Operand::Small(value)) => Some(value.into()),
                Some(Operand::Variable(Variable(0))) => pushed.next(),
                Some(&Operand::Variable(Variable(local @ 1..16))) => {
                    words.get(frame.base + usize::from(local - 1)).copied()
                }
                Some(Operand::Variable(Variable(global))) => self.global(global - 16),
                None => None,
            };
            value.unwrap_or(0)
        })
    }

    /// Begins to count, from nothing, how often each instruction runs. This slows the machine.
    pub fn start_profile(&mut self) {
        self.profile = Some(BTreeMap::new());
    }

    /// Each address that has run since [`Machine::start_profile`], in order, and how often.
    pub fn profile(&self) -> impl Iterator<Item = (usize, u64)> + '_ {
        self.profile.iter().flatten().map(|(&address, &count)| (address, count))
    }

    /// Sets or clears a breakpoint on an instruction. For a routine, see [`Story::routine_body`].
    pub fn set_breakpoint(&mut self, address: usize, on: bool) {
        Arc::make_mut(&mut self.code).set_breakpoint(address, on);
    }

    /// How many routines are running.
    #[doc(hidden)]
    pub fn call_depth(&self) -> usize {
        self.stack.depth
    }

    /// The running routines, innermost first.
    pub fn call_stack(&self) -> Vec<CallFrame> {
        let (mut address, mut resume_address) = (self.address(), self.address());
        let mut frames = Vec::new();
        for (depth, frame) in self.stack.frames().iter().enumerate().rev() {
            let locals = self.stack.words[frame.base..frame.floor].to_vec();
            let routine = (frame.routine != 0).then(|| self.story.routine_address(frame.routine));
            frames.push(CallFrame { address, resume_address, routine, locals });
            (address, resume_address) = match self.suspended.iter().find(|s| s.depth + 1 == depth) {
                Some(suspension) => (suspension.address, suspension.address),
                None => {
                    let next = self.code.ops[frame.return_to as usize].address as usize;
                    (self.call_before(frame.return_to as usize, next), next)
                }
            };
        }
        frames
    }

    /// Calls the routine at a packed address with up to seven arguments, whatever the story is
    /// doing. Runs then go on within it until [`crate::Stop::Returned`], after which the story is
    /// back where it was: a read, for example, is still waiting.
    pub fn call(&mut self, routine: u16, arguments: &[u16]) {
        self.interrupt(routine, arguments, false);
    }

    /// Gives up the latest unfinished [`Machine::call`], as after a fault in it. Memory keeps the
    /// changes that it made.
    pub fn abandon_call(&mut self) {
        if let Some(index) = self.suspended.iter().rposition(|suspension| !suspension.by_timer) {
            let suspension = self.suspended[index];
            self.suspended.truncate(index);
            self.stack.depth = suspension.depth;
            self.stack.top = suspension.top;
            self.reset_output();
            self.state = suspension.state;
            self.go_to(suspension.address);
        }
    }

    /// The call that returns to `next`. It is the op before, unless the frame was loaded from an
    /// image; then the call's last byte has to do.
    fn call_before(&self, index: usize, next: usize) -> usize {
        let address = self.code.ops[index.saturating_sub(1)].address as usize;
        match Instruction::decode(&self.memory, address, self.story.version()) {
            Ok(call) if call.next == next => address,
            _ => next.saturating_sub(1),
        }
    }
}

/// Memory and objects. Object 0 has nothing and ignores changes, as it does for the story.
impl Machine {
    /// The whole story, as it now is.
    pub fn memory(&self) -> &[u8] {
        &self.memory
    }

    /// Dynamic memory.
    pub fn memory_mut(&mut self) -> &mut [u8] {
        self.dynamic()
    }

    /// A global, counted from 0.
    pub fn global(&self, index: u8) -> Option<u16> {
        word_at(&self.memory, self.global_address(index))
    }

    pub fn set_global(&mut self, index: u8, value: u16) -> Result<(), FaultKind> {
        let address = self.global_address(index);
        set_word(self.dynamic(), address, value)
    }

    /// How many objects there seem to be: a story does not say.
    pub fn object_count(&self) -> u16 {
        let objects = self.objects();
        let dynamic = &self.story.bytes()[..self.story.dynamic_size()];
        if objects.table == 0 { 0 } else { objects.layout.count(dynamic, objects.table) }
    }

    /// An object's parent, next sibling or first child, or 0.
    pub fn link(&self, object: u16, link: Link) -> u16 {
        self.objects().link(&self.memory, object, link).unwrap_or(0)
    }

    /// The name in an object's property table.
    pub fn object_name(&self, object: u16) -> Option<String> {
        let address = self.objects().name(&self.memory, object).ok()??;
        self.story.codec().string_at(&self.memory, address).ok()
    }

    pub fn attribute(&self, object: u16, attribute: u16) -> bool {
        self.objects().attribute(&self.memory, object, attribute).unwrap_or(false)
    }

    /// The properties that an object has.
    pub fn properties(&self, object: u16) -> impl Iterator<Item = Property> + '_ {
        let objects = self.objects();
        let first = (object != 0).then(|| objects.first_property(&self.memory, object).ok());
        let after = move |&property: &Property| objects.property_after(&self.memory, property).ok();
        std::iter::successors(first.flatten(), after).take_while(|property| property.number != 0)
    }

    /// What `get_prop` would give.
    pub fn property(&self, object: u16, property: u16) -> Result<u16, FaultKind> {
        self.objects().property_value(&self.memory, object, property)
    }

    pub fn set_property(&mut self, object: u16, property: u16, value: u16) -> Result<(), FaultKind> {
        self.objects().set_property(self.dynamic(), object, property, value)
    }

    pub fn set_attribute(&mut self, object: u16, attribute: u16, on: bool) -> Result<(), FaultKind> {
        self.objects().set_attribute(self.dynamic(), object, attribute, on)
    }

    /// Makes an object the first child of `parent`, or takes it out of the tree if that is 0.
    pub fn move_object(&mut self, object: u16, parent: u16) -> Result<(), FaultKind> {
        match parent {
            0 => self.objects().remove(self.dynamic(), object),
            _ => self.objects().insert(self.dynamic(), object, parent),
        }
    }

    fn global_address(&self, index: u8) -> usize {
        self.story.address_in_header(header::GLOBALS) + 2 * usize::from(index)
    }
}
