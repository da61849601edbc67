//! The inner loop, which runs the opcodes that stories spend their time in.

use zlisp_zcode::header;
use zlisp_zcode::object::{Layout, Link};

use crate::Machine;
use crate::code::{Action, Code};
use crate::cpu::{Cpu, byte, set_byte};
use crate::fault::{FaultKind, Outcome};
use crate::objects::Objects;

/// Why the loop ended.
pub(crate) enum Exit {
    OutOfFuel,
    /// A routine was entered whose first instruction, at this address, is not yet decoded.
    Undecoded(usize),
    /// The op at the program counter is not one for this loop.
    Other(Action),
}

impl Machine {
    /// Runs at most `fuel` instructions. A fault leaves the program counter at its cause.
    pub(crate) fn execute(&mut self, fuel: u64) -> Outcome<Exit> {
        match self.story.version() {
            ..=3 => self.execute_as::<3>(fuel),
            4 => self.execute_as::<4>(fuel),
            _ => self.execute_as::<5>(fuel),
        }
    }

    #[inline(never)]
    fn execute_as<const VERSION: u8>(&mut self, fuel: u64) -> Outcome<Exit> {
        let table = self.story.address_in_header(header::OBJECTS);
        let mut cpu = Cpu::new(&self.story, &mut self.memory, &mut self.stack);
        let (mut pc, mut left) = (self.pc as usize, fuel);
        let exit = run::<VERSION>(&mut cpu, &self.code, table, &mut pc, &mut left);
        (self.stack.top, self.stack.peak) = (cpu.top, cpu.peak);
        self.pc = pc as u32;
        self.instructions += fuel - left;
        exit
    }
}

#[inline(always)]
fn run<const VERSION: u8>(
    cpu: &mut Cpu<'_>,
    code: &Code,
    table: usize,
    pc: &mut usize,
    fuel: &mut u64,
) -> Outcome<Exit> {
    let objects = Objects { table, layout: const { Layout::of(VERSION) } };
    let (ops, index) = (code.ops.as_slice(), code.index.as_slice());
    'next: while *fuel != 0 {
        *fuel -= 1;
        let op = &ops[*pc];
        let result = 'ret: {
            macro_rules! operand {
                ($index:literal) => {
                    cpu.get(&op.operands[$index])?
                };
            }
            macro_rules! branch {
                ($condition:expr) => {
                    if op.when == ($condition) {
                        if op.target < 2 {
                            break 'ret op.target as u16;
                        }
                        *pc = op.target as usize;
                        continue 'next;
                    }
                };
            }
            macro_rules! store {
                ($value:expr) => {{
                    let value = $value;
                    cpu.set(&op.store, value)?;
                }};
            }
            let variable = &op.operands[0];

            match op.action {
                Action::Je => branch!(operand!(0) == operand!(1)),
                Action::JeAny => {
                    let value = operand!(0);
                    let others = [operand!(1), operand!(2), operand!(3)];
                    let equals = |n: u8| op.count > n && value == others[usize::from(n - 1)];
                    branch!(equals(1) || equals(2) || equals(3));
                }
                Action::Jl => branch!((operand!(0) as i16) < operand!(1) as i16),
                Action::Jg => branch!(operand!(0) as i16 > operand!(1) as i16),
                Action::Jz => branch!(operand!(0) == 0),
                Action::Test => branch!(!operand!(0) & operand!(1) == 0),
                Action::Jump => {
                    *pc = op.target as usize;
                    continue 'next;
                }
                Action::Link => {
                    *fuel += 1;
                    *pc = op.target as usize;
                    continue 'next;
                }

                Action::Inc => _ = cpu.update(variable, |value| value.wrapping_add(1))?,
                Action::Dec => _ = cpu.update(variable, |value| value.wrapping_sub(1))?,
                Action::IncChk => {
                    let limit = operand!(1) as i16;
                    branch!(cpu.update(variable, |value| value.wrapping_add(1))? as i16 > limit);
                }
                Action::DecChk => {
                    let limit = operand!(1) as i16;
                    branch!((cpu.update(variable, |value| value.wrapping_sub(1))? as i16) < limit);
                }
                Action::Store => {
                    let value = operand!(1);
                    cpu.update(variable, |_| value)?;
                }
                Action::Load => store!(cpu.update(variable, |value| value)?),
                Action::Push => {
                    let value = operand!(0);
                    cpu.push(value)?;
                }
                Action::Pull => {
                    let value = cpu.pop()?;
                    cpu.update(variable, |_| value)?;
                }

                Action::Add => store!(operand!(0).wrapping_add(operand!(1))),
                Action::Sub => store!(operand!(0).wrapping_sub(operand!(1))),
                Action::Mul => store!(operand!(0).wrapping_mul(operand!(1))),
                Action::Div => store!((signed(operand!(0)) / divisor(operand!(1))?) as u16),
                Action::Mod => store!((signed(operand!(0)) % divisor(operand!(1))?) as u16),
                Action::And => store!(operand!(0) & operand!(1)),
                Action::Or => store!(operand!(0) | operand!(1)),
                Action::LogShift => store!(shift(operand!(0).into(), operand!(1))),
                Action::ArtShift => store!(shift(signed(operand!(0)), operand!(1))),

                Action::Loadw => {
                    let address = operand!(0).wrapping_add(operand!(1) << 1);
                    store!(cpu.word(address)?);
                }
                Action::Loadb => {
                    let address = operand!(0).wrapping_add(operand!(1));
                    store!(byte(cpu.memory, address.into())?.into());
                }
                Action::Storew => {
                    let (address, value) = (operand!(0).wrapping_add(operand!(1) << 1), operand!(2));
                    cpu.set_word(address, value)?;
                }
                Action::Storeb => {
                    let (address, value) = (operand!(0).wrapping_add(operand!(1)), operand!(2));
                    set_byte(cpu.dynamic(), address.into(), value as u8)?;
                }

                Action::Call => {
                    let routine = operand!(0);
                    let arguments = ([operand!(1), operand!(2), operand!(3)], op.count - 1);
                    if routine != 0 {
                        let body = cpu.call(VERSION, routine, arguments, op.store, *pc as u32 + 1)?;
                        match index.get(body) {
                            Some(&entry @ 1..) => *pc = entry as usize,
                            _ => return Ok(Exit::Undecoded(body)),
                        }
                        continue 'next;
                    }
                    store!(0);
                }
                Action::CheckArgCount => {
                    let given = cpu.frames.last().map_or(0, |frame| frame.arguments);
                    branch!(operand!(0) <= given.into());
                }
                Action::Ret => break 'ret operand!(0),
                Action::Rtrue => break 'ret 1,
                Action::Rfalse => break 'ret 0,
                Action::RetPopped => break 'ret cpu.pop()?,

                Action::Jin => {
                    let (object, parent) = (operand!(0), operand!(1));
                    branch!(objects.link(cpu.memory, object, Link::Parent)? == parent);
                }
                Action::GetParent => {
                    let object = operand!(0);
                    store!(objects.link(cpu.memory, object, Link::Parent)?);
                }
                Action::GetSibling | Action::GetChild => {
                    let link = if op.action == Action::GetChild { Link::Child } else { Link::Sibling };
                    let object = operand!(0);
                    let found = objects.link(cpu.memory, object, link)?;
                    store!(found);
                    branch!(found != 0);
                }
                Action::InsertObj => {
                    let (object, parent) = (operand!(0), operand!(1));
                    objects.insert(cpu.dynamic(), object, parent)?;
                }
                Action::RemoveObj => {
                    let object = operand!(0);
                    objects.remove(cpu.dynamic(), object)?;
                }
                Action::TestAttr => {
                    let (object, attribute) = (operand!(0), operand!(1));
                    branch!(objects.attribute(cpu.memory, object, attribute)?);
                }
                Action::SetAttr | Action::ClearAttr => {
                    let (object, attribute) = (operand!(0), operand!(1));
                    let on = op.action == Action::SetAttr;
                    objects.set_attribute(cpu.dynamic(), object, attribute, on)?;
                }
                Action::GetProp => {
                    let (object, number) = (operand!(0), operand!(1));
                    store!(objects.property_value(cpu.memory, object, number)?);
                }
                Action::PutProp => {
                    let (object, number, value) = (operand!(0), operand!(1), operand!(2));
                    objects.set_property(cpu.dynamic(), object, number, value)?;
                }
                Action::GetPropAddr => {
                    let (object, number) = (operand!(0), operand!(1));
                    let property = objects.property(cpu.memory, object, number)?;
                    store!(property.map_or(0, |property| property.address as u16));
                }
                Action::GetPropLen => {
                    let address = operand!(0);
                    store!(objects.property_length(cpu.memory, address)?);
                }

                Action::Rare | Action::Rewrite | Action::Breakpoint | Action::Resume => {
                    *fuel += 1;
                    return Ok(Exit::Other(op.action));
                }
            }
            *pc += 1;
            continue 'next;
        };
        *pc = cpu.ret(result)? as usize;
    }
    Ok(Exit::OutOfFuel)
}

/// Widened, so that -32768 / -1 cannot overflow.
#[inline(always)]
fn signed(value: u16) -> i32 {
    (value as i16).into()
}

#[inline(always)]
fn divisor(value: u16) -> Outcome<i32> {
    if value == 0 { Err(FaultKind::DivisionByZero) } else { Ok(signed(value)) }
}

#[inline(always)]
fn shift(value: i32, places: u16) -> u16 {
    let places = signed(places).clamp(-16, 16);
    (if places < 0 { value >> -places } else { value << places }) as u16
}
