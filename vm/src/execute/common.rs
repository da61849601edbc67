//! The opcodes that stories spend their time in (section 15). `rare` has the others.

use zlisp_zcode::Opcode::{self, *};
use zlisp_zcode::object::Link;

use super::code::Op;
use super::{Flow, Handler, Run, Step};
use crate::cpu::{ANY, CONSTANT, Call, LOCAL, STACK_OR_GLOBAL};
use crate::fault::{FaultKind, Outcome};
use crate::memory::{byte, set_byte};

/// Makes a handler for each mix of the things in brackets, and picks the one that suits the op.
/// The four places are those of [`Step`]'s constants: `0` and `1` are operands, `store` is the
/// result, `layout` is the version's kind of object table, and `_` is tested each time.
macro_rules! handler {
    ($op:ident $version:ident [$($place:tt)*] |$step:ident| $body:expr) => {{
        fn handler<'a, const A: u8, const B: u8, const S: u8, const VERSION: u8>(
            run: &mut Run<'a>,
            op: &'a Op,
            rest: &'a [Op],
            fuel: u32,
        ) {
            run.step(op, rest, fuel, #[inline(always)] |#[allow(unused_mut)] mut $step: Step<A, B, S, VERSION>| $body)
        }
        handler!(@pick $op $version [] $($place)*)
    }};
    (@pick $op:ident $version:ident [$($known:tt)*]) => { handler::<$($known),*> as Handler };
    (@pick $op:ident $version:ident [$($known:tt)*] _ $($more:tt)*) => {
        handler!(@pick $op $version [$($known)* ANY] $($more)*)
    };
    (@pick $op:ident $version:ident [$($known:tt)*] layout) => {
        match $version {
            ..=3 => handler!(@pick $op $version [$($known)* 3]),
            _ => handler!(@pick $op $version [$($known)* 5]),
        }
    };
    (@pick $op:ident $version:ident [$($known:tt)*] store $($more:tt)*) => {
        match $op.store.kind {
            LOCAL => handler!(@pick $op $version [$($known)* LOCAL] $($more)*),
            _ => handler!(@pick $op $version [$($known)* STACK_OR_GLOBAL] $($more)*),
        }
    };
    (@pick $op:ident $version:ident [$($known:tt)*] $operand:literal $($more:tt)*) => {
        match $op.operands[$operand].kind {
            LOCAL => handler!(@pick $op $version [$($known)* LOCAL] $($more)*),
            CONSTANT => handler!(@pick $op $version [$($known)* CONSTANT] $($more)*),
            _ => handler!(@pick $op $version [$($known)* STACK_OR_GLOBAL] $($more)*),
        }
    };
}

/// The handler for an op, unless its opcode is a rare one.
pub(crate) fn handler_for(opcode: Opcode, op: &Op, version: u8) -> Option<Handler> {
    macro_rules! with {
        ($($definition:tt)*) => { handler!(op version $($definition)*) };
    }
    // Most opcodes work out a value from two operands, to store or to branch on.
    macro_rules! binary {
        ($places:tt $finish:ident |$step:ident, $a:ident, $b:ident| $value:expr) => {
            with!(
                $places | $step | {
                    let ($a, $b) = ($step.first()?, $step.second()?);
                    let value = $value;
                    $step.$finish(value)
                }
            )
        };
    }
    Some(match opcode {
        Je if op.count == 2 => binary!([0 1 _ _] branch |s, a, b| a == b),
        Je => binary!([0 1 _ _] branch |s, a, b| {
            let (c, d) = (s.later(2)?, s.later(3)?);
            s.op.count > 2 && (a == b || a == c || (s.op.count > 3 && a == d))
        }),
        Jl => binary!([0 1 _ _] branch |s, a, b| signed(a) < signed(b)),
        Jg => binary!([0 1 _ _] branch |s, a, b| signed(a) > signed(b)),
        Test => binary!([_ _ _ _] branch |s, a, b| a & b == b),
        Jz => with!([0 _ _ _] |s| {
            let value = s.first()?;
            s.branch(value == 0)
        }),
        Jump => with!([_ _ _ _] |s| Ok(Flow::Jump(s.op.target))),

        Inc => with!([0 _ _ _] |s| s.update(|value| value.wrapping_add(1)).map(next)),
        Dec => with!([0 _ _ _] |s| s.update(|value| value.wrapping_sub(1)).map(next)),
        IncChk => with!([0 1 _ _] |s| {
            let (limit, value) = (s.second()?, s.update(|value| value.wrapping_add(1))?);
            s.branch(signed(value) > signed(limit))
        }),
        DecChk => with!([0 1 _ _] |s| {
            let (limit, value) = (s.second()?, s.update(|value| value.wrapping_sub(1))?);
            s.branch(signed(value) < signed(limit))
        }),
        Store => with!([0 1 _ _] |s| {
            let value = s.second()?;
            s.update(|_| value).map(next)
        }),
        Load => with!([_ _ _ _] |s| {
            let value = s.update(|value| value)?;
            s.store(value)
        }),
        Push => with!([0 _ _ _] |s| {
            let value = s.first()?;
            s.cpu.push(value).map(next)
        }),
        Pull => with!([0 _ _ _] |s| {
            let value = s.cpu.pop()?;
            s.update(|_| value).map(next)
        }),

        Add => binary!([0 1 store _] store |s, a, b| a.wrapping_add(b)),
        Sub => binary!([0 1 store _] store |s, a, b| a.wrapping_sub(b)),
        Mul => binary!([0 1 _ _] store |s, a, b| a.wrapping_mul(b)),
        Div => binary!([_ 1 _ _] store |s, a, b| (signed(a) / divisor(b)?) as u16),
        Mod => binary!([_ 1 _ _] store |s, a, b| (signed(a) % divisor(b)?) as u16),
        And => binary!([0 1 _ _] store |s, a, b| a & b),
        Or => binary!([_ 1 _ _] store |s, a, b| a | b),
        LogShift => binary!([_ _ _ _] store |s, a, b| shift(a.into(), b)),
        ArtShift => binary!([_ _ _ _] store |s, a, b| shift(signed(a), b)),

        Loadw => binary!([0 1 store _] store |s, a, b| s.cpu.word(a.wrapping_add(b << 1))?),
        Loadb => binary!([0 1 store _] store |s, a, b| byte(s.cpu.memory, a.wrapping_add(b).into())?.into()),
        Storew => with!([0 1 _ _] |s| {
            let (address, value) = (s.first()?.wrapping_add(s.second()? << 1), s.later(2)?);
            s.cpu.set_word(address, value).map(next)
        }),
        Storeb => with!([0 1 _ _] |s| {
            let (address, value) = (s.first()?.wrapping_add(s.second()?), s.later(2)?);
            set_byte(s.cpu.dynamic(), address.into(), value as u8).map(next)
        }),

        _ if op.callee.is_some() && op.count <= 1 => {
            with!([0 _ _ _] |s| s.call_known(#[inline(always)] |s| Ok([s.first()?])))
        }
        _ if op.callee.is_some() => {
            with!([0 1 _ _] |s| s.call_known(#[inline(always)] |s| Ok([s.first()?, s.second()?, s.later(2)?])))
        }
        _ if opcode.calls() && op.count <= 4 => with!([_ _ _ _] |s| s.call()),
        CheckArgCount => with!([_ _ _ _] |s| {
            let number = s.first()?;
            s.branch(number <= s.cpu.arguments().into())
        }),
        Ret => with!([0 _ _ _] |s| s.first().map(Flow::Return)),
        RetPopped => with!([_ _ _ _] |s| s.cpu.pop().map(Flow::Return)),
        Rtrue => with!([_ _ _ _] |_s| Ok(Flow::Return(1))),
        Rfalse => with!([_ _ _ _] |_s| Ok(Flow::Return(0))),

        Jin => binary!([0 _ _ layout] branch |s, a, b| s.objects.link(s.cpu.memory, a, Link::Parent)? == b),
        GetParent => with!([0 _ _ layout] |s| s.follow(Link::Parent).map(next)),
        GetSibling => with!([0 _ _ layout] |s| s.follow(Link::Sibling).and_then(|found| s.branch(found))),
        GetChild => with!([0 _ _ layout] |s| s.follow(Link::Child).and_then(|found| s.branch(found))),
        InsertObj => with!([_ _ _ layout] |s| {
            let (object, parent) = (s.first()?, s.second()?);
            s.objects.insert(s.cpu.dynamic(), object, parent).map(next)
        }),
        RemoveObj => with!([_ _ _ layout] |s| {
            let object = s.first()?;
            s.objects.remove(s.cpu.dynamic(), object).map(next)
        }),
        TestAttr => binary!([0 _ _ layout] branch |s, a, b| s.objects.attribute(s.cpu.memory, a, b)?),
        SetAttr => with!([_ _ _ layout] |s| s.set_attribute(true)),
        ClearAttr => with!([_ _ _ layout] |s| s.set_attribute(false)),
        GetProp => binary!([0 _ _ layout] store |s, a, b| s.objects.property_value(s.cpu.memory, a, b)?),
        GetPropAddr => binary!([_ _ _ layout] store |s, a, b| {
            s.objects.property(s.cpu.memory, a, b)?.map_or(0, |property| property.address as u16)
        }),
        GetPropLen => with!([_ _ _ layout] |s| {
            let address = s.first()?;
            s.store(s.objects.property_length(s.cpu.memory, address)?)
        }),
        PutProp => with!([_ _ _ layout] |s| {
            let (object, number, value) = (s.first()?, s.second()?, s.later(2)?);
            s.objects.set_property(s.cpu.dynamic(), object, number, value).map(next)
        }),
        _ => return None,
    })
}

impl<const A: u8, const B: u8, const S: u8, const VERSION: u8> Step<'_, '_, A, B, S, VERSION> {
    #[inline(always)]
    fn call(&mut self) -> Outcome<Flow> {
        if !self.cpu.has_room_to_call() {
            return Ok(Flow::GrowFrames);
        }
        let (routine, given) = (self.first()?, [self.second()?, self.later(2)?, self.later(3)?]);
        if routine == 0 {
            return self.store(0);
        }
        let (arguments, store) = (self.op.count - 1, self.op.store);
        let call = Call { routine, locals: 0, arguments, store, return_to: self.next };
        self.cpu.call_packed(self.story, call, given).map(Flow::Enter)
    }

    /// A call whose routine was looked up as it was decoded.
    #[inline(always)]
    fn call_known<const N: usize>(
        &mut self,
        given: impl Fn(&mut Self) -> Outcome<[u16; N]>,
    ) -> Outcome<Flow> {
        let Some((routine, locals)) = self.op.callee.filter(|_| self.cpu.has_room_to_call()) else {
            return Ok(Flow::GrowFrames);
        };
        let given = given(self)?;
        let (arguments, store) = (self.op.count, self.op.store);
        self.cpu.call(Call { routine, locals, arguments, store, return_to: self.next }, given)?;
        Ok(Flow::Jump(self.op.target))
    }

    /// Stores an object's parent, sibling or child, and says whether there is one.
    #[inline(always)]
    fn follow(&mut self, link: Link) -> Outcome<bool> {
        let object = self.first()?;
        let found = self.objects.link(self.cpu.memory, object, link)?;
        self.store(found)?;
        Ok(found != 0)
    }

    #[inline(always)]
    fn set_attribute(&mut self, on: bool) -> Outcome<Flow> {
        let (object, attribute) = (self.first()?, self.second()?);
        self.objects.set_attribute(self.cpu.dynamic(), object, attribute, on).map(next)
    }
}

#[inline(always)]
fn next<T>(_: T) -> Flow {
    Flow::Next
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
