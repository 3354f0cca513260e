//! The meaning of each operator on values. A value has zeros above its width.

use crate::{Binary, Graph, MAX_WIDTH, Node, Op};

/// The word of all ones.
pub fn mask(width: u32) -> u128 {
    u128::MAX >> (MAX_WIDTH - width)
}

/// A word read in two's complement.
pub fn signed(value: u128, width: u32) -> i128 {
    let spare = MAX_WIDTH - width;
    ((value << spare) as i128) >> spare
}

/// The value of an operator of `width` bits, given the values of its operands. None for an input
/// or a latch.
pub(crate) fn evaluate(
    graph: &Graph,
    op: Op,
    width: u32,
    value: impl Fn(Node) -> u128,
) -> Option<u128> {
    let unmasked = match op {
        Op::Input(_) | Op::Latch(_) => return None,
        Op::Constant(constant) => constant,
        Op::Not(of) => !value(of),
        Op::Binary(operator, left, right) => {
            binary(operator, value(left), value(right), graph.width(right))
        }
        Op::Ite(condition, then, otherwise) => {
            value(if value(condition) == 1 { then } else { otherwise })
        }
        Op::ZeroExtend(of) => value(of),
        Op::SignExtend(of) => signed(value(of), graph.width(of)) as u128,
        Op::Slice { of, low } => value(of) >> low,
    };
    Some(unmasked & mask(width))
}

/// `width` is that of the right operand. The result may have bits above its own width.
#[inline]
pub(crate) fn binary(operator: Binary, left: u128, right: u128, width: u32) -> u128 {
    let (signed_left, signed_right) = (signed(left, width), signed(right, width));
    let shifts_all_out = right >= u128::from(width);
    match operator {
        Binary::And => left & right,
        Binary::Or => left | right,
        Binary::Xor => left ^ right,
        Binary::Add => left.wrapping_add(right),
        Binary::Sub => left.wrapping_sub(right),
        Binary::Mul => left.wrapping_mul(right),
        Binary::Udiv => left.checked_div(right).unwrap_or(u128::MAX),
        Binary::Urem => left.checked_rem(right).unwrap_or(left),
        Binary::Sdiv if right == 0 && signed_left < 0 => 1,
        Binary::Sdiv if right == 0 => u128::MAX,
        Binary::Sdiv => signed_left.wrapping_div(signed_right) as u128,
        Binary::Srem if right == 0 => left,
        Binary::Srem => signed_left.wrapping_rem(signed_right) as u128,
        Binary::Shl | Binary::Lshr if shifts_all_out => 0,
        Binary::Shl => left << right,
        Binary::Lshr => left >> right,
        Binary::Ashr => (signed_left >> right.min(u128::from(width - 1))) as u128,
        Binary::Eq => u128::from(left == right),
        Binary::Ult => u128::from(left < right),
        Binary::Slt => u128::from(signed_left < signed_right),
        Binary::Concat => left << width | right,
    }
}
