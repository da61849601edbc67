//! Arithmetic and comparison.

use std::cmp::Ordering;

use super::{Builtin, builtin};
use crate::expand::value::{Data, Value};
use crate::expand::{Expander, Fallible};

#[rustfmt::skip]
pub(super) static ALL: &[Builtin] = &[
    builtin("(+ n…)", "Adds. Numbers have 64 bits, and overflow is an error.", |x, a| fold(x, 0, a, i64::checked_add)),
    builtin("(- n m…)", "Subtracts from the first number, or negates a lone one.", |x, a| match a {
        [_] => fold(x, 0, a, i64::checked_sub),
        _ => reduce(x, a, i64::checked_sub),
    }),
    builtin("(* n…)", "Multiplies.", |x, a| fold(x, 1, a, i64::checked_mul)),
    builtin("(/ n m more…)", "Divides, rounding towards zero.", |x, a| reduce(x, a, i64::checked_div)),
    builtin("(rem n m)", "The remainder of `/`, with the sign of `n`.", |x, a| reduce(x, a, i64::checked_rem)),
    builtin("(mod n m)", "The remainder with the sign of `m`.", |x, a| reduce(x, a, modulo)),
    builtin("(min n m…)", "The least of the numbers.", |x, a| reduce(x, a, |n, m| Some(n.min(m)))),
    builtin("(max n m…)", "The greatest of the numbers.", |x, a| reduce(x, a, |n, m| Some(n.max(m)))),
    builtin("(abs n)", "The size of a number.", |x, a| fold(x, 0, a, |_, n| n.checked_abs())),
    builtin("(bit-and n m…)", "The bits that are set in all.", |x, a| reduce(x, a, |n, m| Some(n & m))),
    builtin("(bit-or n…)", "The bits that are set in any.", |x, a| fold(x, 0, a, |n, m| Some(n | m))),
    builtin("(bit-xor n…)", "The bits that are set in an odd number.", |x, a| fold(x, 0, a, |n, m| Some(n ^ m))),
    builtin("(bit-not n)", "Flips every bit.", |x, a| fold(x, 0, a, |_, n| Some(!n))),
    builtin("(shift-left n places)", "Moves the bits up.", |x, a| {
        reduce(x, a, |n, places| n.checked_mul(2i64.checked_pow(places.try_into().ok()?)?))
    }),
    builtin("(shift-right n places)", "Moves the bits down, filling with zeros.", |x, a| {
        reduce(x, a, |n, places| Some((n as u64).unbounded_shr(places.try_into().ok()?) as i64))
    }),
    builtin("(= a b more…)", "Whether all are equal. Lists are compared by contents, and names by spelling.", |x, a| {
        let same = all_equal(x, a)?;
        x.truth(same)
    }),
    builtin("(not= a b more…)", "Whether they are not all equal.", |x, a| {
        let same = all_equal(x, a)?;
        x.truth(!same)
    }),
    builtin("(< a b more…)", "Whether they rise. Numbers, characters and strings can be compared.", |x, a| {
        ordered(x, a, Ordering::is_lt)
    }),
    builtin("(<= a b more…)", "Whether they never fall.", |x, a| ordered(x, a, Ordering::is_le)),
    builtin("(> a b more…)", "Whether they fall.", |x, a| ordered(x, a, Ordering::is_gt)),
    builtin("(>= a b more…)", "Whether they never rise.", |x, a| ordered(x, a, Ordering::is_ge)),
    builtin("(not x)", "Whether `x` is nil, false or 0.", |x, a| x.truth(!a[0].is_true())),
];

type Operator = fn(i64, i64) -> Option<i64>;

pub(super) fn fold(
    x: &mut Expander,
    mut total: i64,
    operands: &[Value],
    operator: Operator,
) -> Fallible<Value> {
    for operand in operands {
        let number = x.int(operand)?;
        let fault = if number == 0 { "division by zero" } else { "the result does not fit in 64 bits" };
        total = operator(total, number).ok_or_else(|| x.fault(fault))?;
    }
    Ok(x.made(Data::Int(total)))
}

fn reduce(x: &mut Expander, operands: &[Value], operator: Operator) -> Fallible<Value> {
    let first = x.int(&operands[0])?;
    fold(x, first, &operands[1..], operator)
}

fn modulo(number: i64, divisor: i64) -> Option<i64> {
    let rest = number.checked_rem(divisor)?;
    Some(if rest != 0 && (rest < 0) != (divisor < 0) { rest + divisor } else { rest })
}

fn all_equal(x: &mut Expander, values: &[Value]) -> Fallible<bool> {
    values[1..].iter().try_fold(true, |same, value| Ok(same && x.equal(&values[0], value)?))
}

fn ordered(x: &mut Expander, values: &[Value], wanted: fn(Ordering) -> bool) -> Fallible<Value> {
    let mut holds = true;
    for pair in values.windows(2) {
        holds &= wanted(match (&pair[0].data, &pair[1].data) {
            (Data::Char(left), Data::Char(right)) => left.cmp(right),
            (Data::String(_), _) => x.str(&pair[0])?.cmp(&x.str(&pair[1])?),
            _ => x.int(&pair[0])?.cmp(&x.int(&pair[1])?),
        });
    }
    x.truth(holds)
}
