//! Machine arithmetic, by way of exact numbers.

use super::{Fault, Overflow};
use crate::{BinaryOp, Type, UnaryOp};

pub(crate) fn unary(op: UnaryOp, ty: Type, value: i64, overflow: Overflow) -> Result<i64, Fault> {
    match op {
        UnaryOp::Negate => fit(-ty.number(value), ty, overflow),
        UnaryOp::Complement => Ok(ty.wrap(!value)),
    }
}

pub(crate) fn binary(
    op: BinaryOp,
    ty: Type,
    (left, right): (i64, i64),
    overflow: Overflow,
) -> Result<i64, Fault> {
    let (a, b) = (ty.number(left), ty.number(right));
    let shift = (right as u32) % ty.bits();
    let exact = match op {
        BinaryOp::Add => a + b,
        BinaryOp::Subtract => a - b,
        // Only two `U64` operands can leave `i128`, and of them only the low bits count.
        BinaryOp::Multiply => a.wrapping_mul(b),
        BinaryOp::Divide | BinaryOp::Remainder if b == 0 => return Err(Fault::Division),
        BinaryOp::Divide => a / b,
        // C leaves the remainder undefined where the quotient overflows.
        BinaryOp::Remainder => fit(a / b, ty, overflow).map(|_| a % b)?,
        BinaryOp::BitAnd => a & b,
        BinaryOp::BitOr => a | b,
        BinaryOp::BitXor => a ^ b,
        BinaryOp::ShiftLeft => a << shift,
        BinaryOp::ShiftRight => a >> shift,
        BinaryOp::Float(op) => return Ok(op.apply(ty, left, right)),
    };
    fit(exact, ty, overflow)
}

fn fit(exact: i128, ty: Type, overflow: Overflow) -> Result<i64, Fault> {
    let (min, max) = ty.bounds();
    match ty {
        // An index this large is outside every object either way.
        Type::Index => Ok(exact.clamp(min, max) as i64),
        _ if ty.is_signed() && overflow == Overflow::Fault && !(min..=max).contains(&exact) => {
            Err(Fault::Overflow)
        }
        _ => Ok(ty.wrap(exact as i64)),
    }
}
