//! Floating point as circuits on bit patterns, with just the results of [`FloatOp::apply`].

mod arithmetic;
mod number;

use wherefore_program::{FloatOp, Rounding, Type};

use crate::{Graph, Node};
use number::{EXPONENT_BITS, Number};

impl Graph {
    /// The result, of type `ty`. Each word is as wide as its type, and an operation with one
    /// operand ignores `right`. An elementary function needs constant operands.
    pub fn float(&mut self, op: FloatOp, ty: Type, left: Node, right: Node) -> Node {
        let from = op.operand_type(ty);
        assert_eq!(self.width(left), from.bits(), "the width of {op:?}");
        if let (Some(a), Some(b)) = (self.as_constant(left), self.as_constant(right)) {
            let result = op.apply(ty, from.wrap(a as i64), from.wrap(b as i64));
            return self.constant(ty.bits(), result as u128);
        }
        let exact = match op {
            FloatOp::Add => self.float_sum(ty, left, right),
            FloatOp::Subtract => {
                let sign = self.constant(ty.bits(), ty.sign_bit() as u128);
                let negated = self.xor(right, sign);
                self.float_sum(ty, left, negated)
            }
            FloatOp::Multiply => self.float_product(ty, left, right),
            FloatOp::Divide => self.float_quotient(ty, left, right),
            FloatOp::Sqrt => self.float_root(ty, left),
            FloatOp::Elementary(_) => panic!("{op:?} has no circuit"),
            FloatOp::Round(rounding) => return self.whole(ty, left, rounding),
            FloatOp::Convert(_) if !ty.is_float() => return self.truncated(from, left, ty),
            FloatOp::Convert(_) if from.is_float() => self.unpack(from, left),
            FloatOp::Convert(_) => {
                let is_negative = if from.is_signed() { self.top(left) } else { self.truth(false) };
                let size = self.negative_if(is_negative, left);
                self.integer(is_negative, size)
            }
            FloatOp::Equal(_) | FloatOp::Less(_) | FloatOp::LessEqual(_) => {
                return self.relation(op, from, left, right);
            }
        };
        self.pack(ty, exact)
    }

    fn relation(&mut self, op: FloatOp, ty: Type, left: Node, right: Node) -> Node {
        let [a, b] = [left, right].map(|it| self.unpack(ty, it));
        let both_zero = self.and(a.is_zero, b.is_zero);
        let same = self.eq(left, right);
        let equal = self.or(same, both_zero);
        // With the bits of negative numbers inverted, the order is that of signed integers.
        let [x, y] = [(left, a), (right, b)].map(|(word, number)| {
            let size = self.slice(word, 0, ty.bits() - 1);
            let flip = self.sign_extend(number.is_negative, ty.bits() - 1);
            let key = self.xor(size, flip);
            self.concat(number.is_negative, key)
        });
        let below = self.slt(x, y);
        let holds = match op {
            FloatOp::Equal(_) => equal,
            FloatOp::Less(_) => self.unless(below, both_zero),
            _ => self.or(below, equal),
        };
        let unordered = self.or(a.is_nan, b.is_nan);
        self.unless(holds, unordered)
    }

    fn integer(&mut self, is_negative: Node, digits: Node) -> Number {
        let (no, is_zero) = (self.truth(false), self.eq_constant(digits, 0));
        let exponent = self.exponent(i64::from(self.width(digits)) - 1);
        Number { is_negative, exponent, digits, is_nan: no, is_infinite: no, is_zero }
    }

    fn whole(&mut self, ty: Type, word: Node, rounding: Rounding) -> Node {
        let (number, fraction) = (self.unpack(ty, word), ty.fraction_bits());
        let last = self.exponent(fraction.into());
        let distance = self.sub(last, number.exponent);
        let digits = self.refit(number.digits, fraction + 3);
        let digits = self.shift_sticky(digits, distance);
        let [sticky, half] = [0, 1].map(|at| self.slice(digits, at, 1));
        let is_inexact = self.or(sticky, half);
        let goes_up = match rounding {
            Rounding::Down => self.and(is_inexact, number.is_negative),
            Rounding::Up => self.unless(is_inexact, number.is_negative),
            Rounding::TowardsZero => self.truth(false),
            Rounding::NearestEven => self.rounds_up(digits),
            Rounding::NearestAway => half,
        };
        let kept = self.slice(digits, 2, fraction + 1);
        let step = self.zero_extend(goes_up, fraction + 1);
        let size = self.add(kept, step);
        let rounded = self.integer(number.is_negative, size);
        let rounded = self.pack(ty, rounded);
        let nan = self.constant(ty.bits(), ty.nan() as u128);
        let unchanged = self.ite(number.is_nan, nan, word);
        let has_fraction = self.slt(number.exponent, last);
        self.ite(has_fraction, rounded, unchanged)
    }

    fn truncated(&mut self, ty: Type, word: Node, to: Type) -> Node {
        let (number, width) = (self.unpack(ty, word), to.bits().max(EXPONENT_BITS));
        // The sticky bit is below the digits that can count.
        let digits = self.refit(number.digits, width + 1);
        let digits = self.slice(digits, 1, width);
        let top = self.exponent(i64::from(width) - 1);
        let distance = self.sub(top, number.exponent);
        let distance = self.zero_extend(distance, width);
        let size = self.lshr(digits, distance);
        let size = self.slice(size, 0, to.bits());
        let (min, max) = to.bounds();
        let [min, max, zero] = [min, max, 0].map(|it| self.constant(to.bits(), it as u128));
        let negated = if to.is_signed() { self.neg(size) } else { zero };
        let limit = self.exponent(i64::from(to.bits()) - i64::from(to.is_signed()));
        let fits = self.slt(number.exponent, limit);
        let (below, above) = (self.ite(fits, negated, min), self.ite(fits, size, max));
        let value = self.ite(number.is_negative, below, above);
        self.ite(number.is_nan, zero, value)
    }

    fn negative_if(&mut self, condition: Node, word: Node) -> Node {
        let negated = self.neg(word);
        self.ite(condition, negated, word)
    }

    fn top(&mut self, word: Node) -> Node {
        self.slice(word, self.width(word) - 1, 1)
    }

    fn unless(&mut self, condition: Node, exception: Node) -> Node {
        let is_usual = self.not(exception);
        self.and(condition, is_usual)
    }

    fn is_nonzero(&mut self, word: Node) -> Node {
        let is_zero = self.eq_constant(word, 0);
        self.not(is_zero)
    }
}
